#include "pair_sines.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// Returns what must come before the loop.
Block carry_companions(Kernel& kernel, Loop& loop) {
  Block before;
  for (std::size_t at = 0; at < loop.body.size(); ++at) {
    const auto* found = loop.body[at].as<Compute>();
    if (found == nullptr) continue;
    const Compute compute = *found;
    const auto angle = std::ranges::find(loop.carried, compute.slots[0], &Carried::variable);
    const auto of = [&](ValueId operand) {
      return Compute{compute.result, compute.operation, {operand, operand, operand}};
    };
    if (angle == loop.carried.end() || find_companion(loop.body, compute) != nullptr ||
        find_companion(loop.body, of(angle->next)) == nullptr)
      continue;
    Compute first = of(angle->initial);
    Compute next = of(angle->next);
    for (Compute* one : {&first, &next})
      one->result = kernel.values.add({compute.operation.result()});
    before.push_back({first});
    loop.carried.push_back({compute.result, first.result, next.result});
    loop.body.erase(loop.body.begin() + static_cast<std::ptrdiff_t>(at--));
    loop.body.push_back({next});
  }
  return before;
}

void pair_in_loops(Kernel& kernel, Block& block) {
  Block paired;
  for (Statement& statement : block) {
    if (auto* loop = std::get_if<Loop>(&statement.kind)) {
      pair_in_loops(kernel, loop->body);
      if (loop->control != Control::branch)
        std::ranges::copy(carry_companions(kernel, *loop), std::back_inserter(paired));
    }
    paired.push_back(std::move(statement));
  }
  block = std::move(paired);
}

}  // namespace

const Compute* find_companion(std::span<const Statement> block, const Compute& compute) {
  const Op op = compute.operation.op();
  if (op != Op::sin && op != Op::cos) return nullptr;
  for (const Statement& statement : block) {
    const auto* other = statement.as<Compute>();
    if (other != nullptr && other->operation.op() == (op == Op::sin ? Op::cos : Op::sin) &&
        other->slots[0] == compute.slots[0])
      return other;
  }
  return nullptr;
}

void pair_sines(Kernel& kernel) { pair_in_loops(kernel, kernel.body); }

}  // namespace codegraph::detail
