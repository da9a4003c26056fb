// The arrays of a call, from the command line's files and values or else at random.
#pragma once

#include <codegraph/array_streams.hpp>
#include <codegraph/function.hpp>

#include "commands.hpp"

namespace codegraph::cli {

struct Batch {
  std::size_t count = 0;
  std::vector<DynamicArray> arrays;  ///< One for each argument.
};

/// Where an argument's values come from, if from anywhere.
struct Source {
  std::optional<std::string> file;
  std::optional<ArrayReader> reader;   ///< Of that, once it is open.
  std::optional<DynamicArray> values;  ///< For all instances.
};

/// Where an option's NAME=VALUE names an argument: its place, and the value.
std::pair<std::size_t, std::string> find_argument(std::string_view option,
                                                  const std::string& setting,
                                                  std::span<const Argument> arguments);

/// The inputs of a batch that may be larger than memory. Every one must be given.
class BatchSource {
 public:
  /// If it `is_shared` with other processes, each must be able to read every input.
  BatchSource(const Request& request, std::span<const Argument> arguments, bool is_shared);

  std::size_t count() const { return count_; }

  /// Outputs start as zeros.
  Batch load(Instances instances) const;

 private:
  std::span<const Argument> arguments_;
  std::vector<Source> sources_;
  std::size_t count_;
};

/// Inputs that are not given are random. There are `count` instances unless the request has others.
Batch make_up_batch(const Request& request, std::span<const Argument> arguments, std::size_t count);

/// The most instances, and at least one, whose operations and bytes stay within these.
std::size_t instances_within(std::size_t operations, std::size_t bytes,
                             std::span<const Argument> arguments, std::size_t operations_of_one);

/// Returns the instances that failed a guard.
std::vector<std::size_t> run_batch(const Function& function, Batch& batch);

}  // namespace codegraph::cli
