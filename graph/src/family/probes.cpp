#include "family/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <codegraph/error.hpp>

#include "safeguard.hpp"

namespace codegraph::detail {
namespace {

/// Loops of the last scale are rolled whatever is in them, and their sums are seen to gather.
constexpr std::array<std::int64_t, 7> scales{6, 8, 11, 14, 19, 26, 36};
constexpr std::int64_t values_of_a_size = 6;

double ratio_of(std::int64_t a, std::int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

}  // namespace

double DeadWork::at(const Sizes& sizes) const {
  double count = operations;
  for (std::size_t size = 0; size < sizes.size(); ++size)
    count *= std::pow(ratio_of(sizes[size], origin[size]), powers[size]);
  return count;
}

Graph trace_safeguarded(const ErasedTracer& tracer, const Sizes& sizes) {
  const Graph graph = tracer(sizes);
  if (!graph.data().functions.empty()) {
    throw Error(fmt::format(
        "a family cannot call the host, but this one calls {}: trace one instance, and run a batch",
        graph.data().functions.front().signature.text()));
  }
  const StandardArithmetic arithmetic;
  std::optional<GraphData> guarded = safeguard(graph.data());
  return guarded ? Graph(std::move(*guarded)) : graph;
}

Probes::Probes(const ErasedTracer& tracer, std::span<const SizeOptions> options,
               const FamilyData& family, Spacing spacing)
    : tracer_(tracer), options_(options), family_(family), spacing_(spacing) {
  const bool is_given = std::ranges::none_of(options, [](auto& one) { return one.probes.empty(); });
  const Sizes first = sizes_for(is_given ? 0 : choose_scale());
  for (std::size_t at = 0; at < options.size(); ++at) {
    const SizeRule& rule = family.rules[at];
    Sizes& values = values_.emplace_back(options[at].probes.begin(), options[at].probes.end());
    std::ranges::sort(values);
    for (std::int64_t step = 0; options[at].probes.empty() && step < values_of_a_size; ++step) {
      const std::int64_t value = first[at] + step * rule.multiple_of;
      if (step < 2 || options[at].most_traced == 0 || value <= options[at].most_traced)
        values.push_back(value);
    }
    const std::int64_t below = rule.round_down(first[at] * 2 / 3);
    const bool looks_below =
        options[at].probes.empty() && below >= std::max<std::int64_t>(rule.least, 4);
    smaller_.push_back(looks_below ? below : values.front());
    larger_.push_back(looks_below ? values.front() : values.back());
  }
}

/// The sizes are kept apart, so that no number is two things at once. The first is the largest,
/// since a later one is often a window within it.
Sizes Probes::sizes_for(std::int64_t scale) const {
  Sizes sizes(options_.size());
  std::int64_t wanted = scale;
  for (std::size_t at = sizes.size(); at-- > 0;) {
    const SizeRule& rule = family_.rules[at];
    const SizeOptions& options = options_[at];
    if (!options.probes.empty()) {
      sizes[at] = std::ranges::min(options.probes);
      continue;
    }
    // A loop over blocks needs enough of them.
    std::int64_t size = std::max(wanted, scale / 4 * rule.multiple_of + 2 * rule.multiple_of);
    if (options.most_traced != 0) size = std::min(size, options.most_traced - 4 * rule.multiple_of);
    sizes[at] = rule.round_up(std::max(size, rule.least));
    wanted +=
        spacing_ == Spacing::close ? 3 : 5 + std::ssize(sizes) - static_cast<std::int64_t>(at);
  }
  return sizes;
}

/// The largest whose traces are still quick to sketch.
std::int64_t Probes::choose_scale() {
  const auto length_at = [&](std::int64_t scale) {
    const GraphData& graph = probe(sizes_for(scale)).graph.data();
    return static_cast<double>(graph.size() + graph.first_element.back() + 1);
  };
  double growth = 2;
  for (std::size_t at = 0; at + 1 < scales.size(); ++at) {
    const double length = length_at(scales[at]);
    if (at > 0) growth = length / length_at(scales[at - 1]);
    // Below this, stages and loops may be too few to repeat.
    constexpr std::int64_t safe_scale = 11;
    const double worth_of_safety = spacing_ == Spacing::close ? 4e5 : 2e6;
    if (length * growth > (scales[at] < safe_scale ? worth_of_safety : 1.2e5)) return scales[at];
  }
  return scales.back();
}

Probes::Probe& Probes::probe(const Sizes& sizes) {
  const auto known = probes_.find(sizes);
  if (known != probes_.end()) return known->second;
  return probes_.emplace(sizes, Probe{trace_safeguarded(tracer_, sizes)}).first->second;
}

const Analysis& Probes::analysis(const Sizes& sizes) {
  Probe& found = probe(sizes);
  if (found.analysis) return *found.analysis;
  const GraphData& graph = found.graph.data();
  Analysis& analysis =
      found.analysis.emplace(Analysis{graph, number_constants(graph), find_live(graph)});
  analysis.marks = find_chains(graph, analysis.fates);
  // Those two make data of what is irregular, and a family has no tables to keep it in.
  for (Marks& marks : analysis.marks) marks.has_sign = marks.sheds_term = false;
  return analysis;
}

DeadWork Probes::measure_dead_work() {
  const auto count_at = [&](const Sizes& sizes) {
    return 1 + std::ranges::count(analysis(sizes).fates, Fate::dead);
  };
  DeadWork dead;
  for (const Sizes& values : values_) dead.origin.push_back(values.front());
  const std::int64_t count = count_at(dead.origin);
  dead.operations = static_cast<double>(count);
  for (std::size_t size = 0; size < values_.size(); ++size) {
    Sizes next = dead.origin;
    next[size] = values_[size][1];
    const double power = std::log(ratio_of(count_at(next), count)) /
                         std::log(ratio_of(next[size], dead.origin[size]));
    dead.powers.push_back(std::clamp(power, 0.0, 4.0));
  }
  return dead;
}

}  // namespace codegraph::detail
