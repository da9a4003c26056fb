#pragma once

#include <codegraph/advise.hpp>

#include "model/forecast.hpp"

namespace codegraph::detail {

inline constexpr std::size_t most_advised_instances = std::size_t{1} << 40U;

/// Predicts one program on every device of a profile.
class Appraiser {
 public:
  /// An array that must go to a device, or come back, or both.
  struct Crossing {
    Buffer buffer;
    bool goes;
    bool returns;
  };

  /// Where the data is.
  using Case = Advice::Cost Advice::OnDevice::*;

  /// With `is_one_stage`, the program is a stage of another, whose other stages are on the host.
  Appraiser(const Program& program, const Settings& settings, const ProfileData& profile,
            bool is_one_stage);

  /// `serial` and `openmp` come first.
  std::vector<Advice::OnDevice> appraise(std::size_t count) const;

  /// Whether a device beats the CPU; or nothing, if the call does not fit in it.
  std::optional<bool> wins(const DeviceProfile& device, std::size_t count, Case cost) const;

 private:
  Advice::OnDevice at(const DeviceProfile& device, std::size_t count, int threads = 0) const;
  std::optional<std::size_t> break_even(const DeviceProfile& device, Case cost) const;

  Forecast forecast_;
  const ProfileData& profile_;
  std::vector<Crossing> crossings_;
};

/// The least number, to a hundredth, from which `wins` holds for as long as it gives anything. It
/// is asked of none above `most`.
std::optional<std::size_t> find_break_even(
    std::size_t most, const std::function<std::optional<bool>(std::size_t)>& wins);

}  // namespace codegraph::detail
