#include "lower/guard_divisions.hpp"

namespace codegraph::detail {
namespace {

bool may_divide_by_zero(const GraphData& graph, std::size_t node) {
  if (!graph.operations[node].divides_integers()) return false;
  const Ref divisor = graph.operands[node][1];
  return divisor.kind() != Ref::Kind::constant || graph.constants[divisor.index()] == 0;
}

class DivisionGuards {
 public:
  explicit DivisionGuards(const GraphData& graph) : source_(graph), copies_(graph.size()) {
    result_.arguments = graph.arguments;
    result_.first_element = graph.first_element;
    result_.constants = graph.constants;
    result_.outputs = graph.outputs;
    result_.sites = graph.sites;
    zero_ = result_.add_constant(0);
    true_ = result_.add_constant(to_bits(true));
    site_ = result_.add_constant(result_.sites.size());
    result_.sites.push_back({.description = "an integer division by zero"});
  }

  GraphData run() && {
    LargeArray<bool> is_output(source_.size(), false);
    for (const auto& outputs : source_.outputs) {
      for (const Ref ref : outputs) {
        if (ref.is_node()) is_output[ref.index()] = true;
      }
    }
    // A guard follows its value at once, so that a loop's trips stay alike.
    for (std::size_t node = 0; node < source_.size(); ++node) {
      copies_[node] = copy(node);
      if (is_output[node]) require(copies_[node].defined);
    }
    for (auto& outputs : result_.outputs) {
      for (Ref& ref : outputs) ref = copy_of(ref).value;
    }
    return std::move(result_);
  }

 private:
  struct Copy {
    Ref value;
    Ref defined;  ///< None if it always is.
  };

  Copy copy_of(Ref ref) const { return ref.is_node() ? copies_[ref.index()] : Copy{ref, Ref()}; }

  Copy copy(std::size_t node) {
    const Operation operation = source_.operations[node];
    const Copy a = copy_of(source_.operands[node][0]);
    const Copy b = copy_of(source_.operands[node][1]);
    const Copy c = copy_of(source_.operands[node][2]);

    Ref defined = both(a.defined, operation.op() == Op::select ? chosen(a.value, b, c)
                                                               : both(b.defined, c.defined));
    if (may_divide_by_zero(source_, node)) {
      defined = both(defined, result_.add_node({Op::ne, operation.operands()}, {b.value, zero_}));
    }
    if (operation.op() == Op::guard) require(defined);
    return {result_.add_node(operation, {a.value, b.value, c.value}), defined};
  }

  Ref both(Ref a, Ref b) {
    if (a.is_none() || a == b) return b;
    return b.is_none() ? a : result_.add_node({Op::bit_and, Type::boolean}, {a, b});
  }

  Ref chosen(Ref condition, Copy a, Copy b) {
    if (a.defined == b.defined) return a.defined;
    const auto or_true = [&](Ref defined) { return defined.is_none() ? true_ : defined; };
    return result_.add_node({Op::select, Type::boolean},
                            {condition, or_true(a.defined), or_true(b.defined)});
  }

  void require(Ref defined) {
    if (!defined.is_none()) result_.add_node({Op::guard, Type::boolean}, {defined, true_, site_});
  }

  const GraphData& source_;
  GraphData result_;
  LargeArray<Copy> copies_;
  Ref zero_;
  Ref true_;
  Ref site_;
};

}  // namespace

std::optional<GraphData> guard_divisions(const GraphData& graph) {
  for (std::size_t node = 0; node < graph.size(); ++node) {
    if (may_divide_by_zero(graph, node)) return DivisionGuards(graph).run();
  }
  return std::nullopt;
}

}  // namespace codegraph::detail
