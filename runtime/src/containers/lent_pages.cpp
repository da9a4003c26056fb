#include "containers/lent_pages.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {

bool LentPages::add(std::span<const std::byte> array, std::size_t first, std::size_t bytes) {
  try {
    if (is_empty()) {
      before_ = LargeArray<std::byte>(array.size());
      is_lent_ = std::vector<std::atomic<bool>>(pieces_in(array.size(), page));
    }
  } catch (const std::bad_alloc&) {
    return false;
  }
  const std::size_t end = std::min(first + bytes, array.size());
  for (std::size_t start = first / page * page; start < end; start += page) {
    if (is_lent_[start / page]) continue;
    std::memcpy(&before_[start], &array[start], std::min(page, array.size() - start));
    is_lent_[start / page] = true;
    ++count_;
  }
  return true;
}

bool LentPages::has(std::size_t first, std::size_t bytes) const {
  const std::size_t number = first / page;
  return !is_empty() && number == (first + bytes - 1) / page && number < is_lent_.size() &&
         is_lent_[number];
}

std::vector<LentPages::Change> LentPages::find_changes(std::span<const std::byte> array) const {
  std::vector<Change> changes;
  for (std::size_t start = 0; start < std::min(array.size(), before_.size()); start += page) {
    const std::size_t bytes = std::min({page, array.size() - start, before_.size() - start});
    if (!is_lent_[start / page] || std::memcmp(&before_[start], &array[start], bytes) == 0)
      continue;
    if (changes.empty() || changes.back().first + changes.back().bytes != start)
      changes.push_back({start, 0});
    changes.back().bytes += bytes;
  }
  return changes;
}

void LentPages::forget() {
  if (is_empty()) return;
  count_ = 0;
  before_ = {};
  is_lent_.clear();
}

}  // namespace codegraph::detail
