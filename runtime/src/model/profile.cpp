#include "model/profile_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include <codegraph/ir/text.hpp>

#include "plans/spelling.hpp"
#include "system/documents.hpp"

namespace codegraph {
namespace detail {
namespace {

/// The point at or before `x`, and how far `x` is on the way to the next.
template <class Point, class Place>
std::pair<std::size_t, double> locate(std::span<const Point> points, double x, Place place) {
  const auto next = std::ranges::upper_bound(points, x, {}, place);
  if (next == points.begin()) return {0, 0};
  const auto at = static_cast<std::size_t>(next - points.begin()) - 1;
  if (next == points.end()) return {at, 0};
  const double from = std::invoke(place, points[at]);
  return {at, std::log(x / from) / std::log(std::invoke(place, *next) / from)};
}

}  // namespace

double Curve::at(double x) const {
  if (points.empty()) return 0;
  const auto [before, share] =
      locate(std::span(points), x, [](const auto& point) { return point[0]; });
  const double from = points[before][1];
  if (share == 0) return from;
  const double to = points[before + 1][1];
  return from > 0 && to > 0 ? from * std::pow(to / from, share) : from + share * (to - from);
}

Mix costs_at(std::span<const AtIntensity> levels, double intensity) {
  const auto [before, share] = locate(levels, intensity, &AtIntensity::intensity);
  Mix costs;
  costs.add(levels[before].costs, 1 - share);
  if (share > 0) costs.add(levels[before + 1].costs, share);
  return costs;
}

const DeviceProfile* ProfileData::find(std::string_view backend) const {
  const auto found = std::ranges::find(devices, backend, &DeviceProfile::backend);
  return found != devices.end() ? &*found : nullptr;
}

}  // namespace detail

Profile::Profile(detail::ProfileData data)
    : data_(std::make_shared<detail::ProfileData>(std::move(data))) {}

Profile Profile::load(const std::filesystem::path& path) {
  return detail::blame_file("load the profile", path, [&] {
    return Profile(detail::parse_profile(detail::read_text_document(path)));
  });
}

void Profile::save(const std::filesystem::path& path) const {
  detail::write_document(path, detail::print_profile(*data_));
}

bool Profile::is_measured() const { return data_->is_measured; }

std::vector<std::string> Profile::backends() const {
  std::vector<std::string> names;
  names.reserve(data_->devices.size());
  for (const detail::DeviceProfile& device : data_->devices) names.push_back(device.backend);
  return names;
}

namespace {

std::string describe_threads(const detail::DeviceProfile& cpu) {
  // Threads that take this long to meet have had to wait for a turn on a core.
  constexpr double suspicious_start = 5e-4;
  const double start = cpu.start.at(cpu.cores);
  std::string text = fmt::format("  threads     {}, which are {:.1f} times as fast as one\n",
                                 cpu.cores, cpu.speedup.at(cpu.cores));
  if (start > suspicious_start) {
    text += fmt::format(
        "  warning     they took {} to start, so auto will seldom use them: if the machine was "
        "busy, calibrate again\n",
        detail::spell_quantity(start, "s"));
  }
  return text;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Profile& profile) {
  using detail::spell_quantity;
  using detail::Work;
  constexpr double large = 1e12;
  const auto rate = [](double seconds, std::string_view unit) {
    return seconds > 0 ? spell_quantity(1 / seconds, unit) : "unknown";
  };
  if (!profile.is_measured()) stream << "A guess, since this machine has not been calibrated.\n";
  for (const detail::DeviceProfile& device : profile.data().devices) {
    const detail::Mix costs = device.operations.back().costs;
    const double speedup = device.is_cpu() ? device.speedup.at(device.cores) : 1;
    const detail::Traffic& traffic = device.is_cpu() ? device.traffic_of_all : device.traffic;
    stream << fmt::format("{} ({})\n", device.backend, detail::printable(device.description));
    if (device.is_cpu()) stream << describe_threads(device);
    stream << fmt::format("  arithmetic  {} in float32, {} in float64, unfused\n",
                          rate(costs[Work::arithmetic32] / speedup, "op/s"),
                          rate(costs[Work::arithmetic64] / speedup, "op/s"));
    stream << fmt::format("  memory      {} in a large copy\n",
                          rate((traffic.read.at(large) + traffic.written.at(large)) / 2, "B/s"));
    stream << fmt::format("  latency     {} a call, {} a further launch\n",
                          spell_quantity(device.call, "s"), spell_quantity(device.launch, "s"));
    if (!device.is_cpu()) {
      stream << fmt::format("  transfers   {} to it, {} from it\n",
                            rate(device.upload.at(large), "B/s"),
                            rate(device.download.at(large), "B/s"));
    }
    stream << "  energy      "
           << (device.energy ? fmt::format("{:.0f} W when nearly idle, up to {:.0f} W\n",
                                           device.energy->base_watts, device.energy->most_watts)
                             : "not measured\n");
  }
  return stream;
}

}  // namespace codegraph
