// No launch option changes a result, whatever the kind of kernel.
#include <dlfcn.h>

#include <numeric>
#include <set>
#include <thread>

#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/family_data.hpp>

#include "cpu/team_size.hpp"
#include "cuda/nvrtc.hpp"
#include "plans/common.hpp"
#include "support/scalable.hpp"

namespace {

/// The CPU's differ only at run time. A device's each cost a compilation, which is slow on PoCL.
std::vector<cg::LaunchOptions> launches_to_try() {
  if (test::backend() == "openmp")
    return {{.threads = 1},
            {.threads = 2},
            {.threads = 2, .chunk = 1},
            {.threads = 3, .chunk = 100},
            {.chunk = 1 << 30}};
  if (test::backend() == "cuda")
    return {{.block = 8}, {.block = 96}, {.block = 1024}, {.grid = 1}, {.block = 64, .grid = 5}};
  return {{.block = 96, .grid = 3}};
}

/// Calls `check` with each as the plan.
template <class Planned, class Check>
void for_each_launch(const Planned& planned, Check check) {
  for (const cg::LaunchOptions& launch : launches_to_try()) {
    const cg::Plan plan = test::always(test::backend(), launch);
    INFO(test::printed(plan));
    planned.set_plan(plan);
    check();
    CHECK(planned.report().launch.grid == launch.grid);
    CHECK(planned.report().launch.threads == launch.threads);
  }
}

}  // namespace

TEST_SUITE_BEGIN("launches");

TEST_CASE("batches of records, with guards") {
  const auto body = [](auto x, auto y) {
    for (std::size_t at = 0; at < y.size(); ++at)
      y[at] = x[0] < 0.99F ? x[at] * x[at + 1] : x[at] / 3;
  };
  constexpr std::size_t count = 5003;
  for (const std::size_t length : {2, 7}) {
    const std::vector<float> x = test::random_values<float>(count * (length + 1));
    std::vector<float> y(length);
    const cg::Function f = cg::jit({.recompilations = 0}, body,
                                   cg::in("x", std::vector<float>(length + 1)), cg::out("y", y));
    for_each_launch(f, [&] {
      y.assign(count * length, 9);
      f.batch(count, x, y);
      test::check_same(y, test::run_plainly(body, x, length + 1, length));
      CHECK(f.report().host_instances > 0);
    });
  }
}

TEST_CASE("tiles, stencils, stages and teams") {
  for (const std::string name : {"matmul", "heat", "normal_product"}) {
    const test::Scalable& work = test::scalable_named(name);
    const bool is_fast = name == "normal_product";
    cg::Sizes sizes = work.sizes;
    sizes.front() = 203;
    const cg::Function f =
        cg::compile(work.family().at(sizes), {.math = is_fast ? cg::Math::fast : cg::Math::exact,
                                              .tiles = {.tiling = cg::Tiling::always}});
    for_each_launch(f, [&] { work.check(f, sizes, is_fast ? 1e-5 : 0); });
  }
}

TEST_CASE("an entry's tiles replace those of the options") {
  const test::Scalable& work = test::scalable_named("matmul");
  const cg::Function f =
      cg::compile(work.family().at(work.sizes), {.tiles = {.tiling = cg::Tiling::never}});
  f.set_plan(test::always(test::backend(), {.tiles = {cg::Tiling::always, 32, 32, 8, 4, 16}}));
  work.check(f, work.sizes);
  CHECK(test::contains(f.report().launch_summaries.front(), "in tiles of 32 x 32, 8 trips"));
}

TEST_CASE("a report gives the tiles in force, whether of a function or of a skeleton") {
  const cg::Options options{.backend = "interpreter", .tiles = {.stencil_rows = 2}};
  CHECK(test::churn_batch(test::churner(options), 3).launch.tiles == options.tiles);
  const cg::Map twice([](auto x) { return 2 * x; }, options);
  std::vector<int> x(3, 1);
  twice(x, x);
  CHECK(twice.report().launch.tiles == options.tiles);
}

TEST_CASE("totals and scans") {
  const auto plus = [](auto a, auto b) { return a + b; };
  std::vector<unsigned> x(300'007);
  std::iota(x.begin(), x.end(), 0U);
  std::vector<unsigned> expected(x.size());
  std::partial_sum(x.begin(), x.end(), expected.begin());

  const cg::Reduce sum(plus);
  for_each_launch(sum, [&] { CHECK(sum(x) == expected.back()); });
  const cg::Scan scan(plus);
  for_each_launch(scan, [&] {
    std::vector<unsigned> y(x.size());
    scan(y, x);
    CHECK((y == expected));
  });
}

TEST_SUITE_END();

TEST_CASE("calls that take turns with more and fewer threads start none again") {
  constexpr int most = 5;
  const test::Variable cores("OMP_NUM_THREADS", std::to_string(most));
  const auto plus = [](auto a, auto b) { return a + b; };
  const cg::Function churner = test::churner();
  const cg::Reduce sum(plus);
  const cg::Scan scan(plus);
  const test::Scalable& heat = test::scalable_named("heat");
  const cg::Function sweeps = cg::compile(heat.family().at(heat.sizes));
  const std::vector<unsigned> ones(300'007, 1);
  std::vector<unsigned> counted(ones.size());
  std::iota(counted.begin(), counted.end(), 1U);

  const auto call_with = [&](const cg::LaunchOptions& launch) {
    const cg::Plan plan = test::always("openmp", launch);
    churner.set_plan(plan);
    sum.set_plan(plan);
    scan.set_plan(plan);
    sweeps.set_plan(plan);
    test::churn_batch(churner, 30'011);
    CHECK(sum(ones) == ones.size());
    std::vector<unsigned> scanned(ones.size());
    scan(scanned, ones);
    CHECK((scanned == counted));
    heat.check(sweeps, heat.sizes);
  };
  const auto threads = [] {
    const std::filesystem::directory_iterator tasks("/proc/self/task");
    return std::set<std::filesystem::path>(begin(tasks), end(tasks));
  };

  // A thread has a team of its own, and its own limit.
  std::jthread([&] {
    call_with({.threads = 1});
    void* const openmp = dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (openmp != nullptr)
      reinterpret_cast<void (*)(int)>(dlsym(openmp, "omp_set_num_threads"))(most);
    const std::size_t before = threads().size();
    call_with({.threads = most});
    const std::set<std::filesystem::path> team = threads();
    CHECK((team.size() == before + most - 1 || openmp == nullptr));
    for (const cg::LaunchOptions& fewer :
         {cg::LaunchOptions{.threads = 2}, {.threads = 3, .chunk = 100}}) {
      call_with(fewer);
      call_with({.threads = most});
      CHECK(threads() == team);
    }
  }).join();
}

TEST_CASE("a team shrinks once many calls have had use for fewer") {
  cg::detail::TeamSize size;
  CHECK(size.next(8) == 8);
  CHECK(size.next(1) == 1);
  CHECK(size.next(4) == 8);
  int threads = 8;
  for (int call = 0; call < 100 && threads == 8; ++call) threads = size.next(2);
  CHECK(threads == 4);
  for (int call = 0; call < 100; ++call) threads = size.next(2);
  CHECK(threads == 2);
  CHECK(size.next(6) == 6);
}

TEST_CASE("NVRTC compiles kernels whose grid is limited" * doctest::test_suite("nvrtc")) {
  namespace ir = cg::detail;
  for (const std::string name : {"matmul", "heat", "normal_product"}) {
    const test::Scalable& work = test::scalable_named(name);
    const ir::Module module = generate(work.family().data().program, ir::cuda_target(132),
                                       {.math = cg::Math::fast, .block = 64, .grid = 5}, {});
    CHECK(test::contains(module.source, "own_block += gridDim.x"));
    CHECK(ir::cuda::Nvrtc(13)
              .compile(module.source, 80, cg::Math::fast)
              .binary.starts_with("\177ELF"));
  }
}
