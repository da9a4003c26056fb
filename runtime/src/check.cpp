#include <codegraph/check.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>

#include "check_call.hpp"
#include "host_instances.hpp"

namespace codegraph {
namespace detail {
namespace {

/// A call's arguments, with copies of those that it writes.
struct Copies {
  explicit Copies(std::span<const Example* const> examples) {
    for (const Example* example : examples) {
      const Argument& argument = example->argument;
      void* data = const_cast<void*>(example->elements);
      if (argument.is_written()) {
        const auto* bytes = static_cast<const std::byte*>(data);
        data = written.emplace_back(bytes, bytes + argument.size * size_of(argument.type)).data();
      }
      passed.push_back({.data = data,
                        .size = argument.size,
                        .scalar = example->scalar,
                        .type = argument.type,
                        .is_scalar = argument.role == Role::scalar,
                        .is_const = !argument.is_written()});
    }
  }

  std::vector<std::vector<std::byte>> written;
  std::vector<Passed> passed;
};

void compare(const Argument& argument, const void* results, const void* expected,
             Comparison& found) {
  const auto number = [&](Bits bits) {
    return from_bits<double>(convert(bits, argument.type, Type::float64));
  };
  double largest = 0;
  double difference = 0;
  for (std::size_t at = 0; at < argument.size; ++at) {
    const Bits ours = read_element(argument.type, results, at);
    const Bits theirs = read_element(argument.type, expected, at);
    const double a = number(ours);
    const double b = number(theirs);
    if (std::isfinite(b)) largest = std::max(largest, std::abs(b));
    if (ours == theirs || (std::isnan(a) && std::isnan(b))) continue;
    const bool is_rounding = is_real(argument.type) && std::isfinite(a) && std::isfinite(b);
    difference = is_rounding ? std::max(difference, std::abs(a - b))
                             : std::numeric_limits<double>::infinity();
    if (found.differing++ > 0) continue;
    found.first_difference =
        fmt::format("element {} of '{}' is {}, but the body gives {}", at, argument.name,
                    format_value(argument.type, ours), format_value(argument.type, theirs));
  }
  found.elements += argument.size;
  if (difference > 0) found.error = std::max(found.error, difference / largest);
}

}  // namespace

Comparison check(const Function& function, const ErasedBody& body,
                 std::span<const Example* const> examples) {
  Copies ours(examples);
  call(function.state(), 1, ours.passed);

  std::vector<Argument> arguments;
  for (const Example* example : examples) arguments.push_back(example->argument);
  Copies theirs(examples);
  check_call(arguments, theirs.passed, 1);
  finish_on_host(body, arguments, {theirs.passed, 1}, std::array{Failure{}}, false);

  const StandardArithmetic arithmetic;
  Comparison found;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at].is_written())
      compare(arguments[at], ours.passed[at].data, theirs.passed[at].data, found);
  }
  return found;
}

}  // namespace detail

std::ostream& operator<<(std::ostream& stream, const Comparison& comparison) {
  if (comparison)
    return stream << fmt::format("all {} elements have the body's bits", comparison.elements);
  return stream << fmt::format("{} of {} elements differ, by at most {:.2g} of the largest: {}",
                               comparison.differing, comparison.elements, comparison.error,
                               comparison.first_difference);
}

}  // namespace codegraph
