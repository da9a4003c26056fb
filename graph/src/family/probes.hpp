#pragma once

#include <map>

#include <codegraph/ir/family_data.hpp>

#include "lower/analysis.hpp"

namespace codegraph::detail {

/// The operations of a trace that no result needs. A program does not show them, and they may grow
/// faster than the rest, so they are taken to follow a power of each size.
struct DeadWork {
  Sizes origin;
  double operations = 0;
  std::vector<double> powers;

  double at(const Sizes& sizes) const;
};

/// Chooses the sizes to fit on, and keeps their traces.
class Probes {
 public:
  /// How far apart the sizes are. Close ones make shorter traces; distant ones leave room for one
  /// size to be a window within another.
  enum class Spacing : std::uint8_t { close, distant };

  /// `options` has one for each size, and `family` its rules.
  Probes(const ErasedTracer& tracer, std::span<const SizeOptions> options, const FamilyData& family,
         Spacing spacing);

  /// For each size, the values that a fit may use, in order.
  const std::vector<Sizes>& values() const { return values_; }

  /// Two to compare, of which the second is larger in every size.
  const Sizes& smaller() const { return smaller_; }
  const Sizes& larger() const { return larger_; }

  const Analysis& analysis(const Sizes& sizes);

  DeadWork measure_dead_work();

 private:
  struct Probe {
    Graph graph;
    std::optional<Analysis> analysis;
  };

  Probe& probe(const Sizes& sizes);
  Sizes sizes_for(std::int64_t scale) const;
  std::int64_t choose_scale();

  const ErasedTracer& tracer_;
  std::span<const SizeOptions> options_;
  const FamilyData& family_;
  Spacing spacing_;
  std::vector<Sizes> values_;
  Sizes smaller_;
  Sizes larger_;
  std::map<Sizes, Probe> probes_;
};

/// A trace whose guards see to its faults, as a program's do.
Graph trace_safeguarded(const ErasedTracer& tracer, const Sizes& sizes);

}  // namespace codegraph::detail
