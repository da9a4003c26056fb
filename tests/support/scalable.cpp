#include "support/scalable.hpp"

#include <algorithm>
#include <map>

#include "support/support.hpp"

namespace test {
namespace {

Scalable::Extents extents_of(const cg::Sizes& sizes) {
  Scalable::Extents extents{};
  std::ranges::transform(sizes, extents.begin(), [](auto size) { return static_cast<int>(size); });
  return extents;
}

}  // namespace

cg::Graph Scalable::trace(const cg::Sizes& at) const {
  const Extents extents = extents_of(at);
  const std::vector<float> x(lengths(extents)[0], 1);
  const std::vector<float> y(lengths(extents)[1], 1);
  return cg::trace([&](auto in, auto out) { traced(in.data(), out.data(), extents); },
                   cg::in("x", x), cg::inout("y", y));
}

const cg::Family& Scalable::family() const {
  static std::map<std::string, cg::Family> made;
  if (!made.contains(name)) {
    made.emplace(name, cg::detail::generalize([&](const cg::Sizes& at) { return trace(at); },
                                              sizes.size(), {.confirming_operations = 300'000}));
  }
  return made.at(name);
}

void Scalable::check(const cg::Function& function, const cg::Sizes& at, double tolerance,
                     std::size_t count) const {
  const Extents extents = extents_of(at);
  const auto [inputs, outputs] = lengths(extents);
  const std::vector<float> x = random_values<float>(count * inputs, 1, 2);
  std::vector<float> actual = random_values<float>(count * outputs, 1, 2);
  std::vector<float> expected = actual;
  for (std::size_t instance = 0; instance < count; ++instance)
    plain(x.data() + instance * inputs, expected.data() + instance * outputs, extents);
  function.batch(count, x, actual);
  INFO(name, " at ", at.front());
  if (tolerance == 0) {
    check_same(actual, expected);
  } else {
    const auto magnitude = [](float value) { return std::abs(value); };
    check_close(actual, expected, tolerance * magnitude(std::ranges::max(expected, {}, magnitude)));
  }
}

const Scalable& scalable_named(std::string_view name) {
  for (const auto* group : {&products(), &stencils(), &other_scalables()}) {
    const auto found = std::ranges::find(*group, name, &Scalable::name);
    if (found != group->end()) return *found;
  }
  throw std::invalid_argument("no such program: " + std::string(name));
}

}  // namespace test
