#pragma once

#include <vector>

#include <codegraph/ir/evaluate.hpp>
#include <codegraph/passed.hpp>

namespace codegraph::detail {

/// A call's arguments where the host can reach them: a copy of each that is on a device.
class HostMirror {
 public:
  HostMirror(std::span<const Argument> arguments, std::span<const Passed> passed,
             std::size_t count);

  std::span<const HostArray> arrays() const { return arrays_; }

  /// Returns to the device the copies that the call may have changed.
  void write_back() const;

 private:
  struct Copy {
    const DeviceMemory* memory;
    bool is_written;
    std::vector<std::byte> bytes;
  };

  std::vector<HostArray> arrays_;
  std::vector<Copy> copies_;
};

}  // namespace codegraph::detail
