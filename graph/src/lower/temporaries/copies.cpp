#include "lower/temporaries/copies.hpp"

#include <algorithm>
#include <map>

namespace codegraph::detail {
namespace {

class Copier {
 public:
  Copier(Grouping& grouping, Layout& layout) : grouping_(grouping), layout_(layout) {}

  std::deque<Group> run(const StagedParts& stages) && {
    for (const std::vector<Part>& parts : stages) {
      for (const Part& part : parts) add_ghosts(part);
    }
    for (const Ghost& ghost : ghosts_) settle(ghost);
    if (!grouping_.imports.empty()) place_imports(stages);

    std::deque<Group> groups;
    for (auto& [key, copies] : copies_) groups.push_back(group_of(key, copies));
    return groups;
  }

 private:
  struct Ghost {
    std::uint32_t temporary;
    std::uint32_t original;
    std::uint32_t region;
    std::uint32_t address;
  };

  struct Cell {
    std::size_t ghost;  ///< The latest.
    bool has_changed;
  };

  using CopyKey = std::tuple<std::uint32_t, Operand, Type>;  ///< A stage, a source and a type.
  using Copy = std::array<std::uint32_t, 2>;                 ///< A slot's value, and a temporary.

  bool is_import(std::uint32_t temporary) const { return temporary >= grouping_.computed(); }
  std::uint32_t region_of(std::uint32_t temporary) const {
    return layout_.temporaries[temporary].region;
  }

  void add_ghosts(const Part& part) {
    if (part.stage == 0 || part.rows.size() < 4 || part.is_ragged()) return;
    constexpr std::size_t most_guides = 8;
    std::vector<Column> guides;
    std::vector<Column> mixed;
    for (std::size_t slot = 0; slot < part.pattern->slots.size(); ++slot) {
      const Slot& about = part.pattern->slots[slot];
      for (std::size_t trip = 0; trip < part.rows.front().member->columns(slot).size(); ++trip) {
        const Column column{slot, trip};
        if (about.operand.is_temporary() && is_mixed(part, column)) {
          if (!about.is_store) mixed.push_back(column);
        } else if (!about.operand.is_constant() && guides.size() < most_guides &&
                   column.in(part.rows[0]) != column.in(part.rows[1])) {
          guides.push_back(column);
        }
      }
    }
    for (const Column column : mixed) {
      const std::uint32_t plane = commonest_region(part, column);
      if (plane == Temporary::nowhere || !layout_.regions[plane].is_plane()) continue;
      for (const Column guide : guides) {
        if (try_to_complete(part, column, plane, guide)) break;
      }
    }
  }

  bool is_mixed(const Part& part, Column column) const {
    const std::uint32_t first = region_of(column.in(part.rows.front()));
    return first == Temporary::nowhere || std::ranges::any_of(part.rows, [&](const Row& row) {
             return region_of(column.in(row)) != first;
           });
  }

  /// Right if one has a majority.
  std::uint32_t commonest_region(const Part& part, Column column) const {
    std::uint32_t leader = Temporary::nowhere;
    std::size_t lead = 0;
    for (const Row& row : part.rows) {
      const std::uint32_t region = region_of(column.in(row));
      if (region == Temporary::nowhere) continue;
      if (lead == 0) leader = region;
      lead = region == leader ? lead + 1 : lead - 1;
    }
    return leader;
  }

  /// Gives the column ghosts, if it then keeps one distance from the guide in every thread.
  bool try_to_complete(const Part& part, Column column, std::uint32_t plane, Column guide) {
    const bool is_temporary = part.pattern->slots[guide.slot].operand.is_temporary();
    std::optional<std::uint32_t> distance;
    std::optional<std::uint32_t> last;
    std::vector<std::pair<std::uint32_t*, std::uint32_t>> strays;
    for (const Row& row : part.rows) {
      const std::uint32_t here = is_temporary ? layout_.addresses[guide.in(row)] : guide.in(row);
      if (last && here <= *last) return false;
      last = here;
      std::uint32_t& value = column.in(row);
      if (region_of(value) != plane) {
        strays.emplace_back(&value, here);
        continue;
      }
      if (!distance) distance = layout_.addresses[value] - here;
      if (layout_.addresses[value] - here != *distance) return false;
    }
    for (auto& [value, address] : strays) {
      address += distance.value_or(0);
      if (!can_hold(layout_.regions[plane], address, *value, part.stage)) return false;
    }
    for (const auto& [value, address] : strays)
      *value = ghost_of(*value, plane, address, part.stage);
    return true;
  }

  bool can_hold(const Region& plane, std::uint32_t address, std::uint32_t original,
                std::uint32_t stage) const {
    const std::uint32_t element = address - plane.begin - plane.margin;
    if (address - plane.begin >= plane.size) return false;
    if (element < plane.free_from.size() && plane.free_from[element] != 0) return false;
    if (const auto cell = cells_.find(address); cell != cells_.end()) {
      const Ghost& ghost = ghosts_[cell->second.ghost];
      if (ghost.original == original) return true;
      if (layout_.temporaries[ghost.temporary].last_stage + 1 >= stage) return false;
    }
    return is_import(original) || layout_.temporaries[original].stage + 1 < stage;
  }

  std::uint32_t ghost_of(std::uint32_t original, std::uint32_t plane, std::uint32_t address,
                         std::uint32_t stage) {
    const auto [cell, is_new] = cells_.try_emplace(address);
    if (is_new || ghosts_[cell->second.ghost].original != original) {
      cell->second = {ghosts_.size(), !is_new};
      ghosts_.push_back({layout_.add_temporary({.stage = stage - 1}), original, plane, address});
    }
    const std::uint32_t temporary = ghosts_[cell->second.ghost].temporary;
    layout_.temporaries[temporary].last_stage = stage;
    return temporary;
  }

  void settle(const Ghost& ghost) {
    if (!cells_.at(ghost.address).has_changed) {
      layout_.temporaries[ghost.temporary].stage =
          is_import(ghost.original) ? 0 : layout_.temporaries[ghost.original].stage + 1;
    }
    layout_.place(ghost.temporary, ghost.region, ghost.address);
    copy(ghost.original, ghost.temporary, layout_.regions[ghost.region].type);
  }

  /// Those that some thread still reads as they are.
  void place_imports(const StagedParts& stages) {
    std::vector<bool> is_read(grouping_.imports.size(), false);
    for_each_temporary(stages, [&](std::uint32_t value) {
      if (value - grouping_.computed() < is_read.size())
        is_read[value - grouping_.computed()] = true;
    });
    std::map<Type, std::vector<std::uint32_t>> by_type;
    for (std::size_t at = 0; at < is_read.size(); ++at) {
      if (is_read[at])
        by_type[grouping_.imports[at].type].push_back(
            static_cast<std::uint32_t>(grouping_.computed() + at));
    }
    for (auto& [type, imports] : by_type) {
      std::ranges::sort(imports, {}, [&](std::uint32_t one) {
        return grouping_.imports[one - grouping_.computed()];
      });
      const std::uint32_t region = layout_.add_region(type, imports.size());
      std::uint32_t address = layout_.regions[region].begin;
      for (const std::uint32_t import : imports) {
        layout_.place(import, region, address++);
        copy(import, import, type);
      }
    }
  }

  void copy(std::uint32_t original, std::uint32_t to, Type type) {
    const Import from = is_import(original) ? grouping_.imports[original - grouping_.computed()]
                                            : Import{Operand::temporary(), original, type};
    copies_[{layout_.temporaries[to].stage, from.source, type}].push_back({from.slot, to});
  }

  Group group_of(const CopyKey& key, std::vector<Copy>& copies) {
    const auto [stage, source, type] = key;
    LargeArray<Item> items(1, {{Op::convert, type}, 1, {source, Operand::temporary()}});
    Group group{grouping_.shapes.intern(items), stage};
    std::ranges::sort(copies, {}, [&](const Copy& one) { return layout_.addresses[one[1]]; });
    for (const Copy& one : copies) {
      group.rows.append(one);
      group.rows.push_back(0);
    }
    return group;
  }

  Grouping& grouping_;
  Layout& layout_;
  std::vector<Ghost> ghosts_;
  std::unordered_map<std::uint32_t, Cell> cells_;  ///< By address.
  std::map<CopyKey, std::vector<Copy>> copies_;
};

}  // namespace

std::deque<Group> add_copies(Grouping& grouping, const StagedParts& stages, Layout& layout) {
  return Copier(grouping, layout).run(stages);
}

}  // namespace codegraph::detail
