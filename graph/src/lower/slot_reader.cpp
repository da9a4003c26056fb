#include "lower/slot_reader.hpp"

#include "lower/affine_fit.hpp"

namespace codegraph::detail {
namespace {

/// Calls `visit` on each slot that the rolled form of some items still has.
template <class Visit>
void for_each_slot(const Listing& listing, std::uint32_t begin, std::uint32_t end,
                   const std::vector<RolledLoop>& loops, const Visit& visit) {
  const auto visit_if_slot = [&](Use use) {
    if (listing.operand(use).is_slot()) visit(use);
  };
  const auto visit_items = [&](std::uint32_t until) {
    for (; begin < until; ++begin) {
      for (std::uint32_t position = 0; position < 3; ++position) visit_if_slot({begin, position});
    }
  };
  for (const RolledLoop& loop : loops) {
    visit_items(loop.start);
    for (const Carry& carry : loop.carries) {
      if (carry.initial) visit_if_slot(*carry.initial);
    }
    for_each_slot(listing, loop.last_trip(), loop.end(), loop.inner, visit);
    begin = loop.end();
  }
  visit_items(end);
}

/// The axes that some items' slots need, given each slot's values. Indices have the first say.
template <class ValuesOf>
std::vector<std::int64_t> find_extents(std::size_t length, const Listing& listing,
                                       std::uint32_t begin, std::uint32_t end,
                                       const std::vector<RolledLoop>& loops, ValuesOf values_of) {
  AxisFinder finder(length);
  for (const bool constants : {false, true}) {
    for_each_slot(listing, begin, end, loops, [&](Use slot) {
      if (listing.operand(slot).is_constant() == constants) finder.add(values_of(slot), constants);
    });
  }
  return finder.extents();
}

}  // namespace

SlotReader::SlotReader(const GraphData& graph, const Group& group, const Rolled& rolled,
                       Tables& tables, KernelBuilder& builder)
    : graph_(graph), group_(group), listing_(rolled.listing), tables_(tables), builder_(builder) {
  if (group.threads > 1) find_axes(rolled.loops);
}

void SlotReader::find_axes(const std::vector<RolledLoop>& loops) {
  values_.resize(group_.threads);
  extents_ = find_extents(group_.threads, listing_, 0, listing_.size(), loops, [&](Use slot) {
    const std::uint32_t column = listing_.column(slot);
    for (std::size_t thread = 0; thread < group_.threads; ++thread)
      values_[thread] = group_.slot(thread, column);
    return std::span<const std::uint32_t>(values_);
  });
  axes_ = extents_.size();
  for (const std::int64_t extent : extents_) counters_.push_back(builder_.add_axis(extent));
}

std::vector<std::int64_t> SlotReader::split(const RolledLoop& loop) const {
  return find_extents(loop.trips, listing_, loop.last_trip(), loop.end(), loop.inner,
                      [&](Use slot) {
                        std::vector<std::uint32_t> values = columns_of(listing_, {&loop}, slot);
                        for (std::uint32_t& value : values) value = group_.slot(0, value);
                        return values;
                      });
}

void SlotReader::enter(const RolledLoop& loop, std::span<const CounterId> counters,
                       std::span<const std::int64_t> extents) {
  nest_.push_back(&loop);
  counters_.insert(counters_.end(), counters.begin(), counters.end());
  extents_.insert(extents_.end(), extents.begin(), extents.end());
}

void SlotReader::leave(std::size_t counters) {
  nest_.pop_back();
  counters_.resize(counters_.size() - counters);
  extents_.resize(counters_.size());
}

SlotReader::Strides SlotReader::fit(Use slot) {
  const std::vector<std::uint32_t> columns = columns_of(listing_, nest_, slot);
  values_.resize(group_.threads * columns.size());
  std::uint32_t* value = values_.data();
  for (std::size_t thread = 0; thread < group_.threads; ++thread) {
    for (const std::uint32_t column : columns) *value++ = group_.slot(thread, column);
  }
  return extract_strides(values_, extents_, listing_.operand(slot).is_constant());
}

ValueId SlotReader::constant(Use slot, Type type) {
  const Strides strides = fit(slot);
  if (values_.size() == 1) return builder_.constant(type, graph_.constants[values_[0]]);
  LargeArray<Bits> entries;
  for (const std::uint32_t number : values_) entries.push_back(graph_.constants[number]);
  return load_from_table(type, strides, entries);
}

Access SlotReader::element(Use slot) {
  const Strides strides = fit(slot);
  Index index{.offset = values_[0]};
  for (std::size_t at = 0; at < strides.size(); ++at) {
    const std::int64_t stride = strides[at].value_or(0);
    if (stride != 0) index.terms.push_back({counters_[at], stride});
  }
  if (values_.size() > 1) {
    // Relative to the first, so that the fields of one record share a table.
    LargeArray<Bits> entries;
    for (const std::uint32_t element : values_) entries.push_back(element - values_[0]);
    index.indirect = load_from_table(Type::int32, strides, entries);
  }
  return {listing_.operand(slot).buffer(), std::move(index)};
}

/// `entries` runs over the counters without a stride, threads outermost. The table has threads
/// innermost, so that neighbouring lanes read neighbouring entries.
ValueId SlotReader::load_from_table(Type type, const Strides& strides,
                                    std::span<const Bits> entries) {
  std::vector<Term> terms;
  std::int64_t span = 1;
  const auto add_terms = [&](std::size_t first, std::size_t end) {
    for (std::size_t at = end; at-- > first;) {
      if (strides[at]) continue;
      terms.push_back({counters_[at], span});
      span *= extents_[at];
    }
  };
  add_terms(0, axes_);
  const auto threads = static_cast<std::size_t>(span);
  add_terms(axes_, strides.size());

  const std::size_t trips = entries.size() / threads;
  LargeArray<Bits> interleaved(entries.size());
  for (std::size_t thread = 0; thread < threads; ++thread) {
    for (std::size_t trip = 0; trip < trips; ++trip) {
      interleaved[trip * threads + thread] = entries[thread * trips + trip];
    }
  }
  Access table = tables_.add(type, interleaved);
  table.index.terms = std::move(terms);
  return builder_.load(type, std::move(table));
}

}  // namespace codegraph::detail
