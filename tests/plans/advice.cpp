// The advisor, with a stored profile, so that no figure depends on this machine.
#include "plans/common.hpp"
#include "support/scalable.hpp"
#include "support/simulations.hpp"
#include "workloads/dense.hpp"

using test::contains;

namespace {

cg::AdviceOptions on_an_h100(std::size_t count = 1) {
  return {.count = count, .profile = cg::Profile::load(STORED_FILES "/version_1_profile.json")};
}

cg::Graph trace_product(int n, const std::string& name = "a") {
  const std::vector<float> matrix(static_cast<std::size_t>(n) * static_cast<std::size_t>(n), 1);
  return cg::trace(
      [n](auto a, auto b, auto c) { workloads::matmul(a.data(), b.data(), c.data(), n); },
      cg::in(name, matrix), cg::in("b", matrix), cg::out("c", matrix));
}

}  // namespace

TEST_CASE("advice counts a product's operations, bytes and threads") {
  const cg::Advice::Part whole = cg::advise(trace_product(20), on_an_h100(10)).whole;
  CHECK(whole.mix == std::vector<std::pair<std::string, double>>{{"arithmetic32", 10 * 2 * 8000}});
  CHECK(whole.unique_bytes == 10 * 3 * 1600);
  CHECK(whole.working_set == whole.unique_bytes);
  CHECK(whole.intensity == doctest::Approx(10.0 / 3));
  CHECK(whole.threads == 4000);
  CHECK(whole.parallelism == doctest::Approx(4000));
  CHECK(whole.divergence == 0);
}

TEST_CASE(
    "a repeated kernel touches its working set many times, and a loop that the data ends "
    "diverges") {
  const cg::Advice heat =
      cg::advise(test::scalable_named("heat").family().at(100, 50), on_an_h100());
  CHECK(heat.whole.unique_bytes > 10 * heat.whole.working_set);
  double operations = 0;
  for (const cg::Advice::Part& kernel : heat.kernels) operations += kernel.operations;
  CHECK(operations == doctest::Approx(heat.whole.operations));

  const std::array<double, 1> x{100};
  const auto halve = [](auto y) {
    y[0] = std::get<0>(cg::while_loop([](auto v, auto) { return v > 1; },
                                      [](auto v, auto n) { return std::tuple(v / 2, n + 1); }, y[0],
                                      0));
  };
  const cg::Advice loop = cg::advise(cg::trace(halve, cg::inout("x", x)), on_an_h100());
  CHECK(loop.whole.divergence > 0.5);
  CHECK(contains(loop.notes.front(), "its trips are a guess"));
}

TEST_CASE_FIXTURE(test::OwnCache, "advice says what is worth offloading, and compiles nothing") {
  const cg::Function heavy = test::churner();
  const cg::Advice few = cg::advise(heavy, on_an_h100(8));
  CHECK(few.candidates.front().seconds_saved < 0);
  CHECK(contains(test::printed(few), "Keep it on the CPU"));

  const cg::Advice many = cg::advise(heavy, on_an_h100(10'000'000));
  const cg::Advice::OnDevice& gpu = many.whole.devices.back();
  CHECK(gpu.resident.seconds <= gpu.unified.seconds);
  CHECK(gpu.unified.seconds < gpu.with_transfers.seconds);
  CHECK(gpu.resident.joules > 0);
  CHECK(gpu.with_transfers.joules > gpu.resident.joules);
  CHECK(many.whole.devices.front().resident.joules == std::nullopt);
  CHECK(many.candidates.front().backend == "cuda");
  CHECK(many.candidates.front().resident_speedup > 10);

  const std::size_t even = gpu.break_even_resident.value_or(0);
  REQUIRE(even > 8);
  CHECK(cg::advise(heavy, on_an_h100(even)).candidates.front().resident_speedup > 1);
  CHECK(cg::advise(heavy, on_an_h100(even / 3)).candidates.front().resident_speedup < 1);

  const std::array<float, 1> one{};
  const cg::Advice light =
      cg::advise(cg::trace([](auto x) { x[0] += 1; }, cg::inout("x", one)), on_an_h100(10'000'000));
  CHECK(light.whole.devices.back().break_even_with_transfers == std::nullopt);
  CHECK(contains(test::printed(light), "only if the data can stay on the device"));
  CHECK(cg::cache_status().entries == 0);
  test::check_error([&] { return cg::advise(heavy, on_an_h100(0)); }, {"a count from 1"});
}

TEST_CASE(
    "a table that instances look up counts as far as they reach, and what does not fit is no "
    "candidate") {
  const std::vector<double> table(1000);
  const std::array<int, 1> place{};
  const std::array<double, 1> found{};
  const cg::Graph graph = cg::trace([](auto t, auto i, auto y) { y[0] = cg::gather(t, i[0]); },
                                    cg::param("t", table), cg::in("i", place), cg::out("y", found));
  CHECK(cg::advise(graph, on_an_h100(100)).whole.working_set == 100 * (12 + 8));
  CHECK(cg::advise(graph, on_an_h100(5000)).whole.unique_bytes == 5000 * 12 + 8000);

  const cg::Advice huge = cg::advise(graph, on_an_h100(100'000'000'000));
  CHECK(huge.candidates.empty());
  CHECK(contains(huge.notes.back(), "does not fit in the memory of cuda"));
}

TEST_CASE("a family has sizes from which a device pays") {
  const cg::Family& family = test::scalable_named("matmul").family();
  const cg::Advice::OnDevice gpu = cg::advise(family, {100}, on_an_h100()).whole.devices.back();
  REQUIRE(gpu.break_even_sizes_with_transfers.size() == 1);
  CHECK(gpu.break_even_sizes_resident < gpu.break_even_sizes_with_transfers);
  const std::int64_t even = gpu.break_even_sizes_with_transfers.front();
  CHECK(cg::advise(family.at(even), on_an_h100()).candidates.front().speedup > 1);
  CHECK(cg::advise(family.at(even / 8), on_an_h100()).candidates.front().speedup < 1);
}

TEST_CASE("every kind of program gets finite advice for each kernel, ranked") {
  for (const test::Simulation& simulation : test::all_simulations(12, 4)) {
    INFO(simulation.name);
    const cg::Program program = cg::lower(simulation.trace());
    for (const std::size_t count : {1, 1000}) {
      cg::AdviceOptions options = on_an_h100(count);
      options.math = count > 1 ? cg::Math::fast : cg::Math::exact;
      const cg::Advice advice = cg::advise(program, options);
      CHECK(std::ranges::is_sorted(advice.candidates, std::greater(),
                                   &cg::Advice::Candidate::seconds_saved));
      for (const cg::Advice::Part& kernel : advice.kernels) {
        for (const cg::Advice::OnDevice& one : kernel.devices)
          CHECK((one.resident.seconds > 0 && one.with_transfers.seconds < 1));
      }
    }
  }
}

TEST_CASE_FIXTURE(test::Folder,
                  "the page has a roofline, asks for nothing, and shows names as text") {
  cg::AdviceOptions options = on_an_h100();
  options.title = "</title><script>{0}";
  cg::advise(trace_product(20, "<img src=x onerror=\"go()\">&"), options)
      .save_html(at("advice.html"));
  const std::string page = read("advice.html");
  CHECK(contains(page, "cuda roof"));
  CHECK(contains(page, "not measured"));
  CHECK(contains(page, "&lt;img src=x onerror=&quot;go()&quot;&gt;&amp;"));
  CHECK(contains(page, "&lt;/title&gt;&lt;script&gt;{0}"));
  for (const std::string absent : {"<script", "<img", "https:", "url(", "nan"})
    CHECK(!contains(page, absent));
}
