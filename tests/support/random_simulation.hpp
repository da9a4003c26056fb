// Random serial programs whose traces are large and connected.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include <codegraph/traced.hpp>

namespace test {

/// A loop in time around a few passes over a few fields. A pass is a map, a stencil, a sparse
/// product, a scatter, a reduction or a recurrence; it may write the field that it reads, and its
/// indices may be shifted, wrapped, clamped, transposed or random.
class RandomSimulation {
 public:
  explicit RandomSimulation(std::uint64_t seed);

  /// Of a field.
  std::size_t size() const { return side_ * side_; }

  /// `state` has two fields, and the others one.
  template <class T>
  void operator()(std::span<const T> input, T scalar, std::span<T> state,
                  std::span<T> output) const {
    std::vector<T> first(input.begin(), input.end());
    std::vector<T> second(size(), T(0.5));
    Machine<T> machine{{state.first(size()), state.last(size()), first, second}, scalar};
    for (std::size_t step = 0; step < steps_; ++step) {
      for (const Pass& pass : passes_) run(pass, machine);
      if (swaps_) std::swap(machine.fields[1], machine.fields[2]);
    }
    for (std::size_t at = 0; at < size(); at += output_stride_)
      output[at] = machine.fields[2 + at % 2][at];
  }

 private:
  static constexpr std::size_t field_count = 4;

  enum class Kind : std::uint8_t { stencil, rows, scatter, reduction, recurrence };

  struct Source {
    std::size_t field;
    std::vector<std::size_t> elements;  ///< For each point.
  };

  struct Pass {
    Kind kind;
    std::size_t target;
    std::size_t formula;
    std::vector<std::size_t> points;  ///< In the order that they are visited.
    std::array<Source, 3> sources;
    std::vector<std::size_t> lengths;  ///< Of each point's row.
  };

  template <class T>
  struct Machine {
    std::array<std::span<T>, field_count> fields;
    T shared;  ///< What the last reduction gave.
  };

  std::size_t pick(std::size_t choices) { return engine_() % choices; }
  Pass make_pass();
  std::vector<std::size_t> make_points();
  Source make_source();

  template <class T>
  static T combine(std::size_t formula, T a, T b, T c) {
    using std::abs, std::max, std::sqrt;
    const T apart = a - b;
    switch (formula) {
      case 0:
        return T(0.3) * (a + b + c);
      case 1:
        return apart * c / (1 + apart * apart);
      case 2:
        return sqrt(abs(a * b)) - T(0.5) * c;
      default:
        return max(apart, c) * T(0.5);
    }
  }

  template <class T>
  void run(const Pass& pass, Machine<T>& machine) const {
    const std::span<T> target = machine.fields[pass.target];
    const auto read = [&](std::size_t source, std::size_t point) {
      return machine
          .fields[pass.sources[source].field][pass.sources[source].elements[point % size()]];
    };
    T running = 0;
    for (const std::size_t point : pass.points) {
      const T value = combine<T>(pass.formula, read(0, point), read(1, point),
                                 pass.formula == 1 ? machine.shared : read(2, point));
      if (pass.kind == Kind::stencil) {
        target[point] = value;
      } else if (pass.kind == Kind::rows) {
        T sum = value;
        for (std::size_t at = 0; at < pass.lengths[point]; ++at)
          sum += read(0, point + at) * read(2, 3 * point + at);
        target[point] = sum / (1 + sum * sum);
      } else if (pass.kind == Kind::scatter) {
        target[pass.sources[0].elements[point]] += T(0.1) * value;
        target[pass.sources[1].elements[point]] -=
            pass.formula % 2 == 0 ? T(0.1) * value : value / 9;
      } else if (pass.kind == Kind::reduction) {
        running += value;
      } else {
        target[point] = running = point % side_ == 0 ? value : T(0.5) * running + value;
      }
    }
    if (pass.kind == Kind::reduction) machine.shared = running / static_cast<T>(size());
  }

  std::mt19937_64 engine_;
  std::size_t side_;
  std::size_t steps_;
  bool swaps_;
  std::size_t output_stride_;
  std::vector<Pass> passes_;
};

}  // namespace test
