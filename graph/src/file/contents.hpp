// What is inside a file's envelope. Whatever is read has been verified.
#pragma once

#include <codegraph/ir/family_data.hpp>

#include "file/fields.hpp"

namespace codegraph::detail {

/// By name, so that `Op` may be renumbered.
void write_operation(FieldWriter& out, Operation operation);
Operation read_operation(FieldReader& in);

void write_sites(FieldWriter& out, std::span<const GuardSite> sites,
                 std::span<const std::string> locations);
std::vector<GuardSite> read_sites(FieldReader& in);

void write_graph(FieldWriter& out, const GraphData& graph, std::span<const std::string> locations);
GraphData read_graph(FieldReader& in, std::uint64_t version);

void write_program(FieldWriter& out, const ProgramData& program,
                   std::span<const std::string> locations);
ProgramData read_program(FieldReader& in);

void write_family(FieldWriter& out, const FamilyData& family,
                  std::span<const std::string> locations);
FamilyData read_family(FieldReader& in);

/// Throw `Error` unless what was read is as sound as what lowering makes: no index leaves its
/// buffer, and nothing that a back end relies on is missing.
void verify_loaded(const ProgramData& program);
void verify_loaded(const FamilyData& family);

}  // namespace codegraph::detail
