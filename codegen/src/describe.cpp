#include "describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

/// Parameters are few in OpenCL. The rest are loaded by the threads.
constexpr std::size_t most_turn_values = 24;

std::string summary_of(const Kernel& kernel) {
  std::vector<std::string> extents;
  extents.reserve(kernel.axes.size());
  for (const CounterId axis : kernel.axes) extents.push_back(kernel.extents[axis].text());
  std::string text = extents.empty() ? "1 thread"
                                     : fmt::format("{}{} threads", kernel.is_box() ? "" : "up to ",
                                                   fmt::join(extents, " x "));
  std::set<std::pair<std::int64_t, std::string>> loops;
  for_each<Loop>(kernel, [&](const Loop& loop, std::int64_t) {
    if (!loop.is_counted()) return;
    const Amount& trips = kernel.extents[loop.counter];
    loops.emplace(trips.typical(), fmt::format("{}{}", loop.varying ? "up to " : "", trips.text()));
  });
  if (!loops.empty())
    text += fmt::format(" with loops of {}", fmt::join(loops | std::views::values, ", "));
  if (has_open_ended_loops(kernel))
    text += loops.empty() ? " with a loop that the data ends" : " and one that the data ends";
  return text;
}

std::string summary_of(const Fold& fold, const Kernel& terms) {
  const std::string length = terms.extents[terms.axes.back()].text();
  if (fold.is_scan()) return fmt::format("a scan of {} terms", length);
  if (terms.axes.size() == 1) return fmt::format("a total of {} terms", length);
  return fmt::format("{} totals of {} terms", terms.extents[terms.axes.front()].text(), length);
}

void add_turn_value(const Context& context, const Kernel& kernel, const Access& access,
                    Launch& launch) {
  const Buffer& buffer = context.program.buffers[access.buffer];
  const std::vector<Term>& terms = access.index.terms;
  const bool is_by_turn =
      terms.size() == 1 && terms.front().counter == kernel.turn && !access.index.indirect;
  if (is_by_turn && buffer.storage == Storage::table && buffer.type != Type::boolean &&
      launch.turn_values.size() < most_turn_values &&
      std::ranges::count(launch.turn_values, access) == 0) {
    launch.turn_values.push_back({access.buffer, {access.index.offset, {terms.front()}}});
  }
}

std::string list_of(const Context& context, std::string_view label,
                    const std::set<BufferId>& buffers) {
  std::vector<std::string_view> names;
  names.reserve(buffers.size());
  for (const BufferId buffer : buffers) names.emplace_back(context.name(buffer));
  return names.empty() ? "" : fmt::format("; {} {}", label, fmt::join(names, ", "));
}

std::string repetition_of(const Context& context, const Launch& launch, std::int64_t runs,
                          bool is_banded) {
  if (launch.has_turns && context.program.open_sizes > 0) return ", repeated";
  if (is_banded) return fmt::format(", in each of {} bands", runs);
  return runs > 1 ? fmt::format(", {} times", runs) : "";
}

/// A few of them, with the heaviest.
std::string list_groups(std::vector<std::string> summaries, const Launch& launch) {
  constexpr std::size_t most_listed = 4;
  if (summaries.size() > most_listed) {
    std::swap(summaries.front(), summaries[launch.heaviest_part()]);
    summaries[most_listed - 1] = fmt::format("{} other groups", summaries.size() - most_listed + 1);
    summaries.resize(most_listed);
  }
  return fmt::format("{}", fmt::join(summaries, " and "));
}

Launch describe(const Context& context, const Stage& stage, std::int64_t runs, bool is_banded) {
  Launch launch{.per_instance = stage.per_instance(),
                .has_turns = stage.kernels.front().turn.has_value()};
  std::set<BufferId> read;
  std::set<BufferId> written;
  std::vector<std::string> summaries;
  bool checks = false;
  for (const Kernel& kernel : stage.kernels) {
    const auto note = [&](const Access& access, bool is_store, std::int64_t /*runs*/) {
      if (!context.program.buffers[access.buffer].has_memory()) return;
      add_turn_value(context, kernel, access, launch);
      if (std::ranges::count(launch.turn_values, access) == 0)
        (is_store ? written : read).insert(access.buffer);
    };
    if (kernel.width) note(*kernel.width, false, 1);
    for_each_access(kernel, note);
    launch.guarded = launch.guarded || is_guarded(kernel);
    launch.parts.push_back(
        {kernel.points() * (is_banded ? runs : 1), kernel.width, cost_of_thread(kernel)});
    checks = checks || contains<Guard>(kernel);
    summaries.push_back(summary_of(kernel));
  }
  if (const std::optional<Fold>& fold = context.program.fold) {
    read.insert(fold->initial.begin(), fold->initial.end());
    if (fold->pieces) written.insert(*fold->pieces);
    summaries = {summary_of(*fold, stage.kernels.front())};
  }
  std::ranges::set_union(read, written, std::back_inserter(launch.buffers));

  launch.summary = list_groups(std::move(summaries), launch);
  if (context.spans_batch(stage.kernels.front())) launch.summary += " for each instance";
  launch.summary += repetition_of(context, launch, runs, is_banded);
  if (checks) launch.summary += "; checks guards";
  launch.summary += list_of(context, "reads", read) + list_of(context, "writes", written);
  return launch;
}

}  // namespace

std::vector<Amount> list_open_amounts(const ProgramData& program) {
  std::vector<Amount> amounts;
  const auto add = [&](const Amount& amount) {
    if (!amount.is_fixed() && std::ranges::count(amounts, amount) == 0) amounts.push_back(amount);
  };
  for (std::size_t size = 0; size < program.open_sizes; ++size) add(Amount::size(size, 1));
  for (const Buffer& buffer : program.buffers) add(buffer.length());
  for (const Kernel& kernel : program.kernels()) {
    const auto add_index = [&](const Index& index) {
      add(index.offset);
      for (const Term& term : index.terms) add(term.stride * kernel.extents[term.counter]);
    };
    add(kernel.points());
    std::ranges::for_each(kernel.extents, add);
    std::ranges::for_each(kernel.conditions, add_index);
    for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t) {
      if (program.buffers[access.buffer].storage != Storage::integers) add_index(access.index);
    });
  }
  return amounts;
}

std::size_t Launch::heaviest_part() const {
  const auto cost = [](const LaunchPart& part) {
    return part.cost * static_cast<double>(part.threads.typical());
  };
  return static_cast<std::size_t>(std::ranges::max_element(parts, {}, cost) - parts.begin());
}

std::int64_t Launch::total_threads(std::size_t count) const {
  std::int64_t threads = 0;
  for (const LaunchPart& part : parts) threads += part.threads.typical() * part.team;
  return per_instance ? threads * static_cast<std::int64_t>(count) : threads;
}

double Launch::total_cost(std::size_t count) const {
  double cost = 0;
  for (const LaunchPart& part : parts)
    cost += part.cost * static_cast<double>(part.threads.typical());
  return per_instance ? cost * static_cast<double>(count) : cost;
}

bool Module::serves(std::span<const std::int64_t> values) const {
  const std::vector<Amount> amounts(values.begin(), values.end());
  return std::ranges::all_of(
      narrow_amounts, [&](const Amount& one) { return one.magnitude_at(amounts) <= most_narrow; });
}

Module Module::at(std::span<const std::int64_t> values) const {
  const std::vector<Amount> amounts(values.begin(), values.end());
  // Only what does not run at these sizes can come out negative.
  const auto restate = [&](const Amount& amount) { return larger(amount.at(amounts), 0); };
  Module sized = *this;
  sized.sizes.assign(values.begin(), values.end());
  sized.steps = steps_at(steps, amounts);
  sized.instances = instances.at(amounts);
  for (Buffer& buffer : sized.buffers) buffer.set_length(restate(buffer.length()));
  for (LaunchPart& part :
       sized.launches | std::views::transform(&Launch::parts) | std::views::join) {
    part.threads = restate(part.threads);
    part.units = restate(part.units);
  }
  return sized;
}

Bits Module::entry_in_turn(const Access& access, std::int64_t turn) const {
  return buffers[access.buffer].entry(access.index.offset.fixed() +
                                      turn * access.index.terms.front().stride.fixed());
}

std::int64_t Module::blocks(const Launch& launch, std::size_t count, std::int64_t turn) const {
  std::int64_t total = 0;
  for (const LaunchPart& part : launch.parts) {
    std::int64_t threads =
        part.width ? from_bits<std::int32_t>(entry_in_turn(*part.width, turn)) : part.units.fixed();
    if (launch.per_instance) threads *= static_cast<std::int64_t>(count);
    total += pieces_in(threads, part.tile);
  }
  return launch.most_blocks > 0 ? std::min<std::int64_t>(total, launch.most_blocks) : total;
}

Module describe(const Context& context) {
  const ProgramData& program = context.program;
  const IdVector<StageId, std::int64_t> runs = count_runs(program.steps, program.stages.size());

  Module module{.buffers = program.buffers,
                .steps = program.steps,
                .instances = program.instances,
                .size_bytes = context.counter_type == "i64" ? 8U : 4U};
  if (program.open_sizes > 0 && context.counter_type == "i32")
    module.narrow_amounts = list_open_amounts(program);
  IdVector<StageId, bool> is_banded(program.stages.size(), false);
  for (const Step& step : program.steps) {
    const auto* repeat = std::get_if<Repeat>(&step.kind);
    if (repeat == nullptr || !repeat->is_parallel) continue;
    for (const StageId id : flatten(repeat->body)) is_banded[id] = true;
  }
  IdVector<BufferId, bool> is_used(program.buffers.size(), false);
  for (const StageId id : program.stages.ids()) {
    Launch launch = describe(context, program.stages[id], runs[id], is_banded[id]);
    launch.name = fmt::format("kernel{}", index_of(id));
    for (const BufferId buffer : launch.buffers) is_used[buffer] = true;
    for (const Access& value : launch.turn_values) is_used[value.buffer] = true;
    module.guarded = module.guarded || launch.guarded;
    module.launches.add(std::move(launch));
  }
  for_each_step(program.steps, [&](const Step& step, std::int64_t) {
    const auto* rotation = std::get_if<Rotation>(&step.kind);
    if (rotation == nullptr) return;
    for (const BufferId buffer : rotation->buffers) is_used[buffer] = true;
  });
  for (const BufferId id : module.buffers.ids()) {
    Buffer& buffer = module.buffers[id];
    if (!is_used[id] && buffer.storage != Storage::argument) buffer.set_length(0);
  }
  return module;
}

Module describe(const ProgramData& program) { return describe(Context(program, {}, {}, {})); }

}  // namespace codegraph::detail
