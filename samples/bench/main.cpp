// bench [--json FILE] [--peers FILE]... [SECTIONS]. The section `mpi` is a program of its own.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <span>
#include <thread>

#include <codegraph/codegraph.hpp>

#include "sections.hpp"

namespace {

struct Request {
  std::string json;
  std::map<std::string, double> peers;
  std::set<std::string> sections;

  bool wants(const std::string& section) const {
    return sections.empty() || sections.contains(section);
  }
};

Request parse(std::span<char* const> words) {
  const std::set<std::string> known{
      "latency",     "tracing",     "scale",         "cpu",           "coupled-cpu",  "gpu",
      "coupled-gpu", "paper",       "branching-cpu", "branching-gpu", "family-cpu",   "family-gpu",
      "files",       "emitted-cpu", "emitted-gpu",   "skeleton-cpu",  "skeleton-gpu", "model",
      "tuning",      "streams",     "host-cpu",      "host-gpu",      "splits",       "mpi"};
  Request request;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string word = words[at];
    const bool has_value = at + 1 < words.size();
    if (word == "--json" && has_value) {
      request.json = words[++at];
    } else if (word == "--peers" && has_value) {
      request.peers.merge(
          nlohmann::json::parse(std::ifstream(words[++at])).get<std::map<std::string, double>>());
    } else if (known.contains(word)) {
      request.sections.insert(word);
    } else {
      throw std::runtime_error(fmt::format("'{}' is not one of: {}", word, fmt::join(known, ", ")));
    }
  }
  return request;
}

/// Returns whether this build has them.
bool measure_gpu_sections([[maybe_unused]] const Request& request,
                          [[maybe_unused]] bench::Results& results) {
#ifdef HAS_CUDA_BASELINES
  if (request.wants("gpu")) bench::measure_gpu(results, request.peers);
  if (request.wants("coupled-gpu")) bench::measure_coupled_gpu(results);
  if (request.wants("branching-gpu")) bench::measure_branching_gpu(results);
  if (request.wants("family-gpu")) bench::measure_family_gpu(results, request.peers);
  if (request.wants("skeleton-gpu")) bench::measure_skeleton_gpu(results);
  if (request.wants("emitted-gpu")) {
    for (const char* target : {"cuda", "opencl"}) bench::measure_emitted(results, target);
  }
  if (request.wants("streams")) bench::measure_streams(results);
  if (request.wants("host-gpu")) bench::measure_host_calls(results, "cuda");
  if (request.wants("paper")) bench::measure_paper(results);
  return true;
#else
  return false;
#endif
}

void run(const Request& request) {
  bench::Results results;
  bool has_cuda = false;
  for (const codegraph::BackendStatus& backend : codegraph::backends()) {
    results.describe(backend.name, (backend.available ? "" : "absent: ") + backend.description);
    has_cuda = has_cuda || (backend.name == "cuda" && backend.available);
  }
  results.describe("threads", std::to_string(std::thread::hardware_concurrency()));

  if (request.wants("latency")) bench::measure_latency(results);
  if (request.wants("tracing")) bench::measure_tracing(results);
  if (request.wants("scale")) bench::measure_scale(results);
  if (request.wants("cpu")) bench::measure_cpu(results);
  if (request.wants("coupled-cpu")) bench::measure_coupled_cpu(results);
  if (request.wants("branching-cpu")) bench::measure_branching_cpu(results);
  if (request.wants("family-cpu")) bench::measure_family_cpu(results);
  if (request.wants("skeleton-cpu")) bench::measure_skeleton_cpu(results);
  if (request.wants("files")) bench::measure_files(results);
  if (request.wants("model") || request.wants("tuning")) {
    const std::filesystem::path beside = std::filesystem::path(request.json).parent_path();
    bench::measure_plans(results, request.wants("tuning"),
                         request.json.empty() ? "" : beside / "profile.json");
  }
  if (request.wants("host-cpu")) bench::measure_host_calls(results, "openmp");
  if (request.wants("splits")) bench::measure_splits(results, has_cuda);
  if (request.wants("emitted-cpu")) bench::measure_emitted(results, "openmp");
  if (!has_cuda || !measure_gpu_sections(request, results))
    fmt::print(
        "\nNot measured: the GPU's sections and paper, which need nvcc and a CUDA device.\n");
  if (!request.json.empty()) results.write_json(request.json);
}

}  // namespace

int main(int argc, char** argv) {
  // Every cache starts cold, the drivers' too.
  std::string cache = (std::filesystem::temp_directory_path() / "codegraph-bench-XXXXXX").string();
  int status = 0;
  try {
    if (mkdtemp(cache.data()) == nullptr) throw std::runtime_error("cannot make " + cache);
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
    setenv("CUDA_CACHE_PATH", cache.c_str(), 1);
    run(parse({argv, static_cast<std::size_t>(argc)}));
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench: {}\n", error.what());
    status = 1;
  }
  std::error_code ignored;
  std::filesystem::remove_all(cache, ignored);
  return status;
}
