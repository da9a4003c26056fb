#include "lower/threads.hpp"

#include <numeric>

namespace codegraph::detail {
namespace {

constexpr std::uint32_t unnumbered = ~0U;

template <class T>
struct Owned {
  T item;
  std::uint32_t owner;
};

/// A counting sort, which keeps the order within each thread.
template <class T>
ByThread<T> sort_by_thread(const LargeArray<Owned<T>>& all, std::uint32_t threads) {
  ByThread<T> lists{LargeArray<std::uint32_t>(threads + 1, 0), LargeArray<T>(all.size())};
  for (const Owned<T>& one : all) ++lists.starts[one.owner];
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  for (std::size_t at = all.size(); at-- > 0;)
    lists.items[--lists.starts[all[at].owner]] = all[at].item;
  return lists;
}

/// The runs of kept nodes that are in one component, each with its root.
LargeArray<Owned<NodeRun>> find_runs(const Fates& fates, Components& components) {
  LargeArray<Owned<NodeRun>> runs;
  const auto size = static_cast<std::uint32_t>(fates.size());
  for (std::uint32_t node = 0; node < size;) {
    const std::uint32_t begin = node++;
    if (fates[begin] != Fate::kept) continue;
    const std::uint32_t root = components.root(begin);
    while (node < size && components.is_in(node, root)) ++node;
    runs.push_back({{begin, node}, root});
  }
  return runs;
}

}  // namespace

Threads find_threads(const GraphData& graph, const Fates& fates, Components& components) {
  LargeArray<Owned<NodeRun>> runs = find_runs(fates, components);
  LargeArray<std::uint32_t> thread_of_root(graph.size());
  std::uint32_t count = 0;
  for (const auto& run : runs) thread_of_root[run.owner] = unnumbered;
  for (auto& run : runs) {
    if (thread_of_root[run.owner] == unnumbered) thread_of_root[run.owner] = count++;
    run.owner = thread_of_root[run.owner];
  }

  LargeArray<Owned<std::uint32_t>> outputs;
  for (std::size_t argument = 0; argument < graph.outputs.size(); ++argument) {
    for (std::size_t at = 0; at < graph.outputs[argument].size(); ++at) {
      const Ref ref = graph.outputs[argument][at];
      if (ref.is_none()) continue;
      const bool is_computed = ref.is_node() && fates[ref.index()] == Fate::kept;
      outputs.push_back({graph.input(argument, at).index(),
                         is_computed ? thread_of_root[components.root(ref.index())] : count++});
    }
  }

  return {sort_by_thread(runs, count), sort_by_thread(outputs, count), std::move(thread_of_root)};
}

std::size_t Threads::count_nodes(std::size_t thread) const {
  std::size_t count = 0;
  for (const NodeRun run : nodes.of(thread)) count += run.end - run.begin;
  return count;
}

}  // namespace codegraph::detail
