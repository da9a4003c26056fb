#include "host_calls/cut_legs.hpp"

#include <algorithm>
#include <deque>
#include <queue>
#include <ranges>
#include <unordered_map>

namespace codegraph::detail {
namespace {

using LegOperand = LegDraft::Operand;

/// Gives a word to each value that outlives its leg. One that a leg reads for the last time is free
/// for that leg to write, since loads see what was there before.
class Parking {
 public:
  Parking(const FlatGraph& flat, const Rounds& rounds)
      : rounds_(rounds),
        innermost_(rounds.last_legs.back() + 1, nullptr),
        free_from_(flat.graph.size(), 0) {
    const GraphData& graph = flat.graph;
    for (std::size_t at = flat.stretches.size(); at-- > 0;) {
      const FlatStretch& stretch = flat.stretches[at];
      if (stretch.repeats_from)
        add_loop(rounds.first_leg(*stretch.repeats_from), rounds.last_legs[at]);
    }
    for (std::size_t at = 0; at < flat.stretches.size(); ++at) {
      for (const auto& [variable, value] : flat.stretches[at].changes) {
        use(value, rounds.last_legs[at]);
        use(variable, rounds.last_legs[at]);
      }
    }
    for (std::size_t node = 0; node < graph.size(); ++node) {
      if (rounds.legs[node] == Rounds::unneeded || graph.operations[node].op() == Op::reply)
        continue;
      for (const Ref ref : graph.operands[node]) use(ref, rounds.legs[node]);
    }
    for (const Ref ref : graph.outputs | std::views::join) use(ref, rounds.last_legs.back());
  }

  bool outlives_its_leg(std::size_t node) const { return free_from_[node] > 0; }

  /// Nodes come in the order of their legs.
  std::uint32_t take_word(std::size_t node) {
    for (; !taken_.empty() && taken_.top().first <= rounds_.legs[node]; taken_.pop())
      free_.push(taken_.top().second);
    if (free_.empty()) free_.push(words_++);
    const std::uint32_t word = free_.top();
    free_.pop();
    taken_.emplace(free_from_[node], word);
    return word;
  }

  std::size_t words() const { return words_; }

 private:
  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  struct LegLoop {
    std::uint32_t first;
    std::uint32_t last;
    const LegLoop* outer;
  };

  /// Those that it is inside come first.
  void add_loop(std::uint32_t first, std::uint32_t last) {
    loops_.push_back({first, last, innermost_[last]});
    std::fill_n(innermost_.begin() + first, last - first + 1, &loops_.back());
  }

  /// A value from outside a loop is needed in every trip.
  void use(Ref ref, std::uint32_t leg) {
    if (!ref.is_node() || rounds_.legs[ref.index()] == leg) return;
    std::uint32_t& free_from = free_from_[ref.index()];
    free_from = std::max(free_from, leg);
    const std::uint32_t made_in = rounds_.legs[ref.index()];
    for (const LegLoop* loop = innermost_[leg]; loop != nullptr && made_in < loop->first;
         loop = loop->outer)
      free_from = std::max(free_from, loop->last + 1);
  }

  const Rounds& rounds_;
  std::deque<LegLoop> loops_;
  std::vector<const LegLoop*> innermost_;                      ///< Around each leg, or null.
  LargeArray<std::uint32_t> free_from_;                        ///< 0 if it is not parked.
  LeastFirst<std::pair<std::uint32_t, std::uint32_t>> taken_;  ///< When each is free, and which.
  LeastFirst<std::uint32_t> free_;
  std::uint32_t words_ = 0;
};

class LegCutter {
 public:
  LegCutter(const FlatGraph& flat, const Rounds& rounds)
      : flat_(flat),
        graph_(flat.graph),
        rounds_(rounds),
        parking_(flat, rounds),
        nodes_(rounds.last_legs.back() + 1),
        places_(graph_.size(), 0),
        words_(graph_.size(), 0) {
    for (std::uint32_t node = 0; node < graph_.size(); ++node) {
      if (rounds.legs[node] != Rounds::unneeded) nodes_[rounds.legs[node]].push_back(node);
    }
  }

  LegDrafts run() && {
    for (std::size_t stretch = 0; stretch < flat_.stretches.size(); ++stretch) {
      while (legs_.size() <= rounds_.last_legs[stretch]) cut_leg();
      end_stretch(flat_.stretches[stretch]);
    }
    for (std::uint32_t at = 0; at < graph_.outputs.size(); ++at) {
      for (std::size_t element = 0; element < graph_.outputs[at].size(); ++element) {
        const Ref ref = graph_.outputs[at][element];
        if (!ref.is_none()) store({Ref::Kind::input, at, element}, value_of(ref));
      }
    }
    return {std::move(legs_), parking_.words()};
  }

 private:
  LegOperand word_of(Itinerary::Extra array, std::size_t word) const {
    return {Ref::Kind::input, static_cast<std::uint32_t>(graph_.arguments.size() + array), word};
  }

  LegOperand add(Operation operation, const std::array<LegOperand, 3>& operands) {
    legs_.back().operations.push_back(operation);
    legs_.back().operands.push_back(operands);
    return {Ref::Kind::node, 0, legs_.back().operations.size() - 1};
  }

  void store(LegOperand element, LegOperand value) {
    legs_.back().outputs.push_back({element, value});
  }

  LegOperand change_type(LegOperand value, Op op, Type from, Type to) {
    return from == to ? value : add({op, from, to}, {value});
  }

  /// The unsigned type that has a value's bits.
  static Type holder_of(Type type) { return type == Type::boolean ? type : word_for(type); }

  LegOperand to_word(LegOperand value, Type type) {
    if (value.kind == Ref::Kind::constant) return value;
    const LegOperand held =
        change_type(value, is_real(type) ? Op::recast : Op::convert, type, holder_of(type));
    return change_type(held, Op::convert, holder_of(type), Type::uint64);
  }

  LegOperand from_word(LegOperand word, Type type) {
    const LegOperand held = change_type(word, Op::convert, Type::uint64, holder_of(type));
    return change_type(held, is_real(type) ? Op::recast : Op::convert, holder_of(type), type);
  }

  /// Each use of a parked value loads it, as each use of an input does, and so joins no threads.
  LegOperand value_of(Ref ref) {
    if (ref.is_none()) return {};
    if (ref.kind() == Ref::Kind::constant) return {ref.kind(), 0, graph_.constants[ref.index()]};
    if (ref.kind() == Ref::Kind::input) {
      const auto argument = static_cast<std::uint32_t>(graph_.argument_of(ref));
      return {ref.kind(), argument, ref.index() - graph_.first_element[argument]};
    }
    if (rounds_.legs[ref.index()] + 1 == legs_.size()) return values_.at(ref.index());
    return from_word(word_of(Itinerary::parked, words_[ref.index()]),
                     graph_.operations[ref.index()].result());
  }

  void cut_leg() {
    const std::size_t answer_words = legs_.empty() ? 0 : legs_.back().leg.answer_words;
    const std::span<const std::uint32_t> nodes = nodes_[legs_.size()];
    legs_.push_back({.answer_words = answer_words});
    values_.clear();
    std::vector<std::uint32_t> calls;
    for (const std::uint32_t node : nodes) {
      if (graph_.operations[node].op() == Op::call) calls.push_back(node);
      if (!flat_.is_variable(node)) values_[node] = copy(node);
    }
    for (const std::uint32_t node : nodes) {
      if (!parking_.outlives_its_leg(node)) continue;
      words_[node] = parking_.take_word(node);
      if (!flat_.is_variable(node)) park(node, {Ref::Kind::node, node});
    }
    group_by_function(calls);
    for (const std::uint32_t call : calls) add_request(call);
  }

  LegOperand copy(std::uint32_t node) {
    const Operation operation = graph_.operations[node];
    const auto [a, b, c] = graph_.operands[node];
    if (operation.op() == Op::reply) {
      const std::size_t word = places_[a.index()] + graph_.constants[b.index()];
      return from_word(word_of(Itinerary::answers, word), operation.result());
    }
    if (operation.is_for_the_host()) return {Ref::Kind::constant};
    // A region's results must follow one another, but none of their operands is parked.
    const LegOperand first = value_of(a);
    const LegOperand second = value_of(b);
    return add(operation, {first, second, value_of(c)});
  }

  void park(std::size_t node, Ref value) {
    store(word_of(Itinerary::parked, words_[node]),
          to_word(value_of(value), graph_.operations[node].result()));
  }

  /// No request passes one that is ordered.
  void group_by_function(std::span<std::uint32_t> calls) const {
    const auto is_ordered = [&](std::uint32_t call) {
      return graph_.callee_of(call).signature.is_ordered();
    };
    for (auto first = calls.begin(); first != calls.end();) {
      const auto ordered = std::find_if(first, calls.end(), is_ordered);
      std::ranges::sort(first, ordered, {}, [&](std::uint32_t call) {
        return std::pair(&graph_.callee_of(call), call);
      });
      first = ordered == calls.end() ? ordered : ordered + 1;
    }
  }

  void send(Ref value, Type type) {
    store(word_of(Itinerary::requests, legs_.back().leg.request_words++),
          to_word(value_of(value), type));
  }

  void add_request(std::uint32_t call) {
    const auto [enabled, number, passed] = graph_.operands[call];
    const HostSignature& signature = graph_.callee_of(call).signature;
    const bool is_sure =
        enabled.kind() == Ref::Kind::constant && graph_.constants[enabled.index()] != 0;
    const Requests one{graph_.constants[number.index()], 1, !is_sure};
    Leg& leg = legs_.back().leg;
    if (!leg.requests.empty() && leg.requests.back().function == one.function &&
        leg.requests.back().are_conditional == one.are_conditional) {
      ++leg.requests.back().count;
    } else {
      leg.requests.push_back(one);
    }
    if (one.are_conditional) send(enabled, Type::boolean);
    auto type = signature.arguments.begin();
    for (const Ref value : graph_.passed_to(call)) send(value, *type++);
    places_[call] = static_cast<std::uint32_t>(leg.answer_words);
    leg.answer_words += signature.results.size();
  }

  void end_stretch(const FlatStretch& stretch) {
    for (const auto& [variable, value] : stretch.changes) park(variable.index(), value);
    if (!stretch.repeats_from) return;
    legs_.back().leg.repeats_from = rounds_.first_leg(*stretch.repeats_from);
    send(stretch.again, Type::boolean);
  }

  const FlatGraph& flat_;
  const GraphData& graph_;
  const Rounds& rounds_;
  Parking parking_;
  std::vector<std::vector<std::uint32_t>> nodes_;         ///< Of each leg.
  LargeArray<std::uint32_t> places_;                      ///< Of each `call`'s first answer.
  LargeArray<std::uint32_t> words_;                       ///< Where each node is parked.
  std::unordered_map<std::uint32_t, LegOperand> values_;  ///< Of this leg's nodes.
  std::vector<LegDraft> legs_;
};

}  // namespace

LegDrafts cut_legs(const FlatGraph& flat, const Rounds& rounds) {
  return LegCutter(flat, rounds).run();
}

}  // namespace codegraph::detail
