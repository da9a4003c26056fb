// Loops in which each lane walks along a row of its own.
#pragma once

#include "schedule.hpp"

namespace codegraph::detail {

/// The trips that go together. Their elements are one or two cache lines of each row.
inline constexpr int trips_of_a_strip = 16;

/// The accesses of a loop that are adjacent from trip to trip, but far apart from lane to lane. A
/// *strip* of trips moves them whole and transposes them in registers, where each trip alone would
/// take a lane at a time. There are none if the loop cannot run in strips.
struct Strips {
  std::vector<Access> loaded;
  std::vector<Access> stored;

  Strips() = default;
  Strips(const Context& context, const Kernel& kernel, const Schedule& schedule, const Loop& loop);

  std::size_t size() const { return loaded.size() + stored.size(); }
};

/// Whether some loop does little but move strips.
bool is_bound_by_strips(const Context& context, const Kernel& kernel, const Schedule& schedule);

/// `load_strip` and `store_strip`. They need the prelude's transposes.
std::string_view cpu_strip_movers();

}  // namespace codegraph::detail
