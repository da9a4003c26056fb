#include <codegraph/save.hpp>

#include <fmt/format.h>

#include <codegraph/error.hpp>
#include <codegraph/ir/available_memory.hpp>
#include <codegraph/ir/exchange.hpp>
#include <codegraph/ir/graph_file.hpp>
#include <codegraph/ir/text.hpp>

#include "system/documents.hpp"
#include "system/source_lines.hpp"

namespace codegraph {
namespace detail {
namespace {

enum class GraphFormat : std::uint8_t { own, dot, graphml };

std::optional<GraphFormat> format_named(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".cgraph") return GraphFormat::own;
  if (extension == ".dot" || extension == ".gv") return GraphFormat::dot;
  if (extension == ".graphml" || extension == ".xml") return GraphFormat::graphml;
  return std::nullopt;
}

constexpr std::array<std::string_view, 3> saved_kinds{"graph", "program", "family"};

template <class Data>
void save_own(const Data& data, std::span<const GuardSite> sites,
              const std::filesystem::path& path) {
  if (format_named(path).value_or(GraphFormat::own) != GraphFormat::own) {
    throw Error(
        fmt::format("cannot write '{}': DOT and GraphML hold only graphs, not programs or "
                    "families. Use .cgraph",
                    path.string()));
  }
  const std::vector<Bytes> pieces = encode(data, source_lines(sites));
  Document document{path, {}};
  for (const Bytes& piece : pieces) document.pieces.push_back(text_of(piece));
  write_documents({&document, 1});
}

/// The contents say which format a file has, since a pipe has no name that could.
Saved parse_saved(const std::filesystem::path& path, std::string_view file) {
  const std::optional<GraphFormat> named = format_named(path);
  if (named == GraphFormat::own || has_cgraph_signature(file) || file.empty()) return decode(file);
  require_memory(3 * file.size(), "its nodes and edges");
  const Utf8 text(file);
  if (trim(text.get()).starts_with('<')) return Graph(import_graphml(file));
  if (named != GraphFormat::dot && lower_case(text.get()).find("graph") == std::string::npos)
    throw Error("it is not a .cgraph, DOT or GraphML file");
  return Graph(import_dot(text.get()));
}

}  // namespace
}  // namespace detail

void save(const Graph& graph, const std::filesystem::path& path) {
  using detail::GraphFormat;
  const GraphFormat format = detail::format_named(path).value_or(GraphFormat::own);
  if (format == GraphFormat::own) {
    detail::save_own(graph.data(), graph.data().sites, path);
    return;
  }
  const auto spell = format == GraphFormat::dot ? detail::export_dot : detail::export_graphml;
  detail::write_document(path, detail::blame_file("write", path, [&] {
                           return spell(graph.data(), detail::source_lines(graph.data().sites));
                         }));
}

void save(const Program& program, const std::filesystem::path& path) {
  detail::save_own(program.data(), program.data().sites, path);
}

void save(const Family& family, const std::filesystem::path& path) {
  detail::save_own(family.data(), family.data().program.sites, path);
}

template <class T>
  requires std::constructible_from<Saved, T>
T load(const std::filesystem::path& path) {
  return detail::blame_file("load", path, [&]() -> T {
    const detail::StandardArithmetic arithmetic;
    Saved saved = detail::parse_saved(path, detail::text_of(detail::read_document(path)));
    if constexpr (std::same_as<T, Saved>) {
      return saved;
    } else {
      if (const T* wanted = std::get_if<T>(&saved)) return *wanted;
      constexpr std::size_t kind =
          std::same_as<T, Graph> ? 0 : 2 - std::size_t{std::same_as<T, Program>};
      throw Error(fmt::format("it holds a {}, not a {}", detail::saved_kinds[saved.index()],
                              detail::saved_kinds[kind]));
    }
  });
}

template Graph load(const std::filesystem::path&);
template Program load(const std::filesystem::path&);
template Family load(const std::filesystem::path&);
template Saved load(const std::filesystem::path&);

}  // namespace codegraph
