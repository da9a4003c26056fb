#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

constexpr int rounds = 11;

cg::Function on_one_thread(const cg::Graph& graph, cg::Math math) {
  return cg::compile(graph, {.backend = "serial", .math = math});
}

/// The ways of doing one piece of work. Each is checked, and then all are timed in turns.
class Contest {
 public:
  /// `check(name, is_planar, run)` spoils the outputs, runs, and looks at them.
  using Check = std::function<void(const std::string&, bool, const Action&)>;

  explicit Contest(Check check) : check_(std::move(check)) {}

  /// Of several with one name, the fastest counts.
  void enter(const std::string& name, bool is_planar, const Action& run) {
    check_(name, is_planar, run);
    names_.push_back(name);
    actions_.push_back(run);
  }

  std::map<std::string, double> run(Results& results) const {
    const std::vector<double> times = race(actions_, rounds);
    std::map<std::string, double> best;
    for (std::size_t at = 0; at < times.size(); ++at) {
      double& time = best.try_emplace(names_[at], times[at]).first->second;
      time = std::min(time, times[at]);
    }
    for (std::size_t at = 0; at < times.size(); ++at) {
      if (times[at] == best[names_[at]]) results.add_time(names_[at], times[at]);
    }
    return best;
  }

 private:
  Check check_;
  std::vector<std::string> names_;
  std::vector<Action> actions_;
};

constexpr const char* plain = "a call for each instance, -O3 -march=native";
constexpr const char* fast_math = "one loop, -O3 -march=native -ffast-math";
constexpr const char* by_hand = "hand-written SIMD";
constexpr const char* ours_fast = "codegraph, fast";
constexpr const char* exact = "codegraph, exact";
constexpr const char* fast_interleaved = "codegraph, fast, instances one after another";

void compare(Results& results, const Contest& contest, Goal over_plain) {
  std::map<std::string, double> times = contest.run(results);
  if (times.contains(by_hand)) {
    results.add("fast over hand-written", times[ours_fast] / times[by_hand], "times",
                {.at_most = 1.1});
  }
  results.add("speed-up of fast over a call for each", times[plain] / times[ours_fast], "times",
              over_plain);
}

void black_scholes(Results& results) {
  constexpr std::size_t count = std::size_t{1} << 22U;
  results.begin("black_scholes, 2^22, planar, one thread");
  const std::vector<float> options = random_values<float>(3 * count);
  std::vector<float> prices(2 * count);
  Contest contest([&](const std::string& name, bool is_planar, const Action& run) {
    std::ranges::fill(prices, NAN);
    run();
    check_black_scholes(name, options, prices, is_planar);
  });
  const cg::Function f = on_one_thread(trace_black_scholes(), cg::Math::fast);
  const cg::Function g = on_one_thread(trace_black_scholes(), cg::Math::exact);

  contest.enter(plain, false,
                [&] { plain_loops.black_scholes(options.data(), prices.data(), count); });
  contest.enter(fast_math, true,
                [&] { fast_math_loops.black_scholes(options.data(), prices.data(), count); });
  for (const Baselines& simd : hand_written_simd()) {
    contest.enter(by_hand, true,
                  [&, simd] { simd.black_scholes(options.data(), prices.data(), count); });
  }
  contest.enter(ours_fast, true,
                [&] { f.batch(count, cg::planar(options), rate, volatility, cg::planar(prices)); });
  contest.enter(exact, true,
                [&] { g.batch(count, cg::planar(options), rate, volatility, cg::planar(prices)); });
  contest.enter(fast_interleaved, false,
                [&] { f.batch(count, options, rate, volatility, prices); });
  compare(results, contest, {.at_least = 10});
}

void lorenz(Results& results) {
  constexpr std::size_t count = 6144;
  results.begin("lorenz, 6,144 x 1,000 steps, planar, one thread");
  const std::vector<double> before = random_values<double>(3 * count);
  std::vector<double> states;
  Contest contest([&](const std::string& name, bool is_planar, const Action& run) {
    states = before;
    run();
    check_lorenz(name, before, states, is_planar);
  });
  const cg::Function f = on_one_thread(trace_lorenz(), cg::Math::fast);
  const cg::Function g = on_one_thread(trace_lorenz(), cg::Math::exact);

  contest.enter(plain, false, [&] { plain_loops.lorenz(states.data(), count); });
  contest.enter(fast_math, true, [&] { fast_math_loops.lorenz(states.data(), count); });
  for (const Baselines& simd : hand_written_simd()) {
    contest.enter(by_hand, true, [&, simd] { simd.lorenz(states.data(), count); });
  }
  contest.enter(ours_fast, true, [&] { f.batch(count, cg::planar(states), lorenz_dt); });
  contest.enter(exact, true, [&] { g.batch(count, cg::planar(states), lorenz_dt); });
  contest.enter(fast_interleaved, false, [&] { f.batch(count, states, lorenz_dt); });
  compare(results, contest, {.at_least = 14});
}

void small_products(Results& results) {
  constexpr std::size_t count = std::size_t{1} << 22U;
  results.begin("matmul 4 x 4, 2^22, one after another, one thread");
  const std::vector<float> a = random_values<float>(16 * count);
  const std::vector<float> b = random_values<float>(16 * count);
  std::vector<float> c(16 * count);
  Contest contest([&](const std::string& name, bool /*is_planar*/, const Action& run) {
    std::ranges::fill(c, NAN);
    run();
    check_matmul(name, a, b, c, 4);
  });
  const cg::Function f = on_one_thread(trace_matmul(4), cg::Math::fast);
  const cg::Function g = on_one_thread(trace_matmul(4), cg::Math::exact);

  contest.enter(plain, false, [&] { plain_loops.matmul(a.data(), b.data(), c.data(), count); });
  contest.enter(fast_math, false,
                [&] { fast_math_loops.matmul(a.data(), b.data(), c.data(), count); });
  for (const Baselines& simd : hand_written_simd()) {
    contest.enter(by_hand, false, [&, simd] { simd.matmul(a.data(), b.data(), c.data(), count); });
  }
  contest.enter(ours_fast, false, [&] { f.batch(count, a, b, c); });
  contest.enter(exact, false, [&] { g.batch(count, a, b, c); });
  compare(results, contest, {});
}

void all_cores(Results& results) {
  const unsigned threads = std::thread::hardware_concurrency();
  const std::size_t count = std::size_t{32'768} * threads;
  results.begin(fmt::format("lorenz, {} x 1,000 steps, on {} threads", count, threads));
  const std::vector<double> before = random_values<double>(3 * count);
  std::vector<double> states = before;
  const cg::Function one = on_one_thread(trace_lorenz(), cg::Math::fast);
  const cg::Function all =
      cg::compile(trace_lorenz(), {.backend = "openmp", .math = cg::Math::fast});
  all.batch(count, states, lorenz_dt);
  check_lorenz("openmp", before, states, false);

  const std::vector<double> times = race(
      {[&] { one.batch(count, states, lorenz_dt); }, [&] { all.batch(count, states, lorenz_dt); }},
      7);
  results.add_time("serial", times[0]);
  results.add_time("openmp", times[1]);
  results.add("parallel efficiency", times[0] / times[1] / threads, "", {.at_least = 0.85});
}

}  // namespace

void measure_cpu(Results& results) {
  black_scholes(results);
  lorenz(results);
  small_products(results);
  all_cores(results);
}

}  // namespace bench
