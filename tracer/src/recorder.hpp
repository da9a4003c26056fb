#pragma once

#include <array>
#include <atomic>
#include <unordered_map>

#include <codegraph/ir/progress_meter.hpp>

#include "run.hpp"
#include "trace_limit.hpp"

namespace codegraph::detail {

/// Appends a trace's operations to a graph.
class Recorder {
 public:
  Recorder(GraphData& graph, TraceLimit& limit, const ProgressHandler& on_progress);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// What `Traced::trace` is for this trace's values.
  std::uint32_t id() const { return id_; }

  /// The operand that stands for a value of `type`. Throws if the value is foreign.
  Ref ref_of(Traced value, Type type);

  /// Adds a node, and returns the place of its value.
  std::int64_t record(Operation operation, Ref a, Ref b = {}, Ref c = {}) {
    if (!has_room()) grow();
    return append(operation, a, b, c);
  }

  bool has_room() const { return nodes_ != room_; }

  /// `record`, where there is room.
  std::int64_t append(Operation operation, Ref a, Ref b, Ref c = {}) {
    const std::uint32_t node = nodes_++;
    operations_[node] = operation;
    Operands& operands = operands_[node];
    operands[0] = a;
    operands[1] = b;
    operands[2] = c;
    return Traced::at(id_, Ref(Ref::Kind::node, node).word(), 0).place;
  }

  /// Records that a boolean or an integer is what it is now. `address` is in the code that asked.
  void guard(Type type, Traced value, const void* address);

  /// Cuts the graph's arrays down to what was recorded.
  void finish();

  /// Tells the trace that a value belongs to, if it is still open, that another thread used it.
  static void report_stray_use(Traced value);
  bool had_stray_use() const { return had_stray_use_; }

 private:
  void grow();
  Ref constant(Bits bits);

  // The graph's arrays are lengthened ahead, so that appending reads nothing but these.
  std::uint32_t id_ = no_trace;
  std::uint32_t nodes_ = 0;
  std::uint32_t room_ = 0;
  Operation* operations_ = nullptr;
  Operands* operands_ = nullptr;

  GraphData& graph_;
  TraceLimit& limit_;
  ProgressMeter progress_;
  std::atomic<bool> had_stray_use_ = false;
  std::unordered_map<const void*, Ref> sites_;

  /// By hash. A loop's constants are stored once, and a miss only stores one again.
  std::array<Ref, 1024> recent_constants_{};
};

}  // namespace codegraph::detail
