// What `auto` does with no plan.
#include "model/profile_data.hpp"
#include "plans/common.hpp"

using test::churn_batch;
using test::contains;

namespace {

/// Has `auto` weigh one core against an H100, which is called as some back end here is.
struct WithAnH100 : test::OwnCache {
  void pretend(const std::string& backend, const std::string& description) const {
    cg::detail::ProfileData data = cg::Profile::load(STORED_FILES "/version_1_profile.json").data();
    data.devices[0].cores = 1;
    data.devices[1].backend = backend;
    data.devices[1].description = description;
    cg::Profile(data).save(at("profile.json"));
  }

  void pretend() const {
    const std::vector<cg::BackendStatus> all = cg::backends();
    pretend(test::backend(),
            std::ranges::find(all, test::backend(), &cg::BackendStatus::name)->description);
  }

  test::Variable profile{"CODEGRAPH_PROFILE", at("profile.json")};
};

}  // namespace

TEST_CASE_FIXTURE(test::OwnCache, "with no calibration, auto measures nothing and compiles once") {
  const cg::Function f = test::churner();
  CHECK(cg::cache_status().entries == 0);
  const cg::Report small = churn_batch(f, 4);
  CHECK(small.backend == "openmp");
  CHECK(small.launch.threads == 1);
  CHECK(small.chosen_by == "the cost model, not calibrated");
  CHECK(churn_batch(f, 100'000).launch == f.plan().at(100'000).launch);
  CHECK(cg::cache_status().entries == 1);
  CHECK(!cg::Profile::of_this_machine().is_measured());
  CHECK_NOTHROW(f.plan().check());

  const test::Variable threads("OMP_NUM_THREADS", "8");
  CHECK(test::churner().plan().at(100'000).launch.threads == 8);
}

TEST_CASE_FIXTURE(WithAnH100, "a profile that is damaged, or whose GPU has gone, is skipped") {
  write("profile.json", "{");
  cg::Report report = churn_batch(test::churner(), 10);
  CHECK(contains(report.notes.front(), "skipped the profile: cannot load the profile"));
  CHECK(report.chosen_by == "the cost model, not calibrated");

  pretend("cuda:77", "gone");
  report = churn_batch(test::churner(), 3'000'000);
  CHECK(report.backend == "openmp");
  CHECK(contains(report.notes.front(), "skipped cuda:77"));
}

TEST_CASE_FIXTURE(WithAnH100, "auto offloads only work that repays its copies" *
                                  doctest::test_suite("devices")) {
  constexpr std::size_t many = 1'000'000;
  const auto heavy = [](auto x) {
    return test::churn(test::churn(test::churn(test::churn(test::churn(x)))));
  };
  pretend();
  const cg::Map busy(heavy);
  const cg::Map light([](auto x) { return x + 1; });
  const std::vector<float> x(many, 0.25F);
  std::vector<float> y(many);
  busy(y, x);
  CHECK(busy.report().backend == test::backend());
  CHECK(busy.report().chosen_by == "the cost model");
  CHECK(y.back() == heavy(0.25F));
  CHECK(cg::cache_status().entries == 1);

  busy(std::span(y).first(16), std::span(x).first(16));
  CHECK(busy.report().backend == "openmp");
  light(y, x);
  CHECK(light.report().backend == "openmp");

  const std::size_t limit = cg::memory_use(test::backend()).limit;
  cg::set_memory_limit(test::backend(), many);
  busy(y, x);
  cg::set_memory_limit(test::backend(), limit);
  CHECK(y.back() == heavy(0.25F));
  CHECK(contains(busy.report().notes.front(), "has no room"));
}

TEST_CASE_FIXTURE(WithAnH100,
                  "a profile of another card is not believed" * doctest::test_suite("devices")) {
  pretend(test::backend(), "another card");
  CHECK(contains(churn_batch(test::churner(), 3'000'000).notes.front(), "calibrate again"));
}

TEST_CASE_FIXTURE(WithAnH100, "auto stays with data on a GPU, unless the work is serial" *
                                  doctest::test_suite("gpus")) {
  pretend();
  cg::Vector<float> x(1'000'000, 0.25F);
  const auto increment = [](auto value) { return value + 1; };
  const cg::Map anywhere(increment);
  anywhere(x, x);
  CHECK(anywhere.report().backend == "openmp");
  cg::Map(increment, {.backend = test::backend()})(x, x);
  anywhere(x, x);
  CHECK(anywhere.report().backend == test::backend());
  CHECK(x.transfers().to_host == 0);

  const auto chain = [](auto values, auto result) {
    result[0] = values[0];
    for (int step = 0; step < 20'000; ++step) result[0] = values[0] / result[0] + 1;
  };
  cg::Vector<float> one(1, 2);
  cg::Vector<float> result(1);
  const cg::Function serial = cg::jit(chain, cg::in("x", one), cg::out("y", result));
  cg::Map(increment, {.backend = test::backend()})(one, one);
  serial(one, result);
  CHECK(serial.report().backend == "openmp");
}
