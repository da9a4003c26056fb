#pragma once

#include "family/nests.hpp"
#include "family/sketch.hpp"
#include "lower/parts.hpp"

namespace codegraph::detail {

/// Gives the values that pass between stages the arrays that the serial code kept them in.
///
/// The threads of a stage that do the same work are a *statement*, wherever their operands come
/// from. Each of its results fills an array, whose subscripts are the counters of its loops. A
/// later statement with the same work fills the next *version* of that array.
class Arrays {
 public:
  Arrays(const Analysis& analysis, std::size_t temporaries, Subscripts subscripts)
      : analysis_(analysis), subscripts_(subscripts), places_(temporaries) {}

  /// Places all that one stage stores.
  void place(std::span<const Part> parts, Codes& codes);

  /// Returns what a slot's value stands for, and adds its columns to a point.
  Source read(const Slot& slot, std::uint32_t value, Point& point) const;

  bool inherits() const { return subscripts_ == Subscripts::inherited; }
  std::span<const Argument> arguments() const { return analysis_.graph.arguments; }
  std::vector<Type> take() && { return std::move(types_); }

 private:
  struct Place {
    std::uint32_t array = 0;
    std::uint32_t first_column = 0;
    std::uint32_t columns = 0;
  };

  /// A statement's work, the value and its loops' depth, and how many counters the threads have.
  using Identity = std::tuple<Bits, ValueId, std::size_t, std::size_t>;

  Points number_threads(std::span<const Row> rows) const;
  std::optional<Points> inherit_subscripts(Bits work, std::span<const Row> rows);
  std::optional<Points> subscripts_of_load(std::size_t load, std::span<const Row> rows) const;
  void place(const Row& row, const Code& code, std::span<const std::int64_t> counters);

  const Analysis& analysis_;
  Subscripts subscripts_;
  std::vector<Place> places_;  ///< Of each temporary.
  Point columns_;
  std::map<Identity, std::uint32_t> numbers_;
  std::vector<Type> types_;
  std::vector<std::int64_t> versions_;  ///< Of each array, before this stage.
  std::set<std::uint32_t> written_;     ///< In this stage.

  /// By work, the loads that have been seen not to be of the element that it updates.
  std::set<std::pair<Bits, std::size_t>> other_loads_;
};

}  // namespace codegraph::detail
