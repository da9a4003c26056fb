#include "cpu/cpu_backend.hpp"

#include <fmt/format.h>
#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <atomic>

#include "cpu/host_cpu.hpp"
#include "cpu/system_compiler.hpp"
#include "system/files.hpp"
#include "system/process_state.hpp"
#include "system/shared_library.hpp"
#include "system/stopwatch.hpp"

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

/// Waking a worker costs a few microseconds, so each should have several times that to do.
int workers_for(const Launch& launch, std::size_t count) {
  constexpr double cost_per_worker = 100'000;
  const double cost = launch.cost * static_cast<double>(launch.total_threads(count));
  if (cost < 2 * cost_per_worker || lost_threads_in_fork()) return 1;
  return static_cast<int>(std::min(cost / cost_per_worker, 1e6));
}

class CpuExecutable : public Executable {
 public:
  CpuExecutable(Module generated, const Compiled& compiled)
      : Executable(std::move(generated), compiled.from_cache), library_(load(compiled.binary)) {
    // OpenMP's idle threads would crash if it were unloaded along with the kernels.
    library_.pin_provider_of("omp_get_max_threads");
    for (const Launch& launch : module.launches)
      library_.bind(entries_.emplace_back(), launch.name.c_str());
    for (const BufferId id : module.buffers.ids()) {
      const Buffer& buffer = module.buffers[id];
      if (buffer.storage != Storage::argument && buffer.size > 0) own_buffers_.push_back(id);
    }
  }

  std::vector<Failure> run(const Call& call) const override {
    boost::container::small_vector<void*, 48> pointers(module.buffers.size(),
                                                       boost::container::default_init);
    for (std::size_t at = 0; at < call.arguments.size(); ++at)
      pointers[at] = call.arguments[at].data;
    std::vector<LargeArray<std::byte>> temporaries;
    for (const BufferId id : own_buffers_) {
      const Buffer& buffer = module.buffers[id];
      pointers[index_of(id)] = buffer.storage == Storage::table
                                   ? const_cast<std::byte*>(buffer.contents->data())
                                   : temporaries.emplace_back(buffer.bytes(call.count)).data();
    }
    boost::container::small_vector<std::uint32_t, 16> failures(module.guarded ? call.count + 1 : 0,
                                                               0);

    const StandardArithmetic arithmetic;
    for (std::size_t at = 0; at < entries_.size(); ++at) {
      const auto launch = [&] {
        entries_[at](pointers.data(), static_cast<std::int64_t>(call.count), failures.data(),
                     workers_for(module.launches[at], call.count));
      };
      if (call.launch_seconds != nullptr) {
        call.launch_seconds->push_back(time_on_host(launch));
      } else {
        launch();
      }
    }
    return read_failures({failures.data(), failures.size()});
  }

 private:
  SharedLibrary library_;
  std::vector<CpuEntry> entries_;
  std::vector<BufferId> own_buffers_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(bool with_openmp, SystemCompiler compiler)
      : Backend(with_openmp ? "openmp" : "serial",
                fmt::format("{}, {}-bit vectors, {}", host_cpu().model,
                            8 * host_cpu().target.vector_bytes, compiler.path())),
        with_openmp_(with_openmp),
        compiler_(std::move(compiler)) {}

  std::unique_ptr<Executable> build(const Program& program, const Options& options,
                                    const CallShape& shape) override {
    const HostCpu& cpu = host_cpu();
    Target target = cpu.target;
    target.openmp = with_openmp_;
    Module module = generate(program.data(), target, settings_of(options), shape);

    // Never -ffast-math: it drops NaN, and loading its code changes how the process rounds.
    std::vector<std::string> flags{
        "-std=c++17",
        "-O2",
        "-fno-fast-math",
        "-fno-math-errno",
        "-fno-trapping-math",
        "-fno-exceptions",
        "-fno-stack-protector",
        options.math == Math::exact ? "-ffp-contract=off" : "-ffp-contract=fast"};
    flags.insert(flags.end(), cpu.flags.begin(), cpu.flags.end());
    if (with_openmp_) flags.emplace_back("-fopenmp");
    std::vector<std::string> libraries{"-lm"};
    if (!target.vector_math.empty()) libraries.emplace_back("-lmvec");

    const Compiled compiled = compiler_.compile(module.source, flags, libraries, cpu.identity);
    return std::make_unique<CpuExecutable>(std::move(module), compiled);
  }

  std::size_t most_statements() const override { return 30'000; }

 private:
  bool with_openmp_;
  SystemCompiler compiler_;
};

}  // namespace

std::shared_ptr<Backend> open_cpu(bool with_openmp) {
  return std::make_shared<CpuBackend>(with_openmp, SystemCompiler());
}

}  // namespace codegraph::detail
