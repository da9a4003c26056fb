#include <ranges>
#include <thread>

#include "skeletons/common.hpp"
#include "support/room.hpp"

namespace {

constexpr auto increment = [](auto x) { return x + 1; };

constexpr std::size_t floats = 100'000;
constexpr std::size_t float_bytes = floats * sizeof(float);

using test::Room;

}  // namespace

TEST_CASE("a Vector is used as a std::vector is") {
  static_assert(std::ranges::contiguous_range<cg::Vector<int>>);
  cg::Vector<int> v{3, 1, 2};
  v.push_back(0);
  std::ranges::sort(v);
  v.insert(v.begin() + 1, {8, 9});
  CHECK(*v.emplace(v.cend(), 7) == 7);
  const auto after = v.erase(v.end() - 2, v.end());
  CHECK(after == v.end());
  for (int& element : v) element *= 2;
  CHECK(v == cg::Vector{0, 16, 18, 2, 4});
  CHECK(v < cg::Vector{1});
  CHECK(cg::Vector(v.rbegin(), v.rend()).front() == v.back());
  CHECK(cg::Vector<int>(2, 5) == cg::Vector{5, 5});
  test::check_error([&] { return v.at(5); }, {"no element 5 in a container of 5 elements"});
}

TEST_CASE("a Matrix has rows and columns") {
  cg::Matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  m(1, 0) = 7;
  m.resize(3, 2, 9);
  CHECK(m == cg::Matrix<int>{{1, 2}, {7, 5}, {9, 9}});
  test::check_error([&] { return m.at(0, 2); }, {"no column 2 in a container of 2 columns"});
  test::check_error([] { return cg::Matrix<int>{{1, 2}, {3}}; },
                    {"each row of the matrix needs 2 elements"});
  test::check_error([] { return cg::Matrix<int>(2, 2, cg::Vector<int>(3)); },
                    {"needs 4 elements, but was given 3"});
  test::check_error([] { return cg::Matrix<int>(1ULL << 40U, 1ULL << 40U); },
                    {"no matrix can have"});
}

TEST_CASE("a Function takes containers, and keeps what it does not write") {
  const std::array example{1.0, 2.0};
  const cg::Function f = test::jit([](auto x, auto y) { y[0] = x[0] > 0 ? x[0] : x[1]; },
                                   cg::in("x", example), cg::out("y", example));
  const cg::Matrix<double> x{{1, 2}, {-1, 4}};
  cg::Vector<double> y(4, 9);
  f.batch(2, x, y);
  CHECK(y == cg::Vector<double>{1, 9, 4, 9});
  test::check_error([&] { f.batch(2, y, y); }, {"'x' and 'y' overlap"});
}

TEST_CASE("contents move only when they must" * doctest::test_suite("devices")) {
  const cg::Map map(increment, test::options());
  const cg::Function twice =
      test::jit([](auto x, auto y) { y[0] = 2 * x[0]; }, cg::in("x", std::array{1.0F}),
                cg::out("y", std::array{1.0F}));
  cg::Vector<float> x(floats, 1);
  cg::Vector<float> y(floats);
  cg::Vector<float> z(floats);
  for (int step = 0; step < 3; ++step) {
    map(y, x);
    map(y, y);
    twice.batch(floats, y, z);
  }
  CHECK(x.transfers() == cg::Transfers{float_bytes, 0});
  CHECK(y.transfers() == cg::Transfers{0, 0});
  CHECK(z.transfers() == cg::Transfers{0, 0});

  SUBCASE("a read brings them back once, and sends nothing, even through a reference") {
    CHECK(y[5] == 3);
    CHECK(std::accumulate(y.begin(), y.end(), 0.0) == 3 * floats);
    map(z, y);
    CHECK(y.transfers() == cg::Transfers{0, float_bytes});
  }
  SUBCASE("a write sends what is near it") {
    x[70'000] = 5;
    map(y, x);
    CHECK(y[70'000] == 6);
    CHECK(x.transfers().to_device == float_bytes + 16'384);
  }
  SUBCASE("an iterator outlasts calls, and goes with the contents") {
    const auto first = x.begin();
    const auto result = y.cbegin();
    map(z, x);
    *first = 8;
    map(y, x);
    CHECK(*result == 9);
    map(y, y);
    swap(y, z);
    CHECK(*result == 10);
  }
  SUBCASE("a window that is kept is of whatever its container then holds") {
    const cg::MapOverlap next([](auto near) { return near[1]; }, test::options());
    const auto window = cg::cyclic(x, 1);
    swap(x, y);
    next(z, window);
    CHECK((z[0] == 3 && x[0] == 3 && y[0] == 1));
  }
  SUBCASE("a copy, a move and a swap stay on the device") {
    const cg::Transfers before = cg::transfers();
    cg::Vector<float> copy = z;
    x = std::move(copy);
    swap(x, y);
    map(y, y);
    CHECK(cg::transfers() - before == cg::Transfers{0, 0});
    CHECK(y == cg::Vector<float>(floats, 7));
    CHECK(z == cg::Vector<float>(floats, 6));
  }
  SUBCASE("a flush frees the device's copy, for the pool") {
    const cg::MemoryUse before = cg::memory_use(test::backend());
    z.flush();
    CHECK(z.transfers() == cg::Transfers{0, float_bytes});
    CHECK(cg::memory_use(test::backend()).pooled >= before.pooled + float_bytes);
    map(y, z);
    CHECK(cg::memory_use(test::backend()).pooled == before.pooled);
    CHECK(y.back() == 7);
  }
  SUBCASE("a total is all that comes back") {
    const cg::Reduce sum(test::plus, test::options());
    sum(z);
    const cg::Transfers before = cg::transfers();
    CHECK(sum(z) == 6 * floats);
    CHECK(cg::transfers() - before == cg::Transfers{0, sizeof(float)});
  }
  SUBCASE("auto runs where they are") {
    const cg::Map anywhere(increment);
    anywhere(z, z);
    CHECK(anywhere.report().backend == test::backend());
    CHECK(z.transfers() == cg::Transfers{0, 0});
  }
}

TEST_CASE("what does not fit is evicted, and never lost" * doctest::test_suite("devices")) {
  const cg::Map map(increment, test::options());
  const Room room(3 * float_bytes + float_bytes / 2);
  std::vector<cg::Vector<float>> all(8, cg::Vector<float>(floats));
  for (int round = 0; round < 2; ++round) {
    for (std::size_t at = 1; at < all.size(); ++at) map(all[at], all[at - 1]);
  }
  const cg::MemoryUse use = cg::memory_use(test::backend());
  CHECK(use.in_use + use.pooled <= use.limit);
  CHECK(all[1].transfers().to_host == 2 * float_bytes);
  CHECK(all[7].transfers().to_host == float_bytes);

  cg::Vector<float> large(4 * floats, 5);
  const cg::MapArray first([](auto table, auto a) { return a + table[0]; }, test::options());
  test::check_error([&] { first(all[0], large, all[0]); },
                    {"has no room for an array of 1600000 bytes"});
  CHECK(large == cg::Vector<float>(4 * floats, 5));

  const cg::Map anywhere([](auto a, auto b) { return a + b[0]; });
  anywhere(large, large, cg::whole(all[7]));
  CHECK(large.back() == 12);
  CHECK(test::contains(anywhere.report().notes.front(), "has no room"));
  for (std::size_t at = 0; at < all.size(); ++at)
    CHECK(all[at] == cg::Vector<float>(floats, static_cast<float>(at)));
}

TEST_CASE("auto leaves a device that has no room for a draft of a scan's results" *
          doctest::test_suite("devices")) {
  const Room room(2 * float_bytes + float_bytes / 2);
  cg::Vector<float> x(floats);
  cg::Vector<float> y(floats);
  cg::Map(increment, test::options())(x, x);
  const cg::Scan largest([](auto a, auto b) { return a < b ? b : a; });
  largest(y, x);
  CHECK(y == x);
  CHECK(test::contains(largest.report().notes.front(), "has no room"));
}

TEST_CASE("threads share a skeleton and an input, and evict one another's outputs" *
          doctest::test_suite("devices")) {
  const cg::Map add(test::plus, test::options());
  const Room room(6 * float_bytes);
  const cg::Vector<float> ones(floats, 1);
  std::array<std::array<cg::Vector<float>, 3>, 4> sums;
  {
    std::vector<std::jthread> threads;
    threads.reserve(sums.size());
    for (auto& own : sums) {
      threads.emplace_back([&] {
        own.fill(cg::Vector<float>(floats));
        for (std::size_t step = 0; step < 30; ++step) {
          add(own[step % 3], own[step % 3], ones);
          if (step % 5 == 0) own[step % 3][9] += ones[9];
        }
      });
    }
  }
  for (const cg::Vector<float>& sum : sums | std::views::join)
    CHECK((sum[0] == 10 && sum[9] == 12));
}

TEST_CASE("a skeleton takes views of a device's memory" * doctest::test_suite("devices")) {
  const auto x = cg::to_device(test::backend(), std::array{1, 2, 3});
  const cg::Scan prefix(test::plus);
  prefix(x, x);
  CHECK(x.to_host() == std::vector{1, 3, 6});
  test::check_error([&] { cg::Scan(test::plus, {.backend = "interpreter"})(x, x); },
                    {"an argument is on " + test::backend(), "is for interpreter"});
}
