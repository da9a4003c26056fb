#include "skeletons/common.hpp"

namespace {

/// Of `x -> a * x + b`. It is associative, wrapping included, but not commutative.
constexpr auto compose = [](auto first, auto second) {
  const auto [a, b] = first;
  const auto [c, d] = second;
  return std::tuple(a * c, b * c + d);
};

using Affine = std::tuple<std::uint32_t, std::uint64_t>;

struct Affines {
  explicit Affines(std::size_t count)
      : a(test::random_values<std::uint32_t>(count, 0, 1e9)),
        b(test::random_values<std::uint64_t>(count, 0, 1e9)) {
    for (std::uint32_t& odd : a) odd |= 1U;
  }

  std::vector<std::uint32_t> a;
  std::vector<std::uint64_t> b;
};

/// Each row's terms, or each column's.
template <class T>
std::vector<T> line_of(const std::vector<T>& data, std::size_t first, std::size_t step,
                       std::size_t count) {
  return test::tabulate<T>(count, [&](std::size_t at) { return data[first + at * step]; });
}

}  // namespace

TEST_CASE("the dot product and the running sum" * doctest::test_suite("basics")) {
  const cg::Vector<double> v0(1000, 2);
  const cg::Vector<double> v1(1000, 2);
  cg::Vector<double> sums(1000);
  const cg::MapReduce dot(test::times, test::plus, test::options());
  CHECK(dot(v0, v1) == 4000);
  const cg::Scan prefix(test::plus, test::options());
  prefix(sums, v0);
  CHECK(sums.to_host() == test::tabulate<double>(1000, [](std::size_t i) { return 2 * (i + 1); }));
  test::check_ran_in_kernels(dot);
  test::check_ran_in_kernels(prefix);
}

TEST_CASE("a total has the bits of the one tree, at every length" * doctest::test_suite("basics")) {
  const cg::Reduce sum(test::plus, test::options());
  for (const std::size_t n : test::lengths()) {
    CAPTURE(n);
    const auto x = test::random_values<float>(n);
    CHECK(sum(x) == test::tree_total(x.data(), n, test::plus));
  }
  CHECK(test::is_same(sum(std::vector{-0.0F, -0.0F, -0.0F}), -0.0F));
}

TEST_CASE("also where the terms exceed the cache" * doctest::test_suite("large")) {
  constexpr std::size_t n = 19'000'077;
  const auto x = test::random_values<float>(n);
  CHECK(cg::Reduce(test::plus, test::options())(x) == test::tree_total(x.data(), n, test::plus));
}

TEST_CASE("and so has a scan") {
  const cg::Scan prefix(test::plus, test::options());
  for (const std::size_t n : test::lengths()) {
    CAPTURE(n);
    const auto x = test::random_values<float>(n);
    cg::Vector<float> y(n);
    prefix(y, x);
    const auto before = test::tree_prefixes<float>(x, std::nullopt, test::plus);
    test::check_same(y.to_host(), test::tabulate<float>(n, [&](std::size_t i) {
                       return i == 0 ? x[0] : before[i] + x[i];
                     }));

    y = x;
    prefix.exclusive(y, y, 0.3F);
    auto expected = test::tree_prefixes<float>(x, 0.3F, test::plus);
    expected.pop_back();
    test::check_same(y.to_host(), expected);
  }
}

TEST_CASE("terms of several members keep their order, and need no identity") {
  const auto narrowed = [](Affine first, Affine second) { return Affine(compose(first, second)); };
  const auto combine = [](auto first, auto second) {
    const auto [a, b] = compose(first, second);
    return std::tuple(a, b & 0xFFFF'FFFFU);
  };
  const cg::Reduce total(combine, test::options());
  const cg::Scan running(combine, test::options());
  for (const std::size_t n : test::lengths()) {
    CAPTURE(n);
    const Affines terms(n);
    Affines expected = terms;
    for (std::size_t i = 1; i < n; ++i) {
      std::tie(expected.a[i], expected.b[i]) =
          narrowed({expected.a[i - 1], expected.b[i - 1]}, {terms.a[i], terms.b[i]});
      expected.b[i] &= 0xFFFF'FFFFU;
    }
    CHECK((total(terms.a, terms.b) == Affine(expected.a.back(), expected.b.back())));
    Affines found(n);
    running(found.a, found.b, terms.a, terms.b);
    CHECK((found.a == expected.a && found.b == expected.b));
  }
}

TEST_CASE("an initial value comes first, widens the type, and answers for no terms") {
  const cg::Reduce sum(test::plus, test::options());
  const std::vector<int> large(3000, 2'000'000'000);
  CHECK(sum(large, std::int64_t{5}) == 6'000'000'000'005);
  CHECK(sum(cg::Vector<int>(), std::int64_t{5}) == 5);
  const cg::Reduce first([](auto a, auto) { return a; }, test::options());
  CHECK(first(large, cg::initial(4)) == 4);

  cg::Vector<double> totals(3);
  sum.rows(totals, cg::Matrix<double>(3, 0), 1.5);
  CHECK(totals == cg::Vector{1.5, 1.5, 1.5});
}

TEST_CASE("truth values are counted or combined, and an index finds the least") {
  const auto x = test::random_values(5003);
  const auto is_positive = [](auto a) { return a > 0; };
  CHECK(cg::MapReduce(is_positive, test::plus, test::options())(x) ==
        std::ranges::count_if(x, is_positive));
  const cg::MapReduce any([](auto a, auto bound) { return a > bound; },
                          [](auto a, auto b) { return a | b; }, test::options());
  CHECK(any(x, 0.99));
  CHECK_FALSE(any(x, 1.0));

  const cg::MapReduce least([](auto a, auto i) { return std::pair(a, i); },
                            [](auto a, auto b) { return b.first < a.first ? b : a; },
                            test::options());
  CHECK(least(x, cg::element_index).second == std::ranges::min_element(x) - x.begin());
  test::check_ran_in_kernels(least);
}

TEST_CASE("the function that combines may have extra arguments") {
  const cg::Reduce product([](auto a, auto b, auto modulus) { return a * b % modulus; },
                           test::options());
  const auto x = test::random_values<std::uint64_t>(777, 1, 1000);
  for (const std::uint64_t modulus : {1009, 1'000'003}) {
    CHECK(product(x, modulus) == std::accumulate(x.begin(), x.end(), std::uint64_t{1},
                                                 [&](auto a, auto b) { return a * b % modulus; }));
  }
}

TEST_CASE("each row and each column has the total that it would alone") {
  const cg::Reduce sum(test::plus, test::options());
  std::vector<std::pair<std::size_t, std::size_t>> shapes{{1, 1}, {70, 5}, {3, 1500}, {301, 133}};
  if (test::backend() != "interpreter") shapes.insert(shapes.end(), {{9001, 35}, {20, 40'000}});
  for (const auto& [rows, columns] : shapes) {
    CAPTURE(rows);
    const auto data = test::random_values<float>(rows * columns);
    const cg::Matrix<float> x(rows, columns, data);
    const auto totals = [&](std::size_t lines, std::size_t apart, std::size_t step,
                            std::size_t count) {
      return test::tabulate<float>(lines, [&](std::size_t line) {
        return test::tree_total(line_of(data, line * apart, step, count).data(), count, test::plus);
      });
    };
    std::vector<float> found(rows);
    sum.rows(found, x);
    test::check_same(found, totals(rows, columns, 1, columns));
    found.resize(columns);
    sum.columns(found, x);
    test::check_same(found, totals(columns, 1, columns, rows));
  }
}

TEST_CASE("MapPairsReduce stores no matrix") {
  const auto pull = [](auto x, auto y) {
    return std::pair((y - x) / (1 + (y - x) * (y - x)), x * y);
  };
  const cg::MapPairsReduce forces(
      pull, [](auto a, auto b) { return std::pair(a.first + b.first, a.second + b.second); },
      test::options());
  const auto x = test::random_values(150);
  const auto y = test::random_values(333);
  const auto expected = [&](std::size_t lines, std::size_t count, bool by_rows) {
    return test::tabulate<double>(lines, [&](std::size_t line) {
      const auto terms = test::tabulate<double>(count, [&](std::size_t at) {
        return (by_rows ? pull(x[line], y[at]) : pull(x[at], y[line])).first;
      });
      return test::tree_total(terms.data(), count, test::plus);
    });
  };
  std::vector<double> force(x.size());
  std::vector<double> other(x.size());
  forces(force, other, x, y);
  test::check_same(force, expected(x.size(), y.size(), true));
  test::check_close(
      other,
      test::tabulate<double>(x.size(),
                             [&](std::size_t i) { return x[i] * std::reduce(y.begin(), y.end()); }),
      1e-12);

  force.resize(y.size());
  other.resize(y.size());
  forces.columns(force, other, x, y);
  test::check_same(force, expected(y.size(), x.size(), false));
}
