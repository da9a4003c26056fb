#include <codegraph/ir/large_array.hpp>

#include <sys/mman.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <new>

#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

bool is_mapped(std::size_t bytes) { return bytes >= huge_page; }

/// Linux aligns a mapping to huge pages, and so can move them whole, if its length is a multiple.
std::size_t mapped_length(std::size_t bytes) { return round_up(bytes, huge_page); }

struct Mapping {
  void* start = nullptr;
  std::size_t length = 0;
};

thread_local bool is_recycling = false;
thread_local std::array<Mapping, 4> kept;

/// The one nearest in length, if it is within a factor of four.
void* reuse(std::size_t length) {
  const auto misfit = [&](const Mapping& one) {
    return std::max(one.length, length) - std::min(one.length, length);
  };
  Mapping& best = *std::ranges::min_element(kept, {}, misfit);
  if (4 * std::min(best.length, length) < std::max(best.length, length)) return nullptr;
  void* block = mremap(best.start, best.length, length, MREMAP_MAYMOVE);
  if (block == MAP_FAILED) return nullptr;
  best = {};
  return block;
}

/// Keeps the longest few, if it keeps any.
void unmap(Mapping mapping) {
  Mapping& shortest = *std::ranges::min_element(kept, {}, &Mapping::length);
  if (is_recycling && shortest.length < mapping.length) std::swap(shortest, mapping);
  if (mapping.start != nullptr) munmap(mapping.start, mapping.length);
}

void* allocate(std::size_t bytes) {
  if (!is_mapped(bytes)) {
    void* block = std::malloc(bytes);
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }
  if (void* block = reuse(mapped_length(bytes))) return block;
  void* block = mmap(nullptr, mapped_length(bytes), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  madvise(block, mapped_length(bytes), MADV_HUGEPAGE);  // Only advice: failure is harmless.
  return block;
}

}  // namespace

BlockRecycler::BlockRecycler() : was_recycling_(std::exchange(is_recycling, true)) {}

BlockRecycler::~BlockRecycler() {
  is_recycling = was_recycling_;
  release();
}

void BlockRecycler::release() {
  for (Mapping& mapping : kept) {
    if (mapping.start != nullptr) munmap(mapping.start, mapping.length);
    mapping = {};
  }
}

void* resize_block(void* block, std::size_t old_bytes, std::size_t new_bytes) {
  if (is_mapped(old_bytes) && is_mapped(new_bytes)) {
    void* moved = mremap(block, mapped_length(old_bytes), mapped_length(new_bytes), MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) throw std::bad_alloc();
    return moved;
  }
  void* fresh = new_bytes == 0 ? nullptr : allocate(new_bytes);
  if (block != nullptr && fresh != nullptr) {
    std::memcpy(fresh, block, std::min(old_bytes, new_bytes));
  }
  if (is_mapped(old_bytes)) {
    unmap({block, mapped_length(old_bytes)});
  } else {
    std::free(block);
  }
  return fresh;
}

}  // namespace codegraph::detail
