#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <codegraph/ir/large_array.hpp>

namespace codegraph::detail {

/// What an array held when the host was given a reference into it. A reference cannot tell a read
/// from a write, and its address leads to every element. A comparison afterwards finds the writes.
class Snapshot {
 public:
  struct Change {
    std::size_t first;
    std::size_t bytes;
  };

  /// Returns false if there is no memory for it.
  bool take(std::span<const std::byte> array);

  bool exists() const { return !before_.empty(); }

  /// In whole pages and in order, with neighbours joined.
  std::vector<Change> find_changes(std::span<const std::byte> array) const;

  void forget() { before_ = {}; }

 private:
  LargeArray<std::byte> before_;
};

}  // namespace codegraph::detail
