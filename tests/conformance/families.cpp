// Families at sizes that were not traced, baked in and as arguments, and their tiles.
#include <algorithm>
#include <set>

#include "support/scalable.hpp"
#include "support/support.hpp"

namespace {

cg::Options tiled(cg::Tiles tiles = {}, cg::Math math = cg::Math::exact) {
  tiles.tiling = cg::Tiling::always;
  return {.backend = test::backend(), .math = math, .tiles = tiles};
}

bool is_tiled(const cg::Function& f) { return test::contains(f.source(), "in tiles of"); }

bool has_kernels() { return test::backend() != "interpreter"; }

bool is_on_a_cpu() { return test::backend() == "serial" || test::backend() == "openmp"; }

/// PoCL and NVRTC take a second or more for each, so they have the few that differ most for them.
std::vector<const test::Scalable*> chosen_from(const std::vector<test::Scalable>& all) {
  const std::set<std::string> few{"gemm", "gravity",       "lower_gram",   "two_sums",
                                  "blur", "periodic_wave", "substitution", "weighted_by_index"};
  const bool has_gpu = std::ranges::any_of(cg::backends(), &cg::BackendStatus::is_gpu);
  const bool is_slow = !has_gpu && (test::backend() == "opencl" || test::compiles_cuda());
  std::vector<const test::Scalable*> chosen;
  for (const test::Scalable& one : all) {
    if (!is_slow || few.contains(one.name)) chosen.push_back(&one);
  }
  return chosen;
}

template <class T>
T with_product(int form, const T& total, const T& x, const T& y) {
  if (form == 2) return fma(y, x, total);
  return form == 0 ? x * y + total : total - x * y;
}

}  // namespace

TEST_CASE("tiles keep each thread's order, whatever the body") {
  for (const test::Scalable* one : chosen_from(test::products())) {
    const cg::Function f = test::compile(one->family().at(one->sizes), tiled());
    one->check(f, one->sizes);
    const bool has_one_axis = one->name == "gravity";
    const bool shares_a_launch = one->name == "covariance" && test::backend() == "opencl";
    if (has_kernels() && !shares_a_launch)
      CHECK_MESSAGE(is_tiled(f) == !(has_one_axis && is_on_a_cpu()), one->name);
  }
}

TEST_CASE("stencils, triangles, recurrences and reductions hold at other sizes") {
  for (const auto* group : {&test::stencils(), &test::other_scalables()}) {
    for (const test::Scalable* one : chosen_from(*group))
      one->check(test::compile(one->family().at(one->sizes), tiled()), one->sizes);
  }
}

TEST_CASE("one compiled kernel serves every size, at the edges of its tiles too") {
  const test::Scalable& gemm = test::scalable_named("gemm");
  const cg::FamilyFunction any = test::compile(gemm.family(), tiled());
  const std::string source = any.at(4, 4, 4).source();
  CHECK(is_tiled(any.at(4, 4, 4)) == has_kernels());

  for (const cg::Sizes& sizes : std::vector<cg::Sizes>{
           {4, 4, 4}, {127, 129, 15}, {128, 128, 16}, {5, 257, 33}, {130, 4, 17}, {13, 17, 300}}) {
    const cg::Function f = any.at(sizes);
    gemm.check(f, sizes);
    CHECK(f.source() == source);
  }
  test::check_error([&] { any.at(3, 4, 4); }, {"size0 must be at least 4"});
}

TEST_CASE("repeats, triangles, constants and split sums take their sizes as arguments") {
  for (const char* name : {"periodic_wave", "lower_gram", "standardize_rows", "normalize"}) {
    const test::Scalable& one = test::scalable_named(name);
    const bool splits = one.name == "normalize";
    const cg::FamilyFunction any =
        test::compile(one.family(), tiled({}, splits ? cg::Math::fast : cg::Math::exact));
    const cg::Sizes small(one.sizes.size(), 5);
    for (const cg::Sizes& sizes : {one.sizes, small})
      one.check(any.at(sizes), sizes, splits ? 1e-3 : 0);
  }
}

TEST_CASE("lanes that walk along rows of their own move them in strips") {
  for (const char* name : {"transpose", "tridiagonal"}) {
    const test::Scalable& one = test::scalable_named(name);
    const cg::FamilyFunction any = test::compile(one.family(), tiled());
    for (const cg::Sizes& sizes : {one.sizes, {16, 32}, {33, 15}, {5, 49}})
      one.check(any.at(sizes), sizes);
    CHECK(test::contains(any.at(one.sizes).source(), "_strip(&") == is_on_a_cpu());
    CHECK((any.at(one.sizes).report().temporary_bytes > 0) == (one.name == "tridiagonal"));
  }
}

TEST_CASE("a scan that was split for large sizes holds at any") {
  const test::Scalable& scan = test::scalable_named("running_sum");
  const cg::FamilyFunction any = test::compile(scan.family(), tiled({}, cg::Math::fast));
  for (const std::int64_t n : {4, 33, 1025, 70'001}) scan.check(any.at(n), {n}, 1e-4);
}

TEST_CASE("a size that is only a constant may be past 32 bits") {
  const auto trace = [](int n, int factor) {
    const std::vector<double> row(n);
    return cg::trace(
        [&](auto y) {
          for (auto& element : y) element *= factor;
        },
        cg::inout("y", row));
  };
  const cg::Family family = cg::generalize(trace, {.confirming_operations = 10'000});
  std::vector<double> y(8, 1);
  test::compile(family, {.backend = test::backend()}).at(8, 5'000'000'000)(y);
  CHECK(y == std::vector<double>(8, 5e9));
}

TEST_CASE("a triangular loop may be inside a branch") {
  const auto body = [](auto x, auto y) {
    for (std::size_t i = 0; i < y.size(); ++i) {
      const auto total = [&] {
        auto sum = y[i];
        for (std::size_t k = 0; k <= i; ++k) sum += x[k * y.size() + i];
        return sum;
      };
      y[i] = cg::branch(y[i] > 0, total, [&] { return -y[i]; });
    }
  };
  const auto trace = [&](int n) {
    const std::vector<double> row(n, 1);
    return cg::trace(body, cg::in("x", std::vector<double>(row.size() * n)), cg::inout("y", row));
  };
  const cg::Family family = cg::generalize(trace, {.confirming_operations = 10'000});
  const cg::Comparison found =
      cg::check(test::compile(family.at(70), {.backend = test::backend()}), body,
                cg::in("x", test::random_values(4900)), cg::inout("y", test::random_values(70)));
  CHECK_MESSAGE(static_cast<bool>(found), found);
}

TEST_CASE("a tuner may choose any tiles, and a batch has a grid for each instance") {
  const test::Scalable& product = test::scalable_named("matmul");
  const cg::Tiles odd{
      .rows = 6, .columns = 48, .depth = 5, .register_rows = 3, .register_columns = 16};
  const cg::Function f = test::compile(product.family().at(53), tiled(odd));
  product.check(f, {53}, 0, 3);
  CHECK(test::contains(f.source(), "in tiles of 6 x 48, 5 trips at a time, 3 x 16 in registers") ==
        has_kernels());

  const test::Scalable& blur = test::scalable_named("blur");
  const cg::Function rows = test::compile(blur.family().at(blur.sizes), tiled({.stencil_rows = 5}));
  blur.check(rows, blur.sizes);
  CHECK(test::contains(rows.source(), "11 x 168 threads and 2 x 168 threads") == has_kernels());

  test::check_error([&] { cg::compile(product.family().at(53), tiled({.depth = -1})); },
                    {"tiles.depth is -1", "from 0 to 4096"});
  if (has_kernels() && !is_on_a_cpu()) {
    test::check_error(
        [&] { cg::compile(product.family().at(53), tiled({.rows = 10, .register_rows = 4})); },
        {"do not suit this kernel", "do not divide"});
  }
}

TEST_CASE("a large product is tiled unasked, in float64 and integers too") {
  constexpr int n = 192;
  const auto body = [](auto a, auto counts, auto c, int m) {
    for (int at = 0; at < m * m; ++at) {
      for (int k = 0; k < m; ++k) c[at] += a[at / m * m + k] * (counts[k * m + at % m] % 5);
    }
  };
  const cg::Family family = cg::generalize(
      [&](int m) {
        const std::vector<double> square(static_cast<std::size_t>(m) * m);
        return cg::trace([&](auto... arrays) { body(arrays..., m); }, cg::in("a", square),
                         cg::in("counts", std::vector<int>(square.size())), cg::inout("c", square));
      },
      {.confirming_operations = 100'000});
  const cg::Function f = test::compile(family.at(n), {.backend = test::backend()});
  const std::vector<double> a = test::random_values(std::size_t{n} * n);
  const cg::Comparison found = cg::check(
      f, [&](auto... arrays) { body(arrays..., n); }, cg::in("a", a),
      cg::in("counts", test::random_values<int>(a.size(), -99, 99)), cg::inout("c", a));
  CHECK_MESSAGE(static_cast<bool>(found), found);
  CHECK(is_tiled(f) == has_kernels());
}

TEST_CASE("a fast product in float64 may use a GPU's matrix units, at its edges too") {
  for (const int form : {0, 1, 2}) {
    const auto body = [form](auto a, auto b, auto c, int n) {
      for (int at = 0; at < n * n; ++at) {
        for (int k = 0; k < n; ++k)
          c[at] = with_product(form, c[at], a[at / n * n + k], b[k * n + at % n]);
      }
    };
    const auto trace = [&](int n) {
      const std::vector<double> square(static_cast<std::size_t>(n) * n);
      return cg::trace([&](auto... arrays) { body(arrays..., n); }, cg::in("a", square),
                       cg::in("b", square), cg::inout("c", square));
    };
    const int n = std::array{128, 77, 90}[form];
    const cg::Tiles tiles{cg::Tiling::always, 32 << form, 32, 8, 4 << form / 2, 2 << form % 2};
    const cg::Function f = test::compile(
        cg::lower(trace(n)), {.backend = test::backend(), .math = cg::Math::fast, .tiles = tiles});
    // Sums of these are exact, however they are fused.
    std::vector<double> a = test::random_values(static_cast<std::size_t>(n) * n, -99, 99);
    for (double& value : a) value = std::round(value) + 0.5;
    const std::vector<double> b(a.rbegin(), a.rend());
    a[5] = test::infinity;
    const cg::Comparison found = cg::check(
        f, [&](auto... arrays) { body(arrays..., n); }, cg::in("a", a), cg::in("b", b),
        cg::inout("c", b));
    CHECK_MESSAGE(static_cast<bool>(found), found);
    CHECK(test::contains(f.source(), "add_products") == (test::backend() == "cuda"));
    if (test::backend() != "cuda" && !test::compiles_cuda()) break;
  }
}

TEST_CASE("a tile's operands may be scaled by parameters") {
  const auto body = [](auto left, auto right, auto a, auto c, int n) {
    for (int at = 0; at < n * n; ++at) {
      for (int k = 0; k < n; ++k) c[at] += (left * a[at / n * n + k]) * (a[k * n + at % n] + right);
    }
  };
  constexpr int n = 19;
  const auto sized = [&](auto... arguments) { body(arguments..., n); };
  const std::vector<double> a = test::random_values(std::size_t{n} * n);
  const auto with_arguments = [&](auto call) {
    return call(cg::param("left", 1.5), cg::param("right", -0.25), cg::in("a", a),
                cg::inout("c", a));
  };
  const cg::Function f = test::compile(
      cg::lower(with_arguments([&](const auto&... all) { return cg::trace(sized, all...); })),
      tiled());
  const cg::Comparison found =
      with_arguments([&](const auto&... all) { return cg::check(f, sized, all...); });
  CHECK_MESSAGE(static_cast<bool>(found), found);
  CHECK(is_tiled(f) == has_kernels());
}

TEST_CASE("a family keeps its guards, gathers and loops that the data ends") {
  const auto body = [](auto x, auto places, auto y) {
    for (std::size_t at = 0; at < x.size(); ++at) {
      const auto root =
          cg::while_loop([&](auto guess) { return guess * guess > x[at] * 1.001; },
                         [&](auto guess) { return (guess + x[at] / guess) / 2; }, x[at]);
      if (x[at] > 0.5) y[at] = root + cg::gather(x, places[at]);
    }
  };
  const cg::Family family = cg::generalize(
      [&](int n) {
        const std::vector<double> ones(n, 1);
        return cg::trace(body, cg::in("x", ones), cg::in("places", std::vector<int>(n)),
                         cg::out("y", ones));
      },
      {.confirming_operations = 20'000});
  constexpr int n = 10'007;
  const cg::Function f = test::compile(family, {.backend = test::backend()}).at(n);
  std::vector<double> x = test::random_values(n, 1, 50);
  std::vector<int> places = test::random_values<int>(n, 0, n);
  std::vector<double> y(n, -1);
  CHECK(static_cast<bool>(
      cg::check(f, body, cg::in("x", x), cg::in("places", places), cg::out("y", y))));

  places.back() = n;
  CHECK(test::failed_instances([&] { f(x, places, y); }) == std::vector<std::size_t>{0});
  places.back() = n - 1;
  x.back() = 0.25;
  CHECK(test::failed_instances([&] { f(x, places, y); }) == std::vector<std::size_t>{0});
  CHECK(y == std::vector<double>(n, -1));
}
