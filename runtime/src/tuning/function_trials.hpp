#pragma once

#include "tuning/trial_runner.hpp"

namespace codegraph::detail::tuner {

/// Batches of any size for one function, made by repeating a sample.
class FunctionTrials {
 public:
  /// Copies the sample, which is a call of `count` that need not be writable. Throws `Error` if it
  /// does not suit the function.
  FunctionTrials(std::span<const Argument> arguments, std::size_t count, std::span<Passed> sample);

  /// Of random numbers.
  FunctionTrials(std::span<const Argument> arguments, std::uint64_t seed);

  /// A batch whose arrays start and end on a GPU or, if that is null, on the host. It must not
  /// outlive this.
  Trial make(const Function& function, std::size_t count, Device* gpu);

  /// The greatest share of any batch that has failed a guard.
  double failing() const { return failing_; }

 private:
  class Batch;

  void fill(std::size_t at, DynamicArray& array) const;

  std::span<const Argument> arguments_;
  std::size_t count_;
  std::vector<DynamicArray> sample_;
  std::vector<bool> is_planar_;
  double failing_ = 0;
};

}  // namespace codegraph::detail::tuner
