#include "baselines/kernels.hpp"
#include "gpu_timing.hpp"
#include "sections.hpp"

namespace bench {

void measure_launches(Results& results) {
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
  const auto queued = [](const Action& launch) -> Action {
    return [launch] {
      for (int at = 0; at < calls; ++at) launch();
      cuda_wait();
    };
  };
  const std::vector<double> times =
      race({queued(bare), queued(ours), waited(bare), waited(ours)}, 15);
  if (x.to_host()[0] != 4 * calls * 16) throw std::runtime_error("the sum is wrong");
  for (const std::size_t at : {0, 2}) {
    const std::string how = at == 0 ? ", queued" : ", waited for";
    results.add_time("a bare launch" + how, times[at] / calls);
    results.add_time("cuda" + how, times[at + 1] / calls);
    results.add_time("the difference" + how, (times[at + 1] - times[at]) / calls,
                     {.at_most = 2e-6});
  }
}

}  // namespace bench
