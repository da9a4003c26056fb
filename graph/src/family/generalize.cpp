// The steps from a tracer to a family, in order.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include <codegraph/ir/parallelism.hpp>

#include "family/assemble.hpp"
#include "family/confirm.hpp"
#include "family/fit.hpp"
#include "family/instantiate.hpp"

namespace codegraph::detail {
namespace {

[[noreturn]] void refuse_family(const std::string& reason) {
  throw Error("the traces are no family: " + reason);
}

SizeRule rule_from(const SizeOptions& options, std::size_t which) {
  const SizeRule rule{options.name.empty() ? size_name(which) : options.name, options.multiple_of,
                      options.remainder, options.least};
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) throw Error(fmt::format("the options for {} {}", rule.name, fault));
  };
  require(rule.multiple_of >= 1, "have a `multiple_of` below 1");
  require(rule.remainder >= 0 && rule.remainder < rule.multiple_of,
          "have a `remainder` that is negative, or not below `multiple_of`");
  require(rule.least >= 1, "have a `least` below 1");
  require(options.most_traced == 0 ||
              options.most_traced >= rule.round_up(rule.least) + rule.multiple_of,
          "have a `most_traced` that leaves fewer than two sizes to trace");
  require(options.probes.size() != 1, "have only one probe");
  for (const int probe : options.probes) {
    require(probe >= rule.least && rule.round_down(probe) == probe &&
                (options.most_traced == 0 || probe <= options.most_traced),
            fmt::format("have the probe {}, which breaks their own constraints", probe));
    require(std::ranges::count(options.probes, probe) == 1,
            fmt::format("have the probe {} twice", probe));
  }
  return rule;
}

/// The lengths of its repeats, axes and loops.
std::vector<Amount> counts_of(const ProgramData& program) {
  std::vector<Amount> counts;
  for (const Kernel& kernel : program.kernels())
    counts.insert(counts.end(), kernel.extents.begin(), kernel.extents.end());
  return counts;
}

/// Sizes at which the arguments would keep a large GPU busy. They are odd, as most are, and keep
/// the proportions of the first probe, so that a window stays well within what it slides over.
std::vector<Amount> typical_sizes(const ProgramData& program, const FamilyData& family) {
  const Sizes& first = family.fitted.front();
  Sizes sizes = first;
  for (std::int64_t scale = 64; scale <= 1 << 20; scale *= 4) {
    Sizes larger;
    for (const SizeRule& rule : family.rules) {
      const std::int64_t size = first[larger.size()];
      larger.push_back(
          rule.round_up(std::max(size, size * (scale + 2) / std::ranges::max(first) | 1)));
    }
    const auto shrinks = [&](const Amount& count) {
      return count.at(amounts_of(larger)).fixed() < count.typical();
    };
    const TraceLength length = estimate_trace(program, larger);
    if (length.elements > 1e8 || length.operations > 1e12 ||
        std::ranges::any_of(counts_of(program), shrinks))
      break;
    sizes = std::move(larger);
  }
  std::vector<Amount> amounts;
  for (const std::int64_t size : sizes) amounts.push_back(Amount::size(amounts.size(), size));
  return amounts;
}

/// Leaves out the values of a size that make a count negative whatever the other sizes are.
void raise_least(FamilyData& family, std::size_t which) {
  std::vector<Amount> sizes = Amount::sizes(family.rules.size());
  SizeRule& rule = family.rules[which];
  const auto is_negative = [&](const Kernel& kernel) {
    const auto is_below_zero = [&](const Amount& count) {
      return count.at(sizes).is_fixed() && count.at(sizes).fixed() < 0;
    };
    return kernel.turn ? is_below_zero(kernel.extents[*kernel.turn])
                       : std::ranges::any_of(kernel.extents, is_below_zero);
  };
  for (std::int64_t value = rule.round_up(rule.least); value < family.fitted.front()[which];
       value += rule.multiple_of) {
    sizes[which] = value;
    if (std::ranges::any_of(family.program.kernels(), is_negative)) rule.least = value + 1;
  }
}

bool is_mostly_temporaries(const ProgramData& program) {
  double lead = 0;
  for (const Buffer& buffer : program.buffers)
    lead += static_cast<double>(buffer.size) * (buffer.storage == Storage::temporary ? 1 : -32);
  return lead > 0;
}

/// A family's program by one method.
struct Attempt {
  ProgramData program;
  std::vector<Sizes> fitted;
  Parallelism parallelism;

  double time() const {
    constexpr double cost_of_a_launch = 1000;
    constexpr double lanes = 16'384;
    return cost_of_a_launch * static_cast<double>(parallelism.stages) + parallelism.critical_path +
           parallelism.work / lanes;
  }

  /// So many stages are mostly the first and last trips of a repeat, peeled off. They are slow to
  /// compile, and rule out the sizes with fewer trips.
  bool is_long() const { return program.stages.size() > 24; }

  bool is_ample() const { return parallelism.ratio() >= 1000 && !is_long(); }
  double cost() const { return time() * (is_long() ? 2 : 1); }
};

class Generalizer {
 public:
  Generalizer(Probes& probes, FamilyData& family)
      : probes_(probes),
        family_(family),
        edges_(probes.analysis(probes.smaller()), probes.analysis(probes.larger())) {}

  /// The later ways take more memory or more kernels, so they are for what fits no other.
  void run() {
    try_cuts(false, Subscripts::counted);
    if (!best_) try_cuts(true, Subscripts::counted);
    if (!best_) try_cuts(false, Subscripts::inherited);
    if (!best_) refuse_family(misfit_ ? misfit_->what() + advice_on(*misfit_) : "");
    family_.program = std::move(best_->program);
    family_.fitted = std::move(best_->fitted);
    const std::set<float>& folded = probes_.analysis(probes_.larger()).graph.folded_wholes;
    family_.counts_in_float32 = folded.size() == GraphData::most_folded_wholes ||
                                folded != probes_.analysis(probes_.smaller()).graph.folded_wholes;
  }

 private:
  /// A difference in structure is in terms of a program that the caller never sees.
  std::string advice_on(const Misfit& misfit) {
    if (misfit.step == Misfit::Step::fitting) return "";
    if (!probes_.analysis(probes_.larger()).graph.sites.empty()) {
      return ". The body has guards, so its traces follow the examples: write a choice that "
             "depends on the data with `select` or `branch`";
    }
    if (misfit.step != Misfit::Step::comparing) return "";
    return ". If the body works in blocks or alternates, set `multiple_of`. If a sweep reads what "
           "it has just overwritten, have it read a copy";
  }

  /// Cuts more only while the program has little parallelism, or none fits.
  void try_cuts(bool parts_single_uses, Subscripts subscripts) {
    using enum FamilyCut::Reach;
    for (const FamilyCut::Reach reach : {none, between_loops, before_sums, shared_values}) {
      if (reach > between_loops && best_ && best_->is_ample()) return;
      const FamilyCut cut{reach, parts_single_uses};
      const Staging staging = edges_.cut(probes_.analysis(probes_.larger()), cut);
      const std::vector stages(staging.stage_of.begin(), staging.stage_of.end());
      if (tried_.emplace(stages, stages.empty() ? Subscripts::counted : subscripts).second)
        try_cut(cut, subscripts);
    }
  }

  /// Where threads' loops differ in length they must share a pattern. Elsewhere that would only
  /// roll up the short sums of a stencil, whose terms have no stride.
  void try_cut(FamilyCut cut, Subscripts subscripts) {
    std::int64_t shortest = std::numeric_limits<std::int64_t>::max();  // It may be over blocks.
    for (std::size_t at = 0; at < family_.rules.size(); ++at)
      shortest = std::min(shortest, probes_.values()[at].front() / family_.rules[at].multiple_of);
    const auto trips = static_cast<std::uint32_t>(std::clamp<std::int64_t>(shortest - 4, 3, 8));
    const Loops long_ones{trips, trips};
    const Loops long_and_regular{Loops::worthwhile().sure_trips, trips};
    for (const Rolling& rolling :
         {Rolling{std::nullopt, long_and_regular}, Rolling{long_ones, long_ones}}) {
      try {
        Attempt attempt = enlarge(fit(probes_, edges_, {cut, rolling, subscripts}, family_));
        // An old version that is read at the end has all of them kept, each as large as the whole.
        if (subscripts == Subscripts::inherited && is_mostly_temporaries(attempt.program)) return;
        if (!best_ || attempt.cost() < best_->cost()) best_ = std::move(attempt);
        return;
      } catch (const Misfit& misfit) {
        // Nearly any body fails uncut, so that says least.
        const bool wins_ties = cut.reach == FamilyCut::Reach::between_loops &&
                               !cut.parts_single_uses && subscripts == Subscripts::counted &&
                               !rolling.of_models;
        if (!misfit_ || misfit.step > misfit_->step || (wins_ties && misfit.step == misfit_->step))
          misfit_ = misfit;
      }
    }
  }

  Attempt enlarge(Fitted fitted) {
    const ProgramData small = assemble(fitted.sketch, family_.rules.size());
    if (typical_.empty()) {
      family_.fitted = fitted.sizes;
      typical_ = typical_sizes(small, family_);
    }
    Attempt attempt{substitute(small, typical_), std::move(fitted.sizes)};
    attempt.parallelism = measure_parallelism(attempt.program, true);
    return attempt;
  }

  Probes& probes_;
  FamilyData& family_;
  GrowingEdges edges_;
  std::set<std::pair<std::vector<std::uint32_t>, Subscripts>> tried_;
  std::vector<Amount> typical_;
  std::optional<Attempt> best_;
  std::optional<Misfit> misfit_;
};

/// Fills in a family's program and the sizes that it was fitted on.
DeadWork find_program(FamilyData& family, const ErasedTracer& tracer,
                      std::span<const SizeOptions> options) {
  const auto fit_with = [&](Probes::Spacing spacing) {
    Probes probes(tracer, options, family, spacing);
    Generalizer(probes, family).run();
    return probes.measure_dead_work();
  };
  if (options.size() <= 2) return fit_with(Probes::Spacing::distant);
  try {
    return fit_with(Probes::Spacing::close);
  } catch (const InternalError&) {
    throw;
  } catch (const std::exception&) {
    return fit_with(Probes::Spacing::distant);  // The tracer too may have refused those sizes.
  }
}

}  // namespace

Family generalize(const ErasedTracer& tracer, std::size_t sizes, const FamilyOptions& options) {
  if (options.sizes.size() > sizes) {
    throw Error(fmt::format("there are options for {} sizes, but the tracer takes {}",
                            options.sizes.size(), sizes));
  }
  const BlockRecycler recycler;
  FamilyOptions complete = options;
  complete.sizes.resize(sizes);
  FamilyData family;
  for (const SizeOptions& size : complete.sizes)
    family.rules.push_back(rule_from(size, family.rules.size()));
  const DeadWork dead_work = find_program(family, tracer, complete.sizes);
  for (std::size_t which = 0; which < sizes; ++which) raise_least(family, which);
  if (const std::optional<std::string> difference = confirm(family, tracer, complete, dead_work)) {
    refuse_family(
        *difference +
        ". If the body works in blocks, or treats small sizes apart, set `multiple_of` or `least`");
  }
  return Family(std::move(family));
}

}  // namespace codegraph::detail
