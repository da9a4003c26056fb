#pragma once

#include <map>
#include <vector>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// Which way a trace went at each of its guards.
class Turnings {
 public:
  Turnings() = default;
  explicit Turnings(const GraphData& trace);

  /// About how many separate choices tell two traces apart. A loop that ends at another trip is
  /// one, and so is an `if` that goes the other way in every trip.
  std::size_t distance_to(const Turnings& other) const;

 private:
  std::map<GuardSite, std::vector<Bits>> outcomes_;
};

}  // namespace codegraph::detail
