// bench_tracers DIRECTORY: recording, the first result and later calls, beside other tracers.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include <codegraph/codegraph.hpp>

#include "results.hpp"
#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

#ifdef HAS_CPPAD
#include <cppad/cppad.hpp>
#endif
#ifdef HAS_CASADI
#include <casadi/casadi.hpp>
#endif

namespace bench {
namespace {

namespace cg = codegraph;
using Doubles = std::vector<double>;

/// A matrix product of some side, or else a Lorenz trajectory.
struct Body {
  int side = 0;

  std::size_t outputs() const { return side > 0 ? side * side : 3; }
  std::size_t inputs() const { return side > 0 ? 2 * outputs() : 3; }

  template <class T>
  void operator()(const T* x, T* y) const {
    if (side > 0) return workloads::matmul(x, x + outputs(), y, side);
    std::copy_n(x, 3, y);
    workloads::lorenz(y, T(1e-3), 1000);
  }
};

using Callable = std::function<void(const Doubles& x, Doubles& y)>;

/// Makes what was recorded ready to call.
using Finish = std::function<Callable()>;

struct Tracer {
  std::string name;
  std::function<Finish(const Body&, const Doubles&)> record;
  std::size_t most_operations = SIZE_MAX;  ///< Past them, it would take many minutes.
};

cg::Graph trace(const Body& body, const Doubles& x) {
  return cg::trace([&](auto in, auto out) { body(in.data(), out.data()); }, cg::in("x", x),
                   cg::out("y", Doubles(body.outputs())));
}

Tracer ours(const std::string& backend) {
  return {"codegraph, " + backend, [=](const Body& body, const Doubles& x) -> Finish {
            return [=, graph = trace(body, x)]() -> Callable {
              cg::clear_cache();
              return cg::compile(graph, {.backend = backend});
            };
          }};
}

#ifdef HAS_CPPAD
Finish record_with_cppad(const Body& body, const Doubles& example) {
  std::vector<CppAD::AD<double>> x(example.begin(), example.end());
  std::vector<CppAD::AD<double>> y(body.outputs());
  CppAD::Independent(x);
  body(x.data(), y.data());
  const auto tape = std::make_shared<CppAD::ADFun<double>>();
  tape->Dependent(x, y);
  return [tape]() -> Callable {
    return [tape](const Doubles& in, Doubles& out) { out = tape->Forward(0, in); };
  };
}
#endif

#ifdef HAS_CASADI
Tracer by_casadi(bool compiles) {
  const auto record = [compiles](const Body& body, const Doubles& example) -> Finish {
    const casadi::SX x = casadi::SX::sym("x", std::ssize(example));
    casadi::SX y = casadi::SX::zeros(static_cast<casadi_int>(body.outputs()));
    body(x.ptr(), y.ptr());
    return [=]() -> Callable {
      const casadi::Dict options{{"jit", compiles},
                                 {"compiler", "shell"},
                                 {"jit_options", casadi::Dict{{"flags", "-O1"}}}};
      const casadi::Function f("f", {x}, {y}, options);
      return [f, work = Doubles(f.sz_w())](const Doubles& in, Doubles& out) mutable {
        std::array<const double*, 1> inputs{in.data()};
        std::array<double*, 1> outputs{out.data()};
        f(inputs.data(), outputs.data(), nullptr, work.data(), 0);
      };
    };
  };
  return {compiles ? "CasADi, compiled at -O1" : "CasADi, interpreted", record,
          compiles ? 150'000 : SIZE_MAX};
}
#endif

std::vector<Tracer> tracers() {
  std::vector all{ours("serial"), ours("interpreter")};
#ifdef HAS_CPPAD
  all.push_back({"CppAD, interpreted", record_with_cppad});
#else
  fmt::print("Not measured: CppAD, which CMake did not find.\n");
#endif
#ifdef HAS_CASADI
  all.insert(all.end(), {by_casadi(false), by_casadi(true)});
#else
  fmt::print("Not measured: CasADi, which CMake did not find.\n");
#endif
  return all;
}

void measure(Results& results, const Tracer& tracer, const Body& body) {
  Doubles x(body.inputs());
  for (std::size_t at = 0; at < x.size(); ++at) x[at] = 1.5 + std::sin(at);
  Doubles expected(body.outputs());
  body(x.data(), expected.data());
  const std::size_t operations = trace(body, x).operations();
  if (operations > tracer.most_operations) return;

  Doubles recording;
  Doubles first;
  double later = 0;
  for (double spent = 0; spent < 5 && first.size() < 5; spent += first.back()) {
    Finish finish;
    Callable f;
    Doubles y(expected.size());
    recording.push_back(seconds([&] { finish = tracer.record(body, x); }));
    first.push_back(recording.back() + seconds([&] { (f = finish())(x, y); }));
    if (!std::ranges::equal(y, expected, [](double a, double b) { return std::abs(a - b) < 1e-9; }))
      throw std::runtime_error(tracer.name + " is wrong");
    later = race({[&] { f(x, y); }}, 9)[0];
  }
  results.add(tracer.name + ": recording, an operation",
              1e9 * median(recording) / static_cast<double>(operations), "ns");
  results.add_time(tracer.name + ": trace to first result", median(first));
  results.add_time(tracer.name + ": a later call", later);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("name a directory to work in");
  std::filesystem::current_path(argv[1]);
  setenv("XDG_CACHE_HOME", std::filesystem::current_path().c_str(), 1);
  bench::Results results;
  const std::vector<bench::Tracer> tracers = bench::tracers();
  for (const int side : {0, 32, 128}) {
    results.begin(side > 0 ? fmt::format("matmul {}, float64", side) : "lorenz, 1,000 steps");
    for (const bench::Tracer& tracer : tracers) bench::measure(results, tracer, {side});
  }
  results.write_json("bench_tracers.json");
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_tracers: {}\n", error.what());
  return 1;
}
