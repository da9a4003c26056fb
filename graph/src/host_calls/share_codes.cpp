#include "host_calls/share_codes.hpp"

#include <algorithm>
#include <map>

namespace codegraph::detail {
namespace {

/// What legs must have in common to share a code.
std::vector<Bits> essence_of(const LegDraft& draft, std::size_t parked) {
  std::vector<Bits> words{draft.answer_words, draft.leg.request_words, draft.operations.size()};
  const auto add = [&](const LegDraft::Operand& operand, bool is_fixed) {
    words.push_back(Bits{operand.argument} << 2U | static_cast<Bits>(operand.kind));
    if (is_fixed || operand.kind == Ref::Kind::node) words.push_back(operand.index);
  };
  for (std::size_t node = 0; node < draft.operations.size(); ++node) {
    words.push_back(draft.operations[node].code());
    for (int position = 0; position < 3; ++position)
      add(draft.operands[node][position], draft.operations[node].is_fixed(position));
  }
  for (const auto& [element, value] : draft.outputs) {
    add(element, element.argument != parked);
    add(value, false);
  }
  return words;
}

class CodeWriter {
 public:
  /// `spare` is the first of the parked words that no leg keeps anything in.
  CodeWriter(std::span<LegDraft* const> legs, const GraphData& model, std::size_t spare)
      : legs_(legs),
        first_(*legs.front()),
        parked_(model.arguments.size() + Itinerary::parked),
        spare_(spare),
        graph_(model.without_nodes()) {
    graph_.constants = {};
    graph_.functions.clear();
    graph_.is_safeguarded = true;
  }

  /// The parked words that it needs.
  std::size_t count_words() const {
    std::size_t words = spare_;
    for (std::size_t at = 0; at < first_.outputs.size(); ++at) words += is_moved(at) ? 1 : 0;
    return words;
  }

  GraphData write(std::size_t parked_words) && {
    graph_.add_argument({"parked", Role::inout, Type::uint64, parked_words});
    graph_.add_argument({"answers", Role::in, Type::uint64, first_.answer_words});
    graph_.add_argument({"requests", Role::out, Type::uint64, first_.leg.request_words});
    graph_.add_argument({"turn", Role::scalar, Type::int32, 1});
    for (std::size_t node = 0; node < first_.operations.size(); ++node) {
      const Operation operation = first_.operations[node];
      Operands operands;
      for (int position = 0; position < arity(operation); ++position) {
        operands[position] = unify(operation.operand(position), [&](const LegDraft& leg) {
          return leg.operands[node][position];
        });
      }
      nodes_.push_back(graph_.add_node(operation, operands));
    }
    for (std::size_t at = 0; at < first_.outputs.size(); ++at) write_output(at);
    return std::move(graph_);
  }

 private:
  bool is_moved(std::size_t output) const {
    return std::ranges::any_of(legs_, [&](const LegDraft* leg) {
      return leg->outputs[output].element != first_.outputs[output].element;
    });
  }

  void write_output(std::size_t at) {
    auto [kind, argument, element] = first_.outputs[at].element;
    if (is_moved(at)) {
      element = spare_++;
      for (LegDraft* leg : legs_) add_move(leg->leg, {element, leg->outputs[at].element.index});
    }
    graph_.outputs[argument][element] =
        unify(graph_.arguments[argument].type,
              [&](const LegDraft& leg) { return leg.outputs[at].value; });
  }

  static void add_move(Leg& leg, Move move) {
    Move* last = leg.moves.empty() ? nullptr : &leg.moves.back();
    if (last != nullptr && last->from + last->words == move.from &&
        last->to + last->words == move.to) {
      ++last->words;
    } else {
      leg.moves.push_back(move);
    }
  }

  Ref by_turn(Type type, std::span<const Bits> entries) {
    return graph_.add_node(
        {Op::look_up, type},
        {graph_.add_constant(graph_.tables.add(type, entries)),
         graph_.input(parked_ + Itinerary::turn, 0), graph_.add_constant(entries.size() - 1)});
  }

  /// One operand that is, in each turn, what that leg has.
  template <class OperandOf>
  Ref unify(Type type, OperandOf operand_of) {
    const auto [kind, argument, index] = operand_of(first_);
    if (kind == Ref::Kind::none) return {};
    if (kind == Ref::Kind::node) return nodes_[index];
    std::vector<Bits> all;
    for (const LegDraft* leg : legs_) all.push_back(operand_of(*leg).index);
    const auto [least, greatest] = std::ranges::minmax(all);
    if (kind == Ref::Kind::constant)
      return least == greatest ? graph_.add_constant(least) : by_turn(type, all);
    const Ref start = graph_.input(argument, least);
    if (least == greatest) return start;
    for (Bits& element : all) element -= least;
    const Ref offset = by_turn(Type::int32, all);
    return graph_.add_node({Op::gather, type},
                           {start, offset, graph_.add_constant(greatest - least)});
  }

  std::span<LegDraft* const> legs_;
  const LegDraft& first_;
  std::size_t parked_;  ///< The number of that argument.
  std::size_t spare_;
  GraphData graph_;
  std::vector<Ref> nodes_;
};

}  // namespace

std::vector<GraphData> share_codes(LegDrafts& drafts, const GraphData& model) {
  std::map<std::vector<Bits>, std::size_t> numbers;
  std::vector<std::vector<LegDraft*>> groups;
  for (LegDraft& draft : drafts.legs) {
    std::vector<Bits> essence = essence_of(draft, model.arguments.size() + Itinerary::parked);
    const auto [number, is_new] = numbers.try_emplace(std::move(essence), groups.size());
    if (is_new) groups.emplace_back();
    draft.leg.code = number->second;
    draft.leg.turn = static_cast<std::int32_t>(groups[number->second].size());
    groups[number->second].push_back(&draft);
  }

  std::vector<CodeWriter> writers;
  writers.reserve(groups.size());
  const std::size_t spare = drafts.parked_words;
  for (const std::vector<LegDraft*>& group : groups) {
    drafts.parked_words =
        std::max(drafts.parked_words, writers.emplace_back(group, model, spare).count_words());
  }
  std::vector<GraphData> codes;
  codes.reserve(writers.size());
  for (CodeWriter& writer : writers) codes.push_back(std::move(writer).write(drafts.parked_words));
  return codes;
}

}  // namespace codegraph::detail
