// Graphs, programs and families as the bytes of .cgraph files. docs/formats.md has the format.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <codegraph/ir/family_data.hpp>

namespace codegraph::detail {

/// The file, in pieces. An address means nothing once its program is rebuilt, so each site is
/// stored as its entry of `locations`.
std::vector<Bytes> encode(const GraphData& graph, std::span<const std::string> locations);
std::vector<Bytes> encode(const ProgramData& program, std::span<const std::string> locations);
std::vector<Bytes> encode(const FamilyData& family, std::span<const std::string> locations);

bool has_cgraph_signature(std::string_view file);

/// Gives one that verifies, or throws an `Error` that says what is wrong with the file.
std::variant<Graph, Program, Family> decode(std::string_view file);

}  // namespace codegraph::detail
