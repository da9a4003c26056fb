#include <codegraph/advise.hpp>

#include <fmt/format.h>

#include <codegraph/ir/text.hpp>

#include "advice/characterise.hpp"
#include "function_state.hpp"

namespace codegraph {
namespace detail {
namespace {

constexpr std::size_t most_advised_instances = std::size_t{1} << 40U;

/// An array that must go to a device, or come back, or both.
struct Crossing {
  Buffer buffer;
  bool goes;
  bool returns;
};

/// With `takes_temporaries`, the program is one stage of another, whose other stages are on the
/// host.
std::vector<Crossing> list_crossings(const ProgramData& program, bool takes_temporaries) {
  const Extents extents(program, {});
  std::map<BufferId, std::array<double, 2>> used;
  for (const Stage& stage : program.stages) {
    for (const auto& [id, bytes] : extents.touched(stage))
      used[id] = {used[id][0] + bytes[0], used[id][1] + bytes[1]};
  }
  std::vector<Crossing> crossings;
  for (const BufferId id : program.buffers.ids()) {
    const Buffer& buffer = program.buffers[id];
    const bool is_replaced =
        buffer.role == Role::out && buffer.is_overwritten && program.sites.empty();
    if (buffer.role == Role::scalar ||
        (buffer.storage != Storage::argument && buffer.storage != Storage::temporary))
      continue;
    if (takes_temporaries) {
      crossings.push_back({buffer, used[id][0] > 0, used[id][1] > 0});
    } else if (buffer.storage == Storage::argument) {
      crossings.push_back({buffer, !is_replaced, buffer.is_written()});
    }
  }
  return crossings;
}

/// Predicts one program on every device of a profile.
class Appraiser {
 public:
  Appraiser(const Program& program, const Settings& settings, const ProfileData& profile,
            bool is_one_stage)
      : forecast_(program, settings),
        profile_(profile),
        crossings_(list_crossings(program.data(), is_one_stage)) {}

  std::vector<Advice::OnDevice> appraise(std::size_t count) const {
    std::vector<Advice::OnDevice> all{at(profile_.cpu(), count, 1)};
    all.front().backend = "serial";
    all.front().threads = 0;
    for (const DeviceProfile& device : profile_.devices) {
      if (!device.is_cpu() && !forecast_.suits(device)) continue;
      Advice::OnDevice& one = all.emplace_back(at(device, count));
      if (device.is_cpu()) continue;
      one.break_even_resident = break_even(device, &Advice::OnDevice::resident);
      one.break_even_with_transfers = break_even(device, &Advice::OnDevice::with_transfers);
    }
    return all;
  }

 private:
  double bytes_crossing(std::size_t count) const {
    double bytes = 0;
    for (const auto& [buffer, goes, returns] : crossings_)
      bytes += (goes || returns ? bytes_of(buffer, count) : 0);
    return bytes;
  }

  static double bytes_of(const Buffer& buffer, std::size_t count) {
    return static_cast<double>(buffer.bytes(1)) *
           static_cast<double>(buffer.is_shared() ? 1 : count);
  }

  Advice::OnDevice at(const DeviceProfile& device, std::size_t count, int threads = 0) const {
    const Prediction prediction = predict(device, forecast_.demand(device.target, {count}),
                                          static_cast<double>(count), threads);
    const Advice::Cost resident{prediction.seconds, prediction.joules};
    Advice::OnDevice one{device.backend, device.description, prediction.threads,
                         resident,       resident,           resident};
    if (device.is_cpu()) return one;

    double copying = 0;
    double bytes = 0;
    for (const auto& [buffer, goes, returns] : crossings_) {
      for (const Curve* direction :
           {goes ? &device.upload : nullptr, returns ? &device.download : nullptr}) {
        if (direction == nullptr) continue;
        copying += copy_seconds(*direction, bytes_of(buffer, count));
        bytes += bytes_of(buffer, count);
      }
    }
    const auto lengthen = [&](Advice::Cost& cost, double seconds) {
      cost.seconds += seconds;
      if (cost.joules && device.energy) *cost.joules += seconds * device.energy->copying_watts;
    };
    lengthen(one.with_transfers, copying);
    // Each byte crosses once, while the kernels run.
    const double crossing =
        std::min(device.mapped_byte ? bytes * *device.mapped_byte : copying, copying);
    lengthen(one.unified, std::max(device.call + crossing - resident.seconds, 0.0));
    return one;
  }

  std::optional<std::size_t> break_even(const DeviceProfile& device,
                                        Advice::Cost Advice::OnDevice::* cost) const {
    const auto wins = [&](std::size_t count) {
      return (at(device, count).*cost).seconds < at(profile_.cpu(), count).resident.seconds;
    };
    std::size_t winning = 1;
    while (winning < most_advised_instances && bytes_crossing(2 * winning) <= device.memory_bytes)
      winning *= 2;
    if (bytes_crossing(winning) > device.memory_bytes || !wins(winning)) return std::nullopt;
    while (winning > 1 && wins(winning / 2)) winning /= 2;
    // The model is not good for more than two digits.
    for (std::size_t losing = winning / 2;
         winning - losing > std::max<std::size_t>(winning / 100, 1);) {
      const std::size_t middle = losing + (winning - losing) / 2;
      (wins(middle) ? winning : losing) = middle;
    }
    return winning;
  }

  Forecast forecast_;
  const ProfileData& profile_;
  std::vector<Crossing> crossings_;
};

Program only_stage(const ProgramData& program, StageId stage) {
  ProgramData alone = program;
  alone.uncut = nullptr;
  set_stages(alone, program.stages, replace_runs(program.steps, [&](StageId one) {
               return one == stage ? std::vector{one} : std::vector<StageId>();
             }));
  return Program(std::move(alone));
}

/// With the user's own names for the arrays.
std::string summarise(const ProgramData& stage, const Launch& launch) {
  std::array<std::vector<std::string>, 2> names;
  for (const auto& [id, bytes] : Extents(stage, {}).touched(stage.stages[StageId()])) {
    for (std::size_t way = 0; way < names.size(); ++way) {
      if (bytes[way] > 0) names[way].push_back(printable(stage.buffers[id].name));
    }
  }
  std::string text = launch.summary.substr(0, launch.summary.find(';'));
  if (!names[0].empty()) text += fmt::format("; reads {}", fmt::join(names[0], ", "));
  if (!names[1].empty()) text += fmt::format("; writes {}", fmt::join(names[1], ", "));
  return text;
}

void add_candidate(const Advice::Part& part, std::vector<Advice::Candidate>& candidates) {
  const std::span devices = std::span(part.devices).subspan(2);
  if (devices.empty()) return;
  const double on_cpu = part.devices[1].resident.seconds;
  const Advice::OnDevice& best = *std::ranges::min_element(
      devices, {}, [](const auto& one) { return one.with_transfers.seconds; });
  candidates.push_back({part.name, best.backend, on_cpu / best.with_transfers.seconds,
                        on_cpu - best.with_transfers.seconds, on_cpu / best.resident.seconds});
}

std::vector<std::string> list_caveats(const ProgramData& program, const ProfileData& profile,
                                      const Advice& advice) {
  std::vector<std::string> notes;
  if (!profile.is_measured)
    notes.emplace_back(
        "these times are guesses, since this machine has not been calibrated: run codegraph "
        "calibrate");
  if (std::ranges::none_of(profile.devices, &DeviceProfile::is_gpu))
    notes.emplace_back("the profile has no GPU: the profile h100 says what one would give");
  if (std::ranges::any_of(program.kernels(), has_open_ended_loops))
    notes.emplace_back("the data decides how long a loop runs, so its trips are a guess");
  if (length_of(program) > most_gpu_statements) {
    notes.emplace_back(length_of(program) > most_cpu_statements
                           ? "its code is too long to compile, so it would be interpreted, far "
                             "more slowly than this"
                           : "its code is too long to compile for a device");
  }
  for (const DeviceProfile& device : profile.devices) {
    if (!device.is_cpu() && advice.whole.working_set > device.memory_bytes)
      notes.push_back(
          fmt::format("a call of this size does not fit in the memory of {}", device.backend));
  }
  return notes;
}

Advice advise(const Program& program, const Settings& settings, const AdviceOptions& options) {
  if (options.count == 0 || options.count > most_advised_instances)
    throw Error(fmt::format("advice is for a count from 1 to {}, not {}", most_advised_instances,
                            options.count));
  Advice advice{options};
  advice.options.math = settings.math;
  const Profile profile = options.profile ? *options.profile : Profile::of_this_machine();
  advice.options.profile = profile;

  const ProgramData& given = program.data();
  const ProgramData& data = given.uncut && options.count >= large_batch ? *given.uncut : given;
  advice.whole = characterise(data, options.count, settings.math);
  advice.whole.name = "whole";
  advice.whole.summary = fmt::format("{} in {}", counted(data.stages.size(), "kernel"),
                                     counted(count_all_runs(data.steps), "launch", "es"));
  advice.whole.devices =
      Appraiser(program, settings, profile.data(), false).appraise(options.count);
  add_candidate(advice.whole, advice.candidates);

  const Module module = describe(data);
  for (const StageId id : data.stages.ids()) {
    const Program alone = only_stage(data, id);
    Advice::Part& part =
        advice.kernels.emplace_back(characterise(alone.data(), options.count, settings.math));
    part.name = module.launches[id].name;
    part.summary = summarise(alone.data(), module.launches[id]);
    const bool is_all = data.stages.size() == 1;
    part.devices = is_all
                       ? advice.whole.devices
                       : Appraiser(alone, settings, profile.data(), true).appraise(options.count);
    if (!is_all) add_candidate(part, advice.candidates);
  }
  std::ranges::stable_sort(advice.candidates, std::greater(), &Advice::Candidate::seconds_saved);
  advice.notes = list_caveats(data, profile.data(), advice);
  return advice;
}

}  // namespace
}  // namespace detail

Advice advise(const Program& program, const AdviceOptions& options) {
  return detail::advise(program, detail::Settings{options.math}, options);
}

Advice advise(const Graph& graph, const AdviceOptions& options) {
  return advise(lower(graph), options);
}

Advice advise(const Function& function, const AdviceOptions& options) {
  const detail::Forecast& forecast = detail::planned_program_of(function).forecast;
  return detail::advise(forecast.shared_program(), forecast.settings(), options);
}

}  // namespace codegraph
