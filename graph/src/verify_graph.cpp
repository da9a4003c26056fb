#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include <codegraph/error.hpp>
#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {
namespace {

bool fits(Bits value, Type type) {
  if (type == Type::boolean) return value <= 1;
  return size_of(type) == sizeof value || value >> 32U == 0;
}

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

class GraphVerifier {
 public:
  explicit GraphVerifier(const GraphData& graph) : graph_(graph) {}

  void verify() {
    std::ranges::for_each(graph_.arguments, verify_argument);
    verify_tables(graph_.tables);
    for (std::uint32_t node = 0; node < graph_.size(); ++node) {
      if (!has_operands(node)) refuse(node, "has a missing or ill-typed operand");
      if (!reads_in_bounds(node)) refuse(node, "reads outside its array");
      if (graph_.is_safeguarded && graph_.operations[node].op() == Op::require)
        refuse(node, "has a fault that no guard sees to");
      is_visible_.push_back(true);
      if (!fits_regions(node)) refuse(node, "is out of place in a loop or a branch");
    }
    if (!open_.empty() || !pending_.empty())
      throw Error("the graph ends inside a loop or a branch");
    for (std::size_t at = 0; at < graph_.arguments.size(); ++at) {
      const Argument& argument = graph_.arguments[at];
      for (const Ref ref : graph_.outputs[at]) {
        if (ref.is_none() || is_value(ref, argument.type)) continue;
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

  [[noreturn]] static void refuse(std::uint32_t node, std::string_view fault) {
    throw Error(fmt::format("node {} of the graph {}", node, fault));
  }

  bool is_value(Ref ref, Type type) const {
    switch (ref.kind()) {
      case Ref::Kind::node:
        return ref.index() < is_visible_.size() && is_visible_[ref.index()] &&
               graph_.operations[ref.index()].result() == type;
      case Ref::Kind::input: {
        if (ref.index() >= graph_.first_element.back()) return false;
        const Argument& argument = graph_.arguments[graph_.argument_of(ref)];
        return argument.role != Role::out && argument.type == type;
      }
      case Ref::Kind::constant:
        return ref.index() < graph_.constants.size() && fits(graph_.constants[ref.index()], type);
      default:
        return false;
    }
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
      if (expected ? !is_value(ref, operation.operand(position)) : !ref.is_none()) return false;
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
        return first.kind() == Ref::Kind::input &&
               graph_.arguments[graph_.argument_of(first)].role != Role::scalar &&
               first.index() + number(last) < graph_.first_element[graph_.argument_of(first) + 1];
      case Op::look_up:
        return number(first) + number(last) < graph_.tables.of(operation.result()).size();
      default:
        return true;
    }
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
        is_visible_[node] = false;
        return open_.empty();
      case Op::carry:
        is_visible_[node] = false;
        pending_.push_back(self);
        return true;
      case Op::loop:
      case Op::branch:
        is_visible_[node] = false;
        for (const Ref ref : pending_) is_visible_[ref.index()] = true;
        open_.push_back({node, self, std::exchange(pending_, {})});
        return operation.operands() == Type::boolean;
      case Op::next: {
        is_visible_[node] = false;
        if (open_.empty()) return false;
        Region& region = open_.back();
        const std::size_t at = region.advanced++;
        return std::exchange(region.token, self) == token && at < region.variables.size() &&
               region.variables[at] == variable && has_its_type();
      }
      case Op::end:
        return operation.operands() == Type::boolean && close(token, self);
      case Op::result:
        return token == closed_.token && std::ranges::count(closed_.variables, variable) > 0 &&
               has_its_type();
      default:
        return true;
    }
  }

  bool close(Ref token, Ref end) {
    if (open_.empty() || !pending_.empty()) return false;
    closed_ = std::move(open_.back());
    open_.pop_back();
    std::fill(is_visible_.begin() + closed_.start, is_visible_.end(), false);
    for (const Ref ref : closed_.variables) is_visible_[ref.index()] = false;
    return std::exchange(closed_.token, end) == token &&
           closed_.advanced == closed_.variables.size();
  }

  const GraphData& graph_;
  std::vector<bool> is_visible_;  ///< Whether each node so far is a value that may be used here.
  std::vector<Ref> pending_;      ///< The variables of the region about to open.
  std::vector<Region> open_;
  Region closed_;  ///< That whose results may come next.
};

}  // namespace

void verify(const GraphData& graph) { GraphVerifier(graph).verify(); }

}  // namespace codegraph::detail
