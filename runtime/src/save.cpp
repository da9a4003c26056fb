#include <codegraph/save.hpp>

#include <fmt/format.h>

#include <codegraph/error.hpp>
#include <codegraph/ir/graph_file.hpp>

#include "system/files.hpp"
#include "system/source_lines.hpp"

namespace codegraph {

void save(const Graph& graph, const std::filesystem::path& path) {
  detail::write_document(path, encode(graph.data(), detail::source_lines(graph.data().sites)));
}

Graph load(const std::filesystem::path& path) {
  try {
    const std::optional<std::string> file = detail::read_file(path);
    if (!file) throw Error(detail::system_error_text());
    return Graph(detail::decode(*file));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load '{}': {}", path.string(), error.what()));
  }
}

}  // namespace codegraph
