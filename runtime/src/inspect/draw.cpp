// Which picture a graph gets, and its heading.
#include <codegraph/ir/text.hpp>

#include "inspect/drawings.hpp"
#include "system/documents.hpp"

namespace codegraph {
namespace detail {
namespace {

/// Past these no one could follow the nodes.
constexpr std::size_t most_nodes_drawn = 1200;
constexpr std::size_t longest_thread_drawn = 120;

bool has_short_threads(const ProgramData& program) {
  return std::ranges::all_of(program.kernels(), [](const Kernel& kernel) {
    return std::ranges::all_of(
        kernel.origins, [](const auto& nodes) { return nodes.size() <= longest_thread_drawn; });
  });
}

std::size_t count_nodes_drawn(const GraphData& graph) {
  std::size_t nodes = graph.size();
  for (const auto& outputs : graph.outputs)
    nodes +=
        std::ranges::count_if(outputs, [](Ref ref) { return !ref.is_node() && !ref.is_none(); });
  return nodes;
}

void write_drawing(const ProgramData& program, const Origins* origins,
                   const std::filesystem::path& path) {
  const Structure structure = describe_structure(program);
  const auto kernels = static_cast<std::size_t>(std::ranges::distance(program.kernels()));
  const std::string title =
      fmt::format("{}: {} in {}, up to {} at a time", counted(structure.operations, "operation"),
                  counted(kernels, "kernel"), counted(structure.stages.size(), "stage"),
                  counted(structure.threads, "thread"));
  Svg svg;
  svg.text({Svg::margin, Svg::margin}, title);
  const double top = Svg::margin + 2 * Svg::line_height;
  if (origins != nullptr && has_short_threads(program)) {
    draw_threads(*origins, structure, top, svg);
  } else {
    draw_stages(program.steps, structure, top, svg);
  }
  write_document(path, svg.finish(title));
}

}  // namespace

std::string caption_of(const Structure::Group& group, std::size_t number) {
  const std::string threads = group.axes.size() < 2
                                  ? counted(group.threads, "thread")
                                  : fmt::format("{} threads", fmt::join(group.axes, " x "));
  return fmt::format(
      "kernel {}: {} {}", number, threads,
      group.operations == 0 ? "to copy" : "of " + counted(group.operations, "operation"));
}

}  // namespace detail

void draw(const Graph& graph, const std::filesystem::path& path) {
  if (detail::count_nodes_drawn(graph.data()) > detail::most_nodes_drawn ||
      !graph.data().functions.empty()) {
    draw(lower(graph), path);
    return;
  }
  const detail::Origins origins = detail::lower_with_origins(graph.data());
  detail::write_drawing(origins.program, &origins, path);
}

void draw(const Program& program, const std::filesystem::path& path) {
  detail::write_drawing(program.data(), nullptr, path);
}

}  // namespace codegraph
