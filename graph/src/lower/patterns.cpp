#include "lower/patterns.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// Fewer shapes than this, or shorter ones in all, are better unrolled than as a varying loop.
constexpr std::size_t fewest_shapes_to_merge = 4;
constexpr std::size_t fewest_items_to_merge = 48;

/// Each model is tried against every other shape, so only so many may fail.
constexpr int most_failed_models = 32;

void list_slots(Pattern& pattern, const LoopNest& nest, std::uint32_t begin, std::uint32_t end,
                const std::vector<RolledLoop>& loops) {
  const Listing& listing = pattern.rolled.listing();
  const auto add = [&](Use use) {
    const Item& item = listing.items[use.item];
    if (!listing.operand(use).is_slot()) return;
    pattern.slots.push_back({use, listing.operand(use),
                             item.operation.operand(static_cast<int>(use.position)),
                             item.is_store != 0 && use.position == 1, &nest});
  };
  const auto add_until = [&](std::uint32_t until) {
    for (; begin < until; ++begin) {
      for (std::uint32_t position = 0; position < 3; ++position) add({begin, position});
    }
  };
  for (const RolledLoop& loop : loops) {
    add_until(loop.start);
    for (const Carry& carry : loop.carries) {
      if (carry.initial) add(*carry.initial);
    }
    LoopNest& inner = pattern.nests.emplace_back(nest);
    inner.push_back(&loop);
    list_slots(pattern, inner, loop.last_trip(), loop.end(), loop.inner);
    begin = loop.end();
  }
  add_until(end);
}

bool any_relies_on_slots(const std::vector<RolledLoop>& loops) {
  return std::ranges::any_of(loops, [](const RolledLoop& loop) {
    return loop.relies_on_slots || any_relies_on_slots(loop.inner);
  });
}

/// Matching confirms the outermost loops anew, but takes those inside them on trust.
bool can_be_a_model(const Rolled& rolled) {
  return !rolled.loops.empty() &&
         std::ranges::none_of(rolled.loops, any_relies_on_slots, &RolledLoop::inner);
}

}  // namespace

std::size_t Pattern::slot_number(Use use) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(slots, use, {}, &Slot::use) -
                                  slots.begin());
}

std::size_t Pattern::length() const { return rolled.listing().size() - saved_by(rolled.loops); }

const Listing& Member::listing() const {
  if (shape == pattern->rolled.shape) return pattern->rolled.listing();
  return stores_inline ? *stores_inline : shape->listing;
}

bool Patterns::add(std::span<const Group* const> groups, std::size_t most_items) {
  std::vector<Kin> shapes;
  std::unordered_map<const Shape*, std::size_t> numbers;
  for (const Group* group : groups) {
    if (members_.contains(group->shape)) continue;
    const auto [number, is_new] = numbers.try_emplace(group->shape, shapes.size());
    if (is_new) shapes.emplace_back();
    shapes[number->second].push_back(group);
  }
  std::ranges::sort(shapes, {}, [&](const Kin& kin) {
    return std::pair(~kin.front()->shape->listing.size(), numbers[kin.front()->shape]);
  });

  const auto is_hopeless = [&](const Kin& kin) {
    const Listing& listing = kin.front()->shape->listing;
    return listing.size() > most_items && most_live_values(listing) > most_items / 4;
  };

  int failures = 0;
  for (const Kin& kin : shapes) {
    if (!rolling_.of_models || shapes.size() < fewest_shapes_to_merge ||
        failures == most_failed_models)
      break;
    if (members_.contains(kin.front()->shape)) continue;
    if (is_hopeless(kin)) return false;
    failures += try_as_model(kin, *rolling_.of_models, shapes) ? 0 : 1;
  }
  for (const Kin& kin : shapes) {
    if (members_.contains(kin.front()->shape)) continue;
    if (items_ > most_items || is_hopeless(kin)) return false;
    add_pattern(reroll(kin, rolling_.of_others));
  }
  return items_ <= most_items;
}

bool Patterns::try_as_model(const Kin& model, Loops wanted, std::span<const Kin> others) {
  // Were it far longer than all the rest, few would match it, and it would be rolled twice for
  // that.
  const Shape* own = model.front()->shape;
  std::size_t rest = 0;
  for (const Kin& kin : others)
    rest += kin.front()->shape == own ? 0 : kin.front()->shape->listing.size();
  if (own->listing.size() > 1'000'000 + rest) return false;

  Rolled rolled = reroll(model, wanted);
  if (!can_be_a_model(rolled)) return false;

  struct Found {
    const Shape* shape;
    std::optional<Listing> stores_inline;
    LoopMatch match;
  };
  std::vector<Found> found;
  std::size_t items = own->listing.size();
  for (const Kin& kin : others) {
    const Shape* shape = kin.front()->shape;
    if (shape == own || members_.contains(shape)) continue;
    std::optional<Listing> stores_inline;
    if (rolled.stores_inline) stores_inline = list_with_stores_inline(shape->listing);
    std::optional<LoopMatch> match =
        match_loops(rolled, stores_inline ? *stores_inline : shape->listing, kin);
    if (!match) continue;
    items += shape->listing.size();
    found.push_back({shape, std::move(stores_inline), std::move(*match)});
  }
  if (found.size() + 1 < fewest_shapes_to_merge || items < fewest_items_to_merge) return false;

  const Pattern& pattern = add_pattern(std::move(rolled));
  for (Found& one : found)
    add_member(pattern, one.shape, std::move(one.stores_inline), std::move(one.match));
  return true;
}

Pattern& Patterns::add_pattern(Rolled rolled) {
  Pattern& pattern = patterns_.emplace_back(Pattern{patterns_.size(), std::move(rolled)});
  list_slots(pattern, pattern.nests.emplace_back(), 0, pattern.rolled.listing().size(),
             pattern.rolled.loops);
  std::ranges::sort(pattern.slots, {}, &Slot::use);
  items_ += pattern.length();
  add_member(pattern, pattern.rolled.shape, std::nullopt, match_itself(pattern.rolled));
  return pattern;
}

void Patterns::add_member(const Pattern& pattern, const Shape* shape,
                          std::optional<Listing> stores_inline, LoopMatch match) {
  Member& member =
      members_.emplace(shape, Member{&pattern, shape, std::move(stores_inline), match.trips})
          .first->second;
  const Listing& listing = member.listing();
  member.first_of_slot.push_back(0);
  for (const Slot& slot : pattern.slots) {
    const Use use{match.item_for(pattern.rolled, slot.use.item), slot.use.position};
    if (slot.nest->empty()) {
      const auto initial = match.initial_columns.find(slot.use);
      member.all_columns.push_back(initial != match.initial_columns.end() ? initial->second
                                                                          : listing.column(use));
    } else if (const std::size_t number = pattern.loop_number(*slot.nest->front());
               match.trips[number] > 0) {
      const RolledLoop own{.start = match.starts[number],
                           .period = slot.nest->front()->period,
                           .trips = match.trips[number]};
      LoopNest nest = *slot.nest;
      nest.front() = &own;
      member.all_columns.append(columns_of(listing, nest, use));
    }
    member.first_of_slot.push_back(static_cast<std::uint32_t>(member.all_columns.size()));
  }
}

}  // namespace codegraph::detail
