// Plain evaluators of both forms: the definitions that passes and back ends are tested against.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <codegraph/ir/graph_data.hpp>
#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// An argument's memory, for a whole batch.
struct HostArray {
  void* data = nullptr;
  std::size_t instance_stride = 0;
  std::size_t element_stride = 1;

  std::size_t position(std::size_t instance, std::size_t element) const {
    return instance * instance_stride + element * element_stride;
  }
};

/// An instance that a guard failed.
struct Failure {
  std::size_t instance;
  std::uint32_t site;
};

/// Runs one instance. Returns false, having written nothing, if a guard fails or an integer
/// division by zero reaches a guard or an output.
bool evaluate(const GraphData& graph, std::span<const HostArray> arguments, std::size_t instance);

/// Runs `count` instances over the buffers of the arguments, and returns those that failed.
std::vector<Failure> evaluate(const ProgramData& program, std::span<const HostArray> arguments,
                              std::size_t count);

}  // namespace codegraph::detail
