#include "calibration/meters.hpp"

#include <atomic>
#include <chrono>
#include <fstream>
#include <thread>

#include <codegraph/profile.hpp>

#include "device/device.hpp"
#include "system/shared_library.hpp"
#include "system/stopwatch.hpp"

namespace codegraph {
namespace detail {
namespace {

Meter find_nvml_meter(const std::string& bus_address) {
  using Card = struct OpaqueCard*;
  int (*start)() = nullptr;
  int (*find_card)(const char*, Card*) = nullptr;
  int (*read_millijoules)(Card, unsigned long long*) = nullptr;
  try {
    const SharedLibrary library(std::array<std::string, 1>{"libnvidia-ml.so.1"},
                                SharedLibrary::Lifetime::permanent);
    library.bind(start, "nvmlInit_v2");
    library.bind(find_card, "nvmlDeviceGetHandleByPciBusId_v2");
    library.bind(read_millijoules, "nvmlDeviceGetTotalEnergyConsumption");
  } catch (const Error&) {
    return {};
  }
  Card card = nullptr;
  if (start() != 0 || find_card(bus_address.c_str(), &card) != 0) return {};
  const Meter meter = [=]() -> std::optional<double> {
    unsigned long long millijoules = 0;
    if (read_millijoules(card, &millijoules) != 0) return std::nullopt;
    return 1e-3 * static_cast<double>(millijoules);
  };
  return meter() ? meter : Meter();
}

template <class Value>
std::optional<Value> read_value(const std::filesystem::path& path) {
  Value value{};
  return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

/// Its counter is in microjoules, and goes round every few minutes.
struct RaplZone {
  std::filesystem::path counter;
  double range;
  double last;
};

struct Reading {
  double seconds;
  double joules;
};

/// Waits until the meter shows something else.
std::optional<Reading> next_step(const Meter& meter, const Stopwatch& clock,
                                 const std::stop_token& stop) {
  constexpr double longest_step = 2;
  const double start = clock.seconds();
  const std::optional<double> before = meter();
  while (before && !stop.stop_requested() && clock.seconds() < start + longest_step) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    const std::optional<double> now = meter();
    if (!now) break;
    if (*now != *before) return Reading{clock.seconds(), *now};
  }
  return std::nullopt;
}

}  // namespace

Meter find_rapl_meter(const std::filesystem::path& zones) {
  std::vector<RaplZone> found;
  std::error_code error;
  for (std::filesystem::directory_iterator next(zones, error); !error && next != end(next);
       next.increment(error)) {
    const std::filesystem::path& zone = next->path();
    const std::string name = read_value<std::string>(zone / "name").value_or("");
    // The other zones are parts of these, or the same again by another route.
    if (!zone.filename().string().starts_with("intel-rapl:") ||
        (!name.starts_with("package") && name != "dram"))
      continue;
    const std::optional<double> range = read_value<double>(zone / "max_energy_range_uj");
    const std::optional<double> now = read_value<double>(zone / "energy_uj");
    if (!range || !now) return {};
    found.push_back({zone / "energy_uj", *range, *now});
  }
  if (found.empty()) return {};
  return [found, total = 0.0]() mutable -> std::optional<double> {
    for (RaplZone& zone : found) {
      const std::optional<double> now = read_value<double>(zone.counter);
      if (!now) return std::nullopt;
      total += *now - zone.last + (*now < zone.last ? zone.range : 0);
      zone.last = *now;
    }
    return 1e-6 * total;
  };
}

Meter find_meter(Backend& backend) {
  const Device* device = backend.as_device();
  if (device == nullptr || !device->is_gpu()) return find_rapl_meter("/sys/class/powercap");
  return device->bus_address().empty() ? Meter() : find_nvml_meter(device->bus_address());
}

/// Reading a meter can take milliseconds, in which the device would be idle. So another thread
/// does.
std::optional<Consumption> measure_consumption(const Meter& meter, double seconds,
                                               const std::function<void()>& work) {
  constexpr std::chrono::milliseconds settling(30);
  work();
  const Stopwatch clock;
  std::optional<double> watts;
  std::atomic<bool> has_ended = false;
  std::jthread reader([&](const std::stop_token& stop) {
    std::this_thread::sleep_for(settling);
    const std::optional<Reading> first = next_step(meter, clock, stop);
    std::this_thread::sleep_for(std::chrono::duration<double>(first ? seconds : 0));
    const std::optional<Reading> last = first ? next_step(meter, clock, stop) : std::nullopt;
    if (first && last) watts = (last->joules - first->joules) / (last->seconds - first->seconds);
    has_ended = true;
  });
  double runs = 0;
  for (; runs == 0 || !has_ended; ++runs) work();
  const double each = clock.seconds() / runs;
  reader.join();
  return watts > 0 ? std::optional(Consumption{watts.value_or(0), each}) : std::nullopt;
}

}  // namespace detail

std::optional<double> measure_energy(std::string_view backend, const std::function<void()>& work) {
  const std::shared_ptr<detail::Backend> opened = detail::open_backend(backend);
  const detail::Meter meter = detail::find_meter(*opened);
  if (!meter) return std::nullopt;
  const std::optional<detail::Consumption> used = detail::measure_consumption(meter, 0.45, [&] {
    work();
    if (detail::Device* device = opened->as_device()) device->synchronize();
  });
  return used ? std::optional(used->joules()) : std::nullopt;
}

}  // namespace codegraph
