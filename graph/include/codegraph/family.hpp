// Programs for any size, from traces at a few small ones.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <codegraph/graph.hpp>
#include <codegraph/program.hpp>

namespace codegraph {

/// One value for each of a family's sizes.
using Sizes = std::vector<std::int64_t>;

/// What is known of one size. New members are only ever added at the end.
struct SizeOptions {
  /// For errors and printing. By default they are `size0`, `size1` and so on.
  std::string name;

  /// The size is always `remainder` more than a multiple of this. No other is traced or accepted.
  int multiple_of = 1;
  int remainder = 0;

  /// No smaller size is traced or accepted.
  int least = 4;

  /// The values to fit on, in place of those that `generalize` would choose. It needs two more
  /// than the highest power of this size in any length, and loops of at least eight trips.
  std::vector<int> probes;

  /// No larger size is traced. 0 leaves that to `FamilyOptions::confirming_operations`.
  int most_traced = 0;
};

/// How to generalize. New members are only ever added at the end.
struct FamilyOptions {
  /// For the first sizes, in order.
  std::vector<SizeOptions> sizes;

  /// About how long a trace it may make to confirm the fit.
  std::size_t confirming_operations = 5'000'000;
};

namespace detail {

struct FamilyData;

inline constexpr std::size_t most_sizes = 4;

/// A tracer, called with as many sizes as it takes.
using ErasedTracer = std::function<Graph(const Sizes&)>;

template <class Tracer, std::size_t... at>
consteval bool takes_sizes(std::index_sequence<at...> /*sizes*/) {
  return std::is_invocable_r_v<Graph, Tracer&, decltype(static_cast<int>(at))...>;
}

/// 0 if it is no tracer.
template <class Tracer, std::size_t count = 1>
consteval std::size_t count_sizes() {
  if constexpr (count > most_sizes) {
    return 0;
  } else if constexpr (takes_sizes<Tracer>(std::make_index_sequence<count>())) {
    return count;
  } else {
    return count_sizes<Tracer, count + 1>();
  }
}

template <std::integral... Numbers>
Sizes sizes_of(Numbers... numbers) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  return {(std::cmp_less(numbers, most) ? static_cast<std::int64_t>(numbers) : most)...};
}

}  // namespace detail

/// A program whose extents, strides and lengths are formulas in one to four sizes. That it holds at
/// sizes that were not traced is an inference. A family never changes, so copies are cheap and
/// threads may share one.
class Family {
 public:
  /// For the library's own use: see `generalize`.
  explicit Family(detail::FamilyData data);

  /// The program for these sizes. Throws `Error` if they break a constraint, if a loop would have a
  /// negative length, or if an index would leave its array or overflow.
  template <std::integral... Numbers>
  Program at(Numbers... sizes) const {
    return at(detail::sizes_of(sizes...));
  }
  Program at(const Sizes& sizes) const;

  /// One for each size, in order.
  std::vector<std::string> size_names() const;

  /// The sizes whose traces gave the formulas.
  std::span<const Sizes> fitted_on() const;

  /// The other sizes that were traced, and whose every result the formulas gave.
  std::span<const Sizes> confirmed_on() const;

  /// For the library's own use.
  const detail::FamilyData& data() const { return *data_; }

 private:
  std::shared_ptr<const detail::FamilyData> data_;
};

/// Prints the sizes that it was fitted and confirmed on, and then its buffers and kernels. The text
/// is for people, and may change.
std::ostream& operator<<(std::ostream& stream, const Family& family);

namespace detail {
Family generalize(const ErasedTracer& tracer, std::size_t sizes, const FamilyOptions& options);
}

/// Calls `tracer`, which takes one to four `int` sizes and returns a `Graph`, at several sizes, and
/// finds the formulas that give all those traces. If there are none it throws an `Error` that names
/// the first difference. The family does not keep the tracer.
template <class Tracer>
Family generalize(Tracer&& tracer, const FamilyOptions& options = {}) {
  constexpr std::size_t count = detail::count_sizes<Tracer>();
  static_assert(count > 0, "generalize needs a callable from one to four ints to a Graph");
  const auto call = [&]<std::size_t... at>(const Sizes& sizes, std::index_sequence<at...>) {
    return Graph(tracer(static_cast<int>(sizes[at])...));
  };
  return detail::generalize(
      [&](const Sizes& sizes) { return call(sizes, std::make_index_sequence<count>()); }, count,
      options);
}

}  // namespace codegraph
