#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include <codegraph/ir/evaluate.hpp>
#include <codegraph/ir/paths.hpp>
#include <codegraph/ir/turnings.hpp>
#include <codegraph/trace.hpp>

namespace codegraph::detail {

/// Finding where a guard is costs far more than recording it, so traces of one body share these.
using KnownSites = std::map<std::pair<const void*, Cause>, GuardSite>;

/// Traces a body on one input after another, and keeps one graph for the paths that they take.
/// Paths come only from real inputs, since forcing a branch can crash correct code.
class Explorer {
 public:
  /// Traces the examples. The body must outlive it.
  Explorer(const TraceOptions& options, const ErasedBody& body,
           std::span<const Example* const> examples);

  /// Traces one instance.
  Explorer(const TraceOptions& options, const ErasedBody& body, std::vector<Argument> arguments,
           std::span<const HostArray> arrays, std::size_t instance,
           const CallContext& context = {});

  /// As they were declared, but for one instance.
  std::span<const Argument> arguments() const { return arguments_; }

  const Graph& graph() const { return graph_; }

  /// How many the graph has.
  std::size_t paths() const { return std::max<std::size_t>(merged_, 1); }

  /// Why it will follow no more paths, once that is so.
  const std::optional<std::string>& reason_to_stop() const { return reason_to_stop_; }
  void stop(std::string reason);

  /// Traces instances in the order given, for as long as they keep taking new paths. It does not
  /// write to the arrays. If they hold one instance at a time, `load` puts each there.
  void explore(std::span<const HostArray> arrays, std::span<const Failure> instances,
               const CallContext& context, const std::function<void(std::size_t)>& load = {});

  /// Whether any trace has called a host function that is not thread-safe. Any thread may ask.
  bool needs_one_thread() const { return needs_one_thread_; }

  /// Whether paths have been found that the graph lacks.
  bool has_news() const { return paths_.size() > merged_; }

  /// Offers `accept` a graph with those too or, if that is too long, which is a reason to stop,
  /// with the commonest. Returns whether it took one. `failing` is the share of all instances that
  /// those explored stand for. While many would still fail, it offers only a graph that `is_lean`.
  /// It offers none for paths that are unlikely to be taken again.
  bool merge(double failing, const std::function<bool(const Graph&)>& accept);

  /// Whether a graph costs little beside the runs on the host that it saves, if this share of the
  /// instances pass it.
  bool is_lean(const Graph& graph, double passing = 1) const {
    return static_cast<double>(graph.operations()) <=
           768 + (1 + 2 * passing) * static_cast<double>(mean_length());
  }

 private:
  struct Path {
    SegmentId last;
    bool is_remote = false;  ///< From the first path. An example never is.
    std::size_t visits = 0;

    bool may_recur() const { return visits > 1 || !is_remote; }
  };

  /// Whether it is a new one.
  bool add(const GraphData& trace);
  void note_functions(const GraphData& trace);
  template <class Test>
  std::size_t visits_to_news(Test counts) const;
  void merge_commonest(std::size_t visits, double failing,
                       const std::function<bool(const Graph&)>& accept);
  std::size_t mean_length() const { return total_length_ / std::max<std::size_t>(traces_, 1); }

  const ErasedBody& body_;
  std::vector<Argument> arguments_;
  KnownSites sites_;
  Graph graph_;
  std::size_t first_length_;
  std::size_t longest_ = 0;
  std::size_t traces_ = 0;
  std::size_t total_length_ = 0;

  std::optional<PathTree> tree_;  ///< Made when a second instance is traced.
  Turnings first_turnings_;
  std::vector<Path> paths_;  ///< Those of the graph come first.
  std::unordered_map<SegmentId, std::size_t> numbers_;
  std::size_t merged_ = 0;
  std::atomic<bool> needs_one_thread_ = false;
  std::size_t new_in_a_row_ = 0;    ///< Instances that were explored, in any number of calls.
  std::size_t awaited_visits_ = 0;  ///< To new paths, before merging is tried again.
  std::optional<std::string> reason_to_stop_;
};

}  // namespace codegraph::detail
