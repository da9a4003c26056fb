// Serial code that knows nothing of codegraph, against itself on plain numbers.
#include "support/support.hpp"
#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

using Doubles = std::vector<double>;

namespace {

/// Checks a body of two inputs and an inout, in a plain call and in a batch.
template <class T = double, class Body>
cg::Report check_exact(Body body, std::array<std::size_t, 3> sizes,
                       cg::Inputs inputs = cg::Inputs::in_place) {
  using Array = std::vector<T>;
  const cg::Function f =
      test::compile(cg::trace(body, cg::in("a", Array(sizes[0], 1)),
                              cg::in("b", Array(sizes[1], 1)), cg::inout("c", Array(sizes[2], 1))),
                    cg::Math::exact, inputs);
  for (const std::size_t count : {sizes[2] < 100 ? 150 : 3, 1}) {
    const Array a = test::random_values<T>(count * sizes[0]);
    const Array b = test::random_values<T>(count * sizes[1]);
    Array c = test::random_values<T>(count * sizes[2]);
    Array expected = c;
    for (std::size_t at = 0; at < count; ++at) {
      body(std::span(a).subspan(at * sizes[0], sizes[0]),
           std::span(b).subspan(at * sizes[1], sizes[1]),
           std::span(expected).subspan(at * sizes[2], sizes[2]));
    }
    f.batch(count, a, b, c);
    test::check_same(c, expected);
  }
  return f.report();
}

auto matmul(int n) {
  return [n](auto a, auto b, auto c) { workloads::matmul(a.data(), b.data(), c.data(), n); };
}

}  // namespace

TEST_CASE("matrix products are one kernel, with a thread for each element") {
  for (const std::size_t n : {4, 45}) {
    const cg::Report report =
        check_exact<float>(matmul(static_cast<int>(n)), {n * n, n * n, n * n});
    CHECK(report.kernels == 1);
    CHECK(report.threads == n * n);
    CHECK(report.table_bytes == 0);
    CHECK(report.source_bytes < 20'000);
  }
}

TEST_CASE("the paper's layout gives the same bits, after a launch that packs") {
  CHECK(check_exact(matmul(20), {400, 400, 400}, cg::Inputs::packed).launches == 2);
}

TEST_CASE("gemm accumulates in place") {
  const auto body = [](auto a, auto b, auto c) {
    workloads::gemm(a[0], b[0], a.data(), b.data(), c.data(), 13, 17, 11);
  };
  CHECK(check_exact(body, {143, 187, 221}).launches == 1);
}

TEST_CASE("distances and gravity read their operands in other patterns") {
  const auto distances = [](auto p, auto q, auto out) {
    workloads::pairwise_distance(p.data(), q.data(), out.data(), 33, 10);
  };
  CHECK(check_exact(distances, {330, 330, 1089}).kernels == 1);
  const auto gravity = [](auto bodies, auto, auto out) {
    workloads::gravity(bodies.data(), out.data(), 70);
  };
  CHECK(check_exact<float>(gravity, {280, 0, 210}).threads == 70);
}

TEST_CASE("a Lorenz trajectory is one loop") {
  const auto body = [](auto dt, auto, auto state) {
    workloads::lorenz(state.data(), dt[0] / 100, 1000);
  };
  CHECK(check_exact(body, {1, 0, 3}).source_bytes < 20'000);
}

TEST_CASE("a sparse product is one launch, which reads through tables") {
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::minstd_rand engine(3);
  for (int row = 0; row < 300; ++row) {
    for (std::size_t left = engine() % 3 * 20; left > 0; --left)
      columns.push_back(static_cast<int>(engine() % 200));
    starts.push_back(static_cast<int>(columns.size()));
  }
  const auto body = [&](auto values, auto x, auto y) {
    workloads::sparse_product(starts.data(), columns.data(), values.data(), x.data(), y.data(),
                              300);
  };
  const cg::Report report = check_exact(body, {columns.size(), 200, 300});
  CHECK(report.kernels == 1);
  CHECK(report.table_bytes > 0);
}

TEST_CASE("small traces that are one connected graph are right") {
  check_exact([](auto, auto, auto grid) { workloads::heat(grid.data(), 7, 4); }, {0, 0, 49});
  check_exact([](auto x, auto, auto y) { workloads::normalize(x.data(), y.data(), 500); },
              {500, 0, 500});
  check_exact(
      [](auto a, auto x, auto y) { workloads::normal_product(a.data(), x.data(), y.data(), 12); },
      {144, 12, 12});
  check_exact([](auto, auto, auto z) { workloads::fft(z.data(), z.data() + 16, 16); }, {0, 0, 32});
}

TEST_CASE("options are priced within rounding, as one trace or as a batch, in either arithmetic") {
  using Floats = std::vector<float>;
  constexpr std::size_t count = 70'000;
  const Floats options = test::random_values<float>(3 * count, 0.5, 2);
  const auto body = [](auto option, auto rate, auto volatility, auto price) {
    for (std::size_t at = 0; at < price.size() / 2; ++at) {
      workloads::black_scholes(&option[3 * at], rate, volatility, &price[2 * at]);
    }
  };
  Floats expected(2 * count);
  body(std::span(options), 0.03F, 0.25F, std::span(expected));

  for (const auto& [traced, math] :
       {std::pair(std::size_t{1}, cg::Math::fast), {count, cg::Math::exact}}) {
    Floats prices(2 * count);
    const cg::Function f =
        test::compile(cg::trace(body, cg::in("option", std::span(options).first(3 * traced)),
                                cg::param("rate", 0.02F), cg::param("volatility", 0.3F),
                                cg::out("price", std::span(prices).first(2 * traced))),
                      math);
    f.batch(count / traced, options, 0.03, 0.25, prices);
    test::check_close(prices, expected, 1e-5);
    CHECK(f.report().kernels == 1);
    CHECK(f.report().threads == count);
  }
}
