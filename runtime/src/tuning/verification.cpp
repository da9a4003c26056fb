#include "tuning/verification.hpp"

#include <fmt/format.h>

#include <cstring>

#include <codegraph/check.hpp>
#include <codegraph/guard_error.hpp>

namespace codegraph::detail::tuner {
namespace {

/// Copies of the arrays that a job writes.
class Results {
 public:
  explicit Results(const Job& job) : job_(job) {
    for (std::size_t at = 0; at < job.arrays.size(); ++at) {
      const Passed& array = job.arrays[at];
      if (job.usages[at] == Usage::reads || array.size == 0) continue;
      places_.push_back(at);
      peek_elements(array, 0, array.size,
                    copies_.emplace_back(array.type, 1, array.size).bytes().data());
    }
  }

  /// What must be overwritten gets a pattern, so that no right value is there from an earlier run.
  void spoil() {
    for (std::size_t at = 0; at < places_.size(); ++at) {
      if (job_.usages[places_[at]] == Usage::replaces)
        std::ranges::fill(copies_[at].bytes(), std::byte{1});
    }
  }

  void put_back() const {
    for (std::size_t at = 0; at < places_.size(); ++at)
      overwrite_elements(job_.arrays[places_[at]], copies_[at].bytes().data());
  }

  Comparison compare_with(const Results& expected) const {
    const auto are_equal = [](const DynamicArray& a, const DynamicArray& b) {
      return std::memcmp(a.bytes().data(), b.bytes().data(), a.bytes().size()) == 0;
    };
    if (std::ranges::equal(copies_, expected.copies_, are_equal)) return {};
    std::vector<Argument> arguments;
    arguments.reserve(copies_.size());
    for (const DynamicArray& copy : copies_)
      arguments.push_back({fmt::format("argument {}", places_[arguments.size()] + 1), Role::out,
                           copy.type(), copy.size()});
    return compare(arguments, copies_, expected.copies_);
  }

 private:
  const Job& job_;
  std::vector<std::size_t> places_;
  std::vector<DynamicArray> copies_;
};

}  // namespace

std::optional<std::string> find_difference(Job& job, const Choice& choice, const Choice& reference,
                                           std::optional<double> tolerance) {
  Results start(job);
  start.spoil();
  // An instance that fails a guard leaves its outputs alone, so they show any disagreement.
  std::exception_ptr failed;
  const auto results_of = [&](const Choice& one) {
    start.put_back();
    try {
      failed = nullptr;
      job.run(one);
    } catch (const GuardError&) {
      failed = std::current_exception();
    }
    return Results(job);
  };
  const Results results = results_of(choice);
  const Comparison found = results.compare_with(results_of(reference));
  const Forecast& forecast = job.program().forecast;
  const double allowed =
      tolerance.value_or(usual_tolerance(forecast.shared_program(), forecast.settings().math));
  if (found || (allowed > 0 && found.error <= allowed)) {
    if (failed) std::rethrow_exception(failed);
    return std::nullopt;
  }
  return fmt::format("{} of {} results differ from those of {}, by up to {:.2g} of the largest",
                     found.differing, found.elements, reference.backend->name, found.error);
}

}  // namespace codegraph::detail::tuner
