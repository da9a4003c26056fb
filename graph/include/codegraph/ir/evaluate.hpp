// Plain evaluators of both forms: the definitions that passes and back ends are tested against.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <codegraph/ir/graph_data.hpp>
#include <codegraph/ir/journal.hpp>
#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// An argument's memory, for a whole batch.
struct HostArray {
  void* data = nullptr;
  std::size_t instance_stride = 0;
  std::size_t element_stride = 1;

  /// Of an open array: gives an element, which must exist.
  const std::function<Bits(std::size_t)>* open = nullptr;

  std::size_t position(std::size_t instance, std::size_t element) const {
    return instance * instance_stride + element * element_stride;
  }
};

/// An instance that a guard failed.
struct Failure {
  std::size_t instance;
  std::uint32_t site;
};

/// Computes the nodes of a graph, which may still be growing, for one instance.
class GraphEvaluator {
 public:
  struct Result {
    Bits bits = 0;
    bool is_defined = true;
  };

  GraphEvaluator(const GraphData& graph, std::span<const HostArray> arguments, std::size_t instance,
                 const CallContext& context = {})
      : graph_(graph), arguments_(arguments), instance_(instance), asker_(context, instance) {}

  /// Goes on to `end`, which is in no region. Returns false, and stops, if the instance fails.
  bool run_to(std::size_t end);

  Result result_of(Ref ref) const;

 private:
  struct Region {
    std::size_t start;
    std::size_t first_change;
  };

  Result compute(std::size_t node) const;
  std::size_t follow_mark(std::size_t node);
  bool make_request(std::size_t node);

  const GraphData& graph_;
  std::span<const HostArray> arguments_;
  std::size_t instance_;
  Asker asker_;
  std::vector<Bits> replies_;  ///< A `call` that was made has the place of its first, plus one.
  std::size_t next_ = 0;
  std::vector<Result> nodes_;
  std::vector<Region> open_;
  std::vector<std::pair<Ref, Result>> changes_;  ///< That variables await at the ends of trips.
};

/// Runs one instance. Returns false, having written nothing, if a guard fails or an undefined value
/// reaches a guard or an output.
bool evaluate(const GraphData& graph, std::span<const HostArray> arguments, std::size_t instance,
              const CallContext& context = {});

/// Runs `count` instances over the buffers of the arguments, or else `only` some of them, and
/// returns those that failed. `first` is the number of the first.
std::vector<Failure> evaluate(const ProgramData& program, std::span<const HostArray> arguments,
                              std::size_t count, std::span<const Failure> only = {},
                              std::size_t first = 0);

}  // namespace codegraph::detail
