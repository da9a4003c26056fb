#include <codegraph/ir/progress_meter.hpp>

#include <fmt/format.h>

#include <array>
#include <string_view>

namespace codegraph::detail {

void ProgressMeter::enter(Phase phase, std::optional<std::size_t> operations) {
  progress_.phase = phase;
  progress_.operations = operations.value_or(progress_.operations);
  tick();
}

void ProgressMeter::tick() {
  progress_.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (handler_) {
    handler_(progress_);
    return;
  }
  constexpr std::array<std::string_view, 4> phases{"recording", "analysing", "staging",
                                                   "building kernels for"};
  line_.show(fmt::format("{} {:.1f} million operations ({:.0f} s)",
                         phases[static_cast<std::size_t>(progress_.phase)],
                         1e-6 * static_cast<double>(progress_.operations), progress_.seconds));
}

}  // namespace codegraph::detail
