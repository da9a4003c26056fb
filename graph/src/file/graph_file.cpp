#include <codegraph/ir/graph_file.hpp>

#include "file/contents.hpp"
#include "file/envelope.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view graph_label = "graph";
constexpr std::string_view program_label = "program";
constexpr std::string_view family_label = "family";

}  // namespace

void write_operation(FieldWriter& out, Operation operation) {
  out.text(info(operation.op()).name);
  out.number(static_cast<std::uint64_t>(operation.operands()));
  out.number(static_cast<std::uint64_t>(operation.result()));
}

Operation read_operation(FieldReader& in) {
  const std::string_view name = in.text();
  const OpInfo* const row = find_op(name);
  if (row == nullptr)
    throw Error(fmt::format("it uses the operation '{}', which this codegraph lacks", name));
  const Type operands = in.enumerator(Type::float64, "type");
  return {row->op, operands, in.enumerator(Type::float64, "type")};
}

void write_sites(FieldWriter& out, std::span<const GuardSite> sites,
                 std::span<const std::string> locations) {
  out.number(sites.size());
  for (std::size_t at = 0; at < sites.size(); ++at) {
    out.number(static_cast<std::uint64_t>(sites[at].cause));
    out.text(locations[at]);
  }
}

std::vector<GuardSite> read_sites(FieldReader& in) {
  std::vector<GuardSite> sites;
  for (std::size_t left = in.count(); left > 0; --left) {
    sites.push_back({.cause = in.enumerator(Cause::division_or_index, "cause of a guard"),
                     .location = std::string(in.text())});
  }
  return sites;
}

std::vector<Bytes> encode(const GraphData& graph, std::span<const std::string> locations) {
  FieldWriter out = open_envelope(graph_label);
  write_graph(out, graph, locations);
  return seal(std::move(out));
}

std::vector<Bytes> encode(const ProgramData& program, std::span<const std::string> locations) {
  FieldWriter out = open_envelope(program_label);
  write_program(out, program, locations);
  return seal(std::move(out));
}

std::vector<Bytes> encode(const FamilyData& family, std::span<const std::string> locations) {
  FieldWriter out = open_envelope(family_label);
  write_family(out, family, locations);
  return seal(std::move(out));
}

std::variant<Graph, Program, Family> decode(std::string_view file) {
  Unsealed opened = unseal(file);
  const auto whole = [&](auto data) {
    if (opened.contents.left() > 0)
      FieldReader::refuse(fmt::format("something follows the {}", opened.label));
    return data;
  };
  if (opened.label == graph_label) return Graph(whole(read_graph(opened.contents, opened.version)));
  try {
    if (opened.label == program_label) return Program(whole(read_program(opened.contents)));
    if (opened.label == family_label) return Family(whole(read_family(opened.contents)));
  } catch (const std::overflow_error& error) {
    FieldReader::refuse(error.what());
  }
  throw Error(fmt::format("it holds a '{}', not a graph, a program or a family", opened.label));
}

}  // namespace codegraph::detail
