#pragma once

#include <array>
#include <atomic>
#include <unordered_map>

#include "run.hpp"

namespace codegraph::detail {

/// Appends a trace's operations to a graph.
class Recorder {
 public:
  explicit Recorder(GraphData& graph);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// What `Traced::trace` is for this trace's values.
  std::uint32_t id() const { return id_; }

  /// The operand that stands for a value of `type`. Throws if the value is foreign.
  Ref ref_of(Traced value, Type type) {
    if (value.trace == id_) [[likely]] {
      return Ref::from_word(value.ref);
    }
    return ref_of_untraced(value, type);
  }

  Traced record(Operation operation, const Operands& operands, Bits result) {
    return {result, graph_.add_node(operation, operands).word(), id_};
  }

  /// Records that a boolean or an integer is what it is now. `address` is in the code that asked.
  void guard(Type type, Traced value, const void* address);

  /// Tells the trace that a value belongs to, if it is still open, that another thread used it.
  static void report_stray_use(Traced value);
  bool had_stray_use() const { return had_stray_use_; }

 private:
  Ref ref_of_untraced(Traced value, Type type);
  Ref constant(Bits bits);

  GraphData& graph_;
  std::uint32_t id_ = no_trace;
  std::atomic<bool> had_stray_use_ = false;
  std::unordered_map<const void*, Ref> sites_;

  /// By hash. A loop's constants are stored once, and a miss only stores one again.
  std::array<Ref, 1024> recent_constants_{};
};

}  // namespace codegraph::detail
