// Batches that several back ends share. The one under test is several.
#include <chrono>
#include <thread>

#include "scale/common.hpp"
#include "splits/sharer.hpp"

namespace {

std::size_t total_of(const std::vector<cg::Share>& shares) {
  std::size_t total = 0;
  for (const cg::Share& share : shares) total += share.instances;
  return total;
}

}  // namespace

TEST_CASE("each back end of a split runs some of a batch" * doctest::test_suite("splits")) {
  const auto body = [](auto x, auto y) {
    if (x[0] > 0.99) return;
    y[0] += x[0] * x[1] + cg::instance_index();
  };
  constexpr std::size_t count = 100'003;
  const std::vector<double> x = test::random_values(2 * count);
  std::vector<double> expected(count, 1);
  for (std::size_t at = 0; at < count; ++at)
    expected[at] += x[at] > 0.99 ? 0 : x[at] * x[count + at] + static_cast<double>(at);

  const cg::Function f =
      cg::jit(body, cg::in("x", std::array{0.0, 0.0}), cg::inout("y", std::array{0.0}));
  f.set_plan(
      cg::Plan::from_json(cg::Plan().add(1, cg::Plan::unbounded, test::backend()).to_json()));
  for (int call = 0; call < 9; ++call) {
    std::vector<double> y(count, 1);
    f.batch(count, cg::planar(x), y);
    test::check_same(y, expected);
    const cg::Report report = f.report();
    CHECK(report.backend == test::backend());
    CHECK(total_of(report.shares) == count);
    if (call == 0) CHECK(std::ranges::count(report.shares, 0, &cg::Share::instances) == 0);
  }
}

TEST_CASE("a split serves requests, on one thread unless it may use more" *
          doctest::test_suite("splits")) {
  for (const bool thread_safe : {false, true}) {
    test::RequestLog log;
    const auto echo = cg::host_function<double(double)>(
        "echo", [&](double x) { return log.add(x), x; }, {thread_safe});
    const auto body = [&](auto x, auto y) { y[0] = echo(x[0]) + x[0]; };
    const cg::Function f =
        test::jit(body, cg::in("x", std::array{0.0}), cg::out("y", std::array{0.0}));
    test::check_requests(f, body, log, test::counting(50'000));
    const cg::Report report = f.report();
    CHECK((report.shares.front().instances < 50'000) == thread_safe);
    CHECK(report.notes.empty() == thread_safe);
  }
}

TEST_CASE("several back ends are named in three ways" * doctest::test_suite("anywhere")) {
  for (const char* name : {"cuda:0,1", "opencl:all", "cuda+openmp", "cuda:1+opencl:0,2+serial"})
    CHECK_NOTHROW(cg::check_backend_name(name));
  for (const char* name : {"cuda+", "cuda:0,", "openmp:all", "auto+cuda", "cuda:0:1"})
    test::check_error([&] { cg::check_backend_name(name); }, {"there is no back end", name});
  for (const char* name : {"cuda:0,0", "openmp+openmp", "cuda+cuda:all"})
    test::check_error([&] { cg::check_backend_name(name); }, {"names a device twice"});
  test::check_error([] { cg::Map(std::negate(), {.backend = "serial+cuda:99"}); },
                    {"'serial+cuda:99' is not available"});
  test::check_error([] { cg::with_variant(std::negate(), "cuda:all", std::negate()); },
                    {"names several"});
}

TEST_CASE("work is shared by speed, and every item is run once" * doctest::test_suite("anywhere")) {
  using namespace cg::detail;
  const std::shared_ptr<Backend> split = open_backend("interpreter+serial");
  Sharer sharer(*split);
  std::vector<std::size_t> shares;
  for (int call = 0; call < 4; ++call) {
    std::vector<int> runs(10'001, 0);
    shares = sharer.share(
        {runs.size(), 4}, [&](std::size_t member, std::size_t first, std::size_t count) {
          for (int& times : std::span(runs).subspan(first, count)) times += first % 4 == 0 ? 1 : 2;
          std::this_thread::sleep_for(std::chrono::microseconds(member == 0 ? 80 : 20) * count);
        });
    CHECK(std::ranges::count(runs, 1) == runs.size());
  }
  CHECK(shares[1] > shares[0]);
}
