#include "plans/whereabouts.hpp"

#include "model/predict.hpp"

namespace codegraph::detail {

Whereabouts::Whereabouts(const Job& job) {
  for (std::size_t at = 0; at < job.arrays.size(); ++at) {
    const Passed& array = job.arrays[at];
    if (array.is_scalar || array.size == 0) continue;
    arrays_.push_back({static_cast<double>(array.size * size_of(array.type)),
                       job.usages[at] < Usage::replaces, job.usages[at] != Usage::reads,
                       array.container != nullptr, is_on_host(array), device_holding(array)});
    if (arrays_.back().is_needed) needed_ += arrays_.back().bytes;
  }
  for (const Array& candidate : arrays_) {
    if (candidate.device == nullptr || candidate.device == holder_) continue;
    double held = 0;
    for (const Array& array : arrays_) {
      if (array.is_needed && array.device == candidate.device &&
          (!array.is_on_host || array.device->is_gpu()))
        held += array.bytes;
    }
    if (held <= held_) continue;
    held_ = held;
    holder_ = candidate.device;
  }
}

double Whereabouts::bytes() const {
  double bytes = 0;
  for (const Array& array : arrays_) bytes += array.bytes;
  return bytes;
}

double Whereabouts::seconds_to_use(const DeviceProfile& device) const {
  double seconds = 0;
  for (const Array& array : arrays_) {
    if (array.is_needed && (holder_ == nullptr || array.device != holder_))
      seconds += copy_seconds(device.upload, array.bytes);
    if (array.is_written && (!array.is_container || data() == Data::on_host))
      seconds += copy_seconds(device.download, array.bytes);
  }
  return seconds;
}

double Whereabouts::seconds_to_leave(const DeviceProfile& holder) const {
  double fetching = 0;
  double returning = 0;
  for (const Array& array : arrays_) {
    if (array.is_needed && !array.is_on_host)
      fetching += copy_seconds(holder.download, array.bytes);
    if (array.is_written && array.is_container)
      returning += copy_seconds(holder.upload, array.bytes);
  }
  return fetching > 0 && data() == Data::on_device ? fetching + returning : fetching;
}

}  // namespace codegraph::detail
