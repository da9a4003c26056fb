#pragma once

#include <string>

namespace bench {

/// Measures how far this process's memory rises from when it was made.
class PeakMemory {
 public:
  PeakMemory();

  double bytes() const;

  /// The name of a figure, which says so if an earlier peak could not be forgotten.
  std::string describe(const std::string& what) const {
    return is_reset_ ? what : what + ", at most";
  }

 private:
  bool is_reset_;
  double before_;
};

}  // namespace bench
