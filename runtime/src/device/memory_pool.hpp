#pragma once

#include <functional>
#include <map>
#include <mutex>

#include <codegraph/device_memory.hpp>

namespace codegraph::detail {

/// A device's memory, in blocks that are kept when they are given back: the drivers take as long to
/// allocate and free an array as a kernel does to fill it many times. Any thread may use it.
class MemoryPool {
 public:
  struct Driver {
    std::function<void*(std::size_t)> allocate;  ///< Null if there is too little.
    std::function<void(void*)> release;
  };

  MemoryPool(Driver driver, std::size_t capacity, std::size_t most_spare)
      : driver_(std::move(driver)), most_spare_(most_spare), limit_(capacity) {}

  /// Null if there is too little, even with no blocks kept.
  void* take(std::size_t bytes);
  void give_back(void* handle, std::size_t bytes, bool keeps) noexcept;

  /// Frees what it keeps, to come within the limit. Returns whether it has.
  bool set_limit(std::size_t bytes);

  MemoryUse use() const;

 private:
  struct Spare {
    void* handle;
    std::size_t number;  ///< In the order that they were given back.
  };

  using Spares = std::multimap<std::size_t, Spare>;  ///< By size.

  void free_spare(Spares::iterator spare);
  void free_largest() { free_spare(std::prev(spare_.end())); }
  void free_oldest();

  Driver driver_;
  std::size_t most_spare_;

  mutable std::mutex mutex_;
  Spares spare_;
  std::size_t given_back_ = 0;
  std::size_t spare_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t limit_;
};

}  // namespace codegraph::detail
