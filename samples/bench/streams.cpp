// A batch in ordinary memory, from end to end.
#include "baselines/kernels.hpp"
#include "baselines/transfers.hpp"
#include "gpu_timing.hpp"
#include "sections.hpp"

namespace bench {
namespace {

constexpr std::size_t streamed_options = std::size_t{1} << 27U;

struct LinkTimes {
  double plain;
  double in_turn;  ///< Of pinned copies, up and then down.
  double at_once;
};

LinkTimes time_by_hand(const std::vector<float>& options, std::vector<float>& prices) {
  const auto there = cg::device_array<float>("cuda", options.size());
  const auto results = cg::device_array<float>("cuda", prices.size());
  const std::size_t up = sizeof(float) * options.size();
  const std::size_t down = sizeof(float) * prices.size();
  const std::shared_ptr<void> pinned_options = cuda_pinned(up);
  const std::shared_ptr<void> pinned_prices = cuda_pinned(down);
  const PriceOptions kernel = cuda_black_scholes_interleaved().back();
  const std::vector<double> times =
      race({[&] {
              cuda_copy(there.handle(), options.data(), up);
              kernel(pointer_to(there), pointer_to(results), streamed_options);
              cuda_copy(prices.data(), results.handle(), down);
            },
            [&] {
              cuda_copy(there.handle(), pinned_options.get(), up);
              cuda_copy(pinned_prices.get(), results.handle(), down);
            },
            [&] {
              cuda_copy_both_ways(there.handle(), pinned_options.get(), up, pinned_prices.get(),
                                  results.handle(), down);
            }},
           3);
  check_black_scholes("the hand-written kernel", options, prices, false);
  return {times[0], times[1], times[2]};
}

}  // namespace

void measure_streams(Results& results) {
  results.begin("black_scholes, 2^27 options from std::vectors, end to end");
  const std::vector<float> options = random_values<float>(3 * streamed_options);
  std::vector<float> prices(2 * streamed_options);
  const std::size_t bytes = sizeof(float) * (options.size() + prices.size());
  const LinkTimes link = time_by_hand(options, prices);
  results.add_time("copy, launch, copy", link.plain);
  results.add_time("pinned copies alone, up and then down", link.in_turn);
  results.add_time("pinned copies alone, both ways at once", link.at_once);

  for (const std::string backend : {"cuda", "opencl"}) {
    const cg::Function f =
        cg::compile(trace_black_scholes(), {.backend = backend, .math = cg::Math::fast});
    const std::size_t all = cg::memory_use(backend).limit;
    const auto time_within = [&](std::size_t limit) {
      cg::set_memory_limit(backend, limit);
      std::ranges::fill(prices, 0);
      const double time =
          race({[&] { f.batch(streamed_options, options, rate, volatility, prices); }}, 9)[0];
      check_black_scholes(backend, options, prices, false);
      cg::set_memory_limit(backend, all);
      return time;
    };
    const auto goal = [&](Goal wanted) { return backend == "cuda" ? wanted : Goal(); };
    const double time = time_within(all);
    const double limited = time_within(bytes / 10);
    results.add_time(backend, time);
    results.add("  speed over copy, launch, copy", link.plain / time, "times",
                goal({.at_least = 4}));
    results.add("  speed over the pinned copies in turn", link.in_turn / time, "times",
                goal({.at_least = 0.6}));
    results.add("  speed over the pinned copies at once", link.at_once / time, "times",
                goal({.at_least = 0.6}));
    results.add_time("  with a tenth of the data's memory", limited);
    results.add("  that over the time with all", limited / time, "times", goal({.at_most = 1.1}));
  }
}

}  // namespace bench
