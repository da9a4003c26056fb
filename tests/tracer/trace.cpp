#include <sstream>
#include <stdexcept>
#include <thread>

#include "support/support.hpp"
#include "workloads/dense.hpp"

using Doubles = std::vector<double>;

namespace {

template <class Body>
cg::Graph trace_pair(Body body) {
  return cg::trace(body, cg::in("x", Doubles{1, 2}), cg::out("y", Doubles{0, 0}));
}

std::string text_of(const cg::Graph& graph) {
  std::ostringstream text;
  text << graph;
  return text.str();
}

}  // namespace

TEST_CASE("a trace records operations in order, and no plain arithmetic") {
  const cg::Graph graph = trace_pair([](auto& x, auto&& y) {
    const cg::Real<double> constant = cg::Real<double>(2) * 3;
    y[1] = sqrt(x[0] * constant);
  });
  CHECK(text_of(graph) == "%0: float64 = mul x[0], 6\n%1: float64 = sqrt %0\ny[1] = %1\n");
}

TEST_CASE("the body sees the examples' values, and does not write to them") {
  Doubles x{1, 2};
  Doubles seen;
  const auto body = [&](auto k, auto state, auto table) {
    static_assert(std::same_as<decltype(k), cg::Real<float>>);
    static_assert(std::same_as<decltype(state), std::span<cg::Real<double>>>);
    static_assert(std::same_as<decltype(table), std::span<const cg::Int>>);
    state[0] = state[1] * k + table[0];
    seen.push_back(cg::peek(state[0]));
  };
  const cg::Graph graph =
      cg::trace(body, cg::param("k", 4.0F), cg::inout("x", x), cg::param("table", std::vector{5}));
  CHECK(seen == Doubles{13});
  CHECK(x == Doubles{1, 2});
  CHECK(graph.arguments()[2].role == cg::Role::param);
  CHECK(graph.arguments()[2].type == cg::Type::int32);
}

TEST_CASE("every use by the host is a guard, and logic, select and printing are not") {
  const auto guards_in = [](auto use) {
    const std::string text = text_of(trace_pair([&](auto x, auto y) { y[0] = use(x[0], x[1]); }));
    std::size_t count = 0;
    for (std::size_t at = text.find("guard"); at != std::string::npos;
         at = text.find("guard", at + 1))
      ++count;
    return count;
  };
  CHECK(guards_in([](auto a, auto b) { return a < b ? a : b; }) == 1);
  CHECK(guards_in([](auto a, auto b) { return a < b && b < 3; }) == 2);
  CHECK(guards_in([](auto a, auto) { return static_cast<int>(a); }) == 1);
  CHECK(guards_in([](auto a, auto) { return static_cast<float>(a); }) == 1);
  CHECK(guards_in([](auto a, auto) { return cg::value(a); }) == 1);
  CHECK(guards_in([](auto a, auto b) { return ((a < b) & !(b < 3)) * a; }) == 0);
  CHECK(guards_in([](auto a, auto b) { return cg::select(a < b, a, b); }) == 0);
  CHECK(guards_in([](auto a, auto) { return (std::ostringstream() << a).str().size(); }) == 0);
}

TEST_CASE("reading an out element before writing it is an error") {
  test::check_error([] { trace_pair([](auto x, auto y) { y[1] += x[0]; }); },
                    {"element 1", "'y'", "read before it is written"});
  test::check_error([] { trace_pair([](auto, auto y) { y[0] = y[1]; }); }, {"element 1", "'y'"});
}

TEST_CASE("a value from one trace is an error in another") {
  cg::Real<double> leaked = 0;
  trace_pair([&](auto x, auto) { leaked = x[0] * 2; });
  test::check_error([&] { trace_pair([&](auto x, auto y) { y[0] = x[0] + leaked; }); },
                    {"another trace"});
  test::check_error([&] { trace_pair([&](auto, auto y) { y[0] = leaked; }); }, {"another trace"});
  test::check_error(
      [] { trace_pair([](auto x, auto) { trace_pair([&](auto, auto y) { y[0] = -x[0]; }); }); },
      {"another trace"});
  CHECK(cg::value(leaked + 1) == 3);
}

TEST_CASE("a traced value used on another thread fails the trace") {
  const auto body = [](auto x, auto y) { std::thread([&] { y[0] = x[0] * 2; }).join(); };
  test::check_error([&] { trace_pair(body); }, {"another thread"});
}

TEST_CASE("two arguments cannot share a name") {
  test::check_error([] { cg::trace([](auto, auto) {}, cg::param("a", 1), cg::param("a", 2)); },
                    {"two arguments are named 'a'"});
}

TEST_CASE("the body's exceptions pass through, and the next trace is clean") {
  test::check_error<std::logic_error>(
      [] { trace_pair([](auto, auto) { throw std::logic_error("mine"); }); }, {"mine"});
  CHECK(trace_pair([](auto x, auto y) { y[0] = -x[0]; }).operations() == 1);
}

TEST_CASE("an operation takes at most 16 bytes") {
  const Doubles a(std::size_t{32} * 32);
  const auto body = [](auto x, auto y) { workloads::matmul(x.data(), x.data(), y.data(), 32); };
  const cg::Graph graph = cg::trace(body, cg::in("a", a), cg::out("c", a));
  CHECK(graph.operations() == 2 * 32 * 32 * 32);
  CHECK(graph.bytes() <= 16 * graph.operations());
}
