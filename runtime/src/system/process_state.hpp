// The two times at which drivers and thread pools cannot be used: after a fork, and during exit.
#pragma once

namespace codegraph::detail {

/// Whether this process is the child of one that had threads. OpenMP would wait for ever on the
/// threads that it remembers.
bool lost_threads_in_fork();

/// Tells whether a driver can still be called. Make one straight after starting the driver.
class DriverLife {
 public:
  DriverLife();

  /// False in the child of a fork, and once exit has reached the driver's own handlers. Its
  /// resources are then left alone.
  bool is_alive() const;

  /// Throws `Error` unless it is alive.
  void require(const char* driver) const;

 private:
  unsigned forks_;
};

}  // namespace codegraph::detail
