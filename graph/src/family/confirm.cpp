#include "family/confirm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <codegraph/error.hpp>

#include "family/fingerprint.hpp"
#include "family/instantiate.hpp"

namespace codegraph::detail {
namespace {

/// Below this, a body's loops may be too short for the pieces that it has at other sizes.
constexpr std::int64_t least_ordinary_size = 8;

/// Just past the largest block that code is likely to work in.
constexpr std::int64_t largest_of_one_size = 8'400;
constexpr std::int64_t largest_among_several = 1'100;

/// By bisection, for a test that passes at `low` and, once it has failed, passes no more.
std::int64_t last_that(const std::function<bool(std::int64_t)>& passes, std::int64_t low,
                       std::int64_t high) {
  while (low < high) {
    const std::int64_t middle = (low + high + 1) / 2;
    if (passes(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

class Confirmer {
 public:
  Confirmer(FamilyData& family, const ErasedTracer& tracer, const FamilyOptions& options,
            const DeadWork& dead_work)
      : family_(family),
        tracer_(tracer),
        options_(options),
        dead_work_(dead_work),
        first_(family.fitted.front()),
        budget_(static_cast<double>(options.confirming_operations)) {}

  std::optional<std::string> run() && {
    try_nearby();
    try_large();
    try_small();
    for (std::size_t size = 0; first_.size() > 1 && size < first_.size(); ++size) try_alone(size);
    std::erase_if(family_.confirmed, [&](const Sizes& sizes) { return !is_allowed(sizes); });
    std::ranges::sort(family_.confirmed);
    return difference_;
  }

 private:
  using Path = std::function<Sizes(std::int64_t)>;

  /// The fit has moved one size at a time, and by little.
  void try_nearby() {
    const auto moved = [&](std::int64_t distance, std::int64_t spread) {
      Sizes sizes = first_;
      for (std::size_t at = 0; at < sizes.size(); ++at)
        sizes[at] += (distance + spread * static_cast<std::int64_t>(at * at)) *
                     family_.rules[at].multiple_of;
      return sizes;
    };
    for (const std::int64_t distance : {3, 8}) {
      const bool is_short =
          length_at(moved(distance, 1)) <= std::max(budget_ / 2, 4 * length_at(first_));
      check(is_short ? moved(distance, 1) : moved(1 + distance / 4, 0));
    }
    for (std::size_t at = 0; at < first_.size(); ++at) {
      for (const int probe : options_.sizes[at].probes) check(with(first_, at, probe));
    }
  }

  void try_large() {
    const auto all_at = [&](std::int64_t size) { return Sizes(first_.size(), size); };
    const auto odd_and_apart = [&](std::int64_t size) {
      Sizes sizes = all_at(size - 1 + size % 2);
      for (std::size_t at = 1; at < sizes.size(); ++at) sizes[at] = sizes[at - 1] - 3;
      return sizes;
    };
    const std::int64_t largest = largest_on(all_at, 1, budget_);
    check(all_at(static_cast<std::int64_t>(std::bit_floor(static_cast<Bits>(largest * 2 / 3)))));
    if (check(odd_and_apart(largest))) return;

    // The family rightly refuses sizes at which the body would leave an array.
    const std::int64_t start = std::ranges::max(first_);
    const auto in_proportion = [&](std::int64_t size) {
      Sizes sizes = first_;
      for (std::int64_t& one : sizes) one = one * size / start;
      return sizes;
    };
    check_furthest(in_proportion, start, budget_);
  }

  /// With the others as small as may be it goes furthest, but their loops may hide something.
  void try_alone(std::size_t size) {
    const auto among = [&](const Sizes& others) {
      return [=](std::int64_t value) { return with(others, size, value); };
    };
    const Path among_least = among(Sizes(first_.size(), 0));
    check(among_least(largest_on(among_least, 1, budget_ / 2)));
    const Path among_small = among(small());
    if (!check(among_small(largest_on(among_small, 1, budget_ / 8) * 3 / 4)))
      check_furthest(among(first_), first_[size], budget_ / 8);
  }

  /// Of the sizes along a path that the family accepts, as it does those at the start.
  void check_furthest(const Path& path, std::int64_t start, double budget) {
    const auto is_accepted = [&](std::int64_t at) {
      return program_at(nearest_to(path(at))).has_value();
    };
    check(path(last_that(is_accepted, start, largest_on(path, start, budget))));
  }

  void try_small() {
    for (std::size_t size = 0; size < first_.size(); ++size) {
      constexpr std::int64_t most_tried = 48;
      const SizeRule& rule = family_.rules[size];
      const std::int64_t top = std::min(first_[size], rule.least + most_tried * rule.multiple_of);
      for (std::int64_t value = rule.round_down(top); value >= rule.least;
           value -= rule.multiple_of) {
        if (!check(with(small(), size, value))) check(with(first_, size, value));
      }
    }
    // The corners, where every size is at or beside its least.
    for (unsigned corner = 1U << first_.size(); corner-- > 0;) {
      Sizes sizes;
      for (const SizeRule& rule : family_.rules)
        sizes.push_back(rule.round_up(rule.least) +
                        (corner >> sizes.size() & 1U) * rule.multiple_of);
      check(sizes);
    }
  }

  /// Sizes whose trace is short, but ordinary.
  Sizes small() const {
    Sizes sizes(first_.size());
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      const SizeRule& rule = family_.rules[at];
      const auto wanted = least_ordinary_size + static_cast<std::int64_t>(sizes.size() - at - 1);
      sizes[at] = std::min(first_[at], rule.round_up(std::max(wanted, rule.least)));
    }
    return sizes;
  }

  static Sizes with(Sizes sizes, std::size_t which, std::int64_t value) {
    sizes[which] = value;
    return sizes;
  }

  double length_at(const Sizes& wanted) const {
    const Sizes sizes = nearest_to(wanted);
    const TraceLength length = estimate_trace(family_.program, sizes);
    return length.operations + length.elements + dead_work_.at(sizes);
  }

  /// The furthest along a path at which a trace is within a budget.
  std::int64_t largest_on(const Path& path, std::int64_t start, double budget) const {
    const auto is_affordable = [&](std::int64_t at) { return length_at(path(at)) <= budget; };
    return last_that(is_affordable, start,
                     first_.size() == 1 ? largest_of_one_size : largest_among_several);
  }

  /// That may be traced.
  Sizes nearest_to(Sizes sizes) const {
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      const SizeRule& rule = family_.rules[at];
      const std::int64_t most = options_.sizes[at].most_traced;
      sizes[at] = std::max(rule.round_down(most == 0 ? sizes[at] : std::min(sizes[at], most)),
                           rule.round_up(rule.least));
    }
    return sizes;
  }

  bool is_allowed(const Sizes& sizes) const { return nearest_to(sizes) == sizes; }

  std::optional<ProgramData> program_at(const Sizes& sizes) const {
    try {
      return instantiate(family_, sizes);
    } catch (const InternalError&) {
      throw;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  /// Returns false if the family refuses the sizes.
  bool check(const Sizes& wanted) {
    const Sizes sizes = nearest_to(wanted);
    if (difference_ || std::ranges::count(family_.fitted, sizes) > 0 ||
        std::ranges::count(family_.confirmed, sizes) > 0)
      return true;
    const std::optional<ProgramData> program = program_at(sizes);
    if (!program) return false;
    const std::optional<std::string> difference = compare(sizes, *program);
    if (!difference) {
      family_.confirmed.push_back(sizes);
    } else if (!rule_out(sizes)) {
      difference_ = fmt::format("the traces near {} fit formulas, but at {}, {}",
                                family_.describe(first_), family_.describe(sizes), *difference);
    }
    return true;
  }

  /// A body may refuse the very smallest sizes itself.
  std::optional<std::string> compare(const Sizes& sizes, const ProgramData& program) const {
    try {
      return find_difference(trace_safeguarded(tracer_, sizes).data(), program);
    } catch (const std::exception& error) {
      if (std::ranges::min(sizes) >= least_ordinary_size) throw;
      return fmt::format("the tracer throws: {}", error.what());
    }
  }

  /// Raises the least of each size that is very small here, unless another is large and so may be
  /// the cause. Returns whether there was any.
  bool rule_out(const Sizes& sizes) {
    if (!std::ranges::equal(sizes, first_, std::less_equal())) return false;
    bool is_ruled_out = false;
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      if (sizes[at] >= std::min(least_ordinary_size, first_[at])) continue;
      family_.rules[at].least = sizes[at] + 1;
      is_ruled_out = true;
    }
    return is_ruled_out;
  }

  FamilyData& family_;
  const ErasedTracer& tracer_;
  const FamilyOptions& options_;
  const DeadWork& dead_work_;
  Sizes first_;
  double budget_;
  std::optional<std::string> difference_;
};

}  // namespace

std::optional<std::string> confirm(FamilyData& family, const ErasedTracer& tracer,
                                   const FamilyOptions& options, const DeadWork& dead_work) {
  return Confirmer(family, tracer, options, dead_work).run();
}

}  // namespace codegraph::detail
