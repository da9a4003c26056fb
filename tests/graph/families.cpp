// What generalize finds, what it says, and what it refuses.
#include <algorithm>
#include <sstream>

#include <codegraph/ir/family_data.hpp>

#include "support/scalable.hpp"
#include "support/support.hpp"
#include "workloads/dense.hpp"

namespace {

using Numbers = std::vector<float>;

const cg::FamilyOptions quickly{.confirming_operations = 100'000};

/// A tracer of `body(x, y, n)`, where `x` and `y` have `n` elements.
template <class Body>
auto over_rows(Body body) {
  return [body](int n) {
    const Numbers row = test::random_values<float>(n, 1, 2);
    return cg::trace([&](auto x, auto y) { body(x, y, n); }, cg::in("x", row), cg::inout("y", row));
  };
}

template <class Body>
void check_refused(Body body, std::initializer_list<std::string> parts) {
  test::check_error([&] { cg::generalize(over_rows(body), quickly); }, parts);
}

template <class Body>
void check_holds_at(const cg::Family& family, Body body, int n) {
  const Numbers row = test::random_values<float>(n, 1, 2);
  const cg::Comparison found = cg::check(
      cg::compile(family.at(n), {.backend = "interpreter"}), [&](auto x, auto y) { body(x, y, n); },
      cg::in("x", row), cg::inout("y", row));
  CHECK_MESSAGE(static_cast<bool>(found), found);
}

template <int block>
const auto blocked_sum = [](auto x, auto y, int n) {
  for (int first = 0; first < n; first += block) {
    auto part = x[first];
    for (int at = first + 1; at < std::min(first + block, n); ++at) part += x[at];
    y[0] += part;
  }
};

const auto doubled = [](auto x, auto y, int n) {
  for (int at = 0; at < n; ++at) y[at] = x[at] + x[at];
};

const cg::detail::ProgramData& program_of(const std::string& name) {
  return test::scalable_named(name).family().data().program;
}

}  // namespace

TEST_CASE("a product is one kernel, whose extents and strides are the sizes") {
  const cg::Family& family = test::scalable_named("gemm").family();
  const cg::Program program = family.at(3001, 2047, 1500);
  REQUIRE(program.data().stages.size() == 1);
  const cg::detail::Kernel& kernel = *program.data().kernels().begin();
  CHECK(std::vector(kernel.extents.begin(), kernel.extents.end()) ==
        std::vector<cg::detail::Amount>{3001, 2047, 1500});
  CHECK(program.arguments()[1].size == 3001 * 2047);
  CHECK(program.data().operations == std::size_t{3001} * 2047 * (1 + 3 * 1500));
  CHECK_FALSE(program.data().buffers[cg::detail::BufferId{1}].read_after_write);
}

TEST_CASE("no family has tables, and its temporaries are no larger than the serial code's") {
  for (const auto& [name, sizes, most] : {std::tuple("gravity", cg::Sizes{65'536}, 0),
                                          {"normal_product", {16'384}, 16'384},
                                          {"heat", {1000, 100'000}, 2'200'000},
                                          {"elimination", {1000}, 3'300'000},
                                          {"oscillators", {1000, 1000}, 0}}) {
    std::size_t elements = 0;
    const cg::Program program = test::scalable_named(name).family().at(sizes);
    for (const cg::detail::Buffer& buffer : program.data().buffers) {
      if (buffer.storage != cg::detail::Storage::argument) elements += buffer.size;
    }
    CHECK_MESSAGE(std::cmp_less_equal(elements, most), std::string(name), ": ", elements);
  }
  CHECK(program_of("oscillators").stages.size() == 1);
  CHECK(program_of("heat").stages.size() == 3);
}

TEST_CASE(
    "a family says what it was fitted and confirmed on, and traces nothing else that is large") {
  std::vector<int> traced;
  const cg::Family family = cg::generalize(
      [&](int n) {
        traced.push_back(n);
        const Numbers square(static_cast<std::size_t>(n) * n);
        return cg::trace(
            [n](auto a, auto c) { workloads::matmul(a.data(), a.data(), c.data(), n); },
            cg::in("a", square), cg::out("c", square));
      },
      {.sizes = {{.name = "n"}}});
  CHECK(family.fitted_on().size() == 4);
  for (const auto& list : {family.fitted_on(), family.confirmed_on()}) {
    for (const cg::Sizes& sizes : list) CHECK(std::ranges::count(traced, sizes.front()) > 0);
  }
  CHECK(family.confirmed_on().front() == cg::Sizes{4});
  CHECK(family.confirmed_on().back() == cg::Sizes{std::ranges::max(traced)});
  CHECK(std::ranges::max(traced) > 128);
  CHECK(std::ranges::max(traced) < 150);

  std::ostringstream text;
  text << family;
  for (const char* part : {"size n: from 4\n", "fitted on 36, 37, 38, 39\n", "confirmed on 4, 5, ",
                           "a: float32[n * n]"})
    CHECK_MESSAGE(test::contains(text.str(), part), text.str());
}

TEST_CASE("work that no result needs counts towards the longest trace") {
  std::size_t longest = 0;
  const auto diagonal_of_a_square = [&](int n) {
    const auto body = [n](auto a, auto diagonal) {
      std::vector<cg::Real<float>> square(a.size());
      workloads::matmul(a.data(), a.data(), square.data(), n);
      for (int at = 0; at < n; ++at) diagonal[at] = square[at * n + at];
    };
    const Numbers row(n);
    const cg::Graph graph =
        cg::trace(body, cg::in("a", Numbers(row.size() * n)), cg::out("d", row));
    longest = std::max(longest, graph.data().size());
    return graph;
  };
  cg::generalize(diagonal_of_a_square, {.confirming_operations = 1'000'000});
  CHECK(longest > 500'000);
  CHECK(longest < 1'200'000);
}

TEST_CASE("a sum in blocks is refused, unless the size is a multiple of the block") {
  check_refused(blocked_sum<32>, {"no family", "at size0 = 36, ", "but at size0 = 37, "});
  check_refused(blocked_sum<4096>,
                {"fit formulas, but at size0 = 8399", "element 0 of 'y'", "multiple_of"});
  const cg::Family family =
      cg::generalize(over_rows(blocked_sum<32>), {.sizes = {{.name = "n", .multiple_of = 32}}});
  check_holds_at(family, blocked_sum<32>, 32 * 1001);
  test::check_error([&] { family.at(100); },
                    {"no program for n = 100", "n must be a multiple of 32"});
}

TEST_CASE("a loop over a few blocks is rolled") {
  const auto in_eights = [](auto x, auto y, int n) {
    for (int first = 0; first < n; first += 8) {
      for (int at = 0; at < n; ++at) {
        cg::Real<float> part = 0;
        for (int k = first; k < first + 8; ++k) part += x[k] * x[at];
        y[at] += part;
      }
    }
  };
  const cg::FamilyOptions options{{{.multiple_of = 8, .probes = {32, 40, 48}}}, 100'000};
  check_holds_at(cg::generalize(over_rows(in_eights), options), in_eights, 808);
}

TEST_CASE("half a size is refused with its values, unless its remainder is known") {
  const auto pairs = [](auto x, auto y, int n) {
    for (int at = 0; at < n / 2; ++at) y[at] = x[2 * at] * x[2 * at + 1];
  };
  check_refused(pairs,
                {"an extent of kernel 0", "18 at size0 = 36; 18 at size0 = 37", "multiple_of"});
  const cg::Family odd =
      cg::generalize(over_rows(pairs), {.sizes = {{.multiple_of = 2, .remainder = 1}}});
  check_holds_at(odd, pairs, 10'001);
  test::check_error([&] { odd.at(10'000); }, {"size0 must be 1 more than a multiple of 2"});
}

TEST_CASE("a body that treats some sizes apart is refused") {
  for (const auto& is_special : std::vector<std::function<bool(int)>>{
           [](int n) { return n > 700; }, [](int n) { return n < 16; },
           [](int n) { return n % 7 == 0; }, [](int n) { return (n & (n - 1)) == 0 && n > 64; }}) {
    check_refused(
        [&](auto x, auto y, int n) {
          for (int at = 0; at < n; ++at) y[at] = is_special(n) ? x[at] * y[at] : y[at] * x[at];
        },
        {"no family", "element 0 of 'y' is not computed as the formulas say"});
  }
}

TEST_CASE("sizes that differ only when very small raise the least, and are refused") {
  const auto body = [](auto x, auto y, int n) {
    if (n == 4) throw std::invalid_argument("too small");
    for (int at = 0; at < n; ++at) y[at] = n < 6 ? x[at] : x[at] * x[at];
  };
  const cg::Family family = cg::generalize(over_rows(body), quickly);
  check_holds_at(family, body, 6);
  test::check_error([&] { family.at(5); }, {"size0 must be at least 6", "a lower `least`"});
  test::check_error([&] { family.at(-3); }, {"size0 = -3", "at least 6"});
  check_holds_at(cg::generalize(over_rows(doubled), {.sizes = {{.least = 1}}}), doubled, 1);
}

TEST_CASE("each size is varied alone, and taken past the others") {
  const auto trace_with = [](auto index) {
    return [index](int n, int m) {
      const Numbers row(n + m);
      return cg::trace(
          [&](auto x, auto y) {
            for (int at = 0; at < n; ++at) y[at] = -x[index(at, n, m)];
          },
          cg::in("x", row), cg::out("y", row));
    };
  };
  test::check_error(
      [&] {
        cg::generalize(trace_with([](int at, int n, int m) { return at + std::min(n, m); }),
                       quickly);
      },
      {"no family", "element 0 of 'y'"});
}

TEST_CASE("a constant is a size, an index or a reciprocal, or is refused by its value") {
  check_refused([](auto x, auto y, int n) { y[0] = x[0] * std::sqrt(static_cast<float>(n + 1)); },
                {"at size0 = 36", "the constant 6.0827627", "at size0 = 37",
                 "the constant 6.164414", "as a param"});
  check_refused(
      [](auto x, auto y, int n) {
        for (int at = 0; at < n; ++at) y[at] = x[at] * std::sqrt(static_cast<float>(at));
      },
      {"at size0 = 37", "30 distinct constants such as 1.4142135", "as a param"});

  const auto mean = [](auto x, auto y, int n) { y[0] = x[0] / static_cast<float>(n); };
  const auto share = [](auto x, auto y, int n) { y[0] = x[0] * (1.0F / static_cast<float>(n)); };
  const auto spread = [](auto x, auto y, int n) { y[0] = x[0] / static_cast<float>(n - 1); };
  constexpr int unheld = (1 << 24) + 3;
  CHECK(cg::generalize(over_rows(mean), quickly).at(unheld).arguments()[0].size == unheld);
  check_holds_at(cg::generalize(over_rows(share), quickly), share, 49'999);
  test::check_error([&] { cg::generalize(over_rows(share), quickly).at(unheld); },
                    {"16777219", "whole numbers of float32"});
  test::check_error([&] { cg::generalize(over_rows(spread), quickly).at(unheld); },
                    {"16777218", "whole numbers of float32"});
}

TEST_CASE("a constant may be the product of two sizes, however large") {
  const auto trace = [](int n) {
    return cg::trace([n](auto x, auto y) { y[0] = x[0] / static_cast<float>(n * n); },
                     cg::in("x", Numbers(1)), cg::out("y", Numbers(1)));
  };
  Numbers y(1);
  cg::compile(cg::generalize(trace).at(8193), {.backend = "interpreter"})(Numbers{3}, y);
  CHECK(y[0] == 3 / static_cast<float>(8193 * 8193));
}

TEST_CASE("a refusal says what may be done") {
  check_refused(
      [](auto x, auto y, int n) {
        for (int at = 0; at < n; ++at) y[at] = x[at] > 1.5F ? x[at] * x[at] : -x[at];
      },
      {"no family", "has guards", "`select`"});
  check_refused(
      [](auto x, auto y, int n) {
        for (int at = 0; at < n; ++at) y[0] = at % 2 == 0 ? y[0] * x[at] : y[0] + x[at];
      },
      {"no family", "alternates, set `multiple_of`"});
  test::check_error([] { cg::generalize(over_rows(doubled), {{{.probes = {10, 11}}}}); },
                    {"10 at size0 = 10; 11 at size0 = 11", "more probes"});
}

TEST_CASE("a window is seen as far out as a size can go alone") {
  const auto trace = [](int n, int width) {
    const auto body = [&](auto x, auto y) {
      for (int i = 0; i < n; ++i) {
        for (int j = std::max(i - 255, 0); j <= i; ++j) {
          for (int k = 0; k < width; ++k) y[i * width + k] += x[i * width + k] * x[j * width + k];
        }
      }
    };
    const Numbers rows(static_cast<std::size_t>(n) * width);
    return cg::trace(body, cg::in("x", rows), cg::inout("y", rows));
  };
  test::check_error([&] { cg::generalize(trace, {.confirming_operations = 2'000'000}); },
                    {"no family", "size1 = 4, element 1024 of 'y'"});
}

TEST_CASE("a count that the body keeps in float32 is refused where it would stick") {
  const auto mean = [](auto x, auto y, int n) {
    cg::Real<float> count = 0;
    for (int at = 0; at < n; ++at, count += 1) y[0] += x[at];
    y[0] /= count;
  };
  const cg::Family family = cg::generalize(over_rows(mean), quickly);
  check_holds_at(family, mean, 12'345);
  CHECK(family.at(1 << 24).arguments()[0].size == 1 << 24);
  test::check_error([&] { family.at(1 << 25); }, {"33554432", "whole numbers of float32"});
}

TEST_CASE("a size that must stay well within another is confirmed far from its probes") {
  const auto filter_within = [](int widest) {
    const auto trace = [=](int n, int radius) {
      const auto body = [&](auto x, auto y) {
        const int reach = std::min(radius, widest);
        for (int at = 0; at < n - 2 * radius; ++at) {
          for (int k = -reach; k <= reach; ++k) y[at] += x[at + radius + k];
        }
      };
      return cg::trace(body, cg::in("x", Numbers(n)), cg::inout("y", Numbers(n - 2 * radius)));
    };
    return cg::generalize(trace, {{{.probes = {60, 61, 62}}, {.probes = {9, 10, 11}}}, 100'000});
  };
  const cg::Family family = filter_within(1'000'000);
  CHECK(family.at(2000, 40).arguments()[1].size == 1920);
  CHECK(family.data().program.kernels().front().threads() > 100'000);
  test::check_error([&] { filter_within(32); }, {"no family", "element 0 of 'y'"});
}

TEST_CASE("a load that has left its loop must be inside its array even if the loop is empty") {
  const auto trace = [](int n, int rows) {
    const auto body = [&](auto x, auto y) {
      for (int j = 0; j < n; ++j) {
        for (int k = 1; k < rows; ++k) y[j] += x[k * n + j] * x[n + j];
        y[j] = -y[j];
      }
    };
    const Numbers row(n);
    return cg::trace(body, cg::in("x", Numbers(row.size() * rows)), cg::inout("y", row));
  };
  const cg::Family family = cg::generalize(trace, {{{}, {.least = 1}}, 100'000});
  CHECK(family.at(100, 2).arguments()[0].size == 200);
  test::check_error([&] { family.at(100, 1); }, {"leave 'x', which has 100 elements"});
}

TEST_CASE("the least size is one at which no count is negative") {
  const cg::Family& family = test::scalable_named("elimination").family();
  const std::int64_t least = family.data().rules.front().least;
  CHECK(family.confirmed_on().front() == cg::Sizes{least});
  test::check_error([&] { family.at(least - 1); }, {"size0 must be at least"});
}

TEST_CASE("an irregular index is refused by its array") {
  test::check_error(
      [] {
        cg::generalize(over_rows([](auto x, auto y, int n) {
                         for (int at = 0; at < n; ++at) y[at] = -x[at * at * 7 % n];
                       }),
                       {.sizes = {{.probes = {500, 501, 502}}}});
      },
      {"at size0 = 500", "an index into 'x' is not affine"});
}

TEST_CASE("a size at which an index would leave its array or overflow is refused") {
  const cg::Family family = cg::generalize([](int n) {
    const Numbers fixed(100);
    return cg::trace(
        [n](auto x, auto y) {
          for (int at = 0; at < n; ++at) y[at] = -x[at + 1];
        },
        cg::in("x", fixed), cg::out("y", Numbers(n)));
  });
  CHECK(family.at(99).arguments()[1].size == 99);
  test::check_error([&] { family.at(100); },
                    {"size0 = 100", "leave 'x', which has 100 elements, for element 100"});

  const cg::Family& cube = test::scalable_named("poisson_3d").family();
  test::check_error([&] { cube.at(3'000'000, 5); }, {"would overflow"});
  test::check_error([&] { cube.at(10, 3'000'000'000); }, {"2^31"});
  test::check_error([&] { cube.at(10); }, {"has 2 sizes (size0, size1), but was given 1"});
  test::check_error([&] { test::scalable_named("correlate").family().at(10, 50); },
                    {"a loop of (size0 - size1 + 1) would be -39"});
}

TEST_CASE("the caller may choose the probes, and limit what is traced") {
  std::vector<int> traced;
  const auto tracer = [&](int n) {
    traced.push_back(n);
    return over_rows(doubled)(n);
  };
  const cg::Family family =
      cg::generalize(tracer, {.sizes = {{.probes = {20, 8, 12, 16}, .most_traced = 50}}});
  CHECK(std::ranges::equal(family.fitted_on(), std::vector<cg::Sizes>{{8}, {12}, {16}}));
  CHECK(std::ranges::count(family.confirmed_on(), cg::Sizes{20}) == 1);
  CHECK(std::ranges::max(traced) == 50);
  check_holds_at(family, doubled, 1234);

  const auto check_bad = [&](const cg::SizeOptions& size, const std::string& part) {
    test::check_error([&] { cg::generalize(tracer, {.sizes = {size}}); },
                      {"the options for size0", part});
  };
  check_bad({.multiple_of = 0}, "`multiple_of` below 1");
  check_bad({.remainder = 1}, "`remainder`");
  check_bad({.least = 0}, "`least` below 1");
  check_bad({.probes = {8}}, "only one probe");
  check_bad({.probes = {8, 9, 8}}, "the probe 8 twice");
  check_bad({.multiple_of = 4, .probes = {8, 10}}, "the probe 10, which breaks");
  check_bad({.most_traced = 4}, "`most_traced`");
  test::check_error([&] { cg::generalize(tracer, {.sizes = {{}, {}}}); },
                    {"options for 2 sizes, but the tracer takes 1"});
}

TEST_CASE("a tracer's exception passes through") {
  test::check_error<std::range_error>(
      [] { cg::generalize([](int) -> cg::Graph { throw std::range_error("mine"); }); }, {"mine"});
}

TEST_CASE("check finds where an inference has failed") {
  const auto body = [](auto x, auto y, int n) {
    for (int at = 0; at < n; ++at) y[at] = at == 20'000 ? x[at] : x[at] + x[at];
  };
  const cg::Family family = cg::generalize(over_rows(body), quickly);
  const Numbers ones(30'000, 1);
  const cg::Comparison found = cg::check(
      cg::compile(family.at(30'000), {.backend = "interpreter"}),
      [&](auto x, auto y) { body(x, y, 30'000); }, cg::in("x", ones), cg::inout("y", ones));
  CHECK_FALSE(static_cast<bool>(found));
  CHECK(found.elements == 30'000);
  CHECK(found.differing == 1);
  CHECK(found.error == 0.5);
  CHECK(found.first_difference == "element 20000 of 'y' is 2, but the body gives 1");
  CHECK(ones == Numbers(30'000, 1));
}
