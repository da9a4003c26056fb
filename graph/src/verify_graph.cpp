#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>
#include <vector>

#include <fmt/format.h>

#include <codegraph/error.hpp>
#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {
namespace {

void verify_argument(const Argument& argument) {
  if (argument.role == Role::scalar && argument.size != 1)
    throw Error(fmt::format("the scalar '{}' has {} elements", argument.name, argument.size));
}

void verify_tables(const ConstantTables& tables) {
  for (std::size_t number = 0; number < type_count; ++number) {
    const auto type = static_cast<Type>(number);
    if (!std::ranges::all_of(tables.of(type), [&](Bits entry) { return fits(entry, type); }))
      throw Error(fmt::format("a table of the graph has an entry that is no {}", name_of(type)));
  }
}

/// A bit for each type.
using Types = std::uint8_t;

constexpr Types only(Type type) { return static_cast<Types>(1U << static_cast<unsigned>(type)); }

/// What no value has, and the lack of an operand does.
constexpr Types no_operand = 1U << type_count;

/// The types of a pure operation's operands and then of its result, or else zeros.
using Signature = std::array<Types, 4>;

const std::vector<Signature>& signatures() {
  static const auto* const all = [] {
    auto* table = new std::vector<Signature>(std::size_t{1} << 16U);
    for (std::size_t code = 0; code < evaluators.size(); ++code) {
      const auto operation = std::bit_cast<Operation>(static_cast<std::uint16_t>(code));
      if (!is_valid(operation) || !info(operation.op()).is_pure) continue;
      for (int at = 0; at < 3; ++at)
        (*table)[code][at] = at < arity(operation) ? only(operation.operand(at)) : no_operand;
      (*table)[code][3] = only(operation.result());
    }
    return table;
  }();
  return *all;
}

/// The types that each operand may be used as. Loading a file is mostly looking these up, so there
/// is a byte for each, all in one array.
class OperandTypes {
 public:
  /// By the kind of an operand: the word of the first, how many there are, and where they start.
  struct Finder {
    const Types* types;
    std::array<std::uint32_t, 4> firsts;
    std::array<std::uint32_t, 4> counts;
    std::array<std::size_t, 4> starts;

    Types operator()(Ref ref) const {
      const auto kind = static_cast<std::size_t>(ref.kind());
      const std::uint32_t index = ref.word() - firsts[kind];
      return index < counts[kind] ? types[starts[kind] + index] : 0;
    }
  };

  explicit OperandTypes(const GraphData& graph)
      : types_(graph.size() + graph.first_element.back() + graph.constants.size() + 1, 0) {
    Types* next = types_.data() + graph.size();
    for (const Argument& argument : graph.arguments)
      next = std::fill_n(next, argument.size, argument.role == Role::out ? 0 : only(argument.type));
    *std::ranges::transform(graph.constants, next, types_holding).out = no_operand;

    find.firsts = {0, Ref::limit, 2 * Ref::limit, Ref().word()};
    find.counts = {static_cast<std::uint32_t>(graph.size()), graph.first_element.back(),
                   static_cast<std::uint32_t>(graph.constants.size()), 1};
    std::exclusive_scan(find.counts.begin(), find.counts.end(), find.starts.begin(),
                        std::size_t{0});
    find.types = types_.data();
  }

  /// None for a node that is yet to come, is no value, or may not be used here.
  Types* of_nodes() { return types_.data(); }

  Finder find{};

 private:
  static Types types_holding(Bits value) {
    constexpr Types wide = only(Type::int64) | only(Type::uint64) | only(Type::float64);
    constexpr Types numbers = wide | only(Type::int32) | only(Type::uint32) | only(Type::float32);
    if (fits(value, Type::boolean)) return numbers | only(Type::boolean);
    return fits(value, Type::int32) ? numbers : wide;
  }

  LargeArray<Types> types_;
};

class GraphVerifier {
 public:
  bool allows_open_arrays = false;

  GraphVerifier(const GraphData& graph, const std::function<std::string(std::size_t)>& name)
      : graph_(graph), name_(name), types_(graph) {}

  void verify(const std::function<std::size_t()>& more) {
    std::ranges::for_each(graph_.arguments, verify_argument);
    verify_tables(graph_.tables);
    for (std::uint32_t node = 0; node < graph_.size();) {
      const std::size_t end = more();
      for (node = pass_pure(node, end); node < end; node = pass_pure(node + 1, end)) verify(node);
    }
    if (!open_.empty() || !pending_.empty())
      throw Error("the graph ends inside a loop or a branch");
    for (std::size_t at = 0; at < graph_.arguments.size(); ++at) {
      const Argument& argument = graph_.arguments[at];
      for (const Ref ref : graph_.outputs[at]) {
        if (ref == Ref() || is_value(ref, argument.type)) continue;
        throw Error(fmt::format("output '{}' has a missing or ill-typed value", argument.name));
      }
    }
  }

 private:
  struct Region {
    std::uint32_t start = 0;
    Ref token;
    std::vector<Ref> variables;
    std::size_t advanced = 0;
  };

  [[noreturn]] void refuse(std::uint32_t node, std::string_view fault) const {
    throw Error(fmt::format(
        "{} {}", name_ ? name_(node) : fmt::format("node {} of the graph", node), fault));
  }

  void verify(std::uint32_t node) {
    if (!has_operands(node)) refuse(node, "has a missing or ill-typed operand");
    if (!reads_in_bounds(node)) refuse(node, "reads outside its array");
    if (!suits_its_function(node)) refuse(node, "does not suit the host function that it is for");
    if (graph_.is_safeguarded && graph_.operations[node].op() == Op::require)
      refuse(node, "has a fault that no guard sees to");
    if (!fits_regions(node)) refuse(node, "is out of place in a loop or a branch");
  }

  /// Returns the first node from this one on that is not pure and well formed.
  std::uint32_t pass_pure(std::uint32_t first, std::size_t end) {
    const Signature* const table = signatures().data();
    const std::span operations(graph_.operations.data(), end);
    const Operands* const operands = graph_.operands.data();
    Types* const results = types_.of_nodes();
    const OperandTypes::Finder types_of = types_.find;  // A copy, which no store can change.
    std::uint32_t node = first;
    for (; node < operations.size(); ++node) {
      const Signature& wanted = table[operations[node].code()];
      const auto [a, b, c] = operands[node];
      if ((types_of(a) & wanted[0]) == 0 || (types_of(b) & wanted[1]) == 0 ||
          (types_of(c) & wanted[2]) == 0)
        break;
      results[node] = wanted[3];
    }
    if (node > first) closed_ = {};
    return node;
  }

  bool is_value(Ref ref, Type type) const { return (types_.find(ref) & only(type)) != 0; }

  void show(Ref node) {
    types_.of_nodes()[node.index()] = only(graph_.operations[node.index()].result());
  }

  /// Tokens and variables are left to `fits_regions`.
  bool has_operands(std::uint32_t node) const {
    const Operation operation = graph_.operations[node];
    if (!is_valid(operation)) return false;
    const Op op = operation.op();
    const int links = op == Op::next || op == Op::result ? 2 : static_cast<int>(op == Op::end);
    for (int position = links; position < 3; ++position) {
      const Ref ref = graph_.operands[node][position];
      const bool expected = position < arity(operation);
      if (expected ? !is_value(ref, operation.operand(position)) : ref != Ref()) return false;
    }
    return op != Op::instance || operation.result() == Type::int64;
  }

  bool reads_in_bounds(std::uint32_t node) const {
    const Operation operation = graph_.operations[node];
    const auto [first, index, last] = graph_.operands[node];
    const auto number = [&](Ref ref) -> Bits {
      return ref.kind() == Ref::Kind::constant
                 ? std::min<Bits>(graph_.constants[ref.index()], Ref::limit)
                 : Ref::limit;
    };
    switch (operation.op()) {
      case Op::guard:
        return last.is_node() || number(last) < graph_.sites.size();
      case Op::gather:
        if (allows_open_arrays && last.kind() == Ref::Kind::input) return true;
        return first.kind() == Ref::Kind::input &&
               graph_.arguments[graph_.argument_of(first)].role != Role::scalar &&
               first.index() + number(last) < graph_.first_element[graph_.argument_of(first) + 1];
      case Op::look_up:
        return number(first) + number(last) < graph_.tables.of(operation.result()).size();
      default:
        return true;
    }
  }

  bool is_a(Op op, Ref ref) const {
    return ref.is_node() && graph_.operations[ref.index()].op() == op;
  }

  bool is_below(Ref number, std::size_t end) const {
    return number.kind() == Ref::Kind::constant && graph_.constants[number.index()] < end;
  }

  bool suits_its_function(std::uint32_t node) const {
    const Operation operation = graph_.operations[node];
    const auto [first, number, last] = graph_.operands[node];
    if (operation.op() == Op::reply) {
      if (!is_a(Op::call, first)) return false;
      const std::vector<Type>& types = graph_.callee_of(first.index()).signature.results;
      return is_below(number, types.size()) &&
             types[graph_.constants[number.index()]] == operation.result();
    }
    if (operation.op() != Op::call) return true;
    if (operation.result() != Type::boolean || !is_below(number, graph_.functions.size()))
      return false;
    Ref link = last;
    for (const Type type : graph_.callee_of(node).signature.arguments | std::views::reverse) {
      if (!is_a(Op::pass, link) || graph_.operations[link.index()].operands() != type) return false;
      link = graph_.operands[link.index()][1];
    }
    return !link.is_node();
  }

  bool fits_regions(std::uint32_t node) {
    const Operation operation = graph_.operations[node];
    const Ref self(Ref::Kind::node, node);
    const Ref token = graph_.operands[node][0];
    const Ref variable = graph_.operands[node][1];
    const auto has_its_type = [&] {
      return graph_.operations[variable.index()].result() == operation.operands();
    };
    if (operation.op() != Op::result) closed_ = {};
    switch (operation.op()) {
      case Op::guard:
        return open_.empty();
      case Op::carry:
        pending_.push_back(self);
        return true;
      case Op::loop:
      case Op::branch:
        for (const Ref ref : pending_) show(ref);
        open_.push_back({node, self, std::exchange(pending_, {})});
        return operation.operands() == Type::boolean;
      case Op::next: {
        if (open_.empty()) return false;
        Region& region = open_.back();
        const std::size_t at = region.advanced++;
        return std::exchange(region.token, self) == token && at < region.variables.size() &&
               region.variables[at] == variable && has_its_type();
      }
      case Op::end:
        return operation.operands() == Type::boolean && close(token, self);
      case Op::result:
        show(self);
        return token == closed_.token && std::ranges::count(closed_.variables, variable) > 0 &&
               has_its_type();
      default:
        show(self);
        return true;
    }
  }

  bool close(Ref token, Ref end) {
    if (open_.empty() || !pending_.empty()) return false;
    closed_ = std::move(open_.back());
    open_.pop_back();
    std::fill(&types_.of_nodes()[closed_.start], &types_.of_nodes()[end.index()], 0);
    for (const Ref ref : closed_.variables) types_.of_nodes()[ref.index()] = 0;
    return std::exchange(closed_.token, end) == token &&
           closed_.advanced == closed_.variables.size();
  }

  const GraphData& graph_;
  const std::function<std::string(std::size_t)>& name_;
  OperandTypes types_;
  std::vector<Ref> pending_;  ///< The variables of the region about to open.
  std::vector<Region> open_;
  Region closed_;  ///< That whose results may come next.
};

}  // namespace

void verify(const GraphData& graph, const std::function<std::string(std::size_t)>& name) {
  GraphVerifier(graph, name).verify([&] { return graph.size(); });
}

void verify_traced(const GraphData& graph) {
  const std::function<std::string(std::size_t)> by_number;
  GraphVerifier verifier(graph, by_number);
  verifier.allows_open_arrays = true;
  verifier.verify([&] { return graph.size(); });
}

void verify_as_set(const GraphData& graph, const std::function<std::size_t()>& more) {
  GraphVerifier(graph, {}).verify(more);
}

}  // namespace codegraph::detail
