// Long traces: their limit, and their progress.
#include <algorithm>

#include "support/resource_limit.hpp"
#include "support/support.hpp"

namespace {

cg::Graph count_to(std::size_t operations, const cg::TraceOptions& options = {}) {
  const auto body = [&](auto y) {
    for (std::size_t at = 0; at < operations; ++at) y[0] += 1;
  };
  return cg::trace(options, body, cg::inout("y", std::vector<double>(1)));
}

}  // namespace

TEST_CASE("a trace may reach its limit, and one past it stops with advice") {
  CHECK(count_to(1000, {.limit = 1000}).operations() == 1000);
  test::check_error([] { count_to(1001, {.limit = 1000}); },
                    {"limit of 1000 operations", "batch", "family", "TraceOptions::limit"});
  CHECK(count_to(5).operations() == 5);
}

TEST_CASE("jit takes the limit from its options") {
  const auto body = [](auto y) { y[0] = y[0] * y[0] + y[0]; };
  const auto y = std::vector<double>(1);
  test::check_error([&] { cg::jit({.tracing = {.limit = 1}}, body, cg::inout("y", y)); },
                    {"limit of 1 operations"});
}

TEST_CASE("the environment sets the default limit") {
  const test::Variable limit("CODEGRAPH_TRACE_LIMIT", "300");
  CHECK(cg::default_trace_limit() == 300);
  test::check_error([] { count_to(301); }, {"limit of 300 operations"});
  CHECK(count_to(301, {.limit = 400}).operations() == 301);

  const test::Variable nonsense("CODEGRAPH_TRACE_LIMIT", "3 million");
  test::check_error([] { count_to(1); }, {"CODEGRAPH_TRACE_LIMIT", "'3 million'"});
}

#ifndef __SANITIZE_ADDRESS__
TEST_CASE("otherwise memory does, and a trace without end stops before it runs out" *
          doctest::test_suite("capped")) {
  const test::ResourceLimit tight(RLIMIT_DATA, 1U << 30U);
  CHECK(cg::default_trace_limit() < (1U << 30U) / 64);
  test::check_error([] { count_to(std::numeric_limits<std::size_t>::max()); },
                    {"this machine's memory", "batch", "family"});
}
#endif

TEST_CASE("a handler hears of recording and lowering in order, and can give up") {
  std::vector<cg::Progress> heard;
  const cg::ProgressHandler listen = [&](const cg::Progress& progress) {
    heard.push_back(progress);
  };
  cg::lower(count_to(3'500'000, {.on_progress = listen}), listen);
  CHECK(std::ranges::count(heard, cg::Phase::recording, &cg::Progress::phase) == 3);
  CHECK(std::ranges::is_sorted(heard, {}, &cg::Progress::phase));
  CHECK(std::ranges::is_sorted(heard, {}, &cg::Progress::operations));
  CHECK(heard.back().phase == cg::Phase::building);
  CHECK(heard.back().operations == 3'500'000);

  const cg::ProgressHandler give_up = [](const cg::Progress&) {
    throw std::runtime_error("too slow");
  };
  test::check_error<std::runtime_error>([&] { count_to(3'500'000, {.on_progress = give_up}); },
                                        {"too slow"});
}
