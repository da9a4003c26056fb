// Living in someone else's process.
#include <cfenv>
#include <thread>

#include "support/support.hpp"
#include "system/subprocess.hpp"
#include "workloads/instances.hpp"

using Doubles = std::vector<double>;

namespace {

void check_host_process(const std::string& scenario) {
  const cg::detail::Finished run =
      cg::detail::run_program({HOST_PROCESS, scenario, test::backend()});
  CHECK_MESSAGE(run.succeeded, run.output);
}

}  // namespace

TEST_CASE("8 threads trace, compile and call at once") {
  const auto body = [](auto state, auto dt) {
    workloads::lorenz(state.data(), state[0] < 0.9 ? dt : dt / 2, 20);
  };
  const auto make = [&] {
    return test::jit(body, cg::inout("state", Doubles(3)), cg::param("dt", 0.0));
  };
  const cg::Function shared = make();

  constexpr std::size_t count = 100;
  std::vector<Doubles> states(8);
  for (Doubles& state : states) state = test::random_values(3 * count);
  std::vector<Doubles> expected = states;
  const auto step_of = [](std::size_t worker) { return 1e-3 * static_cast<double>(worker + 1); };
  std::vector<std::jthread> workers;
  for (std::size_t worker = 0; worker < states.size(); ++worker) {
    for (std::size_t at = 0; at < 20 * count; ++at)
      body(std::span(&expected[worker][at % count * 3], 3), step_of(worker));
    workers.emplace_back([&, worker] {
      const cg::Function own = make();
      for (int round = 0; round < 20; ++round)
        (round == 7 ? own : shared).batch(count, states[worker], step_of(worker));
      static_cast<void>(shared.report());
    });
  }
  workers.clear();
  for (std::size_t worker = 0; worker < states.size(); ++worker)
    test::check_same(states[worker], expected[worker]);
}

TEST_CASE("the caller's rounding neither reaches a result nor is changed") {
  const auto body = [](auto x) {
    x[0] = x[0] / 3;
    x[1] = x[1] < 1 ? x[1] / 2 : x[1] / 7;
  };
  constexpr std::size_t count = 100'000;
  Doubles x(2 * count, 4e-320);
  x[0] = x[1] = 1;
  Doubles expected = x;
  for (std::size_t at = 0; at < x.size(); at += 2) body(&expected[at]);

  std::fenv_t before;
  std::fegetenv(&before);
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  constexpr unsigned flush_to_zero = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flush_to_zero);
#endif
  test::jit(body, cg::inout("x", Doubles(2))).batch(count, x);
#if defined(__x86_64__)
  CHECK((__builtin_ia32_stmxcsr() & flush_to_zero) == flush_to_zero);
#endif
  CHECK(std::fegetround() == FE_UPWARD);
  std::fesetenv(&before);
  test::check_same(x, expected);
}

TEST_CASE("a host built without OpenMP loads, runs and destroys a function 100 times") {
  check_host_process("reload");
}

TEST_CASE("the child of a fork gets an answer or an error, and never hangs") {
  check_host_process("fork");
}

TEST_CASE("a global function outlives main") { check_host_process("global"); }
