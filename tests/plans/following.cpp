// Functions and skeletons that follow a plan.
#include <thread>

#include "plans/common.hpp"

using test::check_error;
using test::churn_batch;
using test::unbounded;

TEST_CASE_FIXTURE(test::OwnCache, "a function follows its plan, and compiles only what it uses") {
  const cg::Function f = test::churner();
  const cg::Plan plan = cg::Plan()
                            .add(1, 10, "interpreter")
                            .add(11, 100, "serial")
                            .add(101, unbounded, "openmp", {.threads = 2});
  f.set_plan(plan);
  CHECK(f.plan() == plan);
  CHECK(churn_batch(f, 10).backend == "interpreter");
  CHECK(cg::cache_status().entries == 0);
  CHECK(churn_batch(cg::Function(f), 11).backend == "serial");
  const cg::Report report = churn_batch(f, 101);
  CHECK(cg::cache_status().entries == 2);
  CHECK(report.backend == "openmp");
  CHECK(report.launch.threads == 2);
  CHECK(test::contains(test::printed(report), "chosen:   openmp, 2 threads, by the plan\n"));

  f.set_plan(test::always("openmp", {.threads = 4000}));
  CHECK(test::contains(churn_batch(f, 101).notes.front(), "asks for 4000 threads"));
  f.set_plan({});
  CHECK(test::contains(churn_batch(f, 101).chosen_by, "the cost model"));
}

TEST_CASE("a plan overrides the options, and one that is refused changes nothing") {
  const cg::Function f = test::churner({.backend = "serial"});
  CHECK(f.plan() == test::always("serial"));
  f.set_plan(cg::Plan().add(1, 5, "interpreter"));
  check_error([&] { f.set_plan(cg::Plan().add(1, 5, "serial").add(6, unbounded, "cuda:77")); },
              {"entry for 6 and up", "'cuda:77' is not available"});
  check_error([&] { f.set_plan(cg::Plan().add(1, 5, "serial").add(7, 9, "serial")); }, {"gap"});
  CHECK(churn_batch(f, 5).backend == "interpreter");

  std::vector<float> y(6, 9);
  check_error([&] { f.batch(6, std::vector<float>(6), y); }, {"no entry for the size 6"});
  CHECK(y == std::vector<float>(6, 9));
}

TEST_CASE("a skeleton goes by its elements") {
  const cg::Reduce sum([](auto a, auto b) { return a + b; });
  CHECK(sum.plan() == test::always("auto"));
  sum.set_plan(cg::Plan().add(1, 5, "interpreter").add(6, 6, "serial").add(7, unbounded, "auto"));
  CHECK(sum(std::vector<int>(5, 2)) == 10);
  CHECK(sum.report().backend == "interpreter");
  CHECK(sum(cg::Matrix<int>(2, 3, 2)) == 12);
  CHECK(sum.report().backend == "serial");
  CHECK(sum(std::vector<int>(7, 2)) == 14);
  CHECK(test::contains(sum.report().chosen_by, "the cost model"));
}

TEST_CASE("paths that jit learns under one entry serve the others") {
  std::vector<double> x{1};
  const cg::Function f =
      cg::jit([](auto y) { y[0] = y[0] > 0 ? y[0] + 1 : y[0] * 2; }, cg::inout("x", x));
  f.set_plan(cg::Plan().add(1, 3, "interpreter").add(4, unbounded, "serial"));
  x = {1, -1, 2};
  f.batch(3, x);
  x.push_back(-4);
  f.batch(4, x);
  CHECK(x == std::vector<double>{3, -4, 4, -8});
  CHECK(f.report().backend == "serial");
  CHECK(f.report().host_instances == 0);
}

TEST_CASE("a plan may change while other threads call") {
  const cg::Function f = test::churner();
  f.set_plan(test::always("interpreter"));
  std::atomic<int> wrong = 0;
  {
    const auto call = [&](const std::stop_token& stop) {
      const std::array<float, 2> x{0.3F, 0.6F};
      for (std::array<float, 2> y{}; !stop.stop_requested();
           wrong += y[1] == test::churn(x[1]) ? 0 : 1)
        f.batch(2, x, y);
    };
    const std::array callers{std::jthread(call), std::jthread(call)};
    for (std::size_t size = 1; size < 300; ++size) {
      f.set_plan(
          cg::Plan().add(1, size % 3 + 1, "serial").add(size % 3 + 2, unbounded, "interpreter"));
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("containers go where the plan says, and views keep a call where they are" *
          doctest::test_suite("devices")) {
  const cg::Function f = test::churner();
  f.set_plan(cg::Plan().add(1, 9, "serial").add(10, unbounded, test::backend()));
  cg::Vector<float> x(10, 0.25F);
  cg::Vector<float> y(10);
  f.batch(10, x, y);
  CHECK(f.report().backend == test::backend());
  CHECK(y.transfers().to_host == 0);
  f.set_plan(test::always("serial"));
  f.batch(10, y, x);
  CHECK(f.report().backend == "serial");
  CHECK(x[9] == test::churn(test::churn(0.25F)));

  const cg::DeviceView<float> view = cg::device_array<float>(test::backend(), 10);
  f.batch(10, x, view);
  CHECK(f.report().backend == test::backend());
  CHECK(test::contains(f.report().notes.front(), "runs where they are"));
  CHECK(view.to_host()[9] == test::churn(std::as_const(x)[9]));
}

TEST_CASE("a plan has other entries for data that is on a device" *
          doctest::test_suite("devices")) {
  const cg::Function f = test::churner();
  cg::Vector<float> x(10, 0.25F);
  cg::Vector<float> y(10);
  test::churner({.backend = test::backend()}).batch(10, x, y);
  f.set_plan(test::always("serial").add_on_device(1, unbounded, test::backend(), {.block = 64}));
  f.batch(10, y, x);
  CHECK(f.report().launch.block == 64);
  CHECK(churn_batch(f, 10).backend == "serial");
}
