#include "variants.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <codegraph/ir/parallelism.hpp>

#include "automatic.hpp"
#include "containers/residence.hpp"

namespace codegraph::detail {
namespace {

/// Each difference in shape costs a compilation, so this gives only those that the code depends on.
CallShape shape_of(const ProgramData& program, const Call& call, bool on_device) {
  constexpr std::size_t alignment = 16;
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
      shape.aligned = shape.aligned && call.count * size_of(array.type) % alignment == 0;
    }
    if (array.memory != nullptr && array.memory->device->has_addresses()) {
      shape.aligned =
          shape.aligned && reinterpret_cast<std::uintptr_t>(array.memory->handle) % alignment == 0;
    } else if (!array.is_scalar) {
      is_host_aligned =
          is_host_aligned && reinterpret_cast<std::uintptr_t>(array.data) % alignment == 0;
    }
  }
  if (!on_device) {
    shape.exceeds_cache = shape.batched && bytes > cached_bytes;
    shape.aligned = !shape.exceeds_cache || (shape.aligned && is_host_aligned);
  }
  return shape;
}

double cost_of_instance(const ProgramData& program) {
  const IdVector<StageId, std::int64_t> runs = count_runs(program.steps, program.stages.size());
  double cost = 0;
  for (const StageId id : program.stages.ids()) {
    for (const Kernel& kernel : program.stages[id].kernels) {
      if (kernel.per_instance)
        cost += cost_of_thread(kernel) * static_cast<double>(kernel.threads()) *
                static_cast<double>(runs[id]);
    }
  }
  return cost;
}

}  // namespace

Variants::Variants(Program program, Options options, const Variants* earlier,
                   std::optional<Membership> membership)
    : program_(std::move(program)),
      options_(std::move(options)),
      membership_(std::move(membership)) {
  check(options_.tiles);
  const ProgramData& data = program_.data();
  cost_ = cost_of_instance(data);
  if (is_automatic()) parallelism_ = measure_parallelism(data, options_.math == Math::fast).ratio();
  for (const Argument& argument : program_.arguments()) {
    if (!argument.is_shared())
      bytes_ += static_cast<double>(argument.size * size_of(argument.type));
  }
  first_ = earlier != nullptr ? earlier->first_
                              : &keep(is_automatic() ? build_first_that_can(automatic_order, {})
                                                     : build(open_backend(options_.backend), {}));
}

const Variant& Variants::choose(const Call& call, std::unique_ptr<Variant>& transient) const {
  const std::shared_ptr<Backend> holder = device_holding(call);
  const std::shared_ptr<Backend>& backend = holder ? holder : backend_for_host_arrays(call.count);
  const Device* device = backend->as_device();
  const CallShape shape = shape_of(program_.data(), call, device != nullptr);
  if (const Variant* found = find(*backend, shape)) return *found;
  if (device != nullptr && device->is_borrowed()) return *(transient = build(backend, shape));

  const std::scoped_lock lock(building_);
  if (const Variant* found = find(*backend, shape)) return *found;
  if (!is_automatic() || holder) return keep(build(backend, shape));

  std::vector<std::string_view> names{backend->name, first_->backend->name, "interpreter"};
  names.erase(std::ranges::unique(names).begin(), names.end());
  std::unique_ptr<Variant> variant = build_first_that_can(names, shape);
  variant->asked = backend;
  variant->notes.insert(variant->notes.begin(), first_->notes.begin(), first_->notes.end());
  return keep(std::move(variant));
}

const std::shared_ptr<Backend>& Variants::backend_for_host_arrays(std::size_t count) const {
  const auto instances = static_cast<double>(count);
  const bool moves = is_automatic() &&
                     repays_a_gpu(cost_ * instances, bytes_ * instances, parallelism_ * instances);
  return moves && automatic_gpu() ? automatic_gpu() : first_->asked;
}

std::shared_ptr<Backend> Variants::backend_for_containers(const Call& call,
                                                          std::span<const Usage> usages) const {
  if (std::shared_ptr<Backend> holder = device_holding(call)) return holder;
  const std::shared_ptr<Backend> holder =
      is_automatic() ? device_with_most(call.arguments, usages) : nullptr;
  return holder ? holder : backend_for_host_arrays(call.count);
}

const Variant* Variants::find(const Backend& backend, const CallShape& shape) const {
  const Variant* variant = newest_.load(std::memory_order_acquire);
  while (variant != nullptr && (variant->asked.get() != &backend || variant->shape != shape)) {
    variant = variant->next.get();
  }
  return variant;
}

const Variant& Variants::keep(std::unique_ptr<Variant> variant) const {
  variant->next = std::move(owner_);
  owner_ = std::move(variant);
  newest_.store(owner_.get(), std::memory_order_release);
  return *owner_;
}

std::unique_ptr<Variant> Variants::build(const std::shared_ptr<Backend>& backend,
                                         const CallShape& shape) const {
  auto variant = std::make_unique<Variant>(Variant{program_, backend, shape, backend});
  if (std::optional<std::string> note = explain_if_too_long(program_.data(), *backend)) {
    variant->backend = open_interpreter();
    variant->notes.push_back(std::move(*note));
  }
  variant->executable = membership_
                            ? membership_->kernels->at(membership_->sizes, *variant->backend, shape)
                            : variant->backend->build(program_, options_, shape);
  return variant;
}

std::unique_ptr<Variant> Variants::build_first_that_can(std::span<const std::string_view> names,
                                                        const CallShape& shape) const {
  std::vector<std::string> notes;
  for (const std::string_view name : names) {
    try {
      const std::shared_ptr<Backend> backend = open_backend(name);
      // OpenCL on a CPU needs the very tools whose absence brought us here.
      if (backend->as_device() != nullptr && !backend->as_device()->is_gpu()) continue;
      std::unique_ptr<Variant> variant = build(backend, shape);
      variant->notes.insert(variant->notes.begin(), notes.begin(), notes.end());
      return variant;
    } catch (const InternalError&) {
      throw;
    } catch (const Error& error) {
      notes.push_back(fmt::format("skipped {}: {}", name, error.what()));
    }
  }
  throw InternalError("not even the interpreter could run a program");
}

std::shared_ptr<Backend> Variants::device_holding(const Call& call) const {
  std::shared_ptr<Backend> holder;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const DeviceMemory* memory = call.arguments[at].memory;
    if (memory == nullptr || memory->bytes == 0 || memory->device == holder) continue;
    const std::string& name = program_.arguments()[at].name;
    if (holder) {
      throw Error(fmt::format(
          "argument '{}' is on {}, but an earlier one is on another device or in another context",
          name, memory->device->name));
    }
    holder = memory->device;
    if (!is_automatic() && holder->name != first_->asked->name) {
      throw Error(fmt::format("argument '{}' is on {}, but the function was compiled for {}", name,
                              holder->name, first_->asked->name));
    }
  }
  return holder;
}

}  // namespace codegraph::detail
