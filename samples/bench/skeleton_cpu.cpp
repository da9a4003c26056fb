
#include "sections.hpp"
#include "skeleton_work.hpp"

namespace bench {

void measure_skeleton_cpu(Results& results) {
  limit_threads(count_cores());
  const auto bench_of = [](int repeats) {
    const auto race_repeated = [repeats](const std::vector<Action>& calls) {
      std::vector<Action> actions;
      actions.reserve(calls.size());
      for (const Action& call : calls) {
        actions.emplace_back([&] {
          for (int at = 0; at < repeats; ++at) call();
        });
      }
      std::vector<double> times = race(actions, 15);
      for (double& time : times) time /= repeats;
      return times;
    };
    return SkeletonBench{"openmp", "OpenMP by hand", race_repeated, 1, 1, 1};
  };

  constexpr std::size_t large = std::size_t{1} << 27U;
  constexpr std::size_t cached = std::size_t{1} << 20U;
  measure_vectors(results, bench_of(1), large, openmp_loops(large));
  measure_vectors(results, bench_of(50), cached, openmp_loops(cached));
  measure_filter(results, bench_of(1), 8192, openmp_filter(8192));
  measure_fusion(results, bench_of(1), large);
}

}  // namespace bench
