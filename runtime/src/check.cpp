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

void compare(const Argument& argument, std::size_t count, const void* results, const void* expected,
             std::string_view reference, Comparison& found) {
  const auto number = [&](Bits bits) {
    return from_bits<double>(convert(bits, argument.type, Type::float64));
  };
  double largest = 0;
  double difference = 0;
  for (std::size_t at = 0; at < count * argument.size; ++at) {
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
    found.first_difference = fmt::format(
        "element {} of '{}'{} is {}, but the {} gives {}", at % argument.size, argument.name,
        count == 1 ? "" : fmt::format(" in instance {}", at / argument.size),
        format_value(argument.type, ours), reference, format_value(argument.type, theirs));
  }
  found.elements += count * argument.size;
  if (difference > 0) found.error = std::max(found.error, difference / largest);
}

}  // namespace

Comparison check(const Function& function, const ErasedBody& body,
                 std::span<const Example* const> examples) {
  Copies ours(examples);
  call(function.state(), {0, 1}, ours.passed);

  std::vector<Argument> arguments;
  for (const Example* example : examples) arguments.push_back(example->argument);
  Copies theirs(examples);
  check_call(arguments, theirs.passed, 1);
  finish_on_host(body, arguments, {theirs.passed, 1}, std::array{Failure{}}, false);

  const StandardArithmetic arithmetic;
  Comparison found;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at].is_written())
      compare(arguments[at], 1, ours.passed[at].data, theirs.passed[at].data, "body", found);
  }
  return found;
}

}  // namespace detail

std::vector<std::size_t> evaluate(const Graph& graph, std::size_t count,
                                  std::span<DynamicArray> arguments) {
  std::vector<detail::Passed> passed = detail::pass_arrays(graph.arguments(), arguments);
  detail::check_call(graph.arguments(), passed, count);
  std::vector<detail::HostArray> arrays;
  for (const Argument& argument : graph.arguments())
    arrays.push_back({passed[arrays.size()].data, argument.is_shared() ? 0 : argument.size});
  std::vector<std::size_t> failed;
  for (std::size_t instance = 0; instance < count; ++instance) {
    if (!detail::evaluate(graph.data(), arrays, instance)) failed.push_back(instance);
  }
  return failed;
}

Comparison compare(std::span<const Argument> arguments, std::span<const DynamicArray> results,
                   std::span<const DynamicArray> expected) {
  if (results.size() != arguments.size() || expected.size() != arguments.size())
    throw Error("a comparison needs two arrays for each argument");
  const detail::StandardArithmetic arithmetic;
  Comparison found;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    if (!argument.is_written()) continue;
    const std::size_t count = expected[at].rows();
    for (const DynamicArray* array : {&results[at], &expected[at]}) {
      if (array->type() != argument.type || array->size() != count * argument.size)
        throw Error(fmt::format("an array for '{}' has another type or size", argument.name));
    }
    detail::compare(argument, count, results[at].bytes().data(), expected[at].bytes().data(),
                    "reference", found);
  }
  return found;
}

double usual_tolerance(const Program& program, Math math) {
  using namespace detail;
  const auto is_approximate = [](const Kernel& kernel) {
    return contains<Compute>(kernel, kernel.body,
                             [](const Compute& one) { return info(one.operation.op()).ulp > 0; });
  };
  if (math == Math::exact && std::ranges::none_of(program.data().kernels(), is_approximate))
    return 0;
  return uses_type(program.data(), Type::float32) ? 1e-3 : 1e-9;
}

std::ostream& operator<<(std::ostream& stream, const Comparison& comparison) {
  if (comparison)
    return stream << fmt::format("all {} elements have the body's bits", comparison.elements);
  return stream << fmt::format("{} of {} elements differ, by at most {:.2g} of the largest: {}",
                               comparison.differing, comparison.elements, comparison.error,
                               comparison.first_difference);
}

}  // namespace codegraph
