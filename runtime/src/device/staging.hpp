// A driver copies ordinary memory through one pinned buffer on one thread, at a fraction of the
// link's speed. Several threads, each with a buffer and a queue, keep the link busy.
#pragma once

#include "device/device.hpp"

namespace codegraph::detail {

bool is_worth_staging(const Device& device, std::size_t bytes);

/// The threads that keep a link busy with so many bytes.
std::size_t count_copiers(std::size_t bytes);

/// The bytes that one of them best takes at a time, each way.
inline constexpr std::size_t staged_bytes = std::size_t{4} << 20U;

/// A batch with fewer has no copies that could overlap.
inline constexpr std::size_t fewest_streamed_bytes = 2 * staged_bytes;

/// Each follows the device's own work, and waits for the copy. It returns false, having done
/// nothing, if no memory can be pinned.
bool upload_staged(Device& device, DeviceAddress to, const void* from, std::size_t bytes);
bool download_staged(Device& device, DeviceAddress from, void* to, std::size_t bytes);

}  // namespace codegraph::detail
