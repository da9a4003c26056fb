// Counters of the energy that a device has used.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "backend.hpp"

namespace codegraph::detail {

/// Gives the joules since some time in the past, in steps of up to a tenth of a second; or nothing,
/// if it has failed. One thread at a time may read it.
using Meter = std::function<std::optional<double>()>;

/// NVML's for a CUDA device, and RAPL's for the CPU. Empty if there is none that may be read.
Meter find_meter(Backend& backend);

/// The sum of the processors' packages and their memory, among the zones in a directory.
Meter find_rapl_meter(const std::filesystem::path& zones);

struct Consumption {
  double watts = 0;
  double seconds = 0;  ///< Of one run.

  double joules() const { return watts * seconds; }
};

/// Runs `work` again and again, between two of the meter's steps that are at least `seconds` apart.
/// Nothing, if the meter fails or stands still.
std::optional<Consumption> measure_consumption(const Meter& meter, double seconds,
                                               const std::function<void()>& work);

}  // namespace codegraph::detail
