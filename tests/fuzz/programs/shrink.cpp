#include "fuzz/programs/shrink.hpp"

#include <utility>

namespace fuzz {
namespace {

std::vector<Node> simpler_than(const Node& node) {
  if (node.word == Word::real_) return {0, 1};
  std::vector<Node> simpler;
  if (node.word == Word::whole_) {
    for (const std::int64_t fraction : {0, 1, 4, 7}) {
      const std::int64_t less = fraction == 1 && node.whole > 1 ? 1 : node.whole / 8 * fraction;
      if (less != node.whole) simpler.emplace_back(less);
    }
    if (node.whole > 2 && node.whole < 16) simpler.emplace_back(node.whole - 1);
  }
  for (const Node& part : node.parts) {
    if (!part.parts.empty() || node.word < Word::store_) simpler.push_back(part);
  }
  if (node.word > Word::constant_ && !node.parts.empty())
    simpler.emplace_back(Word::constant_, std::vector<Node>{cg::Type::int32, 1});
  return simpler;
}

class Shrinker {
 public:
  Shrinker(const Node& tree, const std::function<bool(const Node&)>& fails)
      : tree_(tree), fails_(fails) {}

  /// Returns whether anything went.
  bool shrink_parts(Node& node) {
    bool has_shrunk = false;
    for (std::size_t at = node.parts.size(); at-- > 0;) {
      std::vector<Node> fewer = node.parts;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(at));
      has_shrunk |= try_with(node.parts, std::move(fewer));
    }
    for (Node& part : node.parts) {
      while (simplify(part)) has_shrunk = true;
      has_shrunk |= shrink_parts(part);
    }
    return has_shrunk;
  }

 private:
  bool simplify(Node& node) {
    for (Node& simpler : simpler_than(node)) {
      if (try_with(node, std::move(simpler))) return true;
    }
    return false;
  }

  template <class T>
  bool try_with(T& place, T other) {
    std::swap(place, other);
    if (fails_(tree_)) return true;
    std::swap(place, other);
    return false;
  }

  const Node& tree_;
  const std::function<bool(const Node&)>& fails_;
};

}  // namespace

Node shrink(Node tree, const std::function<bool(const Node&)>& fails) {
  while (Shrinker(tree, fails).shrink_parts(tree)) continue;
  return tree;
}

}  // namespace fuzz
