#include "model/forecast.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// One that is not round, since a round one would fill every vector.
std::size_t typical_of(std::size_t size) {
  const auto [first, last] = sizes_like(size);
  return first + (last - first + 1) / 3;
}

}  // namespace

Forecast::Forecast(Program program, const Settings& settings)
    : program_(std::move(program)), settings_(settings), length_(length_of(program_.data())) {}

const Forecast::Known& Forecast::work_out(std::uint64_t key, const DeviceProfile& device,
                                          const CallSize& size) const {
  const std::scoped_lock lock(mutex_);
  if (const Known* known = find(key)) return *known;
  std::vector<std::int64_t> sizes(size.sizes.begin(), size.sizes.end());
  for (std::int64_t& one : sizes)
    one = static_cast<std::int64_t>(typical_of(static_cast<std::size_t>(one)));
  const std::size_t count = typical_of(size.count);
  const Prediction prediction =
      predict(device, demand(device.target, {count, sizes}), static_cast<double>(count));

  std::atomic<const Known*>& head = heads_[key >> 59U];
  known_.push_back({key, prediction, head.load(std::memory_order_relaxed)});
  head.store(&known_.back(), std::memory_order_release);
  return known_.back();
}

CallShape Forecast::usual_shape(const CallSize& size, bool on_device) const {
  const Extents extents(program(), size.sizes);
  double bytes = 0;
  for (const BufferId id : program().buffers.ids()) {
    const Buffer& buffer = program().buffers[id];
    if (buffer.storage == Storage::argument)
      bytes += extents.bytes_of(id) * static_cast<double>(buffer.is_shared() ? 1 : size.count);
  }
  const bool is_streamed = size.count != 1 || !size.sizes.empty();
  return {.batched = size.count != 1,
          .is_large_batch = program().uncut && size.count >= large_batch,
          .exceeds_cache = !on_device && is_streamed && bytes > static_cast<double>(cached_bytes)};
}

Demand Forecast::demand(const Target& target, const CallSize& size) const {
  const CallShape shape = usual_shape(size, target.language != Language::cpp);
  if (!size.sizes.empty()) return survey(program(), target, settings_, shape, size.sizes);

  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      surveyed_, [&](const Surveyed& one) { return one.target == &target && one.shape == shape; });
  if (found != surveyed_.end()) return found->demand;
  surveyed_.push_back({&target, shape, survey(program(), target, settings_, shape)});
  return surveyed_.back().demand;
}

}  // namespace codegraph::detail
