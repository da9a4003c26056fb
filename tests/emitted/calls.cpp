// What emitted entries take, refuse and report.
#include <cfenv>
#include <future>

#include <codegraph/ir/graph_data.hpp>

#include "emitted/built.hpp"
#include "files/stored/body.hpp"
#include "support/scalable.hpp"
#include "support/simulations.hpp"

namespace {

template <class T>
cg::DynamicArray array_of(const std::vector<T>& values, std::size_t rows) {
  cg::DynamicArray array(cg::type_of<T>, rows, values.size() / rows);
  std::ranges::copy(values, array.as<T>().begin());
  return array;
}

test::Arrays stored_arrays(std::size_t count) {
  const test::StoredBatch batch(count);
  return {array_of(batch.x, count), array_of(batch.table, 1), array_of(std::vector{batch.scale}, 1),
          array_of(batch.count, count), array_of(batch.y, count)};
}

const test::Built& built_with_guards() {
  static const test::Built built(test::trace_stored_body(test::StoredBatch::seen),
                                 {.name = "stored"});
  return built;
}

/// Each `y[i]` is `x[i] + i`, where all are arrays of their own, and every other is a float.
cg::Graph graph_of_many_arguments() {
  using namespace cg::detail;
  GraphData graph;
  for (std::size_t at = 0; at < 60; at += 2) {
    const cg::Type type = at % 4 == 0 ? cg::Type::float64 : cg::Type::float32;
    graph.add_argument({"x", at % 3 == 0 ? cg::Role::scalar : cg::Role::in, type, 1});
    graph.add_argument({"y", cg::Role::inout, type, 2});
    graph.outputs.back()[1] =
        graph.add_node(Operation(Op::add, type), {graph.input(at, 0), graph.input(at + 1, 0)});
  }
  return cg::Graph(std::move(graph));
}

/// A queue on which a device's array can be used. CUDA's default one will do.
void* queue_for(void* handle) {
  if (test::target() == "cuda") return nullptr;
  const cg::detail::SharedLibrary loader(std::array<std::string, 1>{"libOpenCL.so.1"},
                                         cg::detail::SharedLibrary::Lifetime::permanent);
  const auto ask = [&](const char* function, void* object, unsigned question) {
    using Query = int(void*, unsigned, std::size_t, void**, std::size_t*);
    void* answer = nullptr;
    REQUIRE(reinterpret_cast<Query*>(loader.find(function))(object, question, sizeof answer,
                                                            &answer, nullptr) == 0);
    return answer;
  };
  void* context = ask("clGetMemObjectInfo", handle, 0x1106);
  return reinterpret_cast<void* (*)(void*, void*, std::uint64_t, int*)>(loader.find(
      "clCreateCommandQueue"))(context, ask("clGetContextInfo", context, 0x1081), 0, nullptr);
}

}  // namespace

TEST_CASE("emitted guards leave the instances that fail them untouched") {
  for (const std::size_t count : {1, 24, 40, 40, 24})
    built_with_guards().check(count, {}, stored_arrays(count));
}

TEST_CASE("emitted entries take more arguments than a kernel can") {
  const test::Built built(graph_of_many_arguments());
  built.check(1);
  built.check(19);
}

TEST_SUITE_BEGIN("calls");

TEST_CASE("an emitted entry names the instance and the line of a guard that failed") {
  const test::Built& built = built_with_guards();
  test::Arrays arrays = stored_arrays(26);
  CHECK(built.call(26, {}, arrays) == 1);
  CHECK(built.failures() == std::vector<std::size_t>{24, 25});
  CHECK(test::contains(built.error(),
                       "2 of 26 instances; in instance 24, the branch or conversion at"));
  CHECK(test::contains(built.error(), "body.hpp:"));
  built.release();
  CHECK(built.call(24, {}, arrays) == 0);
  CHECK(built.error().empty());
}

TEST_CASE("an emitted entry refuses arrays that are null or overlap, and counts that overflow") {
  const test::Built& built = built_with_guards();
  test::StoredBatch batch(2);
  const auto call = [&](std::size_t count, void* y) {
    const int status = built.call(
        count, {}, {batch.x.data(), batch.table.data(), &batch.scale, batch.count.data(), y});
    return std::to_string(status) + ' ' + built.error();
  };
  CHECK(call(0, nullptr) == "0 ");
  CHECK(call(1, nullptr) == "2 argument 'y' is null");
  CHECK(call(1, &batch.x[2]) == "2 argument 'y' overlaps 'x', and one of them is written");
  CHECK(call(SIZE_MAX, batch.y.data()) == "2 an index or a length would overflow");
  CHECK(batch.count == test::StoredBatch(2).count);
}

TEST_CASE("an emitted family refuses the sizes that the library does") {
  const cg::Family family = cg::generalize(
      [](int n) {
        const std::vector<double> x(n);
        const auto pairs = [n](auto in, auto out) {
          for (int at = 0; at < n / 2; ++at) out[at] = in[2 * at] - in[2 * at + 1];
        };
        return cg::trace(pairs, cg::in("x", x), cg::out("y", std::span(x).first(n / 2)));
      },
      {.sizes = {{.name = "n", .multiple_of = 2}}, .confirming_operations = 1000});
  const test::Built built(family, {.name = "pairs"});
  CHECK(test::contains(built.sources.files.at("pairs.h"),
                       "int pairs(size_t count, size_t size_n, const double* in_x"));
  built.check(2, {1002});
  test::Arrays arrays = test::random_arrays(family.at(8).arguments(), 1);
  for (const auto& [size, cause] : std::map<std::int64_t, std::string>{
           {2, "at least 4"}, {7, "multiple of 2"}, {-2, "overflow"}}) {
    CHECK(built.call(1, {size}, arrays) == 2);
    CHECK_MESSAGE(test::contains(built.error(), cause), built.error());
  }
}

TEST_CASE("threads may call an emitted entry at once, whatever their rounding") {
  const test::Built& built = built_with_guards();
  test::Arrays expected = stored_arrays(30);
  built.call(30, {}, expected);
  const auto repeat = [&] {
    std::fesetround(FE_UPWARD);
    bool agrees = true;
    for (int call = 0; call < 20; ++call) {
      std::fesetround(FE_TONEAREST);
      test::Arrays arrays = stored_arrays(30);
      std::fesetround(FE_UPWARD);
      agrees = agrees && built.call(30, {}, arrays) == 1 && built.failures().size() == 6 &&
               cg::compare(built.program({}).arguments(), arrays, expected);
    }
    return agrees;
  };
  std::array<std::future<bool>, 3> threads;
  for (std::future<bool>& thread : threads) thread = std::async(std::launch::async, repeat);
  for (std::future<bool>& thread : threads) CHECK(thread.get());
}

TEST_SUITE_END();

TEST_CASE("emitted sources for OpenCL share one context" * doctest::test_suite("opencl")) {
  const auto context_of = [](const test::Built& built) {
    built.check(2);
    // The static variable of `codegraph_opencl_context`, which no entry point gives out.
    void** context = built.find<void*>("_ZZ24codegraph_opencl_contextPFPvvEE7context");
    REQUIRE(context != nullptr);
    return *context;
  };
  void* first = context_of(built_with_guards());
  CHECK(first != nullptr);
  CHECK(first == context_of(test::Built(graph_of_many_arguments())));
}

TEST_CASE("an emitted entry takes a device's arrays and a queue" * doctest::test_suite("devices")) {
  const test::Simulation simulation = test::grid_simulations(16, 9).front();
  const test::Built built(simulation.trace());
  void* queue = nullptr;
  for (const std::size_t count : {1, 5, 5}) {
    test::Arrays arrays = test::random_arrays(built.program({}).arguments(), count);
    const auto x = cg::to_device(test::backend(), arrays[0].as<double>());
    const auto y = cg::to_device(test::backend(), arrays[1].as<double>());
    if (queue == nullptr) queue = queue_for(y.handle());
    for (int call = 0; call < 2; ++call) {
      CHECK_MESSAGE(built.call_on_device(count, {}, {x.handle(), y.handle()}, queue) == 0,
                    built.error());
      CHECK(built.call(count, {}, arrays) == 0);
    }
    built.release();  // It waits for the queue.
    const std::span<const double> expected = arrays[1].as<double>();
    test::check_same(y.to_host(), {expected.begin(), expected.end()});
  }
}
