#include <codegraph/random.hpp>

#include "skeletons/common.hpp"

using test::tabulate;

TEST_CASE("a map is traced once, for every size and every value of its extra arguments" *
          doctest::test_suite("basics")) {
  int traces = 0;
  const cg::Map axpy(
      [&](auto x, auto y, auto a) {
        ++traces;
        return a * x + y;
      },
      test::options());
  for (const std::size_t n : test::lengths()) {
    const auto x = test::random_values<float>(n);
    const auto y = test::random_values<float>(n);
    const auto a = static_cast<float>(n) / 7;
    cg::Vector<float> z(n);
    axpy(z, cg::Vector(x), y, a);
    test::check_same(z.to_host(),
                     tabulate<float>(n, [&](std::size_t i) { return a * x[i] + y[i]; }));
  }
  cg::Vector<float> none;
  axpy(none, none, none, 1.0F);
  CHECK(traces == 1);
  CHECK(axpy.report().kernels == 1);
  test::check_ran_in_kernels(axpy);
}

TEST_CASE("a map has any outputs and inputs, of mixed types, and its index") {
  const cg::Map split(
      [](auto i, auto whole, auto real, auto weights) {
        return std::tuple(whole / 3 + i, real * weights[0] + weights[1], whole > 0, 7);
      },
      test::options());
  constexpr std::size_t n = 1001;
  const auto wholes = test::random_values<int>(n, -100, 100);
  cg::Vector<double> reals = test::random_values(n);
  const std::vector<double> before = reals.to_host();
  cg::Vector<std::int64_t> first(n);
  cg::Vector<unsigned> signs(n);
  std::vector<float> sevens(n);
  split(first, reals, signs, sevens, cg::element_index, wholes, reals,
        cg::param("w", std::array{2.0, 0.25}));

  CHECK(first.to_host() ==
        tabulate<std::int64_t>(n, [&](std::size_t i) { return wholes[i] / 3 + std::int64_t(i); }));
  test::check_same(reals.to_host(),
                   tabulate<double>(n, [&](std::size_t i) { return before[i] * 2 + 0.25; }));
  CHECK(signs.to_host() == tabulate<unsigned>(n, [&](std::size_t i) { return wholes[i] > 0; }));
  CHECK(sevens == std::vector<float>(n, 7));
}

TEST_CASE("a map may update its input, however its length falls") {
  const cg::Map step([](auto x, auto again) { return 2 * x + again; }, test::options());
  for (const std::size_t n : {1, 37, 70'001}) {
    cg::Vector<int> x(n, 1);
    step(x, x, x);
    step(x, x, x);
    CHECK(x == cg::Vector<int>(n, 9));
  }
}

TEST_CASE("a function's loops stay loops, and it may draw random numbers") {
  const auto orbit = [](auto x, auto index) {
    x = x + cg::Philox<decltype(x)>(7, index).uniform() / 8;
    for (int step = 0; step < 2000; ++step) x = 3.5 * x * (1 - x);
    return x;
  };
  const cg::Map map([&](auto x) { return orbit(x, cg::instance_index()); }, test::options());
  const auto x = test::random_values(41, 0.1, 0.8);
  std::vector<double> y(x.size());
  map(y, x);
  test::check_same(
      y, tabulate<double>(x.size(), [&](std::size_t i) { return orbit(x[i], std::int64_t(i)); }));
  CHECK(map.report().source_bytes < 30'000);
}

TEST_CASE("a map over a matrix has rows and columns") {
  const cg::Map map(
      [](auto x, auto row, auto column, auto a, auto b) { return x + 1000 * row + column + a * b; },
      test::options());
  for (const auto& [rows, columns] :
       {std::pair<std::size_t, std::size_t>{1, 1}, {3, 70}, {130, 5}}) {
    const cg::Matrix<int> x(rows, columns, test::random_values<int>(rows * columns, -9, 9));
    const auto a = test::random_values<int>(rows, -9, 9);
    const auto b = test::random_values<int>(columns, -9, 9);
    cg::Matrix<int> y(rows, columns);
    map(y, x, cg::row_index, cg::column_index, cg::per_row(a), cg::per_column(b));
    CHECK(y.to_host() == tabulate<int>(y.size(), [&, width = columns](std::size_t i) {
            return x[i] + int(1000 * (i / width) + i % width) + a[i / width] * b[i % width];
          }));
  }
}

TEST_CASE("MapArray reads anywhere in an array of any length") {
  const cg::MapArray pick(
      [](auto table, auto place) { return table[place % table.size()] - table[0]; },
      test::options());
  for (const std::size_t length : {1, 10, 3001}) {
    const cg::Vector<double> table = test::random_values(length);
    const auto places = test::random_values<int>(777, 0, 1e6);
    cg::Vector<double> picked(places.size());
    pick(picked, table, places);
    test::check_same(picked.to_host(), tabulate<double>(places.size(), [&](std::size_t i) {
                       return table[places[i] % length] - table[0];
                     }));
  }
  test::check_ran_in_kernels(pick);
}

TEST_CASE("MapPairs fills a matrix") {
  const cg::MapPairs distances(
      [](auto x, auto y, auto u, auto v, auto scale) {
        return scale * sqrt((x - u) * (x - u) + (y - v) * (y - v));
      },
      test::options());
  const auto x = test::random_values<float>(19);
  const auto y = test::random_values<float>(19);
  const auto u = test::random_values<float>(45);
  const auto v = test::random_values<float>(45);
  cg::Matrix<float> table(19, 45);
  distances(table, x, y, u, v, 3.0F);
  test::check_same(table.to_host(), tabulate<float>(table.size(), [&](std::size_t at) {
                     const float dx = x[at / 45] - u[at % 45];
                     const float dy = y[at / 45] - v[at % 45];
                     return 3 * std::sqrt(dx * dx + dy * dy);
                   }));
}

TEST_CASE("a reduction nests inside a map, as a loop of any length") {
  const cg::MapReduce dot(test::times, test::plus);
  const cg::Reduce largest([](auto a, auto b) { return max(a, b); });
  const cg::Map product(
      [&](auto row, auto x) { return std::pair(dot(row, x), largest(row, -0.5)); },
      test::options());
  for (const auto& [rows, columns] :
       {std::pair<std::size_t, std::size_t>{1, 1}, {70, 3}, {37, 301}}) {
    const cg::Matrix<double> a(rows, columns, test::random_values(rows * columns));
    const cg::Vector<double> x = test::random_values(columns);
    cg::Vector<double> y(rows);
    cg::Vector<double> peaks(rows);
    product(y, peaks, cg::rows(a), cg::whole(x));
    for (std::size_t row = 0; row < rows; ++row) {
      const double* first = &a(row, 0);
      CHECK(y[row] ==
            std::inner_product(first + 1, first + columns, x.begin() + 1, first[0] * x[0]));
      CHECK(peaks[row] == std::max(-0.5, *std::max_element(first, first + columns)));
    }
  }
  test::check_ran_in_kernels(product);
  CHECK_FALSE(test::contains(product.report().launch_summaries.front(), "guards"));
  CHECK_FALSE(test::contains(product.report().launch_summaries.front(), "the data ends"));
}

TEST_CASE("composed maps are one kernel, and so is a map into a reduction or a scan") {
  const cg::Map pair([](auto a, auto b) { return std::tuple(a + b, a - b); }, test::options());
  const cg::Map product(test::times);
  const cg::Map shift(test::plus);
  const auto a = test::random_values<std::int64_t>(5000, -99, 99);
  const auto b = test::random_values<std::int64_t>(5000, -99, 99);
  const auto expected = tabulate<std::int64_t>(
      a.size(), [&](std::size_t i) { return a[i] * a[i] - b[i] * b[i] + 5; });

  const auto fused = pair.then(product).then(shift);
  cg::Vector<std::int64_t> c(a.size());
  fused(c, a, b, 5);
  CHECK(c.to_host() == expected);
  CHECK(fused.report().launches == 1);
  CHECK(fused.report().temporary_bytes == 0);
  test::check_ran_in_kernels(fused);

  const auto total = fused.then(cg::Reduce(test::plus));
  CHECK(total(a, b, 5) == std::accumulate(expected.begin(), expected.end(), std::int64_t{0}));
  test::check_ran_in_kernels(total);

  std::vector<std::int64_t> running(a.size());
  std::exclusive_scan(expected.begin(), expected.end(), running.begin(), std::int64_t{3});
  fused.then(cg::Scan(test::plus)).exclusive(c, a, b, 5, 3);
  CHECK(c.to_host() == running);
}

TEST_CASE("a variant is used on its back end alone") {
  const auto general = [](auto x) { return x + 1; };
  const auto special = [](auto x) { return x + 2; };
  const std::string other = test::backend() == "cuda" ? "openmp" : "cuda";
  cg::Vector<int> y(3);
  cg::Map(cg::with_variant(cg::with_variant(general, test::backend(), special), other, general),
          test::options())(y, std::array{1, 2, 3});
  CHECK(y == cg::Vector{3, 4, 5});
  cg::Map(cg::with_variant(general, other, special), test::options())(y, std::array{1, 2, 3});
  CHECK(y == cg::Vector{2, 3, 4});
}

TEST_CASE("arrays too large for the cache are mapped and scanned, on any alignment" *
          doctest::test_suite("large")) {
  constexpr std::size_t n = 9'000'001;
  std::vector<int> x(n + 1);
  std::iota(x.begin(), x.end(), 0);
  std::vector<int> y(n + 1);
  std::vector<int> expected(n);
  const cg::Map negate([](auto a) { return -a; }, test::options());
  for (const std::size_t start : {0, 1}) {
    negate(std::span(y).subspan(start, n), std::span(x).first(n));
    std::transform(x.begin(), x.end() - 1, expected.begin(), std::negate());
    CHECK(std::ranges::equal(std::span(y).subspan(start, n), expected));
  }
  cg::Scan([](auto a, auto b) { return a ^ b; }, test::options())(std::span(y).first(n),
                                                                  std::span(x).first(n));
  std::inclusive_scan(x.begin(), x.end() - 1, expected.begin(), std::bit_xor());
  CHECK(std::ranges::equal(std::span(y).first(n), expected));
}

TEST_CASE("skeletons run over more than 2^32 elements" * doctest::test_suite("huge")) {
  constexpr std::size_t n = (std::size_t{1} << 32U) + 5;
  if (cg::memory_use(test::backend()).limit < 6 * n) test::skip_run("the device is too small");
  const auto x = cg::device_array<unsigned>(test::backend(), n);
  cg::Map([](auto a) { return a + 1; }, test::options())(x, x);
  CHECK(cg::Reduce(test::plus, test::options())(x, std::uint64_t{0}) == n);
  cg::Scan(test::plus, test::options())(x, x);
  const cg::MapReduce wrong([](auto a, auto i) { return a != cg::Integer<unsigned>(i + 1); },
                            test::plus, test::options());
  CHECK(wrong(x, cg::element_index) == 0);
}
