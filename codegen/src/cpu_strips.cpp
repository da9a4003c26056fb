#include "cpu_strips.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

constexpr std::string_view strip_movers = R"(
// Each lane has a strip of S elements, in rows that are `stride` apart.
template <class T, class V, int S, int... E>
INLINE void load_strip(const T* from, i64 stride, V (&strip)[S], std::integer_sequence<int, E...>) {
  constexpr int q = sizeof...(E);
  V::for_parts([&](int p) __attribute__((always_inline)) {
#pragma GCC unroll 1
    for (int at = 0; at < S; at += q) {
      const typename V::Vector rows[] = {load_groups<T, vector_bytes>(from + (p * V::width + E) * stride + at, stride * q)...};
      ((strip[at + E].part[p] = transposed<from_memory, E>(rows, Count<V::width>())), ...);
    }
  });
}
template <class T, class V, int S, int... E>
INLINE void store_strip(T* to, i64 stride, const V (&strip)[S], std::integer_sequence<int, E...>) {
  constexpr int q = sizeof...(E);
  V::for_parts([&](int p) __attribute__((always_inline)) {
#pragma GCC unroll 1
    for (int at = 0; at < S; at += q) {
      const typename V::Vector rows[] = {strip[at + E].part[p]...};
      (store_groups(to + (p * V::width + E) * stride + at, stride * q, transposed<from_lanes, E>(rows, Count<V::width>())), ...);
    }
  });
}
template <class T, class V, int S>
INLINE void load_strip(const T* from, i64 stride, V (&strip)[S]) {
  load_strip(from, stride, strip, Count<16 / sizeof(T)>());
}
template <class T, class V, int S>
INLINE void store_strip(T* to, i64 stride, const V (&strip)[S]) {
  store_strip(to, stride, strip, Count<16 / sizeof(T)>());
}
)";

}  // namespace

/// No load sees what its own stage stores, so loads may come early and stores late.
Strips::Strips(const Context& context, const Kernel& kernel, const Schedule& schedule,
               const Loop& loop) {
  constexpr std::size_t most_strips = 8;
  if (!loop.is_counted() || kernel.extent(loop.counter) < trips_of_a_strip || is_guarded(kernel) ||
      contains<Loop>(kernel, loop.body))
    return;
  for_each_access(kernel, loop.body, [&](const Access& access, bool is_store, std::int64_t) {
    const Buffer& buffer = context.program.buffers[access.buffer];
    const bool is_plain = buffer.storage != Storage::integers && buffer.element_bytes() >= 4 &&
                          !access.index.indirect && schedule.place_of(access) == nullptr;
    if (is_plain && stride_along(context, access, {loop.counter}).is(1) &&
        jumps(context, access, schedule.axes.back(), schedule.varying))
      (is_store ? stored : loaded).push_back(access);
  });
  if (size() > most_strips) *this = {};
}

bool is_bound_by_strips(const Context& context, const Kernel& kernel, const Schedule& schedule) {
  return contains<Loop>(kernel, kernel.body, [&](const Loop& loop) {
    constexpr double cost_of_a_row = 32;
    const auto strips = static_cast<double>(Strips(context, kernel, schedule, loop).size());
    return cost_of(kernel, loop.body) < cost_of_a_row * strips;
  });
}

std::string_view cpu_strip_movers() { return strip_movers; }

}  // namespace codegraph::detail
