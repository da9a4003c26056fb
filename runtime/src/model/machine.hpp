// The profile that this machine goes by.
#pragma once

#include "model/profile_data.hpp"

namespace codegraph::detail {

class Device;

/// The text of each file in `runtime/profiles`, by its name.
std::span<const std::pair<std::string_view, std::string_view>> shipped_profiles();

/// The one that `CODEGRAPH_PROFILE` names or `calibrate` kept, if any. Throws `Error` if it cannot
/// be read. A file is read again only once it has changed.
std::optional<Profile> find_measured_profile();

/// An H100's host, with this machine's cores and vectors. It has no GPU, and starts no driver.
Profile guess_profile();

/// An H100, with this device's multiprocessors and memory.
DeviceProfile guess_gpu(Device& gpu);

}  // namespace codegraph::detail
