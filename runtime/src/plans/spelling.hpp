// Plans and times, as people read them.
#pragma once

#include <codegraph/plan.hpp>

namespace codegraph::detail {

/// "openmp, 8 threads".
std::string spell_choice(std::string_view backend, const LaunchOptions& launch);

/// "1 to 3500", or "3501 and up".
std::string spell_sizes(std::size_t first, std::size_t last);

/// Three digits and a prefix: "12.5 us", "3.1 MB".
std::string spell_quantity(double value, std::string_view unit);

}  // namespace codegraph::detail
