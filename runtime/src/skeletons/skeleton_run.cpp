// A skeleton's call on one back end: compiling, running, and learning new paths.
#include <fmt/format.h>

#include <algorithm>

#include <codegraph/ir/errands.hpp>

#include "skeletons/skeleton_state.hpp"

namespace codegraph::detail {

std::size_t SkeletonState::run_whole(const Choice& choice, const SkeletonJob& job) {
  const CheckedCall& call = job.call;
  CallState so_far{&job.kind,     call.call.name, choice.backend->shared_from_this(),
                   choice.launch, call.points(),  call.combines() ? call.terms() : 1};
  std::unique_lock lock(mutex_);
  so_far.functions = &trace(choice.backend->name, call, job.given);
  so_far.has_guards = so_far.functions->has_guards();
  if (call.has_elements()) or_decline([&] { compile(so_far, call, job.given, false); });
  lock.unlock();

  PlacedArrays placed = or_decline<NoRoom>([&] {
    return PlacedArrays(job.given, job.uses, choice.backend->as_device(),
                        so_far.has_guards || !call.has_elements());
  });
  std::optional<DraftOutputs> drafts;
  if (uses_drafts(so_far, call)) or_decline<NoRoom>([&] { drafts.emplace(placed.arrays()); });
  try {
    answer(so_far, call, placed.arrays(), drafts);
  } catch (...) {
    publish(std::move(so_far));
    throw;
  }
  placed.finish();
  const std::size_t host_points = so_far.host_points;
  publish(std::move(so_far));
  return host_points;
}

void SkeletonState::publish(CallState so_far) {
  const std::scoped_lock lock(mutex_);
  if (so_far.backend->as_device() != nullptr && so_far.backend->as_device()->is_borrowed()) {
    so_far.kernels = nullptr;
    so_far.executable = nullptr;
  }
  last_ = std::move(so_far);
}

TracedFunctions& SkeletonState::trace(const std::string& backend, const CheckedCall& call,
                                      const SkeletonArrays& arrays) {
  const auto found = std::ranges::find_if(
      functions_, [&](const TracedFunctions& one) { return one.serves(backend, call); });
  return found != functions_.end() ? *found
                                   : functions_.emplace_back(options, backend, call, arrays);
}

void SkeletonState::compile(CallState& so_far, const CheckedCall& call,
                            const SkeletonArrays& arrays, bool resumes) {
  const Device* device = so_far.backend->as_device();
  Built wanted{so_far.kind, so_far.functions, so_far.functions->edition(),
               uses_drafts(so_far, call), shape_of(arrays, device != nullptr)};
  wanted.shape.resumes = resumes;
  std::erase_if(built_, [&](const Built& one) {
    return one.functions == wanted.functions && one.edition != wanted.edition;
  });
  const Settings settings = settings_for(so_far.launch, settings_of(options));
  const auto found = std::ranges::find_if(built_, [&](const Built& one) {
    return one.kind == wanted.kind && one.functions == wanted.functions &&
           one.uses_drafts == wanted.uses_drafts && one.shape == wanted.shape &&
           one.kernels->settings() == settings;
  });
  const bool is_kept = device == nullptr || !device->is_borrowed();
  so_far.edition = wanted.edition;
  if (found != built_.end() && is_kept) {
    so_far.kernels = found->kernels;
  } else {
    so_far.kernels = wanted.kernels = std::make_shared<SkeletonKernels>(
        so_far.functions->build(wanted.form()), so_far.backend, settings, wanted.shape);
    if (is_kept) built_.push_back(std::move(wanted));
  }
  so_far.executable = so_far.kernels->at(call.sizes);
}

bool SkeletonState::uses_drafts(const CallState& so_far, const CheckedCall& call) {
  return so_far.has_guards && call.combines() && call.form.combining != Combining::all;
}

void SkeletonState::answer(CallState& so_far, const CheckedCall& call, const SkeletonArrays& arrays,
                           const std::optional<DraftOutputs>& drafts) {
  std::vector<Failure> failures;
  if (call.has_elements()) {
    failures = run_and_learn(so_far, call, drafts ? drafts->arrays() : arrays);
    if (drafts && failures.empty()) drafts->commit();
    if (failures.empty()) return;
  } else {
    so_far.note = "the call ran on the host, since one of its arrays is empty";
    for (std::size_t point = 0; !call.combines() && point < call.points(); ++point)
      failures.push_back({point, 0});
  }
  if (call.combines()) {
    so_far.host_points = call.points();
    Errands::run_on_caller([&] {
      const std::scoped_lock lock(mutex_);
      so_far.functions->fold_on_host(call, arrays);
    });
  } else {
    so_far.host_points = failures.size();
    so_far.functions->finish_points(call, arrays, failures,
                                    so_far.backend->threading != Threading::one);
  }
}

std::vector<Failure> SkeletonState::run_and_learn(CallState& so_far, const CheckedCall& call,
                                                  const SkeletonArrays& arrays) {
  std::vector<Failure> failures = or_decline<NoRoom>([&] { return run(so_far, call, arrays, {}); });
  if (!failures.empty()) branches_.add_failures(so_far.kernels->program().sites, failures);
  // Running all again would update an element twice.
  const bool resumes =
      !call.combines() && std::ranges::any_of(call.form.inputs, [](const auto& input) {
        return input.updated_as.has_value();
      });
  while (!failures.empty()) {
    bool has_learned = false;
    Errands::run_on_caller([&] { has_learned = learn(so_far, call, arrays, failures, resumes); });
    if (!has_learned) break;
    failures = run(so_far, call, arrays, resumes ? failures : std::span<const Failure>());
  }
  branches_.set_host_instances(so_far.kernels->program().sites, failures);
  return failures;
}

bool SkeletonState::learn(CallState& so_far, const CheckedCall& call, const SkeletonArrays& arrays,
                          std::span<const Failure> failures, bool resumes) {
  const std::scoped_lock lock(mutex_);
  TracedFunctions& functions = *so_far.functions;
  if (functions.edition() == so_far.edition &&
      !functions.learn(call, arrays, failures, so_far.kernels->program().sites))
    return false;
  try {
    compile(so_far, call, arrays, resumes);
    return true;
  } catch (const Error& error) {
    notes_.push_back(fmt::format("new paths could not be compiled: {}", error.what()));
    return false;
  }
}

std::vector<Failure> SkeletonState::run(CallState& so_far, const CheckedCall& call,
                                        const SkeletonArrays& arrays,
                                        std::span<const Failure> only) const {
  so_far.launch_seconds.assign(options.profile ? so_far.executable->module.launches.size() : 0, 0);
  return so_far.kernels->run(*so_far.executable, call, arrays, only,
                             options.profile ? &so_far.launch_seconds : nullptr, so_far.launch);
}

}  // namespace codegraph::detail
