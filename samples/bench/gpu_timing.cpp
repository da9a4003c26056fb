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

std::optional<std::string> opencl_twin() {
  const std::vector<cg::BackendStatus> all = cg::backends();
  const auto cuda = std::ranges::find(all, "cuda", &cg::BackendStatus::name);
  for (const cg::BackendStatus& one : all) {
    if (one.available && one.name.starts_with("opencl") &&
        one.description.starts_with(cuda->description))
      return one.name;
  }
  return std::nullopt;
}

double gpu_copy_bandwidth() {
  constexpr std::size_t size = std::size_t{1} << 27U;
  const auto from = cg::device_array<float>("cuda", size);
  const auto to = cg::device_array<float>("cuda", size);
  const Action copy = [&] {
    if constexpr (has_cuda_baselines) cuda_copy(pointer_to(from), pointer_to(to), size);
  };
  return 2.0 * sizeof(float) * size / race_queued({copy})[0];
}

}  // namespace bench
