#pragma once

#include <mutex>

#include <codegraph/family.hpp>

#include "backend.hpp"

namespace codegraph::detail {

/// A family's open program, built for each back end and shape of call when some size first needs
/// it.
class OpenKernels {
 public:
  OpenKernels(Family of_family, Options with_options);

  std::unique_ptr<Executable> at(const Sizes& sizes, Backend& backend, const Settings& settings,
                                 CallShape shape) const;

  const Family family;
  const Options options;

 private:
  struct Built {
    std::string backend;
    Settings settings;
    CallShape shape;
    std::shared_ptr<const Executable> executable;
  };

  std::shared_ptr<const Executable> find_or_build(Backend& backend, const Settings& settings,
                                                  const CallShape& shape) const;

  Program program_;
  mutable std::mutex mutex_;
  mutable std::vector<Built> built_;
};

/// Where a program is a family's at some sizes, and is to run the family's kernels.
struct Membership {
  std::shared_ptr<const OpenKernels> kernels;
  Sizes sizes;
};

}  // namespace codegraph::detail
