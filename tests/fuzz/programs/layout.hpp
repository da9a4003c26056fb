// A script's arrays at particular sizes, and the plain numbers that index them.
#pragma once

#include <array>
#include <optional>
#include <span>

#include <codegraph/family.hpp>

#include "fuzz/programs/script.hpp"

namespace fuzz {

struct Array {
  std::int64_t name;
  std::optional<cg::Role> role;  ///< A local one has none, and starts as ones.
  cg::Type type;
  std::vector<std::int64_t> extents;
  std::size_t size = 1;
};

/// Of the loops, by their names.
using Counters = std::array<std::int64_t, 8>;

class Layout {
 public:
  Layout(const Node& script, cg::Sizes sizes);

  /// The arguments come first.
  const std::vector<Array>& arrays() const { return arrays_; }
  const std::vector<cg::Argument>& arguments() const { return arguments_; }

  /// Among `arrays`.
  std::size_t place_of(const Node& name) const;

  std::int64_t index(const Node& node, const Counters& counters) const;
  std::size_t element(const Array& array, std::span<const Node> subscripts,
                      const Counters& counters) const;

 private:
  cg::Sizes sizes_;
  std::vector<Array> arrays_;
  std::vector<cg::Argument> arguments_;
};

}  // namespace fuzz
