// The processes of one `mpirun`. Open MPI is opened at run time, so the command starts without it.
#pragma once

#include <span>

#include <codegraph/peers.hpp>

namespace codegraph::cli {

class Ranks : public Peers {
 public:
  /// All that `mpirun` started, unless this one `is_alone` or was not started so.
  static Ranks& join(bool is_alone);

  /// Waits for the others, if there are any. No rank may end before all have printed their errors,
  /// since `mpirun` would then end the rest.
  static void leave();

  /// Whether this is the rank that speaks for all.
  static bool is_first();

  /// Gives rank 0 every rank's bytes, one after another, which are so many and under 2 GiB in all.
  virtual void gather(std::span<const std::byte> own, std::span<const int> lengths,
                      std::span<std::byte> all) const = 0;
};

}  // namespace codegraph::cli
