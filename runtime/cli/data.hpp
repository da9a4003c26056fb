// The arrays of a call, from the command line's files and values or else at random.
#pragma once

#include <codegraph/function.hpp>

#include "commands.hpp"

namespace codegraph::cli {

struct Batch {
  std::size_t count = 0;
  std::vector<DynamicArray> arrays;  ///< One for each argument.
};

/// Where an option's NAME=VALUE names an argument: its place, and the value.
std::pair<std::size_t, std::string> find_argument(std::string_view option,
                                                  const std::string& setting,
                                                  std::span<const Argument> arguments);

/// Every input must be given. Outputs start as zeros.
Batch load_batch(const Request& request, std::span<const Argument> arguments);

/// Inputs that are not given are random. There are `count` instances unless the request has others.
Batch make_up_batch(const Request& request, std::span<const Argument> arguments, std::size_t count);

/// The most instances, and at least one, whose operations and bytes stay within these.
std::size_t instances_within(std::size_t operations, std::size_t bytes,
                             std::span<const Argument> arguments, std::size_t operations_of_one);

/// Returns the instances that failed a guard.
std::vector<std::size_t> run_batch(const Function& function, Batch& batch);

}  // namespace codegraph::cli
