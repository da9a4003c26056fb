#include "variants.hpp"

#include "automatic.hpp"
#include "device/device.hpp"

namespace codegraph::detail {
namespace {

/// Each difference in shape costs a compilation, so this gives only those that the code depends on.
CallShape shape_of(const ProgramData& program, const Call& call, bool on_device) {
  CallShape shape{.batched = call.count != 1,
                  .is_large_batch = program.uncut && call.count >= large_batch,
                  .resumes = !call.only.empty()};
  std::size_t bytes = 0;
  bool is_host_aligned = true;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const Passed& array = call.arguments[at];
    bytes += array.size * size_of(array.type);
    if (array.is_planar && shape.batched) {
      shape.planar |= std::uint64_t{1} << at;
      shape.aligned = shape.aligned && call.count * size_of(array.type) % array_alignment == 0;
    }
    if (array.memory != nullptr && array.memory->device->has_addresses()) {
      shape.aligned = shape.aligned && is_aligned(array.memory->handle);
    } else if (!array.is_scalar) {
      is_host_aligned = is_host_aligned && is_aligned(array.data);
    }
  }
  if (!on_device) {
    shape.exceeds_cache = shape.batched && bytes > cached_bytes;
    shape.aligned = !shape.exceeds_cache || (shape.aligned && is_host_aligned);
  }
  return shape;
}

}  // namespace

const Variant& Variants::choose(const Call& call, Backend& backend, const Settings& settings,
                                std::unique_ptr<Variant>& transient) const {
  const Device* device = backend.as_device();
  const CallShape shape = shape_of(program_.data(), call, device != nullptr);
  if (const Variant* found = find(backend, shape, settings)) return *found;
  if (device != nullptr && device->is_borrowed())
    return *(transient = build(backend, shape, settings));

  const std::scoped_lock lock(building_);
  if (const Variant* found = find(backend, shape, settings)) return *found;
  std::unique_ptr<Variant> variant = build(backend, shape, settings);
  variant->next = std::move(owner_);
  owner_ = std::move(variant);
  newest_.store(owner_.get(), std::memory_order_release);
  return *owner_;
}

const Variant* Variants::find(const Backend& backend, const CallShape& shape,
                              const Settings& settings) const {
  const Variant* variant = newest_.load(std::memory_order_acquire);
  while (variant != nullptr && (variant->asked.get() != &backend || variant->shape != shape ||
                                variant->settings != settings)) {
    variant = variant->next.get();
  }
  return variant;
}

std::unique_ptr<Variant> Variants::build(Backend& backend, const CallShape& shape,
                                         const Settings& settings) const {
  auto variant =
      std::make_unique<Variant>(Variant{program_, backend.shared_from_this(), shape, settings});
  variant->note = explain_if_too_long(program_.data(), backend);
  variant->backend = variant->note ? open_interpreter() : variant->asked;
  variant->executable =
      membership_ ? membership_->kernels->at(membership_->sizes, *variant->backend, settings, shape)
                  : build_on(*variant->backend, program_, settings, shape);
  return variant;
}

}  // namespace codegraph::detail
