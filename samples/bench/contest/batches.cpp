// Small problems, by the million.
#include <fmt/format.h>

#include <cmath>

#include "baselines/kernels.hpp"
#include "baselines/large.hpp"
#include "contest/referee.hpp"

namespace bench {
namespace {

/// Of the instances, the serial code does no more than take a moment.
constexpr std::size_t serial_part = 8;

template <class T>
Contest<T> batch_of(const std::string& workload, const std::string& what, std::size_t count,
                    const cg::Graph& graph) {
  return {.workload = workload,
          .title = fmt::format("{}, {}", what, spell_count(count)),
          .compile = [graph](const cg::Options& options) { return cg::compile(graph, options); }};
}

/// The entrants on a CPU. `use` makes a rival of one set of baselines.
template <class T>
std::vector<Entrant<T>> on_the_cpu(const auto& use) {
  return {{Kind::by_hand, "hand-written SIMD", map_each<RivalOf<T>>(hand_written_simd(), use), 1.1},
          {Kind::by_hand, "one loop under -ffast-math", {use(fast_math_loops)}}};
}

void price_options(Referee& referee, bool is_planar) {
  if (!referee.wants("black_scholes")) return;
  const std::size_t count = std::size_t{1} << (referee.is_on_gpu() ? 26U : 22U);
  Contest<float> contest =
      batch_of<float>(is_planar ? "black_scholes" : "",
                      is_planar ? "black_scholes" : "black_scholes, one after another", count,
                      trace_black_scholes());
  contest.a = random_values<float>(3 * count);
  contest.start.assign(2 * count, NAN);
  contest.check = [&](const std::string& who, std::span<const float> prices) {
    check_black_scholes(who, contest.a, prices, is_planar);
  };
  contest.call = [=](const cg::Function& f, const auto& options, const auto& /*b*/,
                     const auto& prices) {
    if (is_planar) return f.batch(count, cg::planar(options), rate, volatility, cg::planar(prices));
    f.batch(count, options, rate, volatility, prices);
  };
  const auto rival = [](PriceOptions price, std::size_t instances) -> Rival {
    return [=](const float* options, const float*, float* prices) {
      price(options, prices, instances);
    };
  };
  contest.serial = rival(plain_loops.black_scholes, count / serial_part);
  contest.serial_share = 1.0 / serial_part;
  contest.entrants = [&](const Arena& arena) -> std::vector<Entrant<float>> {
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu()) {
        const auto kernels =
            is_planar ? cuda_black_scholes_planar() : cuda_black_scholes_interleaved();
        return {{Kind::by_hand, "hand-written CUDA",
                 map_each<Rival>(kernels, [&](auto one) { return rival(one, count); }), 1.05}};
      }
    }
    if (!is_planar) return {};
    return on_the_cpu<float>([&](const Baselines& all) { return rival(all.black_scholes, count); });
  };
  referee.hold(contest);
}

void advance_trajectories(Referee& referee) {
  if (!referee.wants("lorenz")) return;
  const std::size_t count = referee.is_on_gpu() ? std::size_t{1} << 20U : 49'152;
  Contest<double> contest =
      batch_of<double>("lorenz", "lorenz, 1,000 steps in float64", count, trace_lorenz());
  contest.start = random_values<double>(3 * count);
  contest.check = [&](const std::string& who, std::span<const double> after) {
    check_lorenz(who, contest.start, after, true);
  };
  contest.call = [=](const cg::Function& f, const auto& /*a*/, const auto& /*b*/,
                     const auto& states) { f.batch(count, cg::planar(states), lorenz_dt); };
  const auto rival = [](auto advance, std::size_t instances) -> RivalOf<double> {
    return [=](const double*, const double*, double* states) { advance(states, instances); };
  };
  contest.serial = rival(plain_loops.lorenz, 4096);
  contest.serial_share = 4096.0 / static_cast<double>(count);
  contest.entrants = [&](const Arena& arena) -> std::vector<Entrant<double>> {
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu())
        return {
            {Kind::by_hand, "hand-written CUDA",
             map_each<RivalOf<double>>(cuda_lorenz(), [&](auto one) { return rival(one, count); }),
             1.05}};
    }
    return on_the_cpu<double>([&](const Baselines& all) { return rival(all.lorenz, count); });
  };
  const std::vector<double> times = referee.hold(contest);
  if (times.size() == 2)
    referee.results.add("parallel efficiency", times[0] / times[1] / count_cores(), "",
                        {.at_least = 0.85});
}

void multiply_small_matrices(Referee& referee) {
  if (!referee.wants("matmul 4 x 4")) return;
  const std::size_t count = std::size_t{1} << (referee.is_on_gpu() ? 24U : 22U);
  Contest<float> contest =
      batch_of<float>("small_products", "matmul 4 x 4", count, trace_matmul(4));
  contest.a = random_values<float>(16 * count);
  contest.b = random_values<float>(16 * count);
  contest.start.assign(16 * count, NAN);
  contest.check = [&](const std::string& who, std::span<const float> c) {
    check_matmul(who, contest.a, contest.b, c, 4);
  };
  contest.call = [=](const cg::Function& f, const auto& a, const auto& b, const auto& c) {
    f.batch(count, a, b, c);
  };
  const auto rival = [count](auto multiply) -> Rival {
    return [=](const float* a, const float* b, float* c) { multiply(a, b, c, count); };
  };
  contest.serial = rival(plain_loops.matmul);
  contest.entrants = [&](const Arena& arena) -> std::vector<Entrant<float>> {
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu()) {
        return {{Kind::by_hand, "hand-written CUDA", map_each<Rival>(cuda_small_products(), rival),
                 1.05},
                {Kind::library, "cuBLAS", {small_products_by_cublas(count)}}};
      }
    }
    return on_the_cpu<float>([&](const Baselines& all) { return rival(all.matmul); });
  };
  referee.hold(contest);
}

}  // namespace

void hold_batches(Referee& referee) {
  price_options(referee, true);
  price_options(referee, false);
  advance_trajectories(referee);
  multiply_small_matrices(referee);
}

}  // namespace bench
