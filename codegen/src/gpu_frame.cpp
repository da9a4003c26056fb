#include <algorithm>

#include "emitter.hpp"
#include "frames.hpp"

namespace codegraph::detail {
namespace {

constexpr int piece_bytes = 16;

/// Where a thread's chunks wait between memory and the body.
enum class Staging : std::uint8_t {
  none,       ///< Each access goes to memory.
  registers,  ///< A GPU thread runs neighbouring threads, whose chunks are whole pieces.
  shared      ///< The block moves its chunks together, through shared memory.
};

struct Tiling {
  Staging staging = Staging::none;
  int block = 1;
  int points = 1;  ///< The program's threads for each GPU thread.

  int tile() const { return block * points; }
};

bool is_guarded(const Kernel& kernel) { return kernel.skips_failed || contains<Guard>(kernel); }

/// Unrolling a short loop lets the loads of several trips wait together.
bool gains_from_unrolling(const Kernel& kernel, const Loop& loop) {
  return loop.body.size() <= 8 && !contains<Loop>(kernel, loop.body) &&
         contains<Load>(kernel, loop.body);
}

int piece_length(Type type) { return piece_bytes / static_cast<int>(size_of(type)); }

/// An odd pitch puts the same element of neighbouring threads in different banks.
std::int64_t pitch_of(const Chunk& chunk) { return chunk.length | 1; }

bool starts_on_a_piece(const Context& context, const Chunk& chunk) {
  return context.shape.aligned && (context.shape.is_planar(chunk.first.buffer) ||
                                   chunk.first.index.offset % piece_length(chunk.type) == 0);
}

/// Straight-line code whose every access is to a short chunk, or the same for all threads.
std::optional<Tiling> tile_in_registers(const Context& context, const Kernel& kernel, int block,
                                        Schedule& schedule) {
  if (is_guarded(kernel) || contains<Loop>(kernel) || count_statements(kernel) > 200) return {};
  find_chunks(context, kernel, {.shortest = 1, .longest = 4, .total_bytes = 96}, schedule);
  bool suits = !schedule.chunks.empty();
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t) {
    suits = suits && (schedule.place_of(access) != nullptr ||
                      (!access.index.indirect &&
                       stride_along(context, access, schedule.axes.back()).elements == 0));
  });
  int points = 1;
  for (const Chunk& chunk : schedule.chunks) {
    suits = suits && starts_on_a_piece(context, chunk);
    points = std::max(points, piece_length(chunk.type));
  }
  return suits ? std::optional(Tiling{Staging::registers, block, points}) : std::nullopt;
}

std::optional<Tiling> tile_in_shared_memory(const Context& context, const Kernel& kernel, int block,
                                            Schedule& schedule) {
  constexpr int smallest_block = 64;
  const std::int64_t room = context.target.shared_bytes;
  // Padding adds at most half. A thread that has failed must not be written for.
  find_chunks(
      context, kernel,
      {.longest = 256, .total_bytes = room / smallest_block * 2 / 3, .writes = !is_guarded(kernel)},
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
  return Tiling{Staging::shared, block, points};
}

Tiling choose_tiling(const Context& context, const Kernel& kernel, Schedule& schedule) {
  const std::int64_t threads = context.spans_batch(kernel) ? 0 : kernel.threads();
  const bool is_few = threads != 0 && threads < 65536;
  int block = std::min(128, context.target.largest_block);
  while (is_few && block > 1 && block / 2 >= threads) block /= 2;

  std::optional<Tiling> tiling;
  if (!is_few) tiling = tile_in_registers(context, kernel, block, schedule);
  if (!tiling && block >= 32) tiling = tile_in_shared_memory(context, kernel, block, schedule);
  if (!tiling) find_chunks(context, kernel, {}, schedule);
  return tiling.value_or(Tiling{Staging::none, block, 1});
}

class GpuFrame : public Emitter {
 public:
  GpuFrame(const Context& context, const Kernel& kernel, Schedule schedule, Tiling tiling,
           Writer& out)
      : Emitter(context, kernel, std::move(schedule), out),
        words_(context.dialect),
        tiling_(tiling) {}

  void print(const Launch& launch) {
    bool unrolls = false;
    for_each<Loop>(kernel(), [&](const Loop& loop, std::int64_t) {
      unrolls = unrolls || gains_from_unrolling(kernel(), loop);
    });
    const std::string_view heading = unrolls ? words_.hungry_kernel : words_.kernel;
    out().line("{} {}(", fmt::format(fmt::runtime(heading), tiling_.block), launch.name);
    for (const BufferId buffer : launch.buffers) out().line("    {},", parameter(buffer));
    out().open("    const i64 count{})",
               launch.guarded ? fmt::format(", {}u32* failures", words_.global) : "");
    if (tiling_.staging == Staging::none) print_direct();
    if (tiling_.staging == Staging::registers) print_through_registers();
    if (tiling_.staging == Staging::shared) print_through_shared_memory();
    out().close();
  }

 private:
  std::string parameter(BufferId id) const {
    const Buffer& buffer = context().program.buffers[id];
    const std::string_view type = element_type(buffer.type);
    if (buffer.role == Role::scalar) return fmt::format("const {} {}", type, context().name(id));
    const bool is_written = buffer.is_written() || buffer.storage == Storage::temporary;
    return fmt::format("{}{}{}* {} {}", words_.global, is_written ? "" : "const ", type,
                       words_.no_alias, context().name(id));
  }

  std::string_view position_type() const {
    return context().spans_batch(kernel()) ? "i64" : context().counter_type;
  }

  std::string first_of_block(int size) const {
    return fmt::format("({}){} * {}", position_type(), words_.block_number, size);
  }

  std::string total_threads() const {
    if (!context().spans_batch(kernel())) return fmt::to_string(kernel().threads());
    return kernel().threads() == 1 ? "count" : fmt::format("count * {}", kernel().threads());
  }

  std::string failure_slot() const {
    return context().spans_batch(kernel()) ? "failures[1 + instance]" : "failures[1]";
  }

  void print_thread(std::string_view position) {
    declare_axes(schedule().axes, position);
    if (kernel().skips_failed) out().line("if ({} != 0) return;", failure_slot());
    print_body();
  }

  void print_direct() {
    out().line("const {} thread = {} + {};", position_type(), first_of_block(tiling_.block),
               words_.lane_number);
    out().line("if (thread >= {}) return;", total_threads());
    print_thread("thread");
  }

  void print_through_registers() {
    const int points = tiling_.points;
    out().line("const {} first = ({} + {}) * {};", position_type(), first_of_block(tiling_.block),
               words_.lane_number, points);
    out().line("if (first >= {}) return;", total_threads());
    declare_present(points);
    for (std::size_t at = 0; at < schedule().chunks.size(); ++at) {
      const Chunk& chunk = schedule().chunks[at];
      out().line("{} {}[{}];", value_type(chunk.type), chunk_name(at), points * chunk.length);
    }
    move_chunks(false);
    out().line("#pragma unroll");
    out().open("for (int point = 0; point < {}; ++point)", points);
    print_body();
    out().close();
    move_chunks(true);
  }

  void print_through_shared_memory() {
    for (std::size_t at = 0; at < schedule().chunks.size(); ++at) {
      const Chunk& chunk = schedule().chunks[at];
      out().line("{} {} {}[{}];", words_.shared, value_type(chunk.type), chunk_name(at),
                 tiling_.tile() * pitch_of(chunk));
    }
    out().line("const int lane = {};", words_.lane_number);
    out().line("const {} first = {};", position_type(), first_of_block(tiling_.tile()));
    declare_present(tiling_.tile());
    if (move_chunks(false)) out().line("{}", words_.barrier);
    if (tiling_.points == 1) {
      out().open("if (lane < present)");
      out().line("const int point = lane;");
    } else {
      out().open("for (int point = lane; point < present; point += {})", tiling_.block);
    }
    print_thread("first + point");
    out().close();
    if (std::ranges::any_of(schedule().chunks, &Chunk::is_written))
      out().line("{}", words_.barrier);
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

    const bool is_shared = tiling_.staging == Staging::shared;
    out().open("if (present == {})", is_shared ? tiling_.tile() : tiling_.points);
    declare_axes(schedule().axes, "first");
    for (const std::size_t chunk : moved) {
      move_whole(chunk, starts_on_a_piece(context(), schedule().chunks[chunk]));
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
    const bool is_padded = tiling_.staging == Staging::shared && length % 2 == 0;
    if (!is_padded) return fmt::format("{}[{}]", chunk_name(chunk), at);
    return fmt::format("{0}[{1} + ({1}) / {2}U]", chunk_name(chunk), at, length);
  }

  void copy(const Chunk& chunk, std::string_view in_memory, std::string_view waiting) {
    out().line("{} = {};", chunk.is_written ? in_memory : waiting,
               chunk.is_written ? waiting : in_memory);
  }

  void move_whole(std::size_t which, bool in_pieces) {
    const Chunk& chunk = schedule().chunks[which];
    const bool is_shared = tiling_.staging == Staging::shared;
    const int length = in_pieces ? piece_length(chunk.type) : 1;
    const std::int64_t total = chunk.length * (is_shared ? tiling_.tile() : tiling_.points);
    const int step = is_shared ? length * tiling_.block : length;

    out().line("#pragma unroll");
    out().open("for (int start = 0; start < {}; start += {})", total, step);
    out().line("const int at = start{};", is_shared ? fmt::format(" + {} * lane", length) : "");
    if (total % step != 0) out().line("if (at >= {}) break;", total);
    const std::string address = fmt::format("&{} + at", element(chunk.first));
    if (in_pieces) {
      constexpr std::array<std::string_view, type_count> scalars{"",      "int",   "uint",  "long",
                                                                 "ulong", "float", "double"};
      const std::string type =
          fmt::format("{}{}", scalars[static_cast<std::size_t>(chunk.type)], length);
      const std::string in_memory = fmt::format("*({}{}{}*)({})", words_.global,
                                                chunk.is_written ? "" : "const ", type, address);
      out().line("{} piece{};", type, chunk.is_written ? "" : " = " + in_memory);
      for (int member = 0; member < length; ++member) {
        copy(chunk, fmt::format("piece.{}", "xyzw"[member]),
             staged(which, member == 0 ? "at" : fmt::format("at + {}", member)));
      }
      if (chunk.is_written) out().line("{} = piece;", in_memory);
    } else {
      copy(chunk, fmt::format("*({})", address), staged(which, "at"));
    }
    out().close();
  }

  void move_present(std::size_t which) {
    const Chunk& chunk = schedule().chunks[which];
    const std::string in_memory = fmt::format("(&{})[at]", element(chunk.first));
    if (tiling_.staging == Staging::shared) {
      out().open("for (int at = lane; at < {} * present; at += {})", chunk.length, tiling_.block);
    } else {
      // Registers need constant indices, and the body runs on all of them.
      out().line("#pragma unroll");
      out().open("for (int at = 0; at < {}; ++at)", chunk.length * tiling_.points);
      if (!chunk.is_written) out().line("{} = 0;", staged(which, "at"));
      out().line("if (at >= {} * present) continue;", chunk.length);
    }
    copy(chunk, in_memory, staged(which, "at"));
    out().close();
  }

  std::string locate(const Access& access) const {
    const ChunkPlace* place = schedule().place_of(access);
    if (place == nullptr) return element(access);
    const Chunk& chunk = schedule().chunks[place->chunk];
    const std::int64_t pitch = tiling_.staging == Staging::shared ? pitch_of(chunk) : chunk.length;
    if (pitch == 1) return chunk_name(place->chunk) + "[point]";
    return fmt::format("{}[{} * point + {}]", chunk_name(place->chunk), pitch,
                       Context::sum(place->element));
  }

  std::string load(const Load& load) override { return locate(load.from); }

  void store(const Store& store) override {
    out().line("{} = {};", locate(store.to), read(store.value).text);
  }

  void guard(const Guard& guard) override {
    out().open("if (!{})", read(guard.condition).at(Expression::atom));
    out().line("failures[0] = 1;");
    out().line("{} = {} + 1;", failure_slot(), read(guard.site).text);
    out().line("return;");
    out().close();
  }

  void introduce(const Loop& loop) override {
    if (gains_from_unrolling(kernel(), loop)) out().line("{}", words_.unroll);
  }

  const Dialect& words_;
  Tiling tiling_;
};

}  // namespace

void print_gpu_kernel(const Context& context, const Kernel& kernel, Launch& launch, Writer& out) {
  Schedule schedule = order_axes(context, kernel, 1);
  const Tiling tiling = choose_tiling(context, kernel, schedule);
  launch.block = tiling.block;
  launch.tile = tiling.tile();
  if (tiling.staging == Staging::registers) launch.summary += "; moved in 16-byte pieces";
  if (tiling.staging == Staging::shared) launch.summary += "; staged through shared memory";
  out.line("// {}: {}.", launch.name, launch.summary);
  out.line("// Launch a block of {} for every {} threads.", launch.block, launch.tile);
  GpuFrame(context, kernel, std::move(schedule), tiling, out).print(launch);
}

}  // namespace codegraph::detail
