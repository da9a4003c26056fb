#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>

#include <codegraph/container.hpp>

#include "device/device.hpp"

namespace codegraph::detail {

/// What a call does with an array.
enum class Usage : std::uint8_t {
  reads,
  updates,   ///< It may write some, and needs the rest kept.
  replaces,  ///< It writes all, unless it fails to start.
  attempts   ///< It writes all, or else fails having written any. Either way, nothing need move.
};

inline bool has_containers(std::span<const Passed> arguments) {
  return std::ranges::any_of(arguments, [](const Passed& one) { return one.container != nullptr; });
}

/// A device that has the contents of a container, or null.
Device* device_holding(const Passed& array);

/// Puts a call's containers where it runs, and keeps them there while it lives.
class Residence {
 public:
  /// Changes each argument that is a container to the array that the call is to use: on a device,
  /// or on the host if that is null. If it throws, they are as they were, and nothing is lost.
  Residence(std::span<Passed> arguments, std::span<const Usage> usages, Device* device);
  ~Residence();
  Residence(const Residence&) = delete;
  Residence& operator=(const Residence&) = delete;

  /// Says that the arrays to be replaced have been.
  void finish() { has_finished_ = true; }

 private:
  struct Held {
    DeviceCopies* copies;
    std::shared_ptr<const DeviceMemory> memory;
    Usage usage;
    std::shared_ptr<const DeviceMemory> kept;  ///< A copy that the call does not use.
  };

  boost::container::small_vector<Held, 8> held_;
  bool has_finished_ = false;
};

/// Copies some of an argument's elements from wherever they are. Nothing else moves.
void peek_elements(const Passed& array, std::size_t first, std::size_t count, void* to);

/// Replaces all of an argument's elements, wherever they are.
void overwrite_elements(const Passed& array, const void* from);

/// Whether the host can read an argument's `data` as it is.
bool is_on_host(const Passed& array);

}  // namespace codegraph::detail
