#include "device/memory_pool.hpp"

#include <algorithm>
#include <bit>

#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

/// Arrays of nearly one size take the same blocks, which wastes a sixteenth at most.
std::size_t block_for(std::size_t bytes) {
  constexpr std::size_t least_step = 256;
  constexpr std::size_t greatest_step = std::size_t{2} << 20U;
  return std::max(
      bytes, round_up(bytes, std::clamp(std::bit_floor(bytes) / 16, least_step, greatest_step)));
}

}  // namespace

void* MemoryPool::take(std::size_t bytes) {
  const std::size_t block = block_for(bytes);
  const std::scoped_lock lock(mutex_);
  void* handle = nullptr;
  if (auto spare = spare_.extract(block)) {
    spare_bytes_ -= block;
    handle = spare.mapped().handle;
  }
  while (handle == nullptr) {
    if (block <= limit_ && used_bytes_ + spare_bytes_ <= limit_ - block)
      handle = driver_.allocate(block);
    if (handle == nullptr && spare_.empty()) return nullptr;
    if (handle == nullptr) free_largest();
  }
  used_bytes_ += block;
  return handle;
}

void MemoryPool::give_back(void* handle, std::size_t bytes, bool keeps) noexcept {
  const std::size_t most_spare = keeps ? most_spare_ : 0;
  const std::size_t block = block_for(bytes);
  const std::scoped_lock lock(mutex_);
  used_bytes_ -= block;
  if (block > most_spare || used_bytes_ + spare_bytes_ + block > limit_) {
    driver_.release(handle);
    return;
  }
  while (spare_bytes_ + block > most_spare) free_oldest();
  spare_.emplace(block, Spare{handle, given_back_++});
  spare_bytes_ += block;
}

bool MemoryPool::set_limit(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  limit_ = bytes;
  while (!spare_.empty() && used_bytes_ + spare_bytes_ > limit_) free_largest();
  return used_bytes_ <= limit_;
}

MemoryUse MemoryPool::use() const {
  const std::scoped_lock lock(mutex_);
  return {used_bytes_, spare_bytes_, limit_};
}

void MemoryPool::free_spare(Spares::iterator spare) {
  spare_bytes_ -= spare->first;
  driver_.release(spare->second.handle);
  spare_.erase(spare);
}

/// Otherwise what earlier work left would keep out the blocks of the work in hand, for ever.
void MemoryPool::free_oldest() {
  free_spare(
      std::ranges::min_element(spare_, {}, [](const auto& one) { return one.second.number; }));
}

}  // namespace codegraph::detail
