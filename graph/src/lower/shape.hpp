// A thread in canonical form. Each use of an input or a constant is a slot of its own, whose
// contents are no part of the form, so threads that differ only in those have one shape.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// The value of an earlier item; a slot, for an element of some buffer, for a value that goes from
/// one stage to another, or for a constant; or none.
class Operand {
 public:
  constexpr Operand() = default;
  static constexpr Operand value(std::uint32_t item) { return Operand(item); }
  static constexpr Operand constant() { return Operand(none - 1); }
  static constexpr Operand temporary() { return Operand(none - 2); }
  static constexpr Operand element(BufferId buffer) { return Operand(slot + index_of(buffer)); }

  constexpr bool is_value() const { return word_ < slot; }
  constexpr bool is_slot() const { return !is_value() && word_ != none; }
  constexpr bool is_constant() const { return *this == constant(); }
  constexpr bool is_temporary() const { return *this == temporary(); }
  constexpr bool is_element() const { return is_slot() && !is_constant() && !is_temporary(); }
  constexpr std::uint32_t item() const { return word_; }
  constexpr BufferId buffer() const { return static_cast<BufferId>(word_ - slot); }

  /// The same for any two values, and otherwise only for equal operands.
  constexpr std::uint32_t kind() const { return is_value() ? 0 : word_; }

  friend constexpr auto operator<=>(Operand, Operand) = default;

 private:
  static constexpr std::uint32_t slot = 1U << 31U;
  static constexpr std::uint32_t none = ~0U;

  constexpr explicit Operand(std::uint32_t word) : word_(word) {}

  std::uint32_t word_ = none;
};

/// An operation, or a store of its first operand to the element in its second.
struct Item {
  Operation operation;  ///< For a store, only its types matter.
  std::uint16_t is_store = 0;
  std::array<Operand, 3> operands;

  bool has_opcode_of(const Item& other) const {
    return operation == other.operation && is_store == other.is_store;
  }
};

/// One operand of one item.
struct Use {
  std::uint32_t item;
  std::uint32_t position;

  friend auto operator<=>(const Use&, const Use&) = default;
};

/// A shape's items, in an order in which they can run.
struct Listing {
  LargeArray<Item> items;
  LargeArray<std::uint32_t> first_columns;

  std::uint32_t size() const { return static_cast<std::uint32_t>(items.size()); }
  Operand operand(Use use) const { return items[use.item].operands[use.position]; }

  std::uint32_t column(Use slot) const {
    std::uint32_t at = first_columns[slot.item];
    for (std::uint32_t position = 0; position < slot.position; ++position) {
      at += operand({slot.item, position}).is_slot() ? 1 : 0;
    }
    return at;
  }
};

struct Shape {
  explicit Shape(LargeArray<Item> items);

  Listing listing;  ///< Operations in recorded order, then stores in the order of theirs.
  std::uint32_t columns = 0;
};

/// Threads of one shape, in one stage.
struct Group {
  const Shape* shape;
  std::uint32_t stage = 0;

  /// A row for each thread, in recorded order. It has a column for each slot (an element, the
  /// number of a temporary, or the number of a constant), and then the thread's own number.
  LargeArray<std::uint32_t> rows;

  std::size_t threads() const { return rows.size() / (shape->columns + 1); }
  std::uint32_t* row(std::size_t thread) { return &rows[thread * (shape->columns + 1)]; }
  const std::uint32_t* row(std::size_t thread) const {
    return &rows[thread * (shape->columns + 1)];
  }
};

/// Whether two lists of columns hold the same slots in every thread of these groups.
bool columns_agree(std::span<const Group* const> groups, std::span<const std::uint32_t> first,
                   std::span<const std::uint32_t> second);

/// No rolled form of a listing is shorter than the most values that are live at once in it.
std::size_t most_live_values(const Listing& listing);

std::span<const Item> stores_of(const Listing& stores_last);

/// Puts each store straight after the operation that it stores.
Listing list_with_stores_inline(const Listing& stores_last);

}  // namespace codegraph::detail
