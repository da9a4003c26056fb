#include <codegraph/profile.hpp>

#include <fmt/format.h>

#include <list>

#include "calibration/device_calibration.hpp"
#include "plans/kept.hpp"
#include "system/progress_line.hpp"
#include "system/threads.hpp"

namespace codegraph {
namespace detail {
namespace {

constexpr double share_of_compiling = 0.3;

/// The CPU, and then the devices.
std::vector<std::shared_ptr<Backend>> backends_to_calibrate(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name == "interpreter" || name == "auto" || !open_backend(name)->members().empty())
      throw Error(fmt::format("'{}' is not one device, and cannot be calibrated", name));
  }
  std::vector<std::shared_ptr<Backend>> all{open_backend("openmp")};
  std::ranges::copy_if(open_backends(names), std::back_inserter(all),
                       [](const auto& backend) { return backend->as_device() != nullptr; });
  return all;
}

/// On all cores, before anything is timed.
void compile_all(std::list<Rig>& rigs, ProgressLine& progress) {
  std::vector<std::function<void()>> steps;
  for (Rig& rig : rigs) std::ranges::move(rig.compilations(), std::back_inserter(steps));
  const std::thread::id caller = std::this_thread::get_id();
  progress.show("compiling the microbenchmarks", 0);
  run_on_threads(available_threads(), steps.size(), [&](std::size_t at) {
    if (std::this_thread::get_id() == caller)
      progress.show("compiling the microbenchmarks", share_of_compiling * static_cast<double>(at) /
                                                         static_cast<double>(steps.size()));
    steps[at]();
  });
}

}  // namespace
}  // namespace detail

Profile calibrate(const CalibrationOptions& options) {
  using namespace detail;
  const std::vector<std::shared_ptr<Backend>> all = backends_to_calibrate(options.backends);
  const std::optional<std::filesystem::path> path = kept_profile_path();
  if (options.keep && !path)
    throw Error(
        "there is no cache to keep a profile in: it needs a home or XDG_CACHE_HOME, and a "
        "directory that only you can write");

  ProgressLine progress(options.on_progress);
  BenchmarkArrays arrays;
  std::list<Rig> rigs;
  for (const std::shared_ptr<Backend>& backend : all) rigs.emplace_back(backend, arrays);
  compile_all(rigs, progress);

  ProfileData data;
  for (; !rigs.empty(); rigs.pop_front()) {
    Rig& rig = rigs.front();
    const auto before = static_cast<double>(data.devices.size());
    data.devices.push_back(calibrate_device(
        rig, find_meter(*rig.backend), [&](std::string_view activity, double done) {
          progress.show(fmt::format("measuring {}: {}", rig.backend->name, activity),
                        share_of_compiling + (1 - share_of_compiling) * (before + done) /
                                                 static_cast<double>(all.size()));
        }));
  }
  progress.show("done", 1);
  Profile profile(std::move(data));
  if (options.keep && path) profile.save(*path);
  return profile;
}

}  // namespace codegraph
