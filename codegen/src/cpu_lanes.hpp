// How many of a kernel's threads a CPU runs at once.
#pragma once

#include <set>

#include "schedule.hpp"

namespace codegraph::detail {

/// The threads that run together: `wide` while that many remain, then `narrow`, then one.
struct Lanes {
  int wide = 1;
  int narrow = 1;
  bool has_lanes = false;  ///< Whether the body is written for any number of lanes.
};

/// Completes the schedule, if it chooses vectors.
Lanes choose_lanes(const Context& context, const Kernel& kernel, Schedule& schedule);

/// Whether one vector of a kernel's threads is quick to compile, and no slower than its lanes.
bool repays_vectors(const Context& context, const Kernel& kernel, const Schedule& schedule);

/// The types of the values that are vectors, or that a computation or a store makes into one.
std::set<Type> vector_types(const Kernel& kernel, const Schedule& schedule);

/// The narrowest number in a vector. It sets how many lanes fill a register.
int narrowest_bytes(const std::set<Type>& types);

/// The width of a mask's lanes: that of most of what is compared and chosen.
int bytes_of_a_truth(const Kernel& kernel, const Schedule& schedule, const std::set<Type>& types);

}  // namespace codegraph::detail
