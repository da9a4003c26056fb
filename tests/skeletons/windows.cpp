#include <algorithm>

#include "skeletons/common.hpp"

namespace {

/// What each kind of window sees, at a place that may be outside.
struct Seen {
  const std::vector<float>& data;
  int rows;
  int columns;

  float clamped(int y, int x) const {
    return data[std::clamp(y, 0, rows - 1) * columns + std::clamp(x, 0, columns - 1)];
  }
  float cyclic(int y, int x) const {
    return clamped((y + 99 * rows) % rows, (x + 99 * columns) % columns);
  }
  float padded(int y, int x) const {
    return y < 0 || y >= rows || x < 0 || x >= columns ? 9 : clamped(y, x);
  }
};

/// No two offsets have one weight, so a window that is turned or shifted shows.
template <class At>
auto weigh(int above, int beside, At at) {
  auto sum = at(0, 0) * 0.5F;
  for (int y = -above; y <= above; ++y) {
    for (int x = -beside; x <= beside; ++x)
      sum = sum + at(y, x) * static_cast<float>(100 * y + x + 1);
  }
  return sum;
}

constexpr auto weigh_window = [](auto window) {
  return weigh(window.row_radius(), window.radius(), window);
};
constexpr auto weigh_three = [](auto a, auto b, auto c) {
  return std::tuple(weigh_window(a), weigh_window(b), weigh_window(c));
};

std::vector<float> expect(const Seen& seen, float (Seen::*edge)(int, int) const, int above,
                          int beside) {
  return test::tabulate<float>(seen.data.size(), [&](std::size_t at) {
    const int row = static_cast<int>(at) / seen.columns;
    const int column = static_cast<int>(at) % seen.columns;
    return weigh(above, beside, [&](int y, int x) { return (seen.*edge)(row + y, column + x); });
  });
}

}  // namespace

TEST_CASE("a window on a vector has each kind of edge, even where it is wider than the vector") {
  const cg::MapOverlap filter(weigh_three, test::options());
  for (const int n : {1, 2, 6, 7, 8, 1001}) {
    const auto x = test::random_values<float>(n);
    std::array<std::vector<float>, 3> y{x, x, x};
    filter(y[0], y[1], y[2], cg::clamped(x, 1), cg::cyclic(x, 3), cg::padded(x, 2, 9));
    const Seen seen{x, 1, n};
    test::check_same(y[0], expect(seen, &Seen::clamped, 0, 1));
    test::check_same(y[1], expect(seen, &Seen::cyclic, 0, 3));
    test::check_same(y[2], expect(seen, &Seen::padded, 0, 2));
  }
  test::check_ran_in_kernels(filter);
}

TEST_CASE("so has a window on a matrix") {
  const cg::MapOverlap filter(weigh_three, test::options());
  for (const auto& [rows, columns] :
       {std::pair{1, 1}, {2, 40}, {40, 3}, {5, 5}, {13, 22}, {44, 131}}) {
    const auto data = test::random_values<float>(rows * columns);
    const cg::Matrix<float> x(rows, columns, data);
    std::array y{x, x, x};
    filter(y[0], y[1], y[2], cg::clamped(x, 1), cg::cyclic(x, {.rows = 2, .columns = 0}),
           cg::padded(x, {.rows = 1, .columns = 2}, 9));
    const Seen seen{data, rows, columns};
    test::check_same(y[0].to_host(), expect(seen, &Seen::clamped, 1, 1));
    test::check_same(y[1].to_host(), expect(seen, &Seen::cyclic, 2, 0));
    test::check_same(y[2].to_host(), expect(seen, &Seen::padded, 1, 2));
  }
  test::check_ran_in_kernels(filter);
}

TEST_CASE("a wide window stays a loop") {
  const cg::MapOverlap filter(weigh_window, test::options());
  const auto data = test::random_values<float>(1200);
  std::vector<float> y(data.size());
  filter(y, cg::clamped(data, 500));
  test::check_same(y, expect({data, 1, 1200}, &Seen::clamped, 0, 500));
  CHECK(filter.report().source_bytes < 30'000);

  const cg::Matrix<float> x(30, 40, data);
  filter(y, cg::cyclic(x, 12));
  test::check_same(y, expect({data, 30, 40}, &Seen::cyclic, 12, 12));
  CHECK(filter.report().source_bytes < 30'000);
}

TEST_CASE("a window goes into a reduction") {
  const auto data = test::random_values<float>(21 * 33);
  const cg::Matrix<float> x(21, 33, data);
  const auto terms = expect({data, 21, 33}, &Seen::cyclic, 1, 1);
  const auto total = cg::MapOverlap(weigh_window, test::options()).then(cg::Reduce(test::plus));
  CHECK(total(cg::cyclic(x, 1)) == test::tree_total(terms.data(), terms.size(), test::plus));
}

TEST_CASE("a median of neighbours is learned, at the edges too") {
  const auto median = [](auto a, auto b, auto c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  };
  const cg::MapOverlap filter([&](auto w) { return median(w(-1, -1), w(0, 0), w(1, 1)); },
                              test::options());
  cg::Matrix<float> y(20, 50);
  // The first image takes one path, so that the second fails in kernels.
  for (const std::vector<float>& data :
       {std::vector<float>(1000), test::random_values<float>(1000)}) {
    filter(y, cg::clamped(cg::Matrix<float>(20, 50, data), 1));
    const Seen seen{data, 20, 50};
    test::check_same(y.to_host(), test::tabulate<float>(1000, [&](std::size_t at) {
                       const int row = static_cast<int>(at / 50);
                       const int column = static_cast<int>(at % 50);
                       return median(seen.clamped(row - 1, column - 1), data[at],
                                     seen.clamped(row + 1, column + 1));
                     }));
  }
  test::check_ran_in_kernels(filter);
}
