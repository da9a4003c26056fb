#include "backend.hpp"

#include <fmt/format.h>

#include <charconv>

#include <codegraph/backends.hpp>
#include <codegraph/ir/text.hpp>
#include <codegraph/skeletons/call.hpp>

#include "cpu/cpu_backend.hpp"
#include "cuda/cuda_device.hpp"
#include "host_calls/itinerant.hpp"
#include "opencl/opencl_device.hpp"
#include "splits/split.hpp"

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

/// A kind, and the number of its device; or none, for all of them.
struct Named {
  const Kind* kind;
  std::optional<std::size_t> number;
};

std::vector<std::string_view> cut_at(char separator, std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<Named> parse_name(std::string_view name) {
  const auto refuse = [&] {
    throw Error(fmt::format(
        "there is no back end '{}': use auto, interpreter, serial, openmp, cuda or opencl, the "
        "last two with an optional device, as in cuda:1; or several, as in cuda:0,1, opencl:all or "
        "cuda+openmp",
        printable(name)));
  };
  std::vector<Named> all;
  for (const std::string_view part : cut_at('+', name)) {
    const std::vector<std::string_view> sides = cut_at(':', part);
    const auto* kind = std::ranges::find(kinds, sides.front(), &Kind::name);
    if (kind == kinds.end() || sides.size() > (kind->has_devices ? 2 : 1)) refuse();
    for (const std::string_view device : cut_at(',', sides.size() == 2 ? sides.back() : "0")) {
      const Named one{kind, parse_number(device)};
      if (!one.number && device != "all") refuse();
      for (const Named& other : all) {
        if (other.kind == kind && (!one.number || !other.number || other.number == one.number))
          throw Error(fmt::format("the back end '{}' names a device twice", name));
      }
      all.push_back(one);
    }
  }
  return all;
}

/// Throws the reason why there is no first.
void open_all(const Kind& kind, std::vector<std::shared_ptr<Backend>>& opened) {
  for (std::size_t number = 0; number == 0 || kind.has_devices; ++number) {
    try {
      opened.push_back(kind.open(number));
    } catch (const Error&) {
      if (number == 0) throw;
      return;
    }
  }
}

}  // namespace

bool Backend::includes(std::string_view other) const {
  return name == other ||
         std::ranges::any_of(members(), [&](const auto& member) { return member->name == other; });
}

void check_variant_name(std::string_view name) {
  const std::vector<Named> named = parse_name(name);
  if (named.size() > 1 || !named.front().number)
    throw Error(fmt::format("a variant is for one back end, but '{}' names several", name));
}

std::shared_ptr<Backend> open_backend(std::string_view name) {
  std::vector<std::shared_ptr<Backend>> opened;
  for (const auto [kind, number] : parse_name(name)) {
    try {
      if (number) {
        opened.push_back(kind->open(*number));
      } else {
        open_all(*kind, opened);
      }
    } catch (const Error& error) {
      throw Error(fmt::format("the back end '{}' is not available: {}", name, error.what()));
    }
  }
  return opened.size() == 1 ? opened.front() : make_split(std::string(name), std::move(opened));
}

std::optional<std::string> explain_if_too_long(const ProgramData& program, const Backend& backend) {
  const std::size_t length = length_of(program);
  if (length <= backend.most_statements()) return std::nullopt;
  return fmt::format(
      "interpreted, not run on {}: the trace has too little repetition, and its code would be {} "
      "statements long, past the {} that compile in a reasonable time",
      backend.name, length, backend.most_statements());
}

std::unique_ptr<Executable> build_on(Backend& backend, const Program& program,
                                     const Settings& settings, const CallShape& shape) {
  return program.data().itinerary && backend.members().empty()
             ? build_itinerary(backend, program, settings, shape)
             : backend.build(program, settings, shape);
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
    std::vector<std::shared_ptr<detail::Backend>> opened;
    try {
      detail::open_all(kind, opened);
    } catch (const Error& error) {
      all.push_back({std::string(kind.name), false, error.what()});
    }
    for (const std::shared_ptr<detail::Backend>& backend : opened) {
      const detail::Device* device = backend->as_device();
      all.push_back(
          {backend->name, true, backend->description, device != nullptr && device->is_gpu()});
    }
  }
  return all;
}

}  // namespace codegraph
