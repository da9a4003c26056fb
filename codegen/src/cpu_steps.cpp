// What runs a CPU module's steps: threads that go through them together, sharing out each stage.
#include "frames.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view tasks = R"(
struct Call {
  void* const* buffers;
  const i64* sizes;
  i64 count;
  u32* failures;
};

// g++ 12 can rewrite a loop's address so that it seems to be based on null, take the function for
// one with no effect, and drop the call. So callers are told nothing of what this one does.
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

// A kernel's threads are rows, cut into tasks of `wide` lanes. This runs some of the tasks.
template <class Kernel>
OPAQUE void run_tasks(const Kernel& shared, i64 begin, i64 end) {
  constexpr int wide = Kernel::wide, narrow = Kernel::narrow;
  const Kernel kernel = shared;
  const i64 extent = kernel.extent(), per_row = (extent + wide - 1) / wide;
  for (i64 row = begin / per_row; row * per_row < end; ++row) {
    const i64 start = begin > row * per_row ? (begin - row * per_row) * wide : 0;
    const i64 stop = end - row * per_row < per_row ? (end - row * per_row) * wide : extent;
    for (i64 at = start; at < stop;) {
      if constexpr (wide > 1) {
        // The last vector may run some threads again, if that is harmless and they are this task's.
        for (const i64 last = stop - wide;; at = last) {
          while (at <= last && kernel.template run<wide>(row, at)) at += wide;
          if (!Kernel::overlaps || at == stop || last < start) break;
        }
      }
      if constexpr (!Kernel::fills_vectors) {
        const i64 rest = wide > 1 && at + wide < stop ? at + wide : stop;
        if constexpr (narrow > 1) {
          while (at + narrow <= rest && kernel.template run<narrow>(row, at)) at += narrow;
        }
        for (; at < rest; ++at) kernel.template run<1>(row, at);
      }
    }
  }
)";

constexpr std::string_view fence = R"(#ifdef __AVX__
  __builtin_ia32_sfence();  // Streamed stores are not otherwise ordered.
#endif
)";

constexpr std::string_view task_count = R"(
template <class Kernel>
i64 tasks_of(const Kernel& kernel) {
  return kernel.rows() * ((kernel.extent() + Kernel::wide - 1) / Kernel::wide);
}

template <class Kernel>
void run_tiles(const Kernel& kernel, int rank, int helpers, void* scratch);
)";

constexpr std::string_view serial_team = R"(
struct Team {
  char* scratch;
  void (*after_stage)(void*);
  void* context;
  static constexpr int rank = 0, size = 1;
  int* arrivals = nullptr;

  static void wait() {}
  template <class... Kernels, class Arguments>
  void run(const Arguments& arguments) {
    (run_all(Kernels{arguments}), ...);
    if (after_stage) after_stage(context);
  }
  template <class Kernel>
  void run_all(const Kernel& kernel) {
    if constexpr (Kernel::is_tiled) run_tiles(kernel, 0, 1, scratch);
    else if (const i64 tasks = tasks_of(kernel)) run_tasks(kernel, 0, tasks);
  }
};

template <class Steps>
void in_team(int, int, double, i64, char* scratch, u64, void (*after_stage)(void*), void* context, Steps steps) {
  Team team{scratch, after_stage, context};
  steps(team);
}
)";

constexpr std::string_view openmp_team = R"(
extern "C" int omp_get_max_threads();
extern "C" int omp_get_num_threads();
extern "C" int omp_get_thread_num();

// One of the threads that go through all the steps together.
struct Team {
  char* scratch;
  void (*after_stage)(void*);
  void* context;
  double grain;  // The least cost that is worth a thread's while.
  i64 chunk;     // The lanes that a thread takes at a time, or 0 to choose.
  int rank = 0, size = 1, threads = 1;  // Ranks from `size` on only come to the barriers.
  int* arrivals = nullptr;
  int helpers = 0;  // In the last stage. The first thread runs a light one alone, and waits for none.

  template <class... Kernels, class Arguments>
  void run(const Arguments& arguments) {
    const double cost = (Kernels{arguments}.cost() + ...);
    const int wanted = cost >= grain * size ? size : cost < 2 * grain ? 1 : int(cost / grain);
    if (helpers > 0 && (helpers > 1 || wanted > 1)) wait();
    helpers = wanted;
    if (rank < helpers) (share(Kernels{arguments}), ...);
    if (!after_stage) return;
    if (size > 1) wait();
    if (rank == 0) after_stage(context);
  }
  static void wait() {
#pragma omp barrier
  }
  template <class Kernel>
  void share(const Kernel& kernel) {
    if constexpr (Kernel::is_tiled) run_tiles(kernel, rank, helpers, scratch);
    else share_tasks(kernel);
  }

  // A thread mostly gets the same tasks every time, whose data its cache still has. Long arithmetic is
  // handed out in pieces, so that a thread that is held up does not hold up the rest.
  template <class Kernel>
  void share_tasks(const Kernel& kernel) {
    const i64 tasks = tasks_of(kernel);
    if (tasks == 0) return;
    if (helpers == 1) return run_tasks(kernel, 0, tasks);
    if (chunk > 0) return share_chunks(kernel, tasks, (chunk + Kernel::wide - 1) / Kernel::wide);
    const bool is_arithmetic = kernel.cost() > 32.0 * kernel.rows() * kernel.extent();
    const bool is_long = helpers == threads && is_arithmetic && kernel.cost() > 2e6 * size;
    const i64 most_pieces = is_long || Kernel::is_ragged ? 16 * helpers : helpers;
    const i64 pieces = tasks < most_pieces ? tasks : most_pieces;
    const auto run_piece = [&](i64 piece) { run_tasks(kernel, tasks * piece / pieces, tasks * (piece + 1) / pieces); };
    if (is_long) {
#pragma omp for schedule(dynamic) nowait
      for (i64 piece = 0; piece < pieces; ++piece) run_piece(piece);
    } else {
      for (i64 piece = rank; piece < pieces; piece += helpers) run_piece(piece);
    }
  }

  template <class Kernel>
  void share_chunks(const Kernel& kernel, i64 tasks, i64 each) {
    const auto run_from = [&](i64 begin) { run_tasks(kernel, begin, tasks - begin < each ? tasks : begin + each); };
    if (helpers == threads) {
#pragma omp for schedule(dynamic) nowait
      for (i64 begin = 0; begin < tasks; begin += each) run_from(begin);
    } else {
      for (i64 begin = rank * each; begin < tasks; begin += helpers * each) run_from(begin);
    }
  }
};

template <class Steps>
void in_team(int workers, int threads, double grain, i64 chunk, char* scratch, u64 scratch_bytes,
             void (*after_stage)(void*), void* context, Steps steps) {
  if (workers > 1 && threads > omp_get_max_threads()) threads = omp_get_max_threads();
  if (workers > threads) workers = threads;
  if (workers <= 1) {
    Team team{scratch, after_stage, context, grain, 0};
    return steps(team);
  }
  fenv_t callers;
  fegetenv(&callers);
  int arrivals = 0;
#pragma omp parallel num_threads(threads)
  {
    fenv_t own;
    fegetenv(&own);
    fesetenv(&callers);
    const int rank = omp_get_thread_num(), present = omp_get_num_threads();
    const int size = workers < present ? workers : present;
    Team team{scratch + rank % size * scratch_bytes, after_stage, context, grain, chunk, rank, size, present, &arrivals};
    steps(team);
    fesetenv(&own);
  }
}
)";

constexpr std::string_view serial_bands = R"(
template <class Band>
void run_bands(Team& team, i64 bands, Band run_band) {
  for (i64 band = 0; band < bands; ++band) run_band(team, band);
}
)";

constexpr std::string_view openmp_bands = R"(
// Each thread takes its own bands through all their stages, as a team of one.
template <class Band>
void run_bands(Team& team, i64 bands, Band run_band) {
  Team alone{team.scratch, nullptr, nullptr, team.grain, 0};
  const bool is_shared = team.size > 1 && !team.after_stage;
  if (is_shared && team.helpers > 0) team.wait();
  if (is_shared) team.helpers = team.size;
  const i64 rank = is_shared ? team.rank : 0, size = is_shared ? team.size : 1;
  for (i64 band = bands * rank / size; rank < size && band < bands * (rank + 1) / size; ++band)
    run_band(is_shared ? alone : team, band);
}
)";

void print_bands(const Module& module, const Repeat& repeat, Writer& out) {
  out.open("run_bands(team, {}, [&](Team& workers, i64 band)", Context::number(repeat.trips));
  for (const StageId id : flatten(repeat.body))
    out.line("{}(workers, call, band);", module.launches[id].name);
  out.close(");");
}

void print_steps(const Module& module, const Steps& steps, int depth, Writer& out) {
  for (const Step& step : steps) {
    const auto* repeat = std::get_if<Repeat>(&step.kind);
    if (repeat != nullptr && repeat->is_parallel) {
      print_bands(module, *repeat, out);
    } else if (repeat != nullptr) {
      out.open("for (i64 trip{0} = 0; trip{0} < {1}; ++trip{0})", depth,
               Context::number(repeat->trips));
      print_steps(module, repeat->body, depth + 1, out);
      out.close();
    } else if (const auto* rotation = std::get_if<Rotation>(&step.kind)) {
      const std::vector<BufferId>& buffers = rotation->buffers;
      for (std::size_t at = buffers.size() - 1; at > 0; --at)
        out.line("std::swap(rotated[{}], rotated[{}]);", index_of(buffers[at]),
                 index_of(buffers[at - 1]));
    } else {
      const Launch& launch = module.launches[std::get<StageId>(step.kind)];
      out.line("{}(team, call{});", launch.name,
               launch.has_turns ? fmt::format(", {}_turn++", launch.name) : "");
    }
  }
}

}  // namespace

std::string_view cpu_fence() { return fence; }

void print_cpu_teams(const Target& target, const Needs& needs, Writer& out) {
  out.verbatim(tasks);
  if (needs.uses("stream_chunks(") || needs.uses(" stream(")) out.verbatim(fence);
  out.line("}}");
  out.verbatim(task_count);
  if (needs.has_tiles) out.verbatim(cpu_tile_runner());
  const auto print_either = [&](std::string_view with_openmp, std::string_view without) {
    if (target.is_standalone) {
      out.verbatim(fmt::format("\n#ifdef _OPENMP{}#else{}#endif\n", with_openmp, without));
    } else {
      out.verbatim(target.openmp ? with_openmp : without);
    }
  };
  print_either(openmp_team, serial_team);
  if (needs.uses("run_bands(")) print_either(openmp_bands, serial_bands);
}

void print_cpu_entry(const Context& context, const Module& module, Writer& out) {
  out.blank();
  out.line("{}void {}(void* const* buffers, const i64* sizes, i64 count, u32* failures,",
           context.target.is_standalone ? "" : "extern \"C\" ", cpu_entry_name);
  out.open(
      "    int workers, int threads, double grain, i64 chunk, void* scratch, "
      "void (*after_stage)(void*), void* context)");
  out.open(
      "in_team(workers, threads, grain, chunk, (char*)scratch, {}, after_stage, context, "
      "[&]([[maybe_unused]] Team& team)",
      module.scratch_bytes);
  bool rotates = false;
  for_each_step(module.steps, [&](const Step& step, std::int64_t) {
    rotates = rotates || std::holds_alternative<Rotation>(step.kind);
  });
  if (rotates) {
    out.line("void* rotated[{}];", module.buffers.size());
    out.line("__builtin_memcpy(rotated, buffers, sizeof rotated);");
  }
  out.line("[[maybe_unused]] const Call call{{{}, sizes, count, failures}};",
           rotates ? "rotated" : "buffers");
  for (std::size_t at = 0; at < context.program.open_sizes; ++at)
    out.line("[[maybe_unused]] const i64 {} = sizes[{}];", size_name(at), at);
  for (const Launch& launch : module.launches) {
    if (launch.has_turns) out.line("[[maybe_unused]] i64 {}_turn = 0;", launch.name);
  }
  print_steps(module, module.steps, 0, out);
  out.close(");");
  out.close();
}

}  // namespace codegraph::detail
