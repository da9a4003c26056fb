#pragma once

#include <cstddef>

namespace codegraph::detail {

/// A rough account of running some stages, in the units of the table of operations.
class Estimate {
 public:
  /// The least time of so many stages.
  static double of_launches(std::size_t stages);

  void add_stage(double work, double longest_thread);
  void add_classes(std::size_t classes);

  double time() const { return time_; }

  /// Whether the stages are so wide that no other cut could do much better.
  bool is_ample() const;

 private:
  double time_ = 0;
  double work_ = 0;
  double critical_path_ = 0;
  double stages_ = 0;
};

}  // namespace codegraph::detail
