#include "lower/temporaries/packing.hpp"

#include <algorithm>
#include <map>

#include <codegraph/ir/program_data.hpp>
#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

/// First fit, over the stages in order.
class Arena {
 public:
  std::size_t allocate(const Region& region) {
    constexpr std::size_t line = elements_of_a_line;
    const std::size_t used = region.high - region.low + 1;
    const std::size_t size = used < line ? used : round_up(used, line);
    for (; !ends_.empty() && ends_.begin()->first < region.first_stage;
         ends_.erase(ends_.begin())) {
      live_.erase(ends_.begin()->second);
    }

    // Past so many live regions, the search would cost more than the memory is worth.
    constexpr std::size_t most_searched = 256;
    auto next = live_.size() > most_searched ? std::prev(live_.end()) : live_.begin();
    std::size_t at = next == live_.begin() ? 0 : next->first;
    for (; next != live_.end() && at + size > next->first; ++next) {
      at = next->first + next->second;
      if (size >= line) at = round_up(at, line);
    }
    live_.emplace(at, size);
    ends_.emplace(region.last_stage, at);
    size_ = std::max(size_, at + size);
    return at;
  }

  std::size_t size() const { return size_; }

 private:
  std::map<std::size_t, std::size_t> live_;         ///< Sizes, by place.
  std::multimap<std::uint32_t, std::size_t> ends_;  ///< Places, by last stage.
  std::size_t size_ = 0;
};

}  // namespace

std::array<std::size_t, type_count> pack_regions(Layout layout, const StagedParts& stages) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> by_first_stage;
  for (std::uint32_t at = 0; at < layout.regions.size(); ++at) {
    const Region& region = layout.regions[at];
    if (region.low <= region.high) by_first_stage.emplace_back(region.first_stage, at);
  }
  std::ranges::sort(by_first_stage);

  std::array<Arena, type_count> arenas;
  std::vector<std::uint32_t> shifts(layout.regions.size());
  for (const auto& [stage, at] : by_first_stage) {
    const Region& region = layout.regions[at];
    shifts[at] =
        static_cast<std::uint32_t>(arenas[static_cast<std::size_t>(region.type)].allocate(region)) -
        region.low;
  }
  for (std::size_t at = 0; at < layout.addresses.size(); ++at) {
    const std::uint32_t region = layout.temporaries[at].region;
    if (region != Temporary::nowhere) layout.addresses[at] += shifts[region];
  }

  for_each_temporary(stages, [&](std::uint32_t& value) { value = layout.addresses[value]; });

  std::array<std::size_t, type_count> sizes{};
  std::ranges::transform(arenas, sizes.begin(), &Arena::size);
  return sizes;
}

}  // namespace codegraph::detail
