#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

enum class RegionId : std::uint32_t {};

/// Thrown when merging has cost more time or code than it may.
struct OverBudget {};

/// A graph that need not be written in order. A region can be given variables at any time, and a
/// value that is used after its region is passed out through one.
class Draft {
 public:
  /// It has the arguments, constants and tables of `model`.
  Draft(const GraphData& model, std::size_t most_operations);

  const GraphData& graph() const { return graph_; }
  Type type_of(Ref node) const { return graph_.operations[node.index()].result(); }

  Ref constant(Bits bits);
  Ref truth(bool value) { return constant(to_bits(value)); }
  std::optional<Bits> known(Ref ref) const;

  /// For choices, truth values and indices. It folds what is plain to see, and reuses an equal
  /// operation.
  Ref add(Operation operation, Operands operands);

  /// Reuses only an operation from before the last `begin_step`: merging equal ones within a
  /// trace would join its threads.
  Ref copy(Operation operation, Operands operands) { return add(operation, operands, step_start_); }
  void begin_step() { step_start_ = graph_.size(); }

  Ref both(Ref a, Ref b) { return add({Op::bit_and, Type::boolean}, {a, b}); }
  Ref look_up(Type type, std::span<const Bits> entries, Ref index);
  void guard(Ref condition, Ref site);

  /// `op` is `loop` or `branch`.
  RegionId open(Op op, Ref entered);
  void close(Ref again);

  /// Returns what `write` does, which writes before an open region.
  template <class Write>
  Ref before(RegionId region, Write write) {
    const RegionId inner = std::exchange(current_, regions_[region].parent);
    const Ref value = write();
    current_ = inner;
    return value;
  }

  Ref add_variable(RegionId region, Type type, Ref initial);
  void set_next(Ref variable, Ref value);

  /// A variable that has, in each trip, what a value of the same region had in the trip before.
  Ref delayed(Ref value, RegionId region);

  /// What a variable is once its region has ended.
  Ref result_of(Ref variable);

  /// Counts work other than the adding of operations.
  void spend(std::size_t work);

  /// Without what no guard, request or output needs. `outputs` is as a graph's.
  GraphData finish(std::vector<Argument> arguments, std::vector<LargeArray<Ref>> outputs) &&;

 private:
  struct Region {
    RegionId parent{};
    Ref mark;                    ///< Its `loop` or `branch`, whose second operand here is `again`.
    std::vector<Ref> variables;  ///< Whose second operands here are their next values.
    std::vector<Ref> body;
  };

  class Writer;

  Ref add(Operation operation, Operands operands, std::size_t reusable);
  std::optional<Ref> fold(Operation operation, const Operands& operands);
  Ref new_node(RegionId region, Operation operation, const Operands& operands);
  bool encloses(RegionId outer, RegionId inner) const;
  Ref visible_in(RegionId region, Ref ref);

  GraphData graph_;  ///< In the order made.
  std::size_t most_nodes_;
  std::int64_t budget_;
  std::vector<RegionId> region_of_;
  IdVector<RegionId, Region> regions_;  ///< The first is the whole graph.
  RegionId current_{};
  std::size_t step_start_ = 0;
  std::unordered_map<Bits, Ref> constants_;
  std::unordered_map<ComputationKey, Ref, ComputationHash> computed_;
  std::map<std::pair<RegionId, std::uint32_t>, Ref> holders_;  ///< Variables, by their next values.
  std::unordered_map<std::uint32_t, Ref> results_;
};

}  // namespace codegraph::detail
