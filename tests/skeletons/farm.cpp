#include <atomic>
#include <latch>

#include "skeletons/common.hpp"

TEST_CASE("a farm's tasks run side by side, and may share what they read") {
  const cg::Reduce sum(test::plus, test::options());
  const cg::Vector<float> x(1000, 2);
  std::latch all_started(3);
  std::array<float, 3> totals{};
  const auto task = [&](std::size_t job, const cg::Vector<float>& shared) {
    all_started.arrive_and_wait();
    totals[job] = sum(shared) + static_cast<float>(job);
  };
  cg::Farm(task).batch(3, x);
  CHECK(totals == std::array<float, 3>{2000, 2001, 2002});
}

TEST_CASE("a farm finishes every task before it throws the earliest's exception") {
  std::vector<int> order;
  const cg::Farm farm([&] { order.push_back(0); }, [] { throw std::range_error("second"); },
                      [&] {
                        order.push_back(2);
                        throw std::range_error("third");
                      },
                      {.backend = "serial"});
  test::check_error<std::range_error>([&] { farm(); }, {"second"});
  CHECK(order == std::vector{0, 2});
}

TEST_CASE("a farm refuses tasks that are not independent") {
  const cg::Map negate([](auto a) { return -a; }, test::options());
  cg::Vector<int> x(10, 1);
  cg::Vector<int> y(10);
  cg::Vector<int> z(10);
  const cg::Farm chained([&] { negate(y, x); }, [&] { negate(z, y); }, {.backend = "serial"});
  test::check_error([&] { chained(); }, {"tasks 0 and 1 of a farm are not independent"});

  const cg::Farm inner([&] { negate(y, x); });
  const cg::Farm outer([&] { inner(); }, [&] { negate(z, y); });
  test::check_error([&] { outer(); }, {"tasks 0 and 1 of a farm are not independent"});

  const cg::Farm apart([&] { negate(y, x); }, [&] { negate(z, x); });
  apart();
  CHECK((y == z && z == cg::Vector<int>(10, -1)));
}
