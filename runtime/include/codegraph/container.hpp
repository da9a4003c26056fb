#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <codegraph/device_memory.hpp>

namespace codegraph::detail {

class DeviceCopies;

/// Keeps an array on the host and its copies on devices in step. Its owner keeps the array, and
/// says what it is about to do with it. While no device has a copy, that costs one test. It stays
/// with the array, whoever comes to own that.
class Container {
 public:
  Container() noexcept;
  ~Container();
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;

  bool is_only_on_a_device() const {
    return state_.load(std::memory_order_acquire) == State::stale;
  }

  /// If only a device has the other's contents, and has room, copies them there and returns true.
  /// `array` is this one's, and is as long.
  bool copy_on_device(const Container& other, std::span<std::byte> array) const;

  void before_reading() const {
    if (is_only_on_a_device()) fetch();
  }

  /// Before giving out a reference, through which the array may or may not be written.
  void before_lending() {
    if (state_.load(std::memory_order_acquire) != State::unwatched) watch();
  }

  /// Before moving the array, or changing its length.
  void before_changing() {
    if (is_passed_) leave_devices(true);
  }
  void before_replacing() {
    if (is_passed_) leave_devices(false);
  }

  void send_to(std::string_view backend, std::span<std::byte> array) const;
  Transfers transfers() const;

 private:
  friend DeviceCopies;

  enum class State : unsigned char {
    unwatched,  ///< The host may write anywhere: no device has a copy, or there is a snapshot.
    shared,     ///< The host and some devices have the contents.
    stale       ///< Only devices do.
  };

  void fetch() const;
  void watch();
  void leave_devices(bool keeps_contents);

  mutable std::atomic<State> state_ = State::unwatched;
  mutable bool is_passed_ = false;  ///< To a call, since the devices last had nothing of it.
  mutable std::unique_ptr<DeviceCopies> copies_;
};

}  // namespace codegraph::detail
