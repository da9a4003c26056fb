// From a program to sources that build and run with nothing of codegraph.
#pragma once

#include <map>

#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/family_data.hpp>

namespace codegraph::detail {

struct Emission {
  const ProgramData& program;
  const FamilyData* family;  ///< Whose program it is, if it is open.
  Language language;
  std::string name;
  Settings settings;
  std::vector<std::string> failures;  ///< What to say where each site's guard fails.
};

/// Throws `Error` unless it can be a function's in both C and C++, which a taken one cannot.
void check_name(const std::string& name, bool is_taken);

/// Each file's text, by its name. Nothing in them depends on this machine. Throws `Error` if the
/// code would be too long to compile.
std::map<std::string, std::string> emit_files(const Emission& emission);

}  // namespace codegraph::detail
