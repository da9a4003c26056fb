#include "lower/split_by_offsets.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "lower/affine_fit.hpp"

namespace codegraph::detail {
namespace {

constexpr std::size_t fewest_threads = 256;
constexpr std::size_t fewest_items = 4096;
constexpr std::size_t samples = 64;
constexpr std::size_t most_columns = 128;
constexpr std::size_t most_classes = 4;

/// Of a thread, by its place.
using Key = std::function<std::uint32_t(std::size_t)>;

/// How often, and what.
using Counts = std::vector<std::pair<std::size_t, std::uint32_t>>;

/// Counts of the commonest keys among a sample of threads, which is spread by the golden ratio so
/// as to miss any period.
Counts commonest(std::span<const Row> rows, const Key& key) {
  std::map<std::uint32_t, std::size_t> counts;
  for (std::uint32_t at = 1; at <= samples; ++at)
    ++counts[key(std::uint64_t{at * 0x9E3779B1U} * (rows.size() - 1) >> 32U)];
  Counts found;
  for (const auto& [value, count] : counts) {
    if (8 * count >= samples) found.emplace_back(count, value);
  }
  std::ranges::sort(found, std::greater());
  found.resize(std::min(found.size(), most_classes));
  return found;
}

bool has_few_values(std::span<const Row> rows, const Key& key) {
  std::size_t covered = 0;
  for (const auto& [count, value] : commonest(rows, key)) covered += count;
  return 4 * covered >= 3 * samples;
}

/// A guide that moves from thread to thread, and then the columns that mostly keep their distance
/// from it.
std::vector<Column> find_comoving(const Part& part) {
  const std::span<const Row> rows = part.rows;
  std::vector<Column> found;
  std::size_t tried = 0;
  for (std::size_t slot = 0; slot < part.pattern->slots.size(); ++slot) {
    const std::size_t trips = rows.front().member->columns(slot).size();
    if (part.pattern->slots[slot].operand.is_constant() || trips > most_columns / 4) continue;
    for (std::size_t trip = 0; trip < trips && tried++ < most_columns; ++trip) {
      const Column column{slot, trip};
      const auto step = [&](std::size_t at) {
        return column.in(rows[at + 1]) - column.in(rows[at]);
      };
      const auto distance = [&](std::size_t at) {
        return column.in(rows[at]) - found.front().in(rows[at]);
      };
      if (!found.empty() && !has_few_values(rows, distance)) continue;
      const auto steps = commonest(rows, step);
      if (!steps.empty() && steps.front().second != 0) found.push_back(column);
    }
  }
  return found;
}

bool needs_table(std::span<const Row> rows, std::span<const Column> columns) {
  const auto values_of = [&](Column column) {
    LargeArray<std::uint32_t> values(rows.size());
    std::ranges::transform(rows, values.begin(), [&](const Row& row) { return column.in(row); });
    return values;
  };
  AxisFinder finder(rows.size());
  for (const Column column : columns) finder.add(values_of(column), false);
  std::vector<Dimension> dimensions;
  for (const std::int64_t extent : finder.extents()) dimensions.push_back({extent, false});
  return std::ranges::any_of(columns, [&](Column column) {
    LargeArray<std::uint32_t> values = values_of(column);
    extract_strides(values, dimensions);
    return values.size() > 1;
  });
}

/// Moves to `rest` the runs of evenly spaced threads that are not of the usual length, if they are
/// few: the row of a grid that lacks its corner.
void trim_to_box(std::vector<Row>& rows, Column guide, std::vector<Row>& rest) {
  const auto step = [&](std::size_t at) { return guide.in(rows[at + 1]) - guide.in(rows[at]); };
  const auto steps = rows.size() < fewest_threads ? Counts() : commonest(rows, step);
  if (steps.empty()) return;
  std::vector<std::span<const Row>> runs;
  std::map<std::size_t, std::size_t> covered;
  for (std::size_t first = 0, at = 0; at < rows.size(); ++at) {
    if (at + 1 < rows.size() && step(at) == steps.front().second) continue;
    runs.emplace_back(&rows[first], at + 1 - first);
    covered[runs.back().size()] += runs.back().size();
    first = at + 1;
  }
  const auto [length, threads] =
      *std::ranges::max_element(covered, {}, [](const auto& one) { return one.second; });
  if (4 * threads < 3 * rows.size()) return;
  std::vector<Row> box;
  for (const std::span<const Row> run : runs)
    std::ranges::copy(run, std::back_inserter(run.size() == length ? box : rest));
  rows = std::move(box);
}

}  // namespace

std::vector<Part> split_by_offsets(Part part) {
  const bool is_large = part.rows.size() >= fewest_threads &&
                        part.rows.size() * part.pattern->length() >= fewest_items;
  const std::vector<Column> columns = is_large ? find_comoving(part) : std::vector<Column>();
  const auto class_of = [&](std::size_t at) {
    const std::uint32_t guide = columns.front().in(part.rows[at]);
    std::uint32_t hash = 0;
    for (const Column column : columns)
      hash = hash * 0x9E3779B1U + column.in(part.rows[at]) - guide;
    return hash;
  };
  std::vector<Part> parts;
  if (columns.size() < 2 || !has_few_values(part.rows, class_of) ||
      !needs_table(part.rows, columns)) {
    parts.push_back(std::move(part));
    return parts;
  }

  const Counts classes = commonest(part.rows, class_of);
  parts.assign(classes.size() + 1, Part{part.pattern, part.stage});
  for (std::size_t at = 0; at < part.rows.size(); ++at) {
    parts[std::ranges::find(classes, class_of(at), &Counts::value_type::second) - classes.begin()]
        .rows.push_back(part.rows[at]);
  }
  for (Part& one : std::span(parts).first(classes.size()))
    trim_to_box(one.rows, columns.front(), parts.back().rows);
  std::erase_if(parts, [](const Part& one) { return one.rows.empty(); });
  std::ranges::sort(parts, {}, [](const Part& one) { return one.rows.front().number(); });
  return parts;
}

}  // namespace codegraph::detail
