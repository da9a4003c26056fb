// Every workload, in one form that can be run at any size, in any place and by any plan.
#pragma once

#include "results.hpp"
#include "work.hpp"

namespace bench {

/// One size's arrays.
struct Run {
  Action call;   ///< Until its results are where its inputs were.
  Action reset;  ///< Puts the arrays back as they began.
};

struct PlannedWork {
  std::string name;
  std::vector<std::size_t> sizes;  ///< Chosen not to be those that the tuner starts from.
  std::function<void(const cg::Plan&)> set_plan;

  /// With the arrays in `std::vector`s if `gpu` is empty, and otherwise only on that device.
  std::function<Run(std::size_t size, const std::string& gpu)> make;

  std::function<cg::Plan(const cg::TuneOptions&, const std::string& gpu)> tune;

  /// Empty for a skeleton.
  std::function<cg::Advice(std::size_t size)> advise;
};

/// Each is traced only when it is called.
std::vector<std::function<PlannedWork()>> planned_works();

}  // namespace bench
