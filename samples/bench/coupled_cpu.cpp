#include <algorithm>
#include <thread>

#include "coupled_work.hpp"
#include "sections.hpp"

namespace bench {
namespace {

/// Runs a problem on the host's arrays, and times it beside its rivals.
class HostTrial {
 public:
  HostTrial(Results& results, Problem problem)
      : results_(results), problem_(std::move(problem)), program_(cg::lower(problem_.trace())) {
    results.begin(problem_.title + ", on the CPU");
  }

  /// On one thread the back end is `serial`. Returns the time of `fast`.
  double run(int threads, const std::string& rival_name = "", const Rivals& rivals = {},
             double at_most = 1) {
    limit_threads(threads);
    const std::string backend = threads == 1 ? "serial" : "openmp";
    const std::string on =
        threads == 1 ? ", 1 thread" : ", " + std::to_string(threads) + " threads";
    std::vector<Action> actions;
    for (const cg::Math math : {cg::Math::fast, cg::Math::exact}) {
      const cg::Function f = cg::compile(program_, {.backend = backend, .math = math});
      if (threads == 1 && math == cg::Math::fast) add_structure(results_, problem_, "fast", f);
      actions.push_back(checked(backend, [this, f] { f(problem_.a, problem_.b, c_); }));
    }
    for (const Rival& rival : rivals) {
      actions.push_back(checked(
          rival_name, [this, rival] { rival(problem_.a.data(), problem_.b.data(), c_.data()); }));
    }

    // Each runs twice a turn, so that it is timed with its own data in the caches.
    std::vector<double> times(actions.size());
    std::vector<std::vector<double>> samples(actions.size());
    for (int round = 0; round < 15; ++round) {
      for (std::size_t at = 0; at < actions.size(); ++at) {
        std::ranges::copy(problem_.start, c_.begin());
        actions[at]();
        samples[at].push_back(seconds(actions[at]));
      }
    }
    std::ranges::transform(samples, times.begin(), median);
    results_.add_time("fast" + on, times[0]);
    results_.add_time("exact" + on, times[1]);
    if (!rivals.empty()) {
      const double best = *std::min_element(times.begin() + 2, times.end());
      results_.add_time(rival_name, best);
      results_.add("fast over that", times[0] / best, "times", {.at_most = at_most});
      results_.add("exact over that", times[1] / best, "times", {.at_most = at_most});
    }
    return times[0];
  }

 private:
  Action checked(const std::string& who, Action action) {
    c_ = problem_.fresh_result();
    action();
    problem_.check(who, c_);
    return action;
  }

  Results& results_;
  Problem problem_;
  cg::Program program_;
  Floats c_;
};

/// Read plus written, of a copy as large as the problem's data, which may be in the caches too.
double copy_bandwidth(std::size_t size, int threads) {
  const Floats from(size, 1);
  Floats to(size);
  return 2.0 * sizeof(float) * static_cast<double>(size) /
         race({[&] { copy_with_threads(from.data(), to.data(), size, threads); }}, 15)[0];
}

void measure_bandwidth(Results& results, Problem problem, double passes, int cores) {
  const std::size_t size = problem.a.size();
  HostTrial trial(results, std::move(problem));
  for (const int threads : {1, cores}) {
    const double bandwidth =
        passes * sizeof(float) * static_cast<double>(size) / trial.run(threads);
    results.add("fast's share of copy bandwidth", bandwidth / copy_bandwidth(size, threads), "",
                {.at_least = 0.7});
  }
}

}  // namespace

void measure_coupled_cpu(Results& results) {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  {
    HostTrial heat(results, heat_problem(256, 50));
    const Problem shorter = heat_problem(256, 10);
    add_structure(results, shorter, "with 10 sweeps",
                  cg::compile(shorter.trace(), {.backend = "serial"}));
    for (const int threads : {1, cores})
      heat.run(threads, "hand-written", heat_by_hand(256, 50, threads), 1.2);
  }
  {
    const SparseRows rows = power_law_rows();
    HostTrial sparse(results, sparse_problem(rows));
    for (const int threads : {1, cores})
      sparse.run(threads, "Eigen", sparse_by_eigen(rows, threads));
  }
  for (const auto& [reach, kind] : spring_meshes) {
    const Springs springs = random_springs(reach);
    HostTrial trial(results, spring_problem(springs, kind));
    trial.run(1);
    trial.run(2, "the serial code", springs_in_serial(springs));
  }
  measure_bandwidth(results, normal_product_problem(2048), 2, cores);
  measure_bandwidth(results, normalize_problem(4'000'000), 3, cores);
  HostTrial(results, fft_problem(65'536))
      .run(1, "serial, with its twiddles precomputed", fft_in_serial(65'536));
  HostTrial gravity(results, gravity_problem(1024));
  for (const int threads : {1, cores})
    gravity.run(threads, "hand-written", gravity_by_hand(1024, threads), 1.1);
  limit_threads(cores);
}

}  // namespace bench
