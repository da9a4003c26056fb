// A skeleton's call, from its arguments to its results.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "automatic.hpp"
#include "branches.hpp"
#include "report_module.hpp"
#include "skeletons/placed_arrays.hpp"
#include "skeletons/skeleton_kernels.hpp"
#include "skeletons/traced_functions.hpp"

namespace codegraph::detail {
namespace {

/// Puts their numbers in place of the names of sizes.
void put_sizes(std::string& text, std::span<const std::int64_t> sizes) {
  for (std::size_t which = sizes.size(); which-- > 0;) {
    const std::string name = size_name(which);
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at))
      text.replace(at, name.size(), fmt::to_string(sizes[which]));
  }
}

}  // namespace

class SkeletonState {
 public:
  explicit SkeletonState(Options with_options) : options(std::move(with_options)) {
    check(options.tiles);
    if (options.inputs == Inputs::packed) throw Error("a skeleton cannot have packed inputs");
    if (!is_automatic()) host_backend_ = open_backend(options.backend);
  }

  void call(const SkeletonCall& given) {
    if (is_in_a_function()) {
      throw Error(
          fmt::format("{} is called inside a skeleton's function, on arrays whose first "
                      "contents it would keep for ever: pass them as cg::whole(array), or "
                      "pass its result as a number",
                      given.name));
    }
    const CheckedCall call(given);
    if (call.points() == 0) {
      answer_nothing(call);
      return;
    }
    // Each back end that `auto` finds wanting is left out of the next choice.
    for (std::shared_ptr<Backend> backend = choose_backend(call); backend;)
      backend = try_on(backend, call);
  }

  Report report() const {
    const std::scoped_lock lock(mutex_);
    Report report{.backend = options.backend};
    if (!last_.functions) return report;
    const Backend& backend = last_.kernels ? last_.kernels->backend() : *last_.backend;
    report.backend = backend.name;
    report.device = backend.description;
    report.notes = notes_;
    if (last_.kernels) {
      add_module(report, *last_.executable, 1);
      for (std::string& summary : report.launch_summaries)
        put_sizes(summary, last_.executable->module.sizes);
      report.operations = last_.kernels->program().operations;
      if (const std::optional<std::string>& note = last_.kernels->note())
        report.notes.push_back(*note);
      branches_.add_to(report, last_.kernels->program().sites);
    }
    report.stages = 1;
    report.work = report.operations * last_.points;
    report.critical_path = report.operations * std::bit_width(last_.terms);
    report.parallelism =
        static_cast<double>(last_.points) / static_cast<double>(std::bit_width(last_.terms));
    report.host_instances = last_.host_points;
    report.launch_seconds = last_.launch_seconds;
    if (!last_.note.empty()) report.notes.emplace_back(last_.note);
    last_.functions->add_to(report, last_.name);
    return report;
  }

  std::string source() const {
    const std::scoped_lock lock(mutex_);
    return last_.executable ? last_.executable->module.source : "";
  }

  const Options options;

 private:
  struct Built {
    const TracedFunctions* functions;
    std::size_t edition;
    SkeletonForm form;
    CallShape shape;
    std::shared_ptr<SkeletonKernels> kernels;
  };

  /// What a call has come to so far.
  struct Progress {
    std::string_view name;
    std::shared_ptr<Backend> backend;
    std::size_t points = 0;
    std::size_t terms = 1;  ///< In each total.
    TracedFunctions* functions = nullptr;
    std::size_t edition = 0;
    bool has_guards = false;
    std::shared_ptr<SkeletonKernels> kernels;
    std::shared_ptr<const Executable> executable;
    std::vector<double> launch_seconds;
    std::size_t host_points = 0;
    std::string_view note;
  };

  bool is_automatic() const { return options.backend == "auto"; }

  static void answer_nothing(const CheckedCall& call) {
    if (!call.combines() || is_scan(call.form.combining)) return;
    PlacedArrays placed(call, nullptr, false);
    fill_with_initial(call, placed.arrays());
    placed.finish();
  }

  std::shared_ptr<Backend> choose_backend(const CheckedCall& call) {
    const std::shared_ptr<Backend> holder = device_of(call, !is_automatic());
    if (holder && !is_automatic() && holder->name != host_backend_->name) {
      throw Error(fmt::format("{}: an argument is on {}, but the skeleton is for {}",
                              call.call.name, holder->name, host_backend_->name));
    }
    return holder ? holder : backend_for_the_host();
  }

  std::shared_ptr<Backend> backend_for_the_host() {
    const std::scoped_lock lock(mutex_);
    while (!host_backend_) {
      const std::string_view name = automatic_order[skipped_++];
      try {
        host_backend_ = open_backend(name);
        // OpenCL on a CPU needs the very tools whose absence brought us here.
        if (const Device* device = host_backend_->as_device(); device && !device->is_gpu())
          host_backend_ = nullptr;
      } catch (const Error& error) {
        notes_.push_back(fmt::format("skipped {}: {}", name, error.what()));
      }
    }
    return host_backend_;
  }

  /// Whether to go elsewhere when a back end cannot compile a call, or has no room for it.
  bool may_skip(const Backend& backend, const CheckedCall& call, const Error& error) const {
    return is_automatic() && !device_of(call, true) && backend.name != automatic_order.back() &&
           dynamic_cast<const InternalError*>(&error) == nullptr;
  }

  std::shared_ptr<Backend> instead_of(const std::shared_ptr<Backend>& backend, const Error& error) {
    const std::scoped_lock lock(mutex_);
    const std::string heading = fmt::format("skipped {}: ", backend->name);
    std::erase_if(notes_, [&](const std::string& note) { return note.starts_with(heading); });
    notes_.push_back(heading + error.what());
    if (backend == host_backend_) host_backend_ = nullptr;
    is_gpu_wanting_ = is_gpu_wanting_ || backend->as_device() != nullptr;
    return backend_for_the_host();
  }

  /// Returns null once the call is answered, or else the back end to try next.
  std::shared_ptr<Backend> try_on(const std::shared_ptr<Backend>& backend,
                                  const CheckedCall& call) {
    Progress progress{call.call.name, backend, call.points(), call.combines() ? call.terms() : 1};
    const SkeletonArrays given(call.call);
    std::unique_lock lock(mutex_);
    progress.functions = &trace(*backend, call, given);
    if (should_move_to_a_gpu(progress, call)) return automatic_gpu();
    progress.has_guards = progress.functions->has_guards();

    try {
      if (call.has_elements()) compile(progress, call, given, false);
    } catch (const Error& error) {
      if (!may_skip(*backend, call, error)) throw;
      return instead_of(backend, error);
    }
    lock.unlock();
    std::optional<PlacedArrays> placed;
    std::optional<DraftOutputs> drafts;
    try {
      placed.emplace(call, backend->as_device(), progress.has_guards || !call.has_elements());
      if (uses_drafts(progress, call)) drafts.emplace(placed->arrays());
    } catch (const Error& error) {
      if (backend->as_device() == nullptr || !may_skip(*backend, call, error)) throw;
      return instead_of(backend, error);
    }
    try {
      answer(progress, call, placed->arrays(), drafts);
    } catch (...) {
      publish(std::move(progress));
      throw;
    }
    placed->finish();
    publish(std::move(progress));
    return nullptr;
  }

  void publish(Progress progress) {
    const std::scoped_lock lock(mutex_);
    if (progress.backend->as_device() != nullptr && progress.backend->as_device()->is_borrowed()) {
      progress.kernels = nullptr;
      progress.executable = nullptr;
    }
    last_ = std::move(progress);
  }

  TracedFunctions& trace(const Backend& backend, const CheckedCall& call,
                         const SkeletonArrays& arrays) {
    const auto found = std::ranges::find_if(
        functions_, [&](const TracedFunctions& one) { return one.serves(backend.name, call); });
    return found != functions_.end() ? *found
                                     : functions_.emplace_back(options, backend.name, call, arrays);
  }

  bool should_move_to_a_gpu(const Progress& progress, const CheckedCall& call) const {
    if (!is_automatic() || is_gpu_wanting_ || progress.backend->as_device() != nullptr)
      return false;
    double bytes = 0;
    for (const auto list : {call.call.outputs, call.call.inputs}) {
      for (const SkeletonArgument& argument : list)
        bytes += static_cast<double>(argument.passed.size * size_of(argument.passed.type));
    }
    const auto points = static_cast<double>(call.points());
    return repays_a_gpu(progress.functions->cost() * points, bytes, points) && automatic_gpu();
  }

  /// Finds or builds the kernels of the latest edition.
  void compile(Progress& progress, const CheckedCall& call, const SkeletonArrays& arrays,
               bool resumes) {
    const Device* device = progress.backend->as_device();
    Built wanted{progress.functions, progress.functions->edition(), call.form,
                 shape_of(arrays, device != nullptr)};
    wanted.form.resumes = wanted.shape.resumes = resumes;
    if (uses_drafts(progress, call)) {
      for (SkeletonForm::Input& input : wanted.form.inputs) input.updated_as.reset();
    }
    std::erase_if(built_, [&](const Built& one) {
      return one.functions == wanted.functions && one.edition != wanted.edition;
    });
    const auto found = std::ranges::find_if(built_, [&](const Built& one) {
      return one.functions == wanted.functions && one.shape == wanted.shape &&
             one.form == wanted.form;
    });
    const bool is_kept = device == nullptr || !device->is_borrowed();
    progress.edition = wanted.edition;
    if (found != built_.end() && is_kept) {
      progress.kernels = found->kernels;
    } else {
      progress.kernels = wanted.kernels = std::make_shared<SkeletonKernels>(
          progress.functions->build(wanted.form), progress.backend, options, wanted.shape);
      if (is_kept) built_.push_back(std::move(wanted));
    }
    progress.executable = progress.kernels->at(call.sizes);
  }

  /// When a fold's guard fails, all that its kernels wrote is wrong.
  static bool uses_drafts(const Progress& progress, const CheckedCall& call) {
    return progress.has_guards && call.combines() && call.form.combining != Combining::all;
  }

  void answer(Progress& progress, const CheckedCall& call, const SkeletonArrays& arrays,
              const std::optional<DraftOutputs>& drafts) {
    std::vector<Failure> failures;
    if (call.has_elements()) {
      failures = run_and_learn(progress, call, drafts ? drafts->arrays() : arrays);
      if (drafts && failures.empty()) drafts->commit();
      if (failures.empty()) return;
    } else {
      progress.note = "the call ran on the host, since one of its arrays is empty";
      for (std::size_t point = 0; !call.combines() && point < call.points(); ++point)
        failures.push_back({point, 0});
    }
    if (call.combines()) {
      progress.host_points = call.points();
      const std::scoped_lock lock(mutex_);
      progress.functions->fold_on_host(call, arrays);
    } else {
      progress.host_points = failures.size();
      progress.functions->finish_points(call, arrays, failures, options.backend != "serial");
    }
  }

  /// Runs again for as long as there are new editions, and returns what is left for the host.
  std::vector<Failure> run_and_learn(Progress& progress, const CheckedCall& call,
                                     const SkeletonArrays& arrays) {
    std::vector<Failure> failures = run(progress, call, arrays, {});
    if (!failures.empty()) branches_.add_failures(progress.kernels->program().sites, failures);
    // Running all again would update an element twice.
    const bool resumes =
        !call.combines() && std::ranges::any_of(call.form.inputs, [](const auto& input) {
          return input.updated_as.has_value();
        });
    while (!failures.empty()) {
      std::unique_lock lock(mutex_);
      TracedFunctions& functions = *progress.functions;
      if (functions.edition() == progress.edition &&
          !functions.learn(call, arrays, failures, progress.kernels->program().sites))
        break;
      try {
        compile(progress, call, arrays, resumes);
      } catch (const Error& error) {
        notes_.push_back(fmt::format("new paths could not be compiled: {}", error.what()));
        break;
      }
      lock.unlock();
      failures = run(progress, call, arrays, resumes ? failures : std::span<const Failure>());
    }
    branches_.set_host_instances(progress.kernels->program().sites, failures);
    return failures;
  }

  std::vector<Failure> run(Progress& progress, const CheckedCall& call,
                           const SkeletonArrays& arrays, std::span<const Failure> only) const {
    progress.launch_seconds.assign(
        options.profile ? progress.executable->module.launches.size() : 0, 0);
    return progress.kernels->run(*progress.executable, call, arrays, only,
                                 options.profile ? &progress.launch_seconds : nullptr);
  }

  /// It is not held while kernels run.
  mutable std::recursive_mutex mutex_;
  std::shared_ptr<Backend>
      host_backend_;         ///< The one named; or for `auto`, that of arrays on the host.
  std::size_t skipped_ = 0;  ///< Of `automatic_order`.
  bool is_gpu_wanting_ = false;
  std::vector<std::string> notes_;
  std::list<TracedFunctions> functions_;
  std::vector<Built> built_;
  BranchLog branches_;
  Progress last_;
};

Skeleton::Skeleton(const Options& options) : state_(std::make_shared<SkeletonState>(options)) {}

Report Skeleton::report() const { return state_->report(); }

std::string Skeleton::source() const { return state_->source(); }

const Options& Skeleton::options() const { return state_->options; }

void Skeleton::run(const SkeletonCall& call) const { state_->call(call); }

Options fuse_options(const Options& first, const Options& second) {
  Options fused = first;
  if (first.backend == "auto") fused.backend = second.backend;
  if (second.backend != "auto" && second.backend != fused.backend) {
    throw Error(fmt::format("a skeleton for {} cannot be fused with one for {}", first.backend,
                            second.backend));
  }
  if (second.math == Math::exact) fused.math = Math::exact;
  return fused;
}

}  // namespace codegraph::detail
