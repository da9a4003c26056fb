// What a long-lived process keeps, on the host and on the device.
#include <malloc.h>

#include <filesystem>
#include <fstream>

#include "support/support.hpp"
#include "system/shared_library.hpp"

using Doubles = std::vector<double>;

namespace {

bool has_device() {
  return test::backend().starts_with("cuda") || test::backend().starts_with("opencl");
}

/// By the driver's count, which sees modules and graphs too. It is 0 on any other back end.
std::int64_t cuda_bytes_in_use() {
  if (!test::backend().starts_with("cuda")) return 0;
  static const cg::detail::SharedLibrary driver(std::array<std::string, 1>{"libcuda.so.1"},
                                                cg::detail::SharedLibrary::Lifetime::permanent);
  int (*retain)(void**, int) = nullptr;
  int (*make_current)(void*) = nullptr;
  int (*ask)(std::int64_t*, std::int64_t*) = nullptr;
  driver.bind(retain, "cuDevicePrimaryCtxRetain");
  driver.bind(make_current, "cuCtxSetCurrent");
  driver.bind(ask, "cuMemGetInfo_v2");
  void* context = nullptr;
  std::int64_t free = 0;
  std::int64_t total = 0;
  REQUIRE((retain(&context, 0) == 0 && make_current(context) == 0 && ask(&free, &total) == 0));
  return total - free;
}

struct Holdings {
  Holdings() {
    if (has_device()) {
      cg::synchronize(test::backend());
      const cg::MemoryUse use = cg::memory_use(test::backend());
      device = static_cast<std::int64_t>(use.in_use + use.pooled);
    }
    cuda = cuda_bytes_in_use();
    const struct mallinfo2 state = mallinfo2();
    heap = static_cast<std::int64_t>(state.uordblks + state.hblkhd);
    using Lines = std::istreambuf_iterator<char>;
    std::ifstream list("/proc/self/maps");
    mappings = std::count(Lines(list), Lines(), '\n');
    using Files = std::filesystem::directory_iterator;
    files = std::distance(Files("/proc/self/fd"), Files());
  }

  std::int64_t device = 0;
  std::int64_t cuda = 0;
  std::int64_t heap = 0;
  std::int64_t mappings = 0;
  std::int64_t files = 0;
};

/// After a tenth as many to fill the pools. `allowance` is of the heap, in bytes.
void check_nothing_grows(int rounds, std::int64_t allowance,
                         const std::function<void(int)>& round) {
  for (int at = 0; at < rounds / 10; ++at) round(rounds + at);
  const Holdings before;
  for (int at = 0; at < rounds; ++at) round(at);
  const Holdings after;
  CHECK(after.heap - before.heap < allowance);
  CHECK(after.mappings - before.mappings < 20);
  CHECK(after.files == before.files);
  CHECK(after.device == before.device);
  CHECK(after.cuda <= before.cuda);
}

/// It has stages, temporaries, a table and a guard.
cg::Graph scaled_shares(double scale) {
  const auto body = [=](auto x, auto y) {
    cg::Real<double> total = 0;
    for (const auto& one : x) total += one;
    if (total > 0) {
      for (std::size_t at = 0; at < y.size(); ++at) y[at] = scale * x[at * at % x.size()] / total;
    }
  };
  return cg::trace(body, cg::in("x", Doubles(128, 1)), cg::out("y", Doubles(128)));
}

}  // namespace

TEST_CASE("100,000 calls leak nothing, whether they pass, fail or are refused") {
  const cg::Function f = test::compile(scaled_shares(128));
  const Doubles ones(128, 1);
  const Doubles zeros(128);
  int failed = 0;
  int right = 0;
  check_nothing_grows(100'000, 400'000, [&](int call) {
    Doubles y(call % 100 == 1 ? 127 : 128);
    try {
      f(call % 100 == 0 ? zeros : ones, y);
      right += y == ones ? 1 : 0;
    } catch (const cg::Error&) {
      ++failed;
    }
  });
  CHECK(failed == 2200);
  CHECK(right == 107'800);
}

TEST_CASE("1,000 compiles leak nothing") {
  // Most come from the cache, unless there is time for all to differ.
  const int kinds = std::getenv("CODEGRAPH_TEST_ALL") != nullptr ? 1100 : 3;
  int right = 0;
  // Of a program that has been released, PoCL keeps a few hundred bytes, and NVRTC 120.
  int kept_by_others = 0;
  if (test::backend() == "opencl") kept_by_others = 970'000;
  if (test::backend() == "cuda") kept_by_others = 120 * kinds;
  check_nothing_grows(1000, 30'000 + kept_by_others, [&](int compile) {
    const double scale = 2 + compile % kinds;
    Doubles y(128);
    cg::compile(scaled_shares(128 * scale), {.backend = test::backend()})(Doubles(128, 1), y);
    right += y == Doubles(128, scale) ? 1 : 0;
  });
  CHECK(right == 1100);
}
