// Stages, repeats, temporaries and loops of varying length.
#include <algorithm>

#include <codegraph/ir/parallelism.hpp>

#include "graph/lowered.hpp"
#include "support/simulations.hpp"

using namespace cg::detail;

namespace {

ProgramData lowered(const std::string& name, int n, int steps = 8) {
  return cg::lower(test::simulation_named(name, n, steps).trace()).data();
}

std::size_t bytes_of(const ProgramData& program, Storage storage) {
  std::size_t bytes = 0;
  for (const Buffer& buffer : program.buffers)
    bytes += buffer.storage == storage ? buffer.bytes(1) : 0;
  return bytes;
}

bool has_gathers(const Kernel& kernel) {
  IdVector<ValueId, bool> differs_by_thread(kernel.values.size(), false);
  bool found = false;
  for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
    const Index& index = load.from.index;
    differs_by_thread[load.result] = std::ranges::any_of(
        index.terms, [&](const Term& term) { return term.counter != kernel.turn; });
    found = found || (index.indirect && differs_by_thread[*index.indirect]);
  });
  return found;
}

std::vector<StageId> ids(std::string_view letters) {
  std::vector<StageId> order;
  for (const char letter : letters) order.push_back(static_cast<StageId>(letter - 'a'));
  return order;
}

}  // namespace

TEST_CASE("sweeps are one repeat over two planes, with the same code for any number of them") {
  const ProgramData few = lowered("heat", 64, 10);
  const ProgramData many = lowered("heat", 64, 51);
  CHECK(many.stages.size() == 3);
  CHECK(length_of(many) == length_of(few));
  REQUIRE(many.steps.size() == 3);
  CHECK(std::get<Repeat>(many.steps[1].kind).trips == 49);
  CHECK(bytes_of(many, Storage::temporary) <= sizeof(double) * 2 * 64 * 64);
  CHECK_FALSE(many.buffers[BufferId{1}].read_after_write);
}

TEST_CASE("the bulk of a grid has strides, whatever happens at its edges") {
  for (const std::string name : {"heat", "ring", "wave", "box", "blur", "fields", "red_black",
                                 "insulated", "shortest_paths"}) {
    CAPTURE(name);
    const ProgramData program = lowered(name, 90);
    CHECK(program.stages.size() <= 6);
    CHECK(measure_parallelism(program, false).stages >= 8);
    for (const Kernel& kernel : program.kernels()) {
      const bool only_copies = !contains<Compute>(kernel);
      if (kernel.threads() > 2000 && !only_copies) CHECK_FALSE(has_gathers(kernel));
    }
  }
}

TEST_CASE("code does not grow with a problem's size or its steps") {
  const std::vector<test::Simulation> small = test::all_simulations(72, 8);
  const std::vector<test::Simulation> large = test::all_simulations(100, 14);
  for (std::size_t at = 0; at < small.size(); ++at) {
    CAPTURE(small[at].name);
    const std::size_t length = length_of(cg::lower(large[at].trace()).data());
    CHECK(length < 4000);
    // The two sizes may be cut in different ways.
    CHECK(length < 3 * length_of(cg::lower(small[at].trace()).data()) / 2 + 700);
  }
}

TEST_CASE("a sum that starts from an input keeps its first term") {
  static constexpr int n = 100;
  const auto body = [](auto a, auto rows, auto columns) {
    for (int at = 0; at < n * n; ++at) rows[at / n] += a[at] * a[at % n];
    for (int at = 0; at < n * n; ++at) columns[at % n] += a[at] * rows[at / n];
  };
  const std::vector<double> line(n);
  const cg::Graph graph = cg::trace(body, cg::in("a", std::vector<double>(n * line.size())),
                                    cg::inout("rows", line), cg::inout("columns", line));
  CHECK(flatten(cg::lower(graph).data().steps).size() == 2);
}

TEST_CASE("stages fuse while threads stay many") {
  CHECK(flatten(lowered("fft", 64).steps).size() == 3);  // Twelve passes.
  CHECK(flatten(lowered("normal_product", 64).steps).size() == 2);

  const ProgramData orbit = lowered("orbit", 64, 5);
  CHECK(flatten(orbit.steps).size() == 5);
  CHECK(bytes_of(orbit, Storage::temporary) < sizeof(double) * 64 * 16);  // None for a pair.
}

TEST_CASE("a line recurrence is a thread, and a wavefront is a stage") {
  const Parallelism lines = measure_parallelism(lowered("alternating_lines", 100, 3), false);
  CHECK(lines.stages <= 12);
  CHECK(lines.work > 50 * lines.critical_path);

  const Parallelism fronts = measure_parallelism(lowered("wavefront", 100, 10), false);
  CHECK(fronts.work > 100 * fronts.critical_path);
}

TEST_CASE("trajectories that roll into time loops are not cut") {
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t at = 0; at < y.size(); at += 2) {
      for (int step = 0; step < 240; ++step) {
        const auto force = y[at] * y[at + 1] - x[0];
        y[at] += 0.01 * force;
        y[at + 1] -= 0.01 * force * y[at];
      }
    }
  };
  const test::Lowered lowered(body, 1, 64);
  CHECK(lowered.axes() == test::Extents{32});
  CHECK(lowered.loops() == test::Extents{240});
}

TEST_CASE(
    "a triangular nest is one loop whose length varies along one axis, with no table of trips") {
  const ProgramData program = lowered("triangular_product", 50);
  REQUIRE(std::ranges::distance(program.kernels()) == 1);
  CHECK(has_varying_loops(program.kernels().front()));
  CHECK(program.kernels().front().axes.size() == 2);
  CHECK(bytes_of(program, Storage::table) <= sizeof(std::int32_t) * 50 * 10);
}

TEST_CASE(
    "a scatter becomes a gather over narrow, interleaved, aligned tables, longest threads first") {
  const ProgramData program = lowered("spring_forces", 80);
  REQUIRE(std::ranges::distance(program.kernels()) == 2);
  const Kernel& gather = program.stages[StageId{1}].kernels.front();
  CHECK(gather.extents[gather.axes.back()] == 3);

  const Load& lengths = *gather.body.front().as<Load>();
  const Buffer& table = program.buffers[lengths.from.buffer];
  CHECK(table.narrow_bytes == 1);
  for (std::int64_t at = 1; at < gather.extent(gather.axes.front()); ++at) {
    CHECK(table.entry(lengths.from.index.offset.fixed() + at) <=
          table.entry(lengths.from.index.offset.fixed() + at - 1));
  }
  int tables = 0;
  for_each<Loop>(gather, [&](const Loop& loop, std::int64_t) {
    for_each_access(gather, loop.body, [&](const Access& access, bool is_store, std::int64_t) {
      const Buffer& buffer = program.buffers[access.buffer];
      CHECK_FALSE(is_store);
      if (buffer.storage != Storage::table) return;
      ++tables;
      CHECK(buffer.narrow_bytes != 0);
      CHECK(access.index.stride(loop.counter) == 32);
      CHECK(access.index.offset.fixed() * buffer.narrow_bytes % 128 == 0);
    });
  });
  CHECK(tables == 2);  // The springs, and their signs.
}

TEST_CASE("a scatter of unlike terms leaves them to the threads that make them") {
  const ProgramData program = lowered("assemble", 60);
  REQUIRE(std::ranges::distance(program.kernels()) == 2);
  CHECK(count_statements(program.kernels().back()) < 16);
}

TEST_CASE("steps roll into nested repeats, and unroll to what they were") {
  const std::vector<StageId> order = ids("abcccdbcccdbcccde");
  const Steps steps = roll_steps(order);
  CHECK(flatten(steps) == order);
  CHECK(count_steps(steps) == 7);
  CHECK(roll_steps({}).empty());
}

TEST_CASE("a loop that would run past its own thread's entries does not verify") {
  ProgramData program = lowered("triangular_rows", 40);
  verify(program);
  for (Statement& statement : program.kernels().front().body) {
    if (auto* loop = std::get_if<Loop>(&statement.kind)) loop->varying.reset();
  }
  verify(program);  // The matrix is square.
  program.buffers[BufferId{0}].size -= 1;
  test::check_error<cg::InternalError>([&] { verify(program); }, {"an index outside its buffer"});
}
