// What host functions do whatever the back end: their order, their batches, files, and refusals.
#include <atomic>
#include <chrono>
#include <set>
#include <thread>

#include "files/folder.hpp"
#include "scale/common.hpp"

namespace {

using namespace std::chrono_literals;
using test::Folder;

template <class Body>
cg::Graph trace_one(const Body& body) {
  return cg::trace(body, cg::in("x", std::array{1.0}), cg::out("y", std::array{1.0}));
}

cg::Function interpret(const cg::Graph& graph, std::vector<cg::AnyHostFunction> functions = {}) {
  return cg::compile(graph, {.backend = "interpreter", .host_functions = std::move(functions)});
}

std::vector<double> results_of(const cg::Function& f, const std::vector<double>& x) {
  std::vector<double> y(x.size());
  f.batch(x.size(), x, y);
  return y;
}

const auto twice = cg::host_function<double(double)>("twice", [](double x) { return 2 * x; });

}  // namespace

TEST_SUITE_BEGIN("anywhere");

TEST_CASE("a request with no results keeps its place among an instance's others") {
  std::map<double, double> store;
  const auto put = cg::host_function<void(double, double)>(
      "put", [&](double key, double value) { store[key] = value; });
  const auto get = cg::host_function<double(double)>("get", [&](double key) { return store[key]; });
  const cg::Function f = interpret(trace_one([&](auto x, auto y) {
    put(x[0], twice(twice(x[0])));
    y[0] = get(x[0]);
    put(x[0], -1);
  }));
  CHECK(results_of(f, {3, 4}) == std::vector<double>{12, 16});
  CHECK(store[4] == -1);
}

TEST_CASE("a function with state answers an instance's requests in their order") {
  double next = 0;
  const auto draw = cg::host_function<double(double)>("draw", [&](double) { return ++next; },
                                                      {.has_state = true});
  const cg::Graph graph = trace_one([&](auto x, auto y) {
    const auto first = draw(twice(twice(x[0])));
    y[0] = 10 * first + draw(x[0]);
  });
  const Folder folder;
  cg::save(graph, folder.at("g.cgraph"));
  const cg::Graph loaded = cg::load(folder.at("g.cgraph"));
  next = 0;
  CHECK(results_of(interpret(loaded, {draw, twice}), {1}) == std::vector<double>{12});
  const auto pure = cg::host_function<double(double)>("draw", [](double x) { return x; });
  test::check_error([&] { interpret(loaded, {pure, twice}); },
                    {"float64 with state, but was given"});
}

TEST_CASE("a function that is met late is still called only on the caller's thread") {
  const test::Variable threads("OMP_NUM_THREADS", "4");
  std::set<std::thread::id> callers;
  const auto slow = cg::host_function<double(double)>("slow", [&](double x) {
    callers.insert(std::this_thread::get_id());
    std::this_thread::sleep_for(100us);
    return x;
  });
  const auto choose = [&](auto x) { return x > 0 ? slow(x) : x; };
  const std::vector<double> x = test::counting(600);
  const cg::Function f = cg::jit(
      {.backend = "openmp", .recompilations = 0},
      [&](auto in, auto out) { out[0] = choose(in[0]); }, cg::in("x", std::array{0.0}),
      cg::out("y", std::array{0.0}));
  CHECK(results_of(f, x) == x);

  const cg::MapReduce total(choose, std::plus{}, {.backend = "interpreter+serial"});
  CHECK(total(std::vector<double>(2)) == 0);
  CHECK(total(x) == 179'700);
  CHECK(callers == std::set{std::this_thread::get_id()});
}

TEST_CASE("a host function may call the function that calls it") {
  cg::Function f;
  const auto below = cg::host_function<double(double)>(
      "below", [&](double x) { return results_of(f, {x - 1})[0]; });
  f = cg::jit(
      {.backend = "interpreter"},
      [&](auto x, auto y) { y[0] = x[0] > 0 ? x[0] + below(x[0]) : x[0]; },
      cg::in("x", std::array{0.0}), cg::out("y", std::array{0.0}));
  CHECK(results_of(f, {4}) == std::vector<double>{10});
}

TEST_CASE("a body with guards may make a host function once, but not in each run") {
  const auto make = [] {
    return cg::host_function<double(double)>("own", [](double x) { return -x; });
  };
  const cg::Graph graph = trace_one([&](auto x, auto y) {
    static const auto own = make();
    if (x[0] > 0) y[0] = own(x[0]);
  });
  CHECK(results_of(interpret(graph), {2}) == std::vector<double>{-2});
  test::check_error(
      [&] {
        trace_one([&](auto x, auto y) {
          if (x[0] > 0) y[0] = make()(x[0]);
        });
      },
      {"own(float64) -> float64 is made anew in each run"});
}

TEST_CASE("a call on plain numbers is plain, and in a trace is guarded") {
  static_assert(std::same_as<decltype(twice(1)), double>);
  CHECK(twice(4) == 8);
  double setting = 1;
  const auto read = cg::host_function<double()>("read", [&] { return setting; });
  const cg::Function guarded = interpret(trace_one([&](auto x, auto y) { y[0] = x[0] * read(); }));
  const cg::Function open =
      interpret(trace_one([&](auto x, auto y) { y[0] = x[0] * read.traced(); }));
  CHECK(results_of(guarded, {5}) == std::vector<double>{5});
  setting = 3;
  CHECK(test::failed_instances([&] { results_of(guarded, {5}); }).size() == 1);
  CHECK(results_of(open, {5}) == std::vector<double>{15});
}

TEST_CASE("no request is made with an undefined argument") {
  test::RequestLog log;
  const auto note = cg::host_function<void(double)>("note", [&](double x) { log.add(x); });
  constexpr std::array table{10.0, 11.0};
  const auto at = [&](auto index) { return cg::gather(table, static_cast<cg::Int>(index)); };
  const cg::Function chosen = interpret(
      trace_one([&](auto x, auto y) { y[0] = cg::select(x[0] < 3, twice(at(x[0])), 0); }));
  CHECK(results_of(chosen, {0, 5}) == std::vector<double>{20, 0});
  CHECK(test::failed_instances([&] { results_of(chosen, {0, 2}); }) == std::vector<std::size_t>{1});

  const cg::Function noted = interpret(trace_one([&](auto x, auto y) {
    y[0] = x[0];
    cg::branch(x[0] < 3, [&] { return note(at(x[0])), 1; }, [] { return 0; });
  }));
  log.take();
  CHECK(test::failed_instances([&] { results_of(noted, {0, 2, 5}); }) ==
        std::vector<std::size_t>{1});
  CHECK(log.take() == std::vector<double>{10});

  // Nor is any that follows it.
  const auto two_notes = [&](auto x) { return note(at(x)), note(x), 1; };
  for (const cg::Graph& graph :
       {trace_one([&](auto x, auto y) { y[0] = two_notes(x[0]); }), trace_one([&](auto x, auto y) {
          y[0] = cg::branch(x[0] < 3, [&] { return two_notes(x[0]); }, [] { return 0; });
        })}) {
    log.take();
    CHECK(test::failed_instances([&] { results_of(interpret(graph), {2, 0}); }) ==
          std::vector<std::size_t>{0});
    CHECK(log.take() == std::vector<double>{10, 0});
  }
}

TEST_CASE("batches grow to hide a function's latency, or have the size that was set") {
  std::vector<std::size_t> sizes;
  const auto slow = [&](std::span<const double> x, std::span<double> y) {
    sizes.push_back(x.size());
    std::this_thread::sleep_for(20ms);
    std::ranges::copy(x, y.begin());
  };
  const std::vector<double> x = test::counting(400'000);
  const auto run = [&](const cg::HostOptions& options) {
    const auto echo = cg::batched_host_function<double(double)>("echo", slow, options);
    const cg::Function f = interpret(trace_one([&](auto in, auto out) { out[0] = echo(in[0]); }));
    sizes.clear();
    CHECK(results_of(f, x) == x);
    return f.report();
  };
  const cg::Report report = run({});
  CHECK(report.host_batches == sizes.size());
  CHECK(2 * report.host_batches < report.pieces);
  run({.batch_size = 150'001});
  CHECK(sizes == std::vector<std::size_t>{150'001, 150'001, 99'998});
}

TEST_CASE("only a thread-safe function is ever called twice at once") {
  const test::Variable threads("OMP_NUM_THREADS", "4");
  for (const bool thread_safe : {false, true}) {
    std::atomic<int> inside = 0;
    std::atomic<bool> has_met = false;
    const auto wait = cg::host_function<double(double)>("wait",
                                                        [&](double x) {
                                                          if (++inside > 1) has_met = true;
                                                          std::this_thread::sleep_for(5ms);
                                                          --inside;
                                                          return x;
                                                        },
                                                        {.thread_safe = thread_safe});
    const cg::Function f = interpret(trace_one([&](auto x, auto y) { y[0] = wait(x[0]); }));
    {
      const std::jthread other([&] { results_of(f, test::counting(thread_safe ? 0 : 8)); });
      CHECK(results_of(f, test::counting(8)) == test::counting(8));
    }
    CHECK(has_met == thread_safe);
  }
}

TEST_CASE_FIXTURE(Folder, "a file is read by offset, in records or by following its links") {
  std::vector<std::uint16_t> links(3000);
  for (std::size_t at = 0; at < links.size(); ++at)
    links[at] = static_cast<std::uint16_t>(at * 7 / 11);
  write("links", {reinterpret_cast<const char*>(links.data()), 2 * links.size()});
  const auto link = cg::host_file<std::uint16_t>("link", at("links"));
  const auto pair = cg::host_file<std::array<std::uint16_t, 2>>("pair", at("links"));
  const auto body = [&](auto x, auto y) {
    using Whole = cg::Like<std::remove_cvref_t<decltype(x[0])>, int>;
    const auto [first, second] = pair(2 * static_cast<Whole>(x[0]));
    y[0] = second + cg::while_loop([](auto at) { return at > 5; },
                                   [&](auto at) { return link(2 * at); }, first);
  };
  const cg::Function f = interpret(trace_one(body));
  std::vector<double> x = test::counting(2999);
  std::ranges::reverse(std::span(x).first(1500));
  test::check_same(results_of(f, x), test::run_plainly(body, x, 1, 1));

  test::check_error([&] { results_of(f, {2999}); },
                    {"cannot read", "links", "4 bytes at offset 5998 are not among the 6000"});
  test::check_error([&] { results_of(f, {-1}); }, {"at offset -2"});
  test::check_error([&] { cg::host_file<float>("none", at("none")); }, {"none", "No such file"});
}

TEST_CASE_FIXTURE(Folder, "a saved graph has a function's name, which compile binds") {
  const auto body = [&](auto x, auto y) { y[0] = twice(x[0]) + 1; };
  cg::save(trace_one(body), at("g.cgraph"));
  const auto thrice = cg::host_function<double(double)>("twice", [](double x) { return 3 * x; });
  for (const cg::Graph& graph :
       {cg::load(at("g.cgraph")), cg::load(STORED_FILES "/version_3_host_call.cgraph")}) {
    CHECK(graph.host_functions() == std::vector{twice.signature()});
    CHECK(results_of(interpret(graph, {thrice}), {2}) == std::vector<double>{7});
  }

  const cg::Graph loaded = cg::load(at("g.cgraph"));
  test::check_error([&] { interpret(loaded); },
                    {"twice(float64) -> float64", "Options::host_functions"});
  const auto narrow = cg::host_function<float(double)>("twice", [](double) { return 0.0F; });
  test::check_error([&] { interpret(loaded, {narrow}); },
                    {"but was given twice(float64) -> float32"});
  test::check_error([&] { interpret(loaded, {twice, thrice}); }, {"are named 'twice'"});
  test::check_error(
      [&] {
        cg::save(trace_one([&](auto x, auto y) { y[0] = twice(thrice(x[0])); }), at("g.cgraph"));
      },
      {"two host functions are named 'twice'"});
  test::check_error([&] { cg::save(loaded, at("g.dot")); }, {"no place for a call of the host"});
  test::check_error([&] { cg::save(cg::lower(loaded), at("p.cgraph")); }, {"save its graph"});
  test::check_error([&] { cg::generalize([&](int) { return trace_one(body); }); },
                    {"a family cannot call the host"});
  CHECK(cg::inspect(cg::lower(loaded)).host_functions == loaded.host_functions());
}

TEST_CASE("auto and the advisor weigh a program that calls the host") {
  const cg::Graph graph = trace_one([](auto x, auto y) { y[0] = sqrt(twice(x[0])); });
  CHECK(results_of(cg::compile(graph), {2, 8}) == std::vector<double>{2, 4});
  CHECK(cg::advise(graph).whole.devices.front().resident.seconds > 0);
}

TEST_CASE("a skeleton whose function calls the host runs there, and says so") {
  std::size_t requests = 0;
  const auto count =
      cg::host_function<double(double)>("count", [&](double x) { return ++requests, x; });
  const cg::MapReduce total([&](auto x) { return twice(count(x)); }, std::plus{},
                            {.backend = "interpreter"});
  const std::vector<double> x = test::counting(1000);
  total(x);
  requests = 0;
  CHECK(total(x) == 999'000);
  CHECK(requests == 1000);
  CHECK(total.report().host_instances == 1000);
  CHECK(test::contains(total.report().notes.back(), "cannot call the host"));
}

TEST_SUITE_END();
