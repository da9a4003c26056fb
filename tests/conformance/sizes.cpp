// Very long, very wide and empty programs.
#include <fmt/format.h>
#include <pthread.h>

#include <fstream>
#include <functional>

#include <codegraph/ir/graph_data.hpp>

#include "support/support.hpp"

using Doubles = std::vector<double>;

namespace {

void on_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{256} * 1024);
  const auto run = [](void* task) -> void* {
    (*static_cast<std::function<void()>*>(task))();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

std::size_t available_memory() {
  std::ifstream info("/proc/meminfo");
  std::string word;
  while (info >> word && word != "MemAvailable:") continue;
  std::size_t kibibytes = 0;
  info >> kibibytes;
  return kibibytes * 1024;
}

const auto increment = [](auto x) {
  for (auto& element : x) element += 1;
};

}  // namespace

TEST_CASE("a million dependent operations need little stack, and little code") {
  Doubles x{0};
  std::size_t source_bytes = 0;
  on_small_stack([&] {
    const auto body = [](auto state) {
      for (int i = 0; i < 1'000'000; ++i) state[0] = state[0] + 1;
    };
    const cg::Function f = test::compile(test::reloaded(cg::trace(body, cg::inout("x", x))));
    f(x);
    source_bytes = f.report().source_bytes;
  });
  CHECK(x[0] == 1e6);
  CHECK(source_bytes < 8000);
}

TEST_CASE("a thousand threads and a million have sources of about one size") {
  std::vector<double> sizes;
  for (const std::size_t threads : {1000, 1'000'000}) {
    Doubles x = test::random_values(threads);
    Doubles expected = x;
    increment(std::span(expected));
    const cg::Function f = test::build(increment, cg::inout("x", x));
    f(x);
    test::check_same(x, expected);
    CHECK(f.report().threads == threads);
    CHECK(f.report().table_bytes == 0);
    sizes.push_back(static_cast<double>(f.report().source_bytes));
  }
  CHECK(std::abs(sizes[1] - sizes[0]) < 1500);
}

TEST_CASE("5,000 separate arrays can be summed") {
  using namespace cg::detail;
  constexpr std::size_t arrays = 5000;
  GraphData graph;
  Ref sum = graph.add_constant(0);
  for (std::size_t at = 0; at < arrays; ++at) {
    graph.add_argument({fmt::format("x{}", at), cg::Role::in, cg::Type::float64, 1});
    sum = graph.add_node({Op::add, cg::Type::float64}, {sum, graph.input(at, 0)});
  }
  graph.add_argument({"scale", cg::Role::scalar, cg::Type::float64, 1});
  graph.add_argument({"sum", cg::Role::out, cg::Type::float64, 2});
  graph.outputs.back()[1] =
      graph.add_node({Op::mul, cg::Type::float64}, {sum, graph.input(arrays, 0)});
  const cg::Function f = test::compile(cg::Graph(std::move(graph)));

  const std::vector<Doubles> inputs(arrays, Doubles{1, 2});
  Doubles sums(4, -1);
  std::vector<Passed> passed;
  passed.reserve(arrays + 2);
  for (const Doubles& input : inputs) passed.push_back(pass(input));
  passed.push_back(pass(3));
  passed.push_back(pass(sums));
  call(f.state(), {0, 2}, passed);
  CHECK(sums == Doubles{-1, 15'000, -1, 30'000});
  CHECK(f.report().source_bytes < 20'000);
}

TEST_CASE("a body may have no outputs, or no arguments, and an array may be empty") {
  const Doubles x{1, 2};
  const cg::Function idle =
      test::build([](auto in) { static_cast<void>(in[0] * in[1]); }, cg::in("x", x));
  idle(x);
  CHECK(idle.report().kernels == 0);
  test::build([] {})();

  Doubles empty;
  Doubles y{0};
  const auto body = [](auto none, auto nothing, auto out) {
    out[0] = none.size() + nothing.size() + 4;
  };
  test::build(body, cg::in("none", empty), cg::out("nothing", empty), cg::out("y", y))(empty, empty,
                                                                                       y);
  CHECK(y[0] == 4);
}

TEST_CASE("a batch of any count is right to its last instance, and writes nothing past it") {
  using Floats = std::vector<float>;
  const auto body = [](auto x, auto y) {
    y[0] = x[0] * x[1] + x[2];
    y[1] = x[0] - x[2];
  };
  const cg::Function f = test::build(body, cg::in("x", Floats(3)), cg::out("y", Floats(2)));
  for (const std::size_t count : {0, 1, 2, 7, 9, 17, 127, 128, 129, 512, 513, 1028, 70'001}) {
    CAPTURE(count);
    const Floats x = test::random_values<float>(3 * count);
    Floats expected(2 * count + 1, -1);
    for (std::size_t at = 0; at < count; ++at) body(&x[3 * at], &expected[2 * at]);
    Floats y(expected.size(), -1);
    f.batch(count, x, std::span(y).first(2 * count));
    test::check_same(y, expected);
    if (count == 0) continue;

    Floats planes(2 * count);
    f.batch(count, cg::planar(test::transposed(x, count)), cg::planar(planes));
    expected.pop_back();
    test::check_same(test::transposed(planes, 2), expected);
  }
}

TEST_CASE("a batch and an axis may each be longer than a GPU's grid is in its second dimension") {
  constexpr std::size_t many = 70'000;
  const auto reverse_rows = [](auto x, auto y) {
    for (std::size_t at = 0; at < x.size(); ++at) y[at] = x[at / 33 * 33 + 32 - at % 33] + 1;
  };
  const Doubles x = test::random_values(33 * many);
  for (const std::size_t size : {std::size_t{33}, 33 * many}) {
    const auto [f, actual, expected] = test::run_both_ways(reverse_rows, x, size, size);
    test::check_same(actual, expected);
  }
}

TEST_CASE_TEMPLATE("chunks of any length are transposed correctly", T, float, double) {
  // Lengths that are odd, even, shorter than a piece and longer than a register.
  const auto body = [](auto a, auto b, auto c, auto d) {
    for (std::size_t i = 0; i < c.size(); ++i) c[i] = c[i] * a[i % a.size()] + b[i % b.size()];
    for (std::size_t i = 0; i < d.size(); ++i) d[i] = b[b.size() - 1 - i] - a[i % a.size()];
  };
  constexpr std::size_t count = 333;
  const std::vector<T> a = test::random_values<T>(2 * count);
  const std::vector<T> b = test::random_values<T>(17 * count);
  std::vector<T> c = test::random_values<T>(6 * count);
  std::vector<T> d(5 * count);
  std::vector<T> expected_c = c;
  std::vector<T> expected_d = d;
  for (std::size_t at = 0; at < count; ++at) {
    body(std::span(&a[2 * at], 2), std::span(&b[17 * at], 17), std::span(&expected_c[6 * at], 6),
         std::span(&expected_d[5 * at], 5));
  }
  test::build(body, cg::in("a", std::span(a).first(2)), cg::in("b", std::span(b).first(17)),
              cg::inout("c", std::span(c).first(6)), cg::out("d", std::span(d).first(5)))
      .batch(count, a, b, c, d);
  test::check_same(c, expected_c);
  test::check_same(d, expected_d);
}

TEST_CASE("a batch too large for the caches is right, aligned or not") {
  using Floats = std::vector<float>;
  const auto body = [](auto x, auto y) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = x[i] * x[3] - x[4];
  };
  // A CPU transposes chunks of the first sizes, and takes those of the second one at a time.
  for (const auto& [inputs, outputs] : {std::array<std::size_t, 2>{5, 3}, {8, 8}}) {
    constexpr std::size_t count = 2'200'001;
    const Floats x = test::random_values<float>(inputs * count);
    Floats expected(outputs * count);
    for (std::size_t at = 0; at < count; ++at)
      body(&x[inputs * at], std::span(&expected[outputs * at], outputs));
    const cg::Function f =
        test::build(body, cg::in("x", Floats(inputs)), cg::out("y", Floats(outputs)));
    for (const std::ptrdiff_t offset : {0, 1}) {
      Floats y(outputs * count + 1);
      f.batch(count, x, std::span(y.begin() + offset, outputs * count));
      test::check_same(Floats(y.begin() + offset, y.end() - 1 + offset), expected);
    }
  }
}

TEST_CASE("a graph with no structure is split into stages of single operations") {
  const auto body = [](auto x) {
    std::minstd_rand engine(1);
    for (int step = 0; step < 40'000; ++step) {
      const auto other = x[engine() % x.size()];
      auto& element = x[engine() % x.size()];
      element = engine() % 2 == 0 ? element * 0.5 + other : element - other * 0.5;
    }
  };
  Doubles x = test::random_values(500);
  Doubles expected = x;
  body(std::span(expected));
  const cg::Function f = test::jit(body, cg::inout("x", x));
  f(x);
  test::check_same(x, expected);
  CHECK(f.report().backend == test::backend());
  CHECK(f.report().source_bytes < 60'000);
}

TEST_CASE("one that is serial too is interpreted, and the report says so") {
  const auto body = [](auto a, auto b, auto k, auto y) {
    using std::copysign, std::fmax, std::fmin;
    std::minstd_rand engine(1);
    for (int step = 0; step < 80'000; ++step) {
      auto p = y[0];
      auto q = std::array<decltype(p), 4>{a[engine() % 9], b[engine() % 9], k, 0.75}[engine() % 4];
      if (engine() % 2 == 0) std::swap(p, q);
      y[0] = std::array{p + q, p - q, p * q, fmin(p, q), fmax(p, q), copysign(p, q)}[engine() % 6];
    }
  };
  const Doubles a = test::random_values(9);
  const Doubles b = test::random_values(9);
  Doubles y(1, 1);
  Doubles expected(1, 1);
  body(std::span(a), std::span(b), 0.5, std::span(expected));
  const cg::Function f =
      test::jit(body, cg::in("a", a), cg::in("b", b), cg::param("k", 0.5), cg::inout("y", y));
  f(a, b, 0.5, y);
  test::check_same(y, expected);
  const cg::Report report = f.report();
  CHECK(report.backend == "interpreter");
  CHECK(test::contains(report.notes.front(),
                       test::backend() == "interpreter" ? "serial" : "interpreted, not run on"));
}

TEST_CASE("x + 1 is right past element 2^32" * doctest::test_suite("huge")) {
  constexpr std::size_t count = (std::size_t{1} << 32U) + 1000;
  constexpr std::size_t bytes = count * sizeof(float);
  if (available_memory() < bytes + (std::size_t{3} << 30U))
    test::skip_run("it needs 19 GiB of free memory");
  cg::detail::LargeArray<float> x(count, 1);
  x[count - 1] = 41;
  const cg::Function f = test::build(increment, cg::inout("x", std::vector<float>(1)));
  try {
    f.batch(count, x);
  } catch (const cg::Error& error) {
    if (test::contains(error.what(), "has no room")) test::skip_run(error.what());
    throw;
  }
  CHECK(x[count - 1] == 42);
  CHECK(static_cast<std::size_t>(std::count(x.begin(), x.end(), 2.0F)) == count - 1);
}
