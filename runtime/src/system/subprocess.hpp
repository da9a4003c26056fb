#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace codegraph::detail {

struct Finished {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error.
};

/// The path of a program, as a shell would find it.
std::optional<std::string> find_program(std::string_view name);

/// Runs the program at the path `command[0]`, with no shell, and waits for it.
Finished run_program(const std::vector<std::string>& command);

}  // namespace codegraph::detail
