#pragma once

#include <fmt/format.h>

#include "device/device.hpp"

namespace codegraph::detail {

/// The devices of one driver, each opened once and kept for good.
template <class Kind>
class DeviceList {
 public:
  explicit DeviceList(std::size_t count) : devices_(count) {}

  template <class Open>
  std::shared_ptr<Kind> get(std::size_t number, Open open) {
    if (number >= devices_.size()) {
      throw Error(
          fmt::format("there is no device {}: the machine has {}", number, devices_.size()));
    }
    const std::scoped_lock lock(mutex_);
    if (!devices_[number]) devices_[number] = open();
    return devices_[number];
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Kind>> devices_;
};

}  // namespace codegraph::detail
