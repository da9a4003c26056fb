// A stage as one GPU function, in which each of its kernels has some of the blocks.
#include <algorithm>
#include <set>

#include "frames.hpp"
#include "gpu_frame.hpp"

namespace codegraph::detail {
namespace {

int choose_block(const Context& context, const Stage& stage, std::span<const Team> teams) {
  int block = std::min(128, context.target.largest_block);
  const Kernel& first = stage.kernels.front();
  int needed = 0;
  for (const Team& team : teams) {
    if (team.size > 1)
      needed = std::max({needed, block, team.is_adjacent ? team.size : team.size * warp});
  }
  if (needed > 0) return needed;
  if (stage.kernels.size() > 1) return block;
  while (!context.spans_batch(first) && block > 1 && block / 2 >= first.threads()) block /= 2;
  return block_for_chunks(context, first, block);
}

/// Every block has the shared memory of all the parts. So teams may take half of it among them, and
/// only the heaviest part may stage its chunks there.
std::vector<std::unique_ptr<GpuFrame>> make_frames(const Context& context, const Stage& stage,
                                                   Launch& launch, Writer& out) {
  const bool is_alone = stage.kernels.size() == 1;
  const bool has_barriers = is_alone || context.target.has_barriers_in_branches;
  std::vector<Team> teams(stage.kernels.size());
  for (std::size_t part = 0; has_barriers && part < teams.size(); ++part)
    teams[part] = plan_team(context, stage.kernels[part]);
  launch.block = choose_block(context, stage, teams);

  const auto heaviest = std::ranges::max_element(launch.parts, {}, [](const LaunchPart& part) {
    return part.cost * static_cast<double>(part.threads);
  });
  const std::int64_t room_for_chunks =
      has_barriers ? context.target.shared_bytes / (is_alone ? 1 : 2) : 0;
  std::int64_t room_for_teams = context.target.shared_bytes / 2;

  std::vector<std::unique_ptr<GpuFrame>> frames;
  for (std::size_t at = 0; at < stage.kernels.size(); ++at) {
    const Kernel& kernel = stage.kernels[at];
    LaunchPart& part = launch.parts[at];
    const GpuPlace place{at, launch.block, &part == &*heaviest ? room_for_chunks : 0,
                         is_alone ? std::string(context.dialect.block_number) : "block"};
    const std::int64_t bytes = teams[at].shared_bytes(kernel, launch.block);
    const bool has_team = teams[at].size > 1 && bytes <= room_for_teams;
    if (has_team) room_for_teams -= bytes;
    if (has_team && !teams[at].keeps_order) part.team = teams[at].size;
    std::unique_ptr<GpuFrame> frame =
        has_team ? make_team_frame(context, launch, kernel, teams[at], place, out)
                 : make_chunked_frame(context, launch, kernel, place, out);
    if (!frame)
      frame = std::make_unique<GpuFrame>(context, launch, kernel, order_axes(context, kernel, 1),
                                         place, out);
    part.tile = frame->tile();
    frames.push_back(std::move(frame));
  }
  return frames;
}

void print_signature(const Context& context, const Launch& launch, bool is_hungry, Writer& out) {
  const Dialect& words = context.dialect;
  std::vector<std::string> parameters;
  for (const BufferId id : launch.buffers) {
    const Buffer& buffer = context.program.buffers[id];
    const std::string type = context.element_type(id);
    parameters.push_back(buffer.role == Role::scalar
                             ? fmt::format("const {} {}", type, context.name(id))
                             : fmt::format("{}{}{}* {} {}", words.global,
                                           buffer.is_writable() ? "" : "const ", type,
                                           words.no_alias, context.name(id)));
  }
  parameters.emplace_back("const i64 count");
  if (launch.has_turns) parameters.push_back(fmt::format("const i32 {}", Context::counter({})));
  for (std::size_t at = 0; at < launch.turn_values.size(); ++at) {
    const Type type = context.program.buffers[launch.turn_values[at].buffer].type;
    parameters.push_back(fmt::format("const {} {}", value_type(type), turn_value_name(at)));
  }
  if (launch.guarded) parameters.push_back(fmt::format("{}u32* failures", words.global));

  out.line("{} {}(",
           fmt::format(fmt::runtime(is_hungry ? words.hungry_kernel : words.kernel), launch.block),
           launch.name);
  for (const std::string& parameter : std::span(parameters).first(parameters.size() - 1))
    out.line("    {},", parameter);
  out.open("    {})", parameters.back());
}

/// The buffers whose records a thread reads field by field. Told that they are aligned, the
/// compiler reads each record at once.
void declare_alignment(const Context& context, const Stage& stage, Writer& out) {
  if (!context.shape.aligned || context.shape.batched || context.dialect.aligned.empty()) return;
  std::set<BufferId> buffers;
  for (const Kernel& kernel : stage.kernels) {
    std::set<Access> loads;
    for_each<Load>(kernel, [&](const Load& load, std::int64_t) { loads.insert(load.from); });
    for (Access next : loads) {
      ++next.index.offset;
      const bool is_even = std::ranges::all_of(
          next.index.terms, [](const Term& term) { return term.stride % 2 == 0; });
      if (is_even && !next.index.indirect && loads.contains(next)) buffers.insert(next.buffer);
    }
  }
  for (const BufferId buffer : buffers)
    out.line("{}", fmt::format(fmt::runtime(context.dialect.aligned), context.name(buffer)));
}

void print_parts(const Context& context, std::span<const std::unique_ptr<GpuFrame>> frames,
                 Writer& out) {
  for (const auto& frame : frames) frame->declare_shared_arrays();
  if (frames.size() == 1) {
    frames.front()->print_threads();
    return;
  }
  out.line("i32 block = {};", context.dialect.block_number);
  for (const auto& frame : frames) {
    out.open("if (block < {})", frame->blocks());
    frame->print_threads();
    out.line("return;");
    out.close();
    if (&frame != &frames.back()) out.line("block -= {};", frame->blocks());
  }
}

}  // namespace

void print_gpu_guards(const Context& context, Writer& out) {
  const Dialect& words = context.dialect;
  out.blank();
  out.line("// Marks an instance as failed, and lists it too unless very many have.");
  out.open("{}void fail({}u32* failures, i64 count, i64 instance, u32 site)", words.helper,
           words.global);
  out.line("failures[1 + instance] = site + 1;");
  out.line("if (*(volatile {}u32*)failures > {}U) return;", words.global, most_listed_failures);
  out.line("const u32 place = {};", fmt::format(fmt::runtime(words.increment), "failures"));
  out.line("if (place >= {}U) return;", most_listed_failures);
  out.line("{}u32* entry = failures + 1 + count + 3 * place;", words.global);
  out.line("entry[0] = (u32)instance;");
  out.line("entry[1] = (u32)(instance >> 32);");
  out.line("entry[2] = site;");
  if (context.target.language == Language::cuda) {
    out.line("if (place > 0) return;");
    out.line("u32* alarm = (u32*)((u64)entry[{} + 1] << 32 | entry[{}]);", 3 * most_listed_failures,
             3 * most_listed_failures);
    out.line("if (alarm) *alarm = 1;");
  }
  out.close();
}

void print_gpu_stage(const Context& context, const Stage& stage, Launch& launch, Writer& out) {
  const std::vector<std::unique_ptr<GpuFrame>> frames = make_frames(context, stage, launch, out);
  std::set<std::string> remarks;
  std::vector<std::string> blocks;
  for (const auto& frame : frames) {
    if (!frame->remark().empty()) remarks.insert(frame->remark());
    blocks.push_back(frame->blocks());
  }
  for (const std::string& remark : remarks) launch.summary += "; " + remark;
  out.line("// {}: {}.", launch.name, launch.summary);
  out.line("// Launch {} blocks of {}.", fmt::join(blocks, " + "), launch.block);
  print_signature(context, launch, std::ranges::any_of(frames, &GpuFrame::is_hungry), out);
  declare_alignment(context, stage, out);
  print_parts(context, frames, out);
  out.close();
}

}  // namespace codegraph::detail
