#include <algorithm>

#include "baselines/kernels.hpp"
#include "baselines/large.hpp"
#include "family_work.hpp"
#include "gpu_timing.hpp"
#include "sections.hpp"

namespace bench {
namespace {

/// A family's arrays on one device.
template <class T>
struct DeviceArrays {
  DeviceArrays(const std::string& on, const LargeWork<T>& of)
      : backend(on),
        work(of),
        a(cg::to_device(on, of.a)),
        b(cg::to_device(on, of.b)),
        c(cg::to_device(on, of.start)) {}

  void call(const cg::Function& f) const { f(a, b, c, gemm_alpha, gemm_beta); }

  /// Checks one call, and then gives the median time of a call among a few that are queued.
  double time(const std::string& who, const Action& action) const {
    c.copy_from(work.start);
    const auto run = [&](int calls) {
      return seconds([&] {
               for (int at = 0; at < calls; ++at) action();
               cg::synchronize(backend);
             }) /
             calls;
    };
    run(1);
    work.check(who, c.to_host());
    const int queued = std::clamp(static_cast<int>(0.02 / run(1)), 1, 20);
    std::vector<double> times(9);
    for (double& one : times) one = run(queued);
    return median(times);
  }

  double time(const std::string& who, const cg::Function& f) const {
    return time(who, Action([&] { call(f); }));
  }

  std::string backend;
  const LargeWork<T>& work;
  cg::DeviceView<T> a;
  cg::DeviceView<T> b;
  cg::DeviceView<T> c;
};

/// The back end that is OpenCL on the same GPU as CUDA; or none.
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

template <class T>
class LargeDeviceTrial {
 public:
  /// Times the family in every way. `seconds` is of `fast` on CUDA, with the sizes baked in.
  LargeDeviceTrial(Results& results, LargeWork<T> work)
      : results_(results), work_(std::move(work)), arrays_("cuda", work_) {
    results.begin(work_.title + ", on the GPU");
    const cg::Family family = measure_first_result(results, work_.generalize, work_.sizes, "cuda",
                                                   [&](const cg::Function& f) {
                                                     arrays_.call(f);
                                                     cg::synchronize("cuda");
                                                   });
    const cg::Program program = family.at(work_.sizes);
    const cg::Options fast{.backend = "cuda", .math = cg::Math::fast};
    seconds = add(arrays_, "fast", cg::compile(program, fast));
    add(arrays_, "exact", cg::compile(program, {.backend = "cuda"}));
    add(arrays_, "fast, with the sizes as arguments", cg::compile(family, fast).at(work_.sizes));
    if (const std::optional<std::string> opencl = opencl_twin())
      add({*opencl, work_}, "fast, in OpenCL",
          cg::compile(program, {.backend = *opencl, .math = cg::Math::fast}));
  }

  /// The time of the fastest.
  double race(const std::string& name, const std::vector<RivalOf<T>>& rivals) {
    double best = INFINITY;
    for (const RivalOf<T>& rival : rivals) {
      const Action call = [&] {
        rival(pointer_to(arrays_.a), pointer_to(arrays_.b), pointer_to(arrays_.c));
      };
      best = std::min(best, arrays_.time(name, call));
    }
    results_.add_time(name, best);
    return best;
  }

  /// Only float32 has goals.
  void add(const std::string& what, double value, Goal goal) {
    results_.add(what, value, "", sizeof(T) == 4 ? goal : Goal());
  }

  void race_cublas(const Product& product, Goal goal) {
    add("share of its speed", race("cuBLAS", {product_by_cublas<T>(product)}) / seconds, goal);
  }

  void add_bandwidth(double elements_moved, double at_least) {
    add("share of copy bandwidth", elements_moved * sizeof(T) / seconds / gpu_copy_bandwidth(),
        {.at_least = at_least});
  }

  double seconds = 0;

 private:
  double add(const DeviceArrays<T>& arrays, const std::string& name, const cg::Function& f) {
    const double time = arrays.time(name, f);
    results_.add_time(name, time);
    return time;
  }

  Results& results_;
  LargeWork<T> work_;
  DeviceArrays<T> arrays_;
};

void race_naive_product(Results& results) {
  constexpr int n = 1024;
  LargeDeviceTrial trial(results, matmul_work<float>(n));
  const Rival naive = [](const float* a, const float* b, float* c) {
    cuda_naive_product(a, b, c, n);
  };
  trial.add("speed-up over that", trial.race("the naive kernel", {naive}) / trial.seconds,
            {.at_least = 4});
  trial.race_cublas({n, n, n}, {});
}

void race_frameworks(Results& results, const std::map<std::string, double>& peers) {
  LargeDeviceTrial trial(results, distance_work<float>(8192, 256));
  for (const std::string peer : {"JAX", "torch.compile"}) {
    const auto found = peers.find("pairwise_distance by " + peer);
    if (found == peers.end()) continue;
    results.add_time(peer, found->second);
    trial.add("speed-up over that", found->second / trial.seconds, {.at_least = 1});
  }
}

void race_tiled_gravity(Results& results) {
  constexpr int n = 65'536;
  LargeDeviceTrial trial(results, gravity_work<float>(n));
  trial.add("fast over that",
            trial.seconds / trial.race("hand-tiled", cuda_tiled_gravity(n, false)),
            {.at_most = 1.05});
  trial.race("hand-tiled, with an approximate square root", cuda_tiled_gravity(n, true));
}

template <class T>
void measure_products_and_streams(Results& results) {
  LargeDeviceTrial(results, matmul_work<T>(4096))
      .race_cublas({4096, 4096, 4096}, {.at_least = 0.85});
  LargeDeviceTrial(results, gemm_work<T>(3001, 2047, 1500))
      .race_cublas({3001, 2047, 1500, gemm_alpha, gemm_beta}, {.at_least = 0.7});
  LargeDeviceTrial(results, heat_work<T>(8192, 100)).add_bandwidth(2.0 * 8192 * 8192 * 100, 0.85);
  LargeDeviceTrial(results, normal_product_work<T>(16'384))
      .add_bandwidth(2.0 * 16'384 * 16'384, 0.8);
}

}  // namespace

void measure_family_gpu(Results& results, const std::map<std::string, double>& peers) {
  race_naive_product(results);
  measure_products_and_streams<float>(results);
  race_frameworks(results, peers);
  race_tiled_gravity(results);

  measure_products_and_streams<double>(results);
  const LargeDeviceTrial distances(results, distance_work<double>(8192, 256));
  const LargeDeviceTrial gravity(results, gravity_work<double>(65'536));
}

}  // namespace bench
