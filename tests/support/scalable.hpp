// Serial programs of one to four sizes, of the kinds that people write.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace test {

/// A body of an input `x` and an inout `y`, whose elements may be anything from 1 to 2.
struct Scalable {
  using Extents = std::array<int, 4>;
  using Traced = codegraph::Real<float>;

  std::string name;
  codegraph::Sizes sizes;  ///< To try it at. They are none that a fit would use.

  /// Of `x` and of `y`.
  std::function<std::array<int, 2>(const Extents&)> lengths;

  std::function<void(const float*, float*, const Extents&)> plain;
  std::function<void(const Traced*, Traced*, const Extents&)> traced;

  template <class Lengths, class Body>
  Scalable(std::string with_name, codegraph::Sizes with_sizes, Lengths with_lengths,
           const Body& body)
      : name(std::move(with_name)),
        sizes(std::move(with_sizes)),
        lengths(with_lengths),
        plain(body),
        traced(body) {}

  codegraph::Graph trace(const codegraph::Sizes& at) const;

  /// Made once, and with a short confirmation.
  const codegraph::Family& family() const;

  /// Runs a batch in a function and as it is, and checks that the results are within `tolerance`
  /// of the largest, or for 0 that they have the same bits.
  void check(const codegraph::Function& function, const codegraph::Sizes& at, double tolerance = 0,
             std::size_t count = 1) const;
};

/// Each has operands that a tile's threads share.
const std::vector<Scalable>& products();
const std::vector<Scalable>& stencils();
const std::vector<Scalable>& other_scalables();

const Scalable& scalable_named(std::string_view name);

}  // namespace test
