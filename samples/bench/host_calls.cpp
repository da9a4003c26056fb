// Kernels that call the host: how well the two overlap, and how well batches adapt.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "asking_lorenz.hpp"
#include "baselines/transfers.hpp"
#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

double kick(double x) { return x + 1; }

/// Keeps a core busy until so long after it was called.
void work_for(double duration, const Action& work) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(duration);
  work();
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// A batch of `asking_lorenz`, whose states stay where it runs.
class AskingBatch {
 public:
  AskingBatch(std::string backend, std::size_t instances, int with_steps)
      : count(instances),
        steps(with_steps),
        backend_(std::move(backend)),
        first_(random_values<double>(3 * count)),
        states_(first_) {
    if (backend_ == "cuda") view = cg::to_device(backend_, first_);
  }

  template <class Ask>
  Action compile(const Ask& ask) {
    const auto body = [&](auto state) { asking_lorenz(state.data(), steps, ask); };
    const cg::Function f =
        cg::compile(cg::trace(body, cg::inout("state", std::array{1.0, 1.0, 1.0})),
                    {.backend = backend_, .math = cg::Math::fast});
    return checked(backend_, [this, f] {
      view ? f.batch(count, *view) : f.batch(count, states_);
      if (view) cg::synchronize(backend_);
    });
  }

  Action checked(const std::string& who, const Action& run) {
    states_ = first_;
    if (view) view->copy_from(first_);
    run();
    if (view) view->copy_to(states_);
    for (std::size_t at = 0; at < 3 * count; at += 3 * (count / 100 + 1)) {
      std::array state{first_[at], first_[at + 1], first_[at + 2]};
      asking_lorenz(state.data(), steps, kick);
      if (!(std::abs(state[1] - states_[at + 1]) < 1e-8))
        throw std::runtime_error(fmt::format("{} is wrong in instance {}", who, at / 3));
    }
    return run;
  }

  const std::size_t count;
  const int steps;
  std::optional<cg::DeviceView<double>> view;

 private:
  std::string backend_;
  std::vector<double> first_;
  std::vector<double> states_;
};

using Kicks = std::function<void(std::span<const double>, std::span<double>)>;

/// Takes so long over any batch, and then so long for each request.
Kicks slow_kicks(double latency, double each) {
  return [=](std::span<const double> x, std::span<double> y) {
    work_for(latency + each * static_cast<double>(x.size()),
             [&] { std::ranges::transform(x, y.begin(), kick); });
  };
}

/// The quickest of several sizes of block counts.
void compare_with_polling(Results& results, AskingBatch& batch, const Kicks& serve, bool joins,
                          double ours, Goal goal) {
  if constexpr (has_cuda_baselines) {
    if (!batch.view) return;
    std::vector<Action> actions;
    for (const int block : {128, 256, 1024}) {
      const auto poll = cuda_polling_lorenz(static_cast<double*>(batch.view->handle()), batch.count,
                                            batch.steps, block, joins);
      actions.push_back(batch.checked("the kernel that polls", [poll, serve] {
        poll([&](const double* x, double* y, std::size_t count) { serve({x, count}, {y, count}); });
      }));
    }
    const double polling = std::ranges::min(race(actions, 5));
    results.add_time("a hand-written kernel that polls", polling);
    results.add("our speed over that", polling / ours, "times", goal);
  }
}

void measure_overlap(Results& results, const std::string& backend, std::size_t count) {
  AskingBatch batch(backend, count, 2500);
  results.begin(
      fmt::format("{}: {} trajectories, with a host call of equal cost half-way", backend, count));
  const double compute = race({batch.compile([](auto x) { return x + 1; })}, 5)[0];
  const auto serve = slow_kicks(0, compute / static_cast<double>(count));
  std::vector<double> numbers(count);
  const std::vector<Action> actions{
      [&] { serve(numbers, numbers); },
      batch.compile(cg::batched_host_function<double(double)>("kick", serve))};
  const std::vector<double> times = race(actions, 9);
  // On a CPU, the host function takes one of the kernels' cores.
  const bool can_overlap = backend == "cuda" || count_cores() >= 8;
  results.add_time("the kernels alone", compute);
  results.add_time("the host function alone", times[0]);
  results.add_time("both", times[1]);
  results.add("both over the longer alone", times[1] / std::max(compute, times[0]), "times",
              can_overlap ? Goal{.at_most = 1.25} : Goal());
  compare_with_polling(results, batch, serve, false, times[1], {.at_least = 1.5});
}

void measure_batching(Results& results, const std::string& backend, std::size_t count) {
  AskingBatch batch(backend, count, 500);
  for (const double latency : {1e-6, 1e-4, 1e-2}) {
    results.begin(fmt::format("{}: {} requests of a host that takes {:g} us a batch", backend,
                              count, 1e6 * latency));
    std::vector<std::size_t> sizes{0};
    for (std::size_t size = count;
         size >= 1024 && static_cast<double>(count) * latency < 0.1 * static_cast<double>(size);
         size /= 4)
      sizes.push_back(size);
    std::vector<Action> actions;
    actions.reserve(sizes.size());
    for (const std::size_t size : sizes) {
      actions.push_back(batch.compile(cg::batched_host_function<double(double)>(
          "kick", slow_kicks(latency, 0), {.batch_size = size})));
    }
    const std::vector<double> times = race(actions, 15);
    const auto best = std::min_element(times.begin() + 1, times.end());
    results.add_time(fmt::format("the best fixed size, {}", sizes[best - times.begin()]), *best);
    results.add_time("the worst that was tried", *std::max_element(times.begin() + 1, times.end()));
    results.add_time("adaptive", times.front());
    results.add("adaptive over the best", times.front() / *best, "times", {.at_most = 1.1});
    compare_with_polling(results, batch, slow_kicks(latency, 0), true, times.front(), {});
  }
}

}  // namespace

void measure_host_calls(Results& results, const std::string& backend) {
  const std::size_t count = backend == "cuda" ? std::size_t{1} << 22U : std::size_t{1} << 16U;
  measure_overlap(results, backend, count);
  measure_batching(results, backend, count);
}

}  // namespace bench
