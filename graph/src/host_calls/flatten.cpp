#include "host_calls/flatten.hpp"

#include <algorithm>
#include <utility>

namespace codegraph::detail {
namespace {

/// Marks the `carry`s and the opening of each region that has a request, however deep.
std::vector<bool> find_asking(const GraphData& graph) {
  std::vector<bool> asks(graph.size(), false);
  std::vector<std::vector<std::size_t>> open;
  std::vector<std::size_t> marks;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    const Operation operation = graph.operations[node];
    if (operation.op() == Op::carry || operation.opens_a_region()) marks.push_back(node);
    if (operation.opens_a_region()) open.push_back(std::exchange(marks, {}));
    if (operation.op() == Op::end) open.pop_back();
    if (operation.op() != Op::call) continue;
    for (std::vector<std::size_t>& region : open) {
      for (const std::size_t mark : std::exchange(region, {})) asks[mark] = true;
    }
  }
  return asks;
}

class Flattener {
 public:
  explicit Flattener(const GraphData& source)
      : source_(source),
        asks_(find_asking(source)),
        flat_{source.without_nodes()},
        copies_(source.size(), Ref()) {}

  FlatGraph run() && {
    for (std::size_t node = 0; node < source_.size(); ++node) copies_[node] = copy(node);
    end_stretch({});
    for (std::size_t at = 0; at < source_.outputs.size(); ++at) {
      std::ranges::transform(source_.outputs[at], flat_.graph.outputs[at].begin(),
                             [&](Ref ref) { return copy_of(ref); });
    }
    return std::move(flat_);
  }

 private:
  /// One that has a request.
  struct Region {
    Ref mask;  ///< Whether an instance is in it.
    std::optional<std::size_t> first_stretch;
    std::vector<std::pair<std::size_t, Ref>> nexts;  ///< By their `carry`s.
  };

  Ref copy_of(Ref ref) const { return ref.is_node() ? copies_[ref.index()] : ref; }

  Ref copy(std::size_t node) {
    const Operation operation = source_.operations[node];
    const Operands& original = source_.operands[node];
    Operands operands{copy_of(original[0]), copy_of(original[1]), copy_of(original[2])};
    const Op op = operation.op();
    if (op == Op::carry && asks_[node]) {
      carries_.push_back(node);
      return operands[0];
    }
    if (operation.opens_a_region() && asks_[node]) return open(op, masked(operands[0]));
    if (op == Op::next && quiet_depth_ == 0) {
      open_.back().nexts.emplace_back(original[1].index(), operands[2]);
      return {};
    }
    if (op == Op::end && quiet_depth_ == 0) return close(operands[1]);
    if (op == Op::result && asks_[original[1].index()]) return operands[1];

    // On values that were never meant for it, a loop might not end.
    if (op == Op::call || (operation.opens_a_region() && quiet_depth_ == 0))
      operands[0] = masked(operands[0]);
    quiet_depth_ += operation.opens_a_region() ? 1 : -static_cast<int>(op == Op::end);
    return flat_.graph.add_node(operation, operands);
  }

  Ref both(Ref a, Ref b) {
    const bool always_holds =
        b.kind() == Ref::Kind::constant && flat_.graph.constants[b.index()] != 0;
    return always_holds ? a : flat_.graph.add_node({Op::bit_and, Type::boolean}, {a, b});
  }

  Ref masked(Ref condition) {
    return open_.empty() ? condition : both(open_.back().mask, condition);
  }

  Ref open(Op op, Ref entered) {
    const std::vector<std::size_t> carries = std::exchange(carries_, {});
    if (op == Op::branch) {
      open_.push_back({entered});
      return {};
    }
    FlatStretch before;
    const auto add_variable = [&](Type type, Ref initial) {
      return before.changes.emplace_back(flat_.graph.add_node({Op::carry, type}, {}), initial)
          .first;
    };
    for (const std::size_t carry : carries)
      copies_[carry] = add_variable(source_.operations[carry].result(), copies_[carry]);
    const Ref mask = add_variable(Type::boolean, entered);
    end_stretch(std::move(before));
    open_.push_back({mask, flat_.stretches.size()});
    return {};
  }

  Ref close(Ref again) {
    Region region = std::move(open_.back());
    open_.pop_back();
    for (auto& [carry, next] : region.nexts) {
      next = flat_.graph.add_node({Op::select, source_.operations[carry].result()},
                                  {region.mask, next, copies_[carry]});
    }
    if (!region.first_stretch) {
      for (const auto& [carry, next] : region.nexts) copies_[carry] = next;
      return {};
    }
    FlatStretch last{.repeats_from = region.first_stretch, .again = both(region.mask, again)};
    for (const auto& [carry, next] : region.nexts) last.changes.emplace_back(copies_[carry], next);
    last.changes.emplace_back(region.mask, last.again);
    end_stretch(std::move(last));
    return {};
  }

  void end_stretch(FlatStretch stretch) {
    stretch.end = flat_.graph.size();
    flat_.stretches.push_back(std::move(stretch));
  }

  const GraphData& source_;
  std::vector<bool> asks_;
  FlatGraph flat_;
  LargeArray<Ref> copies_;
  std::vector<std::size_t> carries_;  ///< Of the region about to open.
  std::vector<Region> open_;
  int quiet_depth_ = 0;  ///< Of the open regions that have no request.
};

}  // namespace

FlatGraph flatten_requests(const GraphData& graph) { return Flattener(graph).run(); }

}  // namespace codegraph::detail
