#include <codegraph/ir/turnings.hpp>

#include <algorithm>
#include <utility>

namespace codegraph::detail {

Turnings::Turnings(const GraphData& trace) {
  std::vector<std::vector<Bits>*> of_site;
  of_site.reserve(trace.sites.size());
  for (const GuardSite& site : trace.sites) of_site.push_back(&outcomes_[site]);
  for (std::size_t node = 0; node < trace.size(); ++node) {
    if (trace.operations[node].op() != Op::guard) continue;
    const Operands& operands = trace.operands[node];
    of_site[trace.constants[operands[2].index()]]->push_back(trace.constants[operands[1].index()]);
  }
}

std::size_t Turnings::distance_to(const Turnings& other) const {
  std::size_t distance = 0;
  for (const auto& [site, ours] : outcomes_) {
    const auto found = other.outcomes_.find(site);
    if (found == other.outcomes_.end()) continue;
    const std::vector<Bits>& theirs = found->second;
    bool differed = false;
    for (std::size_t at = 0; at < std::min(ours.size(), theirs.size()); ++at) {
      const bool differs = ours[at] != theirs[at];
      if (differs != std::exchange(differed, differs)) ++distance;
    }
  }
  return distance;
}

}  // namespace codegraph::detail
