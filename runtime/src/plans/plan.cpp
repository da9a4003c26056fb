#include <codegraph/plan.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ostream>

#include <codegraph/backends.hpp>
#include <codegraph/codegen/generate.hpp>
#include <codegraph/error.hpp>

#include "plans/spelling.hpp"

namespace codegraph {
namespace {

using detail::spell_sizes;

void check_launch(std::string_view backend, const LaunchOptions& launch) {
  const auto check_one = [&](std::string_view name, int value, int most, bool applies,
                             std::string_view owners) {
    if (value < 0 || value > most)
      throw Error(fmt::format("{} is {}, but must be from 0 to {}", name, value, most));
    if (value != 0 && !applies)
      throw Error(fmt::format("{} is for {}, and not for {}", name, owners, backend));
  };
  constexpr int any = std::numeric_limits<int>::max();
  const auto has = [&](std::string_view kind) { return backend.find(kind) != std::string::npos; };
  const bool is_device = has("cuda") || has("opencl");
  check_one("threads", launch.threads, 4096, has("openmp"), "openmp");
  check_one("chunk", launch.chunk, any, has("openmp"), "openmp");
  check_one("block", launch.block, 1024, is_device, "cuda and opencl");
  check_one("grid", launch.grid, any, is_device, "cuda and opencl");
  if (launch.block % 32 != 0 &&
      (launch.block > 32 || !std::has_single_bit(static_cast<unsigned>(launch.block)))) {
    throw Error(fmt::format("block is {}, but must be a multiple of 32, or a smaller power of two",
                            launch.block));
  }
  detail::check(launch.tiles);
}

std::string_view qualifier(Data data) { return data == Data::on_device ? " on a device" : ""; }

[[noreturn]] void refuse_size(std::size_t size, Data data) {
  throw Error(fmt::format("the plan has no entry for the size {}{}: end it with Plan::unbounded",
                          size, qualifier(data)));
}

}  // namespace

Plan& Plan::add(std::size_t first, std::size_t last, std::string backend,
                const LaunchOptions& launch) {
  return insert(Data::on_host, {first, last, std::move(backend), launch});
}

Plan& Plan::add_on_device(std::size_t first, std::size_t last, std::string backend,
                          const LaunchOptions& launch) {
  return insert(Data::on_device, {first, last, std::move(backend), launch});
}

Plan& Plan::insert(Data data, Entry entry) {
  std::vector<Entry>& entries = entries_[static_cast<std::size_t>(data)];
  const auto next = std::ranges::lower_bound(entries, entry.first, {}, &Entry::last);
  try {
    if (entry.first > entry.last) throw Error("its first size is greater than its last");
    check_backend_name(entry.backend);
    check_launch(entry.backend, entry.launch);
    if (next != entries.end() && next->first <= entry.last)
      throw Error("it overlaps the entry for " + spell_sizes(next->first, next->last));
  } catch (const Error& error) {
    throw Error(fmt::format("the plan's entry for {}{}: {}", spell_sizes(entry.first, entry.last),
                            qualifier(data), error.what()));
  }
  entries.insert(next, std::move(entry));
  return *this;
}

const Plan::Entry& Plan::at(std::size_t size, Data data) const {
  if (entries(data).empty()) data = Data::on_host;
  const std::span<const Entry> all = entries(data);
  // A search with no branch to mispredict takes half the time.
  const Entry* found = all.data();
  for (std::size_t left = all.size(); left > 1; left -= left / 2)
    found += left / 2 * static_cast<std::size_t>(found[left / 2].first <= size);
  if (all.empty() || size < found->first || size > found->last) refuse_size(size, data);
  return *found;
}

void Plan::check() const {
  if (entries().empty()) throw Error("the plan has no entries for data on the host");
  for (const Data data : {Data::on_host, Data::on_device}) {
    std::size_t covered = 0;
    for (const Entry& entry : entries(data)) {
      if (entry.first > covered + 1) {
        throw Error(fmt::format("the plan has a gap: no entry is for {}{}",
                                spell_sizes(covered + 1, entry.first - 1), qualifier(data)));
      }
      covered = entry.last;
    }
  }
}

std::ostream& operator<<(std::ostream& stream, const Plan& plan) {
  const bool has_both = !plan.entries(Data::on_device).empty();
  for (const Data data : {Data::on_host, Data::on_device}) {
    std::size_t width = 0;
    for (const Plan::Entry& entry : plan.entries(data))
      width = std::max(width, spell_sizes(entry.first, entry.last).size());
    if (has_both) stream << (data == Data::on_host ? "data on the host:\n" : "data on a device:\n");
    for (const Plan::Entry& entry : plan.entries(data)) {
      stream << fmt::format("{}{:{}}  {}\n", has_both ? "  " : "",
                            spell_sizes(entry.first, entry.last), width,
                            detail::spell_choice(entry.backend, entry.launch));
    }
  }
  return stream;
}

}  // namespace codegraph
