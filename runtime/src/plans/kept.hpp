// What calibration and tuning leave in the cache, for this machine alone.
#pragma once

#include <optional>

#include <codegraph/ir/program_data.hpp>
#include <codegraph/math_mode.hpp>
#include <codegraph/plan.hpp>

namespace codegraph::detail {

/// Where this machine's profile is kept, if there is a cache.
std::optional<std::filesystem::path> kept_profile_path();

/// The same for two programs only if they have the same kernels, tables and arithmetic.
std::string program_key(const ProgramData& program, Math math);

/// The calls that a kept plan is for.
enum class PlanScope : std::uint8_t {
  anywhere,

  /// Those of this executable, with no containers or with some. What suits a sequence of calls need
  /// not suit the same kernels elsewhere.
  own_arrays,
  own_containers
};

/// Without this, there is no need to work out a key.
bool are_plans_kept();

/// Throws `Error` if there is one that cannot be read.
std::optional<Plan> find_kept_plan(std::string_view key, PlanScope scope);

/// Returns its file. Throws `Error` if it cannot be written.
std::filesystem::path keep_plan(std::string_view key, PlanScope scope, const Plan& plan);

}  // namespace codegraph::detail
