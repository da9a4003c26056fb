#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include <codegraph/ir/large_array.hpp>

namespace codegraph::detail {

/// What an array's pages held when the host was first given references into them. A reference
/// cannot tell a read from a write, but a comparison afterwards can.
class LentPages {
 public:
  struct Change {
    std::size_t first;
    std::size_t bytes;
  };

  /// Returns false if there is no memory to remember them in.
  bool add(std::span<const std::byte> array, std::size_t first, std::size_t bytes);

  /// Any thread may ask this while another adds.
  bool has(std::size_t first, std::size_t bytes) const;

  bool is_empty() const { return count_ == 0; }
  bool has_all() const { return count_ > 0 && count_ == is_lent_.size(); }

  /// In order, with neighbours joined.
  std::vector<Change> find_changes(std::span<const std::byte> array) const;

  void forget();

 private:
  static constexpr std::size_t page = 16'384;

  LargeArray<std::byte> before_;  ///< Its pages take no memory until they are touched.
  std::vector<std::atomic<bool>> is_lent_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace codegraph::detail
