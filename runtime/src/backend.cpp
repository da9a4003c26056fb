#include "backend.hpp"

#include <fmt/format.h>

#include <charconv>

#include <codegraph/backends.hpp>
#include <codegraph/ir/text.hpp>
#include <codegraph/skeletons/call.hpp>

#include "cpu/cpu_backend.hpp"
#include "cuda/cuda_device.hpp"
#include "opencl/opencl_device.hpp"

namespace codegraph {
namespace detail {
namespace {

struct Kind {
  std::string_view name;
  bool has_devices;
  std::shared_ptr<Backend> (*open)(std::size_t number);
};

constexpr std::array<Kind, 5> kinds{{
    {"interpreter", false, [](std::size_t) { return open_interpreter(); }},
    {"serial", false, [](std::size_t) { return open_cpu(false); }},
    {"openmp", false, [](std::size_t) { return open_cpu(true); }},
    {"cuda", true,
     [](std::size_t number) -> std::shared_ptr<Backend> { return open_cuda(number); }},
    {"opencl", true,
     [](std::size_t number) -> std::shared_ptr<Backend> { return open_opencl(number); }},
}};

std::optional<std::size_t> parse_number(std::string_view text) {
  std::size_t number = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// The kind, and the number of its device.
std::pair<const Kind*, std::size_t> parse_name(std::string_view name) {
  const std::size_t colon = name.find(':');
  const bool names_device = colon != std::string_view::npos;
  const std::optional<std::size_t> number = names_device ? parse_number(name.substr(colon + 1)) : 0;
  for (const Kind& kind : kinds) {
    if (kind.name == name.substr(0, colon) && number && (!names_device || kind.has_devices))
      return {&kind, *number};
  }
  throw Error(fmt::format(
      "there is no back end '{}': use auto, interpreter, serial, openmp, cuda or opencl, the last "
      "two with an optional device, as in cuda:1",
      printable(name)));
}

}  // namespace

void check_variant_name(std::string_view name) { parse_name(name); }

std::shared_ptr<Backend> open_backend(std::string_view name) {
  const auto [kind, number] = parse_name(name);
  try {
    return kind->open(number);
  } catch (const Error& error) {
    throw Error(fmt::format("the back end '{}' is not available: {}", name, error.what()));
  }
}

std::vector<std::shared_ptr<Backend>> open_backends(std::vector<std::string> names) {
  for (const BackendStatus& status : names.empty() ? backends() : std::vector<BackendStatus>()) {
    if (status.available && status.name != "interpreter") names.push_back(status.name);
  }
  std::vector<std::shared_ptr<Backend>> all;
  for (const std::string& name : names) {
    std::shared_ptr<Backend> backend = open_backend(name);
    if (std::ranges::none_of(all, [&](const auto& one) { return one->name == backend->name; }))
      all.push_back(std::move(backend));
  }
  return all;
}

}  // namespace detail

void check_backend_name(std::string_view name) {
  if (name != "auto") detail::parse_name(name);
}

std::vector<BackendStatus> backends() {
  std::vector<BackendStatus> all;
  for (const detail::Kind& kind : detail::kinds) {
    for (std::size_t number = 0; number == 0 || kind.has_devices; ++number) {
      try {
        const std::shared_ptr<detail::Backend> backend = kind.open(number);
        const detail::Device* device = backend->as_device();
        all.push_back(
            {backend->name, true, backend->description, device != nullptr && device->is_gpu()});
      } catch (const Error& error) {
        if (number == 0) all.push_back({std::string(kind.name), false, error.what()});
        break;
      }
    }
  }
  return all;
}

}  // namespace codegraph
