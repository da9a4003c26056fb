#pragma once

#include "tuning/trial_runner.hpp"

namespace codegraph::detail::tuner {

/// Many options change no kernel of a given program. A candidate that has them is only another's
/// twin, which costs time and could win by noise.
class Pruner {
 public:
  explicit Pruner(std::span<const std::shared_ptr<Backend>> backends) : backends_(backends) {}

  /// The same without those of its options that make no difference to the source.
  Candidate prune(const Scouting& scouting, const Candidate& candidate);

 private:
  /// Of the sources of all that a member compiles. A hash is 0 where the options do not suit.
  std::vector<std::size_t> hashes_of(const Scouting& scouting, std::size_t member,
                                     const Gene& gene);

  std::span<const std::shared_ptr<Backend>> backends_;
  std::vector<std::pair<Build, std::size_t>> known_;
};

}  // namespace codegraph::detail::tuner
