#include "branching_work.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include <fmt/format.h>

#include "workloads/branching.hpp"

namespace bench {
namespace {

/// `workloads::interpolate`, with the edits that the report suggests.
template <class T>
T interpolate_with_gather(std::span<const T> table, T x) {
  const T position = x * (table_size - 1);
  const auto cell = static_cast<cg::Like<T, int>>(position);
  const T left = cg::gather(table, cell);
  return left + (position - cell) * (cg::gather(table, cell + 1) - left);
}

}  // namespace

BranchingProblem::BranchingProblem(Branching of_work, std::size_t instances)
    : work(of_work), count(instances), table(random_values<double>(table_size)) {
  const auto at = static_cast<std::size_t>(work);
  inputs = std::array{3U, 2U, 2U, 1U}[at];
  outputs = work == Branching::quadratic_roots ? 2 : 1;
  draw();
}

void BranchingProblem::draw() {
  using Range = std::array<double, 2>;
  const std::array<std::vector<Range>, 4> ranges{{{{-2, 2}, {-2, 2}, {-2, 2}},
                                                  {{0, 2 * std::numbers::pi}, {0, 0.9}},
                                                  {{-2, 1}, {-1.5, 1.5}},
                                                  {Range{0, 0.999999}}}};
  in = random_values<double>(count * inputs);
  for (std::size_t at = 0; at < in.size(); ++at) {
    const auto [low, high] = ranges[static_cast<std::size_t>(work)][at % inputs];
    in[at] = low + (high - low) * (in[at] - 0.5) / 1.5;
  }
}

cg::Function BranchingProblem::jit(const cg::Options& options, bool edited) const {
  const auto body = [which = work, edited](auto values, auto x, auto y) {
    if (which == Branching::quadratic_roots) {
      workloads::quadratic_roots(x.data(), y.data());
    } else if (which == Branching::eccentric_anomaly) {
      y[0] = workloads::eccentric_anomaly(x[0], x[1]);
    } else if (which == Branching::escape_time) {
      y[0] = workloads::escape_time(x[0], x[1], escape_limit);
    } else {
      y[0] = edited ? interpolate_with_gather(values, x[0])
                    : workloads::interpolate(values.data(), table_size, x[0]);
    }
  };
  return cg::jit(options, body, cg::param("table", table), cg::in("x", std::span(in).first(inputs)),
                 cg::out("y", std::vector<double>(outputs)));
}

void BranchingProblem::check(const std::string& who, std::span<const double> results) const {
  std::size_t checked = 0;
  std::size_t different = 0;
  std::vector<double> expected(outputs);
  for (std::size_t at = 0; at < count; at += count / 20'000 | 1U, ++checked) {
    serial_solver(work)(table.data(), &in[at * inputs], expected.data(), 1);
    const auto is_close = [](double a, double b) {
      return std::abs(a - b) <= 1e-9 * (1 + std::abs(a));
    };
    different +=
        std::ranges::equal(expected, results.subspan(at * outputs, outputs), is_close) ? 0 : 1;
  }
  if (1000 * different > checked) {
    throw std::runtime_error(fmt::format("{} is wrong in {} of {} instances of {}", who, different,
                                         checked, name_of(work)));
  }
}

}  // namespace bench
