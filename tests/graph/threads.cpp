// Threads, groups and axes.
#include "graph/lowered.hpp"
#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

using test::Extents;
using test::Lowered;

TEST_CASE("a matrix product has two axes and affine indices") {
  const Lowered lowered([](auto x, auto, auto y) { workloads::matmul(&x[0], &x[144], &y[0], 12); },
                        288, 144);
  CHECK(lowered.axes() == Extents{12, 12});
  CHECK(lowered.loops() == Extents{12});
  CHECK(lowered.table_entries() == 0);
}

TEST_CASE("the interior of a box has three axes, and a reversed index is affine") {
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t i = 1; i < 5; ++i) {
      for (std::size_t j = 1; j < 6; ++j) {
        for (std::size_t k = 1; k < 7; ++k)
          y[(i * 7 + j) * 8 + k] = x[(i * 7 + j) * 8 + k + 1] - x[335 - (k * 7 + j) * 6 - i];
      }
    }
  };
  const Lowered lowered(body, 336, 336);
  CHECK(lowered.axes() == Extents{4, 5, 6});
  CHECK(lowered.table_entries() == 0);
}

TEST_CASE("constants that differ are data, even where one of them is 1") {
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = x[i] * static_cast<double>(i) + 0.5;
  };
  const Lowered lowered(body, 2000, 2000);
  CHECK(lowered.axes() == Extents{2000});
  CHECK(lowered.table_entries() == 2000);
}

TEST_CASE("an irregular index has a table along only the axes that need it, shared by its fields") {
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t i = 0; i < 10; ++i) {
      for (std::size_t j = 0; j < 30; ++j)
        y[i * 30 + j] = x[i * 100 + j * j % 47 * 2] * x[i * 100 + j * j % 47 * 2 + 1];
    }
  };
  const Lowered lowered(body, 1000, 300);
  CHECK(lowered.axes() == Extents{10, 30});
  CHECK(lowered.table_entries() == 30);
}

TEST_CASE("threads that differ only in how operands are connected are different kernels") {
  const auto body = [](auto x, auto, auto y) {
    for (std::size_t i = 0; i < y.size(); ++i) {
      const auto a = x[i] + 1;
      const auto b = x[i] * 3;
      y[i] = i % 2 == 0 ? a - b : b - a;
    }
  };
  const Lowered lowered(body, 40, 40);
  REQUIRE(lowered.kernels().size() == 2);
  CHECK(lowered.kernels()[0].threads() == 20);
}

TEST_CASE("dead operations join nothing, and equal ones are not merged across threads") {
  const auto body = [](auto x, auto, auto y) {
    auto unused = x[0];
    for (auto& element : y) {
      element = element * (x[0] + x[1]);
      unused = unused + element;
    }
  };
  CHECK(Lowered(body, 2, 50).axes() == Extents{50});
}

TEST_CASE("a value shared by all threads does not join them, if it depends on scalars alone") {
  const auto body = [](auto, auto k, auto y) {
    const auto step = k / 2;
    for (std::size_t at = 0; at < y.size(); at += 3) workloads::lorenz(&y[at], step, 10);
  };
  const Lowered lowered(body, 0, 600);
  CHECK(lowered.axes() == Extents{200});
  CHECK(lowered.loops() == Extents{10});
}

TEST_CASE("many such values, or a costly one, are computed by an earlier launch") {
  const auto body = [](auto, auto k, auto y) {
    auto time = k;
    for (int step = 0; step < 300; ++step) {
      time = time + k;
      for (auto& element : y) element = element * 0.5 + time;
    }
  };
  const Lowered lowered(body, 0, 40);
  CHECK_FALSE(lowered.kernels().front().per_instance);
  CHECK(lowered.kernels().back().threads() == 40);
  for (const auto& kernel : lowered.kernels()) CHECK(count_statements(kernel) < 20);
}

TEST_CASE("only an update that needs a copy is marked for one") {
  const auto needs_copy = [](auto body) {
    return Lowered(body, 0, 100).program.data().buffers[cg::detail::BufferId{2}].read_after_write;
  };
  CHECK_FALSE(needs_copy([](auto, auto, auto y) {
    for (auto& element : y) element = element * element;
  }));
  CHECK_FALSE(needs_copy([](auto, auto, auto y) {
    for (std::size_t i = 1; i < y.size(); ++i) y[i] += y[i - 1];
  }));
  CHECK(needs_copy([](auto, auto, auto y) {
    for (std::size_t i = 1; i < y.size(); ++i) y[i - 1] = y[i] * 2;
  }));
}

TEST_CASE("within a kernel, identities fold and equal operations merge") {
  const auto body = [](auto x, auto, auto y) {
    y[0] = -(-(x[0] * 1 / 1 - 0)) * (x[1] + x[2]) + (x[1] + x[2]);
  };
  CHECK(Lowered(body, 3, 1).statements() == 7);  // Three loads, three operations and a store.
}
