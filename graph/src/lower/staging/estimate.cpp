#include "lower/staging/estimate.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

constexpr double cost_of_a_launch = 500;
constexpr double threads_at_once = 4096;

}  // namespace

double Estimate::of_launches(std::size_t stages) {
  return cost_of_a_launch * static_cast<double>(stages);
}

void Estimate::add_stage(double work, double longest_thread) {
  time_ += cost_of_a_launch + std::max(longest_thread, work / threads_at_once);
  work_ += work;
  critical_path_ += longest_thread;
  ++stages_;
}

/// Many classes are likely to be one loop at many lengths.
void Estimate::add_classes(std::size_t classes) {
  time_ += cost_of_a_launch / 10 * static_cast<double>(std::min<std::size_t>(classes, 100));
}

bool Estimate::is_ample() const {
  return work_ >= 256 * critical_path_ && work_ >= 16'000 * stages_;
}

}  // namespace codegraph::detail
