// What a script means. A `Machine` does its arithmetic: on plain numbers, or on traced ones.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "fuzz/programs/layout.hpp"

namespace fuzz {

/// Calls `visit` with a zero of the type.
template <class Visit>
auto with_type(cg::Type type, Visit visit) {
  switch (type) {
    case cg::Type::boolean:
      return visit(false);
    case cg::Type::int32:
      return visit(std::int32_t{0});
    case cg::Type::uint32:
      return visit(std::uint32_t{0});
    case cg::Type::int64:
      return visit(std::int64_t{0});
    case cg::Type::uint64:
      return visit(std::uint64_t{0});
    case cg::Type::float32:
      return visit(float{0});
    default:
      return visit(double{0});
  }
}

template <class Cell>
struct Typed {
  cg::Type type = cg::Type::boolean;
  Cell cell{};
};

template <class Machine>
class Walker {
 public:
  using Cell = typename Machine::Cell;
  using Value = Typed<Cell>;

  Walker(Machine& machine, const Layout& layout, std::span<const std::span<Cell>> arguments)
      : machine_(machine), layout_(layout), cells_(arguments.begin(), arguments.end()) {
    for (const Array& array : std::span(layout.arrays()).subspan(arguments.size()))
      cells_.push_back(locals_.emplace_back(array.size, constant(array.type, 1).cell));
  }

  void run(const Node& script) {
    for (const Node& part : script.parts) {
      if (part.word > Word::array_ && !perform(part)) return;
    }
  }

 private:
  static std::span<const Node> from(const Node& node, std::size_t first) {
    return std::span(node.parts).subspan(std::min(first, node.parts.size()));
  }

  /// Returns false to leave the innermost loop, or else the script.
  bool perform(const Node& node) {
    switch (node.word) {
      case Word::store_: {  // ARRAY VALUE SUBSCRIPT...
        const std::size_t at = writable(node[0]);
        const Array& array = layout_.arrays()[at];
        cells_[at][layout_.element(array, from(node, 2), counters_)] = as(array.type, node[1]).cell;
        return true;
      }
      case Word::for_:  // COUNTER FIRST END STATEMENT...
      case Word::down_: {
        const std::int64_t first = index(node[1]);
        const std::int64_t end = index(node[2]);
        for (std::int64_t trip = 0; trip < end - first; ++trip) {
          counters_[node[0].as_whole() % counters_.size()] =
              node.word == Word::for_ ? first + trip : end - 1 - trip;
          if (!perform_all(from(node, 3))) break;
        }
        return true;
      }
      case Word::when_:  // LESSER GREATER STATEMENT...
        return index(node[0]) >= index(node[1]) || perform_all(from(node, 2));
      case Word::if_:  // CONDITION STATEMENT...
        return !machine_.holds(truth(node[0])) || perform_all(from(node, 1));
      case Word::leave_:
        return false;
      case Word::parallel_: {  // ARRAY VALUE, in which `trip` is the element.
        const std::size_t at = writable(node[0]);
        const cg::Type type = layout_.arrays()[at].type;
        machine_.fill(type, cells_[at], [&](Value trip) {
          return within(trip, trip, [&] { return as(type, node[1]); });
        });
        return true;
      }
      default:
        throw Malformed("no statement");
    }
  }

  bool perform_all(std::span<const Node> statements) {
    return std::ranges::all_of(statements, [&](const Node& one) { return perform(one); });
  }

  Value evaluate(const Node& node) {
    switch (node.word) {
      case Word::constant_:  // TYPE NUMBER
        return node[1].word == Word::real_ ? constant(node[0].as_type(), node[1].real)
                                           : constant(node[0].as_type(), node[1].as_whole());
      case Word::index_:  // TYPE INDEX
        return constant(node[0].as_type(), index(node[1]));
      case Word::load_: {  // ARRAY SUBSCRIPT...
        const std::size_t at = readable(node[0]);
        const Array& array = layout_.arrays()[at];
        return {array.type, cells_[at][layout_.element(array, from(node, 1), counters_)]};
      }
      case Word::gather_: {  // ARRAY VALUE
        const std::size_t at = readable(node[0]);
        return machine_.gather(layout_.arrays()[at].type, cells_[at], whole(node[1]));
      }
      case Word::cast_:  // TYPE VALUE
        return as(node[0].as_type(), node[1]);
      case Word::instance_:
        return machine_.instance();
      case Word::select_:  // TYPE CONDITION VALUE VALUE
      case Word::choose_:  // The same with `?:`, which is a guard.
      case Word::branch_:
        return pick(node);
      case Word::pin_:  // VALUE
        return machine_.pin(evaluate(node[0]));
      case Word::iterate_:  // TYPE MOST-TRIPS INITIAL CONDITION NEXT
        return machine_.iterate(
            as(node[0].as_type(), node[2]), static_cast<int>(node[1].as_whole()),
            [&](Value now, Value trip) {
              return within(now, trip, [&] { return truth(node[3]); });
            },
            [&](Value now, Value trip) {
              return within(now, trip, [&] { return as(now.type, node[4]); });
            });
      case Word::carried_:
        return carried_;
      case Word::trip_:
        return trip_;
      default:
        return operate(node);
    }
  }

  Value pick(const Node& node) {
    const cg::Type type = node[0].as_type();
    const Value condition = truth(node[1]);
    if (node.word == Word::choose_) return as(type, node[machine_.holds(condition) ? 2 : 3]);
    if (node.word == Word::branch_) {
      return machine_.branch(
          type, condition, [&] { return as(type, node[2]); }, [&] { return as(type, node[3]); });
    }
    const Value first = as(type, node[2]);
    return machine_.select(condition, first, as(type, node[3]));
  }

  Value operate(const Node& node) {
    const Word word = node.word;
    if (word < Word::add_) throw Malformed("no expression");
    const bool is_unary = (word >= Word::neg_ && word <= Word::invert_) ||
                          (word >= Word::flip_ && word <= Word::logb_);
    const bool is_whole = word >= Word::rem_ && word <= Word::flip_;
    std::array<Value, 3> x;
    const std::size_t arity = is_unary ? 1 : 2 + std::size_t{word == Word::fma_};
    for (std::size_t at = 0; at < arity; ++at)
      x[at] = is_whole ? whole(node[at]) : evaluate(node[at]);
    if (word < Word::sqrt_)
      return is_unary ? machine_.unary(word, x[0]) : machine_.binary(word, x[0], x[1]);

    const bool is_narrow = std::all_of(x.begin(), x.begin() + arity, [](const Value& one) {
      return one.type == cg::Type::float32;
    });
    for (Value& one : x)
      one = machine_.convert(one, is_narrow ? cg::Type::float32 : cg::Type::float64);
    return machine_.function(word, x);
  }

  template <class Number>
  Value constant(cg::Type type, Number number) {
    const Value wide{cg::type_of<Number>, {cg::detail::to_bits(number)}};
    return machine_.convert(wide, type);
  }

  Value as(cg::Type type, const Node& node) { return machine_.convert(evaluate(node), type); }
  Value truth(const Node& node) { return as(cg::Type::boolean, node); }

  Value whole(const Node& node) {
    const Value value = evaluate(node);
    return cg::detail::is_real(value.type) ? machine_.convert(value, cg::Type::int32) : value;
  }

  std::int64_t index(const Node& node) const { return layout_.index(node, counters_); }

  /// A construct may be left by an exception, and then be run again.
  template <class Action>
  Value within(Value carried, Value trip, Action action) {
    const struct Outer {
      Walker& walker;
      Value carried;
      Value trip;
      ~Outer() { walker.carried_ = carried, walker.trip_ = trip; }
    } outer{*this, std::exchange(carried_, carried), std::exchange(trip_, trip)};
    return action();
  }

  std::size_t readable(const Node& name) const {
    const std::size_t at = layout_.place_of(name);
    if (layout_.arrays()[at].role == cg::Role::out) throw Malformed("it reads an out array");
    return at;
  }

  std::size_t writable(const Node& name) const {
    const std::size_t at = layout_.place_of(name);
    if (at < layout_.arguments().size() && !layout_.arguments()[at].is_written())
      throw Malformed("it writes an input");
    return at;
  }

  Machine& machine_;
  const Layout& layout_;
  std::vector<std::span<Cell>> cells_;
  std::vector<std::vector<Cell>> locals_;
  Counters counters_{};
  Value carried_;
  Value trip_;
};

/// Works on plain numbers and on traced ones alike.
template <class T>
T apply_function(Word word, const T& a, const T& b, const T& c) {
#define FUZZ_FUNCTION(name, ...) \
  using std::name;               \
  if (word == Word::name##_) return name(__VA_ARGS__);
  FUZZ_FUNCTION(sqrt, a)
  FUZZ_FUNCTION(floor, a)
  FUZZ_FUNCTION(ceil, a)
  FUZZ_FUNCTION(trunc, a)
  FUZZ_FUNCTION(round, a)
  FUZZ_FUNCTION(rint, a)
  FUZZ_FUNCTION(logb, a)
  FUZZ_FUNCTION(copysign, a, b)
  FUZZ_FUNCTION(fmin, a, b)
  FUZZ_FUNCTION(fmax, a, b)
  FUZZ_FUNCTION(fmod, a, b)
  FUZZ_FUNCTION(remainder, a, b)
  FUZZ_FUNCTION(nextafter, a, b)
#undef FUZZ_FUNCTION
  using std::fma;
  return fma(a, b, c);
}

}  // namespace fuzz
