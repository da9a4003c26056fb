#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lower/analysis.hpp"
#include "lower/shape.hpp"
#include "lower/staging/fusion.hpp"
#include "lower/threads.hpp"

namespace codegraph::detail {

/// Keeps each distinct shape once. A hash finds it, and a comparison item by item confirms it.
class Shapes {
 public:
  /// Takes the items if the shape is new.
  const Shape* intern(LargeArray<Item>& items);

 private:
  std::deque<Shape> shapes_;
  std::unordered_map<std::string_view, const Shape*> by_bytes_;
  const Shape* last_ = nullptr;
};

/// An input or a constant that some threads read where their fellows read a temporary.
struct Import {
  Operand source;
  std::uint32_t slot;
  Type type;

  friend auto operator<=>(const Import&, const Import&) = default;
};

struct Grouping {
  Shapes shapes;
  std::deque<Group> groups;
  std::uint32_t stages = 1;

  /// Temporaries are numbered: first those that threads compute, in recorded order, then imports.
  LargeArray<std::uint32_t> first_uses;  ///< The first node that needs each of the former.
  std::vector<Import> imports;

  std::size_t computed() const { return first_uses.size(); }
};

/// Sorts each stage's threads into isomorphic groups, in the order of their first threads. Operands
/// are ordered, so this is linear. An argument's buffer has its number, and so do those that
/// hoisting added. Threads that only copy are in the last stage.
Grouping group_threads(const Analysis& analysis, const Staging& staging, Threads threads);

}  // namespace codegraph::detail
