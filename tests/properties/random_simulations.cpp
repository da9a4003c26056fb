// Random loop nests with shared values, writes in place and irregular indices give the serial
// code's own bits.
#include "properties/seeds.hpp"
#include "support/random_simulation.hpp"

namespace {

template <class T>
void check_simulation(std::uint64_t seed) {
  using Array = std::vector<T>;
  const test::RandomSimulation simulation(seed);
  const std::size_t size = simulation.size();
  const auto body = [&](auto... arguments) { simulation.operator()<cg::Real<T>>(arguments...); };
  const cg::Function f =
      test::build(body, cg::in("input", Array(size)), cg::param("scalar", T(1)),
                  cg::inout("state", Array(2 * size)), cg::out("output", Array(size)));

  const std::size_t count = seed % 5 == 0 ? 3 : 1;
  const Array input = test::random_values<T>(count * size);
  Array state = test::random_values<T>(count * 2 * size);
  Array output = test::random_values<T>(count * size);
  Array expected_state = state;
  Array expected_output = output;
  for (std::size_t at = 0; at < input.size(); at += size) {
    simulation.operator()<T>({&input[at], size}, T(0.75), {&expected_state[2 * at], 2 * size},
                             {&expected_output[at], size});
  }
  f.batch(count, input, 0.75, state, output);
  test::check_same(state, expected_state);
  test::check_same(output, expected_output);
}

}  // namespace

TEST_CASE("random simulations agree with serial code, bit for bit") {
  for (const std::uint64_t seed : test::seeds(300, 12)) {
    CAPTURE(seed);
    (seed % 2 == 0 ? check_simulation<double> : check_simulation<float>)(seed);
  }
}
