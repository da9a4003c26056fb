// A graph for each leg, which parks the values that later legs need.
#pragma once

#include <codegraph/ir/itinerary.hpp>

#include "host_calls/rounds.hpp"

namespace codegraph::detail {

/// What one leg computes. Its graphs would mostly repeat the tables and the arguments, so it has
/// only the rest.
struct LegDraft {
  /// An operand of a leg. An input's `index` is an element of its `argument`.
  struct Operand {
    Ref::Kind kind = Ref::Kind::none;
    std::uint32_t argument = 0;
    Bits index = 0;  ///< Or a constant's value.

    friend bool operator==(const Operand&, const Operand&) = default;
  };

  struct Output {
    Operand element;
    Operand value;
  };

  Leg leg;  ///< With no code yet.
  std::size_t answer_words = 0;
  std::vector<Operation> operations;
  std::vector<std::array<Operand, 3>> operands;
  std::vector<Output> outputs;
};

struct LegDrafts {
  std::vector<LegDraft> legs;
  std::size_t parked_words = 0;
};

LegDrafts cut_legs(const FlatGraph& flat, const Rounds& rounds);

}  // namespace codegraph::detail
