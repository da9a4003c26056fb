// A module's source in its two parts, so that several sets of kernels can share their definitions.
#pragma once

#include <codegraph/codegen/generate.hpp>

#include "writer.hpp"

namespace codegraph::detail {

/// What some kernels use, and so what must be defined before them.
struct Needs {
  std::string text;  ///< Of the kernels.
  std::set<std::pair<Op, Type>> functions;
  bool has_float64 = false;
  bool has_guards = false;
  bool has_tiles = false;  ///< On a CPU.

  bool uses(std::string_view word) const { return text.find(word) != std::string::npos; }
};

struct Kernels {
  Module module;  ///< Its source has only the kernels.
  IdVector<BufferId, std::string> names;
};

/// Adds what they use to `needs`.
Kernels print_kernels(const ProgramData& program, const Target& target, const Settings& settings,
                      const CallShape& shape, Needs& needs);

void print_types(const Needs& needs, Writer& out);
void print_definitions(const Target& target, const Needs& needs, Writer& out);

}  // namespace codegraph::detail
