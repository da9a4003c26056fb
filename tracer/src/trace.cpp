#include <codegraph/trace.hpp>

#include <fmt/format.h>

#include <unordered_set>

#include "recorder.hpp"

namespace codegraph::detail {
namespace {

GraphData declare_arguments(std::span<const Example* const> examples) {
  GraphData graph;
  std::unordered_set<std::string_view> names;
  for (const Example* example : examples) {
    if (!names.insert(example->argument.name).second) {
      throw Error(fmt::format("two arguments are named '{}'", example->argument.name));
    }
    graph.add_argument(example->argument);
  }
  return graph;
}

}  // namespace

Graph trace(const TraceOptions& options, const ErasedBody& body,
            std::span<const Example* const> examples) {
  TraceLimit limit(options);
  std::size_t total = 0;
  for (const Example* example : examples) total += example->argument.size;
  limit.check_elements(total);

  GraphData graph = declare_arguments(examples);
  Recorder recorder(graph, limit, options.on_progress);
  const Run run(graph.arguments, &recorder);

  for (std::size_t at = 0; at < examples.size(); ++at) {
    const auto& [argument, elements, scalar] = *examples[at];
    if (argument.role == Role::out) continue;
    for (std::size_t element = 0; element < argument.size; ++element) {
      const Bits bits =
          argument.role == Role::scalar ? scalar : read_element(argument.type, elements, element);
      run.values()[at][element] = Traced::at(recorder.id(), graph.input(at, element).word(), bits);
    }
  }

  body(run.values());
  if (recorder.had_stray_use()) {
    throw Error("a traced value was used on another thread; a body must be serial");
  }

  for (std::size_t at = 0; at < examples.size(); ++at) {
    for (std::size_t element = 0; element < graph.outputs[at].size(); ++element) {
      if (run.is_unwritten(at, element)) continue;
      const Ref ref = recorder.ref_of(run.values()[at][element], graph.arguments[at].type);
      if (ref != graph.input(at, element)) graph.outputs[at][element] = ref;
    }
  }
  recorder.finish();
  return Graph(std::move(graph));
}

}  // namespace codegraph::detail
