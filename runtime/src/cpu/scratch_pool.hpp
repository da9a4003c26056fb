#pragma once

#include <mutex>
#include <vector>

#include <codegraph/ir/large_array.hpp>
#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {

/// Memory for temporaries, kept from call to call: faulting in fresh pages would cost more than
/// the kernels that fill them.
class ScratchPool {
 public:
  /// One call's memory, which starts on a cache line.
  class Lease {
   public:
    Lease(ScratchPool& pool, std::size_t bytes);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    std::byte* data();

   private:
    ScratchPool& pool_;
    LargeArray<std::byte> block_;
  };

  /// To whole cache lines.
  static std::size_t padded(std::size_t bytes) { return round_up(bytes, line); }

 private:
  static constexpr std::size_t line = 128;

  std::mutex mutex_;
  std::vector<LargeArray<std::byte>> spare_;
};

}  // namespace codegraph::detail
