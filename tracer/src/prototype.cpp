#include "prototype.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "gather.hpp"

namespace codegraph::detail {
namespace {

bool is_in_an_argument(const Elements& elements) {
  return elements.is_traced && Run::current()->argument_holding(traced_of(elements));
}

}  // namespace

bool Prototype::trace(const std::function<void(Traced)>& body) {
  const bool is_whole = recorder_.in_scope(
      true, [&] { body({0, recorder_.record({Op::instance, Type::int32}, Ref())}); });
  const GraphData& graph = recorder_.graph();
  for (std::uint32_t node = start_; node < recorder_.nodes(); ++node)
    nodes_.push_back({graph.operations[node], graph.operands[node]});
  values_.resize(nodes_.size());
  recorder_.rewind(start_);
  return is_whole;
}

Traced Prototype::gather(const Elements& elements, Position position) {
  recorder_.ref_of(position.value, position.type);
  Access access{recorder_.nodes() - start_, elements, position};
  if (!is_in_an_argument(elements)) {
    std::vector<Traced> copy(elements.size);
    for (std::size_t at = 0; at < copy.size(); ++at)
      copy[at] = gather_now(elements, {Type::uint64, {at, 0}});
    for (const Traced value : copy) {
      if (value.trace() != no_trace && value.trace() != unwritten)
        recorder_.ref_of(value, elements.type);
      access.has_own_values =
          access.has_own_values || (value.trace() != no_trace && value.trace() != outer_id_);
    }
    const auto is_same = [&](const std::vector<Traced>& other) {
      return std::ranges::equal(
          copy, other, [](Traced a, Traced b) { return a.bits == b.bits && a.place == b.place; });
    };
    const auto known = std::ranges::find_if(copies_, is_same);
    access.copy = known != copies_.end() ? &*known : &copies_.emplace_back(std::move(copy));
  }
  accesses_.push_back(access);
  const Traced example = gather_now(elements, {position.type, {position.value.bits, 0}});
  if (position.value.bits >= elements.size || !targets_.empty()) recorder_.lose_example();
  return {example.bits, recorder_.record({Op::gather, elements.type}, Ref())};
}

void Prototype::scatter(const Elements& elements, Position position, Traced value,
                        std::size_t inner) {
  // Any other array may be the body's own, and gone before the iterations are recorded.
  if (!is_in_an_argument(elements) || recorder_.depth() > 1) {
    recorder_.lose_example();
    recorder_.spoil_scope();
    return;
  }
  recorder_.ref_of(position.value, position.type);
  recorder_.ref_of(value, elements.type);
  accesses_.push_back(
      {recorder_.nodes() - start_, elements, position, nullptr, false, value, inner});
  const std::span<Traced> target(const_cast<Traced*>(traced_of(elements).data()), elements.size);
  const auto is_same = [&](std::span<Traced> other) {
    return other.data() == target.data() && other.size() == target.size();
  };
  if (std::ranges::none_of(targets_, is_same)) targets_.push_back(target);
}

bool Prototype::may_read_its_targets() const {
  std::unordered_set<std::uint32_t> used;
  for (const Node& node : nodes_) {
    for (const Ref ref : node.operands) used.insert(ref.word());
  }
  const auto use = [&](Traced value) {
    if (value.trace() == recorder_.id()) used.insert(value.ref());
  };
  for (const Access& access : accesses_) {
    use(access.position.value);
    use(access.value.value_or(Traced{}));
    if (access.copy != nullptr) std::ranges::for_each(*access.copy, use);
  }
  return std::ranges::any_of(targets_ | std::views::join, [&](Traced value) {
    // The use of a constant leaves no trace.
    return value.trace() == no_trace ||
           (value.trace() == recorder_.id() && used.contains(value.ref()));
  });
}

Traced Prototype::moved(Traced value) const {
  if (value.trace() == no_trace || value.trace() == unwritten || value.trace() == recorder_.id())
    return value;
  return moved(Ref::from_word(value.ref()));
}

/// Only a constant's concrete value is right.
Traced Prototype::moved(Ref ref) const {
  if (ref.is_none()) return {};
  if (ref.kind() == Ref::Kind::constant) return {recorder_.graph().constants[ref.index()], 0};
  return ref.is_node() && ref.index() >= start_ ? values_[ref.index() - start_]
                                                : Traced::at(recorder_.id(), ref.word(), 0);
}

/// What the loop writes is read as it is by now, as a serial loop would read it.
Traced Prototype::read(const Access& access) const {
  const Position position{access.position.type, moved(access.position.value)};
  if (access.copy == nullptr) return gather_now(access.elements, position);
  Elements elements{access.copy->data(), access.copy->size(), access.elements.type, true};
  if (position.value.trace() == no_trace) return moved(gather_now(elements, position));
  if (!access.has_own_values) return gather_now(elements, position);
  std::vector<Traced> values(elements.size);
  std::ranges::transform(*access.copy, values.begin(), [&](Traced value) { return moved(value); });
  elements.data = values.data();
  return gather_now(elements, position);
}

Traced Prototype::compute(const Node& node) const {
  const Operation operation = node.operation;
  const auto [a, b, c] = node.operands;
  if (operation.op() == Op::select && moved(a).place == 0) return moved(moved(a).bits != 0 ? b : c);
  if (info(operation.op()).is_pure) return apply(operation, moved(a), moved(b), moved(c));
  Operands operands;
  for (int position = 0; position < arity(operation); ++position) {
    operands[position] =
        recorder_.ref_of(moved(node.operands[position]), operation.operand(position));
  }
  return {0, recorder_.record(operation, operands[0], operands[1], operands[2])};
}

void Prototype::record(std::int32_t iteration, const Write& write) {
  values_.front() = {to_bits(iteration), 0};
  auto access = accesses_.begin();
  for (std::uint32_t at = 1; at <= nodes_.size(); ++at) {
    std::optional<Traced> gathered;
    for (; access != accesses_.end() && access->at == at; ++access) {
      if (const std::optional<Traced> value = access->value) {
        write(access->elements, {access->position.type, moved(access->position.value)},
              moved(*value), access->inner);
      } else {
        gathered = read(*access);
      }
    }
    if (at < nodes_.size()) values_[at] = gathered ? *gathered : compute(nodes_[at]);
  }
}

}  // namespace codegraph::detail
