// gather, branch, while_loop and parallel_for, which need no guards.
#include <numeric>

#include <codegraph/random.hpp>

#include "support/support.hpp"

using Doubles = std::vector<double>;
using Ints = std::vector<int>;

namespace {

/// Runs a batch of a body with an array in and one out, with no guard allowed to fail, and compares
/// it with the same body on plain numbers.
template <class T, class Body>
cg::Function check_construct(Body body, const std::vector<T>& x, std::size_t inputs,
                             std::size_t outputs) {
  const auto [f, actual, expected] = test::run_both_ways(body, x, inputs, outputs);
  test::check_same(actual, expected);
  return f;
}

template <class Span>
using IntFor = cg::Like<typename Span::value_type, int>;

template <class T>
auto collatz_steps(const T& start) {
  const auto step = [](auto n, auto steps) {
    return std::pair(
        cg::branch(n % 2 == 0, [&] { return n / 2; }, [&] { return 3 * n + 1; }), steps + 1);
  };
  return std::get<1>(cg::while_loop([](auto n, auto) { return n != 1; }, step, start, 0));
}

template <class T>
T newton_root(const T& x) {
  using std::fabs;
  return cg::while_loop([&](const T& r) { return fabs(r * r - x) > 1e-9; },
                        [&](const T& r) { return (r + x / r) / 2; }, x);
}

}  // namespace

TEST_CASE("gather reads arguments, constants and computed values") {
  static constexpr std::array<double, 5> constants{2, 3, 5, 7, 11};
  const auto body = [](auto x, auto y) {
    const auto index = static_cast<IntFor<decltype(x)>>(x[0] * 5);
    const std::array computed{x[1] + 1, x[2] * 2, x[3], x[4] - 1, -x[5]};
    y[0] = cg::gather(x.subspan(1), index);
    y[1] = cg::gather(constants, index) + cg::gather(constants, 4 - index);
    y[2] = cg::gather(computed, index);
    y[3] = cg::select(index < 2, cg::gather(x, 2 * index + 3), cg::gather(x, 1));
  };
  check_construct(body, test::random_values(1200, 0, 1), 6, 4);
  CHECK(std::isnan(cg::gather(constants, -1)));
}

TEST_CASE("an index outside its array fails only the instances in which it reaches a result") {
  const auto body = [](auto table, auto at, auto y) {
    y[0] = cg::gather(table, at[0]) + cg::select(at[1] == 0, cg::gather(table, at[1] + 1), 0);
  };
  const Doubles table{1, 2, 4};
  const std::vector<std::int64_t> at{0, 0, -1,         0, 2, 1LL << 40U,
                                     3, 0, 1LL << 32U, 0, 1, -1'000'000'000};
  const auto make = [&](auto how) {
    return how(body, cg::param("table", table), cg::in("at", std::span(at).first(2)),
               cg::out("y", Doubles(1)));
  };
  for (const cg::Function& f : {make([](auto&&... all) { return test::build(all...); }),
                                make([](auto&&... all) { return test::jit(all...); })}) {
    Doubles y(6, -7);
    test::check_error<cg::GuardError>([&] { f.batch(6, table, at, y); },
                                      {"instances 1, 3, 4", "index outside its array"});
    CHECK(y == Doubles{3, -7, 4, -7, -7, 2});
  }
}

TEST_CASE("gathers in many threads read an array as it was before the call") {
  const auto body = [](auto from, auto x) {
    const std::vector before(x.begin(), x.end());
    for (std::size_t at = 0; at < x.size(); ++at) x[at] += cg::gather(before, from[at]);
  };
  Doubles x = test::random_values(3000);
  const Ints from = test::random_values<int>(x.size(), 0, 2999);
  const cg::Function f = test::build(body, cg::in("from", Ints(x.size())), cg::inout("x", x));
  Doubles expected = x;
  body(std::span(from), std::span(expected));
  f(from, x);
  test::check_same(x, expected);
  CHECK(f.report().threads == x.size());
}

TEST_CASE("a sum whose terms are gathered by the running total keeps its order") {
  const auto body = [](auto x, auto y) {
    y[0] = 0;
    for (int step = 0; step < 5000; ++step) y[0] += cg::gather(x, y[0] & 63);
  };
  check_construct(body, test::random_values<int>(64, 1, 100), 64, 1);
}

TEST_CASE("while_loop takes any number of trips, with branches and loops inside it") {
  Ints starts(500);
  std::iota(starts.begin(), starts.end(), 1);
  const auto body = [](auto x, auto y) {
    y[0] = collatz_steps(x[0]);
    y[1] = cg::while_loop([](auto n) { return n < 200; },
                          [](auto n) { return n + 1 + collatz_steps(n); }, x[0]);
  };
  CHECK(check_construct(body, starts, 1, 2).report().branches.empty());
}

TEST_CASE("a side that is not taken does not run, nor a loop after a guard has failed") {
  const auto body = [](auto x, auto y) {
    y[0] = cg::branch(x[0] > 0, [&] { return newton_root(x[0]); }, [] { return -1; });
  };
  check_construct(body, Doubles{-2, 2, -0.5, 9, test::nan, 100}, 1, 1);

  const auto guarded = [](auto x, auto y) {
    if (x[0] < 0) return;
    for (std::size_t at = 0; at < y.size(); ++at)
      y[at] = newton_root(x[0] * static_cast<double>(at + 1));
  };
  Doubles y(200, -1);
  const cg::Function f = test::build(guarded, cg::in("x", Doubles{2}), cg::out("y", Doubles(100)));
  CHECK(test::failed_instances([&] { f.batch(2, Doubles{-3, 1}, y); }) ==
        std::vector<std::size_t>{0});
  CHECK(y[199] == newton_root(100.0));
}

TEST_CASE("loops stay parallel after a guard and a gather, and no later stage enters one in vain") {
  const auto body = [](auto step, auto x, auto y) {
    if (step[0] <= 0) return;
    for (std::size_t at = 0; at < y.size(); ++at) {
      const auto start = cg::gather(x, static_cast<IntFor<decltype(x)>>(x[at]));
      y[at] = cg::while_loop([](auto left) { return left > 0; },
                             [&](auto left) { return left - step[0]; }, start);
    }
    if (y.back() < -100) y[0] = 0;
  };
  const Doubles x = test::random_values(2000, 1, 20);
  Doubles y(x.size());
  Doubles expected = y;
  body(Doubles{1}, std::span(x), std::span(expected));
  const cg::Function f =
      test::build(body, cg::in("step", Doubles{2}), cg::in("x", x), cg::out("y", y));
  f(Doubles{1}, x, y);
  CHECK(test::failed_instances([&] { f(Doubles{-1}, x, y); }).size() == 1);
  test::check_same(y, expected);
  CHECK(f.report().parallelism > 100);
}

TEST_CASE("loops in many threads, and in a longer loop, are written once") {
  const auto many = [](auto x, auto y) {
    for (std::size_t at = 0; at < x.size(); ++at) y[at] = newton_root(x[at]);
  };
  const cg::Report wide =
      check_construct(many, test::random_values(2000, 1, 50), 2000, 2000).report();
  CHECK(wide.threads == 2000);
  CHECK(wide.source_bytes < 20'000);

  const auto sweeps = [](auto x, auto y) {
    std::vector now(x.begin(), x.end());
    for (int sweep = 0; sweep < 6; ++sweep, std::ranges::copy(y, now.begin())) {
      for (std::size_t at = 0; at < x.size(); ++at)
        y[at] = newton_root(now[at] + now[(at + 1) % x.size()]);
    }
  };
  CHECK(check_construct(sweeps, test::random_values(500, 1, 50), 500, 500).report().parallelism >
        100);

  const auto chain = [](auto x, auto y) {
    y[0] = x[0];
    for (int step = 0; step < 1000; ++step) y[0] = newton_root(y[0] + x[0]);
  };
  CHECK(check_construct(chain, test::random_values(40, 1, 50), 1, 1).report().source_bytes <
        20'000);
}

TEST_CASE("a fault inside a loop ends it, and fails the instance") {
  const auto body = [](auto next, auto at) {
    at[0] = cg::while_loop([&](auto now) { return cg::gather(next, now) != now; },
                           [&](auto now) { return cg::gather(next, now); }, at[0]);
  };
  Ints at{0, 3, 1};
  const cg::Function f = test::build(body, cg::param("next", Ints(4)), cg::inout("at", Ints(1)));
  test::check_error<cg::GuardError>([&] { f.batch(3, Ints{1, 2, 2, 9}, at); },
                                    {"instance 1", "index outside"});
  CHECK(at == Ints{2, 3, 2});

  const auto after_a_fault = [&](auto next, auto start) {
    if (cg::gather(next, start[0]) >= 0) body(next, start);
  };
  test::check_error(
      [&] { cg::trace(after_a_fault, cg::param("next", Ints(4)), cg::inout("at", Ints{9})); },
      {"in the example", "index outside"});
}

TEST_CASE("a construct with a guard inside is ordinary code, which jit learns") {
  const auto body = [](auto x, auto y) {
    const auto checked = [&] {
      if (x[0] < 0) throw std::domain_error("not for this side");
      return cg::while_loop([](auto n) { return n < 10; },
                            [](auto n) { return n < 5 ? n + 3 : n + 1; }, x[0]);
    };
    y[0] = cg::branch(x[0] >= 0, checked, [&] { return -x[0]; });
  };
  const cg::Function f = test::jit(body, cg::in("x", Doubles{-1}), cg::out("y", Doubles(1)));
  Doubles y(4);
  f.batch(4, Doubles{0.5, -4, 7.25, 12}, y);
  CHECK(y == Doubles{10.5, 4, 10.25, 12});
  CHECK(f.report().host_instances == 0);
}

TEST_CASE("a value that leaves a construct by the side is an error") {
  const auto trace = [](auto body) { cg::trace(body, cg::inout("x", Doubles(4))); };
  const std::initializer_list<std::string> message{"computed inside", "used outside"};
  test::check_error(
      [&] {
        trace([](auto x) {
          x[0] = cg::branch(x[0] < 0, [&] { return x[1] = x[2] + 1; }, [] { return 0; });
        });
      },
      message);
  test::check_error(
      [&] {
        trace([](auto x) { cg::parallel_for(3, [&](cg::Int i) { x[3] += cg::gather(x, i); }); });
      },
      message);
}

TEST_CASE("parallel_for traces its body once") {
  constexpr int n = 24;
  int runs = 0;
  const auto product = [&](auto x, auto y) {
    using Index = IntFor<decltype(x)>;
    cg::parallel_for(n * n, [&](Index at) {
      ++runs;
      typename decltype(y)::value_type sum = at;
      for (int k = 0; k < n; ++k)
        sum += cg::gather(x, at / n * n + k) * cg::gather(x, k * n + at % n);
      cg::scatter(y, at, sum);
      cg::scatter(
          y, at,
          cg::branch(
              sum < at, [&] { return -cg::gather(y, at); }, [&] { return newton_root(sum); }));
    });
  };
  const cg::Function f =
      check_construct(product, test::random_values(std::size_t{n} * n), n * n, n * n);
  CHECK(runs == n * n + 1);
  CHECK(f.report().threads == n * n);
}

TEST_CASE("parallel_for nests, and gives what a serial loop does whatever its body reads") {
  const auto body = [](auto x, auto y) {
    using Index = IntFor<decltype(x)>;
    std::vector<typename decltype(y)::value_type> turned(12, 1);
    cg::parallel_for(3, [&](Index row) {
      cg::parallel_for(4, [&](Index column) {
        cg::scatter(turned, column * 3 + row, cg::gather(x, row * 4 + column) + turned[0]);
      });
    });
    cg::parallel_for(11, [&](Index at) {
      cg::scatter(turned, at + 1, cg::gather(turned, at) + cg::gather(turned, at + 1));
    });
    cg::parallel_for(
        12, [&](Index at) { cg::scatter(turned, at, cg::gather(turned, at) * turned[5]); });
    cg::parallel_for(
        12, [&](Index at) { cg::scatter(y, at, at % 3 == 0 ? cg::gather(turned, at) : x[0]); });
    cg::parallel_for(
        11, [&](Index at) { cg::scatter(y, at + 1, cg::gather(y, at) + cg::gather(y, at + 1)); });
    cg::parallel_for(12, [&](Index at) {
      cg::scatter(y, at, cg::gather(std::array{y[0], y[1]}, at % 2) + cg::gather(y, at));
    });
    y[2] = 1;
    cg::parallel_for(6, [&](Index at) { cg::scatter(y, at, y[2] + cg::gather(y, at)); });
  };
  check_construct(body, test::random_values(36), 12, 12);
}

TEST_CASE("parallel_for is refused if two iterations can write one element") {
  const auto trace = [](auto iteration) {
    const auto body = [&](auto to, auto y) {
      cg::parallel_for(8, [&](cg::Int i) { iteration(to, y, i); });
    };
    cg::trace(body, cg::in("to", Ints{0, 1, 2, 3, 4, 5, 6, 7}), cg::out("y", Doubles(8)));
  };
  test::check_error([&] { trace([](auto, auto y, auto i) { cg::scatter(y, i % 5, 1); }); },
                    {"iterations 0 and 5", "element 0 of 'y'"});
  test::check_error(
      [&] { trace([](auto, auto y, auto i) { cg::scatter(y, i < 7 ? i : i - 1, 1); }); },
      {"iterations 6 and 7", "element 6"});
  test::check_error(
      [&] { trace([](auto to, auto y, auto i) { cg::scatter(y, cg::gather(to, i), 1); }); },
      {"depends on the data"});
  test::check_error(
      [&] {
        trace([](auto, auto y, auto i) {
          cg::parallel_for(2, [&](cg::Int) { cg::scatter(y, i, 1); });
        });
      },
      {"an inner one"});
  test::check_error([&] { trace([](auto, auto y, auto i) { cg::scatter(y, i - 1, 1); }); },
                    {"index -1", "'y' has 8"});
}

TEST_CASE("arrays of integers and of truth values are arguments, and instances know their places") {
  const auto body = [](auto flags, auto words, auto odd) {
    words[0] = cg::select(flags[0], rotl(words[0], 9) ^ cg::instance_index(),
                          popcount(words[0]) + 100 * countl_zero(words[0]) + countr_zero(words[0]));
    odd[0] = flags[0] ^ (cg::instance_index() % 2 == 1);
  };
  constexpr std::size_t count = 100;
  std::array<bool, count> flags{};
  std::array<bool, count> odd{};
  std::vector<std::uint64_t> words = test::random_values<std::uint64_t>(count, 0, 1e18);
  words[1] = 0;
  std::vector<std::uint64_t> expected = words;
  for (std::size_t at = 0; at < count; ++at) {
    flags[at] = at % 3 == 0;
    const std::uint64_t word = words[at];
    expected[at] =
        flags[at] ? std::rotl(word, 9) ^ at
                  : std::popcount(word) + 100 * std::countl_zero(word) + std::countr_zero(word);
  }
  test::build(body, cg::in("flags", std::array{true}),
              cg::inout("words", std::span(words).first(1)), cg::out("odd", std::array{true}))
      .batch(count, flags, words, odd);
  CHECK(words == expected);
  for (std::size_t at = 0; at < count; ++at) CHECK(odd[at] == (flags[at] != (at % 2 == 1)));
}

TEST_CASE("Philox gives the vectors that Random123 publishes") {
  using Words = std::vector<std::uint32_t>;
  const auto body = [](auto x, auto y) {
    std::ranges::copy(cg::philox(std::array{x[0], x[1], x[2], x[3]}, std::array{x[4], x[5]}),
                      y.begin());
  };
  Words x(6, 0);
  x.insert(x.end(), 6, 0xFFFFFFFF);
  x.insert(x.end(), {0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0});
  Words y(12);
  check_construct(body, x, 6, 4).batch(3, x, y);
  CHECK(y == Words{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8, 0x408F276D, 0x41C83B0E,
                   0xA20BC7C6, 0x6D5451FD, 0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1});
}

TEST_CASE_TEMPLATE("each instance draws from a stream of its own", T, float, double) {
  const auto body = [](auto seed, auto y) {
    cg::Philox<cg::Real<T>> random(seed, cg::instance_index());
    y[0] = random.uniform();
    y[1] = random.normal();
    y[2] = random.normal();
  };
  constexpr std::size_t count = 20'000;
  std::vector<T> y(3 * count);
  test::build(body, cg::param("seed", std::uint64_t{0}), cg::out("y", std::vector<T>(3)))
      .batch(count, 1ULL << 40U, y);
  cg::Philox<T> last(1ULL << 40U, count - 1);
  CHECK(y[y.size() - 3] == last.uniform());
  CHECK(y[y.size() - 2] == doctest::Approx(last.normal()).epsilon(1e-4));

  const auto mean = [&](auto term) {
    double sum = 0;
    for (std::size_t at = 0; at < y.size(); at += 3) sum += term(y[at], y[at + 1], y[at + 2]);
    return sum / count;
  };
  CHECK(mean([](T u, T, T) { return u * (1 - u) > 0; }) == 1);
  CHECK(std::abs(mean([](T u, T, T) { return u; }) - 0.5) < 0.01);
  CHECK(std::abs(mean([](T, T a, T b) { return a + b + a * b; })) < 0.05);
  CHECK(std::abs(mean([](T, T a, T b) { return a * a + b * b; }) - 2) < 0.06);
}

TEST_CASE("a loop that draws from a generator outside it gets a new number in each trip") {
  const auto body = [](auto x, auto y) {
    cg::Philox<typename decltype(x)::value_type> random(1, 2);
    y[0] = cg::while_loop([](auto sum) { return sum < 3; },
                          [&](auto sum) { return sum + random.uniform(); }, x[0]);
  };
  const Doubles x{0, 1, 2.5};
  Doubles y(3);
  test::jit(body, cg::in("x", Doubles{0}), cg::out("y", Doubles(1))).batch(3, x, y);
  Doubles expected(3);
  for (std::size_t at = 0; at < 3; ++at) body(std::span(&x[at], 1), std::span(&expected[at], 1));
  CHECK(y == expected);
}
