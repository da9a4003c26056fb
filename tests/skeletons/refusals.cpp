#include "skeletons/common.hpp"

TEST_CASE("sizes that differ are refused, and nothing is written") {
  const cg::Map add(test::plus, test::options());
  const cg::Reduce sum(test::plus, test::options());
  cg::Vector<float> y(6, 7);
  const cg::Vector<float> six(6);
  const cg::Vector<float> five(5);
  cg::Matrix<float> wide(2, 3);
  const cg::Matrix<float> tall(3, 2);
  test::check_error(
      [&] { add(y, six, five); },
      {"Map: the sizes differ", "argument 1 is for 6 elements", "argument 3 is for 5"});
  test::check_error([&] { add(wide, wide, tall); },
                    {"argument 1 is for 2 rows", "argument 3 is for 3 rows"});
  test::check_error([&] { cg::MapReduce(test::times, test::plus, test::options())(six, five); },
                    {"MapReduce: the sizes differ"});
  test::check_error([&] { cg::Scan(test::plus, test::options())(y, five); },
                    {"Scan: the sizes differ"});
  test::check_error([&] { cg::MapPairs(test::times, test::options())(wide, five, six); },
                    {"MapPairs: the sizes differ", "5 rows"});
  test::check_error([&] { sum.columns(y, tall); }, {"has 6 elements", "each of 2 columns"});
  test::check_error([&] { sum.rows(y, six); }, {"needs rows and columns"});
  test::check_error([&] { add(six, six, six); }, {"argument 1 is an output, but is const"});
  test::check_error(
      [&] { cg::MapReduce(test::times, test::plus, test::options())(cg::element_index, 2); },
      {"cg::indices(n)"});
  CHECK(y == cg::Vector<float>(6, 7));
}

TEST_CASE("a reduction of nothing needs an initial value") {
  const cg::Reduce sum(test::plus, test::options());
  const cg::Vector<double> none;
  cg::Vector<double> totals(2);
  test::check_error([&] { sum(none); },
                    {"Reduce: there is nothing to reduce, and no initial value"});
  test::check_error([&] { sum.rows(totals, cg::Matrix<double>(2, 0)); }, {"nothing to reduce"});
  const cg::Map nested([&](auto x) { return sum(x); }, test::options());
  test::check_error([&] { nested(totals, cg::whole(none)); },
                    {"nested reduction has nothing to reduce"});
}

TEST_CASE("a nested reduction refuses arrays of different sizes, at any call") {
  const cg::MapReduce dot(test::times, test::plus);
  const cg::Map nested([&](auto a, auto b) { return dot(a, b); }, test::options());
  const cg::Vector<double> two{1, 2};
  cg::Vector<double> y(1);
  nested(y, cg::whole(two), cg::whole(two));
  CHECK(y[0] == 5);
  test::check_error([&] { nested(y, cg::whole(two), cg::whole(std::array{1.0, 2.0, 3.0})); },
                    {"the sizes differ", "arrays of 2 and 3 elements"});
}

TEST_CASE("an output may not overlap what its neighbours read") {
  cg::Vector<float> x(8, 1);
  const cg::MapOverlap smooth([](auto w) { return w[-1] + w[1]; }, test::options());
  test::check_error([&] { smooth(x, cg::cyclic(x, 1)); },
                    {"MapOverlap: the output, argument 1, overlaps argument 2", "another array"});
  test::check_error([&] { cg::MapArray([](auto all) { return all[0]; }, test::options())(x, x); },
                    {"MapArray: the output, argument 1, overlaps argument 2"});
  test::check_error([&] { cg::MapPairsReduce(test::times, test::plus, test::options())(x, x, x); },
                    {"overlaps argument 2"});

  std::vector<float> plain(9);
  const cg::Map both([](auto a) { return std::pair(a, -a); }, test::options());
  test::check_error([&] { both(x, std::span(plain).first(8), std::span(plain).last(8)); },
                    {"is not the same array"});
  test::check_error([&] { both(x, x, std::span(plain).last(8)); },
                    {"arguments 1 and 2 are outputs, and overlap"});
  CHECK(x == cg::Vector<float>(8, 1));
}

TEST_CASE("an initial value or a fill must fit an array of integers") {
  const cg::Scan both([](auto a, auto b) { return a & b; }, test::options());
  const cg::Vector<unsigned> x{6, 3};
  cg::Vector<unsigned> y(2);
  both.exclusive(y, x, -1);
  CHECK(y == cg::Vector{~0U, 6U});
  test::check_error([&] { both.exclusive(y, x, HUGE_VAL); },
                    {"the initial value is inf, which is no uint32"});
  test::check_error([&] { both.exclusive(y, x, 1L << 40U); },
                    {"is 1099511627776, which is no uint32"});
  test::check_error([&] { return cg::padded(x, 1, 0.5); },
                    {"a window's fill is 0.5, which is no uint32"});
}

TEST_CASE("a function may not call a skeleton on an array that it has captured") {
  const cg::Reduce sum(test::plus, test::options());
  cg::Vector<float> x(4, 1);
  const cg::Map share([&](auto a) { return a / sum(x); }, test::options());
  test::check_error([&] { share(x, x); },
                    {"Reduce is called inside a skeleton's function", "cg::whole"});
}

TEST_CASE("a window is read only within its radius") {
  const std::vector<float> x(8);
  std::vector<float> y(8);
  const cg::MapOverlap far([](auto w) { return w[2]; }, test::options());
  test::check_error([&] { far(y, cg::clamped(x, 1)); },
                    {"a window of radius 1 is read at offset 2"});
  test::check_error([&] { far(y, cg::clamped(x, -1)); }, {"argument 2 has a negative radius"});
}

TEST_CASE("back ends must exist, and agree") {
  test::check_error([] { return cg::Reduce(test::plus, {.backend = "cpu"}); },
                    {"there is no back end 'cpu'"});
  test::check_error([] { return cg::with_variant(test::plus, "gpu", test::plus); },
                    {"there is no back end 'gpu'"});
  test::check_error(
      [] {
        return cg::Map(test::plus, {.backend = "serial"})
            .then(cg::Reduce(test::plus, {.backend = "interpreter"}));
      },
      {"for serial cannot be fused with one for interpreter"});
}

TEST_CASE("with no compiler, auto still answers, and says why it is slow") {
  const test::Variable no_compiler("CODEGRAPH_CXX", "false");
  const cg::Reduce sum(test::plus);
  CHECK(sum(std::array{1U, 2U, 3U}) == 6);
  CHECK(test::contains(sum.report().notes.front(), "skipped openmp"));
}
