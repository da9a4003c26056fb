#include "device/device_marks.hpp"

#include <algorithm>
#include <array>

#include "marks.hpp"

namespace codegraph::detail {
namespace {

/// The low and the high word of an instance, and a site.
using Listed = std::array<std::uint32_t, 3>;

constexpr std::size_t list_bytes = most_listed_failures * sizeof(Listed);

}  // namespace

std::size_t DeviceMarks::bytes_for(std::size_t count) {
  return (1 + count) * sizeof(std::uint32_t) + list_bytes + sizeof(Bits);
}

DeviceMarks::DeviceMarks(const std::shared_ptr<Device>& device, std::size_t count)
    : count_(count), memory_(device, bytes_for(count)), alarm_(device->take_alarm()) {
  device->zero(memory_.handle, memory_.bytes);
  if (!alarm_) return;
  *alarm_ = 0;
  const Bits address = reinterpret_cast<std::uintptr_t>(alarm_.get());
  device->upload({memory_.handle, list_start() + list_bytes}, &address, sizeof address);
}

void DeviceMarks::leave_out_all_but(std::span<const Failure> wanted) {
  LargeArray<std::uint32_t> marks(1 + count_);
  mark_all_but(wanted, marks);
  memory_.device->upload({memory_.handle}, marks.data(), marks.bytes());
}

std::vector<Failure> DeviceMarks::fetch() const {
  Device& device = *memory_.device;
  if (alarm_) {
    device.synchronize();
    if (*alarm_ == 0) return {};
  }
  std::uint32_t listed = 0;
  device.download({memory_.handle}, &listed, sizeof listed);
  if (listed == 0) return {};
  if (listed > most_listed_failures) {
    LargeArray<std::uint32_t> marks(1 + count_);
    device.download({memory_.handle}, marks.data(), marks.bytes());
    return read_failures(marks);
  }

  std::vector<Listed> list(listed);
  device.download({memory_.handle, list_start()}, list.data(), std::span(list).size_bytes());
  std::vector<Failure> failures;
  failures.reserve(list.size());
  for (const auto [low, high, site] : list)
    failures.push_back({std::size_t{high} << 32U | low, site});
  // Several threads of one instance may each have failed it.
  std::ranges::sort(failures, {},
                    [](const Failure& one) { return std::pair(one.instance, one.site); });
  failures.erase(std::ranges::unique(failures, {}, &Failure::instance).begin(), failures.end());
  return failures;
}

}  // namespace codegraph::detail
