#include <algorithm>
#include <chrono>
#include <thread>

#include "baselines/large.hpp"
#include "family_work.hpp"
#include "sections.hpp"

namespace bench {
namespace {

/// Runs a family on the host's arrays, and times it beside its rivals.
template <class T>
class LargeHostTrial {
 public:
  LargeHostTrial(Results& results, LargeWork<T> work)
      : results_(results), work_(std::move(work)), c_(work_.start), family_(begin()) {}

  struct Times {
    double ours;
    double theirs = 0;
  };

  /// Of `fast`, with the sizes baked in. On one thread the back end is `serial`.
  Times run(int threads, const std::string& rival_name = "",
            const std::vector<RivalOf<T>>& rivals = {}) {
    limit_threads(threads);
    const std::string backend = threads == 1 ? "serial" : "openmp";
    const std::string on =
        threads == 1 ? ", 1 thread" : ", " + std::to_string(threads) + " threads";
    const cg::Options fast{.backend = backend, .math = cg::Math::fast};
    std::vector<Action> actions;
    for (const cg::Function& f : {cg::compile(family_.at(work_.sizes), fast),
                                  cg::compile(family_.at(work_.sizes), {.backend = backend}),
                                  cg::compile(family_, fast).at(work_.sizes)}) {
      actions.emplace_back([this, f] { call(f); });
    }
    for (const RivalOf<T>& rival : rivals)
      actions.emplace_back([this, rival] { rival(work_.a.data(), work_.b.data(), c_.data()); });

    const std::vector<double> times = time_in_turns(actions);
    results_.add_time("fast" + on, times[0]);
    results_.add_time("exact" + on, times[1]);
    results_.add_time("fast, with the sizes as arguments" + on, times[2]);
    if (rivals.empty()) return {times[0]};
    const double best = *std::min_element(times.begin() + 3, times.end());
    results_.add_time(rival_name, best);
    return {times[0], best};
  }

  double time_once(const RivalOf<T>& rival) {
    const double time = seconds([&] { rival(work_.a.data(), work_.b.data(), c_.data()); });
    work_.check("the serial code", c_);
    return time;
  }

 private:
  cg::Family begin() {
    results_.begin(work_.title + ", on the CPU");
    limit_threads(static_cast<int>(std::thread::hardware_concurrency()));
    return measure_first_result(results_, work_.generalize, work_.sizes, "openmp",
                                [&](const cg::Function& f) { call(f); });
  }

  void call(const cg::Function& f) { f(work_.a, work_.b, c_, gemm_alpha, gemm_beta); }

  /// Each library's idle threads spin for a while, so a pause comes before each turn, and then a
  /// run that is checked but not timed.
  std::vector<double> time_in_turns(const std::vector<Action>& actions) {
    std::vector<std::vector<double>> samples(actions.size());
    for (int round = 0; round < 3; ++round) {
      for (std::size_t at = 0; at < actions.size(); ++at) {
        std::this_thread::sleep_for(std::chrono::milliseconds(150));
        c_ = work_.start;
        const double first = seconds(actions[at]);
        if (round == 0) work_.check("contestant " + std::to_string(at), c_);
        for (int run = 0; run < (first < 0.1 ? 5 : 1); ++run)
          samples[at].push_back(seconds(actions[at]));
      }
    }
    std::vector<double> times(actions.size());
    std::ranges::transform(samples, times.begin(), median);
    return times;
  }

  Results& results_;
  LargeWork<T> work_;
  std::vector<T> c_;
  cg::Family family_;
};

std::vector<int> thread_counts() {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return cores > 1 ? std::vector{1, cores} : std::vector{1};
}

template <class T>
void race_openblas(Results& results, LargeWork<T> work, const Product& product) {
  LargeHostTrial<T> trial(results, std::move(work));
  for (const int threads : thread_counts()) {
    if (!describe_openblas()) {
      trial.run(threads);
      continue;
    }
    const auto [ours, theirs] =
        trial.run(threads, "OpenBLAS", {product_by_openblas<T>(product, threads)});
    results.add("share of its speed", theirs / ours, "",
                sizeof(T) == 4 ? Goal{.at_least = 0.75} : Goal());
  }
}

void race_hand_written(Results& results, LargeWork<float> work,
                       const std::function<Rivals(int)>& rivals) {
  LargeHostTrial<float> trial(results, std::move(work));
  for (const int threads : thread_counts()) {
    const auto [ours, theirs] = trial.run(threads, "hand-written", rivals(threads));
    results.add("fast over that", ours / theirs, "times", {.at_most = 1.1});
  }
}

void race_serial_distances(Results& results) {
  LargeHostTrial<float> trial(results, distance_work<float>(8192, 256));
  const double ours = trial.run(1).ours;
  const double serial = trial.time_once(distances_in_serial(8192, 256));
  results.add_time("the serial code", serial);
  results.add("speed-up over that", serial / ours, "times", {.at_least = 20});
}

}  // namespace

void measure_family_cpu(Results& results) {
  results.describe("OpenBLAS", describe_openblas().value_or("absent, so it is not measured"));
  race_openblas(results, matmul_work<float>(2048), {2048, 2048, 2048});
  race_openblas(results, gemm_work<float>(3001, 2047, 1500),
                {3001, 2047, 1500, gemm_alpha, gemm_beta});
  race_serial_distances(results);
  race_hand_written(results, gravity_work<float>(8192),
                    [](int threads) { return gravity_by_hand(8192, threads); });
  race_hand_written(results, heat_work<float>(2048, 100),
                    [](int threads) { return heat_by_hand(2048, 100, threads); });

  race_openblas(results, matmul_work<double>(2048), {2048, 2048, 2048});
  const int cores = thread_counts().back();
  LargeHostTrial(results, gemm_work<double>(3001, 2047, 1500)).run(cores);
  LargeHostTrial(results, distance_work<double>(8192, 256)).run(cores);
  LargeHostTrial(results, gravity_work<double>(8192)).run(cores);
  LargeHostTrial(results, heat_work<double>(2048, 100)).run(cores);
}

}  // namespace bench
