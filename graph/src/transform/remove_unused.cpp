#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

using Needed = IdVector<ValueId, bool>;

Needed find_needed(const Kernel& kernel) {
  IdVector<ValueId, std::vector<ValueId>> sources(kernel.values.size());
  std::vector<ValueId> pending;
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t) {
    std::visit(Overloaded{
                   [&](const Compute& compute) { sources[compute.result] = uses_of(statement); },
                   [&](const Load& load) { sources[load.result] = uses_of(statement); },
                   [&](const Loop& loop) {
                     if (loop.varying) pending.push_back(loop.varying->count);
                     for (const Carried& carried : loop.carried) {
                       sources[carried.variable] = {carried.initial, carried.next};
                       if (!loop.is_counted())
                         sources[carried.variable].push_back(loop.condition());
                     }
                   },
                   [&](const auto& /*effect*/) {
                     for (const ValueId use : uses_of(statement)) pending.push_back(use);
                   },
               },
               statement.kind);
  });

  Needed needed(kernel.values.size(), false);
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (needed[value]) continue;
    needed[value] = true;
    pending.insert(pending.end(), sources[value].begin(), sources[value].end());
  }
  return needed;
}

void sweep(Block& block, const Needed& needed) {
  for (Statement& statement : block) {
    if (auto* loop = std::get_if<Loop>(&statement.kind)) {
      std::erase_if(loop->carried, [&](const Carried& one) { return !needed[one.variable]; });
      sweep(loop->body, needed);
    }
  }
  const Overloaded is_unused{
      [&](const Compute& compute) { return !needed[compute.result]; },
      [&](const Load& load) { return !needed[load.result]; },
      [](const Loop& loop) { return loop.body.empty() && loop.carried.empty(); },
      [](const auto& /*effect*/) { return false; },
  };
  std::erase_if(block, [&](const Statement& one) { return std::visit(is_unused, one.kind); });
}

}  // namespace

void remove_unused(Kernel& kernel) { sweep(kernel.body, find_needed(kernel)); }

}  // namespace codegraph::detail
