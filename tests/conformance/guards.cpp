// What happens when an instance leaves the path that was traced.
#include <stdexcept>

#include "support/support.hpp"
#include "workloads/branching.hpp"

using Doubles = std::vector<double>;

namespace {

constexpr int branch_line = __LINE__ + 1;
const auto bent = [](auto x, auto y) { y[0] = x[0] > 0 ? x[0] : -2 * x[0]; };

}  // namespace

TEST_CASE("jit answers on a path that it did not trace") {
  Doubles y{0};
  const cg::Function f = test::jit_without_learning(bent, cg::in("x", Doubles{1}), cg::out("y", y));
  f(Doubles{-3}, y);
  CHECK(y[0] == 6);
  CHECK(f.report().host_instances == 1);
  f(Doubles{5}, y);
  CHECK(y[0] == 5);
  CHECK(f.report().host_instances == 0);
}

TEST_CASE("compile throws there, names the line, and leaves the output alone") {
  Doubles y{9};
  const cg::Function f = test::build(bent, cg::in("x", Doubles{1}), cg::out("y", y));
  test::check_error<cg::GuardError>([&] { f(Doubles{-3}, y); },
                                    {"instance 0", "guards.cpp:" + std::to_string(branch_line)});
  CHECK(y[0] == 9);
}

TEST_CASE("a batch completes its passing instances, and commits nothing of the others") {
  // Small instances run as one thread. In large ones the guard is one thread among many.
  for (const std::size_t size : {1, 4, 700}) {
    const auto body = [](auto x, auto y) {
      for (std::size_t i = 0; i < x.size(); ++i) {
        y[i] = x[i] * 2;
        x[i] = x[i] < 5 ? x[i] + 1 : x[i] - 1;
      }
    };
    const cg::Function f =
        test::build(body, cg::inout("x", Doubles(size)), cg::out("y", Doubles(size)));
    constexpr std::size_t count = 150;
    const std::vector<std::size_t> failing{0, 17, 18, count - 1};
    Doubles x = test::random_values(count * size);
    for (const std::size_t instance : failing) x[instance * size + instance % size] = 8;
    Doubles y(x.size(), -7);
    Doubles expected_x = x;
    Doubles expected_y = y;
    for (std::size_t instance = 0; instance < count; ++instance) {
      if (std::ranges::count(failing, instance) > 0) continue;
      body(std::span(&expected_x[instance * size], size), &expected_y[instance * size]);
    }
    CHECK(test::failed_instances([&] { f.batch(count, x, y); }) == failing);
    test::check_same(x, expected_x);
    test::check_same(y, expected_y);
  }
}

TEST_CASE("a guard late in a loop holds back the stores of earlier trips") {
  const auto body = [](auto x, auto path) {
    auto value = x[0];
    for (auto& point : path) {
      point = value = value * 1.01;
      if (value > 1e6) return;
    }
  };
  Doubles path(2000, -1);
  const cg::Function f = test::build(body, cg::in("x", Doubles{1}), cg::out("path", Doubles(1000)));
  CHECK(test::failed_instances([&] { f.batch(2, Doubles{100, 1}, path); }) ==
        std::vector<std::size_t>{0});
  CHECK(std::count(path.begin(), path.end(), -1) == 1000);
  CHECK(path[1000] == 1.01);
}

TEST_CASE("value guards the very bits, and a cast to int only the integer") {
  const auto copy = [](auto x, auto y) { y[0] = cg::value(x[0]); };
  Doubles y(4);
  const Doubles x{0.0, -0.0, test::nan, 1.5};
  for (std::size_t traced = 0; traced < x.size(); ++traced) {
    const cg::Function f =
        test::jit_without_learning(copy, cg::in("x", Doubles{x[traced]}), cg::out("y", Doubles(1)));
    f.batch(4, x, y);
    test::check_same(y, x);
    CHECK(f.report().host_instances == 3);
  }

  const Doubles table{0, 10, 30, 70, 150};
  const auto look_up = [](auto values, auto at, auto out) {
    out[0] = workloads::interpolate(values.data(), 5, at[0]);
  };
  const cg::Function f = test::jit_without_learning(
      look_up, cg::param("table", table), cg::in("x", Doubles{0.3}), cg::out("y", Doubles(1)));
  f.batch(4, table, Doubles{0.25, 0.375, 0.5, 0.875}, y);
  CHECK(y == Doubles{10, 20, 30, 110});
  CHECK(f.report().host_instances == 2);
}

TEST_CASE("a branch on a parameter is guarded too") {
  const auto body = [](auto k, auto x) { x[0] = k * k > 1 ? x[0] * k : x[0] + k; };
  Doubles x{3, 4};
  const cg::Function f = test::jit(body, cg::param("k", 2.0), cg::inout("x", Doubles(1)));
  f.batch(2, 0.5, x);
  CHECK(x == Doubles{3.5, 4.5});
}

TEST_CASE("a division by zero fails the instances in which it reaches an output") {
  using Ints = std::vector<int>;
  const auto body = [](auto x, auto y) { y[0] = x[0] / x[1] + 1; };
  const auto arguments = [&](auto make) {
    return make(body, cg::in("x", Ints{1, 1}), cg::out("y", Ints(1)));
  };
  for (const cg::Function& f : {arguments([](auto&&... all) { return test::build(all...); }),
                                arguments([](auto&&... all) { return test::jit(all...); })}) {
    Ints y(3, -1);
    test::check_error<cg::GuardError>([&] { f.batch(3, Ints{6, 2, 6, 0, 6, 3}, y); },
                                      {"instance 1", "division by zero"});
    CHECK(y == Ints{4, -1, 3});
  }
}

TEST_CASE("the body's exceptions pass through, once the other instances are done") {
  const auto body = [](auto x, auto y) {
    if (x[0] < -10) throw std::domain_error("far too small");
    bent(x, y);
  };
  Doubles y(3);
  const cg::Function f = test::jit(body, cg::in("x", Doubles{1}), cg::out("y", Doubles(1)));
  test::check_error<std::domain_error>([&] { f.batch(3, Doubles{-20, -1, 4}, y); },
                                       {"far too small"});
  CHECK(y == Doubles{0, 2, 4});
}

TEST_CASE("branching workloads are right for every input") {
  constexpr std::size_t count = 500;
  const Doubles c = test::random_values(3 * count, -2, 2);
  const auto body = [](auto in, auto out) {
    workloads::quadratic_roots(in.data(), out.data());
    out[2] = workloads::escape_time(in[0], in[1], 50);
  };
  Doubles expected(c.size());
  for (std::size_t at = 0; at < c.size(); at += 3)
    body(std::span(&c[at], 3), std::span(&expected[at], 3));
  Doubles y(c.size());
  const cg::Function f = test::jit_without_learning(body, cg::in("c", Doubles{0.1, 0.2, -1}),
                                                    cg::out("y", Doubles(3)));
  f.batch(count, c, y);
  test::check_same(y, expected);
  CHECK(f.report().host_instances > 0);
  CHECK(f.report().host_instances < count);
}
