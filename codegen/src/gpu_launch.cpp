// A stage as one GPU function, in which each of its kernels has some of the blocks.
#include <algorithm>
#include <set>

#include "frames.hpp"
#include "gpu_frame.hpp"

namespace codegraph::detail {
namespace {

int choose_block(const Context& context, const Stage& stage, std::span<const Team> teams) {
  if (context.settings.block > 0) return context.settings.block;
  int block = std::min(usual_block, context.target.largest_block);
  const Kernel& first = stage.kernels.front();
  int needed = 0;
  for (const Team& team : teams) {
    if (team.size > 1) needed = std::max({needed, block, team.least_block()});
  }
  if (needed > 0) return needed;
  if (stage.kernels.size() > 1) return block;
  while (!context.spans_batch(first) && first.points().is_fixed() && block > 1 &&
         block / 2 >= first.threads())
    block /= 2;
  return block_for_chunks(context, first, block);
}

/// Every block has the shared memory of all the parts. So tiles or else teams may take half of it
/// among them, and only the heaviest part may stage its chunks there.
class FrameMaker {
 public:
  FrameMaker(const Context& context, const Stage& stage, Launch& launch, Writer& out)
      : context_(context),
        stage_(stage),
        launch_(launch),
        out_(out),
        is_alone_(stage.kernels.size() == 1),
        room_((is_alone_ && context.settings.grid == 0) || context.target.has_barriers_in_branches
                  ? context.target.shared_bytes
                  : 0),
        teams_(stage.kernels.size()),
        frames_(stage.kernels.size()) {}

  std::vector<std::unique_ptr<GpuFrame>> make() && {
    launch_.block = 0;
    const std::size_t heaviest = launch_.heaviest_part();
    if (is_alone_) try_block();
    if (!frames_[heaviest]) try_tiles(heaviest);
    for (std::size_t part = 0; launch_.block != 0 && part < frames_.size(); ++part) {
      if (part != heaviest) try_tiles(part);
    }
    for (std::size_t part = 0; room_ > 0 && part < teams_.size(); ++part) {
      if (!frames_[part]) teams_[part] = plan_team(context_, stage_.kernels[part]);
    }
    if (launch_.block == 0) launch_.block = choose_block(context_, stage_, teams_);

    const std::int64_t room_for_chunks = room_ / (is_alone_ ? 1 : 2);
    room_ /= 2;
    for (std::size_t part = 0; part < frames_.size(); ++part) {
      if (!frames_[part]) make_untiled(part, part == heaviest ? room_for_chunks : 0);
      launch_.parts[part].units = frames_[part]->units();
      launch_.parts[part].tile = frames_[part]->tile();
    }
    return std::move(frames_);
  }

 private:
  GpuPlace place_of(std::size_t part, std::int64_t shared_bytes) const {
    return {part, launch_.block, shared_bytes,
            is_alone_ ? std::string(context_.block_number()) : "block"};
  }

  void try_block() {
    const Kernel& kernel = stage_.kernels.front();
    std::vector<const Loop*> loops = find_loops_of_a_block(context_, kernel);
    if (loops.empty()) return;
    launch_.block = static_cast<int>(kernel.extent(kernel.axes.back()));
    frames_.front() =
        make_block_frame(context_, launch_, kernel, std::move(loops), place_of(0, 0), out_);
  }

  /// The first to be tiled sets the size of a block.
  void try_tiles(std::size_t part) {
    const Kernel& kernel = stage_.kernels[part];
    std::optional<Reuse> reuse = room_ > 0 ? find_reuse(context_, kernel) : std::nullopt;
    if (!reuse) return;
    const auto is_tileable = [&](const Kernel& one) {
      return find_reuse(context_, one).has_value();
    };
    const std::int64_t share =
        context_.target.shared_bytes / std::ranges::count_if(stage_.kernels, is_tileable);
    const std::optional<TileShape> shape =
        shape_for_gpu(context_, kernel, *reuse, share, launch_.block);
    if (!shape) return;
    launch_.block = shape->block();
    room_ -= shared_bytes_of(kernel, *reuse, *shape);
    frames_[part] = make_tile_frame(context_, launch_, kernel, std::move(*reuse), *shape,
                                    place_of(part, 0), out_);
  }

  void make_untiled(std::size_t part, std::int64_t room_for_chunks) {
    const Kernel& kernel = stage_.kernels[part];
    const Team& team = teams_[part];
    const GpuPlace place = place_of(part, room_for_chunks);
    const std::int64_t bytes = team.shared_bytes(kernel, launch_.block);
    if (team.size > 1 && bytes <= room_ &&
        launch_.block % std::max(team.least_block(), warp) == 0) {
      room_ -= bytes;
      if (!team.keeps_order) launch_.parts[part].team = team.size;
      frames_[part] = make_team_frame(context_, launch_, kernel, team, place, out_);
      return;
    }
    frames_[part] = make_chunked_frame(context_, launch_, kernel, place, out_);
    if (!frames_[part]) frames_[part] = make_sweeping_frame(context_, launch_, kernel, place, out_);
    if (!frames_[part])
      frames_[part] = std::make_unique<GpuFrame>(context_, launch_, kernel,
                                                 order_axes(context_, kernel, 1), place, out_);
  }

  const Context& context_;
  const Stage& stage_;
  Launch& launch_;
  Writer& out_;
  bool is_alone_;
  std::int64_t room_;  ///< The shared memory that is left. None if there may be no barriers.
  std::vector<Team> teams_;
  std::vector<std::unique_ptr<GpuFrame>> frames_;
};

/// The buffers whose records a thread reads field by field. Told that they are aligned, the
/// compiler reads each record at once.
void declare_alignment(const Context& context, const Stage& stage, Writer& out) {
  if (!context.shape.aligned || context.shape.batched || context.dialect.aligned.empty()) return;
  std::set<BufferId> buffers;
  for (const Kernel& kernel : stage.kernels) {
    std::set<Access> loads;
    for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
      if (context.program.buffers[load.from.buffer].storage != Storage::integers)
        loads.insert(load.from);
    });
    for (Access next : loads) {
      next.index.offset += 1;
      const bool is_even = std::ranges::all_of(
          next.index.terms, [](const Term& term) { return term.stride.is_multiple_of(2); });
      if (is_even && !next.index.indirect && loads.contains(next)) buffers.insert(next.buffer);
    }
  }
  for (const BufferId buffer : buffers)
    out.line("{}", fmt::format(fmt::runtime(context.dialect.aligned), context.name(buffer)));
}

/// Between short launches, the gap is much of the time. From compute capability 9.0, the blocks of
/// one can take their places while the one before ends.
bool gains_from_starting_early(const Context& context, const Launch& launch) {
  constexpr double most_cost = 2e8;
  const std::size_t runs =
      context.program.open_sizes > 0 ? 0 : count_all_runs(context.program.steps);
  return context.target.language == Language::cuda && !context.shape.batched && !launch.guarded &&
         runs >= fewest_to_record && launch.total_cost(1) < most_cost;
}

void print_wait(const Context& context, const Launch& launch, Writer& out) {
  out.line("#if __CUDA_ARCH__ >= 900");
  out.line(R"(asm volatile("griddepcontrol.wait;" ::: "memory");)");
  // Otherwise the next may start as these blocks end. Blocks that wait would crowd out a full grid.
  const auto is_small = [&](const Kernel& kernel) {
    return kernel.threads() <= 1024L * context.target.multiprocessors;
  };
  if (std::ranges::all_of(context.program.kernels(), is_small))
    out.line(R"(asm volatile("griddepcontrol.launch_dependents;");)");
  out.line("// These may have changed since the launch began, so no load of them may move up.");
  for (const BufferId id : launch.buffers) {
    if (context.program.buffers[id].is_writable())
      out.line(R"(asm volatile("" :: "l"({}) : "memory");)", context.name(id));
  }
  out.line("#endif");
}

void print_parts(const Context& context, std::span<const std::unique_ptr<GpuFrame>> frames,
                 Writer& out) {
  if (frames.size() == 1) {
    frames.front()->print_threads();
    return;
  }
  out.line("i32 block = {};", context.block_number());
  for (const auto& frame : frames) {
    out.open("if (block < {})", frame->blocks());
    frame->print_threads();
    out.line("{}", context.leave_block());
    out.close();
    if (&frame != &frames.back()) out.line("block -= {};", frame->blocks());
  }
}

}  // namespace

std::vector<std::string> gpu_parameters(const Context& context, const Launch& launch) {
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
  for (std::size_t at = 0; at < context.program.open_sizes; ++at)
    parameters.push_back(fmt::format("const {} {}", context.counter_type, size_name(at)));
  if (launch.has_turns) parameters.push_back(fmt::format("const i32 {}", Context::counter({})));
  for (std::size_t at = 0; at < launch.turn_values.size(); ++at) {
    const Type type = context.program.buffers[launch.turn_values[at].buffer].type;
    parameters.push_back(fmt::format("const {} {}", value_type(type), turn_value_name(at)));
  }
  if (launch.guarded) parameters.push_back(fmt::format("{}u32* failures", words.global));
  return parameters;
}

void print_gpu_signature(const Context& context, const Launch& launch, int blocks_at_once,
                         Writer& out) {
  const Dialect& words = context.dialect;
  const std::vector<std::string> parameters = gpu_parameters(context, launch);
  out.line("{} {}(",
           fmt::format(fmt::runtime(blocks_at_once > 0 ? words.hungry_kernel : words.kernel),
                       launch.block, blocks_at_once),
           launch.name);
  for (const std::string& parameter : std::span(parameters).first(parameters.size() - 1))
    out.line("    {},", parameter);
  out.open("    {})", parameters.back());
}

void print_gpu_blocks(const Context& context, std::string_view blocks, bool shares_memory,
                      const std::function<void()>& print, Writer& out) {
  if (context.settings.grid == 0) {
    print();
    return;
  }
  const Dialect& words = context.dialect;
  out.open("for (i64 {0} = {1}; {0} < {2}; {0} += {3})", context.block_number(), words.block_number,
           blocks, words.blocks);
  out.open("");
  print();
  out.close();
  out.line("next_block: {}", shares_memory ? words.barrier : ";");
  out.close();
}

void print_gpu_guards(const Target& target, Writer& out) {
  const Dialect& words = dialect_of(target);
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
  if (target.language == Language::cuda) {
    out.line("if (place > 0) return;");
    out.line("u32* alarm = (u32*)((u64)entry[{} + 1] << 32 | entry[{}]);", 3 * most_listed_failures,
             3 * most_listed_failures);
    out.line("if (alarm) *alarm = 1;");
  }
  out.close();
}

void print_gpu_stage(const Context& context, const Stage& stage, Launch& launch, Writer& out) {
  const std::vector<std::unique_ptr<GpuFrame>> frames =
      FrameMaker(context, stage, launch, out).make();
  std::set<std::string> remarks;
  std::vector<std::string> blocks;
  int blocks_at_once = 0;
  for (const auto& frame : frames) {
    if (!frame->remark().empty()) remarks.insert(frame->remark());
    blocks.push_back(frame->blocks());
    blocks_at_once = std::max(blocks_at_once, frame->blocks_at_once());
  }
  for (const std::string& remark : remarks) launch.summary += "; " + remark;
  launch.most_blocks = context.settings.grid;
  const std::string all_blocks = fmt::format("{}", fmt::join(blocks, " + "));
  out.line("// {}: {}.", launch.name, launch.summary);
  out.line("// Launch {}{} blocks of {}.", launch.most_blocks > 0 ? "up to " : "", all_blocks,
           launch.block);
  print_gpu_signature(context, launch, blocks_at_once, out);
  launch.starts_early = gains_from_starting_early(context, launch);
  if (launch.starts_early) print_wait(context, launch, out);
  declare_alignment(context, stage, out);
  const std::size_t length = out.length();
  for (const auto& frame : frames) frame->declare_shared_arrays();
  print_gpu_blocks(
      context, all_blocks, out.length() > length, [&] { print_parts(context, frames, out); }, out);
  out.close();
}

}  // namespace codegraph::detail
