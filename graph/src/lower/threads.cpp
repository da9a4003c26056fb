#include "lower/threads.hpp"

#include <numeric>

namespace codegraph::detail {
namespace {

constexpr std::uint32_t unset = ~0U;

/// Makes room for lists of these lengths.
ByThread lay_out(const LargeArray<std::uint32_t>& lengths) {
  ByThread lists{LargeArray<std::uint32_t>(lengths.size() + 1), {}};
  lists.starts[0] = 0;
  std::partial_sum(lengths.begin(), lengths.end(), lists.starts.begin() + 1);
  lists.items.resize(lists.starts[lengths.size()]);
  return lists;
}

/// Sorts the outputs by thread, and adds the copying threads to `node_counts`.
ByThread sort_outputs(const GraphData& graph, const Fates& fates,
                      const LargeArray<std::uint32_t>& thread_of,
                      LargeArray<std::uint32_t>& node_counts) {
  struct Output {
    std::uint32_t element;
    std::uint32_t thread;
    std::uint32_t position;
  };
  LargeArray<Output> outputs;
  LargeArray<std::uint32_t> counts(node_counts.size(), 0);
  for (std::size_t argument = 0; argument < graph.outputs.size(); ++argument) {
    for (std::size_t at = 0; at < graph.outputs[argument].size(); ++at) {
      const Ref ref = graph.outputs[argument][at];
      if (ref.is_none()) continue;
      auto thread = static_cast<std::uint32_t>(counts.size());
      if (ref.is_node() && fates[ref.index()] == Fate::kept) {
        thread = thread_of[ref.index()];
      } else {
        counts.push_back(0);
        node_counts.push_back(0);
      }
      outputs.push_back({graph.input(argument, at).index(), thread, counts[thread]++});
    }
  }
  ByThread lists = lay_out(counts);
  for (const Output& output : outputs) {
    lists.items[lists.starts[output.thread] + output.position] = output.element;
  }
  return lists;
}

}  // namespace

Threads find_threads(const GraphData& graph, const Fates& fates, Components& components) {
  const auto size = static_cast<std::uint32_t>(graph.size());
  Threads threads{.positions = LargeArray<std::uint32_t>(size)};
  LargeArray<std::uint32_t> thread_of(size, unset);
  LargeArray<std::uint32_t> counts;
  for (std::uint32_t node = 0; node < size; ++node) {
    if (fates[node] != Fate::kept) continue;
    std::uint32_t& thread = thread_of[components.root(node)];
    if (thread == unset) {
      thread = static_cast<std::uint32_t>(counts.size());
      counts.push_back(0);
    }
    thread_of[node] = thread;
    threads.positions[node] = counts[thread]++;
  }

  threads.outputs = sort_outputs(graph, fates, thread_of, counts);
  threads.nodes = lay_out(counts);
  for (std::uint32_t node = 0; node < size; ++node) {
    if (fates[node] != Fate::kept) continue;
    threads.nodes.items[threads.nodes.starts[thread_of[node]] + threads.positions[node]] = node;
  }
  return threads;
}

}  // namespace codegraph::detail
