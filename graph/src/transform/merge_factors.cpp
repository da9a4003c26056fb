#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

/// A value times a constant.
struct Scaled {
  ValueId value;
  ValueId factor;
  int other_uses;  ///< Than as a factor beside something from outside the loop.
};

class FactorMerger {
 public:
  FactorMerger(Kernel& kernel, Loop& loop, const IdVector<ValueId, int>& uses)
      : kernel_(kernel), loop_(loop) {
    for (const Carried& carried : loop.carried) inside_.insert(carried.variable);
    for (const Statement& statement : loop.body) {
      if (const auto* load = statement.as<Load>()) inside_.insert(load->result);
      const auto* compute = statement.as<Compute>();
      if (compute == nullptr) continue;
      inside_.insert(compute->result);
      if (const std::optional<std::size_t> side = scaled_side(*compute)) {
        --scaled_.at(compute->slots[*side]).other_uses;
        continue;
      }
      for (std::size_t side = 0; side < 2 && is_product(*compute); ++side) {
        if (!is_modest(compute->slots[side])) continue;
        scaled_.emplace(compute->result, Scaled{compute->slots[1 - side], compute->slots[side],
                                                uses[compute->result]});
      }
    }
  }

  void merge() {
    Block body;
    for (Statement& statement : loop_.body) {
      auto* product = std::get_if<Compute>(&statement.kind);
      const std::optional<std::size_t> side =
          product != nullptr ? scaled_side(*product) : std::nullopt;
      if (side && scaled_.at(product->slots[*side]).other_uses == 0) {
        const Scaled scaled = scaled_.at(product->slots[*side]);
        const ValueId factor = kernel_.values.add({product->operation.result(), std::nullopt});
        body.push_back(
            {Compute{factor, product->operation, {product->slots[1 - *side], scaled.factor}}});
        product->slots = {factor, scaled.value};
      }
      body.push_back(std::move(statement));
    }
    loop_.body = std::move(body);
  }

 private:
  static bool is_product(const Compute& compute) {
    return compute.operation.op() == Op::mul && is_real(compute.operation.result());
  }

  /// Whether it is a constant that is unlikely to take another factor out of range.
  bool is_modest(ValueId value) const {
    const auto& [type, constant] = kernel_.values[value];
    const double size =
        std::abs(from_bits<double>(convert(constant.value_or(0), type, Type::float64)));
    return size > 0x1p-10 && size < 0x1p10;
  }

  /// Which operand is `Scaled`, if this is its product with something from outside the loop.
  std::optional<std::size_t> scaled_side(const Compute& compute) const {
    for (std::size_t side = 0; side < 2 && is_product(compute); ++side) {
      if (scaled_.contains(compute.slots[side]) && !inside_.contains(compute.slots[1 - side]))
        return side;
    }
    return std::nullopt;
  }

  Kernel& kernel_;
  Loop& loop_;
  std::unordered_set<ValueId> inside_;
  std::unordered_map<ValueId, Scaled> scaled_;
};

void merge_in_innermost_loops(Kernel& kernel, Block& block, const IdVector<ValueId, int>& uses) {
  for (Statement& statement : block) {
    auto* loop = std::get_if<Loop>(&statement.kind);
    if (loop == nullptr) continue;
    if (contains<Loop>(kernel, loop->body)) {
      merge_in_innermost_loops(kernel, loop->body, uses);
    } else if (loop->control != Control::branch) {
      FactorMerger(kernel, *loop, uses).merge();
    }
  }
}

}  // namespace

void merge_factors(Kernel& kernel) {
  merge_in_innermost_loops(kernel, kernel.body, count_uses(kernel));
}

}  // namespace codegraph::detail
