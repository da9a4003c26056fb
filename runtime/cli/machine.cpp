// What this machine has: back ends, and compiled kernels.
#include "machine.hpp"

#include <fmt/format.h>

#include <iostream>

#include <codegraph/cache.hpp>
#include <nlohmann/json.hpp>

#include "terminal.hpp"

namespace codegraph::cli {

std::vector<BackendStatus> backends_for(const Request& request) {
  std::vector<BackendStatus> named;
  named.reserve(request.backends.size());
  for (const std::string& name : request.backends) named.push_back({name, true});
  const Activity activity("starting the drivers");
  return named.empty() ? backends() : named;
}

void devices_command(const Request& request) {
  auto list = nlohmann::ordered_json::array();
  std::vector<std::vector<std::string>> rows;
  for (const BackendStatus& one : backends_for(request)) {
    list.push_back({{"name", one.name},
                    {"available", one.available},
                    {"gpu", one.is_gpu},
                    {one.available ? "device" : "reason", one.description}});
    rows.push_back({one.name, one.available ? "available" : "absent", one.description});
  }
  if (request.as_json) {
    print_json(list);
  } else {
    print_table(rows);
  }
}

void cache_info_command(const Request& /*request*/) {
  const CacheStatus status = cache_status();
  const std::string none =
      "none: it needs a home or XDG_CACHE_HOME, and a directory that only you can write";
  print_table({{"directory", status.directory.empty() ? none : status.directory.string()},
               {"entries", fmt::to_string(status.entries)},
               {"bytes", fmt::to_string(status.bytes)},
               {"limit", fmt::to_string(status.limit)}});
}

void cache_clear_command(const Request& request) {
  const CacheStatus status = clear_cache();
  std::cout << fmt::format("removed {}, of {}\n", counted(status.entries, "compiled module"),
                           counted(status.bytes, "byte"));
  if (request.clears_all)
    std::cout << fmt::format("removed {} of plans and profiles\n",
                             counted(forget_measurements(), "file"));
}

}  // namespace codegraph::cli
