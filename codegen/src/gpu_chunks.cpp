// The frame that moves threads' chunks in 16-byte pieces.
#include <algorithm>

#include "gpu_frame.hpp"

namespace codegraph::detail {
namespace {

constexpr int piece_bytes = 16;

/// Where a thread's chunks wait between memory and the body.
enum class Staging : std::uint8_t {
  registers,  ///< A GPU thread runs neighbouring threads, whose chunks are whole pieces.
  shared      ///< The block moves its chunks together, through shared memory.
};

struct ChunkPlan {
  Staging staging;
  int block = 1;
  int points = 1;  ///< The program's threads for each GPU thread.

  int tile() const { return block * points; }
};

int piece_length(Type type) { return piece_bytes / static_cast<int>(size_of(type)); }

/// An odd pitch puts the same element of neighbouring threads in different banks.
std::int64_t pitch_of(const Chunk& chunk) { return chunk.length | 1; }

bool starts_on_a_piece(const Context& context, const Kernel& kernel, const Chunk& chunk) {
  const Index& index = chunk.first.index;
  const int length = piece_length(chunk.type);
  const bool moves_by_pieces = std::ranges::all_of(index.terms, [&](const Term& term) {
    return term.counter != kernel.turn || term.stride.is_multiple_of(length);
  });
  return context.shape.aligned && (context.shape.is_planar(chunk.first.buffer) ||
                                   (index.offset.is_multiple_of(length) && moves_by_pieces));
}

bool is_count(const Context& context, const Access& access) {
  return context.program.buffers[access.buffer].storage == Storage::integers;
}

/// Straight-line code whose every access to memory is to a short chunk, or the same for all
/// threads, or to an array that instances share.
std::optional<ChunkPlan> tile_in_registers(const Context& context, const Kernel& kernel, int block,
                                           Schedule& schedule) {
  const bool is_few = !context.spans_batch(kernel) && kernel.threads() < 65536;
  if (is_few || kernel.skips_failed || contains<Loop>(kernel) || count_statements(kernel) > 200)
    return {};
  find_chunks(context, kernel, {.shortest = 1, .longest = 4, .total_bytes = 96}, schedule);
  bool suits = !schedule.chunks.empty();
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t) {
    suits = suits && (schedule.place_of(access) != nullptr || is_count(context, access) ||
                      ((!access.index.indirect || schedule.is_by_instance()) &&
                       stride_along(context, access, schedule.axes.back()).elements == 0));
  });
  int points = 1;
  for (const Chunk& chunk : schedule.chunks) {
    suits = suits && starts_on_a_piece(context, kernel, chunk);
    points = std::max(points, piece_length(chunk.type));
  }
  return suits ? std::optional(ChunkPlan{Staging::registers, block, points}) : std::nullopt;
}

std::optional<ChunkPlan> tile_in_shared_memory(const Context& context, const Kernel& kernel,
                                               int block, int smallest_block, std::int64_t room,
                                               Schedule& schedule) {
  // A thread that has failed must not be written for.
  find_chunks(context, kernel,
              {.longest = 256,
               .total_bytes = room / smallest_block,
               .padding = 1,
               .writes = !is_guarded(kernel)},
              schedule);
  if (schedule.chunks.empty()) return {};
  std::int64_t bytes = 0;
  for (const Chunk& chunk : schedule.chunks) {
    bytes += pitch_of(chunk) * static_cast<std::int64_t>(size_of(chunk.type));
  }
  while (block * bytes > room) block /= 2;
  // Several short chunks for each GPU thread keep enough bytes on their way.
  const bool is_light = !is_guarded(kernel) && !contains<Loop>(kernel);
  int points = 1;
  while (is_light && points < 4 && 2 * points * bytes <= 100 && 2 * points * bytes * block <= room)
    points *= 2;
  return ChunkPlan{Staging::shared, block, points};
}

class ChunkedFrame : public GpuFrame {
 public:
  ChunkedFrame(const Context& context, const Launch& launch, const Kernel& kernel,
               Schedule schedule, ChunkPlan plan, GpuPlace place, Writer& out)
      : GpuFrame(context, launch, kernel, std::move(schedule), std::move(place), out),
        plan_(plan) {}

  int tile() const override { return plan_.tile(); }

  std::string remark() const override {
    return plan_.staging == Staging::shared ? "staged through shared memory"
                                            : "moved in 16-byte pieces";
  }

  void declare_shared_arrays() override {
    for (std::size_t at = 0; plan_.staging == Staging::shared && at < schedule().chunks.size();
         ++at) {
      const Chunk& chunk = schedule().chunks[at];
      out().line("{} {} {}[{}];", words().shared, value_type(chunk.type), chunk_name(at),
                 plan_.tile() * pitch_of(chunk));
    }
  }

  void print_threads() override {
    if (plan_.staging == Staging::shared) {
      print_through_shared_memory();
    } else {
      print_through_registers();
    }
  }

 private:
  void print_through_registers() {
    const int points = plan_.points;
    out().line("const {} first = ({} + {}) * {};", position_type(), first_of_block(plan_.block),
               words().lane_number, points);
    leave_if(fmt::format("first >= {}", total_threads()));
    declare_present(points);
    for (std::size_t at = 0; at < schedule().chunks.size(); ++at) {
      const Chunk& chunk = schedule().chunks[at];
      out().line("{} {}[{}];", value_type(chunk.type), chunk_name(at), points * chunk.length);
    }
    move_chunks(false);
    if (is_guarded(kernel())) out().line("int failed = 0;  // A bit for each point.");
    out().line("#pragma unroll");
    out().open("for (int point = 0; point < {}; ++point)", points);
    const auto counts = [&](const Load& load) {
      return is_count(context(), load.from) && !load.from.index.is_constant();
    };
    if (is_guarded(kernel()) || computes(kernel(), Op::instance) ||
        contains<Load>(kernel(), kernel().body, counts)) {
      out().line("if (point >= present) break;");
      declare_axes(schedule().axes, "first + point");
    }
    print_body();
    out().close();
    move_chunks(true);
  }

  bool notes_failures() const {
    return plan_.staging == Staging::registers && is_guarded(kernel());
  }

  void give_up() override {
    if (!notes_failures()) {
      GpuFrame::give_up();
      return;
    }
    out().line("failed |= 1 << point;");
    out().line("continue;");
  }

  void print_through_shared_memory() {
    out().line("const int lane = {};", words().lane_number);
    out().line("const {} first = {};", position_type(), first_of_block(plan_.tile()));
    declare_present(plan_.tile());
    if (move_chunks(false)) out().line("{}", words().barrier);
    if (plan_.points == 1) {
      out().open("if (lane < present)");
      out().line("const int point = lane;");
    } else {
      out().open("for (int point = lane; point < present; point += {})", plan_.block);
    }
    print_thread("first + point");
    out().close();
    if (std::ranges::any_of(schedule().chunks, &Chunk::is_written))
      out().line("{}", words().barrier);
    move_chunks(true);
  }

  /// How many of the `most` threads from `first` there are.
  void declare_present(int most) {
    out().line("const int present = {0} - first < {1} ? {0} - first : {1};", total_threads(), most);
  }

  /// Moves the chunks of the threads from `first`, and returns whether there were any to move.
  bool move_chunks(bool outwards) {
    std::vector<std::size_t> moved;
    for (std::size_t at = 0; at < schedule().chunks.size(); ++at) {
      if (schedule().chunks[at].is_written == outwards) moved.push_back(at);
    }
    if (moved.empty()) return false;

    const bool is_shared = plan_.staging == Staging::shared;
    out().open("if (present == {}{})", is_shared ? plan_.tile() : plan_.points,
               outwards && notes_failures() ? " && !failed" : "");
    declare_axes(schedule().axes, "first");
    for (const std::size_t chunk : moved) {
      move_whole(chunk, starts_on_a_piece(context(), kernel(), schedule().chunks[chunk]));
    }
    out().otherwise();
    declare_axes(schedule().axes, "first");
    for (const std::size_t chunk : moved) move_present(chunk);
    out().close();
    return true;
  }

  /// Where the element `at` of the span in memory waits.
  std::string staged(std::size_t chunk, std::string_view at) const {
    const std::int64_t length = schedule().chunks[chunk].length;
    const bool is_padded = plan_.staging == Staging::shared && length % 2 == 0;
    if (!is_padded) return fmt::format("{}[{}]", chunk_name(chunk), at);
    return fmt::format("{0}[{1} + ({1}) / {2}U]", chunk_name(chunk), at, length);
  }

  void copy(const Chunk& chunk, std::string_view in_memory, std::string_view waiting) {
    out().line("{} = {};", chunk.is_written ? in_memory : waiting,
               chunk.is_written ? waiting : in_memory);
  }

  void move_whole(std::size_t which, bool in_pieces) {
    const Chunk& chunk = schedule().chunks[which];
    const bool is_shared = plan_.staging == Staging::shared;
    const int length = in_pieces ? piece_length(chunk.type) : 1;
    const std::int64_t total = chunk.length * (is_shared ? plan_.tile() : plan_.points);
    const int step = is_shared ? length * plan_.block : length;

    out().line("#pragma unroll");
    out().open("for (int start = 0; start < {}; start += {})", total, step);
    out().line("const int at = start{};", is_shared ? fmt::format(" + {} * lane", length) : "");
    if (total % step != 0) out().line("if (at >= {}) break;", total);
    const std::string address = fmt::format("&{} + at", element(chunk.first));
    if (in_pieces) {
      const std::string type = piece_type(chunk.type, length);
      out().line("{0}{1}{2}* place = ({0}{1}{2}*)({3});", words().global,
                 chunk.is_written ? "" : "const ", type, address);
      // NVVM splits a store whose address it can see to be a plane's, whatever the pointer's type.
      if (chunk.is_written && context().shape.is_planar(chunk.first.buffer) &&
          !words().obscure.empty())
        out().line("{}", fmt::format(fmt::runtime(words().obscure), "place"));
      out().line("{} piece{};", type, chunk.is_written ? "" : " = *place");
      for (int member = 0; member < length; ++member) {
        copy(chunk, fmt::format("piece.{}", "xyzw"[member]),
             staged(which, member == 0 ? "at" : fmt::format("at + {}", member)));
      }
      if (chunk.is_written) out().line("*place = piece;");
    } else {
      copy(chunk, fmt::format("*({})", address), staged(which, "at"));
    }
    out().close();
  }

  void move_present(std::size_t which) {
    const Chunk& chunk = schedule().chunks[which];
    const std::string in_memory = fmt::format("(&{})[at]", element(chunk.first));
    if (plan_.staging == Staging::shared) {
      out().open("for (int at = lane; at < {} * present; at += {})", chunk.length, plan_.block);
    } else {
      // Registers need constant indices, and the body runs on all of them.
      out().line("#pragma unroll");
      out().open("for (int at = 0; at < {}; ++at)", chunk.length * plan_.points);
      if (!chunk.is_written) out().line("{} = 0;", staged(which, "at"));
      out().line("if (at >= {} * present) continue;", chunk.length);
      if (chunk.is_written && notes_failures())
        out().line("if (failed >> at / {} & 1) continue;", chunk.length);
    }
    copy(chunk, in_memory, staged(which, "at"));
    out().close();
  }

  std::string locate(const Access& access) const override {
    const ChunkPlace* place = schedule().place_of(access);
    if (place == nullptr) return element(access);
    const Chunk& chunk = schedule().chunks[place->chunk];
    const std::int64_t pitch = plan_.staging == Staging::shared ? pitch_of(chunk) : chunk.length;
    if (pitch == 1) return chunk_name(place->chunk) + "[point]";
    return fmt::format("{}[{} * point + {}]", chunk_name(place->chunk), pitch,
                       Context::sum(place->element));
  }

  ChunkPlan plan_;
};

}  // namespace

int block_for_chunks(const Context& context, const Kernel& kernel, int block) {
  constexpr int smallest_block = 64;
  Schedule schedule = order_axes(context, kernel, 1);
  if (block <= smallest_block || tile_in_registers(context, kernel, block, schedule)) return block;
  const std::optional<ChunkPlan> plan = tile_in_shared_memory(
      context, kernel, block, smallest_block, context.target.shared_bytes, schedule);
  return plan ? plan->block : block;
}

std::unique_ptr<GpuFrame> make_chunked_frame(const Context& context, const Launch& launch,
                                             const Kernel& kernel, const GpuPlace& place,
                                             Writer& out) {
  Schedule schedule = order_axes(context, kernel, 1);
  std::optional<ChunkPlan> plan = tile_in_registers(context, kernel, place.block, schedule);
  if (!plan && place.block >= warp) {
    plan = tile_in_shared_memory(context, kernel, place.block, place.block, place.shared_bytes,
                                 schedule);
  }
  if (!plan) return nullptr;
  return std::make_unique<ChunkedFrame>(context, launch, kernel, std::move(schedule), *plan, place,
                                        out);
}

}  // namespace codegraph::detail
