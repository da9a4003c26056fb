#include "plans/automatic_choice.hpp"

#include <fmt/format.h>

#include "model/machine.hpp"
#include "plans/whereabouts.hpp"

namespace codegraph::detail {
namespace {

/// Data leaves the host only for so many times the speed: by a profile that was measured, and by a
/// guess.
constexpr double margin_of_a_model = 1.15;
constexpr double margin_of_a_guess = 2;

/// Nor does a guess start a driver, which takes most of a second, for a call that is shorter than
/// this.
constexpr double shortest_to_start_a_driver = 0.02;

}  // namespace

const ProfileData& AutomaticChoice::find_profile() {
  const std::scoped_lock lock(mutex_);
  try {
    if (!owned_profile_) owned_profile_ = find_measured_profile();
  } catch (const Error& error) {
    note_skipped("the profile", error.what());
  }
  if (!owned_profile_) owned_profile_ = guess_profile();
  const ProfileData& data = owned_profile_->data();
  if (profile_ != nullptr) return data;
  quickest_gpu_call_ =
      data.is_measured ? std::numeric_limits<double>::infinity() : shortest_to_start_a_driver;
  for (const DeviceProfile& device : data.devices) {
    if (device.is_gpu)
      quickest_gpu_call_ =
          std::min(quickest_gpu_call_, device.call + copy_seconds(device.download, 1));
  }
  profile_.store(&data, std::memory_order_release);
  return data;
}

Backend& AutomaticChoice::find_host() {
  const std::scoped_lock lock(mutex_);
  for (const std::string_view name : automatic_order) {
    if (has_given_up_on(name)) continue;
    try {
      Backend& backend = backends_.get(name);
      // OpenCL on a CPU needs the very tools whose absence brought us here.
      if (backend.as_device() != nullptr && !backend.as_device()->is_gpu()) continue;
      host_.store(&backend, std::memory_order_release);
      return backend;
    } catch (const Error& error) {
      give_up_on(name, error.what());
    }
  }
  throw InternalError("not even the interpreter could run a program");
}

const DeviceProfile& AutomaticChoice::profile_of(Device& device) {
  const DeviceProfile* measured = profile().find(device.name);
  if (measured != nullptr && measured->description == device.description) return *measured;
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(guesses_, device.name, &DeviceProfile::backend);
  return found != guesses_.end() ? *found : guesses_.emplace_back(guess_gpu(device));
}

Choice AutomaticChoice::choose(Job& job) {
  const ProfileData& prices = profile();
  if (job.viewed != nullptr) return {job.viewed, {}, chooser()};
  Choice staying{&host(), {}, chooser()};
  const Forecast& forecast = job.program().forecast;
  const bool is_weighed =
      staying.backend->threading != Threading::none && forecast.suits(prices.cpu());
  double seconds = 0;
  if (is_weighed) {
    const Prediction& on_host = forecast.on(prices.cpu(), job.extent);
    seconds = on_host.seconds;
    if (staying.backend->threading == Threading::many) staying.launch.threads = on_host.threads;
  }
  if (seconds < quickest_gpu_call_ && !has_containers(job.arrays)) return staying;

  const Whereabouts where(job);
  Device* device = where.holder();
  if (device == nullptr) {
    if (seconds >= quickest_gpu_call_) device = find_better_gpu(job, where, seconds);
  } else if (has_given_up_on(*device) || (is_weighed && is_worth_leaving(*device, job, where))) {
    device = nullptr;
  }
  return device != nullptr ? Choice{device, {}, chooser()} : staying;
}

Choice AutomaticChoice::choose_on(Backend& backend, Job& job) {
  Choice choice{&backend, {}, chooser()};
  const Forecast& forecast = job.program().forecast;
  if (backend.threading == Threading::many && forecast.suits(profile().cpu()))
    choice.launch.threads = forecast.on(profile().cpu(), job.extent).threads;
  return choice;
}

bool AutomaticChoice::is_worth_leaving(Device& holder, Job& job, const Whereabouts& where) {
  if (!holder.is_gpu()) return false;
  const DeviceProfile& gpu = profile_of(holder);
  if (where.bytes() > gpu.memory_bytes)
    note_skipped(holder.name, fmt::format("it has no room for a call of {} bytes", where.bytes()));
  const std::optional<double> staying = seconds_on_gpu(gpu, job, where);
  const double leaving =
      job.program().forecast.on(profile().cpu(), job.extent).seconds + where.seconds_to_leave(gpu);
  const bool is_guess = &gpu != profile().find(holder.name);
  return !staying || leaving * (is_guess ? margin_of_a_guess : 1) < *staying;
}

Device* AutomaticChoice::find_better_gpu(Job& job, const Whereabouts& where, double on_host) {
  if (!profile().is_measured) {
    Device* gpu = automatic_gpu();
    if (gpu == nullptr || has_given_up_on(*gpu)) return nullptr;
    const std::optional<double> seconds = seconds_on_gpu(profile_of(*gpu), job, where);
    return seconds && margin_of_a_guess * *seconds < on_host ? gpu : nullptr;
  }
  const DeviceProfile* best = nullptr;
  double best_seconds = on_host / margin_of_a_model;
  for (const DeviceProfile& gpu : profile().devices) {
    // A second driver of the same card must be clearly better, so that data stays in one place.
    constexpr double margin_of_a_twin = 1.2;
    const bool is_twin = best != nullptr && best->description == gpu.description;
    if (!gpu.is_gpu || has_given_up_on(gpu.backend)) continue;
    const std::optional<double> seconds = seconds_on_gpu(gpu, job, where);
    if (!seconds || *seconds * (is_twin ? margin_of_a_twin : 1) >= best_seconds) continue;
    best = &gpu;
    best_seconds = *seconds;
  }
  if (best == nullptr) return nullptr;
  try {
    Backend& backend = backends_.get(best->backend);
    if (backend.description == best->description) return backend.as_device();
    throw Error(fmt::format("the profile is of {}, but this is {}: calibrate again",
                            best->description, backend.description));
  } catch (const Error& error) {
    give_up_on(best->backend, error.what());
    return find_better_gpu(job, where, on_host);
  }
}

/// Nothing, if it could not run there.
std::optional<double> AutomaticChoice::seconds_on_gpu(const DeviceProfile& gpu, Job& job,
                                                      const Whereabouts& where) {
  const Forecast& forecast = job.program().forecast;
  if (!forecast.suits(gpu) || where.bytes() > gpu.memory_bytes) return std::nullopt;
  try {
    const double kernels = forecast.on(gpu, job.extent).seconds;
    const double streamed = has_containers(job.arrays) ? 0 : where.bytes();
    return kernels +
           unhidden_seconds(where.seconds_to_use(gpu), kernels, job.extent.count, streamed);
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    give_up_on(gpu.backend, error.what());
    return std::nullopt;
  }
}

double AutomaticChoice::seconds_on(Backend& backend, Job& job) {
  constexpr double seconds_to_interpret = 1e-8;
  constexpr double opencl_over_openmp = 8;
  double speed = 0;
  for (const std::shared_ptr<Backend>& member : backend.members())
    speed += 1 / seconds_on(*member, job);
  if (!backend.members().empty()) return 1 / speed;

  const Forecast& forecast = job.program().forecast;
  const DeviceProfile& cpu = profile().cpu();
  const Demand demand = forecast.demand(cpu.target, job.extent);
  const auto count = static_cast<double>(job.extent.count);
  double interpreted = 0;
  for (const LaunchDemand& launch : demand.launches)
    interpreted +=
        seconds_to_interpret * launch.runs * launch.cost * (launch.per_instance ? count : 1);

  Device* device = backend.as_device();
  if (device == nullptr) {
    const bool is_compiled = backend.threading != Threading::none && forecast.suits(cpu);
    return is_compiled
               ? predict(cpu, demand, count, backend.threading == Threading::one ? 1 : 0).seconds
               : interpreted;
  }
  if (!device->is_gpu() && profile().find(device->name) == nullptr)
    return opencl_over_openmp * predict(cpu, demand, count).seconds;
  return seconds_on_gpu(profile_of(*device), job, Whereabouts(job)).value_or(interpreted);
}

Choice AutomaticChoice::instead_of(const Choice& choice, Job& job, const Declined& declined) {
  // A smaller call may find room, and a plan's options may be all that was wrong.
  const bool may_serve_again = declined.is_for_room || choice.chooser == Chooser::kept_plan;
  if (may_serve_again) {
    note_skipped(choice.backend->name, declined.what());
  } else {
    give_up_on(choice.backend->name, declined.what());
  }
  const bool is_full = declined.is_for_room && &host() == choice.backend;
  return choose_on(is_full ? backends_.get(automatic_order.back()) : host(), job);
}

void AutomaticChoice::give_up_on(std::string_view name, std::string_view why) {
  const std::scoped_lock lock(mutex_);
  note_skipped(name, why);
  failed_.emplace(name);
  has_given_up_ = true;
  host_ = nullptr;
}

bool AutomaticChoice::has_given_up_on(const Backend& backend) const {
  return has_given_up_on(backend.name);
}

bool AutomaticChoice::has_given_up_on(std::string_view name) const {
  if (!has_given_up_) return false;
  const std::scoped_lock lock(mutex_);
  return failed_.contains(name);
}

void AutomaticChoice::note_skipped(std::string_view what, std::string_view why) {
  const std::scoped_lock lock(mutex_);
  const std::string heading = fmt::format("skipped {}: ", what);
  std::erase_if(notes_, [&](const std::string& note) { return note.starts_with(heading); });
  notes_.push_back(heading + std::string(why));
}

std::vector<std::string> AutomaticChoice::notes() const {
  const std::scoped_lock lock(mutex_);
  return notes_;
}

}  // namespace codegraph::detail
