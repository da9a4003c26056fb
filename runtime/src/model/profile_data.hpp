// The coefficients of the cost model. Times are in seconds, and energies in joules.
#pragma once

#include <codegraph/codegen/survey.hpp>
#include <codegraph/profile.hpp>

namespace codegraph::detail {

/// Measured points, in order. Between them it is straight on a logarithmic axis, and beyond them
/// level.
struct Curve {
  std::vector<std::array<double, 2>> points;

  /// 0 if there are none.
  double at(double x) const;
};

/// What a byte costs, by the bytes that the program goes through.
struct Traffic {
  Curve read;
  Curve written;

  double of(const Footprint& footprint, double count, double working_set) const {
    return (footprint.shared + count * footprint.read) * read.at(working_set) +
           count * footprint.written * written.at(working_set);
  }
};

/// What one of each class costs in a kernel that has so many operations for each byte.
struct AtIntensity {
  double intensity = 1;
  Mix costs;
};

/// Between the levels as a `Curve` is.
Mix costs_at(std::span<const AtIntensity> levels, double intensity);

struct EnergyProfile {
  double base_watts = 0;  ///< Awake, and doing next to nothing. The rest is beyond that.
  double most_watts = 0;
  double copying_watts = 0;  ///< In all, while data moves to it or from it.
  std::vector<AtIntensity> operations;
  Traffic traffic;
};

struct DeviceProfile {
  std::string backend;
  std::string description;
  bool is_gpu = false;
  Target target;

  double call = 0;    ///< Of one launch that does nothing, from the call until it has ended.
  double guards = 0;  ///< What a call takes beyond that if it has any.
  double launch = 0;  ///< Each further one.

  /// With all its lanes busy: those of a whole device, or of one core of a CPU.
  std::vector<AtIntensity> operations;
  Traffic traffic;
  Curve gather;  ///< Beyond `scattered_access`, by the bytes that the loads are spread over.

  /// In a thread that runs by itself: where the operations are independent, and where each waits.
  Mix alone;
  Mix latency;

  // Of a CPU. The curves are by the number of threads.
  int cores = 1;
  Curve speedup;
  Curve start;
  Curve barrier;
  Curve handover;          ///< What a line costs a core beyond its traffic, if another had it last.
  Traffic traffic_of_all;  ///< With every core at work.
  Curve unforeseen;  ///< What a line in a short run costs beyond its traffic, by the working set.

  // Of a device. The curves give the time of a byte by the size of the copy.
  double memory_bytes = 0;
  Curve upload;
  Curve download;
  std::optional<double> mapped_byte;  ///< Of the host's memory, that a kernel uses in place.

  std::optional<EnergyProfile> energy;

  bool is_cpu() const { return target.language == Language::cpp; }
};

struct ProfileData {
  std::vector<DeviceProfile> devices;  ///< The CPU is first.
  bool is_measured = true;

  const DeviceProfile& cpu() const { return devices.front(); }
  const DeviceProfile* find(std::string_view backend) const;
};

/// Throws an `Error` that names the place and the fault.
ProfileData parse_profile(std::string_view json);
std::string print_profile(const ProfileData& profile);

}  // namespace codegraph::detail
