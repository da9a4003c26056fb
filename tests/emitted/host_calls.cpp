// Emitted entries that take the host's functions.
#include "emitted/built.hpp"
#include "scale/common.hpp"

namespace {

using Halve = int(void*, std::size_t, const double*, const bool*, float*);
using AskingEntry = int(std::size_t, const double*, double*, Halve*, void*);

float halve(double x, bool is_large) {
  return static_cast<float>(std::floor(x / (is_large ? 4 : 2)));
}

int halve_all(void* log, std::size_t count, const double* x, const bool* are_large, float* halves) {
  for (std::size_t at = 0; at < count; ++at) {
    if (x[at] == 1e6) return 7;
    static_cast<test::RequestLog*>(log)->add(x[at]);
    halves[at] = halve(x[at], are_large[at]);
  }
  return 0;
}

}  // namespace

TEST_CASE("an emitted entry calls the function that it is given") {
  test::RequestLog log;
  const auto ask = cg::host_function<float(double, bool)>(
      "half way", [&](double x, bool is_large) { return log.add(x), halve(x, is_large); });
  const auto body = [&](auto x, auto y) {
    if (x[0] < 0) return;
    auto value = cg::while_loop([](auto left) { return left > 30; },
                                [&](auto left) { return ask(left, left > 500) + 0.0; }, x[0]);
    for (std::size_t at = 0; at < y.size(); ++at) y[at] = value = ask(3 * value + 1, false);
  };
  const test::Built built(
      cg::trace(body, cg::in("x", std::array{1.0}), cg::out("y", test::counting(5))),
      {.name = "asking"});
  CHECK(test::contains(built.sources.files.at("asking.h"),
                       "int (*host_half_way)(void*, size_t, const double*, const bool*, float*)"));
  if (test::compiles_cuda()) return;

  auto* const entry = built.find<AskingEntry>("asking");
  for (const std::size_t count : {1, 2001}) {
    std::vector<double> x = test::counting(count);
    x.front() = 777;
    if (count > 1) x[5] = -1;
    log.take();
    const std::vector<double> expected = test::run_plainly(body, x, 1, 5);
    const std::vector<double> asked = log.take_sorted();
    std::vector<double> y(expected.size());
    CHECK(entry(count, x.data(), y.data(), halve_all, &log) == (count > 1 ? 1 : 0));
    test::check_same(y, expected);
    test::check_same(log.take_sorted(), asked);
  }
  CHECK(built.failures() == std::vector<std::size_t>{5});

  std::array<double, 5> y{};
  CHECK(entry(1, std::array{1e6}.data(), y.data(), halve_all, &log) == 3);
  CHECK(built.error() == "the host function 'half way' returned 7");
  CHECK(entry(1, std::array{1.0}.data(), y.data(), nullptr, &log) == 2);
  CHECK(built.error() == "host_half_way is null");
}
