#include "cpu/scratch_pool.hpp"

#include <cstdint>

#include <codegraph/ir/available_memory.hpp>

namespace codegraph::detail {

ScratchPool::Lease::Lease(ScratchPool& pool, std::size_t bytes) : pool_(pool) {
  {
    const std::scoped_lock lock(pool.mutex_);
    if (pool.spare_.empty()) {
      pool.spare_.reserve(pool.spare_.capacity() + 1);  // So that giving it back cannot fail.
    } else {
      block_ = std::move(pool.spare_.back());
      pool.spare_.pop_back();
    }
  }
  if (block_.size() >= bytes + line) return;
  block_ = {};
  block_ = with_memory(bytes, "the call's temporaries",
                       [&] { return LargeArray<std::byte>(bytes + line); });
}

ScratchPool::Lease::~Lease() {
  constexpr std::size_t most_kept_bytes = std::size_t{1} << 30U;
  const std::scoped_lock lock(pool_.mutex_);
  if (block_.size() > most_kept_bytes) block_ = {};
  pool_.spare_.push_back(std::move(block_));
}

std::byte* ScratchPool::Lease::data() {
  const auto address = reinterpret_cast<std::uintptr_t>(block_.data());
  return block_.data() + (padded(address) - address);
}

}  // namespace codegraph::detail
