// OpenBLAS and FFTW. They are opened at run time, since either may be absent and OpenBLAS chooses
// its kernels as it loads.
#include <dlfcn.h>

#include <cstdlib>
#include <memory>

#include "baselines/large.hpp"

namespace bench {
namespace {

void* open_openblas() {
#ifdef __x86_64__
  // It takes a processor that is newer than itself for one with narrower vectors, and some
  // environments tell it to. Its results are checked like any other's.
  if (__builtin_cpu_supports("avx512dq")) {
    setenv("OPENBLAS_CORETYPE", "SkylakeX", 1);
    unsetenv("OPENBLAS_L2_SIZE");
  }
#endif
  return dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
}

template <class Function>
Function* from_openblas(const char* name) {
  static void* const library = open_openblas();
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

constexpr int row_major = 101;
constexpr int as_it_is = 111;
constexpr int transposed = 112;

bool start_openblas(int threads) {
  auto* const set_threads = from_openblas<void(int)>("openblas_set_num_threads");
  if (set_threads != nullptr) set_threads(threads);
  return set_threads != nullptr;
}

template <class Function>
Function* from_fftw(const char* name) {
  static void* const library = dlopen("libfftw3f_omp.so.3", RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

/// It finds the fastest plan by trying them.
Rival plan_fft(const std::vector<float>& numbers, int threads) {
  constexpr int forward = -1;
  const auto in = std::make_shared<std::vector<float>>(numbers);
  std::vector<float> out = numbers;
  from_fftw<void(int)>("fftwf_plan_with_nthreads")(threads);
  const std::shared_ptr<void> plan(
      from_fftw<void*(int, float*, float*, int, unsigned)>("fftwf_plan_dft_1d")(
          static_cast<int>(numbers.size() / 2), in->data(), out.data(), forward, 0),
      from_fftw<void(void*)>("fftwf_destroy_plan"));
  std::ranges::copy(numbers, in->begin());
  auto* const execute = from_fftw<void(void*, float*, float*)>("fftwf_execute_dft");
  return [=](const float*, const float*, float* to) { execute(plan.get(), in->data(), to); };
}

}  // namespace

std::optional<std::string> describe_openblas() {
  auto* const describe = from_openblas<const char*()>("openblas_get_config");
  return describe == nullptr ? std::nullopt : std::optional<std::string>(describe());
}

template <class T>
std::vector<RivalOf<T>> product_by_openblas(const Product& product, int threads) {
  if (!start_openblas(threads)) return {};
  auto* const multiply =
      from_openblas<void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*,
                         int)>(sizeof(T) == 4 ? "cblas_sgemm" : "cblas_dgemm");
  return {[=](const T* a, const T* b, T* c) {
    multiply(row_major, as_it_is, as_it_is, product.rows, product.columns, product.depth,
             static_cast<T>(product.alpha), a, product.depth, b, product.columns,
             static_cast<T>(product.beta), c, product.columns);
  }};
}

template Rivals product_by_openblas<float>(const Product&, int);
template std::vector<RivalOf<double>> product_by_openblas<double>(const Product&, int);

Rivals normal_product_by_openblas(int n, int threads) {
  if (!start_openblas(threads)) return {};
  auto* const multiply = from_openblas<void(int, int, int, int, float, const float*, int,
                                            const float*, int, float, float*, int)>("cblas_sgemv");
  return {[=, rows = std::vector<float>(n)](const float* a, const float* x, float* y) mutable {
    multiply(row_major, as_it_is, n, n, 1, a, n, x, 1, 0, rows.data(), 1);
    multiply(row_major, transposed, n, n, 1, a, n, rows.data(), 1, 0, y, 1);
  }};
}

Rivals normalize_by_openblas(int n, int threads) {
  if (!start_openblas(threads)) return {};
  auto* const dot = from_openblas<float(int, const float*, int, const float*, int)>("cblas_sdot");
  auto* const scale =
      from_openblas<void(int, float, const float*, int, float, float*, int)>("cblas_saxpby");
  return {[=](const float* x, const float*, float* y) {
    scale(n, 1 / dot(n, x, 1, x, 1), x, 1, 0, y, 1);
  }};
}

Rivals fft_by_fftw(const std::vector<float>& numbers, int threads) {
  auto* const start = from_fftw<int()>("fftwf_init_threads");
  if (start == nullptr || start() == 0) return {};
  return map_each<Rival>(counts_up_to(threads),
                         [&](int count) { return plan_fft(numbers, count); });
}

}  // namespace bench
