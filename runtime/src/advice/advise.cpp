#include <codegraph/advise.hpp>

#include <fmt/format.h>

#include <cmath>

#include <codegraph/ir/family_data.hpp>
#include <codegraph/ir/text.hpp>

#include "advice/appraiser.hpp"
#include "advice/characterise.hpp"
#include "function_state.hpp"

namespace codegraph {
namespace detail {
namespace {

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

/// Unless no device has room for it.
void add_candidate(const Advice::Part& part, const ProfileData& profile,
                   std::vector<Advice::Candidate>& candidates) {
  std::vector<Advice::OnDevice> devices(part.devices.begin() + 2, part.devices.end());
  std::erase_if(devices, [&](const Advice::OnDevice& one) {
    return part.working_set > profile.find(one.backend)->memory_bytes;
  });
  if (devices.empty()) return;
  const auto best_by = [&](Appraiser::Case cost) {
    return std::ranges::min(devices, {},
                            [&](const Advice::OnDevice& one) { return (one.*cost).seconds; });
  };
  const Advice::OnDevice moving = best_by(&Advice::OnDevice::with_transfers);
  const Advice::OnDevice staying = best_by(&Advice::OnDevice::resident);
  const double on_cpu = part.devices[1].resident.seconds;
  candidates.push_back({part.name, moving.backend, on_cpu / moving.with_transfers.seconds,
                        on_cpu - moving.with_transfers.seconds, staying.backend,
                        on_cpu / staying.resident.seconds});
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
  add_candidate(advice.whole, profile.data(), advice.candidates);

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
    if (!is_all) add_candidate(part, profile.data(), advice.candidates);
  }
  std::ranges::sort(advice.candidates, std::greater(), &Advice::Candidate::seconds_saved);
  advice.notes = list_caveats(data, profile.data(), advice);
  return advice;
}

/// Scales a family's sizes alike, by what the largest of them is to be.
class SizeScale {
 public:
  SizeScale(const Family& family, const Sizes& sizes, const AdviceOptions& options,
            const ProfileData& profile)
      : family_(family), sizes_(sizes), options_(options), profile_(profile) {}

  Sizes break_even(const DeviceProfile& device, Appraiser::Case cost) {
    constexpr std::size_t largest = std::size_t{1} << 32U;
    const std::optional<std::size_t> found = find_break_even(largest, [&](std::size_t size) {
      const Appraiser* appraiser = appraiser_at(size);
      return appraiser != nullptr ? appraiser->wins(device, options_.count, cost) : std::nullopt;
    });
    return found ? scaled(*found) : Sizes();
  }

 private:
  Sizes scaled(std::size_t largest) const {
    const double factor = static_cast<double>(largest) /
                          static_cast<double>(std::max<std::int64_t>(std::ranges::max(sizes_), 1));
    Sizes sizes;
    for (const SizeRule& rule : family_.data().rules)
      sizes.push_back(rule.round_up(std::max<std::int64_t>(
          std::llround(factor * static_cast<double>(sizes_[sizes.size()])), rule.least)));
    return sizes;
  }

  /// Null if the family has no program there.
  const Appraiser* appraiser_at(std::size_t largest) {
    try {
      const Sizes sizes = scaled(largest);
      if (const auto found = known_.find(sizes); found != known_.end()) return &found->second;
      return &known_.try_emplace(sizes, family_.at(sizes), Settings{options_.math}, profile_, false)
                  .first->second;
    } catch (const Error&) {
      return nullptr;
    }
  }

  const Family& family_;
  const Sizes& sizes_;
  const AdviceOptions& options_;
  const ProfileData& profile_;
  std::map<Sizes, Appraiser> known_;
};

}  // namespace
}  // namespace detail

Advice advise(const Family& family, const Sizes& sizes, const AdviceOptions& options) {
  AdviceOptions given = options;
  const Profile profile = options.profile ? *options.profile : Profile::of_this_machine();
  given.profile = profile;
  Advice advice = advise(family.at(sizes), given);
  advice.size_names = family.size_names();
  detail::SizeScale scale(family, sizes, options, profile.data());
  for (Advice::OnDevice& one : std::span(advice.whole.devices).subspan(2)) {
    const detail::DeviceProfile& device = *profile.data().find(one.backend);
    one.break_even_sizes_resident = scale.break_even(device, &Advice::OnDevice::resident);
    one.break_even_sizes_with_transfers =
        scale.break_even(device, &Advice::OnDevice::with_transfers);
  }
  return advice;
}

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
