// The verifiers, the printers and the passes between programs.
#include <sstream>

#include <codegraph/ir/kernel_builder.hpp>
#include <codegraph/ir/transforms.hpp>

#include "graph/lowered.hpp"

using namespace cg::detail;

namespace {

const auto swap_and_sum = [](auto x, auto, auto y) {
  std::swap(y[0], y[1]);
  if (x[0] < 5) y[2] = x[0] + x[1] + x[2] + x[3];
};

}  // namespace

TEST_CASE("a graph with a forward or ill-typed operand does not verify") {
  GraphData graph;
  graph.add_argument({"x", cg::Role::inout, cg::Type::float32, 1});
  graph.outputs[0][0] = graph.add_node({Op::neg, cg::Type::float32}, {graph.input(0, 0)});
  verify(graph);

  GraphData forward = graph;
  forward.operands[0][0] = {Ref::Kind::node, 0};
  test::check_error([&] { verify(forward); }, {"node 0"});
  GraphData mistyped = graph;
  mistyped.outputs[0][0] =
      mistyped.add_node({Op::convert, cg::Type::float32, cg::Type::int32}, {graph.input(0, 0)});
  test::check_error([&] { verify(mistyped); }, {"output 'x'"});
}

TEST_CASE("a program that would index outside a buffer does not verify") {
  ProgramData program;
  const BufferId buffer = program.buffers.add({{"y", cg::Role::out, cg::Type::int32, 10}});
  KernelBuilder builder;
  builder.store({buffer, {.offset = 1, .terms = {{builder.add_axis(10), 1}}}},
                builder.constant(cg::Type::int32, 0));
  program.steps = {{program.stages.add({{std::move(builder).finish()}})}};
  test::check_error<cg::InternalError>([&] { verify(program); }, {"an index outside its buffer"});
  program.buffers[buffer].size = 11;
  verify(program);
}

TEST_CASE("a program prints its buffers, axes and loops") {
  const auto body = [](auto x, auto k, auto y) {
    for (std::size_t i = 0; i < 2; ++i) {
      for (std::size_t j = 0; j < 5; ++j) y[i] += k * x[5 * i + j];
    }
  };
  std::ostringstream text;
  text << test::Lowered(body, 10, 2).program;
  for (const std::string part :
       {"in x: float64[10]", "kernel over instances, i0 < 2", "for i1 < 5", "x[5 i0 + i1]"}) {
    CHECK_MESSAGE(test::contains(text.str(), part), text.str());
  }
}

TEST_CASE("separate threads need a copy and a checking phase, and a fused instance needs neither") {
  const ProgramData program = test::Lowered(swap_and_sum, 4, 3).program.data();
  const ProgramData wide = sequence_effects(program);
  CHECK(wide.buffers.size() == program.buffers.size() + 1);
  CHECK_FALSE(wide.kernels().front().skips_failed);
  CHECK(wide.kernels().back().skips_failed);

  ProgramData fused = program;
  Stage& stage = *sole_stage(fused);
  stage.kernels = {fuse_kernels(fused, stage)};
  fused = sequence_effects(fused);
  CHECK(fused.buffers.size() == program.buffers.size());
  REQUIRE(std::ranges::distance(fused.kernels()) == 1);
  CHECK_FALSE(contains<Loop>(fused.kernels().front()));
}
