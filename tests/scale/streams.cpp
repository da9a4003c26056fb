// Batches that go to a device in pieces.
#include <thread>

#include "device/memory_pool.hpp"
#include "device/staging.hpp"
#include "scale/common.hpp"
#include "support/room.hpp"

namespace {

using test::Room;

/// It has every role, an output that is only partly written, a guard and the instance's number.
constexpr auto streamed = [](auto x, auto table, auto scale, auto state, auto y) {
  if (x[0] < 0) return;
  state[0] += x[0] * scale + table[1];
  y[0] = x[1] + cg::instance_index();
};

struct Stream {
  explicit Stream(std::size_t instances) : count(instances) {}

  template <class Make>
  cg::Function make(Make maker) const {
    return maker(streamed, cg::in("x", std::array{1.0, 1.0}), cg::param("table", table),
                 cg::param("scale", 1.0), cg::inout("state", std::array{1.0}),
                 cg::out("y", std::array{1.0, 1.0}));
  }

  void check(const std::vector<double>& state, const std::vector<double>& y) const {
    std::size_t right = 0;
    for (std::size_t at = 0; at < count; ++at) {
      const bool is_skipped = x[2 * at] < 0;
      right += state[at] == (is_skipped ? 1 : 1 + (x[2 * at] * 3 + table[1])) &&
               y[2 * at] == (is_skipped ? 9 : x[2 * at + 1] + static_cast<double>(at)) &&
               y[2 * at + 1] == 9;
    }
    CHECK(right == count);
  }

  std::size_t count;
  std::vector<double> x = test::random_values(2 * count, 0, 1);
  std::array<double, 2> table{4, 5};
};

constexpr auto compiled = [](const auto&... all) { return test::build(all...); };

}  // namespace

TEST_SUITE_BEGIN("devices");

TEST_CASE("a batch that does not fit runs in pieces, within the limit") {
  Stream stream(300'007);
  const cg::Function f = stream.make(compiled);
  const Room room(1'200'000);
  std::vector<double> state(stream.count, 1);
  std::vector<double> y(2 * stream.count, 9);
  SUBCASE("from arrays, where guards fail") {
    const std::vector<std::size_t> failing{0, 123'456, stream.count - 1};
    for (const std::size_t at : failing) stream.x[2 * at] = -1;
    CHECK(test::failed_instances(
              [&] { f.batch(stream.count, stream.x, stream.table, 3, state, y); }) == failing);
  }
  SUBCASE("from planar arrays") {
    f.batch(stream.count, cg::planar(test::transposed(stream.x, stream.count)), stream.table, 3,
            state, cg::planar(y));
    y = test::transposed(y, 2);
  }
  SUBCASE("from containers") {
    cg::Vector<double> kept(state.begin(), state.end());
    f.batch(stream.count, stream.x, stream.table, 3, kept, y);
    state.assign(kept.begin(), kept.end());
  }
  stream.check(state, y);
  CHECK(f.report().pieces > 10);
  CHECK(f.report().backend == test::backend());
  const cg::MemoryUse use = cg::memory_use(test::backend());
  CHECK(use.in_use + use.pooled <= use.limit);
}

TEST_CASE("jit learns from a batch in pieces, and updates nothing twice") {
  Stream stream(200'000);
  for (std::size_t at = 150'000; at < 160'000; at += 3) stream.x[2 * at] = -1;
  const cg::Function f = stream.make([](const auto&... all) { return test::jit(all...); });
  const Room room(1'200'000);
  std::vector<double> state(stream.count, 1);
  std::vector<double> y(2 * stream.count, 9);
  f.batch(stream.count, stream.x, stream.table, 3, state, y);
  stream.check(state, y);
  CHECK(f.report().host_instances == 0);
}

TEST_CASE("a large batch gives the same on several threads at once, beside a view") {
  const Stream stream(1'000'003);
  const cg::Function f = stream.make(compiled);
  const auto view = cg::to_device(test::backend(), stream.x);
  std::array<std::vector<double>, 2> states;
  std::array<std::vector<double>, 2> ys;
  states.fill(std::vector<double>(stream.count, 1));
  ys.fill(std::vector<double>(2 * stream.count, 9));
  {
    const std::jthread other(
        [&] { f.batch(stream.count, view, stream.table, 3, states[0], ys[0]); });
    f.batch(stream.count, stream.x, stream.table, 3, states[1], ys[1]);
  }
  for (std::size_t at = 0; at < 2; ++at) stream.check(states[at], ys[at]);
  CHECK((f.report().pieces > 1) == cg::detail::open_device(test::backend())->is_gpu());
}

TEST_CASE("a longer piece may be launched while a shorter one is still running") {
  for (const int steps : {300, 301, 302}) {  // Each is a kernel that the driver has not yet seen.
    const auto body = [steps](auto x) {
      for (int step = 0; step < steps; ++step) x[0] += 1;
    };
    const cg::Function f = test::build(body, cg::inout("x", std::array{0.0}));
    const Room room(12'000'000);
    std::vector<double> x(1'600'000, 5);
    f.batch(x.size(), x);
    CHECK(f.report().pieces > 3);
    CHECK(static_cast<std::size_t>(std::ranges::count(x, 5 + steps)) == x.size());
  }
}

TEST_CASE("an instance that cannot fit is refused, and nothing is written") {
  const std::vector<double> one(50'000);
  const cg::Function f = test::build([](auto x) { x[0] += 1; }, cg::inout("x", one));
  std::vector<double> x(3 * one.size(), 5);
  const Room room(300'000);
  test::check_error([&] { f.batch(3, x); }, {"has no room for an array of 400000 bytes"});
  CHECK(x[0] == 5);
}

TEST_CASE("a copy through pinned buffers has every byte") {
  using namespace cg::detail;
  const std::shared_ptr<Device> device = open_device(test::backend());
  const std::vector<std::int32_t> sent = test::counting<std::int32_t>(5'000'001);
  const DeviceMemory memory(device, 4 * sent.size() + 12);
  std::vector<std::int32_t> received(sent.size());
  CHECK(upload_staged(*device, {memory.handle, 12}, sent.data(), 4 * sent.size()));
  CHECK(download_staged(*device, {memory.handle, 12}, received.data(), 4 * sent.size()));
  CHECK(received == sent);
}

TEST_SUITE_END();

TEST_CASE("a pool that earlier work has filled still keeps the blocks of later work" *
          doctest::test_suite("anywhere")) {
  int allocations = 0;
  cg::detail::MemoryPool pool(
      {[&](std::size_t) { return ++allocations, &allocations; }, [](void*) {}}, 1U << 20U, 8192);
  const auto work = [&](std::size_t bytes, std::size_t blocks) {
    std::vector<void*> taken(blocks);
    for (void*& block : taken) block = pool.take(bytes);
    for (void* block : taken) pool.give_back(block, bytes, true);
  };
  work(256, 32);
  work(1024, 4);
  allocations = 0;
  work(1024, 4);
  CHECK(allocations == 0);
}
