// Random programs give the serial code's own bits.
#include <codegraph/ir/evaluate.hpp>

#include "properties/seeds.hpp"
#include "support/random_program.hpp"

namespace {

template <class T>
struct Batch {
  std::vector<T> input;
  std::vector<T> shared;
  T scalar;
  std::vector<T> state;
  std::vector<T> output;

  Batch(std::size_t size, std::size_t count)
      : input(test::random_values<T>(size * count)),
        shared(test::random_values<T>(size)),
        scalar(test::random_values<T>(1)[0]),
        state(test::random_values<T>(size * count)),
        output(test::random_values<T>(size * count)) {}

  Batch after(const test::RandomProgram& program) const {
    Batch result = *this;
    const std::size_t size = program.size();
    for (std::size_t at = 0; at < input.size(); at += size) {
      program.operator()<T>({&input[at], size}, shared, scalar, {&result.state[at], size},
                            {&result.output[at], size});
    }
    return result;
  }

  void check_equals(const Batch& expected) const {
    test::check_same(state, expected.state);
    test::check_same(output, expected.output);
  }
};

template <class T>
void check_call(const cg::Function& function, const test::RandomProgram& program, Batch<T> batch,
                bool is_planar) {
  const std::size_t size = program.size();
  const std::size_t count = batch.input.size() / size;
  const Batch<T> expected = batch.after(program);
  if (is_planar) {
    std::vector<T> state = test::transposed(batch.state, count);
    std::vector<T> output = test::transposed(batch.output, count);
    function.batch(count, cg::planar(test::transposed(batch.input, count)), batch.shared,
                   batch.scalar, cg::planar(state), cg::planar(output));
    batch.state = test::transposed(state, size);
    batch.output = test::transposed(output, size);
  } else {
    function.batch(count, batch.input, batch.shared, batch.scalar, batch.state, batch.output);
  }
  batch.check_equals(expected);
}

template <class T>
void check_graph(const cg::Graph& graph, const test::RandomProgram& program, Batch<T> batch) {
  const Batch<T> expected = batch.after(program);
  const std::array<cg::detail::HostArray, 5> arrays{{{batch.input.data()},
                                                     {batch.shared.data()},
                                                     {&batch.scalar},
                                                     {batch.state.data()},
                                                     {batch.output.data()}}};
  CHECK(evaluate(graph.data(), arrays, 0));
  batch.check_equals(expected);
}

template <class T>
void check_program(std::uint64_t seed) {
  const bool has_branches = seed % 3 == 0;
  const test::RandomProgram program(seed, has_branches);
  const auto body = [&](auto... arguments) { program.operator()<cg::Real<T>>(arguments...); };
  const Batch<T> example(program.size(), 1);
  const auto with_arguments = [&](auto make) {
    return make(body, cg::in("input", example.input), cg::param("shared", example.shared),
                cg::param("scalar", example.scalar), cg::inout("state", example.state),
                cg::out("output", example.output));
  };
  const cg::Graph graph = with_arguments([](auto&&... all) { return cg::trace(all...); });
  verify(graph.data());
  check_graph(test::reloaded(graph), program, example);

  const cg::Function function =
      has_branches ? with_arguments([](auto&&... all) { return test::jit(all...); })
                   : test::compile(graph, cg::Math::exact,
                                   seed % 7 == 1 ? cg::Inputs::packed : cg::Inputs::in_place);
  check_call(function, program, example, false);
  CHECK(function.report().host_instances == 0);

  // Copies of the example pass the guards, whatever their neighbours do.
  const std::size_t count = program.size() <= 16 ? 300 : 44;
  Batch<T> batch(program.size(), count);
  batch.shared = example.shared;
  batch.scalar = example.scalar;
  for (std::size_t instance = 2; has_branches && instance < count - 3; ++instance) {
    std::ranges::copy(example.input, &batch.input[instance * program.size()]);
    std::ranges::copy(example.state, &batch.state[instance * program.size()]);
  }
  check_call(function, program, batch, seed % 4 >= 2);
  CHECK(function.report().host_instances <= 5);
}

}  // namespace

TEST_CASE("random programs agree with serial code, bit for bit") {
  for (const std::uint64_t seed : test::seeds(3000, 30)) {
    CAPTURE(seed);
    if (seed % 2 == 0) {
      check_program<double>(seed);
    } else {
      check_program<float>(seed);
    }
  }
}
