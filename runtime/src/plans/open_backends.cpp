#include "plans/open_backends.hpp"

namespace codegraph::detail {

Backend& OpenBackends::get(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  auto found = opened_.find(name);
  if (found == opened_.end()) found = opened_.emplace(name, open_backend(name)).first;
  return *found->second;
}

}  // namespace codegraph::detail
