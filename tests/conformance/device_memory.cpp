// Arrays that stay on a device.
#include "support/support.hpp"

using Floats = std::vector<float>;

namespace {

const auto axpy = [](auto a, auto x, auto y) { y[0] = x[0] < 5 ? a * x[0] + y[0] : x[0]; };

cg::Graph trace_axpy() {
  return cg::trace(axpy, cg::param("a", 1.0F), cg::in("x", Floats(1)), cg::inout("y", Floats(1)));
}

}  // namespace

TEST_SUITE_BEGIN("devices");

TEST_CASE("calls chain on the device, and mix with arrays on the host") {
  const cg::Function f = test::compile(trace_axpy());
  constexpr std::size_t count = 1001;
  const auto x = cg::to_device(test::backend(), Floats(count, 2));
  const auto y = cg::device_array<float>(test::backend(), count);
  for (int round = 0; round < 3; ++round) f.batch(count, 0.5, x, y);
  f.batch(count, 1, Floats(count, 1), y);
  CHECK(y.to_host() == Floats(count, 4));

  Floats result(count, 1);
  f.batch(count, 2, y, result);
  CHECK(result == Floats(count, 9));
}

TEST_CASE("auto runs where the arrays are, and jit finishes their failed instances") {
  const cg::Function f = cg::jit({.recompilations = 0}, axpy, cg::param("a", 1.0F),
                                 cg::in("x", Floats(1)), cg::inout("y", Floats(1)));
  const auto y = cg::to_device(test::backend(), Floats{1, 1, 1});
  f.batch(3, 2, cg::to_device(test::backend(), Floats{1, 7, 3}), y);
  CHECK(y.to_host() == Floats{3, 7, 7});
  CHECK(f.report().backend == test::backend());
  CHECK(f.report().host_instances == 1);
}

TEST_CASE("a view is checked as an array is") {
  const cg::Function f = test::compile(trace_axpy());
  const auto x = cg::device_array<float>(test::backend(), 4);
  test::check_error([&] { f.batch(4, 1, x, x); }, {"'x' and 'y' overlap"});
  test::check_error([&] { f.batch(3, 1, x, Floats(3)); }, {"'x' has 4 elements"});
  test::check_error([&] { x.copy_from(Floats(5)); }, {"20 bytes on the host and 16"});
  test::check_error(
      [&] { cg::compile(trace_axpy(), {.backend = "serial"}).batch(4, 1, x, Floats(4)); },
      {"'x' is on " + test::backend(), "compiled for serial"});
}

TEST_CASE("an array too large for the device is an error, and the device still works") {
  test::check_error([] { cg::device_array<double>(test::backend(), std::size_t{1} << 42U); },
                    {"has no room"});
  CHECK(cg::device_array<float>(test::backend(), 2).to_host() == Floats(2));
  CHECK(cg::device_array<float>(test::backend(), 0).to_host().empty());
}

TEST_CASE("a device that is not there is an error") {
  const std::string kind = test::backend().substr(0, test::backend().find(':'));
  test::check_error([&] { cg::compile(trace_axpy(), {.backend = kind + ":99"}); },
                    {"there is no device 99"});
}

TEST_SUITE_END();
