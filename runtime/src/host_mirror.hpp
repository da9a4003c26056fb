#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include <codegraph/ir/evaluate.hpp>
#include <codegraph/passed.hpp>

namespace codegraph::detail {

/// A call's arguments where the host can reach them: a copy of each that is on a device.
class HostMirror {
 public:
  /// If `only` lists some instances, the others may be left out. It must outlive the mirror.
  HostMirror(std::span<const Argument> arguments, std::span<const Passed> passed, std::size_t count,
             std::span<const Failure> only = {});

  std::span<const HostArray> arrays() const { return arrays_; }

  /// What it was made from, with its copies for those that are on a device.
  std::vector<Passed> in_place_of(std::span<const Passed> passed) const;

  /// Returns to the device the copies that the call may have changed.
  void write_back() const;

 private:
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  /// Its pages take no memory until they are touched.
  struct Copy {
    const DeviceMemory* memory;
    Argument argument;
    HostArray array;
    std::unique_ptr<std::byte, Free> bytes;
  };

  /// Calls `move(offset, bytes)` for each part of a copy that is needed.
  template <class Move>
  void for_each_piece(const Copy& copy, Move move) const;

  std::span<const Failure> only_;

  std::vector<HostArray> arrays_;
  std::vector<Copy> copies_;
};

}  // namespace codegraph::detail
