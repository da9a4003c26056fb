#pragma once

#include <sys/resource.h>

#include <algorithm>

namespace test {

/// Lowers one of the process's limits, which its children inherit, while it lives.
class ResourceLimit {
 public:
  ResourceLimit(int resource, rlim_t value) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit lower{std::min(before_.rlim_cur, value), before_.rlim_max};
    setrlimit(resource, &lower);
  }
  ~ResourceLimit() { setrlimit(resource_, &before_); }
  ResourceLimit(const ResourceLimit&) = delete;
  ResourceLimit& operator=(const ResourceLimit&) = delete;

 private:
  int resource_;
  rlimit before_{};
};

}  // namespace test
