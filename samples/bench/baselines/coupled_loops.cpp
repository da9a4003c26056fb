#include "baselines/coupled.hpp"

#include <omp.h>
#include <Eigen/Sparse>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <numbers>
#include <numeric>

namespace bench {
namespace {

void sweep_points(const float* __restrict now, float* __restrict next, int n, int count) {
#pragma omp simd
  for (int j = 0; j < count; ++j)
    next[j] = 0.2F * (now[j] + now[j - 1] + now[j + 1] + now[j - n] + now[j + n]);
}

/// The last vector overlaps the one before, so that no point is done alone.
void sweep_row(const float* now, float* next, int n) {
  constexpr int lanes = 16;
  sweep_points(now + 1, next + 1, n, (n - 2) / lanes * lanes);
  sweep_points(now + n - 1 - lanes, next + n - 1 - lanes, n, lanes);
}

void heat(float* grid, float* scratch, int n, int sweeps, int threads) {
  std::copy_n(grid, n * n, scratch);
#pragma omp parallel num_threads(threads) if (threads > 1)
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const bool ends_in_grid = (sweeps - sweep) % 2 == 1;
    const float* now = ends_in_grid ? scratch : grid;
    float* next = ends_in_grid ? grid : scratch;
#pragma omp for schedule(static)
    for (int i = 1; i < n - 1; ++i) sweep_row(now + i * n, next + i * n, n);
  }
}

void butterflies(float* __restrict low_re, float* __restrict low_im, float* __restrict high_re,
                 float* __restrict high_im, const float* cosines, const float* sines, int count) {
  for (int k = 0; k < count; ++k) {
    const float x = high_re[k] * cosines[k] - high_im[k] * sines[k];
    const float y = high_re[k] * sines[k] + high_im[k] * cosines[k];
    high_re[k] = low_re[k] - x;
    high_im[k] = low_im[k] - y;
    low_re[k] += x;
    low_im[k] += y;
  }
}

/// The serial transform, with its swaps listed and each pass's twiddles in a row.
class Transform {
 public:
  explicit Transform(int n) : n_(n), cosines_(n), sines_(n) {
    for (int i = 1, j = 0; i < n; ++i) {
      int bit = n / 2;
      for (; (j & bit) != 0; bit /= 2) j ^= bit;
      j ^= bit;
      if (i < j) swaps_.emplace_back(i, j);
    }
    for (int half = 1; half < n; half *= 2) {
      for (int k = 0; k < half; ++k) {
        cosines_[half + k] = static_cast<float>(std::cos(-std::numbers::pi * k / half));
        sines_[half + k] = static_cast<float>(std::sin(-std::numbers::pi * k / half));
      }
    }
  }

  void operator()(const float* /*a*/, const float* /*b*/, float* re) const {
    float* im = re + n_;
    for (const auto& [i, j] : swaps_) {
      std::swap(re[i], re[j]);
      std::swap(im[i], im[j]);
    }
    // The compiler does far better with the short passes if it knows their lengths.
    pass(re, im, 1);
    pass(re, im, 2);
    pass(re, im, 4);
    pass(re, im, 8);
    for (int half = 16; half < n_; half *= 2) pass(re, im, half);
  }

 private:
  [[gnu::always_inline]] void pass(float* re, float* im, int half) const {
    for (int at = 0; at + half < n_; at += 2 * half) {
      butterflies(re + at, im + at, re + at + half, im + at + half, &cosines_[half], &sines_[half],
                  half);
    }
  }

  int n_;
  std::vector<std::pair<int, int>> swaps_;
  std::vector<float> cosines_;
  std::vector<float> sines_;
};

/// The bodies are first made planar, and then each sums its pulls in vectors.
void gravity(const float* bodies, float* acceleration, float* planes, int n, int threads) {
  for (int at = 0; at < 4 * n; ++at) planes[at % 4 * n + at / 4] = bodies[at];
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (int i = 0; i < n; ++i) {
    float x = 0;
    float y = 0;
    float z = 0;
#pragma omp simd reduction(+ : x, y, z)
    for (int j = 0; j < n; ++j) {
      const float dx = planes[j] - planes[i];
      const float dy = planes[n + j] - planes[n + i];
      const float dz = planes[2 * n + j] - planes[2 * n + i];
      const float square = dx * dx + dy * dy + dz * dz + 1e-4F;
      const float pull = planes[3 * n + j] / (square * std::sqrt(square));
      x += pull * dx;
      y += pull * dy;
      z += pull * dz;
    }
    std::ranges::copy(std::array{x, y, z}, acceleration + 3 * i);
  }
}

/// Each point gathers from its own springs, so each spring is worked out twice and none is stored.
class SpringsByPoint {
 public:
  explicit SpringsByPoint(const Springs& springs)
      : starts_(springs.points + 1), ends_(2 * springs.ends.size()) {
    for (const auto& [from, to] : springs.ends) ++starts_[from], ++starts_[to];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (auto spring = static_cast<int>(springs.ends.size()); spring-- > 0;) {
      const auto [from, to] = springs.ends[spring];
      ends_[--starts_[from]] = {spring, to};
      ends_[--starts_[to]] = {spring, from};
    }
  }

  void operator()(const float* rest, const float* position, float* force) const {
    using Point = Eigen::Vector3f;
#pragma omp parallel for
    for (std::size_t point = 0; point < starts_.size() - 1; ++point) {
      Point total = Point::Zero();
      for (int at = starts_[point]; at < starts_[point + 1]; ++at) {
        const auto [spring, other] = ends_[at];
        const Point d = Point::Map(position + 3 * other) - Point::Map(position + 3 * point);
        const float length = std::sqrt(d.squaredNorm());
        total += (length - rest[spring]) / length * d;
      }
      Point::Map(force + 3 * point) = total;
    }
  }

 private:
  std::vector<int> starts_;
  std::vector<std::pair<int, int>> ends_;
};

}  // namespace

std::vector<int> counts_up_to(int threads) {
  std::vector<int> counts{threads};
  while (counts.back() > 1) counts.push_back(counts.back() / 2);
  return counts;
}

Rivals heat_by_hand(int n, int sweeps, int threads) {
  const auto scratch = std::make_shared<std::vector<float>>(n * n);
  Rivals rivals;
  for (const int count : counts_up_to(threads)) {
    rivals.emplace_back([=](const float*, const float*, float* grid) {
      heat(grid, scratch->data(), n, sweeps, count);
    });
  }
  return rivals;
}

Rivals sparse_by_eigen(const SparseRows& rows, int threads) {
  return {[&rows, threads](const float* values, const float* x, float* y) {
    Eigen::setNbThreads(threads);
    const Eigen::Map<const Eigen::SparseMatrix<float, Eigen::RowMajor>> matrix(
        rows.count(), rows.count(), std::ssize(rows.columns), rows.starts.data(),
        rows.columns.data(), values);
    Eigen::Map<Eigen::VectorXf>(y, rows.count()).noalias() =
        matrix * Eigen::Map<const Eigen::VectorXf>(x, rows.count());
  }};
}

Rivals sparse_by_hand(const SparseRows& rows) {
  return {[&rows](const float* values, const float* x, float* y) {
#pragma omp parallel for schedule(dynamic, 1024)
    for (int row = 0; row < rows.count(); ++row) {
      float sum = 0;
      for (int at = rows.starts[row]; at < rows.starts[row + 1]; ++at)
        sum += values[at] * x[rows.columns[at]];
      y[row] = sum;
    }
  }};
}

Rivals springs_by_hand(const Springs& springs) { return {SpringsByPoint(springs)}; }

Rivals fft_by_hand(int n) { return {Transform(n)}; }

Rivals gravity_by_hand(int n, int threads) {
  const auto planes = std::make_shared<std::vector<float>>(4 * n);
  return {[=](const float* bodies, const float*, float* out) {
    gravity(bodies, out, planes->data(), n, threads);
  }};
}

void copy_with_threads(const float* from, float* to, std::size_t size, int threads) {
#pragma omp parallel for num_threads(threads)
  for (int part = 0; part < threads; ++part) {
    const std::size_t begin = size * part / threads;
    std::memcpy(to + begin, from + begin, (size * (part + 1) / threads - begin) * sizeof(float));
  }
}

void share_out(std::size_t count, std::size_t step,
               const std::function<void(std::size_t, std::size_t)>& run) {
#pragma omp parallel
  {
    const auto start = [&](int thread) {
      return count / step * thread / omp_get_num_threads() * step;
    };
    run(start(omp_get_thread_num()), start(omp_get_thread_num() + 1));
  }
}

void limit_threads(int threads) { omp_set_num_threads(threads); }

}  // namespace bench
