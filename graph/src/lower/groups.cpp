#include "lower/groups.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace codegraph::detail {
namespace {

static_assert(std::has_unique_object_representations_v<Item>, "shapes are compared as bytes");

std::string_view bytes_of(const LargeArray<Item>& shape) {
  return {reinterpret_cast<const char*>(shape.data()), shape.bytes()};
}

/// Puts one thread at a time into canonical form.
class Encoder {
 public:
  explicit Encoder(const Analysis& analysis)
      : analysis_(analysis), graph_(analysis.graph), argument_of_(graph_.first_element.back()) {
    for (std::size_t at = 0; at < graph_.arguments.size(); ++at) {
      std::fill_n(argument_of_.begin() + graph_.first_element[at], graph_.arguments[at].size,
                  static_cast<std::uint8_t>(at));
    }
  }

  void encode(std::size_t thread) {
    const std::span<const NodeRun> runs = analysis_.threads.nodes.of(thread);
    const std::span<const std::uint32_t> outputs = analysis_.threads.outputs.of(thread);
    const std::size_t nodes =
        runs.empty() ? 0 : analysis_.threads.positions[runs.back().end - 1] + 1;
    shape_.resize(nodes + outputs.size());
    slots_.resize(3 * shape_.size());
    Item* item = shape_.data();
    std::uint32_t* slot = slots_.data();

    for (const NodeRun run : runs) {
      for (std::uint32_t node = run.begin; node < run.end; ++node) {
        const auto [a, b, c] = graph_.operands[node];
        *item++ = {graph_.operations[node], 0, {use(a, slot), use(b, slot), use(c, slot)}};
      }
    }
    for (const std::uint32_t element : in_order_of_values(outputs)) {
      const Type type = graph_.arguments[argument_of_[element]].type;
      const Ref place(Ref::Kind::input, element);
      *item++ = {{Op::convert, type}, 1, {use(value_of(element), slot), use(place, slot)}};
    }
    slots_.resize(static_cast<std::size_t>(slot - slots_.data()));
  }

  const LargeArray<Item>& shape() const { return shape_; }
  const LargeArray<std::uint32_t>& slots() const { return slots_; }

 private:
  Operand use(Ref ref, std::uint32_t*& slot) const {
    const std::uint32_t index = ref.index();
    if (ref.is_node()) {
      if (analysis_.fates[index] == Fate::kept) {
        return Operand::value(analysis_.threads.positions[index]);
      }
      *slot++ = analysis_.hoisted.element_of[index];
      const auto type = static_cast<std::size_t>(graph_.operations[index].result());
      return Operand::element(static_cast<BufferId>(graph_.arguments.size() + type));
    }
    if (ref.is_none()) return {};
    if (ref.kind() == Ref::Kind::constant) {
      *slot++ = analysis_.constant_numbers[index];
      return Operand::constant();
    }
    *slot++ = index - graph_.first_element[argument_of_[index]];
    return Operand::element(static_cast<BufferId>(argument_of_[index]));
  }

  Ref value_of(std::uint32_t element) const {
    const std::size_t argument = argument_of_[element];
    return graph_.outputs[argument][element - graph_.first_element[argument]];
  }

  std::span<const std::uint32_t> in_order_of_values(std::span<const std::uint32_t> outputs) {
    const auto key = [&](std::uint32_t element) {
      return std::pair(value_of(element).word(), element);
    };
    if (std::ranges::is_sorted(outputs, {}, key)) return outputs;
    sorted_.assign(outputs.begin(), outputs.end());
    std::ranges::sort(sorted_, {}, key);
    return sorted_;
  }

  const Analysis& analysis_;
  const GraphData& graph_;
  LargeArray<std::uint8_t> argument_of_;  // Pooling has left few enough.
  LargeArray<Item> shape_;
  LargeArray<std::uint32_t> slots_;
  std::vector<std::uint32_t> sorted_;
};

}  // namespace

std::vector<Group> group_threads(const Analysis& analysis) {
  Encoder encoder(analysis);
  std::vector<Group> groups;
  std::unordered_map<std::string_view, std::size_t> by_shape;
  std::size_t current = 0;
  for (std::size_t thread = 0; thread < analysis.threads.size(); ++thread) {
    encoder.encode(thread);
    const std::string_view shape = bytes_of(encoder.shape());
    if (groups.empty() || shape != bytes_of(groups[current].shape)) {
      const auto found = by_shape.find(shape);
      current = found == by_shape.end() ? groups.size() : found->second;
      if (current == groups.size()) {
        groups.push_back({.shape = encoder.shape(), .columns = encoder.slots().size()});
        by_shape.emplace(bytes_of(groups.back().shape), current);
      }
    }
    groups[current].slots.append(encoder.slots());
    ++groups[current].threads;
  }
  return groups;
}

}  // namespace codegraph::detail
