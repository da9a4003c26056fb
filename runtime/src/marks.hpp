// The `failures` array, in which kernels mark the instances that fail a guard.
#pragma once

#include <memory>
#include <mutex>

#include <codegraph/ir/evaluate.hpp>

namespace codegraph::detail {

/// Sets an array up for kernels that resume: they are to run only these instances.
void mark_all_but(std::span<const Failure> wanted, std::span<std::uint32_t> marks);

/// The instances that kernels marked.
std::vector<Failure> read_failures(std::span<const std::uint32_t> marks);

/// Keeps an array that a call left all zero. Clearing one for the next call would take as long as a
/// light kernel does.
template <class Array>
class CleanMarks {
 public:
  /// Null if there is none.
  std::unique_ptr<Array> take() {
    const std::scoped_lock lock(mutex_);
    return std::move(spare_);
  }

  void keep(std::unique_ptr<Array> marks, std::size_t instances) {
    constexpr std::size_t most_instances = std::size_t{1} << 27U;
    const std::scoped_lock lock(mutex_);
    if (instances <= most_instances) spare_.swap(marks);
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<Array> spare_;
};

}  // namespace codegraph::detail
