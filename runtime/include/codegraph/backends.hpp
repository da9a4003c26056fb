#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace codegraph {

/// A back end, and whether this machine has it.
struct BackendStatus {
  std::string name;  ///< For `Options::backend`.
  bool available = false;
  std::string description;  ///< Its device or compiler, or else why it is absent.
  bool is_gpu = false;
};

/// Every back end, with an entry for each further device that one has. This starts the drivers.
std::vector<BackendStatus> backends();

/// Throws `Error` unless `Options::backend` could have this name. The back end need not be here.
void check_backend_name(std::string_view name);

}  // namespace codegraph
