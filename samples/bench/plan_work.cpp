#include "plan_work.hpp"

#include <numeric>

#include "branching_work.hpp"
#include "coupled_work.hpp"
#include "family_work.hpp"
#include "workloads/instances.hpp"

namespace bench {
namespace {

constexpr std::size_t most_planned_bytes = std::size_t{256} << 20U;

/// 1, 3, 10, 30 and so on, and then the largest.
std::vector<std::size_t> sizes_up_to(std::size_t largest) {
  std::vector<std::size_t> sizes;
  for (std::size_t size = 1; 2 * size <= largest; size = size % 3 == 0 ? size / 3 * 10 : 3 * size)
    sizes.push_back(size);
  sizes.push_back(largest);
  return sizes;
}

/// The samples of a call's arrays. The last is written.
template <class T, std::size_t count>
struct Samples {
  std::array<std::vector<T>, count> arrays;
  std::array<std::size_t, count> lengths;  ///< For each unit of size. With 0, it is as the sample.

  std::vector<T> at(std::size_t which, std::size_t size) const {
    const std::vector<T>& sample = arrays[which];
    std::vector<T> values(lengths[which] > 0 ? size * lengths[which] : sample.size());
    for (std::size_t done = 0; done < values.size(); done += sample.size())
      std::copy_n(sample.begin(), std::min(sample.size(), values.size() - done), &values[done]);
    return values;
  }

  std::size_t largest() const {
    return std::max<std::size_t>(
        most_planned_bytes / sizeof(T) /
            std::accumulate(lengths.begin(), lengths.end(), std::size_t{0}),
        1);
  }
};

/// `call(size, arrays...)` runs the work. With `updates`, it also reads the last array.
template <class T, std::size_t count, class Call>
Run make_run(const Samples<T, count>& samples, bool updates, Call call, std::size_t size,
             const std::string& gpu) {
  const auto start =
      std::make_shared<std::vector<T>>(updates ? samples.at(count - 1, size) : std::vector<T>());
  const auto run_on = [=](auto& arrays) {
    std::apply([&](auto&... each) { call(size, each...); }, arrays);
  };
  if (gpu.empty()) {
    const auto arrays = std::make_shared<std::array<std::vector<T>, count>>();
    for (std::size_t at = 0; at < count; ++at) (*arrays)[at] = samples.at(at, size);
    return {[=] { run_on(*arrays); }, [=] { std::ranges::copy(*start, arrays->back().begin()); }};
  }
  static const cg::Map rewrite([](auto x) { return x; }, {.backend = gpu});
  const auto arrays = std::make_shared<std::array<cg::Vector<T>, count>>();
  for (std::size_t at = 0; at < count; ++at) (*arrays)[at] = samples.at(at, size);
  const auto on_device = std::make_shared<cg::Vector<T>>(*start);
  return {[=] {
            run_on(*arrays);
            arrays->back().send_to(gpu);
            cg::synchronize(gpu);
          },
          [=] {
            if (updates) rewrite(arrays->back(), *on_device);
            for (cg::Vector<T>& array : *arrays) rewrite(array, array);
            cg::synchronize(gpu);
          }};
}

/// The function takes the arrays, and then the scalars.
template <class T, std::size_t count, class... Scalars>
PlannedWork function_work(std::string name, const cg::Function& function, Samples<T, count> samples,
                          Scalars... scalars) {
  const std::span<const cg::Argument> arguments = function.arguments();
  for (std::size_t at = 0; at < count; ++at)
    samples.lengths[at] = arguments[at].is_shared() ? 0 : arguments[at].size;
  const bool updates = arguments[count - 1].role == cg::Role::inout;
  const std::size_t instances = samples.arrays.back().size() / samples.lengths.back();
  const auto batch = [=](std::size_t size, auto&... arrays) {
    function.batch(size, arrays..., scalars...);
  };
  Samples<T, count> learned = samples;
  std::apply([&](auto&... arrays) { batch(instances, arrays...); }, learned.arrays);

  // No call is to take a CPU much more than a tenth of a second.
  const cg::Advice::Part one = cg::advise(function).whole;
  const auto largest = std::clamp<std::size_t>(
      static_cast<std::size_t>(std::min(2e9 / one.operations, 1e9 / one.unique_bytes)), 1,
      samples.largest());
  return {std::move(name),
          sizes_up_to(largest),
          [=](const cg::Plan& plan) { function.set_plan(plan); },
          [=](std::size_t size, const std::string& gpu) {
            return make_run(samples, updates, batch, size, gpu);
          },
          [=](cg::TuneOptions options, const std::string& /*gpu*/) {
            options.largest = largest;
            return std::apply(
                [&](const auto&... arrays) {
                  return cg::tune(function, options, instances, arrays..., scalars...).plan;
                },
                samples.arrays);
          },
          [=](std::size_t size) { return cg::advise(function, {.count = size}); }};
}

/// It is tuned once with its data in each place.
template <class Skeleton, std::size_t count, class Call>
PlannedWork skeleton_work(std::string name, Skeleton skeleton,
                          std::array<std::size_t, count> lengths, Call call) {
  Samples<float, count> samples{{}, lengths};
  for (std::size_t at = 0; at < count; ++at)
    samples.arrays[at] = random_values<float>(lengths[at] > 0 ? 4096 : 0);
  const auto make = [=](std::size_t size, const std::string& gpu) {
    return make_run(
        samples, false, [=](std::size_t, auto&... arrays) { call(skeleton, arrays...); }, size,
        gpu);
  };
  return {std::move(name), sizes_up_to(samples.largest()),
          [=](const cg::Plan& plan) { skeleton.set_plan(plan); }, make,
          [=](cg::TuneOptions options, const std::string& gpu) {
            options.largest = samples.largest();
            options.seconds /= gpu.empty() ? 1 : 2;
            cg::Plan plan =
                cg::tune([&](std::size_t size) { return make(size, "").call; }, options).plan;
            if (gpu.empty()) return plan;
            options.backends = {gpu};
            const cg::Plan there =
                cg::tune([&](std::size_t size) { return make(size, gpu).call; }, options).plan;
            for (const cg::Plan::Entry& entry : there.entries())
              plan.add_on_device(entry.first, entry.last, entry.backend, entry.launch);
            return plan;
          }};
}

PlannedWork black_scholes_work() {
  const auto body = [](auto option, auto price, auto r, auto v) {
    workloads::black_scholes(option.data(), r, v, price.data());
  };
  const cg::Function function = cg::jit(
      body, cg::in("option", std::vector<float>(3, 1)), cg::out("price", std::vector<float>(2)),
      cg::param("rate", rate), cg::param("volatility", volatility));
  return function_work("black_scholes", function,
                       Samples<float, 2>{{random_values<float>(3000), random_values<float>(2000)}},
                       rate, volatility);
}

PlannedWork branching_work(Branching which) {
  const BranchingProblem problem(which, 30'000);
  return function_work(name_of(problem.work), problem.jit({}, true),
                       Samples<double, 3>{{problem.table, problem.in,
                                           std::vector<double>(problem.count * problem.outputs)}});
}

template <class T>
PlannedWork family_work(const LargeWork<T>& work, cg::Math math) {
  const cg::Function function = cg::compile(work.generalize().at(work.sizes), {.math = math});
  return function_work(work.title, function, Samples<T, 3>{{work.a, work.b, work.start}},
                       T(gemm_alpha), T(gemm_beta));
}

PlannedWork coupled_work(const Problem& problem, cg::Math math) {
  const cg::Function function = cg::compile(cg::lower(problem.trace()), {.math = math});
  return function_work(problem.title.substr(0, problem.title.find(',')), function,
                       Samples<float, 3>{{problem.a, problem.b, problem.fresh_result()}});
}

}  // namespace

std::vector<std::function<PlannedWork()>> planned_works() {
  using cg::Math;
  constexpr auto plus = [](auto a, auto b) { return a + b; };
  return {
      black_scholes_work,
      [] {
        return function_work("lorenz", cg::compile(trace_lorenz()),
                             Samples<double, 1>{{random_values<double>(3000)}}, lorenz_dt);
      },
      [] { return branching_work(Branching::quadratic_roots); },
      [] { return branching_work(Branching::eccentric_anomaly); },
      [] { return branching_work(Branching::escape_time); },
      [] { return branching_work(Branching::interpolate); },
      [] {
        return function_work(
            "matmul 4", cg::compile(trace_matmul(4)),
            Samples<float, 3>{{random_values<float>(1600), random_values<float>(1600),
                               random_values<float>(1600)}});
      },
      [] { return family_work(matmul_work<float>(2048), Math::fast); },
      [] { return family_work(gemm_work<double>(120, 100, 80), Math::fast); },
      [] { return family_work(distance_work<float>(256, 32), Math::exact); },
      [] { return family_work(normal_product_work<float>(512), Math::fast); },
      [] { return family_work(heat_work<float>(128, 20), Math::exact); },
      [] { return family_work(gravity_work<float>(512), Math::exact); },
      [] { return coupled_work(normalize_problem(4096), Math::fast); },
      [] { return coupled_work(fft_problem(4096), Math::exact); },
      [] { return coupled_work(sparse_problem(power_law_rows()), Math::fast); },
      [] { return coupled_work(spring_problem(random_springs(1000), ""), Math::exact); },
      [] {
        return skeleton_work("Map saxpy", cg::Map([](auto x, auto y) { return 2 * x + y; }),
                             std::array<std::size_t, 3>{1, 1, 1},
                             [](const auto& map, auto& x, auto& y, auto& out) { map(out, x, y); });
      },
      [=] {
        return skeleton_work("MapReduce dot",
                             cg::MapReduce([](auto a, auto b) { return a * b; }, plus),
                             std::array<std::size_t, 3>{1, 1, 0},
                             [](const auto& dot, auto& x, auto& y, auto& /*none*/) { dot(x, y); });
      },
      [=] {
        return skeleton_work("Scan", cg::Scan(plus), std::array<std::size_t, 2>{1, 1},
                             [](const auto& scan, auto& x, auto& out) { scan(out, x); });
      }};
}

}  // namespace bench
