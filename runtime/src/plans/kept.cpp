#include "plans/kept.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <set>

#include <codegraph/cache.hpp>
#include <codegraph/error.hpp>
#include <codegraph/ir/checksum.hpp>

#include "cpu/host_cpu.hpp"
#include "kernel_cache.hpp"
#include "system/files.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

namespace fs = std::filesystem;

/// Homes are often shared among machines. This tells them apart without starting any driver.
std::string machine_identity() {
  std::multiset<std::string> models;
  std::error_code error;
  for (fs::directory_iterator next("/proc/driver/nvidia/gpus", error); !error && next != end(next);
       next.increment(error)) {
    const std::string information = read_file(next->path() / "information").value_or("");
    models.insert(information.substr(0, information.find('\n')));
  }
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return fmt::format("{}\n{} threads\n{}\n{}", host_cpu().identity, available_threads(),
                     fmt::join(models, "\n"), visible != nullptr ? visible : "all");
}

std::optional<fs::path> plans_directory() {
  const std::optional<fs::path> cache = find_cache_directory();
  return cache ? std::optional(*cache / "plans") : std::nullopt;
}

std::string plan_name(std::string_view key, PlanScope scope) {
  std::error_code unknown;
  const std::string executable =
      scope == PlanScope::anywhere ? "" : fs::read_symlink("/proc/self/exe", unknown).string();
  return fmt::format("{:016x}.json", checksum(fmt::format("{}\n{}\n{}\n{}", machine_identity(), key,
                                                          static_cast<int>(scope), executable)));
}

}  // namespace

std::optional<fs::path> kept_profile_path() {
  const std::optional<fs::path> cache = find_cache_directory();
  if (!cache) return std::nullopt;
  return *cache / fmt::format("{:016x}.profile.json", checksum(machine_identity()));
}

std::string program_key(const ProgramData& program, Math math) {
  std::string key = fmt::format("{} {:x}", static_cast<int>(math), checksum(to_string(program)));
  for (const Buffer& buffer : program.buffers) {
    if (!buffer.contents) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(buffer.contents->data()),
                                 buffer.contents->size());
    key += fmt::format(" {:x}", checksum(bytes));
  }
  return key;
}

bool are_plans_kept() {
  std::error_code unknown;
  return fs::exists(plans_directory().value_or(""), unknown);
}

std::optional<Plan> find_kept_plan(std::string_view key, PlanScope scope) {
  const std::optional<fs::path> directory = plans_directory();
  if (!directory) return std::nullopt;
  const fs::path path = *directory / plan_name(key, scope);
  std::error_code unknown;
  return fs::exists(path, unknown) ? std::optional(Plan::load(path)) : std::nullopt;
}

fs::path keep_plan(std::string_view key, PlanScope scope, const Plan& plan) {
  const std::optional<fs::path> directory = plans_directory();
  if (!directory) throw Error("there is no cache");
  std::error_code shows_in_saving;
  fs::create_directory(*directory, shows_in_saving);
  fs::path path = *directory / plan_name(key, scope);
  plan.save(path);
  return path;
}

}  // namespace codegraph::detail

namespace codegraph {

std::size_t forget_measurements() {
  namespace fs = std::filesystem;
  std::size_t removed = 0;
  const auto remove = [&](const fs::path& path) {
    std::error_code error;
    const bool is_directory = fs::is_directory(path, error);
    const std::uintmax_t count = fs::remove_all(path, error);
    if (error) throw Error(fmt::format("cannot remove '{}': {}", path.string(), error.message()));
    removed += count - (is_directory ? 1 : 0);
  };
  if (const std::optional<fs::path> plans = detail::plans_directory()) remove(*plans);
  if (const std::optional<fs::path> profile = detail::kept_profile_path()) remove(*profile);
  return removed;
}

}  // namespace codegraph
