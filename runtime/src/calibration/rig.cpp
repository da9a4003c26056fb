#include "calibration/rig.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include <codegraph/ir/family_data.hpp>

#include "cpu/host_cpu.hpp"
#include "model/predict.hpp"
#include "system/stopwatch.hpp"

namespace codegraph::detail {
namespace {

constexpr double seconds_of_samples = 3e-3;

/// Tiles would turn a benchmark of one thing into one of another.
constexpr Settings untiled{.tiles = {.tiling = Tiling::never}};

ProgramData program_of(Benchmark benchmark) {
  switch (benchmark) {
    case Benchmark::copy:
      return sum_of_arrays(1);
    case Benchmark::sum_of_four:
      return sum_of_arrays(4);
    case Benchmark::columns:
      return sum_of_columns();
    case Benchmark::guarded:
      return guarded_copy();
    case Benchmark::staying:
    case Benchmark::crossing:
      return copies_of_rows(benchmark == Benchmark::crossing);
    case Benchmark::repeated:
      return repeated_launches();
  }
  return benchmark_of(static_cast<Work>(benchmark));
}

Program least_program() {
  return Program(substitute(sum_of_arrays(1), amounts_of(BenchmarkSizes().all())));
}

template <class Real>
std::vector<Real> random_reals(std::size_t bytes) {
  std::vector<Real> values(bytes / sizeof(Real));
  std::uint64_t state = 1;
  for (Real& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<Real>(
        0.1 + 0.8 * 0x1p-53 * static_cast<double>(static_cast<std::int64_t>(state >> 11U)));
  }
  return values;
}

}  // namespace

BenchmarkArrays::BenchmarkArrays()
    : floats(random_reals<float>(most_bytes)),
      doubles(random_reals<double>(most_bytes / 2)),
      results(floats.size()) {}

Rig::Rig(std::shared_ptr<Backend> of_backend, BenchmarkArrays& of_arrays)
    : backend(std::move(of_backend)),
      device(backend->as_device()),
      target(device != nullptr ? device->target() : host_cpu().target),
      arrays(of_arrays),
      most_bytes(std::min(
          BenchmarkArrays::most_bytes,
          device != nullptr ? std::bit_floor(device->pool().use().limit / 4) : SIZE_MAX)) {}

std::vector<std::function<void()>> Rig::compilations() {
  for (int number = 0; number <= static_cast<int>(Benchmark::repeated); ++number)
    compiled_[{static_cast<Benchmark>(number), false}];
  if (device == nullptr) {
    for (const Benchmark benchmark : {Benchmark::copy, Benchmark::sum_of_four})
      compiled_[{benchmark, true}];
  }
  if (device != nullptr) {
    for (const Benchmark benchmark : {Benchmark::columns, Benchmark::staying, Benchmark::crossing})
      compiled_.erase({benchmark, false});
  }
  std::vector<std::function<void()>> steps;
  steps.reserve(compiled_.size());
  for (auto& entry : compiled_) {
    steps.emplace_back([this, &entry] {
      const auto [benchmark, exceeds_cache] = entry.first;
      entry.second =
          backend->build(Program(program_of(benchmark)), untiled, {.exceeds_cache = exceeds_cache});
    });
  }
  return steps;
}

Rig::Key Rig::key_of(Benchmark benchmark, const BenchmarkSizes& sizes) const {
  const std::size_t bytes = static_cast<std::size_t>(sizes.threads) * sizeof(float) *
                            (benchmark == Benchmark::copy ? 2 : 5);
  return {benchmark, bytes > cached_bytes && compiled_.contains({benchmark, true})};
}

Passed Rig::place(void* data, std::size_t bytes, bool needs_contents) {
  if (device == nullptr) return {.data = data};
  const auto [entry, is_new] = on_device_.try_emplace(data, device->shared_from_this(), bytes);
  if (is_new && needs_contents) device->upload({entry->second.handle}, data, bytes);
  return {.memory = &entry->second};
}

void Rig::transfer(std::size_t uploaded, std::size_t downloaded) {
  const DeviceAddress scratch{place(arrays.results.data(), most_bytes, false).memory->handle};
  if (uploaded > 0) device->upload(scratch, arrays.floats.data(), uploaded);
  if (downloaded > 0) device->download(scratch, arrays.results.data(), downloaded);
  wait();
}

double Rig::seconds_to_transfer(std::size_t uploaded, std::size_t downloaded) {
  return median_of(time(fmt::format("transfer {} {}", uploaded, downloaded),
                        [&] { transfer(uploaded, downloaded); }));
}

std::vector<Passed> Rig::arguments_for(const ProgramData& program, const BenchmarkSizes& sizes) {
  const bool is_wide = program.arguments.front().type == Type::float64;
  const std::size_t room = is_wide ? most_bytes / 2 : most_bytes;
  const Extents extents(program, sizes.all());
  std::vector<Passed> passed{
      place(is_wide ? static_cast<void*>(arrays.doubles.data()) : arrays.floats.data(), room, true),
      place(arrays.results.data(), most_bytes, false)};
  for (std::size_t at = 0; at < passed.size(); ++at) {
    const auto bytes = static_cast<std::size_t>(extents.bytes_of(static_cast<BufferId>(at)));
    if (bytes > room) throw NoRoom(backend->name + " has too little memory to be calibrated");
    passed[at].type = program.arguments[at].type;
    passed[at].size = bytes / size_of(passed[at].type);
  }
  if (program.arguments.size() > passed.size())
    passed.push_back({.size = 1,
                      .scalar = static_cast<Bits>(sizes.table - 1),
                      .type = Type::uint32,
                      .is_scalar = true});
  return passed;
}

std::function<void()> Rig::runner(Benchmark benchmark, const BenchmarkSizes& sizes, int threads) {
  return [executable = std::shared_ptr(compiled_.at(key_of(benchmark, sizes))->at(sizes.all())),
          passed = arguments_for(program_of(benchmark), sizes), threads]() mutable {
    if (passed.back().is_scalar) passed.back().data = &passed.back().scalar;
    executable->run({.arguments = passed, .count = 1, .threads = threads});
  };
}

const std::vector<double>& Rig::time(const std::string& name, const std::function<void()>& work) {
  std::vector<double>& samples = samples_[name];
  samples.push_back(time_typically(work, 1, seconds_of_samples));
  return samples;
}

const std::vector<double>& Rig::time(Benchmark benchmark, const BenchmarkSizes& sizes,
                                     int threads) {
  return time(
      fmt::format("{} {} {}", static_cast<int>(benchmark), fmt::join(sizes.all(), " "), threads),
      [&, run = runner(benchmark, sizes, threads)] {
        run();
        wait();
      });
}

double Rig::seconds(Benchmark benchmark, const BenchmarkSizes& sizes, int threads) {
  return median_of(time(benchmark, sizes, threads));
}

double Rig::least_seconds(Benchmark benchmark, const BenchmarkSizes& sizes, int threads) {
  return std::ranges::min(time(benchmark, sizes, threads));
}

double Rig::seconds_of_a_call() {
  const Program program = least_program();
  if (!function_) function_ = compile(program, {.backend = backend->name});
  const std::vector<Passed> passed = arguments_for(program.data(), {});
  return median_of(time("call", [&, &function = *function_] {
    function(passed[0], passed[1]);
    wait();
  }));
}

std::optional<double> Rig::seconds_in_place(std::size_t bytes) {
  const std::shared_ptr<void> memory = device->map_host_memory(bytes);
  if (!memory) return std::nullopt;
  std::memcpy(memory.get(), arrays.floats.data(), bytes);
  const DeviceMemory from(device->shared_from_this(), bytes / 2, memory.get());
  const DeviceMemory to(device->shared_from_this(), bytes / 2,
                        static_cast<std::byte*>(memory.get()) + bytes / 2);
  const BenchmarkSizes sizes{static_cast<std::int64_t>(bytes / 2 / sizeof(float))};
  const std::unique_ptr<Executable> copy = compiled_.at({Benchmark::copy, false})->at(sizes.all());
  const std::array passed{Passed{.memory = &from}, Passed{.memory = &to}};
  return median_of(time("in place", [&] {
    copy->run({passed, 1});
    wait();
  }));
}

std::int64_t Rig::full_threads() const {
  // A power of two would put all of a benchmark's arrays in one set of the cache.
  if (device == nullptr) return std::int64_t{64} * 23;
  return std::int64_t{target.multiprocessors} * (device->is_gpu() ? 4096 : 384);
}

BenchmarkSizes Rig::at_intensity(Work work, double intensity, std::int64_t threads) const {
  const auto with = [&](std::int64_t trips) {
    return intensity_of(demand(benchmark_for(work), {threads, trips, 0, 1024}), 1);
  };
  const double trips = 1 + (intensity - with(1)) / (with(3) - with(2));
  return {threads, std::clamp<std::int64_t>(std::lround(trips), 1, 1024), 0, 1024};
}

LaunchDemand Rig::demand(Benchmark benchmark, const BenchmarkSizes& sizes) const {
  const CallShape shape{.exceeds_cache = key_of(benchmark, sizes).second};
  return survey(program_of(benchmark), target, untiled, shape, sizes.all()).launches.front();
}

}  // namespace codegraph::detail
