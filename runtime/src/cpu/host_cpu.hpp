#pragma once

#include <string>
#include <vector>

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// The processor that this process runs on.
struct HostCpu {
  std::string model;
  std::string identity;  ///< Differs between any two on which `-march=native` might.
  Target target;
  std::vector<std::string> flags;  ///< For the compiler, to use all of it.
};

const HostCpu& host_cpu();

}  // namespace codegraph::detail
