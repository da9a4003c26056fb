#pragma once

#include <map>

#include <codegraph/codegen/survey.hpp>
#include <codegraph/function.hpp>

#include "calibration/microbenchmarks.hpp"
#include "device/device.hpp"

namespace codegraph::detail {

/// Every microbenchmark. The first few are the classes of `Work`, in order.
enum class Benchmark : std::uint8_t {
  copy = work_names.size(),
  sum_of_four,
  columns,
  guarded,
  staying,
  crossing,
  repeated
};

inline Benchmark benchmark_for(Work work) { return static_cast<Benchmark>(work); }

/// What the microbenchmarks read and write: reals between 0 and 1, whose bits also serve as
/// integers.
struct BenchmarkArrays {
  static constexpr std::size_t most_bytes = std::size_t{256} << 20U;

  BenchmarkArrays();

  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<float> results;
};

/// One back end, with the microbenchmarks compiled for it and their arrays where it runs.
class Rig {
 public:
  Rig(std::shared_ptr<Backend> of_backend, BenchmarkArrays& of_arrays);

  /// What must be done before anything is run: steps that may run at once, on any threads.
  std::vector<std::function<void()>> compilations();

  /// Queues one run. A CPU uses so many threads.
  std::function<void()> runner(Benchmark benchmark, const BenchmarkSizes& sizes, int threads = 1);

  /// Of one run, from the call until it has ended: the median of all the times that it is asked.
  double seconds(Benchmark benchmark, const BenchmarkSizes& sizes, int threads = 1);

  /// The same, but the least of those times.
  double least_seconds(Benchmark benchmark, const BenchmarkSizes& sizes, int threads = 1);

  /// As `seconds`, for the least that a user's `Function` can do.
  double seconds_of_a_call();

  /// Of a copy between two halves of the host's memory, by a kernel; or nothing, if it cannot.
  std::optional<double> seconds_in_place(std::size_t bytes);

  /// Enough to fill a device, or for the cache of a CPU's core.
  std::int64_t full_threads() const;

  /// With the trips that give it so many operations for each byte.
  BenchmarkSizes at_intensity(Work work, double intensity, std::int64_t threads) const;

  /// Of a microbenchmark that is one launch.
  LaunchDemand demand(Benchmark benchmark, const BenchmarkSizes& sizes) const;

  /// Copies so many bytes to the device, then so many from it, and waits.
  void transfer(std::size_t uploaded, std::size_t downloaded);
  double seconds_to_transfer(std::size_t uploaded, std::size_t downloaded);

  void wait() const {
    if (device != nullptr) device->synchronize();
  }

  const std::shared_ptr<Backend> backend;
  Device* const device;
  const Target target;
  BenchmarkArrays& arrays;

  /// In each array. A small device has less room than the host.
  const std::size_t most_bytes;

 private:
  using Key = std::pair<Benchmark, bool>;  ///< And whether its arrays exceed a CPU's caches.

  /// Each adds a sample, and returns all that there are.
  const std::vector<double>& time(const std::string& name, const std::function<void()>& work);
  const std::vector<double>& time(Benchmark benchmark, const BenchmarkSizes& sizes, int threads);

  Key key_of(Benchmark benchmark, const BenchmarkSizes& sizes) const;
  Passed place(void* data, std::size_t bytes, bool needs_contents);
  std::vector<Passed> arguments_for(const ProgramData& program, const BenchmarkSizes& sizes);

  std::map<Key, std::unique_ptr<Executable>> compiled_;
  std::map<void*, DeviceMemory> on_device_;
  std::optional<Function> function_;
  std::map<std::string, std::vector<double>> samples_;
};

}  // namespace codegraph::detail
