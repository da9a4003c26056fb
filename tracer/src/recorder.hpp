#pragma once

#include <array>
#include <atomic>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include <codegraph/ir/explorer.hpp>
#include <codegraph/ir/progress_meter.hpp>

#include "run.hpp"
#include "trace_limit.hpp"

namespace codegraph::detail {

/// Appends a trace's operations to a graph.
class Recorder {
 public:
  Recorder(GraphData& graph, TraceLimit& limit, const ProgressHandler& on_progress,
           KnownSites& sites, GraphEvaluator evaluator);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// What `Traced::trace` is for the values that are recorded now.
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
  void guard(Type type, Traced value, Cause cause, const void* address);

  /// Runs code that stands for many runs of itself, or for none: a loop's trip, or a branch's side.
  /// Its values may not be used afterwards. It cannot have guards, so if it tries, or throws, this
  /// returns false. `is_real` says whether the example does run it on these values; if not, it is
  /// stopped at its first guard.
  bool in_scope(bool is_real, const std::function<void()>& code);

  /// How many scopes are open.
  std::size_t depth() const { return scopes_.size(); }

  /// Has the innermost scope fail.
  void spoil_scope();

  /// Says that the concrete values in the open scopes are no longer the example's.
  void lose_example();

  /// A value that has been recorded in no scope, with what it is in the example.
  Traced with_example(Traced value);

  std::uint32_t nodes() const { return nodes_; }

  /// Forgets the nodes from one on.
  void rewind(std::uint32_t nodes) { nodes_ = nodes; }

  /// An array of constants as it was at its last gather, and where it starts in the graph's tables.
  struct KnownTable {
    std::string bytes;
    Ref first;
  };

  KnownTable& known_table(const Elements& elements) {
    return tables_[{elements.data, elements.type, elements.is_traced}];
  }

  GraphData& graph() { return graph_; }
  Ref constant(Bits bits);

  /// Cuts the graph's arrays down to what was recorded.
  void finish();

  /// Tells the trace that a value belongs to, if it is still open, that another thread used it.
  static void report_stray_use(Traced value);
  bool had_stray_use() const { return had_stray_use_; }

 private:
  struct Scope {
    std::uint32_t outer_id;
    bool is_real;
    bool is_spoiled = false;
  };

  void grow();
  Ref ref_of_fault(Traced value, Type type);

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
  KnownSites& known_sites_;
  std::unordered_map<const GuardSite*, Ref> sites_;
  std::map<std::tuple<const void*, Type, bool>, KnownTable> tables_;
  GraphEvaluator evaluator_;
  std::vector<Scope> scopes_;
  std::vector<std::uint32_t> closed_ids_;

  /// By hash. A loop's constants are stored once, and a miss only stores one again.
  std::array<Ref, 1024> recent_constants_{};
};

}  // namespace codegraph::detail
