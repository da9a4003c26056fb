#include "containers/snapshot.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace codegraph::detail {

bool Snapshot::take(std::span<const std::byte> array) {
  try {
    before_ = LargeArray<std::byte>(array.size());
  } catch (const std::bad_alloc&) {
    return false;
  }
  std::memcpy(before_.data(), array.data(), array.size());
  return true;
}

std::vector<Snapshot::Change> Snapshot::find_changes(std::span<const std::byte> array) const {
  constexpr std::size_t page = 16'384;
  std::vector<Change> changes;
  for (std::size_t start = 0; start < array.size(); start += page) {
    const std::size_t bytes = std::min(page, array.size() - start);
    if (std::memcmp(&before_[start], &array[start], bytes) == 0) continue;
    if (changes.empty() || changes.back().first + changes.back().bytes != start)
      changes.push_back({start, 0});
    changes.back().bytes += bytes;
  }
  return changes;
}

}  // namespace codegraph::detail
