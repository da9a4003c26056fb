// Each parser, given any bytes, with whatever a user would do next.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fuzz {

struct Parser {
  std::string_view name;

  /// Returns whether the file was accepted. It throws only if it finds a fault: a refusal that is
  /// no plain `Error`, or a promise broken by what was accepted.
  bool (*accepts)(std::string_view file);
};

std::span<const Parser> parsers();

/// The one that runs the programs that are loaded.
inline std::string backend = "interpreter";

}  // namespace fuzz
