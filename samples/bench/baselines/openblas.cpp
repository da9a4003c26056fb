// OpenBLAS is opened at run time, since it chooses its kernels as it loads.
#include <dlfcn.h>

#include <cstdlib>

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

}  // namespace

std::optional<std::string> describe_openblas() {
  auto* const describe = from_openblas<const char*()>("openblas_get_config");
  return describe == nullptr ? std::nullopt : std::optional<std::string>(describe());
}

template <class T>
RivalOf<T> product_by_openblas(const Product& product, int threads) {
  constexpr int row_major = 101;
  constexpr int as_it_is = 111;
  auto* const multiply =
      from_openblas<void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*,
                         int)>(sizeof(T) == 4 ? "cblas_sgemm" : "cblas_dgemm");
  from_openblas<void(int)>("openblas_set_num_threads")(threads);
  return [=](const T* a, const T* b, T* c) {
    multiply(row_major, as_it_is, as_it_is, product.rows, product.columns, product.depth,
             static_cast<T>(product.alpha), a, product.depth, b, product.columns,
             static_cast<T>(product.beta), c, product.columns);
  };
}

template RivalOf<float> product_by_openblas(const Product&, int);
template RivalOf<double> product_by_openblas(const Product&, int);

}  // namespace bench
