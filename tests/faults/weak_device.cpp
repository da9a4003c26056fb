// These runs find weak_opencl's loader in the place of the machine's.
#include "support/support.hpp"

namespace {

template <class T>
cg::Report run_thirds(const cg::Options& options) {
  std::vector<T> x(4'000'000, 1);
  const auto body = [](auto y) {
    for (int step = 0; step < 40; ++step) y[0] = y[0] / 3 + 2;
  };
  const cg::Function f = cg::jit(options, body, cg::inout("x", std::span(x).first(1)));
  f.batch(x.size(), x);
  CHECK(x.back() == doctest::Approx(3));
  return f.report();
}

}  // namespace

TEST_CASE("a device refuses what it cannot do exactly, and auto passes it over" *
          doctest::test_suite("weak")) {
  test::check_error([] { run_thirds<double>({"opencl"}); }, {"opencl (weak)", "it has no float64"});
  test::check_error([] { run_thirds<float>({"opencl"}); }, {"no subnormal float32", "Math::exact"});
  CHECK(run_thirds<double>({}).backend != "opencl");
  CHECK(run_thirds<float>({}).backend != "opencl");
}

TEST_CASE("it is not asked for exact division, and its compiler's log is shown" *
          doctest::test_suite("weak")) {
  test::check_error([] { run_thirds<float>({"opencl", cg::Math::fast}); }, {"error -11", "[-w]"});
}

TEST_CASE("one array may have only a part of its memory" * doctest::test_suite("weak")) {
  test::check_error([] { cg::device_array<float>("opencl", 100'000'000); },
                    {"it allows 268435456 in one"});
}

TEST_CASE("a loader with no platforms is an absent back end" *
          doctest::test_suite("no_platforms")) {
  const test::Variable none("NO_PLATFORMS", "1");
  test::check_error([] { run_thirds<float>({"opencl"}); },
                    {"no OpenCL platform was found", "PoCL"});
  CHECK(run_thirds<float>({}).backend != "opencl");
}
