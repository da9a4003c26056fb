// Random programs of two or three sizes are refused, or give the serial code's own bits at sizes
// that were not traced.
#include "properties/seeds.hpp"
#include "support/random_scalable.hpp"

TEST_CASE("random families are mostly found, and agree with serial code bit for bit") {
  const std::vector<std::uint64_t> seeds = test::seeds(30, 4);
  std::size_t refused = 0;
  for (const std::uint64_t seed : seeds) {
    const test::Scalable one = test::random_scalable(seed);
    CAPTURE(one.name);
    try {
      one.family();
    } catch (const cg::Error& error) {
      CHECK_MESSAGE(std::string_view(error.what()).starts_with("the traces are no family"),
                    std::string(error.what()));
      ++refused;
      continue;
    }
    const cg::Options options{.backend = test::backend(), .tiles = {cg::Tiling::always}};
    one.check(seed % 2 == 0 ? test::compile(one.family().at(one.sizes), options)
                            : test::compile(one.family(), options).at(one.sizes),
              one.sizes);
  }
  CHECK(refused <= 1 + seeds.size() / 10);
}
