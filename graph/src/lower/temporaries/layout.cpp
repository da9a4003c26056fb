#include "lower/temporaries/layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <codegraph/ir/program_data.hpp>
#include <codegraph/ir/rounding.hpp>

#include "lower/order_threads.hpp"
#include "lower/temporaries/homes.hpp"

namespace codegraph::detail {
namespace {

/// The slots that load temporaries, or those that store them.
std::vector<std::size_t> temporary_slots(const Part& part, bool stores) {
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < part.pattern->slots.size(); ++at) {
    const Slot& slot = part.pattern->slots[at];
    if (slot.operand.is_temporary() && slot.is_store == stores) found.push_back(at);
  }
  return found;
}

/// Rows that are a power of two apart would all fall in one set of a cache.
std::size_t pitch_for(std::size_t threads) {
  constexpr std::size_t line = elements_of_a_line;
  if (threads < 8 * line) return threads;
  return (pieces_in(threads, line) | 1U) * line;
}

class Placer {
 public:
  Placer(const GraphData& graph, const Grouping& grouping, StagedParts& stages)
      : grouping_(grouping), stages_(stages), producers_(grouping.computed()) {
    const std::size_t count = grouping.computed() + grouping.imports.size();
    layout_.temporaries = LargeArray<Temporary>(count, {});
    layout_.addresses = LargeArray<std::uint32_t>(count, 0);
    for (const Argument& argument : graph.arguments)
      arrays_.push_back({argument.type, argument.size});
  }

  Layout run() && {
    for (const std::vector<Part>& parts : stages_) {
      for (const Part& part : parts) survey(part);
    }
    if (std::ranges::any_of(needs_, &Needs::has_mixed_readers)) homes_ = find_homes(grouping_);
    std::span<const Needs> needs = needs_;
    for (std::vector<Part>& parts : stages_) {
      place_stage(parts, needs.first(parts.size()));
      needs = needs.subspan(parts.size());
    }
    return std::move(layout_);
  }

 private:
  /// What is known of a part, once all have been seen.
  struct Needs {
    bool has_mixed_loads = false;
    bool has_mixed_readers = false;
    bool is_gathered = false;  ///< By loops of varying length.
  };

  struct Array {
    Type type;
    std::size_t size;
    std::size_t placed = 0;  ///< Values, in all its planes.
    std::vector<std::uint32_t> planes;
  };

  void survey(const Part& part) {
    const auto number = static_cast<std::uint32_t>(needs_.size());
    needs_.emplace_back();
    for (const std::size_t slot : temporary_slots(part, true)) {
      part.for_each_value(slot, [&](std::uint32_t value) {
        producers_[value] = number;
        layout_.temporaries[value].stage = part.stage;
      });
    }
    const bool is_ragged = part.is_ragged();
    for (const std::size_t slot : temporary_slots(part, false)) {
      part.for_each_value(
          slot, [&](std::uint32_t value) { layout_.temporaries[value].last_stage = part.stage; });
      const bool mixes = is_mixed(part, slot);
      needs_[number].has_mixed_loads = needs_[number].has_mixed_loads || mixes;
      if (!mixes && !is_ragged) continue;
      part.for_each_value(slot, [&](std::uint32_t value) {
        if (value >= producers_.size()) return;
        Needs& producer = needs_[producers_[value]];
        (mixes ? producer.has_mixed_readers : producer.is_gathered) = true;
      });
    }
  }

  bool is_mixed(const Part& part, std::size_t slot) const {
    const std::uint32_t first = part.first_value(slot).value_or(0);
    bool mixes = first >= producers_.size();
    part.for_each_value(slot, [&](std::uint32_t value) {
      mixes = mixes || value >= producers_.size() || producers_[value] != producers_[first];
    });
    return mixes;
  }

  void place_stage(std::vector<Part>& parts, std::span<const Needs> needs) {
    std::map<std::uint32_t, std::vector<std::uint32_t>> by_array;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      Part& part = parts[at];
      if (part.is_ragged()) {
        order_by_result(part, grouping_.first_uses);
      } else if (!needs[at].has_mixed_loads) {
        order_by_address(part, layout_.addresses);
      }
      if (!needs[at].has_mixed_readers) continue;
      for (const std::size_t slot : temporary_slots(part, true)) {
        if (homes_[part.first_value(slot).value_or(0)].array == Home::none) adopt_homes(part, slot);
        part.for_each_value(slot, [&](std::uint32_t value) {
          if (homes_[value].array != Home::none) by_array[homes_[value].array].push_back(value);
        });
      }
    }
    for (const auto& [array, values] : by_array) place_at_home(arrays_[array], values);
    for (std::size_t at = 0; at < parts.size(); ++at)
      place_in_order(parts[at], needs[at].is_gathered);
  }

  /// Values that stand for no output take the layout of something that their threads read.
  void adopt_homes(const Part& part, std::size_t stored) {
    const std::vector<Slot>& slots = part.pattern->slots;
    if (!slots[stored].nest->empty()) return;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const std::vector<std::uint32_t> elements = rising_elements(part, slot);
      if (elements.empty()) continue;
      const std::size_t size = elements.back() - elements.front() + 1;
      const auto ordinal = std::ranges::count_if(std::span(slots).first(stored), &Slot::is_store);
      const auto [known, is_new] =
          own_arrays_.try_emplace({slots[stored].type, size, ordinal}, arrays_.size());
      if (is_new) arrays_.push_back({slots[stored].type, size});
      auto element = elements.begin();
      part.for_each_value(stored, [&](std::uint32_t value) {
        homes_[value] = {known->second, *element++ - elements.front()};
      });
      return;
    }
  }

  /// What a slot loads, if that is one element a thread, in rising order and not too far apart.
  std::vector<std::uint32_t> rising_elements(const Part& part, std::size_t number) const {
    const Slot& slot = part.pattern->slots[number];
    if (slot.is_store || slot.operand.is_constant() || !slot.nest->empty()) return {};
    if (slot.operand.is_temporary() && is_mixed(part, number)) return {};
    std::vector<std::uint32_t> elements;
    part.for_each_value(number, [&](std::uint32_t value) {
      elements.push_back(slot.operand.is_temporary() ? layout_.addresses[value] : value);
    });
    const bool rises = std::ranges::adjacent_find(elements, std::greater_equal()) == elements.end();
    return rises && elements.back() - elements.front() < 8 * elements.size()
               ? elements
               : std::vector<std::uint32_t>();
  }

  void place_at_home(Array& array, std::span<const std::uint32_t> values) {
    const std::uint32_t stage = layout_.temporaries[values.front()].stage;
    const auto is_free = [&](std::uint32_t plane, std::uint32_t value) {
      return layout_.regions[plane].free_from[homes_[value].element] <= stage;
    };
    auto plane = std::ranges::find_if(array.planes, [&](std::uint32_t one) {
      return std::ranges::all_of(values, [&](std::uint32_t value) { return is_free(one, value); });
    });
    if (plane == array.planes.end()) {
      if (!add_plane(array)) return;
      plane = array.planes.end() - 1;
    }
    Region& region = layout_.regions[*plane];
    for (const std::uint32_t value : values) {
      if (!is_free(*plane, value)) continue;  // Another has the same home.
      region.free_from[homes_[value].element] = layout_.temporaries[value].last_stage + 1;
      layout_.place(value, *plane, region.begin + region.margin + homes_[value].element);
    }
    array.placed += values.size();
  }

  /// Not if the planes would be mostly empty.
  bool add_plane(Array& array) {
    const std::size_t margin = array.size / 2 + 64;
    const std::size_t size = array.size + 2 * margin;
    if (array.planes.size() * array.size > 4 * (array.size + array.placed) ||
        !layout_.has_room_for(size))
      return false;
    array.planes.push_back(layout_.add_region(array.type, size));
    layout_.regions.back().margin = static_cast<std::uint32_t>(margin);
    layout_.regions.back().free_from = LargeArray<std::uint32_t>(array.size, 0);
    return true;
  }

  void place_in_order(const Part& part, bool is_gathered) {
    std::map<Type, std::vector<std::size_t>> by_type;
    for (const std::size_t slot : temporary_slots(part, true))
      by_type[part.pattern->slots[slot].type].push_back(slot);
    for (auto& [type, slots] : by_type) {
      // In the order of their readers, whose own threads are then in order of address.
      const auto by_reader = [&](std::size_t slot) {
        return std::pair(grouping_.first_uses[part.first_value(slot).value_or(0)], slot);
      };
      if (!is_gathered) std::ranges::sort(slots, {}, by_reader);
      place_in_order(part, type, slots, is_gathered);
    }
  }

  /// Neighbouring threads store neighbouring elements, unless a reader wants all of one thread's
  /// values and little of its neighbours'.
  void place_in_order(const Part& part, Type type, std::span<const std::size_t> slots,
                      bool is_gathered) {
    const auto count_of = [&](const Row& row) {
      std::size_t count = 0;
      for (const std::size_t slot : slots) count += row.member->columns(slot).size();
      return count;
    };
    std::size_t total = 0;
    for (const Row& row : part.rows) total += count_of(row);
    const std::size_t each = count_of(part.rows.front());
    const bool is_thread_major =
        is_gathered || each == 1 ||
        std::ranges::any_of(part.rows, [&](const Row& row) { return count_of(row) != each; });
    const std::size_t step = is_thread_major ? 1 : pitch_for(part.rows.size());

    const std::uint32_t region = layout_.add_region(type, is_thread_major ? total : each * step);
    const std::uint32_t begin = layout_.regions[region].begin;
    std::size_t at = 0;
    for (std::size_t thread = 0; thread < part.rows.size(); ++thread) {
      const Row& row = part.rows[thread];
      if (!is_thread_major) at = thread;
      for (const std::size_t slot : slots) {
        for (const std::uint32_t column : row.member->columns(slot)) {
          if (layout_.temporaries[row.slots[column]].region == Temporary::nowhere) {
            layout_.place(row.slots[column], region, begin + static_cast<std::uint32_t>(at));
          }
          at += step;
        }
      }
    }
  }

  const Grouping& grouping_;
  StagedParts& stages_;
  Layout layout_;
  LargeArray<std::uint32_t> producers_;  ///< The number of the part that stores each temporary.
  std::vector<Needs> needs_;
  LargeArray<Home> homes_;
  std::vector<Array> arrays_;
  std::map<std::tuple<Type, std::size_t, std::ptrdiff_t>, std::uint32_t> own_arrays_;
};

}  // namespace

bool Layout::has_room_for(std::size_t size) const {
  return size + (regions.empty() ? 0 : regions.back().begin + regions.back().size) < Ref::limit;
}

std::uint32_t Layout::add_region(Type type, std::size_t size) {
  const std::uint32_t begin = regions.empty() ? 0 : regions.back().begin + regions.back().size;
  regions.push_back({type, begin, static_cast<std::uint32_t>(size)});
  return static_cast<std::uint32_t>(regions.size() - 1);
}

std::uint32_t Layout::add_temporary(Temporary temporary) {
  temporaries.push_back(temporary);
  addresses.push_back(0);
  return static_cast<std::uint32_t>(addresses.size() - 1);
}

void Layout::place(std::uint32_t temporary, std::uint32_t region, std::uint32_t address) {
  temporaries[temporary].region = region;
  addresses[temporary] = address;
  Region& home = regions[region];
  home.low = std::min(home.low, address);
  home.high = std::max(home.high, address);
  home.first_stage = std::min(home.first_stage, temporaries[temporary].stage);
  home.last_stage = std::max(home.last_stage, temporaries[temporary].last_stage);
}

Layout lay_out(const GraphData& graph, const Grouping& grouping, StagedParts& stages) {
  return Placer(graph, grouping, stages).run();
}

}  // namespace codegraph::detail
