#pragma once

#include <atomic>
#include <bit>
#include <list>
#include <mutex>

#include <codegraph/program.hpp>

#include "model/predict.hpp"

namespace codegraph::detail {

/// How large a call is: a batch's count, and an open program's sizes.
struct CallSize {
  std::size_t count = 1;
  std::span<const std::int64_t> sizes;
};

/// The sizes that share a prediction: those that start with the same three bits. Gives the first
/// and the last.
inline std::array<std::size_t, 2> sizes_like(std::size_t size) {
  const std::size_t rest = (std::bit_floor(size | 1U) - 1) >> 2U;
  return {size & ~rest, size | rest};
}

/// One program's predictions. Each is worked out when a call first needs it, and finding it again
/// takes no lock.
class Forecast {
 public:
  Forecast(Program program, const Settings& settings);

  const ProgramData& program() const { return program_.data(); }
  const Program& shared_program() const { return program_; }
  const Settings& settings() const { return settings_; }

  /// Whether the device's compiler would take it.
  bool suits(const DeviceProfile& device) const {
    return length_ <= (device.is_cpu() ? most_cpu_statements : most_gpu_statements);
  }

  /// For a typical one of the sizes like these. The device's profile must outlive the forecast.
  const Prediction& on(const DeviceProfile& device, const CallSize& size) const {
    const std::uint64_t key = key_of(device, size);
    const Known* known = find(key);
    return (known != nullptr ? *known : work_out(key, device, size)).prediction;
  }

  /// Of a call whose arrays are aligned, and none planar.
  CallShape usual_shape(const CallSize& size, bool on_device) const;

  /// At exactly this size.
  Demand demand(const Target& target, const CallSize& size) const;

 private:
  struct Known {
    std::uint64_t key;
    Prediction prediction;
    const Known* next;
  };

  struct Surveyed {
    const Target* target;
    CallShape shape;
    Demand demand;
  };

  static std::uint64_t key_of(const DeviceProfile& device, const CallSize& size) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    const auto mix = [](std::uint64_t key, std::size_t number) {
      return (std::rotl(key, 29) ^ sizes_like(number)[0]) * odd;
    };
    std::uint64_t key = mix(reinterpret_cast<std::uintptr_t>(&device), size.count);
    for (const std::int64_t one : size.sizes) key = mix(key, static_cast<std::size_t>(one));
    return key;
  }

  const Known* find(std::uint64_t key) const {
    const Known* known = heads_[key >> 59U].load(std::memory_order_acquire);
    while (known != nullptr && known->key != key) known = known->next;
    return known;
  }

  const Known& work_out(std::uint64_t key, const DeviceProfile& device, const CallSize& size) const;

  Program program_;
  Settings settings_;
  std::size_t length_;

  mutable std::array<std::atomic<const Known*>, 32> heads_{};
  mutable std::recursive_mutex mutex_;
  mutable std::list<Known> known_;
  mutable std::vector<Surveyed> surveyed_;  ///< Of a program that is not open.
};

}  // namespace codegraph::detail
