#pragma once

#include "device/device.hpp"

namespace codegraph::detail {

/// The `failures` array of a call's launches, with nothing marked.
class DeviceMarks {
 public:
  DeviceMarks(const std::shared_ptr<Device>& device, std::size_t count);

  /// Of such an array, with its list and the address of its alarm.
  static std::size_t bytes_for(std::size_t count);

  void* handle() const { return memory_.handle; }
  std::size_t count() const { return count_; }

  /// For kernels that resume.
  void leave_out_all_but(std::span<const Failure> wanted);

  /// Waits for the launches, and returns the instances that they marked, in order.
  std::vector<Failure> fetch() const;

 private:
  std::size_t list_start() const { return (1 + count_) * sizeof(std::uint32_t); }

  std::size_t count_;
  DeviceMemory memory_;
  std::shared_ptr<volatile std::uint32_t> alarm_;
};

}  // namespace codegraph::detail
