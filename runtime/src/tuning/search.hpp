#pragma once

#include "tuning/trial_runner.hpp"

namespace codegraph::detail::tuner {

/// Makes the trial of a size, with its data on a GPU or, if that is null, on the host.
using TrialMaker = std::function<Trial(std::size_t size, Device* gpu)>;

struct Found {
  Tuning tuning;
  std::vector<Member> members;  ///< One for each of its plans.
};

/// With `places_data`, it also asks for trials whose data is on a GPU, if there is one.
Found search(const TrialMaker& make_trial, bool places_data, const TuneOptions& options);

}  // namespace codegraph::detail::tuner
