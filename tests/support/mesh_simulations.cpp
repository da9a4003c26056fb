#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "support/simulations.hpp"
#include "workloads/coupled.hpp"

namespace test {
namespace {

using Pairs = std::vector<std::pair<int, int>>;

struct Sparse {
  std::vector<int> starts{0};
  std::vector<int> columns;

  /// Most rows are short, some empty, and a few very long.
  explicit Sparse(int rows) {
    std::minstd_rand engine(5);
    for (int row = 0; row < rows; ++row) {
      for (auto left = 3 * rows / (1 + engine() % rows) - 3; left > 0; --left) {
        columns.push_back(static_cast<int>(engine() % rows));
      }
      starts.push_back(size());
    }
  }

  int size() const { return static_cast<int>(columns.size()); }
  int rows() const { return static_cast<int>(starts.size()) - 1; }

  template <class T>
  void multiply(const T* values, const T* x, T* y) const {
    workloads::sparse_product(starts.data(), columns.data(), values, x, y, rows());
  }
};

Pairs random_pairs(int count, int points) {
  std::minstd_rand engine(7);
  Pairs pairs;
  while (std::ssize(pairs) < count) {
    const auto from = static_cast<int>(engine() % points);
    pairs.emplace_back(from, (from + 1 + engine() % (points - 1)) % points);
  }
  return pairs;
}

template <class T>
void power_iteration(const Sparse& matrix, const T* values, T* x, int steps) {
  std::vector<T> y(matrix.rows());
  for (int step = 0; step < steps; ++step) {
    matrix.multiply(values, x, y.data());
    for (int row = 0; row < matrix.rows(); ++row) x[row] = 0.5 + y[row] / matrix.rows();
  }
}

template <class T>
void relax_springs(const Pairs& springs, const T* rest_lengths, T* position, int points,
                   int steps) {
  std::vector<T> force(3 * static_cast<std::size_t>(points));
  for (int step = 0; step < steps; ++step) {
    workloads::spring_forces(springs, rest_lengths, position, force.data(), points);
    for (int at = 0; at < 3 * points; ++at) position[at] += 0.01 * force[at];
  }
}

/// Each triangle adds a different expression to each of its corners.
template <class T>
void assemble(const Pairs& edges, const T* u, T* load, int points) {
  using std::sqrt;
  for (const auto& [a, b] : edges) {
    const int c = (a + 2 * b + 1) % points;
    const T mean = (u[a] + u[b] + u[c]) / 3;
    const T weight = sqrt(mean * u[a]);
    load[a] += weight * mean;
    load[b] -= weight / (mean + u[b]);
    load[c] += (u[c] - mean) * weight * 0.5;
  }
}

template <class T>
void orbit(T* bodies, int n, int steps) {
  std::vector<T> acceleration(3 * static_cast<std::size_t>(n));
  for (int step = 0; step < steps; ++step) {
    workloads::gravity(bodies, acceleration.data(), n);
    for (int at = 0; at < 3 * n; ++at) bodies[at / 3 * 4 + at % 3] += 1e-4 * acceleration[at];
  }
}

/// Each pair is worked out once, and pushes both ways.
template <class T>
void pair_forces(const T* x, T* force, int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = i + 1; j < n; ++j) {
      const T apart = x[i] - x[j];
      const T push = apart / (1 + apart * apart);
      force[i] += push;
      force[j] -= push;
    }
  }
}

/// No structure at all: each value is some operation on two earlier ones.
template <class T>
void tangle(const T* x, T* y, int inputs, int size) {
  using std::abs;
  std::minstd_rand engine(11);
  std::vector<T> values(x, x + inputs);
  while (std::ssize(values) < size) {
    const T a = values[engine() % values.size()];
    const T b = values[values.size() - 1 - engine() % inputs];
    const std::array<T, 4> choices{0.5 * (a + b), a - b, a / (1 + abs(b)), abs(a) * 0.9};
    values.push_back(choices[engine() % choices.size()]);
  }
  std::copy_n(values.rbegin(), inputs, y);
}

}  // namespace

std::vector<Simulation> mesh_simulations(int n, int steps) {
  const int area = n * n;
  const int points = area / 4;
  const Sparse matrix(points);
  const Pairs pairs = random_pairs(area, points);
  return {
      {"sparse_product", matrix.size() + points, points,
       [=](auto x, auto y) { matrix.multiply(x, x + matrix.size(), y); }},
      {"power_iteration", matrix.size(), points,
       [=](auto x, auto y) { power_iteration(matrix, x, y, steps); }},
      {"histogram", area, points,
       [=](auto x, auto y) {
         for (int at = 0; at < area; ++at) y[pairs[at].first] += x[at];
       }},
      {"spring_forces", area + 3 * points, 3 * points,
       [=](auto x, auto y) { workloads::spring_forces(pairs, x, x + area, y, points); }},
      {"relax_springs", area, 3 * points,
       [=](auto x, auto y) { relax_springs(pairs, x, y, points, steps); }},
      {"assemble", points, points, [=](auto x, auto y) { assemble(pairs, x, y, points); }},
      {"gravity", 4 * n, 3 * n, [=](auto x, auto y) { workloads::gravity(x, y, n); }},
      {"orbit", 0, 4 * n, [=](auto, auto y) { orbit(y, n, steps); }},
      {"pair_forces", n, n, [=](auto x, auto y) { pair_forces(x, y, n); }},
      {"tangle", n, n, [=](auto x, auto y) { tangle(x, y, n, 8 * area); }},
  };
}

}  // namespace test
