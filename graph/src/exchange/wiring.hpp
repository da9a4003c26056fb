// What a diagram's edges say: each node's operation, its operands in order, and an order of nodes.
#pragma once

#include "exchange/spellings.hpp"

namespace codegraph::detail {

class Wiring {
 public:
  /// Throws `Error` for an unknown operation, the wrong operands for one, or a cycle.
  explicit Wiring(const Diagram& diagram);

  /// None for a source that is no operation.
  const std::optional<Action>& action(std::uint32_t node) const { return nodes_[node].action; }
  bool is_sink(std::uint32_t node) const { return nodes_[node].users == 0; }

  std::span<const std::uint32_t> operands(std::uint32_t node) const {
    return {operands_.data() + starts_[node], operands_.data() + starts_[node + 1]};
  }

  /// What a source is, for telling operands apart: its array, and its place among all elements.
  struct Source {
    std::uint32_t array = ~0U;
    std::uint32_t element = ~0U;
  };

  /// The order in which to record the operations. It also settles the order of operands that
  /// commute, so that threads which are alike come out alike whatever the order of the file.
  std::vector<std::uint32_t> schedule(std::span<const Source> sources,
                                      std::span<const std::uint32_t> outputs);

 private:
  struct Node {
    std::optional<Action> action;
    bool is_unordered = false;  ///< Whether the file leaves the order of its operands open.
    std::uint32_t users = 0;
    std::uint32_t height = 0;  ///< The longest path to it.
  };

  std::span<std::uint32_t> slots(std::uint32_t node) {
    return {operands_.data() + starts_[node], operands_.data() + starts_[node + 1]};
  }

  std::optional<Action> read_action(std::uint32_t node, std::span<const std::uint32_t> edges) const;
  void check_count(std::uint32_t node, Action action, std::size_t count) const;
  void place_operands(std::uint32_t node, Action action);
  void settle_operands(std::span<const Source> sources);
  bool is_in_order(std::span<const std::uint32_t> order) const;
  std::vector<std::uint32_t> depth_first(std::span<const std::uint32_t> roots) const;
  [[noreturn]] void refuse_cycle(std::span<const std::uint32_t> path) const;

  const Diagram& diagram_;
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> operands_;  ///< At first edges, and then the nodes that they leave.
  std::vector<std::uint32_t> sorted_;    ///< Each node after its operands.
};

}  // namespace codegraph::detail
