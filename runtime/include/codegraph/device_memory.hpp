// What crosses to and from the devices, and how much of their memory codegraph takes.
#pragma once

#include <cstddef>
#include <string_view>

namespace codegraph {

/// Bytes that have been copied between the host and devices.
struct Transfers {
  std::size_t to_device = 0;
  std::size_t to_host = 0;

  friend Transfers operator-(const Transfers& later, const Transfers& earlier) {
    return {later.to_device - earlier.to_device, later.to_host - earlier.to_host};
  }
  friend bool operator==(const Transfers&, const Transfers&) = default;
};

/// All that this process has copied so far, but for the scalars that a launch carries.
Transfers transfers();

/// In bytes.
struct MemoryUse {
  std::size_t in_use = 0;  ///< By containers, views, tables and temporaries.
  std::size_t pooled = 0;  ///< Kept for the next to need it.
  std::size_t limit = 0;   ///< Of those together. It starts as all that the device has.
};

/// Of the device of a back end, such as "cuda".
MemoryUse memory_use(std::string_view backend);

/// Empties the pool and evicts containers, as far as it can, to come within a new limit. A call
/// that needs more then runs in pieces. If several devices are named, each has this limit.
void set_memory_limit(std::string_view backend, std::size_t bytes);

}  // namespace codegraph
