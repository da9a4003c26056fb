#include "merge/draft.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

namespace codegraph::detail {
namespace {

/// Equal operations are looked for only among so many, since the search costs far more than a node.
constexpr std::size_t most_remembered = 1U << 16U;

}  // namespace

/// Puts the nodes that are needed in order, with the marks of their regions.
class Draft::Writer {
 public:
  Writer(const Draft& draft, GraphData& to)
      : draft_(draft),
        from_(draft.graph_),
        to_(to),
        needed_(from_.size(), false),
        moved_(from_.size()) {}

  void need(Ref root) {
    for (std::vector<Ref> pending{root}; !pending.empty();) {
      const Ref ref = pending.back();
      pending.pop_back();
      if (!ref.is_node() || needed_[ref.index()]) continue;
      needed_[ref.index()] = true;
      std::ranges::copy(from_.operands[ref.index()], std::back_inserter(pending));
    }
  }

  void write(const Region& region) {
    for (const Ref ref : region.body) {
      if (!needed_[ref.index()]) continue;
      const Operation operation = from_.operations[ref.index()];
      const auto [a, b, c] = from_.operands[ref.index()];
      if (operation.opens_a_region()) {
        write_region(draft_.regions_[draft_.region_of_[ref.index()]]);
      } else {
        moved_[ref.index()] = to_.add_node(operation, {move(a), move(b), move(c)});
      }
    }
  }

  Ref move(Ref ref) const { return ref.is_node() ? moved_[ref.index()] : ref; }

 private:
  void write_region(const Region& region) {
    std::vector<Ref> variables = region.variables;
    std::erase_if(variables, [&](Ref variable) { return !needed_[variable.index()]; });
    const auto operand = [&](Ref node, std::size_t position) {
      return move(from_.operands[node.index()][position]);
    };
    for (const Ref variable : variables) {
      moved_[variable.index()] =
          to_.add_node(from_.operations[variable.index()], {operand(variable, 0)});
    }
    Ref token = to_.add_node(from_.operations[region.mark.index()], {operand(region.mark, 0)});
    write(region);
    for (const Ref variable : variables) {
      token = to_.add_node({Op::next, draft_.type_of(variable)},
                           {token, move(variable), operand(variable, 1)});
    }
    token = to_.add_node({Op::end, Type::boolean}, {token, operand(region.mark, 1)});
    for (const Ref variable : variables) {
      const auto result = draft_.results_.find(variable.index());
      if (result == draft_.results_.end() || !needed_[result->second.index()]) continue;
      moved_[result->second.index()] =
          to_.add_node({Op::result, draft_.type_of(variable)}, {token, move(variable)});
    }
  }

  const Draft& draft_;
  const GraphData& from_;
  GraphData& to_;
  std::vector<bool> needed_;
  LargeArray<Ref> moved_;
};

// Much of what is drafted turns out not to be needed.
Draft::Draft(const GraphData& model, std::size_t most_operations)
    : graph_(model.without_nodes()),
      most_nodes_(4 * most_operations),
      budget_(static_cast<std::int64_t>(20'000'000 + 4 * most_operations)) {
  regions_.add({});
  for (std::size_t at = 0; at < graph_.constants.size(); ++at) {
    constants_.emplace(graph_.constants[at], Ref(Ref::Kind::constant, at));
  }
}

Ref Draft::constant(Bits bits) {
  const auto [found, is_new] = constants_.try_emplace(bits);
  if (is_new) found->second = graph_.add_constant(bits);
  return found->second;
}

std::optional<Bits> Draft::known(Ref ref) const {
  if (ref.kind() != Ref::Kind::constant) return std::nullopt;
  return graph_.constants[ref.index()];
}

void Draft::spend(std::size_t work) {
  budget_ -= static_cast<std::int64_t>(work);
  if (budget_ < 0) throw OverBudget();
}

Ref Draft::new_node(RegionId region, Operation operation, const Operands& operands) {
  if (graph_.size() >= most_nodes_) throw OverBudget();
  region_of_.push_back(region);
  return graph_.add_node(operation, operands);
}

bool Draft::encloses(RegionId outer, RegionId inner) const {
  while (inner > outer) inner = regions_[inner].parent;
  return inner == outer;
}

Ref Draft::visible_in(RegionId region, Ref ref) {
  while (ref.is_node() && !encloses(region_of_[ref.index()], region)) {
    ref = result_of(delayed(ref, region_of_[ref.index()]));
  }
  return ref;
}

Ref Draft::add(Operation operation, Operands operands) {
  if (const std::optional<Ref> folded = fold(operation, operands)) return *folded;
  return add(operation, operands, graph_.size());
}

Ref Draft::add(Operation operation, Operands operands, std::size_t reusable) {
  for (Ref& ref : operands) ref = visible_in(current_, ref);
  const auto append = [&] {
    return regions_[current_].body.emplace_back(new_node(current_, operation, operands));
  };
  if (graph_.size() >= most_remembered || operation.is_for_the_host()) return append();
  Ref& equal =
      computed_[{operation.code(), operands[0].word(), operands[1].word(), operands[2].word()}];
  const bool will_do =
      equal.is_node() && equal.index() < reusable && encloses(region_of_[equal.index()], current_);
  if (!will_do) equal = append();
  return equal;
}

std::optional<Ref> Draft::fold(Operation operation, const Operands& operands) {
  const auto [a, b, c] = operands;
  const auto is = [&](Ref ref, Bits bits) { return known(ref) == bits; };
  const auto either = [&](Bits identity) -> std::optional<Ref> {
    if (is(a, identity)) return b;
    return is(b, identity) ? std::optional(a) : std::nullopt;
  };
  switch (operation.op()) {
    case Op::select:
      if (b == c) return b;
      if (operation.operands() != Type::boolean) return std::nullopt;
      if (is(c, 0)) return both(a, b);
      if (is(b, 1)) return add({Op::bit_or, Type::boolean}, {a, c});
      if (is(b, 0) || is(c, 1))
        return add(operation, {add({Op::bit_not, Type::boolean}, {a}), c, b});
      return std::nullopt;
    case Op::bit_and:
      return either(1);
    case Op::bit_or:
    case Op::add:
      return either(0);
    case Op::mul:
      return is(a, 0) ? a : either(1);
    case Op::convert:
      return operation.operands() == operation.result() ? std::optional(a) : std::nullopt;
    default:
      return std::nullopt;
  }
}

Ref Draft::look_up(Type type, std::span<const Bits> entries, Ref index) {
  return add({Op::look_up, type},
             {constant(graph_.tables.add(type, entries)), index, constant(entries.size() - 1)});
}

void Draft::guard(Ref condition, Ref site) {
  const Operands operands{visible_in({}, condition), truth(true), visible_in({}, site)};
  regions_[{}].body.push_back(new_node({}, {Op::guard, Type::boolean}, operands));
}

RegionId Draft::open(Op op, Ref entered) {
  entered = visible_in(current_, entered);
  current_ = regions_.add({current_});
  regions_[current_].mark = new_node(current_, {op, Type::boolean}, {entered});
  return current_;
}

void Draft::close(Ref again) {
  again = visible_in(current_, again);
  const Ref mark = regions_[current_].mark;
  graph_.operands[mark.index()][1] = again;
  current_ = regions_[current_].parent;
  regions_[current_].body.push_back(mark);
}

Ref Draft::add_variable(RegionId region, Type type, Ref initial) {
  initial = visible_in(regions_[region].parent, initial);
  return regions_[region].variables.emplace_back(new_node(region, {Op::carry, type}, {initial}));
}

void Draft::set_next(Ref variable, Ref value) {
  const RegionId region = region_of_[variable.index()];
  value = visible_in(region, value);
  graph_.operands[variable.index()][1] = value;
  holders_.try_emplace({region, value.word()}, variable);
}

Ref Draft::delayed(Ref value, RegionId region) {
  value = visible_in(region, value);
  if (const auto found = holders_.find({region, value.word()}); found != holders_.end())
    return found->second;
  const Ref variable = add_variable(region, type_of(value), constant(0));
  set_next(variable, value);
  return variable;
}

Ref Draft::result_of(Ref variable) {
  const Region& region = regions_[region_of_[variable.index()]];
  const auto [found, is_new] = results_.try_emplace(variable.index());
  if (is_new)
    found->second =
        new_node(region.parent, {Op::result, type_of(variable)}, {region.mark, variable});
  return found->second;
}

GraphData Draft::finish(std::vector<Argument> arguments, std::vector<LargeArray<Ref>> outputs) && {
  for (Ref& ref : outputs | std::views::join) ref = visible_in({}, ref);
  GraphData graph = graph_.without_nodes();
  Writer writer(*this, graph);
  for (const Ref ref : outputs | std::views::join) writer.need(ref);
  for (const Ref ref : regions_[{}].body) {
    if (graph_.operations[ref.index()].op() == Op::guard) writer.need(ref);
  }
  for (std::size_t node = 0; node < graph_.size(); ++node) {
    if (graph_.operations[node].op() != Op::call) continue;
    writer.need({Ref::Kind::node, node});
    for (RegionId id = region_of_[node]; id != RegionId(); id = regions_[id].parent)
      writer.need(regions_[id].mark);
  }
  writer.write(regions_[{}]);
  for (Ref& ref : outputs | std::views::join) ref = writer.move(ref);
  graph.arguments = std::move(arguments);
  graph.outputs = std::move(outputs);
  graph.is_safeguarded = true;
  return graph;
}

}  // namespace codegraph::detail
