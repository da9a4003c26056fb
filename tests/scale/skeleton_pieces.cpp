// Skeletons in pieces give the bits that they give whole.
#include "scale/common.hpp"
#include "support/room.hpp"

namespace {

/// A device has room for a tenth of a call. Any other back end is several.
class InPieces {
 public:
  static constexpr std::size_t rows = 211;
  static constexpr std::size_t columns = 193;

  InPieces() { std::ranges::copy(test::random_values(matrix.size()), matrix.begin()); }

  /// `run` makes a skeleton with the options that it is given, calls it, and returns it.
  template <class Run>
  void check(std::size_t results, Run run, std::size_t room_for_guards = 0) const {
    std::optional<test::Room> room;
    if (!is_split()) room.emplace(rows * columns + room_for_guards);
    std::vector<double> expected(results);
    std::vector<double> actual(results);
    run(cg::Options{.backend = "interpreter"}, expected);
    const cg::Report report = run(cg::Options{.backend = test::backend()}, actual).report();
    test::check_same(actual, expected);
    CHECK(report.pieces > 1);
    CHECK(report.backend == test::backend());
    CHECK(report.shares.empty() != is_split());
  }

  cg::Matrix<double> matrix{rows, columns};
  const std::vector<double> line = test::random_values(rows * columns);

 private:
  static bool is_split() { return test::backend().find_first_of("+,") != std::string::npos; }
};

}  // namespace

TEST_SUITE_BEGIN("pieces");

TEST_CASE_FIXTURE(InPieces, "a map in pieces sees each point's own place") {
  check(
      line.size(),
      [&](const cg::Options& options, std::vector<double>& y) {
        y = line;
        const cg::Map map(
            [](auto a, auto at, auto table) { return a > 0.9 ? a : a * at + table[1]; }, options);
        map(y, y, cg::element_index, cg::whole(std::span(line).first(3)));
        return map;
      },
      200'000);
}

TEST_CASE_FIXTURE(InPieces, "windows reach into the neighbouring pieces, and past the ends") {
  check(line.size(), [&](const cg::Options& options, std::vector<double>& y) {
    const cg::MapOverlap map(
        [](auto a, auto b, auto c) { return a[-3] * a[2] + b[-1] * b[1] + c[-2] * c[2]; }, options);
    map(y, cg::cyclic(line, 3), cg::clamped(line, 1), cg::padded(line, 2, 7.0));
    return map;
  });
  check(line.size(), [&](const cg::Options& options, std::vector<double>& y) {
    const cg::MapOverlap map(
        [](auto a, auto b, auto row, auto k) {
          return a(-2, 1) * a(2, -1) + b(-1, -1) * b(1, 1) + row * k;
        },
        options);
    map(y, cg::cyclic(matrix, {2, 1}), cg::padded(matrix, 1, 7.0), cg::row_index,
        cg::per_row(std::span(line).first(rows)));
    return map;
  });
}

TEST_CASE_FIXTURE(InPieces,
                  "a map in pieces lists all its faults, and completes its other points") {
  check(
      line.size(),
      [&](const cg::Options& options, std::vector<double>& y) {
        const cg::Map map([](auto at) { return 1000 / (at % 40'000 - 1); }, options);
        cg::Vector<double> results(y.size());
        CHECK(test::failed_instances([&] { map(results, cg::element_index); }) ==
              std::vector<std::size_t>{1, 40'001});
        std::ranges::copy(results, y.begin());
        return map;
      },
      200'000);
}

TEST_CASE_FIXTURE(InPieces, "totals in pieces keep their tree") {
  check(1, [&](const cg::Options& options, std::vector<double>& y) {
    const cg::Reduce sum(std::plus{}, options);
    y[0] = sum(line, 0.1);
    return sum;
  });
  check(1, [&](const cg::Options& options, std::vector<double>& y) {
    const cg::MapReduce residual([](auto a, auto row) { return a(-1, 0) - a(1, 1) * row; },
                                 std::plus{}, options);
    y[0] = residual(cg::clamped(matrix, 1), cg::row_index);
    return residual;
  });
  check(rows + columns, [&](const cg::Options& options, std::vector<double>& y) {
    const cg::Reduce sum(std::plus{}, options);
    sum.rows(std::span(y).first(rows), matrix, 0.1);
    sum.columns(std::span(y).last(columns), matrix, 0.1);
    return sum;
  });
}

TEST_CASE_FIXTURE(InPieces, "a scan carries from piece to piece") {
  check(line.size(), [&](const cg::Options& options, std::vector<double>& y) {
    const cg::Scan prefix(std::plus{}, options);
    prefix(y, line);
    return prefix;
  });
  check(line.size(), [&](const cg::Options& options, std::vector<double>& y) {
    cg::Matrix<double> in_place = matrix;
    const cg::MapScan prefix([](auto a, auto column) { return a * column; }, std::plus{}, options);
    prefix.exclusive(in_place, in_place, cg::column_index, 0.1);
    std::ranges::copy(in_place, y.begin());
    return prefix;
  });
}

TEST_SUITE_END();
