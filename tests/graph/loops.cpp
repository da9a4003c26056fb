// Re-rolling.
#include "graph/lowered.hpp"
#include "workloads/coupled.hpp"
#include "workloads/instances.hpp"

using test::Extents;
using test::Lowered;

TEST_CASE("a time loop rolls whole, first and last trips included") {
  const auto lorenz = [](int steps) {
    return Lowered([steps](auto, auto k, auto y) { workloads::lorenz(y.data(), k, steps); }, 0, 3);
  };
  CHECK(lorenz(1000).loops() == Extents{1000});
  CHECK(lorenz(1000).statements() == lorenz(5).statements());
}

TEST_CASE("gravity is one loop, though one trip reads the thread's own body twice") {
  const Lowered lowered([](auto x, auto, auto y) { workloads::gravity(x.data(), y.data(), 50); },
                        200, 150);
  CHECK(lowered.axes() == Extents{50});
  CHECK(lowered.loops() == Extents{50});
}

TEST_CASE("loops nest, three deep") {
  const auto body = [](auto x, auto, auto y) {
    auto total = y[0] * 2;
    for (std::size_t i = 0; i < 9; ++i) {
      auto outer = total * 0.5;
      for (std::size_t j = 0; j < 11; ++j) {
        auto inner = outer - 1;
        for (std::size_t k = 0; k < 13; ++k) inner = inner * 0.25 + x[(i * 11 + j) * 13 + k];
        outer = outer * 0.125 + inner;
      }
      total = total / 3 - outer;
    }
    y[0] = total;
  };
  const Lowered lowered(body, 1287, 1);
  CHECK(lowered.loops() == Extents{9, 11, 13});
  CHECK(lowered.table_entries() == 0);
}

TEST_CASE("a nest with nothing between its loops is split again to stay affine") {
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t i = 0; i < 20; ++i) {
      for (std::size_t j = 0; j < 15; ++j) y[0] += x[i * 40 + j];
    }
  };
  const Lowered lowered(body, 800, 1);
  CHECK(lowered.loops() == Extents{20, 15});
  CHECK(lowered.table_entries() == 0);
}

TEST_CASE("a value may be carried for two trips, and both may be used afterwards") {
  const auto body = [](auto x, auto, auto y) {
    auto before = x[0];
    auto now = x[1];
    for (int n = 0; n < 200; ++n) before = std::exchange(now, x[2] * now - before);
    y[0] = now - before;
  };
  CHECK(Lowered(body, 3, 1).statements() < 12);
}

TEST_CASE("stores in each trip roll with it") {
  const auto body = [](auto x, auto, auto y) {
    auto state = x[0];
    for (auto& point : y) point = state = state * 0.9 + x[1];
  };
  CHECK(Lowered(body, 2, 500).loops() == Extents{500});
}

TEST_CASE("loops follow one another, and one ends where its value is needed later") {
  const auto body = [](auto x, auto, auto y) {
    auto sum = x[0] * 2;
    auto halfway = sum;
    for (std::size_t i = 0; i < 300; ++i) {
      sum += x[i];
      if (i == 99) halfway = sum;
    }
    y[0] = sum / halfway;
  };
  CHECK(Lowered(body, 300, 1).loops() == Extents{100, 200});
}

TEST_CASE("constants that change with the trip come from a table") {
  const auto body = [](auto x, auto, auto y) {
    for (int n = 2; n < 102; ++n) y[0] = y[0] * x[0] + 1.0 / n;
  };
  const Lowered lowered(body, 1, 1);
  CHECK(lowered.loops() == Extents{100});
  CHECK(lowered.table_entries() == 100);
}

TEST_CASE("constants that repeat are stored once") {
  const auto body = [](auto, auto, auto y) {
    for (int round = 0; round < 500; ++round) {
      for (int n = 2; n < 18; ++n) y[0] = y[0] * 0.5 + 1.0 / n;
    }
  };
  const Lowered lowered(body, 0, 1);
  CHECK(lowered.loops() == Extents{500, 16});
  CHECK(lowered.table_entries() == 16);
}

TEST_CASE("a stencil's short sum does not become a loop") {
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t at = 10; at < 90; ++at)
      y[at] = x[at] + x[at - 1] + x[at + 1] + x[at - 10] + x[at + 10];
  };
  const Lowered lowered(body, 100, 100);
  CHECK(lowered.loops().empty());
  CHECK(lowered.table_entries() == 0);
}

TEST_CASE("a first trip that only looks like the others stays outside") {
  // Later trips use one value twice, where the first uses two inputs, equal in only one thread.
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t thread = 0; thread < 4; ++thread) {
      auto value = x[0] * x[thread] + 0.25;
      for (int trip = 0; trip < 30; ++trip) value = value * value + 0.25;
      y[thread] = value;
    }
  };
  CHECK(Lowered(body, 4, 4).loops() == Extents{30});
}

TEST_CASE("guards roll with their loop") {
  const auto body = [](auto x, auto, auto y) {
    for (int trip = 0; trip < 100; ++trip) {
      y[0] = y[0] * 0.5 + x[0];
      if (y[0] > 1e9) break;
    }
  };
  CHECK(Lowered(body, 1, 1).loops() == Extents{100});
}
