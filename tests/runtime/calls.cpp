// What a call takes, and what it refuses.
#include <array>
#include <sstream>

#include "support/support.hpp"

using Doubles = std::vector<double>;

namespace {

const auto scale = [](auto k, auto x, auto y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = k * x[i];
};

cg::Graph trace_scale() {
  return cg::trace(scale, cg::param("k", 1.0), cg::in("x", Doubles(2)), cg::out("y", Doubles(2)));
}

}  // namespace

TEST_CASE("a call takes any contiguous range, and scalars convert") {
  const cg::Function f = test::compile(trace_scale());
  std::array<double, 2> y{};
  const double x[] = {1, 2};  // NOLINT(*-avoid-c-arrays)
  f(3, x, y);
  CHECK(y == std::array<double, 2>{3, 6});
  f(0.5F, std::span(x), std::span(y));
  CHECK(y == std::array<double, 2>{0.5, 1});
}

TEST_CASE("a wrong argument is named, and nothing is written") {
  const cg::Function f = test::compile(trace_scale());
  const Doubles x{1, 2};
  Doubles y{7, 7};
  test::check_error([&] { f(1, Doubles(3), y); }, {"'x' has 3 elements", "traced with 2"});
  test::check_error([&] { f.batch(5, 1, Doubles(10), y); },
                    {"'y' has 2 elements", "5 instances of 2"});
  test::check_error([&] { f.batch((std::size_t{1} << 63U) + 1, 1, x, y); }, {"'x' has 2 elements"});
  test::check_error([&] { f(1, std::vector<float>(2), y); }, {"'x'", "float32", "float64"});
  test::check_error([&] { f(x, x, y); }, {"'k' is a scalar"});
  test::check_error([&] { f(1, 2.0, y); }, {"'x' is an array"});
  test::check_error([&] { f(1, y, x); }, {"'y' is written", "const"});
  test::check_error([&] { f(1, y); }, {"takes 3 arguments (k, x, y)", "given 2"});
  test::check_error([&] { f(cg::planar(1), x, y); }, {"'k'", "cannot be planar"});
  CHECK(y == Doubles{7, 7});
}

TEST_CASE("arguments may overlap only if neither is written") {
  const auto body = [](auto a, auto b, auto c) { c[0] = a[0] + b[0] + a[3]; };
  const cg::Function f =
      test::build(body, cg::in("a", Doubles(4)), cg::in("b", Doubles(1)), cg::out("c", Doubles(1)));
  Doubles memory{1, 2, 3, 4, 5};
  const auto part = [&](std::size_t first, std::size_t size) {
    return std::span(memory).subspan(first, size);
  };
  test::check_error([&] { f(part(0, 4), part(1, 1), part(3, 1)); }, {"'a' and 'c' overlap"});
  test::check_error([&] { f(part(0, 4), part(4, 1), part(4, 1)); }, {"'b' and 'c' overlap"});
  CHECK(memory == Doubles{1, 2, 3, 4, 5});
  f(part(0, 4), part(1, 1), part(4, 1));
  CHECK(memory[4] == 7);
}

TEST_CASE("a back end that is unknown or absent is an error that says why") {
  for (const std::string name : {"metal", "cuda:", "cuda:x", "serial:1", ""}) {
    test::check_error([&] { cg::compile(trace_scale(), {.backend = name}); },
                      {"there is no back end '" + name + "'"});
  }
  for (const cg::BackendStatus& status : cg::backends()) {
    if (status.available) continue;
    test::check_error([&] { cg::compile(trace_scale(), {.backend = status.name}); },
                      {"'" + status.name + "' is not available", status.description});
  }
}

TEST_CASE("copies of a function share a report, which follows the last call") {
  const cg::Function f = cg::compile(trace_scale(), {.backend = "serial", .profile = true});
  CHECK(f.report().threads == 2);
  const cg::Function copy = f;  // NOLINT(performance-unnecessary-copy-initialization)
  Doubles y(200);
  copy.batch(100, 2, Doubles(200, 1), y);

  const cg::Report report = f.report();
  CHECK(report.threads == 100);
  CHECK(report.source_bytes == f.source().size());
  CHECK(report.launch_seconds.size() == 1);
  std::ostringstream text;
  text << report;
  CHECK(test::contains(text.str(), "back end: serial"));
  CHECK(test::contains(text.str(), "1 kernel in 2 operations"));
}

TEST_CASE("a function that was never assigned is an error to use") {
  test::check_error([] { cg::Function()(); }, {"the function is empty"});
  test::check_error([] { cg::Function().report(); }, {"the function is empty"});
}

TEST_CASE("jit keeps its own copy of the body") {
  const cg::Function f = [] {
    const auto body = [offsets = Doubles{10, 20}](auto x) {
      x[0] = x[0] + (x[0] > 0 ? offsets[0] : offsets[1]);
    };
    return cg::jit({.backend = "interpreter"}, body, cg::inout("x", Doubles{1}));
  }();
  Doubles x{-1};
  f(x);
  CHECK(x[0] == 19);
}
