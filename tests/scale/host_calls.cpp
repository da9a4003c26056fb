// Kernels that call the host, on the back end under test.
#include <set>
#include <sstream>
#include <thread>

#include "scale/common.hpp"
#include "support/room.hpp"

namespace {

using test::check_requests;
using test::counting;

struct WithAHost {
  test::RequestLog log;
  cg::HostFunction<double(double)> find =
      cg::host_function<double(double)>("find", [this](double x) {
        log.add(x);
        return std::floor(x / 2);
      });

  template <class Body>
  cg::Function compile(const Body& body, std::size_t inputs = 1, std::size_t outputs = 1) const {
    return test::compile(
        cg::trace(body, cg::in("x", counting(inputs)), cg::out("y", counting(outputs))));
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithAHost, "requests that depend on one another are each served once") {
  const auto body = [&](auto x, auto y) { y[0] = find(3 * find(x[0]) + 1) + sqrt(x[0]); };
  const cg::Function f = compile(body);
  check_requests(f, body, log, {7});
  check_requests(f, body, log, counting(100'003));
  const cg::Report report = f.report();
  CHECK(report.host_requests == 200'006);
  CHECK(report.pieces > 1);
  CHECK(report.host_instances == 0);
  CHECK(test::contains((std::ostringstream() << report).str(), "200006 requests of the host"));
}

TEST_CASE_FIXTURE(WithAHost,
                  "a request in a branch or a loop is made only where an instance goes") {
  const auto body = [&](auto x, auto y) {
    using T = std::remove_cvref_t<decltype(x[0])>;
    const auto [left, sum] = cg::while_loop(
        [](auto value, auto) { return value > 2; },
        [&](auto value, auto total) {
          const T more = cg::branch(value > 100, [&] { return find(-value); }, [] { return T(1); });
          return std::tuple(find(value), total + more + x[0]);
        },
        x[0], T(0));
    y[0] = left + sum;
  };
  check_requests(compile(body), body, log, counting(40'001));
}

TEST_CASE_FIXTURE(WithAHost, "jit learns paths that call the host, and repeats no request") {
  const auto body = [&](auto x, auto y) {
    auto value = find(x[0]);
    if (value > 4000) value = find(-value) + 9000;
    while (value > 3) value = find(value);
    y[0] = value;
  };
  const std::array example{1.0};
  for (const std::size_t recompilations : {24, 0}) {
    const cg::Function f = cg::jit({.backend = test::backend(), .recompilations = recompilations},
                                   body, cg::in("x", example), cg::out("y", example));
    for (int call = 0; call < 2; ++call) check_requests(f, body, log, counting(10'000));
    CHECK((f.report().host_instances == 0) == (recompilations > 0));
  }
}

TEST_CASE_FIXTURE(WithAHost, "an instance that has failed a guard asks no more") {
  const cg::Function f =
      compile([&](auto x, auto y) { y[0] = find(x[0]) < 2 ? find(100 + x[0]) : x[0]; });
  log.take();
  std::vector<double> y(3, -1);
  CHECK(test::failed_instances([&] { f.batch(3, std::vector{1.0, 8.0, 2.0}, y); }) ==
        std::vector<std::size_t>{1});
  CHECK(y == std::vector<double>{50, -1, 51});
  CHECK(log.take_sorted() == std::vector<double>{1, 2, 8, 101, 102});
}

TEST_CASE_FIXTURE(WithAHost, "the trips of a plain loop share their code, or their round") {
  constexpr std::size_t trips = 60;
  const auto chain = [&](auto x, auto y) {
    auto value = x[0];
    for (std::size_t at = 0; at < trips; ++at)
      y[at] = value = find(value * (2.0 + static_cast<double>(at) / 64) + x[at]);
  };
  const cg::Function chained = compile(chain, trips, trips);
  check_requests(chained, chain, log, test::random_values(101 * trips, 1, 100));
  CHECK(chained.report().kernels <= 5);

  const auto apart = [&](auto x, auto y) {
    for (std::size_t at = 0; at < x.size(); ++at) y[at] = find(find(x[at]) + 0.5) + x[at];
  };
  const cg::Function wide = compile(apart, 5000, 5000);
  check_requests(wide, apart, log, counting(5000));
  CHECK(wide.report().host_batches == 2);
  CHECK(wide.report().threads == 5000);
}

TEST_CASE("host functions take and give several values, of every type, in either form") {
  using Found = std::tuple<bool, float, std::int64_t>;
  const auto answer = [](std::int32_t key, std::array<float, 2> range, bool is_odd) {
    return Found{!is_odd, range[1] - range[0], std::int64_t{key} << 33U};
  };
  using Signature = Found(std::int32_t, const std::array<float, 2>&, bool);
  const auto in_batches = [&](auto keys, auto ranges, auto are_odd, std::span<Found> found) {
    for (std::size_t at = 0; at < keys.size(); ++at)
      found[at] = answer(keys[at], ranges[at], are_odd[at]);
  };
  const auto body_with = [](const auto& look_up) {
    return [=](auto key, auto x, auto scale, auto y, auto number) {
      const auto [is_even, width, wide] =
          look_up(key[0], std::array{x[0], x[1]}, (key[0] & 1) == 1);
      y[0] = cg::select(is_even, width * scale, y[0]);
      number[0] = wide + cg::instance_index();
    };
  };
  constexpr std::size_t count = 33'333;
  std::vector<std::int32_t> keys = counting<std::int32_t>(count);
  for (std::int32_t& key : keys) key -= 500;
  const std::vector<float> x = test::random_values<float>(2 * count);
  for (const auto& look_up : {cg::host_function<Signature>("f", answer),
                              cg::batched_host_function<Signature>("f", in_batches)}) {
    std::vector<float> y(count, 7);
    std::vector<std::int64_t> numbers(count);
    const cg::Function f =
        test::build(body_with(look_up), cg::in("key", std::array{1}),
                    cg::in("x", std::array{1.0F, 2.0F}), cg::param("scale", 1.0F),
                    cg::inout("y", std::array{0.0F}), cg::out("n", std::span(numbers).first(1)));
    f.batch(count, keys, cg::planar(x), 3, y, numbers);
    std::size_t right = 0;
    for (std::size_t at = 0; at < count; ++at) {
      right += y[at] == (keys[at] % 2 == 0 ? (x[count + at] - x[at]) * 3 : 7) &&
               numbers[at] == (std::int64_t{keys[at]} << 33U) + static_cast<std::int64_t>(at);
    }
    CHECK(right == count);
  }
}

TEST_CASE("an exception reaches the caller, on whose thread alone the host is called") {
  std::set<std::thread::id> threads;
  const auto root = cg::host_function<double(double)>("root", [&](double x) {
    threads.insert(std::this_thread::get_id());
    if (x < 0) throw std::domain_error("no root");
    return std::sqrt(x);
  });
  const auto body = [&](auto x, auto y) { y[0] = root(x[0]) + 1; };
  std::vector<double> x = counting(150'000);
  const cg::Function f =
      test::build(body, cg::in("x", std::array{1.0}), cg::out("y", std::array{1.0}));
  const std::vector<double> expected = test::run_plainly(body, x, 1, 1);
  std::vector<double> y(x.size(), -1);
  const double kept = std::exchange(x[100'000], -1);
  test::check_error<std::domain_error>([&] { f.batch(x.size(), x, y); }, {"no root"});
  CHECK(y[100'000] == -1);
  CHECK(std::ranges::equal(y, expected,
                           [](double ours, double right) { return ours == -1 || ours == right; }));

  x[100'000] = kept;
  f.batch(x.size(), x, y);
  test::check_same(y, expected);
  CHECK(threads == std::set{std::this_thread::get_id()});
}

TEST_CASE_FIXTURE(WithAHost, "views, containers and a tight limit all serve" *
                                 doctest::test_suite("devices")) {
  const auto body = [&](auto x, auto y) { y[0] = find(3 * find(x[0]) + 1) + sqrt(x[0]); };
  const cg::Function f = compile(body);
  const std::vector<double> x = counting(70'001);
  const std::vector<double> expected = test::run_plainly(body, x, 1, 1);
  const auto view = cg::device_array<double>(test::backend(), x.size());
  f.batch(x.size(), cg::Vector<double>(x.begin(), x.end()), view);
  test::check_same(view.to_host(), expected);

  const test::Room room(100'000);
  check_requests(f, body, log, x);
}

TEST_CASE("a request with a NaN is not made again when its instance runs again") {
  int requests = 0;
  const auto note = cg::host_function<void(double)>("note", [&](double) { ++requests; });
  const auto body = [&](auto x, auto y) {
    note(1 + -x[0]);
    note(x[0] * -1);
    note(x[1] * x[0]);
    if (x[0] > 0) y[0] = 1;
  };
  const cg::Function f =
      test::jit(body, cg::in("x", std::array{1.0, 1.0}), cg::out("y", std::array{0.0}));
  requests = 0;
  std::array y{0.0};
  f(std::array<double, 2>{NAN, -NAN}, y);
  CHECK(requests == 3);
}
