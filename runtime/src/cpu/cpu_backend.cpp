#include "cpu/cpu_backend.hpp"

#include <fmt/format.h>
#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <limits>
#include <thread>

#include "containers/task_claims.hpp"
#include "cpu/host_cpu.hpp"
#include "cpu/scratch_pool.hpp"
#include "cpu/system_compiler.hpp"
#include "cpu/team_size.hpp"
#include "marks.hpp"
#include "system/files.hpp"
#include "system/process_state.hpp"
#include "system/shared_library.hpp"

namespace codegraph::detail {
namespace {

/// Loads a private copy, so that nothing done to the cache later can touch running code. The loader
/// takes two libraries of one name for the same, so no name is used twice.
SharedLibrary load(std::string_view binary) {
  static std::atomic<std::size_t> loaded = 0;
  const ScratchDirectory scratch;
  const std::array<std::string, 1> path{
      scratch.write(fmt::format("kernels{}.so", loaded++), binary)};
  try {
    return {path, SharedLibrary::Lifetime::owned};
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load compiled kernels (TMPDIR must allow programs to run): {}",
                            error.what()));
  }
}

/// Adds the time of each stage, as it ends, to that of its launch.
struct StageTimer {
  std::vector<StageId> order;
  std::vector<double>& seconds;
  std::size_t next = 0;
  std::chrono::steady_clock::time_point last = std::chrono::steady_clock::now();

  static void after_stage(void* context) {
    StageTimer& timer = *static_cast<StageTimer*>(context);
    const auto start = std::exchange(timer.last, std::chrono::steady_clock::now());
    timer.seconds[index_of(timer.order[timer.next++])] +=
        std::chrono::duration<double>(timer.last - start).count();
  }
};

class CpuExecutable : public Executable {
 public:
  CpuExecutable(Module generated, std::shared_ptr<const SharedLibrary> library, bool was_cached,
                int most_workers)
      : Executable(std::move(generated), was_cached),
        library_(std::move(library)),
        most_workers_(most_workers) {
    library_->bind(entry_, cpu_entry_name);
    for (const BufferId id : module.buffers.ids()) {
      const Buffer& buffer = module.buffers[id];
      if (buffer.size > 0 && buffer.storage == Storage::table) tables_.push_back(id);
      if (buffer.size > 0 && buffer.storage == Storage::temporary) temporaries_.push_back(id);
      if (buffer.storage == Storage::origin) origin_ = id;
    }
  }

  std::vector<Failure> run(const Call& call) const override {
    boost::container::small_vector<void*, 48> pointers(module.buffers.size(),
                                                       boost::container::default_init);
    for (std::size_t at = 0; at < call.arguments.size(); ++at)
      pointers[at] = call.arguments[at].data;
    for (const BufferId id : tables_)
      pointers[index_of(id)] = const_cast<std::byte*>(module.buffers[id].contents->data());
    if (origin_) pointers[index_of(*origin_)] = const_cast<std::size_t*>(&call.context.first);
    const auto [workers, grain] = share_out(call);
    std::optional<ScratchPool::Lease> scratch;
    if (!temporaries_.empty() || module.scratch_bytes > 0)
      place_temporaries(call.count, workers, scratch, {pointers.data(), pointers.size()});
    std::array<std::uint32_t, 16> few{};
    const std::size_t instances = module.count_marks(call.count);
    std::unique_ptr<Marks> many =
        module.guarded && instances >= few.size() ? make_marks(instances) : nullptr;
    const std::span<std::uint32_t> marks(many ? many->data() : few.data(),
                                         module.guarded ? 1 + instances : 0);
    if (module.guarded && !call.only.empty()) mark_all_but(call.only, marks);

    std::optional<StageTimer> timer;
    if (call.launch_seconds != nullptr)
      timer.emplace(StageTimer{flatten(module.steps), *call.launch_seconds});

    const StandardArithmetic arithmetic;
    entry_(pointers.data(), module.sizes.data(), static_cast<std::int64_t>(call.count),
           marks.data(), workers, TeamSize::of_this_thread().next(workers), grain, call.chunk,
           scratch ? scratch->data() : nullptr, timer ? StageTimer::after_stage : nullptr,
           timer ? &*timer : nullptr);
    std::vector<Failure> failures = read_failures(marks);
    if (many && call.only.empty()) {
      marks.front() = 0;
      for (const Failure& failure : failures) marks[1 + failure.instance] = 0;
      clean_marks_.keep(std::move(many), instances);
    }
    return failures;
  }

  std::unique_ptr<Executable> at(std::span<const std::int64_t> sizes) const override {
    return std::make_unique<CpuExecutable>(module.at(sizes), library_, from_cache, most_workers_);
  }

 private:
  using Marks = LargeArray<std::uint32_t>;

  /// The workers and the grain: see `CpuEntry`.
  std::pair<int, double> share_out(const Call& call) const {
    if (call.threads == 1 || most_workers_ == 1) return {1, usual_grain};
    double heaviest = 0;
    double weighted = 0;
    for (const Launch& launch : module.launches) {
      heaviest = std::max(heaviest, launch.total_cost(call.count));
      weighted = std::max(weighted, launch.total_cost(call.count) * launch.weight());
    }
    const double wanted = call.threads > 0 ? call.threads : weighted / cost_per_worker;
    if (wanted < 2 || lost_threads_in_fork()) return {1, usual_grain};
    const int share = FarmTask::current().cores;
    const int workers = static_cast<int>(
        std::min<double>(wanted, share > 0 ? std::min(share, most_workers_) : most_workers_));
    return {workers, call.threads > 0 ? grain_for(heaviest, workers) : usual_grain};
  }

  std::unique_ptr<Marks> make_marks(std::size_t count) const {
    std::unique_ptr<Marks> marks = clean_marks_.take();
    return marks && marks->size() > count ? std::move(marks)
                                          : std::make_unique<Marks>(1 + count, 0);
  }

  /// The workers' own memory comes first.
  void place_temporaries(std::size_t count, int workers, std::optional<ScratchPool::Lease>& scratch,
                         std::span<void*> pointers) const {
    const auto bytes_of = [&](BufferId id) {
      return ScratchPool::padded(module.buffers[id].bytes(count));
    };
    const std::size_t of_workers =
        ScratchPool::padded(module.scratch_bytes * static_cast<std::size_t>(workers));
    std::size_t total = of_workers;
    for (const BufferId id : temporaries_) total += bytes_of(id);
    std::byte* next = scratch.emplace(scratch_, total).data() + of_workers;
    for (const BufferId id : temporaries_)
      pointers[index_of(id)] = std::exchange(next, next + bytes_of(id));
  }

  std::shared_ptr<const SharedLibrary> library_;
  int most_workers_;
  CpuEntry entry_ = nullptr;
  std::vector<BufferId> tables_;
  std::vector<BufferId> temporaries_;
  std::optional<BufferId> origin_;
  mutable ScratchPool scratch_;
  mutable CleanMarks<Marks> clean_marks_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(bool with_openmp, SystemCompiler compiler)
      : Backend(with_openmp ? "openmp" : "serial",
                fmt::format("{}, {}-bit vectors, {}", host_cpu().model,
                            8 * host_cpu().target.vector_bytes, compiler.path()),
                with_openmp ? Threading::many : Threading::one),
        with_openmp_(with_openmp),
        compiler_(std::move(compiler)) {}

  std::unique_ptr<Executable> build(const Program& program, const Settings& settings,
                                    const CallShape& shape) override {
    const HostCpu& cpu = host_cpu();
    Target target = cpu.target;
    target.openmp = with_openmp_;
    Module module = generate(program.data(), target, settings, shape);

    // Never -ffast-math: it drops NaN, and loading its code changes how the process rounds.
    std::vector<std::string> flags{
        "-std=c++17",
        "-O2",
        "-fno-fast-math",
        "-fno-math-errno",
        "-fno-trapping-math",
        "-fno-exceptions",
        "-fno-stack-protector",
        settings.math == Math::exact ? "-ffp-contract=off" : "-ffp-contract=fast"};
    flags.insert(flags.end(), cpu.flags.begin(), cpu.flags.end());
    if (!module.allows_vectoriser) flags.emplace_back("-fno-tree-vectorize");
    if (with_openmp_) flags.emplace_back("-fopenmp");
    std::vector<std::string> libraries{"-lm"};
    if (!target.vector_math.empty()) libraries.emplace_back("-lmvec");

    const Compiled compiled = compiler_.compile(module.source, flags, libraries, cpu.identity);
    const auto library = std::make_shared<SharedLibrary>(load(compiled.binary));
    // OpenMP's idle threads would crash if it were unloaded along with the kernels.
    library->pin_provider_of("omp_get_max_threads");
    // Each worker may need memory, so there are no more than could ever run.
    static const int cores = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
    const int with_threads = module.scratch_bytes > 0 ? cores : std::numeric_limits<int>::max();
    return std::make_unique<CpuExecutable>(std::move(module), library, compiled.from_cache,
                                           with_openmp_ ? with_threads : 1);
  }

  std::size_t most_statements() const override { return most_cpu_statements; }

 private:
  bool with_openmp_;
  SystemCompiler compiler_;
};

}  // namespace

std::shared_ptr<Backend> open_cpu(bool with_openmp) {
  return std::make_shared<CpuBackend>(with_openmp, SystemCompiler());
}

}  // namespace codegraph::detail
