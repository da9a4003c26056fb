// The part of OpenCL 1.2 that we use. Its loader is opened at run time, so neither building nor
// starting codegraph needs OpenCL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "system/process_state.hpp"

namespace codegraph::detail::opencl {

using Result = std::int32_t;
using Flags = std::uint64_t;
using Platform = struct OpaquePlatform*;
using DeviceId = struct OpaqueDevice*;
using Context = struct OpaqueContext*;
using Queue = struct OpaqueQueue*;
using Library = struct OpaqueProgram*;
using Entry = struct OpaqueKernel*;

/// What can be asked of a device or a program.
enum class Query : std::uint32_t {  // NOLINT(performance-enum-size)
  device_type = 0x1000,
  compute_units = 0x1002,
  largest_block = 0x1004,
  largest_allocation = 0x1010,
  float32_features = 0x101B,
  global_memory = 0x101F,
  local_memory = 0x1023,
  device_name = 0x102B,
  driver_version = 0x102D,
  device_version = 0x102F,
  float64_features = 0x1032,
  binary_sizes = 0x1165,
  binaries = 0x1166,
  build_log = 0x1183
};

inline constexpr Result allocation_failure = -4;
inline constexpr Flags cpu_device = 1U << 1U;
inline constexpr Flags read_write = 1U << 0U;
inline constexpr Flags in_host_memory = 1U << 4U;
inline constexpr Flags maps_to_read_and_write = 3;

// Of `Query::float32_features`:
inline constexpr Flags has_subnormals = 1U << 0U;
inline constexpr Flags has_infinity_and_nan = 1U << 1U;
inline constexpr Flags rounds_to_nearest = 1U << 2U;
inline constexpr Flags divides_exactly = 1U << 7U;

/// The parameters that are `void*` here, for callbacks and events, are always null.
struct Loader {
  Result (*platforms)(std::uint32_t, Platform*, std::uint32_t*);
  Result (*devices)(Platform, Flags, std::uint32_t, DeviceId*, std::uint32_t*);
  Result (*device_info)(DeviceId, Query, std::size_t, void*, std::size_t*);
  Context (*create_context)(void*, std::uint32_t, const DeviceId*, void*, void*, Result*);
  Queue (*create_queue)(Context, DeviceId, Flags, Result*);
  Result (*release_queue)(Queue);
  void* (*allocate)(Context, Flags, std::size_t, void*, Result*);
  Result (*release)(void*);
  Result (*upload)(Queue, void*, std::uint32_t, std::size_t, std::size_t, const void*,
                   std::uint32_t, void*, void*);
  Result (*download)(Queue, void*, std::uint32_t, std::size_t, std::size_t, void*, std::uint32_t,
                     void*, void*);
  Result (*copy)(Queue, void*, void*, std::size_t, std::size_t, std::size_t, std::uint32_t, void*,
                 void*);
  Result (*fill)(Queue, void*, const void*, std::size_t, std::size_t, std::size_t, std::uint32_t,
                 void*, void*);
  void* (*map)(Queue, void*, std::uint32_t, Flags, std::size_t, std::size_t, std::uint32_t, void*,
               void*, Result*);
  Result (*unmap)(Queue, void*, void*, std::uint32_t, void*, void*);
  Result (*flush)(Queue);
  Result (*finish)(Queue);
  Library (*from_source)(Context, std::uint32_t, const char* const*, const std::size_t*, Result*);
  Library (*from_binary)(Context, std::uint32_t, const DeviceId*, const std::size_t*,
                         const char* const*, Result*, Result*);
  Result (*build)(Library, std::uint32_t, const DeviceId*, const char*, void*, void*);
  Result (*build_info)(Library, DeviceId, Query, std::size_t, void*, std::size_t*);
  Result (*library_info)(Library, Query, std::size_t, void*, std::size_t*);
  Result (*release_library)(Library);
  Entry (*create_entry)(Library, const char*, Result*);
  Result (*release_entry)(Entry);
  Result (*set_parameter)(Entry, std::uint32_t, std::size_t, const void*);
  Result (*launch)(Queue, Entry, std::uint32_t, const std::size_t*, const std::size_t*,
                   const std::size_t*, std::uint32_t, void*, void*);

  const DriverLife* life;
};

/// Opens the loader, or throws an `Error` that says why it cannot.
const Loader& loader();

/// The same, once it is sure that the drivers can still be called.
const Loader& live_loader();

/// Throws an `Error` that names what was being done, unless `result` is success.
void check(Result result, const char* doing);

/// Those of every platform, CPUs last.
std::vector<DeviceId> list_devices();

/// 0 if the device does not say.
std::uint64_t number_of(DeviceId device, Query query);

std::string text_of(DeviceId device, Query query);

/// The text that `ask(size, buffer, size_needed)` gives.
template <class Ask>
std::string fetch_text(Ask ask) {
  std::size_t size = 0;
  ask(0, nullptr, &size);
  std::string text(size, '\0');
  ask(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace codegraph::detail::opencl
