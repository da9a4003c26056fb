#include "gpu_timing.hpp"

#include "baselines/coupled.hpp"

namespace bench {

std::vector<double> race_queued(const std::vector<Action>& calls) {
  constexpr int queued = 20;
  std::vector<Action> actions;
  actions.reserve(calls.size());
  for (const Action& call : calls) {
    actions.emplace_back([call] {
      for (int at = 0; at < queued; ++at) call();
      cg::synchronize("cuda");
    });
  }
  std::vector<double> times = race(actions, 15);
  for (double& time : times) time /= queued;
  return times;
}

double gpu_copy_bandwidth() {
  constexpr std::size_t size = std::size_t{1} << 27U;
  const auto from = cg::device_array<float>("cuda", size);
  const auto to = cg::device_array<float>("cuda", size);
  return 2.0 * sizeof(float) * size /
         race_queued({[&] { cuda_copy(pointer_to(from), pointer_to(to), size); }})[0];
}

}  // namespace bench
