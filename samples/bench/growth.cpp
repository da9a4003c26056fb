// How time and memory grow with each thing that a user may have much of.
#include <fmt/format.h>
#include <fmt/os.h>

#include "peak_memory.hpp"
#include "scratch.hpp"
#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

using Doubles = std::vector<double>;
using Traced = cg::Real<double>;

/// Returns what is to be timed.
using Setup = std::function<Action(int)>;

void compile_for_the_interpreter(const cg::Graph& graph) {
  const cg::Program program = cg::lower(graph);
  if (cg::compile(program, {.backend = "interpreter"}).report().work == 0)
    throw std::runtime_error("nothing was left to do");
}

/// `body` takes the array and the size.
template <class Body>
Setup of_body(int elements_for_each, Body body) {
  return [=](int n) -> Action {
    return [=, x = random_values<double>(2 + static_cast<std::size_t>(n * elements_for_each))] {
      compile_for_the_interpreter(cg::trace([&](auto y) { body(y, n); }, cg::inout("x", x)));
    };
  };
}

/// `line` gives each of so many, between a start and an end.
std::filesystem::path write_lines(const std::string& name, std::string_view start, int count,
                                  const std::function<std::string(int)>& line,
                                  std::string_view end) {
  std::filesystem::path path = scratch(name);
  auto file = fmt::output_file(path.string());
  file.print("{}", start);
  for (int at = 0; at < count; ++at) file.print("{}", line(at));
  file.print("{}", end);
  return path;
}

Setup of_dot(const std::function<std::string(int)>& line) {
  return [=](int n) -> Action {
    return [path = write_lines("growth.dot", "digraph {\n", n, line, "}\n")] {
      compile_for_the_interpreter(cg::load(path));
    };
  };
}

Action graphml_chain(int n) {
  const auto line = [](int at) {
    return fmt::format(
        R"(<node id="n{0}"/><edge source="n{0}" target="n{1}"><data key="d">sqrt</data></edge>)"
        "\n",
        at, at + 1);
  };
  const auto path = write_lines(
      "growth.graphml",
      R"(<graphml><key id="d" for="edge" attr.name="method"/><graph edgedefault="directed">)", n,
      line, fmt::format(R"(<node id="n{}"/></graph></graphml>)", n));
  return [path] { compile_for_the_interpreter(cg::load(path)); };
}

Action csv_rows(int n) {
  const auto path =
      write_lines("growth.csv", "", n, [](int at) { return fmt::format("{}.0,7\n", at); }, "");
  return [path] { cg::load_array(path, {"x", cg::Role::in, cg::Type::int32, 2}); };
}

Action csv_columns(int n) {
  const auto field = [n](int at) {
    return (at < n ? fmt::format("x[{}]", n - 1 - at) : "1.5") + (at % n == n - 1 ? '\n' : ',');
  };
  return [n, path = write_lines("growth.csv", "", 3 * n, field, "")] {
    cg::load_array(path, {"x", cg::Role::in, cg::Type::float64, static_cast<std::size_t>(n)});
  };
}

Action plan_entries(int n) {
  cg::Plan plan;
  for (int size = 1; size <= n; ++size) plan.add(size, size, "serial");
  return [text = plan.to_json()] { cg::Plan::from_json(text); };
}

Action gathers(int n) {
  const auto body = [n](auto x, auto y) {
    for (int at = 0; at < n; ++at) y[at] = cg::gather(x, cg::Int(x[at]));
  };
  return [body, x = random_values<double>(n)] {
    compile_for_the_interpreter(cg::trace(body, cg::in("x", x), cg::out("y", x)));
  };
}

Traced ladder(const Traced& x, int rung) {
  if (rung == 0) return x;
  return cg::branch(x < rung, [&] { return ladder(x, rung - 1); }, [&] { return x * rung; });
}

struct Dimension {
  std::string name;
  int usual;
  Setup setup;
};

std::vector<Dimension> dimensions() {
  return {{"operations in a chain", 1'000'000,
           of_body(0,
                   [](auto x, int n) {
                     for (int at = 0; at < n; ++at) x[0] = x[0] + 1;
                   })},
          {"independent threads", 500'000,
           of_body(1,
                   [](auto x, int n) {
                     for (int at = 0; at < n; ++at) x[at] = x[at] * x[at] + at;
                   })},
          {"sweeps of a stencil", 100,
           of_body(0,
                   [](auto x, int n) {
                     std::vector<Traced> now(2000, x[0]);
                     std::vector<Traced> next = now;
                     for (int at = 0; at < 2000; ++at) now[at] += at;
                     for (int sweep = 0; sweep < n; ++sweep, now.swap(next)) {
                       for (int at = 1; at < 1999; ++at) next[at] = now[at - 1] + now[at + 1];
                     }
                     for (const Traced& one : now) x[1] += one;
                   })},
          {"operations with no structure", 20'000,
           of_body(1,
                   [](auto x, int n) {
                     const Doubles dice = random_values<double>(3 * x.size());
                     const auto any = [&](int at) -> Traced& {
                       return x[static_cast<int>(dice[at] * 1e8) % n];
                     };
                     for (int at = 0; at < 3 * n; at += 3)
                       any(at) =
                           dice[at] < 1 ? any(at + 1) * any(at + 2) : any(at + 1) - any(at + 2);
                   })},
          {"guards", 50'000,
           of_body(1,
                   [](auto x, int n) {
                     for (int at = 0; at < n; ++at)
                       x[0] += x[at + 1] < 1 ? x[at + 1] : 1 / x[at + 1];
                   })},
          {"gathers from an input", 50'000, gathers},
          {"loops that the data ends", 10'000,
           of_body(1,
                   [](auto x, int n) {
                     for (int at = 0; at < n; ++at)
                       x[at] = cg::while_loop([](auto y) { return y > 0.1; },
                                              [](auto y) { return y / 2; }, x[at]);
                   })},
          {"nested branches", 20, of_body(0, [](auto x, int n) { x[0] = ladder(x[0], n); })},
          {"nodes of a DOT file", 50'000,
           of_dot([](int at) { return fmt::format("n{} -> n{} [label=sqrt]\n", at, at + 1); })},
          {"operands of one node", 50'000,
           of_dot([](int at) { return fmt::format("\"x[{0}]\" -> y [label=add arg={0}]\n", at); })},
          {"arguments", 5000,
           of_dot([](int at) { return fmt::format("x{0} -> y{0} [label=neg]\n", at); })},
          {"nodes of a GraphML file", 50'000, graphml_chain},
          {"rows of a CSV file", 500'000, csv_rows},
          {"named columns of a CSV file", 10'000, csv_columns},
          {"entries of a plan", 1000, plan_entries}};
}

}  // namespace

void measure_growth(Results& results) {
  for (const auto& [name, usual, setup] : dimensions()) {
    results.begin(fmt::format("{} {}, and ten times as many", usual, name));
    std::vector<double> times;
    std::vector<double> bytes;
    for (const int size : {usual, 10 * usual}) {
      const Action action = setup(size);
      const PeakMemory memory;
      times.push_back(race({action}, 3)[0]);
      bytes.push_back(std::max(memory.bytes(), 0x1p20));
    }
    results.add_time("time", times[0]);
    results.add("time grows by", times[1] / times[0], "times", {.at_most = 20});
    results.add("memory, at the larger", 1e-6 * bytes[1], "MB");
    results.add("memory grows by", bytes[1] / bytes[0], "times", {.at_most = 20});
  }
}

}  // namespace bench
