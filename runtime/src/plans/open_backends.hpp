#pragma once

#include <map>
#include <mutex>

#include "backend.hpp"

namespace codegraph::detail {

/// Back ends by name, each opened once. Any thread may use it.
class OpenBackends {
 public:
  /// Throws as `open_backend` does.
  Backend& get(std::string_view name);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Backend>, std::less<>> opened_;
};

}  // namespace codegraph::detail
