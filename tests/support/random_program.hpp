// Random serial programs, which run on plain numbers and on traced ones alike.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include <codegraph/traced.hpp>

namespace test {

/// Nests of loops over a few registers and arrays, with regular and irregular indices, values
/// carried between trips, updates in place and, if asked, branches.
class RandomProgram {
 public:
  RandomProgram(std::uint64_t seed, bool has_branches);

  /// Of each array.
  std::size_t size() const { return size_; }

  template <class T>
  void operator()(std::span<const T> input, std::span<const T> shared, T scalar, std::span<T> state,
                  std::span<T> output) const {
    Machine<T> machine{input, shared, scalar, state, output};
    machine.registers.fill(T(1));
    run(steps_, machine);
  }

 private:
  static constexpr std::size_t deepest = 3;
  static constexpr std::size_t register_count = 4;

  enum class Place : std::uint8_t { reg, constant, table, scalar, input, shared, state, output };
  enum class Action : std::uint8_t { copy, add, sub, mul, div, root, fused, select, branch, loop };

  struct Operand {
    Place place = Place::reg;
    std::size_t offset = 0;
    std::array<std::size_t, deepest> strides{};
    bool is_shuffled = false;
  };

  struct Step {
    Action action = Action::copy;
    Operand to;
    std::array<Operand, 3> from;
    std::size_t trips = 0;
    std::vector<Step> body;
  };

  template <class T>
  struct Machine {
    std::span<const T> input;
    std::span<const T> shared;
    T scalar;
    std::span<T> state;
    std::span<T> output;
    std::array<T, register_count> registers;
    std::vector<std::size_t> counters;
  };

  std::size_t pick(std::size_t choices);
  Operand make_operand(Place place, std::span<const std::size_t> trips);
  Operand make_source(std::span<const std::size_t> trips);
  Step make_computation(std::span<const std::size_t> trips);
  std::vector<Step> make_block(std::vector<std::size_t> trips);
  std::size_t element(const Operand& operand, std::span<const std::size_t> counters) const;

  template <class T>
  T read(const Operand& operand, const Machine<T>& machine) const {
    const std::size_t at = element(operand, machine.counters);
    switch (operand.place) {
      case Place::reg:
        return machine.registers[operand.offset % register_count];
      case Place::constant:
        return T(constants_[operand.offset]);
      case Place::table:
        return T(constants_[at]);
      case Place::scalar:
        return machine.scalar;
      case Place::input:
        return machine.input[at];
      case Place::shared:
        return machine.shared[at];
      default:
        return machine.state[at];
    }
  }

  template <class T>
  static T compute(Action action, T a, T b, T c) {
    using std::abs, std::fma, std::sqrt;
    switch (action) {
      case Action::add:
        return a + b;
      case Action::sub:
        return a - b;
      case Action::mul:
        return a * b;
      case Action::div:
        return a / (abs(b) + 1);
      case Action::root:
        return sqrt(abs(a));
      case Action::fused:
        return fma(a, b, c);
      case Action::select:
        return codegraph::select(a < b, c, -a);
      case Action::branch:
        return a < T(0.98) ? b : c;
      default:
        return a;
    }
  }

  template <class T>
  void run(const std::vector<Step>& steps, Machine<T>& machine) const {
    for (const Step& step : steps) {
      if (step.action == Action::loop) {
        machine.counters.push_back(0);
        for (; machine.counters.back() < step.trips; ++machine.counters.back())
          run(step.body, machine);
        machine.counters.pop_back();
        continue;
      }
      const T value = compute(step.action, read(step.from[0], machine), read(step.from[1], machine),
                              read(step.from[2], machine));
      if (step.to.place == Place::reg) {
        machine.registers[step.to.offset % register_count] = value;
      } else {
        const std::span<T> array = step.to.place == Place::state ? machine.state : machine.output;
        array[element(step.to, machine.counters)] = value;
      }
    }
  }

  std::mt19937_64 engine_;
  bool has_branches_;
  std::size_t size_;
  std::vector<std::size_t> shuffle_;
  std::vector<double> constants_;
  std::vector<Step> steps_;
};

}  // namespace test
