#include <algorithm>
#include <cmath>

#include "baselines/kernels.hpp"
#include "gpu_timing.hpp"
#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

/// Launches are queued this many at a time, and then waited for.
constexpr int queued_launches = 10;

Action queued(const std::string& backend, const Action& launch, int count = queued_launches) {
  return [=] {
    for (int at = 0; at < count; ++at) launch();
    cg::synchronize(backend);
  };
}

/// A workload's arrays on one device, and how to run a function on them.
struct OnDevice {
  std::function<void(const cg::Function&)> call;
  std::vector<Action> by_hand;  ///< Used only on CUDA. The fastest counts.

  /// Spoils the outputs, runs, and looks at them.
  std::function<void(const std::string&, const Action&)> check;
};

using Place = std::function<OnDevice(const std::string& backend)>;

/// OpenCL's first device, if it is the GPU that CUDA has.
bool opencl_has_the_same_gpu() {
  std::map<std::string, std::string> devices;
  for (const cg::BackendStatus& backend : cg::backends())
    devices[backend.name] = backend.description;
  return devices["cuda"] == devices["opencl"];
}

void compare(Results& results, const cg::Graph& graph, const Place& place,
             std::optional<double> jax) {
  std::vector<Action> actions;
  const auto enter = [&](const std::string& backend, const OnDevice& arrays,
                         const std::string& name, const Action& run) {
    arrays.check(name, run);
    actions.push_back(queued(backend, run));
  };
  const auto enter_ours = [&](const std::string& backend, const OnDevice& arrays) {
    for (const cg::Math math : {cg::Math::fast, cg::Math::exact}) {
      const cg::Function f = cg::compile(graph, {.backend = backend, .math = math});
      enter(backend, arrays, backend, [f, call = arrays.call] { call(f); });
    }
  };

  const OnDevice cuda = place("cuda");
  for (const Action& run : cuda.by_hand) enter("cuda", cuda, "a hand-written kernel", run);
  enter_ours("cuda", cuda);
  if (opencl_has_the_same_gpu()) enter_ours("opencl", place("opencl"));

  std::vector<double> times = race(actions, 15);
  for (double& time : times) time /= queued_launches;
  const std::span<const double> ours = std::span(times).subspan(cuda.by_hand.size());
  const double by_hand = std::ranges::min(std::span(times).first(cuda.by_hand.size()));
  results.add_time("hand-written CUDA", by_hand);
  results.add_time("cuda, fast", ours[0]);
  results.add_time("cuda, exact", ours[1]);
  results.add("fast over hand-written", ours[0] / by_hand, "times", {.at_most = 1.05});
  if (jax) {
    results.add_time("JAX", *jax);
    results.add("fast over JAX", ours[0] / *jax, "times", {.at_most = 1});
  }
  if (ours.size() > 2) {
    results.add_time("opencl, fast", ours[2]);
    results.add_time("opencl, exact", ours[3]);
    results.add("opencl over cuda, fast", ours[2] / ours[0], "times", {.at_most = 1.25});
  }
}

Place place_black_scholes(const std::vector<float>& options, bool is_planar) {
  return [&options, is_planar](const std::string& backend) {
    const std::size_t count = options.size() / 3;
    const auto in = cg::to_device(backend, options);
    const auto out = cg::device_array<float>(backend, 2 * count);
    OnDevice arrays;
    arrays.call = [=](const cg::Function& f) {
      if (is_planar) {
        f.batch(count, cg::planar(in), rate, volatility, cg::planar(out));
      } else {
        f.batch(count, in, rate, volatility, out);
      }
    };
    for (const auto kernel :
         is_planar ? cuda_black_scholes_planar() : cuda_black_scholes_interleaved()) {
      arrays.by_hand.emplace_back([=] { kernel(pointer_to(in), pointer_to(out), count); });
    }
    arrays.check = [=, &options](const std::string& name, const Action& run) {
      std::vector<float> prices(out.size(), NAN);
      out.copy_from(prices);
      run();
      out.copy_to(prices);
      check_black_scholes(name, options, prices, is_planar);
    };
    return arrays;
  };
}

Place place_lorenz(const std::vector<double>& before) {
  return [&before](const std::string& backend) {
    const std::size_t count = before.size() / 3;
    const auto states = cg::to_device(backend, before);
    OnDevice arrays;
    arrays.call = [=](const cg::Function& f) { f.batch(count, cg::planar(states), lorenz_dt); };
    for (const auto kernel : cuda_lorenz())
      arrays.by_hand.emplace_back([=] { kernel(pointer_to(states), count); });
    arrays.check = [=, &before](const std::string& name, const Action& run) {
      states.copy_from(before);
      run();
      check_lorenz(name, before, states.to_host(), true);
    };
    return arrays;
  };
}

Place place_small_products(const std::vector<float>& a, const std::vector<float>& b) {
  return [&a, &b](const std::string& backend) {
    const std::size_t count = a.size() / 16;
    const auto left = cg::to_device(backend, a);
    const auto right = cg::to_device(backend, b);
    const auto out = cg::device_array<float>(backend, a.size());
    OnDevice arrays;
    arrays.call = [=](const cg::Function& f) { f.batch(count, left, right, out); };
    for (const auto kernel : cuda_small_products()) {
      arrays.by_hand.emplace_back(
          [=] { kernel(pointer_to(left), pointer_to(right), pointer_to(out), count); });
    }
    arrays.check = [=, &a, &b](const std::string& name, const Action& run) {
      std::vector<float> c(out.size(), NAN);
      out.copy_from(c);
      run();
      out.copy_to(c);
      check_matmul(name, a, b, c, 4);
    };
    return arrays;
  };
}

void launch_overhead(Results& results) {
  results.begin("A call that adds two numbers, on the GPU");
  const auto x = cg::device_array<double>("cuda", 1);
  const cg::Function f = cg::jit(
      {.backend = "cuda"}, [](auto y, auto k) { y[0] += k; },
      cg::inout("x", std::vector<double>(1)), cg::param("k", 1.0));
  const Action bare = [&] { cuda_add(pointer_to(x), 1); };
  const Action ours = [&] { f(x, 1.0); };
  constexpr int calls = 1000;
  const auto waited = [](const Action& launch) -> Action {
    return [launch] {
      for (int at = 0; at < calls; ++at) {
        launch();
        cuda_wait();
      }
    };
  };
  const std::vector<double> times = race(
      {queued("cuda", bare, calls), queued("cuda", ours, calls), waited(bare), waited(ours)}, 15);
  if (x.to_host()[0] != 4 * calls * 16) throw std::runtime_error("the sum is wrong");
  for (const std::size_t at : {0, 2}) {
    const std::string how = at == 0 ? ", queued" : ", waited for";
    results.add_time("a bare launch" + how, times[at] / calls);
    results.add_time("cuda" + how, times[at + 1] / calls);
    results.add_time("the difference" + how, (times[at + 1] - times[at]) / calls,
                     {.at_most = 2e-6});
  }
}

}  // namespace

void measure_gpu(Results& results, const std::map<std::string, double>& jax) {
  const auto jax_time = [&](const std::string& name) {
    return jax.contains(name) ? std::optional(jax.at(name)) : std::nullopt;
  };
  const std::vector<float> options = random_values<float>(std::size_t{3} << 26U);
  results.begin("black_scholes, 2^26, planar, on the GPU");
  compare(results, trace_black_scholes(), place_black_scholes(options, true),
          jax_time("black_scholes"));
  results.begin("black_scholes, 2^26, one after another, on the GPU");
  compare(results, trace_black_scholes(), place_black_scholes(options, false), std::nullopt);

  const std::vector<double> states = random_values<double>(std::size_t{3} << 20U);
  results.begin("lorenz, 2^20 x 1,000 steps, planar, on the GPU");
  compare(results, trace_lorenz(), place_lorenz(states), jax_time("lorenz"));

  const std::vector<float> a = random_values<float>(std::size_t{16} << 24U);
  const std::vector<float> b = random_values<float>(a.size());
  results.begin("matmul 4 x 4, 2^24, one after another, on the GPU");
  compare(results, trace_matmul(4), place_small_products(a, b), jax_time("matmul"));

  launch_overhead(results);
}

}  // namespace bench
