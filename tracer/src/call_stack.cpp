#include "call_stack.hpp"

#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace codegraph::detail {
namespace {

/// Finds the executable or library that holds a call, and makes its address relative to that. One
/// byte back from where it returns to is inside the call, and so on its line.
CodeAddress locate(const void* return_address) {
  CodeAddress place{.offset = reinterpret_cast<std::uintptr_t>(return_address) - 1};
  const auto search = [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
    CodeAddress& found = *static_cast<CodeAddress*>(data);
    const std::uintptr_t relative = found.offset - module->dlpi_addr;
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || relative - segment.p_vaddr >= segment.p_memsz) continue;
      std::error_code unknown;
      const char* name = *module->dlpi_name == '\0' ? "/proc/self/exe" : module->dlpi_name;
      found = {std::filesystem::canonical(name, unknown), relative};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(search, &place);
  return place;
}

}  // namespace

std::vector<CodeAddress> calls_from(const void* address) {
  std::array<void*, 16> stack{};
  const std::span<void* const> frames(
      stack.data(), static_cast<std::size_t>(backtrace(stack.data(), stack.size())));
  std::vector<CodeAddress> calls{locate(address)};
  const std::span<void* const> rest(std::ranges::find(frames, address), frames.end());
  for (std::size_t at = 1; at < rest.size(); ++at) calls.push_back(locate(rest[at]));
  return calls;
}

}  // namespace codegraph::detail
