// A stage as one CPU function, with a type for each of its kernels.
#include <algorithm>

#include <codegraph/ir/rounding.hpp>

#include "cpu_frame.hpp"
#include "frames.hpp"

namespace codegraph::detail {
namespace {

std::unique_ptr<CpuFrame> make_frame(const Context& context, const Launch& launch,
                                     const Kernel& kernel, bool is_slight, Writer& out) {
  if (const std::optional<Reuse> reuse = find_reuse(context, kernel))
    return make_tile_frame(context, launch, kernel, *reuse, out);
  Schedule schedule = order_axes(context, kernel, context.target.vector_bytes / 4);
  const Lanes lanes = is_slight ? Lanes() : choose_lanes(context, kernel, schedule);
  if (auto frame = make_relay_frame(context, launch, kernel, schedule, lanes, out)) return frame;
  return std::make_unique<CpuFrame>(context, launch, kernel, std::move(schedule), lanes, out);
}

}  // namespace

void print_cpu_arguments(const Context& context, const Launch& launch, Writer& out) {
  const auto pointer_to = [&](BufferId id) {
    return fmt::format("{}{}*", context.program.buffers[id].is_writable() ? "" : "const ",
                       context.element_type(id));
  };
  const auto buffer = [&](BufferId id) {
    return fmt::format("static_cast<{}>(call.buffers[{}])", pointer_to(id), index_of(id));
  };

  std::vector<std::string> initialisers;
  out.open("struct {}", arguments_type(launch));
  const auto add = [&](std::string_view type, std::string_view name, std::string_view value) {
    out.line("{} {};", type, name);
    initialisers.push_back(fmt::format("{}({})", name, value));
  };
  for (const BufferId id : launch.buffers) {
    if (context.program.buffers[id].role == Role::scalar) {
      add(context.element_type(id), context.name(id), fmt::format("*{}", buffer(id)));
    } else {
      add(pointer_to(id), context.name(id), buffer(id));
    }
  }
  add("i64", "count", "call.count");
  for (std::size_t at = 0; at < context.program.open_sizes; ++at)
    add("i64", size_name(at), fmt::format("call.sizes[{}]", at));
  add("u32*", "failures", "call.failures");
  if (launch.has_turns) add("i64", Context::counter({}), "turn");
  for (std::size_t at = 0; at < launch.turn_values.size(); ++at) {
    const auto& [table, index] = launch.turn_values[at];
    add(value_type(context.program.buffers[table].type), turn_value_name(at),
        fmt::format("{}[{}]", buffer(table), Context::sum(index)));
  }
  out.blank();
  out.line("{}(const Call& call{})", arguments_type(launch), launch.has_turns ? ", i64 turn" : "");
  for (const std::string& one : initialisers) {
    out.line("    {} {}{}", &one == &initialisers.front() ? ':' : ' ', one,
             &one == &initialisers.back() ? " {}" : ",");
  }
  out.close(";");
}

void print_cpu_stage(const Context& context, const Stage& stage, Launch& launch, Writer& out) {
  std::vector<std::unique_ptr<CpuFrame>> frames;
  for (const Kernel& kernel : stage.kernels) {
    const CpuFrame& frame = *frames.emplace_back(
        make_frame(context, launch, kernel, is_slight(context, kernel, stage), out));
    launch.scratch_bytes = std::max(launch.scratch_bytes, round_up(frame.scratch_bytes(), 64));
  }
  const std::string remark = frames[launch.heaviest_part()]->remark();
  if (!remark.empty()) launch.summary += "; " + remark;
  out.line("// {}: {}.", launch.name, launch.summary);
  print_cpu_arguments(context, launch, out);

  std::vector<std::string> parts;
  for (const auto& frame : frames) {
    parts.push_back(fmt::format("{}Part{}", arguments_type(launch), parts.size()));
    out.blank();
    frame->print_type(parts.back());
  }
  out.blank();
  out.open("static void {}(Team& team, const Call& call{})", launch.name,
           launch.has_turns ? ", i64 turn" : "");
  out.line("team.run<{}>({}(call{}));", fmt::join(parts, ", "), arguments_type(launch),
           launch.has_turns ? ", turn" : "");
  out.close();
}

}  // namespace codegraph::detail
