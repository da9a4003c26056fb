// Plain `if`s and `while`s in users' functions.
#include "skeletons/common.hpp"

namespace {

constexpr auto piecewise = [](auto x) {
  if (x > 100) return x - 100;
  if (x > 0) return x * x;
  return -2 * x;
};

constexpr auto greater = [](auto a, auto b) { return a > b ? a : b; };

template <class F>
std::vector<double> mapped(const std::vector<double>& x, F function) {
  return test::tabulate<double>(x.size(), [&](std::size_t i) { return function(x[i]); });
}

}  // namespace

TEST_CASE("a map compiles the paths of a sample, and learns one that is rare") {
  const cg::Map map(piecewise, test::options());
  auto x = test::random_values(20'000);
  cg::Vector<double> y(x.size());
  map(y, x);
  test::check_same(y.to_host(), mapped(x, piecewise));
  CHECK(map.report().paths == 2);
  CHECK(map.report().recompilations == 0);

  // In place, the elements that passed the first time must not run again.
  x[12'345] = 150;
  y = x;
  map(y, y);
  test::check_same(y.to_host(), mapped(x, piecewise));
  const cg::Report report = map.report();
  CHECK(report.paths == 3);
  CHECK(report.recompilations == 1);
  REQUIRE_FALSE(report.branches.empty());
  CHECK(test::contains(report.branches.front().location, "branches.cpp"));
  test::check_ran_in_kernels(map);
}

TEST_CASE("what is not learned runs on the host, and the report says so") {
  const cg::Options unlearning{.backend = test::backend(), .recompilations = 0};
  const cg::Map map(piecewise, unlearning);
  for (const std::size_t n : {50, 5000}) {
    auto x = test::random_values(n);
    x[0] = 0.5;
    cg::Vector<double> y = x;
    map(y, y);
    test::check_same(y.to_host(), mapped(x, piecewise));
    CHECK(map.report().host_instances ==
          std::size_t(std::ranges::count_if(x, [](double a) { return a <= 0; })));
  }
  CHECK(test::contains(map.report().notes.back(), "learns no more paths"));

  const auto capped = [](auto a, auto b) { return a + b > 1e9 ? a * 0 : a + b; };
  const auto magnitude = [](auto a) { return a < 0 ? -a : a; };
  const cg::MapScan running(magnitude, capped, unlearning);
  const auto x = test::random_values(5000);
  cg::Vector<double> y = x;
  running.exclusive(y, y, 1.0);
  auto expected = test::tree_prefixes<double>(mapped(x, magnitude), 1.0, test::plus);
  expected.pop_back();
  test::check_same(y.to_host(), expected);
  CHECK(running.report().host_instances == x.size());
}

TEST_CASE("a reduction learns the paths of both its functions") {
  const cg::MapReduce largest(piecewise, greater, test::options());
  std::vector<double> x(30'000, 0.5);
  CHECK(largest(x) == 0.25);
  x[20'001] = -7;
  x[29'999] = 101;
  CHECK(largest(x) == 14);
  test::check_ran_in_kernels(largest);
}

TEST_CASE("a path that only long prefixes take is learned from a run on the host") {
  const cg::Scan saturating(
      [](auto a, auto b) { return a + b > 20'000 ? decltype(a)(20'000) : a + b; }, test::options());
  const auto expected = test::tabulate<int>(
      25'000, [](std::size_t i) { return std::min<std::size_t>(i + 1, 20'000); });
  for (const std::size_t on_host : {25'000, 0}) {
    cg::Vector<int> x(25'000, 1);
    saturating(x, x);
    CHECK(x.to_host() == expected);
    CHECK(saturating.report().host_instances == on_host);
  }
}

TEST_CASE("a function that combines may loop, and is given no operands but real ones") {
  const auto gcd = [](auto a, auto b) {
    // It would never end for 0.
    return std::get<0>(cg::while_loop(
        [](auto x, auto y) { return x != y; },
        [](auto x, auto y) { return std::tuple(min(x, y), max(x, y) - min(x, y)); }, a, b));
  };
  const cg::Reduce total(gcd, test::options());
  const cg::Scan running(gcd, test::options());
  for (const std::size_t n : {1, 6, 131, 5001}) {
    std::vector<int> x = test::tabulate<int>(n, [](std::size_t i) { return 30 * (i % 7 + 1); });
    x.back() = 42;
    std::vector<int> expected(n);
    std::inclusive_scan(x.begin(), x.end(), expected.begin(),
                        [](int a, int b) { return std::gcd(a, b); });
    CHECK(total(x) == expected.back());
    running(x, x);
    CHECK(x == expected);
  }
}

TEST_CASE("a fault fails its own point, and an exception passes through") {
  const cg::MapArray pick([](auto table, auto place) { return table[place]; }, test::options());
  const cg::Vector<int> table{10, 20, 30};
  std::vector<int> picked(4, -1);
  CHECK(test::failed_instances([&] { pick(picked, table, std::array{2, 3, 0, -1}); }) ==
        std::vector<std::size_t>{1, 3});
  CHECK(picked == std::vector{30, -1, 10, -1});
  test::check_error<cg::GuardError>([&] { pick(picked, cg::Vector<int>(), picked); },
                                    {"outside its array"});

  const cg::MapReduce quotients([](auto a) { return 100 / a; }, test::plus, test::options());
  CHECK(quotients(table) == 18);
  test::check_error<cg::GuardError>([&] { quotients(std::array{1, 2, 0, 4}); },
                                    {"division by zero", "instance 2"});

  const cg::Map root(
      [](auto x) {
        if (x < 0) throw std::domain_error("a negative number");
        return sqrt(x);
      },
      test::options());
  cg::Vector<double> x{4, -1, 9};
  test::check_error<std::domain_error>([&] { root(x, x); }, {"a negative number"});
  CHECK(x == cg::Vector<double>{2, -1, 3});
}
