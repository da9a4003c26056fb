// jit takes in the paths that it meets.
#include <algorithm>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>

#include "support/learned.hpp"
#include "workloads/branching.hpp"
#include "workloads/instances.hpp"

using Doubles = std::vector<double>;
using test::count_halvings;
using test::Learned;

TEST_CASE("a formula's paths merge into a short one") {
  const Learned roots([](auto c, auto y) { workloads::quadratic_roots(c.data(), y.data()); },
                      {1, 0, -1}, 2);
  CHECK(roots.run(test::random_values(3000, -2, 2)) == 0);
  CHECK(roots.f.report().paths == 5);
  CHECK(roots.f.report().recompilations == 1);
  CHECK(roots.f.graph().operations() < 40);
  CHECK(roots.run({1, -2, 1, test::nan, 1, 1, 0, 0, 0, test::infinity, 1, -1}) == 0);
}

TEST_CASE("a loop that the data ends becomes a loop") {
  const Learned escape([](auto c, auto y) { y[0] = workloads::escape_time(c[0], c[1], 100); },
                       {0.5, 0.5});
  CHECK(escape.run(test::random_values(40'000, -1.5, 1.5)) == 0);
  CHECK(escape.f.report().paths > 70);
  CHECK(escape.f.graph().operations() < 80);
  CHECK(escape.has_a_loop());
  CHECK(test::compile(escape.f.graph()).report().kernels == 1);

  const Learned kepler([](auto x, auto y) { y[0] = workloads::eccentric_anomaly(6 * x[0], x[1]); },
                       {0.1, 0.1});
  CHECK(kepler.run(test::random_values(4000, 0, 0.9), 1e-10) <= 2);
  CHECK(kepler.has_a_loop());
}

TEST_CASE("an exit that was not seen is not guessed") {
  Doubles examples;
  for (int steps = 0; steps < 30; ++steps) {
    if (steps != 7) examples.push_back(std::ldexp(0.75, steps));
  }
  const cg::Graph graph = cg::trace({.examples = examples.size()}, count_halvings,
                                    cg::in("x", examples), cg::out("y", Doubles(examples.size())));
  CHECK(graph.arguments()[0].size == 1);
  CHECK(graph.operations() < 50);
  Doubles y(5);
  const Doubles x{64, 128, 256, 0x1p30, test::infinity};
  CHECK(test::failed_instances([&] { test::compile(graph).batch(5, x, y); }) ==
        std::vector<std::size_t>{1, 3, 4});
  CHECK(y == Doubles{7, 0, 9, 0, 0});
}

TEST_CASE("loops with two exits, older values, and code after them are learned") {
  const Learned secant(
      [](auto x, auto y) {
        auto before = x[0];
        auto now = x[0] + 1;
        for (int step = 0; step < 40; ++step) {
          const auto rise = now * now - before * before;
          if (fabs(rise) < 1e-9) break;
          const auto next = now - (now * now - x[1]) * (now - before) / rise;
          before = std::exchange(now, next);
          if (now > 20) return;
        }
        y[0] = now > 2 ? now - before : sqrt(now);
      },
      {1, 2});
  CHECK(secant.run(test::random_values(4000, 0.1, 90)) == 0);
  CHECK(secant.has_a_loop());
  CHECK(secant.f.graph().operations() < 250);
  CHECK(secant.f.graph().arguments()[1].role == cg::Role::inout);
  CHECK(secant.f.arguments()[1].role == cg::Role::out);
}

TEST_CASE("a search of an array, and one loop after another, are learned") {
  const Learned search(
      [](auto x, auto y) {
        std::size_t at = 2;
        while (at < x.size() && x[at] / 2 < x[0]) ++at;
        count_halvings(std::array{x[1] * 1e4}, y);
        y[0] += x[at - 1] * static_cast<double>(at);
      },
      test::random_values(20, 0, 1));
  CHECK(search.run(test::random_values(40'000, 0, 1)) == 0);
  CHECK(search.f.report().paths > 50);
  CHECK(search.f.graph().operations() < 200);
}

TEST_CASE("a conversion to an index is learned as a look-up") {
  const Learned table(
      [](auto x, auto y) { y[0] = workloads::interpolate(x.data() + 1, 200, x[0]); },
      test::random_values(201, 0, 1));
  CHECK(table.run(test::random_values(std::size_t{201} * 3000, 0, 1)) == 0);
  CHECK(table.f.report().paths == 199);
  CHECK(table.f.graph().operations() < 40);
}

TEST_CASE("a loop whose count is a conversion shares its trips among the counts") {
  const Learned substeps(
      [](auto x, auto y) {
        const int steps = static_cast<int>(100 * x[0]) + 1;
        y[0] = x[1];
        for (int step = 0; step < steps; ++step) y[0] -= y[0] * y[0] / steps;
      },
      {0.5, 0.5});
  CHECK(substeps.run(test::random_values(6000, 0, 1)) == 0);
  CHECK(substeps.f.report().paths == 100);
  CHECK(substeps.f.graph().operations() < 1200);
}

TEST_CASE("independent branches share their code, and so does what follows them") {
  const Learned bends(
      [](auto x, auto y) {
        std::ranges::copy(x.first(3), y.begin());
        for (std::size_t at = 0; at < x.size(); ++at)
          y[at % 3] += x[at] < 0 ? x[at] * x[at] : -x[at];
        workloads::lorenz(y.data(), x[0] / 1000, 100);
      },
      test::random_values(8), 3);
  const std::size_t one_path = bends.f.graph().operations();
  CHECK(bends.run(test::random_values(40'000)) == 0);
  CHECK(bends.f.report().paths == 256);
  CHECK(bends.f.graph().operations() < one_path + 100);
  CHECK(bends.f.report().source_bytes < 30'000);
}

TEST_CASE("single calls learn too") {
  const Learned halvings(count_halvings, {1});
  CHECK(halvings.run({3}) == 0);
  CHECK(halvings.f.report().recompilations == 1);
}

TEST_CASE("an instance that has passed is not updated again while others are learned") {
  const auto body = [](auto x) {
    using T = decltype(x)::value_type;
    for (auto& value : x) value = (x.back() < 0 ? value - 1 : 2 * value) + T(cg::instance_index());
  };
  for (const std::size_t size : {2, 300}) {
    const cg::Function f = test::jit(body, cg::inout("x", Doubles(size, 1)));
    constexpr std::size_t count = 100;
    Doubles x = test::random_values(count * size);
    Doubles expected = x;
    for (std::size_t at = 0; at < x.size(); ++at) {
      const std::size_t instance = at / size;
      expected[at] = (x[(instance + 1) * size - 1] < 0 ? x[at] - 1 : 2 * x[at]) +
                     static_cast<double>(instance);
    }
    f.batch(count, x);
    test::check_same(x, expected);
    CHECK(f.report().host_instances == 0);
  }
}

TEST_CASE("a branch on a parameter leaves a large trace parallel") {
  const auto body = [](auto k, auto x, auto y) {
    const bool smooths = k > 0;
    for (std::size_t at = 1; at + 1 < x.size(); ++at)
      y[at] = smooths ? (x[at - 1] + x[at + 1]) * k : x[at] - k;
  };
  const Doubles x = test::random_values(20'000);
  const cg::Function f = test::jit(body, cg::param("k", 1.0), cg::in("x", x), cg::out("y", x));
  for (const double k : {-1.0, 2.0}) {
    Doubles y(x.size());
    Doubles expected = y;
    f(k, x, y);
    body(k, std::span(x), std::span(expected));
    test::check_same(y, expected);
    CHECK(f.report().host_instances == 0);
    CHECK(f.report().threads >= x.size() - 2);
  }
}

TEST_CASE("what cannot be learned runs on the host, and the report says where and why") {
  const auto sort_values = [](auto x, auto y) {
    std::sort(y.begin(), std::ranges::copy(x, y.begin()).out);
  };
  const Learned sort(sort_values, test::random_values(25), 25);
  CHECK(sort.run(test::random_values(50'000)) == 2000);
  CHECK(sort.run(test::random_values(500)) == 20);
  const cg::Report report = sort.f.report();
  CHECK(report.recompilations == 0);
  CHECK(sort.has_note("each of 1024 instances took a path of its own"));
  std::size_t failures = 0;
  for (const cg::Branch& branch : report.branches) failures += branch.failures;
  CHECK(failures == 2020);
  CHECK(test::contains(report.branches.front().location, "learning.cpp:"));
  CHECK(test::contains(report.branches.front().location, "/bits/"));
}

TEST_CASE("the report names each branch, how often it failed, and what to write") {
  constexpr int first_line = __LINE__ + 2;
  const auto body = [](auto x, auto y) {
    y[0] = x[0] < 0 ? x[0] : x[0] + 1;
    y[0] += static_cast<int>(x[1]);
    y[0] = std::max(y[0], x[0] - 100);
  };
  const cg::Function f =
      test::jit_without_learning(body, cg::in("x", Doubles{1, 1}), cg::out("y", Doubles(1)));
  Doubles y(4);
  f.batch(4, Doubles{-1, 1, 1, 2, 1, 3, 1, 1}, y);
  f.batch(4, Doubles{1, 1, 1, 2, 1, 1, 1, 1}, y);
  const cg::Report report = f.report();
  REQUIRE(report.branches.size() == 3);
  const auto check = [&](std::size_t at, int line, std::size_t failures, std::size_t on_host,
                         const char* advice) {
    CHECK(test::contains(report.branches[at].location,
                         "learning.cpp:" + std::to_string(first_line + line)));
    CHECK(report.branches[at].failures == failures);
    CHECK(report.branches[at].host_instances == on_host);
    CHECK(test::contains(report.branches[at].advice, advice));
  };
  check(0, 1, 3, 1, "cg::gather");
  check(1, 0, 1, 0, "cg::select");
  check(2, 2, 0, 0, "min and max unqualified");
  std::ostringstream text;
  text << report;
  CHECK(test::contains(text.str(), "has failed 3 times, and sent 1 of the last call to the host"));
}

TEST_CASE("many instances on the host share the cores, and the earliest exception wins") {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const auto body = [&](auto x, auto y) {
    y[0] = x[0];
    if (x[0] == 0) return;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    if (cg::instance_index() % 100 == 99)
      throw std::domain_error("at " + std::to_string(cg::value(cg::instance_index())));
  };
  const test::Variable cores("OMP_NUM_THREADS", "3");
  const cg::Function f =
      test::jit_without_learning(body, cg::in("x", Doubles{0}), cg::out("y", Doubles(1)));
  Doubles y(400);
  test::check_error<std::domain_error>([&] { f.batch(400, Doubles(400, 1), y); }, {"at 99"});
  CHECK(std::ranges::count(y, 1) == 396);
  CHECK((threads.size() > 1) == (test::backend() != "serial"));
}

TEST_CASE("8 threads learn at once") {
  const Learned halvings(count_halvings, {1});
  std::vector<Doubles> batches(8);
  for (std::size_t at = 0; at < batches.size(); ++at)
    batches[at] = test::random_values(200, 0, at % 2 == 0 ? 100 : 5000);
  std::vector<Doubles> results(batches.size(), Doubles(200));
  std::vector<std::jthread> threads;
  threads.reserve(batches.size());
  for (std::size_t at = 0; at < batches.size(); ++at) {
    threads.emplace_back([&, at] { halvings.f.batch(200, batches[at], results[at]); });
  }
  threads.clear();
  for (std::size_t at = 0; at < batches.size(); ++at)
    test::check_same(results[at], halvings.serial(batches[at]));
}

TEST_CASE("examples must divide into instances, and a program has no graph") {
  const auto trace = [](std::size_t examples) {
    cg::trace({.examples = examples}, count_halvings, cg::in("x", Doubles(3)),
              cg::out("y", Doubles(3)));
  };
  test::check_error([&] { trace(2); }, {"'x' has 3 elements", "2 examples"});
  test::check_error([&] { trace(0); }, {"examples is 0"});
  const cg::Graph graph =
      cg::trace(count_halvings, cg::in("x", Doubles(1)), cg::out("y", Doubles(1)));
  CHECK(cg::compile(graph, {.backend = "interpreter"}).graph().operations() == graph.operations());
  test::check_error([&] { cg::compile(cg::lower(graph), {.backend = "interpreter"}).graph(); },
                    {"no graph"});
}

TEST_CASE("instances on a device are learned from, and few are finished on the host" *
          doctest::test_suite("devices")) {
  const auto body = [](auto x) { x[1] = x[0] < 0 ? x[1] - x[0] : x[1] + 1; };
  constexpr std::size_t count = 100'000;
  for (const std::size_t every : {2, 30'000}) {
    Doubles x = test::random_values(2 * count, 0, 1);
    for (std::size_t at = 0; at < count; at += every) x[2 * at] = -1;
    Doubles expected = x;
    for (std::size_t at = 0; at < count; ++at) body(&expected[2 * at]);
    for (const std::size_t recompilations : {0, 1}) {
      const cg::Function f = cg::jit({.backend = test::backend(), .recompilations = recompilations},
                                     body, cg::inout("x", Doubles{1, 1}));
      const auto together = cg::to_device(test::backend(), x);
      f.batch(count, together);
      test::check_same(together.to_host(), expected);
      CHECK(f.report().host_instances == (recompilations > 0 ? 0 : (count + every - 1) / every));
      const auto planes = cg::to_device(test::backend(), test::transposed(x, count));
      f.batch(count, cg::planar(planes));
      test::check_same(planes.to_host(), test::transposed(expected, count));
    }
  }
}
