#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace codegraph {

/// What is being done on the way from a body to kernels.
enum class Phase : std::uint8_t {
  recording,  ///< Running the body.
  analysing,  ///< Finding independent threads.
  staging,    ///< Cutting a connected graph into stages.
  building    ///< Finding loops and strides, and writing kernels.
};

/// What a `ProgressHandler` is told.
struct Progress {
  Phase phase = Phase::recording;
  std::size_t operations = 0;  ///< Recorded so far.
  double seconds = 0;          ///< Since recording, or lowering, began.
};

/// Called on the caller's thread: about every million operations while recording, and at each step
/// of lowering. To give up, throw: the exception passes through. If it is empty, work that takes
/// over a second shows its progress on the standard error stream, if that is a terminal.
using ProgressHandler = std::function<void(const Progress&)>;

}  // namespace codegraph
