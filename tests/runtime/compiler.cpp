// A system compiler that fails, or is not there.
#include "runtime/compilers.hpp"

TEST_CASE("a failing compiler gives its log each time, and never a stale kernel") {
  const test::FakeCompiler compiler("exec c++ \"$@\"");
  std::vector<double> x(8, 1);
  const cg::Function f = cg::jit(
      {.backend = "serial"}, [](auto y) { y[0] += 1; }, cg::inout("x", std::span(x).first(1)));
  test::check_product(2);

  compiler.write("echo 'out of cheese' >&2; exit 1");
  for (int attempt = 0; attempt < 3; ++attempt) {
    test::check_error([] { test::check_product(2); }, {"fake", "failed", "out of cheese"});
    test::check_error([&] { f.batch(8, x); }, {"out of cheese"});
  }
  CHECK(x == std::vector<double>(8, 1));

  compiler.write("exec c++ \"$@\"");
  f.batch(8, x);
  CHECK(x == std::vector<double>(8, 2));
}

TEST_CASE("a compiler that succeeds and makes nothing is an error") {
  const test::FakeCompiler compiler("exit 0");
  test::check_error([] { test::check_product(2); }, {"made no library"});
}

TEST_CASE("with no compiler a CPU back end says so, and auto takes what is there") {
  const test::Variable ours("CODEGRAPH_CXX", std::nullopt);
  const test::Variable general("CXX", std::nullopt);
  const test::Variable path("PATH", "/nonexistent");
  test::check_error([] { test::check_product(2); },
                    {"'serial' is not available", "no C++ compiler"});

  const cg::Report report = test::check_product(2, {});
  CHECK(report.backend != "serial");
  CHECK(report.backend != "openmp");
  REQUIRE(report.notes.size() >= 2);
  CHECK(test::contains(report.notes[0], "skipped openmp"));

  const test::Variable named("CXX", "no-such-compiler -O1");
  test::check_error([] { test::check_product(2); },
                    {"CXX names the compiler 'no-such-compiler -O1'"});
}

TEST_CASE("auto does without OpenMP if the compiler lacks it") {
  const test::FakeCompiler compiler(
      R"(case "$*" in *-fopenmp*) echo no OpenMP; exit 1;; esac; exec c++ "$@")");
  const cg::Report report = test::check_product(2, {});
  CHECK(report.backend == "serial");
  REQUIRE(report.notes.size() == 1);
  CHECK(test::contains(report.notes[0], "no OpenMP"));
}

TEST_CASE("a compiler that is set to fast maths changes no result, and no state of the caller's") {
  for (const std::string flag : {"-ffast-math", "-Ofast", "-funsafe-math-optimizations"}) {
    CAPTURE(flag);
    const test::Variable compiler("CODEGRAPH_CXX", "c++ " + flag);
    std::vector<double> x{1, 0, 4e-320};
    const auto body = [](auto y) {
      y[0] = y[0] + 1e300 - 1e300;
      y[1] /= y[1];
      y[2] = y[2] / 2;
    };
    cg::jit({.backend = "serial"}, body, cg::inout("x", x))(x);
    test::check_same(x, {0, test::nan, 2e-320});
    const volatile double tiny = 4e-320;
    CHECK(cg::detail::to_bits(tiny / 2) != 0);
  }
}
