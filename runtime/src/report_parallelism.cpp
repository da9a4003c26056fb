#include "report_parallelism.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <codegraph/ir/parallelism.hpp>

namespace codegraph::detail {

void add_parallelism(Report& report, const ProgramData& program, Math math, std::size_t count) {
  const Parallelism found = measure_parallelism(program, math == Math::fast);
  report.stages = found.stages;
  report.work = static_cast<std::size_t>(std::min(found.work, 0x1p63));
  report.critical_path = static_cast<std::size_t>(std::min(found.critical_path, 0x1p63));
  report.parallelism = found.ratio();

  // Past so many at a time, more would find no lanes to run on.
  constexpr double plenty = 65'536;
  constexpr double short_path = 64;
  const auto instances = static_cast<double>(std::max<std::size_t>(count, 1));
  if (found.critical_path < short_path || report.parallelism * instances > plenty) return;
  if (report.parallelism < 2 && count <= 1) {
    report.notes.push_back(
        fmt::format("the trace is serial: {} of its {} operations must run one after another, so "
                    "only a batch of "
                    "instances can use more than one core",
                    std::min(report.critical_path, report.work), report.work));
  }
  const Parallelism reordered = measure_parallelism(program, true);
  if (2 * reordered.critical_path <= found.critical_path) {
    report.notes.push_back(
        fmt::format("Math::exact keeps each chain of +, *, min or max in its serial order. "
                    "Math::fast would make them "
                    "parallel reductions and scans: a critical path of {:.0f} in place of {}, and "
                    "{:.0f} at a time",
                    reordered.critical_path, report.critical_path, reordered.ratio()));
  }
}

}  // namespace codegraph::detail
