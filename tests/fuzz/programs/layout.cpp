#include "fuzz/programs/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fuzz {

Layout::Layout(const Node& script, cg::Sizes sizes) : sizes_(std::move(sizes)) {
  for (const Node& part : script.parts) {
    if (part.word != Word::array_) continue;
    Array array{part[0].as_whole(), std::nullopt, part[2].as_type()};
    if (part[1].word < Word::in_ || part[1].word > Word::local_) throw Malformed("no role");
    if (part[1].word != Word::local_)
      array.role = cg::Role(static_cast<int>(part[1].word) - static_cast<int>(Word::in_));
    for (const Node& extent : std::span(part.parts).subspan(3)) {
      if (array.extents.emplace_back(index(extent, {})) < 1 || array.role == cg::Role::scalar)
        throw Malformed("a wrong extent");
      array.size *= array.extents.back();
    }
    // Arguments come first.
    arrays_.insert(array.role ? arrays_.begin() + std::ssize(arguments_) : arrays_.end(), array);
    if (array.role)
      arguments_.push_back({fmt::format("a{}", array.name), *array.role, array.type, array.size});
  }
}

std::size_t Layout::place_of(const Node& name) const {
  const auto found = std::ranges::find(arrays_, name.as_whole(), &Array::name);
  if (found == arrays_.end()) throw Malformed("no such array");
  return found - arrays_.begin();
}

std::int64_t Layout::index(const Node& node, const Counters& counters) const {
  if (node.word == Word::n_ || node.word == Word::m_) return sizes_[node.word == Word::m_ ? 1 : 0];
  if (node.word == Word::counter_) return counters[node[0].as_whole() % counters.size()];
  if (node.parts.empty()) return node.as_whole();
  const std::int64_t a = index(node[0], counters);
  const std::int64_t b = index(node[1], counters);
  switch (node.word) {
    case Word::plus_:
      return a + b;
    case Word::minus_:
      return a - b;
    case Word::times_:
      return a * b;
    case Word::least_:
      return std::min(a, b);
    case Word::most_:
      return std::max(a, b);
    case Word::scramble_: {  // Any number below `b`.
      std::uint64_t bits = (static_cast<std::uint64_t>(a) + 1) * 0x9e3779b97f4a7c15U;
      bits = (bits ^ bits >> 29U) * 0xbf58476d1ce4e5b9U;
      return static_cast<std::int64_t>(bits >> 33U) % std::max<std::int64_t>(b, 1);
    }
    default:
      throw Malformed("no index");
  }
}

std::size_t Layout::element(const Array& array, std::span<const Node> subscripts,
                            const Counters& counters) const {
  std::int64_t at = 0;
  for (std::size_t axis = 0; axis < array.extents.size(); ++axis) {
    const std::int64_t extent = array.extents[axis];
    const std::int64_t given = axis < subscripts.size() ? index(subscripts[axis], counters) : 0;
    at = at * extent + (given % extent + extent) % extent;
  }
  return at;
}

}  // namespace fuzz
