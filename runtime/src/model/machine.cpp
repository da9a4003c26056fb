#include "model/machine.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <mutex>

#include <codegraph/ir/text.hpp>

#include "automatic.hpp"
#include "cpu/host_cpu.hpp"
#include "device/device.hpp"
#include "plans/kept.hpp"
#include "system/threads.hpp"

namespace codegraph {
namespace detail {
namespace {

const ProfileData& model_for_guesses() {
  static const auto* const profile = new Profile(Profile::shipped("h100"));
  return profile->data();
}

void scale(Curve& curve, double factor) {
  for (auto& [x, y] : curve.points) y *= factor;
}

void slow_down(std::vector<AtIntensity>& operations, double factor) {
  for (AtIntensity& level : operations) {
    for (double& cost : level.costs.of) cost *= factor;
  }
}

}  // namespace

std::optional<Profile> find_measured_profile() {
  namespace fs = std::filesystem;
  const char* named = std::getenv("CODEGRAPH_PROFILE");
  const bool is_named = named != nullptr && *named != '\0';
  const fs::path path = is_named ? fs::path(named) : kept_profile_path().value_or("");
  std::error_code is_absent;
  const fs::file_time_type written = fs::last_write_time(path, is_absent);
  if (is_absent && !is_named) return std::nullopt;

  struct Loaded {
    std::mutex mutex;
    std::pair<fs::path, fs::file_time_type> file;
    std::optional<Profile> profile;
  };
  static auto* const last = new Loaded;
  const std::scoped_lock lock(last->mutex);
  if (!last->profile || last->file != std::pair(path, written)) {
    last->profile = Profile::load(path);
    last->file = {path, written};
  }
  return last->profile;
}

Profile guess_profile() {
  DeviceProfile cpu = model_for_guesses().cpu();
  const Target& target = host_cpu().target;
  const int cores = static_cast<int>(available_threads());
  slow_down(cpu.operations, static_cast<double>(cpu.target.vector_bytes) / target.vector_bytes);
  const double efficiency = cpu.speedup.at(cpu.cores) / cpu.cores;
  cpu.speedup.points = {{1, 1}};
  if (cores > 1) cpu.speedup.points.push_back({1.0 * cores, std::max(efficiency, 0.75) * cores});
  if (cores < cpu.cores) {
    cpu.traffic_of_all = cpu.traffic;
    scale(cpu.traffic_of_all.read, 1.0 / cores);
    scale(cpu.traffic_of_all.written, 1.0 / cores);
  }
  cpu.description = host_cpu().model;
  cpu.target = target;
  cpu.cores = cores;
  cpu.energy.reset();
  return Profile({{std::move(cpu)}, false});
}

DeviceProfile guess_gpu(Device& gpu) {
  DeviceProfile guess = model_for_guesses().devices.at(1);
  const Target target = gpu.target();
  const double ratio = static_cast<double>(guess.target.multiprocessors) / target.multiprocessors;
  slow_down(guess.operations, ratio);
  for (Curve* curve : {&guess.traffic.read, &guess.traffic.written, &guess.gather})
    scale(*curve, ratio);
  guess.backend = gpu.name;
  guess.description = gpu.description;
  guess.target = target;
  guess.memory_bytes = static_cast<double>(gpu.pool().use().limit);
  guess.energy.reset();
  return guess;
}

}  // namespace detail

Profile Profile::of_this_machine() {
  if (std::optional<Profile> measured = detail::find_measured_profile()) return *measured;
  detail::ProfileData guess = detail::guess_profile().data();
  if (detail::Device* gpu = detail::automatic_gpu())
    guess.devices.push_back(detail::guess_gpu(*gpu));
  return Profile(std::move(guess));
}

Profile Profile::shipped(std::string_view name) {
  std::vector<std::string_view> names;
  for (const auto& [known, text] : detail::shipped_profiles()) {
    if (known == name) return Profile(detail::parse_profile(text));
    names.push_back(known);
  }
  throw Error(fmt::format("no profile called {} comes with codegraph: there is {}",
                          detail::quote(name), fmt::join(names, ", ")));
}

}  // namespace codegraph
