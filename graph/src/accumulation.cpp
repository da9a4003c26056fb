#include <codegraph/ir/accumulation.hpp>

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

namespace codegraph::detail {
namespace {

/// Follows each carried variable from its next value back to itself.
class CombinerFinder {
 public:
  CombinerFinder(const Kernel& kernel, const Loop& loop) : kernel_(kernel), loop_(loop) {
    for (const Carried& carried : loop.carried) running_.insert(carried.variable);
    // An inner loop may pass a total on from one variable to another.
    for (std::size_t known = 0; known != running_.size();) {
      known = running_.size();
      for_each_statement(kernel, loop.body, [&](const Statement& one, std::int64_t) { note(one); });
    }
  }

  std::optional<Accumulation> find() {
    Accumulation accumulation;
    for (const Carried& carried : loop_.carried) {
      combiner_.reset();
      if (!follow(carried.next, carried.variable) || !combiner_) return std::nullopt;
      accumulation.combiners.push_back(*combiner_);
    }
    accumulation.is_scan = running_.size() != loop_.carried.size() + links_.size();
    for_each_statement(kernel_, loop_.body, [&](const Statement& statement, std::int64_t) {
      const bool is_effect = statement.as<Store>() != nullptr || statement.as<Guard>() != nullptr;
      accumulation.is_scan = accumulation.is_scan || (is_effect && uses_running(statement));
    });
    return accumulation;
  }

 private:
  bool is_running(ValueId value) const { return running_.contains(value); }

  bool uses_running(const Statement& statement) const {
    return std::ranges::any_of(uses_of(statement), [&](ValueId use) { return is_running(use); });
  }

  void note(const Statement& statement) {
    if (const auto* compute = statement.as<Compute>()) {
      computed_.emplace(compute->result, compute);
      if (uses_running(statement)) running_.insert(compute->result);
    } else if (const auto* load = statement.as<Load>()) {
      if (uses_running(statement)) running_.insert(load->result);
    } else if (const auto* region = statement.as<Loop>();
               region != nullptr && !region->is_counted()) {
      // No total passes through one as a mere sum of terms.
      if (!uses_running(statement)) return;
      for (const Carried& carried : region->carried) running_.insert(carried.variable);
    } else if (const auto* inner = statement.as<Loop>()) {
      for (const Carried& carried : inner->carried) {
        carried_.emplace(carried.variable, &carried);
        if (is_running(carried.initial) || is_running(carried.next)) {
          running_.insert(carried.variable);
        }
      }
    }
  }

  bool follow(ValueId value, ValueId variable) {
    while (value != variable) {
      if (!links_.insert(value).second) return false;
      if (const auto inner = carried_.find(value); inner != carried_.end()) {
        if (!follow(inner->second->next, value)) return false;
        value = inner->second->initial;
        continue;
      }
      const auto found = computed_.find(value);
      const std::optional<Link> link =
          found == computed_.end() ? std::nullopt : as_link(*found->second);
      if (!link || (combiner_ && *combiner_ != link->combiner)) return false;
      combiner_ = link->combiner;
      value = link->total;
    }
    return true;
  }

  struct Link {
    Combiner combiner;
    ValueId total;
  };

  std::optional<Link> as_link(const Compute& compute) {
    const auto [a, b, c] = compute.slots;
    const Op op = compute.operation.op();
    const Type type = compute.operation.operands();
    if (op == Op::select) return as_choice(a, b, c);
    if (std::ranges::count_if(compute.operands(), [&](ValueId one) { return is_running(one); }) !=
        1) {
      return std::nullopt;
    }
    switch (op) {
      case Op::add:
      case Op::mul:
      case Op::fmin:
      case Op::fmax:
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor:
        return Link{{compute.operation}, is_running(a) ? a : b};
      case Op::sub:
        return is_running(a) ? std::optional(Link{{{Op::add, type}}, a}) : std::nullopt;
      case Op::fma:
        return is_running(c) ? std::optional(Link{{{Op::add, type}}, c}) : std::nullopt;
      default:
        return std::nullopt;
    }
  }

  /// A choice that takes the term when the comparison fails forgets its total at each NaN, so among
  /// reals its order matters.
  std::optional<Link> as_choice(ValueId condition, ValueId chosen, ValueId otherwise) {
    const auto found = computed_.find(condition);
    if (found == computed_.end() || is_running(chosen) == is_running(otherwise))
      return std::nullopt;
    const Operation comparison = found->second->operation;
    const auto [left, right, unused] = found->second->slots;
    const bool is_order = comparison.op() == Op::lt || comparison.op() == Op::le;
    const bool compares_them = std::minmax(left, right) == std::minmax(chosen, otherwise);
    if (!is_order || !compares_them || (is_running(chosen) && is_real(comparison.operands()))) {
      return std::nullopt;
    }
    links_.insert(condition);
    return Link{{comparison, right == chosen}, is_running(chosen) ? chosen : otherwise};
  }

  const Kernel& kernel_;
  const Loop& loop_;
  std::unordered_set<ValueId> running_;  ///< The variables, and all that depends on them.
  std::unordered_set<ValueId> links_;
  std::unordered_map<ValueId, const Compute*> computed_;
  std::unordered_map<ValueId, const Carried*> carried_;
  std::optional<Combiner> combiner_;
};

}  // namespace

Bits Combiner::identity() const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (chooses()) return bits_of(type(), total_first ? -infinity : infinity);
  switch (operation.op()) {
    case Op::mul:
      return bits_of(type(), 1);
    case Op::fmin:
    case Op::fmax:
      return bits_of(type(), std::numeric_limits<double>::quiet_NaN());
    case Op::bit_and:
      return evaluate({Op::bit_not, type()}, 0);
    default:
      return bits_of(type(), -0.0);
  }
}

ValueId Combiner::combine(KernelBuilder& builder, ValueId total, ValueId term) const {
  if (!chooses()) return builder.apply(operation.op(), {total, term});
  const ValueId takes_term =
      builder.apply(operation.op(), {total_first ? total : term, total_first ? term : total});
  return builder.apply(Op::select, {takes_term, term, total});
}

bool Accumulation::is_exact() const {
  return std::ranges::none_of(combiners, [](const Combiner& one) { return is_real(one.type()); });
}

std::optional<Accumulation> find_accumulation(const Kernel& kernel, const Loop& loop) {
  if (!loop.is_counted()) return std::nullopt;
  return CombinerFinder(kernel, loop).find();
}

}  // namespace codegraph::detail
