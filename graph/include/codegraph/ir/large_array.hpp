#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace codegraph::detail {

/// Changes the size of a block, which may be null, and keeps its contents. Zero frees it.
void* resize_block(void* block, std::size_t old_bytes, std::size_t new_bytes);

/// While it lives, large blocks that this thread frees are kept for its next ones. A series of
/// passes, each with an array as long as the trace, then pays for fresh pages once.
class BlockRecycler {
 public:
  BlockRecycler();
  ~BlockRecycler();
  BlockRecycler(const BlockRecycler&) = delete;
  BlockRecycler& operator=(const BlockRecycler&) = delete;

  /// Frees what this thread has kept, before a step that needs its memory in other shapes.
  static void release();

 private:
  bool was_recycling_;
};

/// A vector of plain data that may be as long as a trace. Filling fresh memory costs more in page
/// faults than in stores, so a long one lives in huge pages and grows by remapping, not copying.
template <class T>
  requires std::is_trivially_copyable_v<T>
class LargeArray {
 public:
  LargeArray() = default;

  /// Leaves the elements unset.
  explicit LargeArray(std::size_t size) { resize(size); }

  LargeArray(std::size_t size, T value) : LargeArray(size) { std::fill_n(data_, size, value); }
  LargeArray(const LargeArray& other) { append(other); }
  LargeArray(LargeArray&& other) noexcept { swap(other); }
  ~LargeArray() { resize_block(data_, capacity_ * sizeof(T), 0); }

  LargeArray& operator=(LargeArray other) noexcept {
    swap(other);
    return *this;
  }

  void push_back(T value) {
    if (size_ == capacity_) [[unlikely]] {
      reserve(size_ + 1);
    }
    data_[size_++] = value;
  }

  void append(std::span<const T> values) {
    const std::size_t at = size_;
    resize(size_ + values.size());
    std::copy(values.begin(), values.end(), data_ + at);
  }

  /// Leaves new elements unset.
  void resize(std::size_t size) {
    if (size > capacity_) reserve(size);
    size_ = size;
  }

  T& operator[](std::size_t at) { return data_[at]; }
  const T& operator[](std::size_t at) const { return data_[at]; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }

 private:
  [[gnu::noinline]] void reserve(std::size_t size) {
    const std::size_t capacity = std::max({size, 2 * capacity_, std::size_t{16}});
    data_ = static_cast<T*>(resize_block(data_, capacity_ * sizeof(T), capacity * sizeof(T)));
    capacity_ = capacity;
  }

  void swap(LargeArray& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// The contents of a file.
using Bytes = LargeArray<char>;

inline std::string_view text_of(const Bytes& bytes) { return {bytes.data(), bytes.size()}; }

}  // namespace codegraph::detail
