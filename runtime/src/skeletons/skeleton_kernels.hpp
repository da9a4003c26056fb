#pragma once

#include <list>

#include "backend.hpp"
#include "skeletons/stand.hpp"

namespace codegraph::detail {

/// A skeleton's program, compiled for a back end and a shape of call.
class SkeletonKernels {
 public:
  SkeletonKernels(SkeletonProgram built, std::shared_ptr<Backend> backend, Settings settings,
                  CallShape shape);

  const ProgramData& program() const { return program_.data(); }
  const Backend& backend() const { return *backend_; }
  const Settings& settings() const { return settings_; }
  const std::optional<std::string>& note() const { return note_; }

  /// Its code, ready for some sizes. One thread at a time may ask.
  std::shared_ptr<const Executable> at(const std::vector<std::int64_t>& sizes);

  /// Runs what `at` gave, and returns the instances that failed.
  std::vector<Failure> run(const Executable& executable, const CheckedCall& call,
                           const SkeletonArrays& arrays, std::span<const Failure> only,
                           std::vector<double>* launch_seconds, const LaunchOptions& launch) const;

 private:
  Program program_;
  std::vector<SkeletonSource> sources_;
  std::shared_ptr<Backend> backend_;
  std::optional<std::string> note_;
  Settings settings_;
  CallShape shape_;

  std::unique_ptr<Executable> narrow_;
  std::unique_ptr<Executable> wide_;  ///< For sizes whose indices need 64 bits.

  /// The most recently used first.
  std::list<std::pair<std::vector<std::int64_t>, std::shared_ptr<const Executable>>> sized_;
};

/// Each difference in shape costs a compilation, so this gives only those that the code depends on.
CallShape shape_of(const SkeletonArrays& arrays, bool on_device);

}  // namespace codegraph::detail
