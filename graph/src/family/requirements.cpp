#include <codegraph/ir/requirements.hpp>

#include <fmt/format.h>

#include <limits>
#include <map>

#include <codegraph/error.hpp>

#include "index_bounds.hpp"

namespace codegraph::detail {
namespace {

constexpr std::int64_t whole_floats = std::int64_t{1} << 24U;
constexpr std::int64_t greatest_int32 = std::numeric_limits<std::int32_t>::max();

/// Collects requirements, each under the conditions that are in force when it is added.
class Requirements {
 public:
  explicit Requirements(const FamilyData& of) : family(of), names(of.names()) {}

  template <class Explain>
  void add(const Amount& amount, const Amount& shown, Explain explain,
           std::optional<Type> holder = std::nullopt) {
    if (holder || !amount.is_fixed() || amount.fixed() < 0)
      list.push_back({amount, holder, where, std::move(explain), shown});
  }

  void add(const Amount& amount, std::string reason) {
    add(amount, 0, [reason = std::move(reason)](std::string_view) { return reason; });
  }

  const FamilyData& family;
  const std::vector<std::string> names;
  std::vector<Amount> where;
  std::vector<Requirement> list;
};

void require_rule(Requirements& all, const SizeRule& rule, const Amount& size) {
  all.add(size - rule.least, fmt::format("{} must be at least {}. A smaller size needs a trace of "
                                         "its own, or a family with a lower `least`",
                                         rule.name, rule.least));
  const Amount past = size - rule.round_down(0);
  all.add(quotient(past, rule.multiple_of) * rule.multiple_of - past,
          fmt::format("{} must be {}a multiple of {}", rule.name,
                      rule.remainder == 0 ? "" : fmt::format("{} more than ", rule.remainder),
                      rule.multiple_of));
}

void require_count(Requirements& all, const Amount& count, std::string of) {
  all.add(count, count, [count, of = std::move(of), names = all.names](std::string_view value) {
    return fmt::format("{} of {} would be {}", of, count.text(names), value);
  });
}

void require_strides(Requirements& all, const Kernel& kernel) {
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t /*runs*/) {
    for (const Term& term : access.index.terms) {
      const Amount& stride = term.stride;
      if (stride.is_fixed()) continue;
      all.add(stride.typical() < 0 ? -stride : stride, stride,
              [stride, names = all.names](std::string_view value) {
                return fmt::format("a stride of {} would be {}, and so run the other way",
                                   stride.text(names), value);
              });
    }
  });
}

auto explain_constant(Type type) {
  return [type](std::string_view number) {
    return fmt::format("a constant would be made from {}, which overflows the whole numbers of {}",
                       number, name_of(type));
  };
}

/// That the type holds the ends of an index, and every whole number up to them.
void require_held(Requirements& all, const Kernel& kernel, const Index& index, Type type) {
  const bool is_alone = !is_real(type) || (index.is_constant() && index.offset.count_factors() > 0);
  for (const Amount& end : affine_range(kernel, index)) {
    all.add(end, end, explain_constant(type), type);
    if (!is_alone) all.add(larger(end, -end) - 1, end, explain_constant(type), type);
  }
}

/// Where a type cannot hold a whole number, `T(n - 1)` and `T(n) - 1` differ, and no small trace
/// says which the body has. A size or a counter by itself is taken to be converted, unless the
/// body was seen to count; and so is the product of two sizes that the type does hold.
void require_conversion(Requirements& all, const Kernel& kernel, const Index& index, Type type) {
  if (type == Type::float32 && all.family.counts_in_float32) {
    for (const Amount& end : affine_range(kernel, index))
      all.add(whole_floats - end.magnitude(), end.magnitude(), explain_constant(type));
  }
  const std::size_t factors = index.is_constant() ? index.offset.count_factors() : 0;
  const bool is_counter =
      index.offset == 0 && index.terms.size() == 1 && index.terms.front().stride == 1;
  if (!is_real(type) || (!is_counter && factors != 1 && factors != 2)) {
    require_held(all, kernel, index, type);
  } else if (factors == 2) {
    for (const Amount& size : Amount::sizes(all.family.rules.size())) {
      all.where.push_back(size - whole_floats);
      require_held(all, kernel, index, type);
      all.where.pop_back();
    }
  }
}

void require_constants(Requirements& all, const Kernel& kernel) {
  std::map<ValueId, const Index*> integers;
  for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
    if (all.family.program.buffers[load.from.buffer].storage == Storage::integers)
      integers.emplace(load.result, &load.from.index);
  });
  std::map<ValueId, const Index*> converted;
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    const Type type = compute.operation.result();
    const auto [first, second, third] = compute.slots;
    if (compute.operation.op() == Op::convert && integers.contains(first))
      require_conversion(all, kernel, *(converted[compute.result] = integers[first]), type);
    const bool inverts = compute.operation.op() == Op::div && kernel.values[first].constant;
    if (inverts && converted.contains(second)) require_held(all, kernel, *converted[second], type);
  });
}

class BoundsLister {
 public:
  BoundsLister(Requirements& all, const Kernel& kernel)
      : all_(all), program_(all.family.program), kernel_(kernel), conditions_(kernel.conditions) {}

  void add(const Block& block) {
    for (const Statement& statement : block) {
      if (const auto* load = statement.as<Load>()) add(*load);
      if (const auto* store = statement.as<Store>()) add(store->to);
      if (const auto* compute = statement.as<Compute>()) add(*compute);
      if (const auto* loop = statement.as<Loop>()) add(*loop);
    }
  }

 private:
  using Range = std::array<Amount, 2>;

  [[noreturn]] static void refuse() {
    throw Error(
        "the family has an index whose range is no formula, so emitted code could not check its "
        "sizes: emit its program at some sizes instead");
  }

  Range range_of(ValueId value) const {
    const auto& [type, constant] = kernel_.values[value];
    if (constant) {
      const Amount number = from_bits<std::int64_t>(convert(*constant, type, Type::int64));
      return {number, number};
    }
    if (!ranges_.contains(value)) refuse();
    return ranges_.at(value);
  }

  Range range_of(const Index& index) const {
    const Range indirect = index.indirect ? range_of(*index.indirect) : Range();
    return {extreme_of(kernel_, conditions_, index, -1) + indirect[0],
            extreme_of(kernel_, conditions_, index, 1) + indirect[1]};
  }

  void add(const Load& load) {
    add(load.from);
    if (program_.buffers[load.from.buffer].storage != Storage::integers) return;
    integers_.emplace(load.result, &load.from.index);
    ranges_.emplace(load.result, range_of(load.from.index));
  }

  void add(const Access& access) {
    const Buffer& buffer = program_.buffers[access.buffer];
    const auto [least, greatest] = range_of(access.index);
    if (buffer.storage == Storage::integers) {
      if (buffer.type == Type::int64) return;
      for (const Amount& spare : {least + greatest_int32 + 1, greatest_int32 - greatest})
        all_.add(spare, "an index or a length would overflow");
      return;
    }
    const std::string array = buffer.storage == Storage::argument ? fmt::format("'{}'", buffer.name)
                                                                  : "an intermediate array";
    for (const Amount& spare : {least, buffer.length() - 1 - greatest})
      all_.add(spare, "an index would leave " + array);
  }

  /// An index from the data is a sum of values under `confine`.
  void add(const Compute& compute) {
    const auto is_known = [&](ValueId value) {
      return kernel_.values[value].constant || ranges_.contains(value);
    };
    const auto [a, b, c] = compute.slots;
    if (compute.operation == Operation(Op::convert, Type::int64, Type::int32) && is_known(a)) {
      ranges_.emplace(compute.result, range_of(a));
    } else if (compute.operation == Operation(Op::confine, Type::int32) && is_known(b)) {
      all_.add(range_of(b)[0], "gather would have an empty array");
      ranges_.emplace(compute.result, Range{0, range_of(b)[1]});
    } else if (compute.operation == Operation(Op::add, Type::int32) && is_known(a) && is_known(b)) {
      ranges_.emplace(compute.result,
                      Range{range_of(a)[0] + range_of(b)[0], range_of(a)[1] + range_of(b)[1]});
    }
  }

  void add(const Loop& loop) {
    const Amount& extent = kernel_.extents[loop.counter];
    if (loop.varying) {
      if (!integers_.contains(loop.varying->count)) refuse();
      const Index& trips = *integers_[loop.varying->count];
      const auto [least, greatest] = range_of(trips);
      for (const Amount& spare : {least, extent - greatest})
        all_.add(spare, "the length of a loop would be negative");
      conditions_.push_back(trips_to_spare(trips, loop.counter));
    }
    all_.where.push_back(loop.is_counted() ? extent : 1);
    add(loop.body);
    all_.where.pop_back();
  }

  Requirements& all_;
  const ProgramData& program_;
  const Kernel& kernel_;
  std::vector<Index> conditions_;
  std::map<ValueId, const Index*> integers_;
  std::map<ValueId, Range> ranges_;
};

}  // namespace

bool Requirement::holds_at(std::span<const Amount> sizes) const {
  if (std::ranges::any_of(where, [&](const Amount& one) { return one.at(sizes).fixed() <= 0; }))
    return true;
  const Bits number = to_bits(amount.at(sizes).fixed());
  if (!holder) return from_bits<std::int64_t>(number) >= 0;
  return convert(convert(number, Type::int64, *holder), *holder, Type::int64) == number;
}

std::vector<Requirement> list_requirements(const FamilyData& family) {
  Requirements all(family);
  const std::vector<Amount> sizes = Amount::sizes(family.rules.size());
  for (std::size_t at = 0; at < sizes.size(); ++at) require_rule(all, family.rules[at], sizes[at]);
  const ProgramData& program = family.program;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.storage == Storage::argument)
      require_count(all, buffer.length(), fmt::format("the length of '{}'", buffer.name));
  }
  for_each_step(program.steps, [&](const Step& step, std::int64_t) {
    const auto* repeat = std::get_if<Repeat>(&step.kind);
    if (repeat == nullptr) return;
    require_count(all, repeat->trips, "a repeat");
    all.add(greatest_int32 - repeat->trips,
            "a stage would run more than 2^31 times, which overflows its counter");
  });
  for (const Kernel& kernel : program.kernels()) {
    all.where.clear();
    if (kernel.turn) {
      require_count(all, kernel.extents[*kernel.turn], "a loop");
      all.where.push_back(kernel.extents[*kernel.turn]);
    }
    for (const Amount& extent : kernel.extents) require_count(all, extent, "a loop");
    require_strides(all, kernel);
    require_constants(all, kernel);
  }
  return std::move(all.list);
}

std::vector<Requirement> list_bounds(const FamilyData& family) {
  Requirements all(family);
  for (const Kernel& kernel : family.program.kernels()) {
    all.where.clear();
    if (kernel.turn) all.where.push_back(kernel.extents[*kernel.turn]);
    for (const CounterId axis : kernel.axes) all.where.push_back(kernel.extents[axis]);
    BoundsLister(all, kernel).add(kernel.body);
  }
  return std::move(all.list);
}

}  // namespace codegraph::detail
