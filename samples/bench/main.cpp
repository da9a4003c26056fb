// bench [--into DIRECTORY] [--only TEXT] [SECTIONS]. `mpi` and `tracers` are programs of their own.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>

#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

struct Request {
  std::filesystem::path directory;
  std::string only;
  std::set<std::string> sections;
  bool has_cuda = false;

  std::filesystem::path file(const char* name) const {
    return directory.empty() ? "" : directory / name;
  }
  bool wants(const std::string& section) const {
    return sections.empty() || sections.contains(section);
  }
};

struct Section {
  std::string name;
  Action measure;
};

/// In the order that they run.
std::vector<Section> cpu_sections(Results& results, const Request& request) {
  return {{"latency", [&] { measure_latency(results); }},
          {"tracing", [&] { measure_tracing(results); }},
          {"scale", [&] { measure_scale(results); }},
          {"growth", [&] { measure_growth(results); }},
          {"cpu", [&] { measure_contests(results, false, request.file("cpu"), request.only); }},
          {"learning-cpu", [&] { measure_learning(results, "serial"); }},
          {"libraries-cpu", [&] { measure_libraries(results, "serial"); }},
          {"skeleton-cpu", [&] { measure_skeleton_cpu(results); }},
          {"files", [&] { measure_files(results); }},
          {"tuning", [&] { measure_plans(results, true, request.file("profile.json")); }},
          {"model",
           [&] {
             if (!request.wants("tuning"))
               measure_plans(results, false, request.file("profile.json"));
           }},
          {"host-cpu", [&] { measure_host_calls(results, "openmp"); }},
          {"splits", [&] { measure_splits(results, request.has_cuda); }},
          {"emitted-cpu", [&] { measure_emitted(results, "openmp"); }}};
}

std::vector<Section> gpu_sections(Results& results, const Request& request) {
  return {{"gpu", [&] { measure_contests(results, true, request.file("gpu"), request.only); }},
          {"learning-gpu", [&] { measure_learning(results, "cuda"); }},
          {"libraries-gpu", [&] { measure_libraries(results, "cuda"); }},
          {"launches",
           [&] {
             if constexpr (has_cuda_baselines) measure_launches(results);
           }},
          {"skeleton-gpu",
           [&] {
             if constexpr (has_cuda_baselines) measure_skeleton_gpu(results);
           }},
          {"emitted-gpu",
           [&] {
             for (const char* target : {"cuda", "opencl"}) measure_emitted(results, target);
           }},
          {"streams",
           [&] {
             if constexpr (has_cuda_baselines) measure_streams(results);
           }},
          {"host-gpu", [&] { measure_host_calls(results, "cuda"); }},
          {"paper", [&] {
             if constexpr (has_cuda_baselines) measure_paper(results);
           }}};
}

void parse(std::span<char* const> words, const std::set<std::string>& known, Request& request) {
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string word = words[at];
    const bool has_value = at + 1 < words.size();
    if (word == "--into" && has_value) {
      request.directory = words[++at];
    } else if (word == "--only" && has_value) {
      request.only = words[++at];
    } else if (known.contains(word)) {
      request.sections.insert(word);
    } else {
      throw std::runtime_error(fmt::format("'{}' is not one of: {}", word, fmt::join(known, ", ")));
    }
  }
}

void run(std::span<char* const> words) {
  Results results;
  Request request;
  const std::vector<Section> on_cpu = cpu_sections(results, request);
  const std::vector<Section> on_gpu = gpu_sections(results, request);
  std::set<std::string> known{"mpi", "tracers"};
  for (const auto* sections : {&on_cpu, &on_gpu}) {
    for (const Section& section : *sections) known.insert(section.name);
  }
  parse(words, known, request);

  for (const cg::BackendStatus& backend : cg::backends()) {
    results.describe(backend.name, (backend.available ? "" : "absent: ") + backend.description);
    request.has_cuda = request.has_cuda || (backend.name == "cuda" && backend.available);
  }
  results.describe("threads", std::to_string(count_cores()));
  for (const auto* sections : {&on_cpu, &on_gpu}) {
    for (const auto& [name, measure] : *sections) {
      if (!request.wants(name)) continue;
      if (sections == &on_cpu || (request.has_cuda && has_cuda_baselines)) {
        measure();
      } else {
        fmt::print("\nNot measured: {}, which needs nvcc and a CUDA device.\n", name);
      }
      if (!request.directory.empty()) results.write_json(request.file("bench.json"));
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  // Every cache starts cold, the drivers' too.
  std::string cache = (std::filesystem::temp_directory_path() / "codegraph-bench-XXXXXX").string();
  int status = 0;
  try {
    if (mkdtemp(cache.data()) == nullptr) throw std::runtime_error("cannot make " + cache);
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
    setenv("CUDA_CACHE_PATH", cache.c_str(), 1);
    bench::run({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench: {}\n", error.what());
    status = 1;
  }
  std::error_code ignored;
  std::filesystem::remove_all(cache, ignored);
  return status;
}
