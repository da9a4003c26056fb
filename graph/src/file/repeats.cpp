#include "file/repeats.hpp"

#include <algorithm>
#include <cstring>

#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

constexpr std::size_t hash_slots = 1U << 14U;
constexpr std::size_t nodes_in_a_hash = 6;

/// Four nodes' operands are three vectors.
constexpr std::size_t stride = 4;
using FourWords [[gnu::vector_size(16)]] = std::uint32_t;

FourWords words_at(const Operands* operands, std::size_t vector) {
  FourWords words;
  std::memcpy(&words, reinterpret_cast<const char*>(operands) + vector * sizeof words,
              sizeof words);
  return words;
}

FourWords predict(const Operands* operands, std::size_t vector, std::size_t period) {
  return 2 * words_at(operands - period, vector) - words_at(operands - 2 * period, vector);
}

Operands predict(const Operands* operands, std::size_t period) {
  const Operands& first = *(operands - 2 * period);
  const Operands& second = *(operands - period);
  return {extrapolate(first[0], second[0]), extrapolate(first[1], second[1]),
          extrapolate(first[2], second[2])};
}

}  // namespace

RepeatFinder::RepeatFinder(const GraphData& graph) : graph_(graph), last_seen_(hash_slots) {}

/// Where nothing has repeated for long, it looks only at every few nodes.
NodeRepeat RepeatFinder::search(std::size_t node) {
  if (node + nodes_in_a_hash > graph_.size()) return {};
  NodeRepeat best;
  const auto consider = [&](std::size_t period) {
    if (best.length == longest_repeat || period == best.period) return;
    if (const std::size_t length = length_of(node, period); length > best.length)
      best = {period, length};
  };
  std::ranges::for_each(periods_, consider);
  consider(node - std::exchange(last_seen_[hash_at(node)], static_cast<std::uint32_t>(node)));

  constexpr std::size_t shortest = 8;
  if (best.length < shortest) {
    constexpr std::size_t patience = 2048;
    constexpr std::size_t burst = 256;
    ++misses_;
    if (misses_ > patience && misses_ % burst == 0) resume_ = node + std::min(misses_, 32 * burst);
    return {};
  }
  misses_ -= std::min(misses_, best.length);
  auto* known = std::find(periods_.begin(), periods_.end() - 1, best.period);
  std::copy_backward(periods_.begin(), known, known + 1);
  periods_.front() = best.period;
  return best;
}

std::size_t RepeatFinder::length_of(std::size_t node, std::size_t period) const {
  if (period == 0 || 2 * period > node) return 0;
  const Operation* operations = graph_.operations.data();
  const Operands* operands = graph_.operands.data();
  const std::size_t end = std::min(graph_.size(), node + longest_repeat);
  std::size_t at = node;
  for (; at + stride <= end; at += stride) {
    FourWords wrong{};
    for (std::size_t vector = 0; vector < 3; ++vector)
      wrong |= words_at(operands + at, vector) ^ predict(operands + at, vector, period);
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(wrong);
    if ((halves[0] | halves[1]) != 0 ||
        std::memcmp(operations + at, operations + at - period, stride * sizeof(Operation)) != 0)
      break;
  }
  while (at < end && operations[at] == operations[at - period] &&
         operands[at] == predict(operands + at, period))
    ++at;
  return at - node;
}

/// Of what is the same in every trip of a loop: the operations, and how near their operands are.
std::size_t RepeatFinder::hash_at(std::size_t node) const {
  constexpr std::size_t near = 256;
  Bits hash = 0;
  for (std::size_t at = node; at < node + nodes_in_a_hash; ++at) {
    Bits form = graph_.operations[at].code();
    for (const Ref ref : graph_.operands[at]) {
      const std::size_t distance = at - ref.word();
      form = form << 9U | (distance < near ? distance : near + static_cast<Bits>(ref.kind()));
    }
    hash = (hash + form) * 0x9E3779B97F4A7C15U;
  }
  return hash_of(hash) % hash_slots;
}

void expand(GraphData& graph, std::size_t start, NodeRepeat repeat) {
  Operation* operations = graph.operations.data();
  Operands* operands = graph.operands.data();
  const std::size_t end = start + repeat.length;
  std::size_t at = start;
  const auto expand_singly = [&](std::size_t until) {
    for (; at < until; ++at) {
      operations[at] = operations[at - repeat.period];
      operands[at] = predict(operands + at, repeat.period);
    }
  };
  // A multiple of a period is one too. With a long one, no load waits for a store.
  constexpr std::size_t long_period = 16;
  const std::size_t period = round_up(long_period, repeat.period);
  expand_singly(std::min(end, start + 2 * (period - repeat.period)));
  for (; at + stride <= end; at += stride) {
    std::memcpy(operations + at, operations + at - period, stride * sizeof(Operation));
    const std::array words{predict(operands + at, 0, period), predict(operands + at, 1, period),
                           predict(operands + at, 2, period)};
    std::memcpy(static_cast<void*>(operands + at), &words, sizeof words);
  }
  expand_singly(end);
}

}  // namespace codegraph::detail
