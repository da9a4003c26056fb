#include "open_kernels.hpp"

#include <algorithm>

#include <codegraph/family_function.hpp>
#include <codegraph/ir/family_data.hpp>

#include "device/device.hpp"

namespace codegraph {
namespace detail {

OpenKernels::OpenKernels(Family of_family, Options with_options)
    : family(std::move(of_family)),
      options(std::move(with_options)),
      program_(family.data().program) {}

std::unique_ptr<Executable> OpenKernels::at(const Sizes& sizes, Backend& backend,
                                            const Settings& settings, CallShape shape) const {
  const std::shared_ptr<const Executable> open = find_or_build(backend, settings, shape);
  shape.is_wide = !open->module.serves(sizes);
  return (shape.is_wide ? find_or_build(backend, settings, shape) : open)->at(sizes);
}

std::shared_ptr<const Executable> OpenKernels::find_or_build(Backend& backend,
                                                             const Settings& settings,
                                                             const CallShape& shape) const {
  if (backend.as_device() != nullptr && backend.as_device()->is_borrowed())
    return backend.build(program_, settings, shape);
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(built_, [&](const Built& one) {
    return one.backend == backend.name && one.settings == settings && one.shape == shape;
  });
  if (found != built_.end()) return found->executable;
  built_.push_back({backend.name, settings, shape, backend.build(program_, settings, shape)});
  return built_.back().executable;
}

}  // namespace detail

FamilyFunction compile(const Family& family, const Options& options) {
  if (options.inputs == Inputs::packed)
    throw Error("packed inputs need the sizes baked in: compile family.at(sizes)");
  const FamilyFunction function(std::make_shared<detail::OpenKernels>(family, options));
  function.at(family.fitted_on().front());  // So that a named compiler runs, or fails, now.
  return function;
}

}  // namespace codegraph
