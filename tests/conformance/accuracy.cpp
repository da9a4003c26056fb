// The table of measured errors in docs/numerics.md. With doctest's --success, this shows them.
#include <fstream>
#include <map>
#include <sstream>

#include <codegraph/ir/graph_data.hpp>

#include "support/support.hpp"
#include "support/ulp.hpp"

namespace {

using namespace cg::detail;

/// By function, the errors for `float` and `double` in the column that has this heading.
std::map<std::string, std::array<double, 2>> read_column(const std::string& heading) {
  std::map<std::string, std::array<double, 2>> errors;
  std::ifstream page(NUMERICS_PAGE);
  std::size_t column = 0;
  for (std::string line; std::getline(page, line);) {
    std::vector<std::string> cells;
    std::istringstream row(line);
    for (std::string cell; std::getline(row, cell, '|');) cells.push_back(cell);
    if (line.starts_with("| Function |")) {
      column =
          static_cast<std::size_t>(std::ranges::find(cells, " " + heading + " ") - cells.begin());
    } else if (column > 0 && column < cells.size() && line.starts_with("| `")) {
      auto& [single, twice] = errors[cells[1].substr(2, cells[1].size() - 4)];
      char slash = 0;
      std::istringstream(cells[column]) >> single >> slash >> twice;
    }
  }
  return errors;
}

/// None for an OpenCL device that has not been measured.
std::optional<std::string> heading_for(const cg::Report& report) {
  if (report.backend == "interpreter") return "Host";
  if (report.backend == "cuda") return "CUDA";
  if (report.backend != "opencl") return "CPU";
  if (test::contains(report.device, "NVIDIA")) return "NVIDIA OpenCL";
  return report.device.starts_with("pthread-") || report.device.starts_with("cpu-")
             ? std::optional("PoCL")
             : std::nullopt;
}

/// A quarter each within 1, 10 and 200 of zero, and a quarter of any bits at all.
template <class T>
std::vector<T> spread_operands(std::size_t size) {
  std::mt19937_64 engine(7);
  std::vector<T> operands(size);
  for (std::size_t at = 0; at < size; ++at) {
    const std::size_t quarter = 4 * at / size;
    const double unit = 0x1p-63 * static_cast<double>(static_cast<std::int64_t>(engine()));
    operands[at] = quarter < 3 ? static_cast<T>(unit * std::array{1, 10, 200}[quarter])
                               : from_bits<T>(engine());
  }
  return operands;
}

}  // namespace

TEST_CASE_TEMPLATE("functions are as accurate as the documentation says", T, float, double) {
  constexpr std::size_t count = 20'000;
  std::vector<Operation> functions;
  for (const OpInfo& op : op_table) {
    if (op.ulp > 0) functions.emplace_back(op.op, cg::type_of<T>);
  }
  GraphData graph;
  graph.add_argument({"x", cg::Role::in, cg::type_of<T>, 2});
  graph.add_argument({"y", cg::Role::out, cg::type_of<T>, functions.size()});
  for (std::size_t at = 0; at < functions.size(); ++at) {
    graph.outputs[1][at] = graph.add_node(
        functions[at], {graph.input(0, 0), arity(functions[at]) > 1 ? graph.input(0, 1) : Ref()});
  }
  const std::vector<T> x = spread_operands<T>(2 * count);
  std::vector<T> y(count * functions.size());
  const cg::Function f = test::compile(cg::Graph(graph));
  f.batch(count, x, y);

  const std::optional<std::string> heading = heading_for(f.report());
  auto documented = read_column(heading.value_or("Host"));
  CHECK(documented.size() == functions.size());
  for (std::size_t at = 0; at < functions.size(); ++at) {
    double worst = 0;
    for (std::size_t instance = 0; instance < count; ++instance) {
      worst = std::max(worst, test::ulp_error(functions[at], to_bits(x[2 * instance]),
                                              to_bits(x[2 * instance + 1]),
                                              to_bits(y[instance * functions.size() + at])));
    }
    // Libraries differ a little from one version, and one width of vector, to another.
    const std::string name(info(functions[at].op()).name);
    const double bound = info(functions[at].op()).ulp;
    const double allowed = heading ? std::min(bound, documented[name][sizeof(T) / 8] + 1) : bound;
    CHECK_MESSAGE(worst <= allowed, "ulp of ", name, " on ", std::string(name_of(cg::type_of<T>)),
                  ": ", worst);
  }
}
