#include "index_bounds.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

namespace codegraph::detail {
namespace {

/// Where a loop's length varies, a thread's index is in bounds only for that thread's trips. So
/// each index is tried at every value of the counters that its tables depend on; its other terms
/// are taken at their extremes.
class BoundsChecker {
 public:
  BoundsChecker(const ProgramData& program, const Kernel& kernel)
      : program_(program),
        kernel_(kernel),
        definitions_(kernel.values.size(), nullptr),
        trips_(kernel.extents.size()),
        counters_(kernel.extents.size(), 0),
        conditions_(kernel.conditions) {
    for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t) {
      if (const auto* load = statement.as<Load>()) definitions_[load->result] = &statement;
      if (const auto* sum = statement.as<Compute>()) definitions_[sum->result] = &statement;
      const auto* loop = statement.as<Loop>();
      if (loop != nullptr && loop->varying) note_trips(loop->counter, loop->varying->count);
    });
  }

  std::optional<Overrun> check() {
    if (kernel_.width) check(*kernel_.width);
    for_each_access(kernel_, [&](const Access& access, bool, std::int64_t) { check(access); });
    // An extent is checked where it is used, and one that no index uses must be checked too.
    for (const CounterId counter : kernel_.extents.ids()) {
      if (is_varying(counter)) range_of({.terms = {{counter, 1}}});
    }
    if (is_sound_) return std::nullopt;
    return overrun_;
  }

 private:
  using Range = std::array<std::int64_t, 2>;

  void note_trips(CounterId counter, ValueId count) {
    const Load* load = definitions_[count] ? definitions_[count]->as<Load>() : nullptr;
    if (load == nullptr || program_.buffers[load->from.buffer].storage != Storage::integers) {
      trips_[counter] = count;
      return;
    }
    const Index& trips = load->from.index;
    is_sound_ = is_sound_ && !trips.indirect && extreme(trips, -1) >= 0 &&
                extreme(trips, 1) <= kernel_.extent(counter);
    conditions_.push_back(trips_to_spare(trips, counter));
  }

  std::int64_t extreme(const Index& index, std::int64_t sign) const {
    return extreme_of(kernel_, conditions_, index, sign).fixed();
  }

  void check(const Access& access) {
    Index index = access.index;
    index.offset = 0;
    index.normalize();
    const auto [known, is_new] = ranges_.try_emplace(index);
    if (is_new) known->second = range_of(index);
    const auto [least, greatest] = known->second;
    if (!is_sound_ || least > greatest) return;
    for (const Amount& element : {access.index.offset + least, access.index.offset + greatest}) {
      if (is_in(access.buffer, element.fixed())) continue;
      is_sound_ = false;
      overrun_ = {access.buffer, element.fixed()};
    }
  }

  bool is_in(BufferId id, std::int64_t element) const {
    const Buffer& buffer = program_.buffers[id];
    if (buffer.storage == Storage::integers)
      return buffer.type == Type::int64 || std::in_range<std::int32_t>(element);
    return element >= 0 && std::cmp_less(element, buffer.size);
  }

  bool is_varying(CounterId counter) const {
    return trips_[counter] || (kernel_.width && counter == kernel_.axes.front());
  }

  Range range_of(const Index& index) {
    std::set<CounterId> tried;
    if (index.indirect) add_counters(*index.indirect, tried);
    for (const Term& term : index.terms) add_counters_of_extent(term.counter, tried);
    Range range{std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min()};
    if (is_sound_) widen(range, index, tried, tried.begin());
    return range;
  }

  void add_counters(ValueId value, std::set<CounterId>& counters) {
    if (kernel_.values[value].constant) return;
    const Statement* definition = definitions_[value];
    const auto* load = definition ? definition->as<Load>() : nullptr;
    const auto* sum = definition ? definition->as<Compute>() : nullptr;
    if (load != nullptr && program_.buffers[load->from.buffer].storage == Storage::table) {
      for (const Term& term : load->from.index.terms) {
        counters.insert(term.counter);
        add_counters_of_extent(term.counter, counters);
      }
      if (load->from.index.indirect) add_counters(*load->from.index.indirect, counters);
    } else if (sum != nullptr && sum->operation == Operation(Op::add, Type::int32)) {
      for (const ValueId operand : sum->operands()) add_counters(operand, counters);
    } else if (sum != nullptr && sum->operation == Operation(Op::confine, Type::int32)) {
      add_counters(sum->slots[1], counters);
    } else {
      is_sound_ = false;
    }
  }

  void add_counters_of_extent(CounterId counter, std::set<CounterId>& counters) {
    if (const std::optional<ValueId> trips = trips_[counter]) {
      add_counters(*trips, counters);
    } else if (is_varying(counter) && kernel_.turn) {
      counters.insert(*kernel_.turn);
    }
  }

  /// A counter's number is greater than those of the counters around it, so `tried` is in order.
  void widen(Range& range, const Index& index, const std::set<CounterId>& tried,
             std::set<CounterId>::const_iterator next) {
    if (next != tried.end()) {
      const CounterId counter = *next++;
      const std::int64_t extent = extent_of(counter);
      for (counters_[counter] = 0; counters_[counter] < extent && is_sound_; ++counters_[counter]) {
        widen(range, index, tried, next);
      }
      return;
    }
    Range here{0, 0};
    Index rest;
    for (const auto& [counter, amount] : index.terms) {
      const std::int64_t stride = amount.fixed();
      if (tried.contains(counter)) {
        for (std::int64_t& end : here) end += stride * counters_[counter];
      } else if (!is_varying(counter)) {
        rest.terms.push_back({counter, stride});
      } else if (const std::int64_t extent = extent_of(counter); extent > 0) {
        here[stride < 0 ? 0 : 1] += stride * (extent - 1);
      } else {
        return;
      }
    }
    here = {here[0] + extreme(rest, -1), here[1] + extreme(rest, 1)};
    const Range indirect = index.indirect ? values_of(*index.indirect) : Range{0, 0};
    range = {std::min(range[0], here[0] + indirect[0]), std::max(range[1], here[1] + indirect[1])};
  }

  std::int64_t extent_of(CounterId counter) {
    std::int64_t extent = kernel_.extent(counter);
    if (const std::optional<ValueId> trips = trips_[counter]) {
      extent = value_of(*trips);
    } else if (kernel_.width && is_varying(counter)) {
      extent = entry_at(*kernel_.width);
    }
    is_sound_ = is_sound_ && extent >= 0 && extent <= kernel_.extent(counter);
    return extent;
  }

  /// The least and the greatest that the data can make it.
  Range values_of(ValueId value) {
    const auto only = [](std::int64_t number) { return Range{number, number}; };
    if (const std::optional<Bits> constant = kernel_.values[value].constant) {
      return only(from_bits<std::int32_t>(*constant));
    }
    if (const auto* load = definitions_[value]->as<Load>()) return only(entry_at(load->from));
    const Compute& compute = *definitions_[value]->as<Compute>();
    if (compute.operation.op() == Op::confine) {
      const std::int64_t last = value_of(compute.slots[1]);
      is_sound_ = is_sound_ && last >= 0;
      return {0, last};
    }
    const Range a = values_of(compute.slots[0]);
    const Range b = values_of(compute.slots[1]);
    is_sound_ = is_sound_ && std::in_range<std::int32_t>(a[0] + b[0]) &&
                std::in_range<std::int32_t>(a[1] + b[1]);
    return {a[0] + b[0], a[1] + b[1]};
  }

  /// Of what the data has no part in.
  std::int64_t value_of(ValueId value) {
    const Range range = values_of(value);
    is_sound_ = is_sound_ && range[0] == range[1];
    return range[0];
  }

  std::int64_t entry_at(const Access& access) {
    std::int64_t at = access.index.offset.fixed();
    for (const Term& term : access.index.terms) at += term.stride.fixed() * counters_[term.counter];
    if (access.index.indirect) at += value_of(*access.index.indirect);
    is_sound_ = is_sound_ && is_in(access.buffer, at);
    return is_sound_ ? from_bits<std::int32_t>(program_.buffers[access.buffer].entry(at)) : 0;
  }

  const ProgramData& program_;
  const Kernel& kernel_;
  IdVector<ValueId, const Statement*> definitions_;
  IdVector<CounterId, std::optional<ValueId>> trips_;
  IdVector<CounterId, std::int64_t> counters_;
  std::vector<Index> conditions_;  ///< The kernel's, and that each loop is within its affine trips.
  Overrun overrun_;
  std::map<Index, Range> ranges_;  ///< Without offsets, so that the fields of a record share one.
  bool is_sound_ = true;
};

}  // namespace

Index trips_to_spare(Index trips, CounterId counter) {
  trips.add({1, {{counter, 1}}}, -1);
  return trips;
}

Amount extreme_of(const Kernel& kernel, std::span<const Index> conditions, Index index,
                  std::int64_t sign) {
  while (!index.terms.empty()) {
    const Term term = index.terms.back();
    const std::int64_t direction = (term.stride.typical() < 0) == (sign < 0) ? 1 : -1;
    const auto limit = std::ranges::find_if(conditions, [&](const Index& one) {
      return !one.terms.empty() && one.terms.back() == Term{term.counter, -direction};
    });
    if (limit != conditions.end()) {
      index.add(*limit, term.stride * direction);
    } else {
      if (direction > 0) index.offset += term.stride * (kernel.extents[term.counter] - 1);
      index.terms.pop_back();
    }
  }
  return index.offset;
}

std::optional<Overrun> find_overrun(const ProgramData& program, const Kernel& kernel) {
  return BoundsChecker(program, kernel).check();
}

}  // namespace codegraph::detail
