#include "lower/slot_reader.hpp"

#include <algorithm>
#include <numeric>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

/// Short threads' entries are interleaved this many at a time, so that a warp reads a line.
constexpr std::size_t slice = 32;

std::vector<Dimension> dimensions_of(std::span<const Direction> axes, bool only_repeats) {
  std::vector<Dimension> dimensions;
  for (const Direction& axis : axes)
    dimensions.push_back({axis.extent, only_repeats || axis.is_uneven});
  return dimensions;
}

/// By point of the first axis, then by trip, then by row of the block, then by inner trip.
LargeArray<std::uint32_t> values_by_trip(const ThreadSpace& space, std::size_t slot,
                                         std::span<const std::uint32_t> trips,
                                         std::size_t each_trip) {
  LargeArray<std::uint32_t> values;
  const std::size_t block = space.block();
  for (std::size_t point = 0; point < trips.size(); ++point) {
    for (std::size_t trip = 0; trip < trips[point]; ++trip) {
      for (const Row& row : space.rows().subspan(point * block, block)) {
        const auto columns = row.member->columns(slot).subspan(trip * each_trip, each_trip);
        for (const std::uint32_t column : columns) values.push_back(row.slots[column]);
      }
    }
  }
  return values;
}

}  // namespace

SlotReader::SlotReader(const Analysis& analysis, const ThreadSpace& space, const Arenas& arenas,
                       Tables& tables, KernelBuilder& builder)
    : analysis_(analysis), space_(space), arenas_(arenas), tables_(tables), builder_(builder) {
  // Lengths are loaded first of all, so that a schedule can look at them before it stores anything.
  for (std::size_t loop = 0; loop < space.pattern().rolled.loops.size(); ++loop) {
    if (space.varies(loop)) layouts_.emplace(loop, lay_out(loop));
  }
}

SlotReader::RaggedLayout SlotReader::lay_out(std::size_t loop) {
  RaggedLayout layout{};
  for (std::size_t at = 0; at < space_.rows().size(); at += space_.block()) {
    layout.trips.push_back(space_.rows()[at].member->trips[loop]);
  }
  const std::span<const std::uint32_t> trips = layout.trips;
  const std::size_t total = std::accumulate(trips.begin(), trips.end(), std::size_t{0});
  const std::size_t mean = pieces_in(total, trips.size());

  for (std::size_t at = 0; at < trips.size(); at += slice) {
    const auto lanes = trips.subspan(at, std::min(slice, trips.size() - at));
    for (std::uint32_t lane = 0; lane < lanes.size(); ++lane)
      layout.starts.push_back(layout.size + lane);
    layout.size += std::ranges::max(lanes) * slice;
  }
  layout.pitch = slice;
  // Long threads are shared among lanes, which then want one thread's entries together.
  if (mean > slice || layout.size > 2 * total) {
    std::exclusive_scan(trips.begin(), trips.end(), layout.starts.begin(), 0U);
    layout.pitch = 1;
    layout.size = static_cast<std::uint32_t>(total);
  }

  layout.varying = {look_up(trips), static_cast<std::int64_t>(mean)};
  return layout;
}

std::optional<SlotReader::Nest> SlotReader::plan(const RolledLoop& loop) const {
  const Pattern& pattern = space_.pattern();
  const std::size_t outermost = pattern.loop_number(nest_.empty() ? loop : *nest_.front());
  if (const auto ragged = layouts_.find(outermost); nest_.empty() && ragged != layouts_.end()) {
    return Nest{{std::ranges::max(ragged->second.trips)}, ragged->second.varying};
  }
  const auto row = std::ranges::find_if(
      space_.rows(), [&](const Row& one) { return one.member->trips[outermost] > 0; });
  if (row == space_.rows().end()) return std::nullopt;

  // The first thread that runs it speaks for all, in the last trip of every other loop.
  const std::size_t trips = nest_.empty() ? row->member->trips[outermost] : loop.trips;
  std::vector<std::uint32_t> values(trips);
  return Nest{space_.find_extents(trips, [&](std::size_t slot) -> std::span<const std::uint32_t> {
    const LoopNest& nest = *pattern.slots[slot].nest;
    if (nest.size() <= nest_.size() || nest[nest_.size()] != &loop) return {};
    std::size_t step = 1;
    for (const RolledLoop* inner : std::span(nest).subspan(nest_.size() + 1)) step *= inner->trips;
    const auto columns = row->member->columns(slot).last(trips * step);
    for (std::size_t trip = 0; trip < trips; ++trip)
      values[trip] = row->slots[columns[trip * step + step - 1]];
    return values;
  })};
}

void SlotReader::enter(const RolledLoop& loop, std::span<const CounterId> counters,
                       const Nest& nest) {
  nest_.push_back(&loop);
  for (std::size_t at = 0; at < counters.size(); ++at)
    loop_axes_.push_back({counters[at], nest.extents[at]});
}

void SlotReader::leave(std::size_t counters) {
  nest_.pop_back();
  loop_axes_.resize(loop_axes_.size() - counters);
}

SlotReader::Fit SlotReader::fit(std::size_t slot) {
  if (!nest_.empty()) {
    const auto ragged = layouts_.find(space_.pattern().loop_number(*nest_.front()));
    if (ragged != layouts_.end()) return fit_ragged(slot, ragged->second);
  }
  const std::span<const Row> rows = space_.rows();
  LargeArray<std::uint32_t> values(rows.size() * rows.front().member->columns(slot).size());
  std::uint32_t* value = values.data();
  for (const Row& row : rows) {
    for (const std::uint32_t column : row.member->columns(slot)) *value++ = row.slots[column];
  }
  std::vector<Direction> axes(space_.axes().begin(), space_.axes().end());
  axes.insert(axes.end(), loop_axes_.begin(), loop_axes_.end());
  return fit_box(std::move(values), axes, space_.axes().size(),
                 space_.pattern().slots[slot].operand.is_constant());
}

/// `values` has threads outermost. The table has them innermost, so that neighbouring lanes read
/// neighbouring entries.
SlotReader::Fit SlotReader::fit_box(LargeArray<std::uint32_t> values,
                                    std::span<const Direction> axes, std::size_t thread_axes,
                                    bool only_repeats) const {
  const Strides strides = extract_strides(values, dimensions_of(axes, only_repeats));
  Fit fit{.entries = LargeArray<std::uint32_t>(values.size())};
  for (std::size_t at = 0; at < axes.size(); ++at) {
    if (const std::int64_t stride = strides[at].value_or(0); stride != 0)
      fit.terms.push_back({axes[at].counter, stride});
  }

  std::int64_t span = 1;
  const auto add_terms = [&](std::size_t first, std::size_t end) {
    for (std::size_t at = end; at-- > first;) {
      if (strides[at]) continue;
      space_.add_term(fit.entry, axes[at], span);
      span *= axes[at].extent;
    }
  };
  add_terms(0, thread_axes);
  const auto threads = static_cast<std::size_t>(span);
  add_terms(thread_axes, axes.size());

  const std::size_t trips = values.size() / threads;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    for (std::size_t trip = 0; trip < trips; ++trip)
      fit.entries[trip * threads + thread] = values[thread * trips + trip];
  }
  return fit;
}

/// The trips of all the points of the first axis are taken as one dimension, which has no stride.
SlotReader::Fit SlotReader::fit_ragged(std::size_t slot, const RaggedLayout& layout) {
  const bool only_repeats = space_.pattern().slots[slot].operand.is_constant();
  std::vector<Direction> inner(space_.axes().begin() + 1, space_.axes().end());
  std::size_t each_trip = 1;
  for (const Direction& axis : std::span(loop_axes_).subspan(1))
    each_trip *= inner.emplace_back(axis).extent;

  LargeArray<std::uint32_t> values = values_by_trip(space_, slot, layout.trips, each_trip);
  const std::size_t all_trips = values.size() / (space_.block() * each_trip);
  std::vector<Dimension> dimensions = dimensions_of(inner, only_repeats);
  dimensions.insert(dimensions.begin(), {static_cast<std::int64_t>(all_trips), true});
  const Strides strides = extract_strides(values, dimensions);

  std::optional<Fit> by_rows = values.size() == all_trips && !strides[0]
                                   ? fit_rows(values, layout, only_repeats)
                                   : std::nullopt;
  Fit fit = by_rows ? std::move(*by_rows) : Fit();
  std::int64_t span = strides[0] ? 1 : layout.size;
  for (std::size_t at = inner.size(); at-- > 0;) {
    if (const std::optional<std::int64_t> stride = strides[at + 1]) {
      fit.terms.push_back({inner[at].counter, *stride});
    } else {
      fit.entry.terms.push_back({inner[at].counter, span});
      span *= inner[at].extent;
    }
  }
  if (by_rows) return fit;
  if (strides[0]) {
    fit.entries = std::move(values);
    return fit;
  }

  fit.entry.terms.push_back({loop_axes_.front().counter, layout.pitch});
  fit.entry.indirect = look_up(layout.starts);
  fit.entries = LargeArray<std::uint32_t>(static_cast<std::size_t>(span), values[0]);
  const std::uint32_t* value = values.data();
  for (std::size_t point = 0; point < layout.trips.size(); ++point) {
    for (std::size_t trip = 0; trip < layout.trips[point]; ++trip) {
      for (std::size_t at = layout.starts[point] + trip * layout.pitch; at < fit.entries.size();
           at += layout.size) {
        fit.entries[at] = *value++;
      }
    }
  }
  return fit;
}

/// Each thread starts somewhere of its own, and all go on at one stride.
std::optional<SlotReader::Fit> SlotReader::fit_rows(std::span<const std::uint32_t> values,
                                                    const RaggedLayout& layout,
                                                    bool only_repeats) const {
  std::optional<std::uint32_t> stride = only_repeats ? std::optional(0U) : std::nullopt;
  LargeArray<std::uint32_t> starts;
  std::uint32_t start = values.front();
  for (const std::uint32_t trips : layout.trips) {
    if (trips > 0) start = values.front();
    starts.push_back(start);
    for (std::size_t trip = 1; trip < trips; ++trip) {
      if (!stride) stride = values[trip] - values[trip - 1];
      if (values[trip] - values[trip - 1] != *stride) return std::nullopt;
    }
    values = values.subspan(trips);
  }
  Fit fit = fit_box(std::move(starts), space_.axes().first(1), 1, only_repeats);
  fit.terms.push_back({loop_axes_.front().counter, static_cast<std::int32_t>(stride.value_or(0))});
  return fit;
}

std::vector<std::uint32_t> SlotReader::firsts_by_turn(std::size_t slot) const {
  std::vector<std::uint32_t> firsts;
  if (!space_.turn() || !space_.turns().is_even) return firsts;
  for (const Part* part : space_.turns().parts)
    firsts.push_back(part->first_value(slot).value_or(0));
  if (std::ranges::count(firsts, firsts.front()) == std::ssize(firsts)) firsts.clear();
  return firsts;
}

/// A table's entries are taken from the middle of their range, so that they are as narrow as they
/// can be, and the fields of one record share a table.
void SlotReader::add_to(Index& index, Fit fit) {
  index.terms.insert(index.terms.end(), fit.terms.begin(), fit.terms.end());
  const auto [least, greatest] = std::ranges::minmax(fit.entries);
  const std::uint32_t span = greatest - least;
  const std::uint32_t origin = span < 128 || span > 0xFFFF ? least : least + (span + 1) / 2;
  index.offset += origin;
  if (span == 0) return;
  for (std::uint32_t& entry : fit.entries) entry -= origin;
  const Access table = tables_.add(fit.entries);
  fit.entry.offset = table.index.offset;
  const ValueId entry = builder_.load(Type::int32, {table.buffer, std::move(fit.entry)});
  index.indirect = index.indirect ? builder_.apply(Op::add, {*index.indirect, entry}) : entry;
}

ValueId SlotReader::look_up(std::span<const std::uint32_t> by_thread) {
  Access table = tables_.add(by_thread);
  space_.add_term(table.index, space_.axes().front(), 1);
  return builder_.load(Type::int32, std::move(table));
}

Index SlotReader::index(std::size_t slot) {
  Index index;
  add_to(index, fit(slot));
  const std::vector<std::uint32_t> firsts = firsts_by_turn(slot);
  if (const std::optional<CounterId> turn = space_.turn(); turn && !firsts.empty()) {
    LargeArray<std::uint32_t> values;
    values.append(firsts);
    add_to(index,
           fit_box(std::move(values), std::array{Direction{*turn, std::ssize(firsts)}}, 1, false));
    index.offset -= firsts.front();
  }
  return index;
}

Access SlotReader::element(std::size_t slot) {
  const Slot& about = space_.pattern().slots[slot];
  return {about.operand.is_temporary() ? arenas_[static_cast<std::size_t>(about.type)]
                                       : about.operand.buffer(),
          index(slot)};
}

ValueId SlotReader::constant(std::size_t slot) {
  const Type type = space_.pattern().slots[slot].type;
  const std::vector<std::uint32_t> firsts = firsts_by_turn(slot);
  if (const std::optional<CounterId> turn = space_.turn(); turn && !firsts.empty()) {
    Fit by_turn{.entry = along(*turn)};
    by_turn.entries.append(firsts);
    return load_constant(by_turn, type);
  }
  const Fit found = fit(slot);
  if (found.entries.size() > 1) return load_constant(found, type);
  return builder_.constant(type, analysis_.constant(found.entries[0], type));
}

/// A long table of small whole numbers, such as signs, is kept as bytes.
ValueId SlotReader::load_constant(const Fit& fit, Type type) {
  LargeArray<Bits> entries(fit.entries.size());
  LargeArray<std::uint32_t> whole;
  bool is_whole = entries.size() >= 1024 && is_real(type);
  for (std::size_t at = 0; at < entries.size(); ++at) {
    entries[at] = analysis_.constant(fit.entries[at], type);
    if (!is_whole) continue;
    const Bits integer = convert(entries[at], type, Type::int32);
    is_whole = std::in_range<std::int8_t>(from_bits<std::int32_t>(integer)) &&
               convert(integer, Type::int32, type) == entries[at];
    whole.push_back(static_cast<std::uint32_t>(integer));
  }
  Access table = is_whole ? tables_.add(whole) : tables_.add(type, entries);
  table.index = {table.index.offset, fit.entry.terms, fit.entry.indirect};
  const ValueId entry = builder_.load(is_whole ? Type::int32 : type, std::move(table));
  return is_whole ? builder_.compute({Op::convert, Type::int32, type}, {&entry, 1}) : entry;
}

}  // namespace codegraph::detail
