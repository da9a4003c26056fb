#include "lower/unify_sources.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <ranges>
#include <set>

namespace codegraph::detail {
namespace {

bool is_loaded(const Item& item, std::uint32_t position) {
  return item.operands[position].is_slot() && (item.is_store == 0 || position == 0) &&
         !item.operation.is_fixed(static_cast<int>(position));
}

/// Calls `visit(use)` on each slot that is read, in the order of their columns.
template <class Visit>
void for_each_load(const Listing& listing, Visit visit) {
  for (std::uint32_t item = 0; item < listing.size(); ++item) {
    for (std::uint32_t position = 0; position < 3; ++position) {
      if (is_loaded(listing.items[item], position)) visit(Use{item, position});
    }
  }
}

class Unifier {
 public:
  explicit Unifier(Grouping& grouping) : grouping_(grouping) {}

  void run() {
    unify_threads();
    drop_empty_groups();
    std::vector<std::vector<Group*>> stages(grouping_.stages);
    for (Group& group : grouping_.groups) stages[group.stage].push_back(&group);
    for (std::vector<Group*>& groups : stages | std::views::drop(1)) unify_trips(std::move(groups));
    drop_empty_groups();
  }

 private:
  /// An operand, by its operation and by which of that's operands are slots.
  static std::uint32_t kind_of(const Item& item, std::uint32_t position) {
    std::uint32_t kind = (item.operation.code() * 2U + item.is_store) * 4U + position;
    for (const Operand operand : item.operands) kind = kind * 2 + (operand.is_slot() ? 1 : 0);
    return kind;
  }

  /// On an irregular mesh, any trip of any thread may be the one that reads a fixed point. That
  /// shows as many shapes or very long ones, in which a kind of operand is mostly temporaries.
  void unify_trips(std::vector<Group*> groups) {
    if (groups.size() < 12)
      std::erase_if(groups, [](const Group* group) { return group->shape->listing.size() < 2048; });
    std::unordered_map<std::uint32_t, std::array<double, 2>>
        loads;  // Of others, and of temporaries.
    for (const Group* group : groups) {
      const Listing& listing = group->shape->listing;
      std::uint32_t last_kind = 0;
      std::array<double, 2>* counts = nullptr;
      for_each_load(listing, [&](Use use) {
        const std::uint32_t kind = kind_of(listing.items[use.item], use.position);
        if (counts == nullptr || kind != last_kind) counts = &loads[last_kind = kind];
        (*counts)[listing.operand(use).is_temporary() ? 1 : 0] +=
            static_cast<double>(group->threads());
      });
    }
    std::erase_if(loads, [](const auto& one) {
      return one.second[0] == 0 || 1.2 * one.second[0] > one.second[1];
    });
    if (loads.empty()) return;
    import_into(groups, [&](const Item& item, Use use) {
      return loads.contains(kind_of(item, use.position));
    });
  }

  void drop_empty_groups() {
    std::erase_if(grouping_.groups, [](const Group& group) { return group.rows.empty(); });
  }

  void unify_threads() {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Group*>> by_length;
    for (Group& group : grouping_.groups)
      by_length[{group.stage, group.shape->listing.size()}].push_back(&group);
    for (const auto& [key, groups] : by_length) {
      if (groups.size() < 2 || key.first == 0) continue;
      std::vector<const Shape*> forms;
      std::map<const Shape*, std::vector<Group*>> by_form;
      for (Group* group : groups) {
        std::vector<Group*>& variants = by_form[form_of(*group->shape)];
        if (variants.empty()) forms.push_back(form_of(*group->shape));
        variants.push_back(group);
      }
      for (const Shape* form : forms) {
        if (are_edges_of_one_loop(by_form[form])) unify(by_form[form]);
      }
    }
  }

  /// The shape as it would be if all that it reads were temporaries.
  const Shape* form_of(const Shape& shape) {
    const Shape*& form = forms_[&shape];
    if (form == nullptr) {
      LargeArray<Item> items = shape.listing.items;
      for_each_load(shape.listing, [&](Use use) {
        items[use.item].operands[use.position] = Operand::temporary();
      });
      form = grouping_.shapes.intern(items);
    }
    return form;
  }

  /// Two variants of like size are more likely two loops, which are better left apart.
  static bool are_edges_of_one_loop(const std::vector<Group*>& variants) {
    if (variants.size() != 2) return variants.size() > 2;
    const std::size_t first = variants[0]->threads();
    const std::size_t second = variants[1]->threads();
    return 8 * std::min(first, second) <= std::max({first, second, std::size_t{64}});
  }

  void unify(const std::vector<Group*>& variants) {
    std::set<Use> temporaries;
    for (const Group* group : variants) {
      const Listing& listing = group->shape->listing;
      for_each_load(listing, [&](Use use) {
        if (listing.operand(use).is_temporary()) temporaries.insert(use);
      });
    }
    import_into(variants, [&](const Item& /*item*/, Use use) { return temporaries.contains(use); });
  }

  /// Makes temporaries of the loads that are `wanted`, and merges the groups that are then alike.
  template <class Wanted>
  void import_into(const std::vector<Group*>& all, Wanted wanted) {
    std::map<const Shape*, std::vector<Group*>> merged;
    for (Group* group : all) {
      const Listing& listing = group->shape->listing;
      LargeArray<Item> items;
      for_each_load(listing, [&](Use use) {
        if (listing.operand(use).is_temporary() || !wanted(listing.items[use.item], use)) return;
        if (items.empty()) items = listing.items;
        import_column(*group, use);
        items[use.item].operands[use.position] = Operand::temporary();
      });
      if (!items.empty()) group->shape = grouping_.shapes.intern(items);
      merged[group->shape].push_back(group);
    }
    for (const auto& [shape, groups] : merged) merge(groups);
  }

  void import_column(Group& group, Use use) {
    const Listing& listing = group.shape->listing;
    const Type type = listing.items[use.item].operation.operand(static_cast<int>(use.position));
    const std::uint32_t column = listing.column(use);
    for (std::size_t thread = 0; thread < group.threads(); ++thread) {
      std::uint32_t& slot = group.row(thread)[column];
      const Import import{listing.operand(use), slot, type};
      const auto [known, is_new] = numbers_.try_emplace(
          {import.source.kind(), slot, static_cast<std::uint32_t>(type)},
          static_cast<std::uint32_t>(grouping_.computed() + grouping_.imports.size()));
      if (is_new) grouping_.imports.push_back(import);
      slot = known->second;
    }
  }

  /// Into the first, in recorded order.
  static void merge(const std::vector<Group*>& groups) {
    if (groups.size() == 1) return;
    const std::size_t width = groups.front()->shape->columns + 1;
    using Next = std::tuple<std::uint32_t, const std::uint32_t*, const std::uint32_t*>;
    std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
    std::size_t total = 0;
    for (const Group* group : groups) {
      queue.emplace(group->rows[width - 1], group->rows.begin(), group->rows.end());
      total += group->rows.size();
    }
    LargeArray<std::uint32_t> all(total);
    for (std::uint32_t* next = all.data(); !queue.empty();) {
      const std::uint32_t* row = std::get<1>(queue.top());
      const std::uint32_t* const end = std::get<2>(queue.top());
      queue.pop();
      const std::uint32_t rival = queue.empty() ? ~0U : std::get<0>(queue.top());
      for (; row != end && row[width - 1] < rival; row += width)
        next = std::copy_n(row, width, next);
      if (row != end) queue.emplace(row[width - 1], row, end);
    }
    for (Group* group : groups) group->rows = {};
    groups.front()->rows = std::move(all);
  }

  Grouping& grouping_;
  std::unordered_map<const Shape*, const Shape*> forms_;
  std::unordered_map<ComputationKey, std::uint32_t, ComputationHash> numbers_;
};

}  // namespace

void unify_sources(Grouping& grouping) { Unifier(grouping).run(); }

}  // namespace codegraph::detail
