#pragma once

#include <codegraph/ir/evaluate.hpp>

#include "support/support.hpp"

namespace test {

/// A body of an input, a scalar and an inout, lowered. Making one checks that it still computes
/// what the body does.
struct Lowered {
  template <class Body>
  Lowered(Body body, std::size_t inputs, std::size_t outputs)
      : program(
            cg::lower(cg::trace(body, cg::in("x", std::vector<double>(inputs)), cg::param("k", 1.0),
                                cg::inout("y", std::vector<double>(outputs))))) {
    const std::vector<double> x = random_values(inputs);
    std::vector<double> y = random_values(outputs);
    std::vector<double> expected = y;
    body(std::span(x), 0.01, std::span(expected));
    cg::compile(program, {.backend = "interpreter"})(x, 0.01, y);
    check_same(y, expected);
  }

  std::vector<cg::detail::Kernel> kernels() const {
    std::vector<cg::detail::Kernel> all;
    for (const cg::detail::Kernel& kernel : program.data().kernels()) all.push_back(kernel);
    return all;
  }

  const cg::detail::Kernel& only_kernel() const {
    REQUIRE_MESSAGE(kernels().size() == 1, program);
    return program.data().kernels().front();
  }

  std::vector<std::int64_t> axes() const {
    std::vector<std::int64_t> extents;
    for (const auto axis : only_kernel().axes) extents.push_back(only_kernel().extent(axis));
    return extents;
  }

  /// The trips of each loop, in the order that they are written.
  std::vector<std::int64_t> loops() const {
    std::vector<std::int64_t> trips;
    cg::detail::for_each<cg::detail::Loop>(only_kernel(),
                                           [&](const cg::detail::Loop& loop, std::int64_t) {
                                             trips.push_back(only_kernel().extent(loop.counter));
                                           });
    return trips;
  }

  std::size_t statements() const { return count_statements(only_kernel()); }

  std::size_t table_entries() const {
    std::size_t entries = 0;
    for (const auto& buffer : program.data().buffers) {
      if (buffer.storage == cg::detail::Storage::table) entries += buffer.size;
    }
    return entries;
  }

  cg::Program program;
};

using Extents = std::vector<std::int64_t>;

}  // namespace test
