// The code that threads run: rolled, and shared by the shapes that differ only in their trips.
#pragma once

#include <deque>
#include <unordered_map>

#include "lower/match_loops.hpp"

namespace codegraph::detail {

/// An operand of the rolled code that is loaded, or a place that is stored to.
struct Slot {
  Use use;
  Operand operand;
  Type type;
  bool is_store;
  const LoopNest* nest;  ///< The loops around it.
};

struct Pattern {
  std::size_t number;
  Rolled rolled;
  std::vector<Slot> slots;  ///< By use.
  std::deque<LoopNest> nests;

  std::size_t slot_number(Use use) const;

  /// Of an outermost loop.
  std::size_t loop_number(const RolledLoop& loop) const {
    return static_cast<std::size_t>(&loop - rolled.loops.data());
  }

  /// The items of the rolled code.
  std::size_t length() const;
};

/// A shape, as a case of a pattern.
struct Member {
  const Pattern* pattern;
  const Shape* shape;
  std::optional<Listing> stores_inline;
  std::vector<std::uint32_t> trips;  ///< Of each outermost loop.
  LargeArray<std::uint32_t> all_columns;
  std::vector<std::uint32_t> first_of_slot;

  /// The shape's items, in the order that the pattern runs them.
  const Listing& listing() const;

  /// A slot's column in each trip of the loops around it, in the order that they run.
  std::span<const std::uint32_t> columns(std::size_t slot) const {
    return {all_columns.data() + first_of_slot[slot], all_columns.data() + first_of_slot[slot + 1]};
  }
};

/// How shapes become patterns.
struct Rolling {
  /// In a shape whose pattern others may share, with trips of their own. None if none may.
  std::optional<Loops> of_models = Loops::all();
  Loops of_others = Loops::worthwhile();
};

class Patterns {
 public:
  explicit Patterns(Rolling rolling = {}) : rolling_(rolling) {}

  /// Rolls the shapes of these groups. Returns false, perhaps before it is done, if their code
  /// would have more than `most_items`.
  bool add(std::span<const Group* const> groups, std::size_t most_items);

  const Member& member_for(const Shape* shape) const { return members_.at(shape); }

 private:
  /// The groups of one shape.
  using Kin = std::vector<const Group*>;

  bool try_as_model(const Kin& model, Loops wanted, std::span<const Kin> others);
  Pattern& add_pattern(Rolled rolled);
  void add_member(const Pattern& pattern, const Shape* shape, std::optional<Listing> stores_inline,
                  LoopMatch match);

  Rolling rolling_;
  std::deque<Pattern> patterns_;
  std::unordered_map<const Shape*, Member> members_;
  std::size_t items_ = 0;
};

}  // namespace codegraph::detail
