#include "safeguard.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace codegraph::detail {
namespace {

bool may_divide_by_zero(const GraphData& graph, std::size_t node) {
  if (!graph.operations[node].divides_integers()) return false;
  const Ref divisor = graph.operands[node][1];
  return divisor.kind() != Ref::Kind::constant || graph.constants[divisor.index()] == 0;
}

/// The variables that may be undefined: all those of an outermost region that has a fault in it, or
/// uses one.
std::vector<bool> find_doubtful(const GraphData& graph) {
  std::vector<bool> doubtful(graph.size(), false);
  std::vector<std::size_t> variables;
  int depth = 0;
  bool has_fault = false;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    const Operation operation = graph.operations[node];
    doubtful[node] = may_divide_by_zero(graph, node) || operation.op() == Op::require ||
                     std::ranges::any_of(graph.operands[node], [&](Ref ref) {
                       return ref.is_node() && doubtful[ref.index()];
                     });
    if (operation.op() == Op::carry || operation.opens_a_region()) variables.push_back(node);
    if (operation.opens_a_region()) ++depth;
    has_fault = !variables.empty() && (has_fault || doubtful[node]);
    if (operation.op() != Op::end || --depth > 0) continue;
    for (const std::size_t variable : std::exchange(variables, {})) doubtful[variable] = has_fault;
    has_fault = false;
  }
  return doubtful;
}

class Safeguarder {
 public:
  Safeguarder(const GraphData& graph, Cause cause, bool is_path)
      : source_(graph),
        is_path_(is_path),
        result_(graph.without_nodes()),
        copies_(graph.size()),
        doubtful_(find_doubtful(graph)),
        zero_(result_.add_constant(0)),
        true_(result_.add_constant(to_bits(true))),
        site_(result_.add_constant(result_.sites.size())) {
    result_.sites.push_back({cause});
    result_.is_safeguarded = true;
  }

  GraphData run() && {
    LargeArray<bool> is_output(source_.size(), false);
    for (const auto& outputs : source_.outputs) {
      for (const Ref ref : outputs) {
        if (ref.is_node()) is_output[ref.index()] = true;
      }
    }
    for (std::size_t node = 0; node < source_.size(); ++node) {
      const Operation operation = source_.operations[node];
      if (operation.op() != Op::result) finish_results();
      if (operation.op() != Op::result && !is_path_) guard_outputs();
      copies_[node] = operation.is_mark() ? copy_mark(node) : copy(node);
      // A guard follows its value at once, so that a loop's trips stay alike.
      if (is_output[node]) to_guard_.push_back(node);
    }
    finish_results();
    guard_outputs();
    for (std::size_t at = 0; at < source_.outputs.size(); ++at) {
      std::ranges::transform(source_.outputs[at], result_.outputs[at].begin(),
                             [&](Ref ref) { return copy_of(ref).value; });
    }
    return std::move(result_);
  }

 private:
  struct Copy {
    Ref value;
    Ref defined;  ///< None if it always is.
  };

  /// `stop` is a variable that says whether the last condition was defined.
  struct Region {
    Ref entry_defined;
    Ref stop;
    Ref requests_defined;  ///< Whether this trip's requests that have no replies could be made.
    bool has_requests = false;
  };

  Copy copy_of(Ref ref) const { return ref.is_node() ? copies_[ref.index()] : Copy{ref, Ref()}; }

  Copy copy(std::size_t node) {
    const Operation operation = source_.operations[node];
    const Copy a = copy_of(source_.operands[node][0]);
    const Copy b = copy_of(source_.operands[node][1]);
    const Copy c = copy_of(source_.operands[node][2]);
    Ref defined = both(a.defined, operation.op() == Op::select ? chosen(a.value, b, c)
                                                               : both(b.defined, c.defined));
    if (operation.op() == Op::require) return {a.value, both(defined, b.value)};
    if (operation.op() == Op::call) return copy_call(node, defined);
    if (may_divide_by_zero(source_, node)) {
      defined = both(defined, result_.add_node({Op::ne, operation.operands()}, {b.value, zero_}));
    }
    if (operation.op() != Op::guard)
      return {result_.add_node(operation, {a.value, b.value, c.value}), defined};
    require(defined);
    const Ref guard = result_.add_node(operation, {a.value, b.value, c.value});
    unchecked_.push_back({guard, defined});
    return {guard, Ref()};
  }

  Copy copy_call(std::size_t node, Ref defined) {
    const auto [enabled, function, arguments] = source_.operands[node];
    if (open_.empty() && !is_path_) check_earlier_guards();
    Ref allowed = both(both(copy_of(enabled).value, defined), passed_);
    for (const Region& region : open_) allowed = both(allowed, region.requests_defined);
    const Ref call =
        result_.add_node(source_.operations[node], {allowed, function, copy_of(arguments).value});
    if (source_.callee_of(node).signature.results.empty()) require_of_request(defined);
    return {call, defined};
  }

  /// A region cannot have a guard, so it stops, and the guard follows it.
  void require_of_request(Ref defined) {
    if (open_.empty()) {
      require(defined);
      if (!is_path_) passed_ = both(passed_, defined);
      return;
    }
    open_.back().requests_defined = both(open_.back().requests_defined, defined);
    open_.back().has_requests = true;
  }

  Copy copy_mark(std::size_t node) {
    const Operation operation = source_.operations[node];
    const Copy a = copy_of(source_.operands[node][0]);
    const Copy b = copy_of(source_.operands[node][1]);
    const Copy c = copy_of(source_.operands[node][2]);
    // Before its first mark, so that what many regions share is not taken for part of one.
    if (open_.empty() && !is_path_ && operation.op() != Op::result) check_earlier_guards();
    switch (operation.op()) {
      case Op::carry:
        return {result_.add_node(operation, {a.value}),
                doubtful_[node] ? add_flag(a.defined) : Ref()};
      case Op::next:
        return {
            advance(result_.add_node(operation, {a.value, b.value, c.value}), b.defined, c.defined),
            Ref()};
      case Op::end: {
        closed_ = open_.back();
        open_.pop_back();
        const Ref defined = both(b.defined, closed_.requests_defined);
        const Ref again = both(b.value, defined);
        const Ref token =
            result_.add_node(operation, {advance(a.value, closed_.stop, defined), again});
        closed_.stop = flag_after(token, closed_.stop);
        return {token, Ref()};
      }
      case Op::result:
        results_.push_back(node);
        return {result_.add_node(operation, {a.value, b.value}), flag_after(a.value, b.defined)};
      default:
        const Ref entered =
            both(both(a.value, a.defined), operation.op() == Op::loop ? passed_ : Ref());
        open_.push_back({a.defined, doubtful_[node] ? add_flag(Ref()) : Ref()});
        return {result_.add_node(operation, {entered}), Ref()};
    }
  }

  /// Adds what may not come between a region's results.
  void finish_results() {
    for (const std::size_t node : std::exchange(results_, {})) {
      copies_[node].defined =
          both(copies_[node].defined, both(closed_.entry_defined, closed_.stop));
    }
    if (std::exchange(closed_.has_requests, false))
      require_of_request(both(closed_.entry_defined, closed_.stop));
  }

  void guard_outputs() {
    for (const std::size_t node : to_guard_) require(copies_[node].defined);
    to_guard_.clear();
  }

  void check_earlier_guards() {
    for (const auto [guard, defined] : std::exchange(unchecked_, {})) {
      const auto [actual, expected, site] = result_.operands[guard.index()];
      const Type type = result_.operations[guard.index()].operands();
      passed_ = both(passed_, both(defined, result_.add_node({Op::eq, type}, {actual, expected})));
    }
  }

  Ref add_flag(Ref defined) {
    return result_.add_node({Op::carry, Type::boolean}, {or_true(defined)});
  }

  Ref advance(Ref token, Ref flag, Ref defined) {
    return flag.is_none()
               ? token
               : result_.add_node({Op::next, Type::boolean}, {token, flag, or_true(defined)});
  }

  Ref flag_after(Ref token, Ref flag) {
    return flag.is_none() ? flag : result_.add_node({Op::result, Type::boolean}, {token, flag});
  }

  Ref or_true(Ref defined) const { return defined.is_none() ? true_ : defined; }

  Ref both(Ref a, Ref b) {
    if (a.is_none() || a == b) return b;
    return b.is_none() ? a : result_.add_node({Op::bit_and, Type::boolean}, {a, b});
  }

  Ref chosen(Ref condition, Copy a, Copy b) {
    if (a.defined == b.defined) return a.defined;
    return result_.add_node({Op::select, Type::boolean},
                            {condition, or_true(a.defined), or_true(b.defined)});
  }

  void require(Ref defined) {
    if (!defined.is_none()) result_.add_node({Op::guard, Type::boolean}, {defined, true_, site_});
  }

  const GraphData& source_;
  bool is_path_;
  GraphData result_;
  LargeArray<Copy> copies_;
  std::vector<bool> doubtful_;
  Ref zero_;
  Ref true_;
  Ref site_;

  std::vector<Region> open_;
  Region closed_;
  std::vector<std::size_t> results_;
  std::vector<std::size_t> to_guard_;

  Ref passed_;  ///< Whether the guards hold, but for those in `unchecked_`.
  std::vector<Copy> unchecked_;
};

std::optional<GraphData> safeguard_if_needed(const GraphData& graph, bool is_path) {
  if (graph.is_safeguarded) return std::nullopt;
  bool divides = false;
  bool indexes = false;
  bool loops = !graph.functions.empty();  // A request waits for the guards, as a loop does.
  for (std::size_t node = 0; node < graph.size(); ++node) {
    divides = divides || may_divide_by_zero(graph, node);
    indexes = indexes || graph.operations[node].op() == Op::require;
    loops = loops || graph.operations[node].op() == Op::loop;
  }
  if (!divides && !indexes && (!loops || is_path || graph.sites.empty())) return std::nullopt;
  const Cause with_indices = divides ? Cause::division_or_index : Cause::index;
  return Safeguarder(graph, indexes ? with_indices : Cause::division, is_path).run();
}

}  // namespace

std::optional<GraphData> safeguard(const GraphData& graph) {
  return safeguard_if_needed(graph, false);
}

std::optional<GraphData> safeguard_path(const GraphData& graph) {
  return safeguard_if_needed(graph, true);
}

}  // namespace codegraph::detail
