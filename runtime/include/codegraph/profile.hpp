// What a machine's devices cost, which `auto`, `tune` and `advise` go by.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace codegraph {
namespace detail {
struct ProfileData;
}

/// The coefficients of one machine. A profile never changes, so copies are cheap and threads may
/// share one.
class Profile {
 public:
  /// For the library's own use: see `calibrate`.
  explicit Profile(detail::ProfileData data);

  /// The one that `CODEGRAPH_PROFILE` names, or else that `calibrate` kept, or else a guess.
  static Profile of_this_machine();

  /// One that comes with the library: "h100". Throws `Error` for any other name.
  static Profile shipped(std::string_view name);

  /// Throws an `Error` that names the file and the fault.
  static Profile load(const std::filesystem::path& path);

  /// Writes JSON, whole or not at all.
  void save(const std::filesystem::path& path) const;

  /// False for a guess.
  bool is_measured() const;

  /// The back ends that it has coefficients for. `openmp` stands for `serial` too.
  std::vector<std::string> backends() const;

  /// For the library's own use.
  const detail::ProfileData& data() const { return *data_; }

 private:
  std::shared_ptr<const detail::ProfileData> data_;
};

/// Prints each device's main figures. The text is for people, and may change.
std::ostream& operator<<(std::ostream& stream, const Profile& profile);

/// How far a calibration or a tuning has come.
struct Milestone {
  std::string activity;
  double done = 0;  ///< From 0 to 1.
};

/// Called on the caller's thread. To give up, throw: the exception passes through, and nothing is
/// kept. If it is empty, progress shows on the standard error stream, if that is a terminal.
using MilestoneHandler = std::function<void(const Milestone&)>;

/// New members are only ever added at the end.
struct CalibrationOptions {
  /// By default, all that are here. The CPU is always measured, since it is what the others are
  /// weighed against.
  std::vector<std::string> backends;

  /// Whether later functions, in this process and in others, go by the result.
  bool keep = true;

  MilestoneHandler on_progress;
};

/// Times generated microbenchmarks on each device, and fits its coefficients. The machine should be
/// otherwise idle.
Profile calibrate(const CalibrationOptions& options = {});

/// Runs `work` again and again for half a second, and returns the joules that the back end's
/// device used in one run; or nothing, if it has no meter.
std::optional<double> measure_energy(std::string_view backend, const std::function<void()>& work);

}  // namespace codegraph
