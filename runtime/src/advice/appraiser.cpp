#include "advice/appraiser.hpp"

namespace codegraph::detail {
namespace {

std::vector<Appraiser::Crossing> list_crossings(const ProgramData& program, bool is_one_stage) {
  const Extents extents(program, {});
  std::map<BufferId, std::array<double, 2>> used;
  for (const Stage& stage : program.stages) {
    for (const auto& [id, bytes] : extents.touched(stage))
      used[id] = {used[id][0] + bytes[0], used[id][1] + bytes[1]};
  }
  std::vector<Appraiser::Crossing> crossings;
  for (const BufferId id : program.buffers.ids()) {
    const Buffer& buffer = program.buffers[id];
    const bool is_replaced =
        buffer.role == Role::out && buffer.is_overwritten && program.sites.empty();
    if (buffer.role == Role::scalar ||
        (buffer.storage != Storage::argument && buffer.storage != Storage::temporary))
      continue;
    if (is_one_stage) {
      crossings.push_back({buffer, used[id][0] > 0, used[id][1] > 0});
    } else if (buffer.storage == Storage::argument) {
      crossings.push_back({buffer, !is_replaced, buffer.is_written()});
    }
  }
  return crossings;
}

double bytes_of(const Buffer& buffer, std::size_t count) {
  return static_cast<double>(buffer.bytes(1)) * static_cast<double>(buffer.is_shared() ? 1 : count);
}

}  // namespace

Appraiser::Appraiser(const Program& program, const Settings& settings, const ProfileData& profile,
                     bool is_one_stage)
    : forecast_(program, settings),
      profile_(profile),
      crossings_(list_crossings(program.data(), is_one_stage)) {}

std::vector<Advice::OnDevice> Appraiser::appraise(std::size_t count) const {
  std::vector<Advice::OnDevice> all{at(profile_.cpu(), count, 1)};
  all.front().backend = "serial";
  all.front().threads = 0;
  for (const DeviceProfile& device : profile_.devices) {
    if (!device.is_cpu() && !forecast_.suits(device)) continue;
    Advice::OnDevice& one = all.emplace_back(at(device, count));
    if (device.is_cpu()) continue;
    one.break_even_resident = break_even(device, &Advice::OnDevice::resident);
    one.break_even_with_transfers = break_even(device, &Advice::OnDevice::with_transfers);
  }
  return all;
}

Advice::OnDevice Appraiser::at(const DeviceProfile& device, std::size_t count, int threads) const {
  const Prediction prediction = predict(device, forecast_.demand(device.target, {count}),
                                        static_cast<double>(count), threads);
  const Advice::Cost resident{prediction.seconds, prediction.joules};
  Advice::OnDevice one{device.backend, device.description, prediction.threads,
                       resident,       resident,           resident};
  if (device.is_cpu()) return one;

  double copying = 0;
  double bytes = 0;
  for (const auto& [buffer, goes, returns] : crossings_) {
    for (const Curve* direction :
         {goes ? &device.upload : nullptr, returns ? &device.download : nullptr}) {
      if (direction == nullptr) continue;
      copying += copy_seconds(*direction, bytes_of(buffer, count));
      bytes += bytes_of(buffer, count);
    }
  }
  const auto lengthen = [&](Advice::Cost& cost, double seconds) {
    cost.seconds += seconds;
    if (cost.joules && device.energy) *cost.joules += seconds * device.energy->copying_watts;
  };
  lengthen(one.with_transfers, unhidden_seconds(copying, resident.seconds, count, bytes));
  // Each byte crosses once, while the kernels run.
  const double crossing =
      std::min(device.mapped_byte ? bytes * *device.mapped_byte : copying, copying);
  lengthen(one.unified, std::max(device.call + crossing - resident.seconds, 0.0));
  return one;
}

std::optional<bool> Appraiser::wins(const DeviceProfile& device, std::size_t count,
                                    Case cost) const {
  double bytes = 0;
  for (const auto& [buffer, goes, returns] : crossings_)
    bytes += goes || returns ? bytes_of(buffer, count) : 0;
  if (bytes > device.memory_bytes) return std::nullopt;
  return (at(device, count).*cost).seconds < at(profile_.cpu(), count).resident.seconds;
}

std::optional<std::size_t> Appraiser::break_even(const DeviceProfile& device, Case cost) const {
  return find_break_even(most_advised_instances,
                         [&](std::size_t count) { return wins(device, count, cost); });
}

std::optional<std::size_t> find_break_even(
    std::size_t most, const std::function<std::optional<bool>(std::size_t)>& wins) {
  std::size_t losing = 0;
  std::size_t winning = 0;
  for (std::size_t number = 1; number <= most; number *= 2) {
    const std::optional<bool> outcome = wins(number);
    if (!outcome) break;
    if (!*outcome) losing = number;
    if (*outcome && winning <= losing) winning = number;
  }
  if (winning <= losing) return std::nullopt;
  while (winning - losing > std::max<std::size_t>(winning / 100, 1)) {
    const std::size_t middle = losing + (winning - losing) / 2;
    (wins(middle).value_or(false) ? winning : losing) = middle;
  }
  return winning;
}

}  // namespace codegraph::detail
