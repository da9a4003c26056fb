// When jit recompiles, and when it gives up. No back end has a say in that.
#include "support/learned.hpp"

using Doubles = std::vector<double>;
using test::Learned;

namespace {

const auto rectify = [](auto x, auto y) {
  for (std::size_t at = 0; at < x.size(); ++at) y[at] = x[at] < 0 ? x[at] / 100 : x[at];
};

}  // namespace

TEST_CASE("single calls recompile less and less often") {
  const Learned halvings(test::count_halvings, {1});
  for (int round = 0; round < 3; ++round) {
    for (int steps = 0; steps < 200; ++steps) halvings.run({std::ldexp(0.75, steps)});
  }
  CHECK(halvings.f.report().paths == 200);
  CHECK(halvings.f.report().recompilations < 20);
}

TEST_CASE("a path that is one of very many is compiled only if it is taken again") {
  constexpr std::size_t size = 100;
  const Learned repeated(rectify, Doubles(size, 1), size);
  CHECK(repeated.run(Doubles(size, -1)) == 0);
  const Doubles mixed = test::random_values(size);
  CHECK(repeated.run(mixed) == 1);
  CHECK(repeated.has_note("until enough instances"));
  CHECK(repeated.run(mixed) == 0);

  const Learned varied(rectify, mixed, size);
  for (int call = 0; call < 1100; ++call) varied.run(test::random_values(size));
  CHECK(varied.f.report().recompilations == 0);
  CHECK(varied.has_note("each of 1024 instances took a path of its own"));
}

TEST_CASE("examples are merged however much their paths differ") {
  const Doubles x = test::random_values(300);
  Doubles y(x.size());
  const cg::Graph graph = cg::trace({.examples = 3}, rectify, cg::in("x", x), cg::out("y", y));
  test::compile(graph).batch(3, x, y);
  test::check_same(y, test::run_plainly(rectify, x, 100, 100, 0.0));
}

TEST_CASE("a long kernel that few instances pass is not kept") {
  const Learned collatz(
      [](auto x, auto y) {
        int steps = 0;
        for (auto n = static_cast<cg::Like<typename decltype(y)::value_type, std::int64_t>>(x[0]);
             n != 1; ++steps)
          n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        y[0] = steps;
      },
      {6});
  for (const double start : {27, 97, 871, 6171, 703, 77031, 313, 649}) collatz.run({start, start});
  CHECK(collatz.f.report().recompilations > 0);
  for (int batch = 0; batch < 5; ++batch) collatz.run(test::random_values(3000, 1, 2e4));
  CHECK(collatz.has_note("learns no more"));
  CHECK(collatz.has_note("dropped the paths"));
  CHECK(collatz.f.report().paths == 1);
}

TEST_CASE("a body that is not pure is not learned from") {
  const auto body = [](auto x, auto y) { y[0] = x[0] + cg::peek(x[0]) > 0 ? 1 : 2; };
  const Learned peeker(body, {1});
  CHECK(peeker.run({-5}) == 1);
  CHECK(peeker.has_note("not pure"));
}
