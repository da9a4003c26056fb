#pragma once

#include "tuning/trial_runner.hpp"

namespace codegraph::detail::tuner {

/// Compiling is most of a tuning, and nothing can be timed meanwhile. So this compiles candidates'
/// kernels on all cores at once, into the cache, where their trials then find them.
class Precompiler {
 public:
  explicit Precompiler(std::span<const std::shared_ptr<Backend>> backends) : backends_(backends) {}

  void add(const Scouting& scouting, const Candidate& candidate);

  /// The same for the shapes that larger sizes will have, if there are cores to spare.
  void add_larger(const Scouting& scouting, const Candidate& candidate);

  /// Compiles what has been added, in order, for as long as `has_time` says.
  void run(const std::function<bool()>& has_time);

 private:
  std::span<const std::shared_ptr<Backend>> backends_;
  std::vector<Build> known_;
  std::vector<std::pair<Build, Program>> waiting_;
};

}  // namespace codegraph::detail::tuner
