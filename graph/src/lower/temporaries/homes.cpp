#include "lower/temporaries/homes.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace codegraph::detail {
namespace {

/// What matters here of a shape.
struct ShapeOutline {
  struct Store {
    std::uint32_t item;  ///< Whose value it stores.
    std::uint32_t column;
    Operand target;
  };

  Bits work = 0;  ///< A hash of its operations, whatever they read. A wrong match only costs speed.
  std::vector<Store> temporaries;
  std::vector<Store> outputs;

  explicit ShapeOutline(const Listing& listing) {
    for (std::uint32_t at = 0; at < listing.size(); ++at) {
      const auto& [operation, is_store, operands] = listing.items[at];
      if (is_store == 0) {
        work = work * 0x100000001B3U + operation.code();
        for (const Operand one : operands)
          work = work * 31 + (one.is_value() ? at - one.item() : 0);
      } else if (operands[0].is_value()) {
        (operands[1].is_temporary() ? temporaries : outputs)
            .push_back({operands[0].item(), listing.column({at, 1}), operands[1]});
      }
    }
  }
};

struct GroupThread {
  const std::uint32_t* row;
  const ShapeOutline* outline;
  std::uint32_t number;
};

/// The groups of one stage that do the same work.
struct Family {
  std::vector<std::pair<const Group*, const ShapeOutline*>> groups;
  std::size_t threads = 0;
  bool has_outputs = false;
  bool has_temporaries = false;

  std::vector<GroupThread> in_recorded_order() const {
    std::vector<GroupThread> all;
    all.reserve(threads);
    for (const auto& [group, outline] : groups) {
      for (std::size_t at = 0; at < group->threads(); ++at) {
        all.push_back({group->row(at), outline, group->row(at)[group->shape->columns]});
      }
    }
    if (groups.size() > 1) std::ranges::sort(all, {}, &GroupThread::number);
    return all;
  }
};

void take_homes(const GroupThread& thread, const GroupThread& model, LargeArray<Home>& homes) {
  auto output = model.outline->outputs.begin();
  const auto end = model.outline->outputs.end();
  for (const ShapeOutline::Store& store : thread.outline->temporaries) {
    while (output != end && output->item < store.item) ++output;
    if (output == end || output->item != store.item) continue;
    homes[thread.row[store.column]] = {index_of(output->target.buffer()),
                                       model.row[output->column]};
  }
}

}  // namespace

LargeArray<Home> find_homes(const Grouping& grouping) {
  std::unordered_map<const Shape*, ShapeOutline> outlines;
  std::map<std::pair<std::uint32_t, Bits>, Family> families;
  for (const Group& group : grouping.groups) {
    const ShapeOutline& outline =
        outlines.try_emplace(group.shape, group.shape->listing).first->second;
    Family& family = families[{group.stage, outline.work}];
    family.groups.emplace_back(&group, &outline);
    family.threads += group.threads();
    family.has_outputs = family.has_outputs || !outline.outputs.empty();
    family.has_temporaries = family.has_temporaries || !outline.temporaries.empty();
  }

  LargeArray<Home> homes(grouping.computed(), {});
  std::map<std::pair<Bits, std::size_t>, std::vector<GroupThread>> models;
  for (const auto& [key, family] : families | std::views::reverse) {
    std::vector<GroupThread>& model = models[{key.second, family.threads}];
    if (model.empty() && family.has_outputs) model = family.in_recorded_order();
    if (model.empty() || !family.has_temporaries) continue;
    const std::vector<GroupThread> threads = family.in_recorded_order();
    for (std::size_t at = 0; at < threads.size(); ++at) {
      take_homes(threads[at], model[at], homes);
      take_homes(threads[at], threads[at], homes);
    }
  }
  return homes;
}

}  // namespace codegraph::detail
