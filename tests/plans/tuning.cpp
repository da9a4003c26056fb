// The tuner. No test here depends on which of two close times is the less.
#include <thread>

#include "plans/common.hpp"
#include "support/scalable.hpp"
#include "tuning/pruner.hpp"

using test::check_error;
using test::churn_batch;
using test::contains;

namespace {

cg::TuneOptions briefly(std::vector<std::string> backends, std::size_t largest) {
  return {.largest = largest,
          .seconds = 60,
          .backends = std::move(backends),
          .on_progress = [](const cg::Milestone&) {}};
}

/// One that makes its own arrays for a map.
template <class Skeleton>
auto calls_of(const Skeleton& map) {
  return [&map](std::size_t size) {
    return [&map, x = std::vector<float>(size, 0.25F), y = std::vector<float>(size)]() mutable {
      map(y, x);
    };
  };
}

}  // namespace

TEST_CASE_FIXTURE(test::OwnCache, "a tuned plan is set, kept for its program alone, and drawn") {
  cg::TuneOptions options = briefly({"interpreter", "serial"}, 100);
  std::vector<double> done;
  options.on_progress = [&](const cg::Milestone& milestone) { done.push_back(milestone.done); };
  const cg::Function f = test::churner();
  const cg::Tuning tuning = cg::tune(f, options);
  CHECK(std::ranges::is_sorted(done));
  CHECK(done.back() == 1);
  CHECK(tuning.plan == cg::Plan().add(1, 200, "serial").add(201, test::unbounded, "auto"));
  CHECK(tuning.rejected.empty());
  CHECK(churn_batch(f, 50).chosen_by == "the plan");

  CHECK(churn_batch(test::churner(), 50).chosen_by == "the plan that tuning kept");
  CHECK(test::churner().plan() == tuning.plan);
  CHECK(test::churner({.math = cg::Math::fast}).plan() != tuning.plan);
  CHECK(churn_batch(test::churner({.backend = "interpreter"}), 50).backend == "interpreter");
  {
    const test::Variable another_machine("OMP_NUM_THREADS", "123");
    CHECK(test::churner().plan() != tuning.plan);
  }

  cg::draw(tuning, at("plan.svg"));
  for (const std::string name : {"interpreter", "serial", "plan"})
    CHECK(contains(read("plan.svg"), '>' + name + "</text>"));

  const std::filesystem::path kept = *std::filesystem::directory_iterator(at("codegraph/plans"));
  test::always("cuda:77").save(kept);
  CHECK(contains(churn_batch(test::churner(), 50).notes.front(), "skipped the kept plan"));
  CHECK(cg::forget_measurements() == 1);
  CHECK(contains(churn_batch(test::churner(), 50).chosen_by, "the cost model"));
}

TEST_CASE_FIXTURE(test::OwnCache, "a disturbance does not cost the first candidate its place") {
  const cg::Map map(test::churn);
  const auto disturbed_calls = [&](std::size_t size) {
    return [call = calls_of(map)(size), calls = 0]() mutable {
      // One call scouts, one warms up, and the third is the first to be timed.
      if (++calls <= 3) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      call();
    };
  };
  cg::TuneOptions options = briefly({"interpreter", "serial"}, 100);
  options.smallest = 100;
  options.seconds = 600;
  cg::tune(disturbed_calls, options);
  CHECK(map.plan().at(100).backend == "serial");
}

TEST_CASE_FIXTURE(
    test::OwnCache,
    "a disturbance that outlasts all its samples does not cost a candidate its place") {
  const cg::Map map(test::churn);
  std::size_t largest_yet = 0;
  const auto disturbed_calls = [&](std::size_t size) {
    largest_yet = std::max(largest_yet, size);
    return [&, call = calls_of(map)(size)]() mutable {
      call();
      if (largest_yet == 100 && map.report().backend == "serial")
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    };
  };
  cg::TuneOptions options = briefly({"interpreter", "serial"}, 400);
  options.smallest = 100;
  options.seconds = 600;
  cg::tune(disturbed_calls, options);
  CHECK(map.plan().at(100).backend == "serial");
}

TEST_CASE_FIXTURE(test::OwnCache,
                  "tuning leaves its sample alone, and jit learns the sample's paths") {
  std::vector<double> x{1, -2, 3, -4};
  const std::vector<double> before = x;
  const cg::Function f = cg::jit([](auto y, auto by) { y[0] = y[0] > 0 ? y[0] + by : y[0] - by; },
                                 cg::inout("x", std::span(x).first(1)), cg::param("by", 1.0));
  cg::TuneOptions options = briefly({"interpreter"}, 20);
  options.keep = false;
  const cg::Tuning tuning = cg::tune(f, options, x.size(), x, 1);
  CHECK(x == before);
  CHECK(tuning.notes.empty());
  CHECK(f.report().paths == 2);
  CHECK(cg::forget_measurements() == 0);
  check_error([&] { cg::tune(f, options, 3, x, 1); }, {"argument 'x' has 4 elements"});

  const std::array<double, 1> low{0};
  const cg::Function guarded =
      cg::compile(cg::trace([](auto y) { y[0] = y[0] < 0.1 ? y[0] : -y[0]; }, cg::inout("x", low)));
  CHECK(contains(cg::tune(guarded, options).notes.front(), "failed a guard"));
}

TEST_CASE_FIXTURE(test::OwnCache,
                  "no run of a function that branches is given the results of the last") {
  const std::vector<double> x{3};
  const cg::Function f =
      cg::compile(cg::trace([](auto y) { y[0] = y[0] < 4 ? y[0] + 1 : y[0]; }, cg::inout("x", x)));
  CHECK(cg::tune(f, briefly({"interpreter"}, 20), 1, x).notes.empty());

  const cg::Function bare = cg::compile(cg::trace([](auto) {}, cg::param("p", 1.0)));
  CHECK(cg::tune(bare, briefly({"interpreter"}, 100)).notes.empty());
}

TEST_CASE_FIXTURE(test::OwnCache, "a candidate that is wrong is rejected, however quick") {
  const cg::Map map(cg::with_variant(test::churn, "serial", [](auto x) { return x; }));
  const cg::Tuning tuning = cg::tune(calls_of(map), briefly({"serial", "interpreter"}, 16));
  REQUIRE(tuning.rejected.size() == 1);
  CHECK(contains(tuning.rejected.front(),
                 "serial, at size 1: 1 of 1 results differ from those of interpreter"));
  CHECK(map.plan().at(16).backend == "interpreter");
  check_error([&] { cg::tune(calls_of(map), briefly({"serial"}, 16)); },
              {"no back end gives the right results"});
}

TEST_CASE(
    "the usual tolerance is none where bits must agree, and else that of the narrowest real") {
  const auto tolerance = [](cg::Math math, auto formula) {
    const std::vector<double> x{2};
    const auto body = [&](auto y) { y[0] = formula(y[0]); };
    return cg::usual_tolerance(cg::lower(cg::trace(body, cg::inout("x", x))), math);
  };
  const auto root = [](auto x) { return sqrt(x); };
  const auto narrow_root = [](auto x) { return sqrt(cg::Real<float>(x)); };
  CHECK(tolerance(cg::Math::exact, root) == 0);
  CHECK(tolerance(cg::Math::exact, narrow_root) == 0);
  CHECK(tolerance(cg::Math::fast, root) == 1e-9);
  CHECK(tolerance(cg::Math::fast, narrow_root) == 1e-3);
  CHECK(tolerance(cg::Math::exact, [](auto x) { return sin(x); }) == 1e-9);
  CHECK(tolerance(cg::Math::exact, [](auto x) { return sin(cg::Real<float>(x)); }) == 1e-3);
}

TEST_CASE_FIXTURE(test::OwnCache, "the tuner finds a crossover, and a threshold merges it away") {
  const cg::Map map([](auto x) { return x + 1; });
  // The interpreter is made to be the quicker below 300 elements, and the slower from there.
  const auto prepare = [&](std::size_t size) {
    return [&map, size, call = calls_of(map)(size)]() mutable {
      call();
      if ((map.report().backend == "interpreter") != (size < 300))
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
    };
  };
  cg::TuneOptions options = briefly({"serial", "interpreter"}, 1024);
  options.smallest = 64;
  const cg::Plan plan = cg::tune(prepare, options).plan;
  CHECK(plan.at(16).backend == "auto");
  CHECK(plan.at(270).backend == "interpreter");
  CHECK(plan.at(330).backend == "serial");

  options.threshold = 1e6;
  const cg::Plan merged = cg::tune(prepare, options).plan;
  CHECK(merged.at(64) == merged.at(1024));
}

TEST_CASE_FIXTURE(test::OwnCache,
                  "a sequence is tuned as a whole, and skeletons made later follow") {
  const auto prepare = [](std::size_t size) {
    return [twice = cg::Map([](auto x) { return 2 * x; }),
            sum = cg::Reduce([](auto a, auto b) { return a + b; }),
            x = cg::Vector<int>(10 * size, 1), y = cg::Vector<int>(10 * size)]() mutable {
      twice(y, x);
      CHECK(std::cmp_equal(sum(y), 2 * x.size()));
      return std::pair(sum.report(), sum.plan());
    };
  };
  cg::TuneOptions options = briefly({"serial", "interpreter"}, 400);
  options.smallest = 100;
  const cg::Tuning tuning = cg::tune(prepare, options);
  REQUIRE(tuning.plans.size() == 2);
  for (const cg::Plan& plan : tuning.plans) CHECK(plan.at(4000).backend == "serial");
  const auto [later, followed] = prepare(200)();
  CHECK(followed == tuning.plans.back());
  CHECK(later.backend == "serial");
  CHECK(later.chosen_by == "the plan that tuning kept");
}

TEST_CASE("a candidate loses the options that change no kernel") {
  namespace tuner = cg::detail::tuner;
  const std::array backends{cg::detail::open_backend("openmp")};
  const auto pruned = [&](const cg::Program& program, const cg::LaunchOptions& launch) {
    const tuner::Scouting scouting{.best = {{"openmp"}}, .compilations = {{0, "key", program}}};
    return tuner::Pruner(backends)
        .prune(scouting, tuner::Candidate({{"openmp", launch}}))
        .of(0)
        .launch;
  };
  const cg::LaunchOptions launch{
      .threads = 2, .tiles = {.tiling = cg::Tiling::always, .depth = 8, .stencil_rows = 4}};
  CHECK(pruned(cg::lower(test::churner().graph()), launch) == cg::LaunchOptions{.threads = 2});

  const cg::Tiles tiles = pruned(test::scalable_named("matmul").family().at(256), launch).tiles;
  CHECK(tiles.depth == 8);
  CHECK(tiles.stencil_rows == 0);
}

TEST_CASE_FIXTURE(test::OwnCache, "a tuning stops with its budget, or when its handler throws") {
  const cg::Function f = test::churner();
  cg::TuneOptions options = briefly({"interpreter"}, 1'000'000);
  options.on_progress = [](const cg::Milestone&) { throw std::range_error("enough"); };
  check_error<std::range_error>([&] { cg::tune(f, options); }, {"enough"});
  CHECK(cg::forget_measurements() == 0);

  options.on_progress = [](const cg::Milestone&) {};
  options.seconds = 1e-9;
  const cg::Tuning tuning = cg::tune(f, options);
  CHECK(contains(tuning.notes.front(), "the budget ran out before any size over 1 was tried"));
  CHECK(tuning.plan.at(1000).backend == "auto");
}

TEST_CASE("a tuning that makes no sense is refused") {
  const cg::Function f = test::churner();
  check_error([&] { cg::tune(f, {.smallest = 0}); }, {"at least 1"});
  check_error([&] { cg::tune(f, {.smallest = 9, .largest = 3}); }, {"less than the smallest"});
  check_error([&] { cg::tune(f, {.seconds = 0}); }, {"the budget is 0"});
  check_error([&] { cg::tune(f, {.threshold = -1}); }, {"the threshold is -1"});
  check_error([&] { cg::tune(f, {.backends = {"cuda:77"}}); }, {"'cuda:77' is not available"});
  check_error([&] { cg::tune(f, {.smallest = std::size_t{1} << 60U, .backends = {"serial"}}); },
              {"too little memory"});
  check_error([] { cg::tune([](std::size_t) { return [] {}; }, briefly({"serial"}, 1)); },
              {"no function or skeleton was called"});
}

TEST_CASE_FIXTURE(test::OwnCache, "with a GPU, a plan has entries for data in both places" *
                                      doctest::test_suite("gpus")) {
  const cg::Function f = test::churner();
  const cg::Tuning tuning = cg::tune(f, briefly({"serial", test::backend()}, 1 << 20));
  CHECK(tuning.rejected.empty());
  CHECK(tuning.plan.at(1).backend == "serial");
  CHECK(tuning.plan.at(1 << 20).backend == test::backend());
  CHECK(tuning.plan.at(1 << 14, cg::Data::on_device).backend == test::backend());
  CHECK(churn_batch(f, 1 << 20).backend == test::backend());
}
