#include <codegraph/ir/kernel.hpp>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

namespace codegraph::detail {

std::strong_ordering Term::operator<=>(const Term& other) const {
  return counter != other.counter ? counter <=> other.counter : order(stride, other.stride);
}

std::strong_ordering Index::operator<=>(const Index& other) const {
  if (offset != other.offset) return order(offset, other.offset);
  return std::tie(terms, indirect) <=> std::tie(other.terms, other.indirect);
}

void Index::add(const Index& other, const Amount& factor) {
  offset += other.offset * factor;
  for (const Term& term : other.terms) terms.push_back({term.counter, term.stride * factor});
  normalize();
}

void Index::normalize() {
  std::ranges::sort(terms, {}, &Term::counter);
  for (std::size_t at = 1; at < terms.size(); ++at) {
    if (terms[at].counter == terms[at - 1].counter)
      terms[at].stride += std::exchange(terms[at - 1].stride, 0);
  }
  std::erase_if(terms, [](const Term& term) { return term.stride == 0; });
}

Amount Index::stride(CounterId counter) const {
  for (const Term& term : terms) {
    if (term.counter == counter) return term.stride;
  }
  return 0;
}

Amount Kernel::points() const {
  Amount product = 1;
  for (const CounterId axis : axes) product *= extents[axis];
  return product;
}

Index Kernel::thread_number() const {
  Index number;
  Amount stride = 1;
  for (const CounterId axis : axes | std::views::reverse) {
    number.add({0, {{axis, 1}}}, stride);
    stride *= extents[axis];
  }
  return number;
}

bool is_guarded(const Kernel& kernel) { return kernel.skips_failed || contains<Guard>(kernel); }

bool has_varying_loops(const Kernel& kernel) {
  return contains<Loop>(kernel, kernel.body,
                        [](const Loop& loop) { return loop.varying.has_value(); });
}

bool has_open_ended_loops(const Kernel& kernel) {
  return contains<Loop>(kernel, kernel.body,
                        [](const Loop& loop) { return loop.control == Control::condition; });
}

bool is_steered_by_data(const Kernel& kernel) {
  return computes(kernel, Op::confine) ||
         contains<Loop>(kernel, kernel.body, [](const Loop& loop) { return !loop.is_counted(); });
}

bool computes(const Kernel& kernel, Op op) {
  return contains<Compute>(kernel, kernel.body,
                           [&](const Compute& compute) { return compute.operation.op() == op; });
}

std::vector<ValueId> uses_of(const Statement& statement) {
  std::vector<ValueId> uses;
  const auto use_index = [&](const Access& access) {
    if (access.index.indirect) uses.push_back(*access.index.indirect);
  };
  std::visit(Overloaded{
                 [&](const Compute& compute) {
                   uses.assign(compute.operands().begin(), compute.operands().end());
                 },
                 [&](const Load& load) { use_index(load.from); },
                 [&](const Store& store) {
                   use_index(store.to);
                   uses.push_back(store.value);
                 },
                 [&](const Guard& guard) {
                   uses.push_back(guard.condition);
                   uses.push_back(guard.site);
                 },
                 [&](const Loop& loop) {
                   if (loop.varying) uses.push_back(loop.varying->count);
                   for (const Carried& carried : loop.carried) {
                     uses.push_back(carried.initial);
                     uses.push_back(carried.next);
                   }
                 },
             },
             statement.kind);
  return uses;
}

IdVector<ValueId, int> count_uses(const Kernel& kernel) {
  IdVector<ValueId, int> uses(kernel.values.size(), 0);
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t) {
    for (const ValueId use : uses_of(statement)) ++uses[use];
  });
  return uses;
}

std::size_t count_statements(const Kernel& kernel) {
  std::size_t count = 0;
  for_each_statement(kernel, kernel.body, [&](const Statement&, std::int64_t) { ++count; });
  return count;
}

double cost_of(const Kernel& kernel, std::span<const Statement> block) {
  double cost = 0;
  for_each_statement(kernel, block, [&](const Statement& statement, std::int64_t runs) {
    const auto* compute = statement.as<Compute>();
    cost += static_cast<double>(runs) * (compute ? info(compute->operation.op()).cost : 1);
  });
  return cost;
}

std::array<Amount, 2> affine_range(const Kernel& kernel, const Index& index) {
  std::array range{index.offset, index.offset};
  for (const Term& term : index.terms) {
    range[term.stride.typical() < 0 ? 0 : 1] += term.stride * (kernel.extents[term.counter] - 1);
  }
  return range;
}

}  // namespace codegraph::detail
