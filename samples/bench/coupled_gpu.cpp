#include <algorithm>

#include "coupled_work.hpp"
#include "gpu_timing.hpp"
#include "sections.hpp"

namespace bench {
namespace {

/// Runs a problem on the device's arrays, and times it beside its rivals.
class DeviceTrial {
 public:
  DeviceTrial(Results& results, Problem problem)
      : results_(results),
        problem_(std::move(problem)),
        program_(cg::lower(problem_.trace())),
        a_(cg::to_device("cuda", problem_.a)),
        b_(cg::to_device("cuda", problem_.b)),
        c_(cg::to_device("cuda", problem_.fresh_result())) {
    results.begin(problem_.title + ", on the GPU");
  }

  struct Timed {
    double seconds;
    std::size_t launches;
  };

  Timed run(cg::Math math, const std::string& rival_name = "", const Rivals& rivals = {},
            Goal goal = {}) {
    const std::string name = math == cg::Math::fast ? "fast" : "exact";
    const cg::Function f = cg::compile(program_, {.backend = "cuda", .math = math});
    add_structure(results_, problem_, name, f);
    std::vector<Action> calls{checked(name, [&] { f(a_, b_, c_); })};
    for (const Rival& rival : rivals) {
      calls.push_back(
          checked(rival_name, [&] { rival(pointer_to(a_), pointer_to(b_), pointer_to(c_)); }));
    }
    const std::vector<double> times = race_queued(calls);
    results_.add_time(name, times[0]);
    if (!rivals.empty()) {
      const double best = *std::min_element(times.begin() + 1, times.end());
      results_.add_time(rival_name, best);
      results_.add(name + " over that", times[0] / best, "times", goal);
    }
    return {times[0], f.report().launches};
  }

 private:
  Action checked(const std::string& who, Action action) {
    c_.copy_from(problem_.fresh_result());
    action();
    problem_.check(who, c_.to_host());
    return action;
  }

  Results& results_;
  Problem problem_;
  cg::Program program_;
  cg::DeviceView<float> a_;
  cg::DeviceView<float> b_;
  cg::DeviceView<float> c_;
};

void measure_bandwidth(Results& results, Problem problem, double passes) {
  const double bytes = passes * sizeof(float) * static_cast<double>(problem.a.size());
  DeviceTrial trial(results, std::move(problem));
  const auto [time, launches] = trial.run(cg::Math::fast);
  const double latency = race_queued({cuda_empty_launches(static_cast<int>(launches))})[0];
  const double copy = gpu_copy_bandwidth();
  results.add_time("as many empty launches", latency);
  results.add("copy bandwidth", 1e-9 * copy, "GB/s");
  results.add("share of that", bytes / time / copy, "");
  results.add("share of that, launch latency aside", bytes / (time - latency) / copy, "",
              {.at_least = 0.7});
  trial.run(cg::Math::exact);
}

void measure_fft(Results& results) {
  constexpr int n = 65'536;
  Problem problem = fft_problem(n);
  Floats interleaved(problem.start.size());
  for (std::size_t at = 0; at < interleaved.size(); ++at)
    interleaved[at] = problem.start[at % 2 * n + at / 2];
  const auto from = cg::to_device("cuda", interleaved);
  const auto to = cg::device_array<float>("cuda", interleaved.size());
  const Rival library = cuda_fft(n);
  const double time = race_queued({[&] { library(pointer_to(from), nullptr, pointer_to(to)); }})[0];
  interleaved = to.to_host();
  Floats planar(interleaved.size());
  for (std::size_t at = 0; at < planar.size(); ++at) planar[at % 2 * n + at / 2] = interleaved[at];
  problem.check("cuFFT", planar);

  DeviceTrial trial(results, std::move(problem));
  trial.run(cg::Math::fast);
  trial.run(cg::Math::exact);
  results.add_time("cuFFT", time);
}

}  // namespace

void measure_coupled_gpu(Results& results) {
  constexpr std::array both{cg::Math::fast, cg::Math::exact};
  {
    DeviceTrial heat(results, heat_problem(256, 50));
    for (const cg::Math math : both)
      heat.run(math, "hand-written", cuda_heat(256, 50), {.at_most = 1.2});
  }
  {
    const SparseRows rows = power_law_rows();
    DeviceTrial sparse(results, sparse_problem(rows));
    for (const cg::Math math : both)
      sparse.run(math, "cuSPARSE", cuda_sparse(rows), {.at_most = 1.1});
  }
  for (const auto& [reach, kind] : spring_meshes) {
    const Springs springs = random_springs(reach);
    DeviceTrial trial(results, spring_problem(springs, kind));
    for (const cg::Math math : both)
      trial.run(math, "hand-written, with atomics", cuda_springs(springs), {.at_most = 1.2});
  }
  measure_bandwidth(results, normal_product_problem(2048), 2);
  measure_bandwidth(results, normalize_problem(4'000'000), 3);
  measure_fft(results);
  DeviceTrial gravity(results, gravity_problem(1024));
  gravity.run(cg::Math::fast, "hand-written", cuda_gravity(1024, false), {.at_most = 1.1});
  gravity.run(cg::Math::exact, "hand-written, in serial order", cuda_gravity(1024, true),
              {.at_most = 1.1});
}

}  // namespace bench
