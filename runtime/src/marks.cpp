#include "marks.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

constexpr std::uint32_t left_out = ~0U;

}  // namespace

void mark_all_but(std::span<const Failure> wanted, std::span<std::uint32_t> marks) {
  std::ranges::fill(marks, left_out);
  marks.front() = 0;
  for (const Failure& one : wanted) marks[1 + one.instance] = 0;
}

std::vector<Failure> read_failures(std::span<const std::uint32_t> marks) {
  std::vector<Failure> failed;
  if (marks.empty() || marks.front() == 0) return failed;
  const auto is_failure = [](std::uint32_t mark) { return mark != 0 && mark != left_out; };
  failed.reserve(static_cast<std::size_t>(std::ranges::count_if(marks, is_failure)));
  for (std::size_t at = 1; at < marks.size(); ++at) {
    if (is_failure(marks[at])) failed.push_back({at - 1, marks[at] - 1});
  }
  return failed;
}

}  // namespace codegraph::detail
