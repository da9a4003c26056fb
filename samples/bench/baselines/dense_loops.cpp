#include <array>
#include <memory>

#include "baselines/large.hpp"

namespace bench {
namespace {

#ifdef __AVX512F__
constexpr int vector_bytes = 64;
#else
constexpr int vector_bytes = 32;
#endif

/// Six rows of the result stay in registers, while a packed panel of `b` passes.
template <class T, bool is_of_distances>
class BlockedProduct {
 public:
  explicit BlockedProduct(const Product& product)
      : p_(product),
        panels_((p_.columns + width - 1) / width),
        packed_(std::make_shared<std::vector<Row>>(panels_ * p_.depth)) {}

  void operator()(const T* a, const T* b, T* c) const {
    constexpr int band = 8 * height;
#pragma omp parallel
    {
#pragma omp for
      for (int panel = 0; panel < panels_; ++panel) pack(b, panel);
      for (int first = 0; first < p_.depth; first += most_depth) {
#pragma omp for collapse(2)
        for (int top = 0; top < p_.rows; top += band) {
          for (int panel = 0; panel < panels_; ++panel) {
            for (int row = top; row < std::min(top + band, p_.rows); row += height)
              add_block(a, c, row, panel, first);
          }
        }
      }
    }
  }

 private:
  using Vector [[gnu::vector_size(vector_bytes)]] = T;
  static constexpr int lanes = vector_bytes / sizeof(T);
  static constexpr int vectors = vector_bytes / 16;
  static constexpr int width = vectors * lanes;
  static constexpr int height = 6;
  static constexpr int most_depth = 256;

  struct Row {
    Vector part[vectors];  // NOLINT(modernize-avoid-c-arrays): a template would drop its size.
  };

  void pack(const T* b, int panel) const {
    const int count = std::min(width, p_.columns - panel * width);
    for (int k = 0; k < p_.depth; ++k) {
      auto* to = reinterpret_cast<T*>(&(*packed_)[panel * p_.depth + k]);
      for (int at = 0, j = panel * width; at < count; ++at, ++j)
        to[at] = is_of_distances ? b[j * p_.depth + k] : b[k * p_.columns + j];
    }
  }

  void add_block(const T* a, T* c, int top, int panel, int first) const {
    std::array<Row, height> sums{};
    std::array<const T*, height> rows{};
    for (int i = 0; i < height; ++i) rows[i] = a + std::min(top + i, p_.rows - 1) * p_.depth;
    const Row* right = &(*packed_)[panel * p_.depth];
    for (int k = first, end = std::min(first + most_depth, p_.depth); k < end; ++k) {
#pragma GCC unroll 6
      for (int i = 0; i < height; ++i) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) {
          const Vector apart = rows[i][k] - right[k].part[v];
          sums[i].part[v] += is_of_distances ? apart * apart : rows[i][k] * right[k].part[v];
        }
      }
    }
    const std::array<Row, height> totals = sums;
    const T alpha = p_.alpha;
    const T beta = first == 0 ? p_.beta : 1;
    for (int i = 0; i < std::min(height, p_.rows - top); ++i) {
      T* to = c + (top + i) * p_.columns + panel * width;
      const auto* from = reinterpret_cast<const T*>(&totals[i]);
      for (int j = 0, count = std::min(width, p_.columns - panel * width); j < count; ++j)
        to[j] = beta == 0 ? alpha * from[j] : alpha * from[j] + beta * to[j];
    }
  }

  Product p_;
  int panels_;
  std::shared_ptr<std::vector<Row>> packed_;
};

/// Four rows at a time, each used again while the cache has it.
void normal_product(const float* a, const float* x, float* y, int n) {
  std::fill_n(y, n, 0.0F);
#pragma omp parallel for reduction(+ : y[ : n])
  for (int i = 0; i < n; i += 4) {
    const float* row = a + i * n;
    float p = 0;
    float q = 0;
    float r = 0;
    float s = 0;
#pragma omp simd reduction(+ : p, q, r, s)
    for (int j = 0; j < n; ++j) {
      p += row[j] * x[j];
      q += row[n + j] * x[j];
      r += row[2 * n + j] * x[j];
      s += row[3 * n + j] * x[j];
    }
#pragma omp simd
    for (int j = 0; j < n; ++j)
      y[j] += p * row[j] + q * row[n + j] + r * row[2 * n + j] + s * row[3 * n + j];
  }
}

void normalize(const float* x, float* y, int n) {
  float total = 0;
#pragma omp parallel
  {
#pragma omp for simd simdlen(64) schedule(static) reduction(+ : total)
    for (int at = 0; at < n; ++at) total += x[at] * x[at];
    const float divisor = total;
#pragma omp for simd schedule(static)
    for (int at = 0; at < n; ++at) y[at] = x[at] / divisor;
  }
}

}  // namespace

template <class T>
std::vector<RivalOf<T>> product_by_hand(const Product& product) {
  if (product.is_of_distances) return {BlockedProduct<T, true>(product)};
  return {BlockedProduct<T, false>(product)};
}

template Rivals product_by_hand<float>(const Product&);
template std::vector<RivalOf<double>> product_by_hand<double>(const Product&);

Rivals normal_product_by_hand(int n) {
  return {[n](const float* a, const float* x, float* y) { normal_product(a, x, y, n); }};
}

Rivals normalize_by_hand(int n) {
  return {[n](const float* x, const float*, float* y) { normalize(x, y, n); }};
}

}  // namespace bench
