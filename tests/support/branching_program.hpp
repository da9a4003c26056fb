// Random serial programs whose paths depend on their data.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace test {

class BranchingProgram {
 public:
  static constexpr std::size_t inputs = 4;
  static constexpr std::size_t outputs = 6;
  static constexpr std::size_t table_size = 7;

  explicit BranchingProgram(std::uint64_t seed);

  /// It reads `x`, updates `state`, which has one element, and writes some of `y`.
  template <class T>
  void run(std::span<const T> x, std::span<const T> table, std::span<T> state,
           std::span<T> y) const {
    Machine<T> machine{{x[0], x[1], x[2], x[3], state[0], 0}, x, table, y};
    machine.run(body_, 0);
    state[0] = machine.r[4];
  }

 private:
  enum class Kind : std::uint8_t {
    // With no guard:
    add,
    subtract,
    multiply,
    scale,
    root,
    select,
    gather,
    count,
    divide,
    branch,
    while_loop,
    // With one, or with an effect:
    minimum,
    choose,
    loop,
    leave,
    finish,
    index,
    pin,
    write
  };

  struct Statement {
    Kind kind;
    std::array<std::size_t, 3> r;
    double constant;
    int trips = 0;
    std::vector<Statement> first;
    std::vector<Statement> second;
  };

  using Block = std::vector<Statement>;
  class Generator;

  enum class Flow : std::uint8_t { onward, out_of_loop, out_of_body };

  template <class T>
  struct Machine {
    using Registers = std::array<T, 6>;
    using Int = codegraph::Like<T, int>;

    Registers r;
    std::span<const T> x;
    std::span<const T> table;
    std::span<T> y;

    Flow run(const Block& block, int trip) {
      for (const Statement& statement : block) {
        if (statement.kind < Kind::minimum) {
          compute(statement, trip);
        } else if (const Flow flow = steer(statement, trip); flow != Flow::onward) {
          return flow;
        }
      }
      return Flow::onward;
    }

    Registers after(const Block& block, const Registers& before, int trip) const {
      Machine copy{before, x, table, y};
      copy.run(block, trip);
      return copy.r;
    }

    /// From 0 to 8, whatever it is given.
    static Int small(const T& number) {
      using std::fabs;
      const T size = fabs(number);
      return static_cast<Int>(codegraph::select(size < 3, 3 * size, T(0)));
    }

    void compute(const Statement& s, int trip) {
      using std::fabs, std::sqrt;
      const T a = r[s.r[1]];
      const T b = r[s.r[2]];
      T& result = r[s.r[0]];
      switch (s.kind) {
        case Kind::add:
          result = a + b;
          break;
        case Kind::subtract:
          result = a - x[static_cast<std::size_t>(trip) % inputs];
          break;
        case Kind::multiply:
          result = a * b;
          break;
        case Kind::scale:
          result = a / 1.5 + s.constant;
          break;
        case Kind::root:
          result = sqrt(fabs(a)) - b;
          break;
        case Kind::select:
          result = codegraph::select(a < b, a, result);
          break;
        case Kind::count:
          result = a + trip;
          break;
        case Kind::gather: {
          const Int index = small(a);
          result = codegraph::select(index < int{table_size}, codegraph::gather(table, index), b);
          break;
        }
        case Kind::divide: {
          const Int divisor = small(a);
          result =
              codegraph::branch(divisor == 0, [&] { return b; }, [&] { return 100 / divisor; });
          break;
        }
        case Kind::branch:
          r = codegraph::branch(
              a < s.constant, [&] { return after(s.first, r, trip); },
              [&] { return after(s.second, r, trip); });
          break;
        default:
          r = std::get<0>(codegraph::while_loop(
              [&](const Registers& now, const Int& done) {
                return (done < s.trips) & (now[s.r[1]] < s.constant + 2);
              },
              [&](const Registers& now, const Int& done) {
                return std::tuple(after(s.first, now, trip), done + 1);
              },
              r, 0));
      }
    }

    Flow steer(const Statement& s, int trip) {
      const T a = r[s.r[1]];
      switch (s.kind) {
        case Kind::minimum:
          r[s.r[0]] = std::min(a, r[s.r[2]]);
          break;
        case Kind::choose:
          return run(a < s.constant ? s.first : s.second, trip);
        case Kind::leave:
          return a > s.constant + 2 ? Flow::out_of_loop : Flow::onward;
        case Kind::finish:
          return a < s.constant - 2 ? Flow::out_of_body : Flow::onward;
        case Kind::index:
          r[s.r[0]] = table[static_cast<std::size_t>(static_cast<int>(small(a))) % table_size];
          break;
        case Kind::pin:
          r[s.r[0]] = a * (1 + codegraph::value(T(small(a)) / 8));
          break;
        case Kind::write:
          y[(s.r[0] + static_cast<std::size_t>(trip)) % outputs] = a;
          break;
        default:
          return repeat(s);
      }
      return Flow::onward;
    }

    Flow repeat(const Statement& s) {
      int trip = 0;
      Flow flow = Flow::onward;
      for (; trip < s.trips && flow == Flow::onward && r[s.r[1]] < 3; ++trip) {
        flow = run(s.first, trip);
        r[s.r[1]] += 0.25;
      }
      r[s.r[0]] += trip;
      return flow == Flow::out_of_body ? flow : Flow::onward;
    }
  };

  Block body_;
};

}  // namespace test
