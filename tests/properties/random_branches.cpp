// Whatever jit has learned, no input gets a wrong answer.
#include <random>

#include <codegraph/ir/evaluate.hpp>

#include "properties/seeds.hpp"
#include "support/branching_program.hpp"
#include "support/support.hpp"

namespace {

using test::BranchingProgram;

struct BranchingBatch {
  /// `strangeness` is the share of the inputs that are special values.
  BranchingBatch(std::mt19937_64& engine, std::size_t instances, double scale, double strangeness)
      : count(instances) {
    constexpr std::array specials{test::nan, test::infinity, -test::infinity, 0.0,
                                  -0.0,      1e300,          5e-324,          1.0};
    const auto draw = [&](std::size_t size) {
      std::vector<double> values(size);
      for (double& value : values) {
        const bool is_special = std::uniform_real_distribution()(engine) < strangeness;
        value = is_special ? specials[engine() % specials.size()]
                           : std::uniform_real_distribution(-scale, scale)(engine);
      }
      return values;
    };
    x = draw(count * BranchingProgram::inputs);
    table = draw(BranchingProgram::table_size);
    state = draw(count);
    y = draw(count * BranchingProgram::outputs);
  }

  void run_serially(const BranchingProgram& program, std::size_t at) {
    program.run<double>({&x[at * BranchingProgram::inputs], BranchingProgram::inputs}, table,
                        {&state[at], 1},
                        {&y[at * BranchingProgram::outputs], BranchingProgram::outputs});
  }

  void check_equals(const BranchingBatch& expected) const {
    test::check_same(state, expected.state);
    test::check_same(y, expected.y);
  }

  std::size_t count;
  std::vector<double> x;
  std::vector<double> table;
  std::vector<double> state;
  std::vector<double> y;
};

void check_jit(const cg::Function& f, const BranchingProgram& program, BranchingBatch batch) {
  BranchingBatch expected = batch;
  for (std::size_t at = 0; at < batch.count; ++at) expected.run_serially(program, at);
  f.batch(batch.count, batch.x, batch.table, batch.state, batch.y);
  batch.check_equals(expected);
}

/// With no body to fall back on, an instance is either right or listed and untouched.
void check_learned_graph(const cg::Graph& graph, const BranchingProgram& program,
                         BranchingBatch batch) {
  BranchingBatch expected = batch;
  BranchingBatch evaluated = batch;
  std::vector<std::size_t> failed;
  try {
    test::compile(graph).batch(batch.count, batch.x, batch.table, batch.state, batch.y);
  } catch (const cg::GuardError& error) {
    failed = error.instances();
  }
  const std::array<cg::detail::HostArray, 4> arrays{
      {{evaluated.x.data(), BranchingProgram::inputs},
       {evaluated.table.data()},
       {evaluated.state.data(), 1},
       {evaluated.y.data(), BranchingProgram::outputs}}};
  for (std::size_t at = 0; at < batch.count; ++at) {
    if (!std::ranges::binary_search(failed, at)) expected.run_serially(program, at);
    evaluate(graph.data(), arrays, at);
  }
  batch.check_equals(expected);
  evaluated.check_equals(expected);
}

}  // namespace

TEST_CASE("random branching programs are right on inputs unlike those that they learned from") {
  std::size_t learned = 0;
  for (const std::uint64_t seed : test::seeds(150, 2)) {
    CAPTURE(seed);
    const BranchingProgram program(seed);
    std::mt19937_64 engine(seed);
    const BranchingBatch example(engine, 1 + seed % 3, 1, 0);
    const auto body = [&](auto x, auto table, auto state, auto y) {
      program.run(x, table, state, y);
    };
    const cg::Function f = cg::jit({.backend = test::backend(),
                                    .tracing = {.examples = example.count},
                                    .recompilations = test::backend() == "interpreter" ? 24U : 2U},
                                   body, cg::in("x", example.x), cg::param("table", example.table),
                                   cg::inout("state", example.state), cg::out("y", example.y));

    check_jit(f, program, {engine, 1 + engine() % 60, 1, 0});
    check_learned_graph(test::reloaded(f.graph()), program, {engine, 200, 3, 0.05});
    check_jit(f, program, {engine, 300, 3, 0});
    check_jit(f, program, {engine, 300, 10, 0.2});
    const cg::Report report = f.report();
    for (const std::string& note : report.notes) {
      const bool is_expected = !test::contains(note, "learns no more") ||
                               test::contains(note, "paths that") ||
                               test::contains(note, "recompilations");
      CHECK_MESSAGE(is_expected, note);
    }
    learned += report.paths - 1;
  }
  CHECK(learned > 0);
}
