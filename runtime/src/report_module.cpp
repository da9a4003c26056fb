#include "report_module.hpp"

#include <algorithm>

namespace codegraph::detail {

void add_module(Report& report, const Executable& executable, std::size_t count) {
  const Module& module = executable.module;
  report.kernels = module.launches.size();
  report.launches = count_all_runs(module.steps);
  report.source_bytes = module.source.size();
  report.from_cache = executable.from_cache;
  for (const Launch& launch : module.launches) {
    report.threads =
        std::max(report.threads, static_cast<std::size_t>(launch.total_threads(count)));
    report.launch_summaries.push_back(launch.summary);
  }
  for (const Buffer& buffer : module.buffers) {
    if (buffer.storage == Storage::table) report.table_bytes += buffer.bytes(1);
    if (buffer.storage == Storage::temporary) report.temporary_bytes += buffer.bytes(1);
  }
}

}  // namespace codegraph::detail
