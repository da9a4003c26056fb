#pragma once

#include <list>

#include "device/device.hpp"

namespace codegraph::detail {

/// Runs a call on a device: copies in the arrays that are on the host, launches, and copies back.
class DeviceExecutable : public Executable {
 public:
  DeviceExecutable(std::shared_ptr<Device> device, const ProgramData& program, Module generated,
                   std::unique_ptr<DeviceKernels> kernels, bool was_cached);

  std::vector<Failure> run(const Call& call) const override;

 private:
  void launch(const Call& call, std::size_t number, std::span<void* const> handles,
              void* failures) const;
  std::vector<Failure> fetch_failures(void* failures, std::size_t count) const;

  std::shared_ptr<Device> device_;
  std::unique_ptr<DeviceKernels> kernels_;
  std::list<DeviceMemory> tables_;
  std::vector<void*> table_handles_;  ///< By buffer; null for the others.
  std::vector<BufferId> temporaries_;
  IdVector<BufferId, bool> is_replaced_;  ///< Whether every call overwrites it all, unread.
};

}  // namespace codegraph::detail
