#include <codegraph/trace.hpp>

#include "recorder.hpp"
#include "trace_instance.hpp"

namespace codegraph::detail {

GraphData trace_instance(const TraceOptions& options, const ErasedBody& body,
                         std::span<const Argument> arguments, std::span<const HostArray> arrays,
                         std::size_t instance, KnownSites& sites, const CallContext& context) {
  TraceLimit limit(options);
  std::size_t total = 0;
  for (const Argument& argument : arguments) total += argument.size;
  limit.check_elements(total);

  GraphData graph;
  for (const Argument& argument : arguments) graph.add_argument(argument);
  Recorder recorder(graph, limit, options.on_progress, sites,
                    GraphEvaluator(graph, arrays, instance, context));
  Run run(graph.arguments, arrays, &recorder);
  run.begin(instance, context);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    if (argument.role == Role::out) continue;
    for (std::size_t element = 0; element < argument.size; ++element) {
      const Bits bits =
          read_element(argument.type, arrays[at].data, arrays[at].position(instance, element));
      run.values()[at][element] = Traced::at(recorder.id(), graph.input(at, element).word(), bits);
    }
  }

  body(run.values());

  if (recorder.had_stray_use()) {
    throw Error("a traced value was used on another thread; a body must be serial");
  }
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    for (std::size_t element = 0; element < graph.outputs[at].size(); ++element) {
      if (run.is_unwritten(at, element)) continue;
      const Ref ref = recorder.ref_of(run.values()[at][element], graph.arguments[at].type);
      if (ref != graph.input(at, element)) graph.outputs[at][element] = ref;
    }
  }
  recorder.finish();
  return graph;
}

Graph trace(const TraceOptions& options, const ErasedBody& body,
            std::span<const Example* const> examples) {
  return Explorer(options, body, examples).graph();
}

}  // namespace codegraph::detail
