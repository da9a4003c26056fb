#include "check_call.hpp"

#include <fmt/format.h>
#include <boost/container/small_vector.hpp>

#include <algorithm>

#include <codegraph/ir/semantics.hpp>

#include "device/device.hpp"

namespace codegraph::detail {
namespace {

[[noreturn]] void refuse(const Argument& argument, std::string_view fault) {
  throw Error(fmt::format("argument '{}' {}", argument.name, fault));
}

[[noreturn]] void refuse_size(const Argument& argument, std::size_t size, std::size_t count) {
  if (count == 1 || argument.is_shared()) {
    refuse(argument, fmt::format("has {} elements, but was traced with {}", size, argument.size));
  }
  refuse(argument, fmt::format("has {} elements, but the batch needs {} instances of {}", size,
                               count, argument.size));
}

void check_scalar(const Argument& argument, Passed& passed) {
  if (!passed.is_scalar) refuse(argument, "is a scalar, but was given an array");
  Bits value = passed.scalar;
  if (passed.type != argument.type) {
    const StandardArithmetic arithmetic;
    value = convert(value, passed.type, argument.type);
  }
  passed.type = argument.type;
  passed.data = &passed.scalar;
  write_element(argument.type, passed.data, 0, value);
}

void check_array(const Argument& argument, const Passed& passed, std::size_t count) {
  if (passed.is_scalar) refuse(argument, "is an array, but was given a scalar");
  if (passed.type != argument.type) {
    refuse(argument, fmt::format("has elements of type {}, but was traced with {}",
                                 name_of(passed.type), name_of(argument.type)));
  }
  std::size_t needed = 0;
  if (__builtin_mul_overflow(argument.size, argument.is_shared() ? 1 : count, &needed) ||
      passed.size != needed) {
    refuse_size(argument, passed.size, count);
  }
  if (passed.is_const && argument.is_written())
    refuse(argument, "is written, but was given as const");
}

/// The addresses that an argument takes.
struct Extent {
  std::uintptr_t begin;
  std::uintptr_t end;
  std::size_t argument;
};

void check_overlaps(std::span<const Argument> arguments, std::span<const Passed> passed) {
  boost::container::small_vector<Extent, 16> extents;
  for (std::size_t at = 0; at < passed.size(); ++at) {
    const auto [begin, end] = addresses_of(passed[at]);
    if (begin != end) extents.push_back({begin, end, at});
  }
  std::ranges::sort(extents, {}, &Extent::begin);

  // Of those so far, the one that reaches furthest, and the written one that does.
  const Extent* any = nullptr;
  const Extent* written = nullptr;
  for (const Extent& extent : extents) {
    const bool is_written = arguments[extent.argument].is_written();
    const Extent* other = is_written ? any : written;
    if (other != nullptr && other->end > extent.begin) {
      const auto [first, second] = std::minmax(other->argument, extent.argument);
      throw Error(fmt::format("arguments '{}' and '{}' overlap, and one of them is written",
                              arguments[first].name, arguments[second].name));
    }
    if (any == nullptr || extent.end > any->end) any = &extent;
    if (is_written) written = &extent;
  }
}

}  // namespace

AddressRange addresses_of(const Passed& array) {
  if (array.is_scalar || array.size == 0) return {};
  // CUDA's pointers share the host's address space, and so do OpenCL's handles, as mere names.
  const auto begin =
      reinterpret_cast<std::uintptr_t>(array.memory ? array.memory->handle : array.data);
  const bool is_name = array.memory && !array.memory->device->has_addresses();
  return {begin, begin + (is_name ? 1 : array.size * size_of(array.type))};
}

std::vector<Passed> pass_arrays(std::span<const Argument> arguments,
                                std::span<DynamicArray> arrays) {
  std::vector<Passed> all;
  for (DynamicArray& array : arrays) {
    Passed passed{.data = array.bytes().data(), .size = array.size(), .type = array.type()};
    passed.is_scalar = all.size() < arguments.size() &&
                       arguments[all.size()].role == Role::scalar && passed.size == 1;
    if (passed.is_scalar) passed.scalar = read_element(passed.type, passed.data, 0);
    all.push_back(passed);
  }
  return all;
}

void check_call(std::span<const Argument> arguments, std::span<Passed> passed, std::size_t count) {
  if (passed.size() != arguments.size()) {
    std::vector<std::string_view> names;
    for (const Argument& argument : arguments) names.emplace_back(argument.name);
    throw Error(fmt::format("the function takes {} arguments ({}), but was given {}",
                            arguments.size(), fmt::join(names, ", "), passed.size()));
  }
  for (std::size_t at = 0; at < passed.size(); ++at) {
    const Argument& argument = arguments[at];
    if (passed[at].is_planar && argument.is_shared()) {
      refuse(argument, "is a param, which all instances share, so it cannot be planar");
    }
    if (argument.role == Role::scalar) {
      check_scalar(argument, passed[at]);
    } else {
      check_array(argument, passed[at], count);
    }
  }
  check_overlaps(arguments, passed);
}

}  // namespace codegraph::detail
