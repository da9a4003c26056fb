// What the tests of skeletons share.
#pragma once

#include <bit>
#include <numeric>

#include "support/support.hpp"

namespace test {

inline cg::Options options() { return {.backend = backend()}; }

inline constexpr auto plus = [](auto a, auto b) { return a + b; };
inline constexpr auto times = [](auto a, auto b) { return a * b; };

/// On both sides of a vector, a warp's run, a block of the CPU's scan, and a GPU's piece and tile.
inline std::vector<std::size_t> lengths() {
  std::vector<std::size_t> all{1,   2,    3,    5,    16,   17,   127,   128,
                               131, 1023, 1024, 1025, 4096, 4099, 12'345};
  // These have several threads, several levels, and more than 32 tiles.
  if (backend() != "interpreter") all.insert(all.end(), {135'169, 262'144, 1'100'003});
  if (backend() == "cuda") all.push_back(4096 * 1024 + 4096 * 33 + 77);
  return all;
}

/// The order that the manual gives: the total of `count` terms from `first`.
template <class T, class F>
T tree_total(const T* first, std::size_t count, F combine) {
  if (count == 1) return *first;
  const std::size_t half = std::bit_floor(count - 1);
  const T left = tree_total(first, half, combine);
  return combine(left, tree_total(first + half, count - half, combine));
}

/// Likewise, the prefix of each term and of the end. The first is `initial`, and counts only if
/// set.
template <class T, class F>
std::vector<T> tree_prefixes(const std::vector<T>& terms, std::optional<T> initial, F combine) {
  std::vector<T> prefixes{initial.value_or(T())};
  for (std::size_t end = 1; end <= terms.size(); ++end) {
    const std::size_t start = end & (end - 1);
    const T block = tree_total(&terms[start], end - start, combine);
    prefixes.push_back(start > 0 || initial ? combine(prefixes[start], block) : block);
  }
  return prefixes;
}

/// Checks that the last call ran wholly in kernels, on the back end under test.
template <class Skeleton>
void check_ran_in_kernels(const Skeleton& skeleton) {
  const cg::Report report = skeleton.report();
  CHECK(report.backend == backend());
  CHECK(report.host_instances == 0);
}

template <class T, class F>
std::vector<T> tabulate(std::size_t count, F element) {
  std::vector<T> all(count);
  for (std::size_t at = 0; at < count; ++at) all[at] = static_cast<T>(element(at));
  return all;
}

}  // namespace test
