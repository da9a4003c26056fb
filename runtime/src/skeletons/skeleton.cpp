// A skeleton's call, from its arguments to its results.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <codegraph/ir/errands.hpp>

#include "branches.hpp"
#include "last_tally.hpp"
#include "plans/router.hpp"
#include "report_module.hpp"
#include "skeletons/piecewise.hpp"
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
  explicit SkeletonState(Options with_options)
      : options(std::move(with_options)), router(std::make_shared<Router>(options.backend)) {
    check(options.tiles);
    if (options.inputs == Inputs::packed) throw Error("a skeleton cannot have packed inputs");
  }

  void call(const SkeletonCall& given) {
    if (is_in_a_function()) {
      throw Error(
          fmt::format("{} is called inside a skeleton's function, on arrays whose first "
                      "contents it would keep for ever: pass them as cg::whole(array), or "
                      "pass its result as a number",
                      given.name));
    }
    PeerSession* session = PeerSession::for_skeletons();
    CheckedCall call(given, session != nullptr);
    std::optional<PeerPlace> place;
    if (session != nullptr) place.emplace(find_place(call, *session));
    if (call.points() == 0 && session == nullptr) {
      answer_nothing(call);
      return;
    }
    SkeletonJob job(*this, call, place ? &*place : nullptr);
    const Backend* named = router->named();
    if (job.viewed != nullptr && named != nullptr && !named->includes(job.viewed->name)) {
      throw Error(fmt::format("{}: an argument is on {}, but the skeleton is for {}", given.name,
                              job.viewed->name, named->name));
    }
    if (session == nullptr) {
      router->route(job);
    } else if (call.points() > 0) {
      router->run(job);
    } else {
      const std::shared_ptr<Backend> idle = open_interpreter();
      job.run({idle.get()});
    }
  }

  Report report() const {
    const std::scoped_lock lock(mutex_);
    Report report{.backend = options.backend};
    if (!last_.functions) return report;
    const bool is_shared = !last_.backend->members().empty();
    const Backend& backend =
        last_.kernels && !is_shared ? last_.kernels->backend() : *last_.backend;
    report.backend = backend.name;
    report.device = backend.description;
    report.notes = notes_;
    const Settings settings = settings_for(last_.launch, settings_of(options));
    report.launch = {.block = settings.block, .grid = settings.grid, .tiles = settings.tiles};
    router->add_to(report);
    if (last_.kernels) {
      add_module(report, *last_.executable, 1);
      for (std::string& summary : report.launch_summaries)
        put_sizes(summary, last_.executable->module.sizes);
      report.operations = last_.kernels->program().operations;
      if (const std::optional<std::string>& note = last_.kernels->note())
        report.notes.push_back(*note);
      branches_.add_to(report, last_.kernels->program().sites);
    }
    tally_.add_to(report);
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

  Plan plan() const {
    return router->plan(nullptr).value_or(Plan().add(1, Plan::unbounded, "auto"));
  }

  const Options options;
  const std::shared_ptr<Router> router;

 private:
  /// Calls of one form and signature. Each call finds its kind once, and the rest by that.
  struct Kind {
    const void* signature = nullptr;
    SkeletonForm form;
    Kind* earlier = nullptr;
    std::atomic<const PlannedProgram*> planned = nullptr;
  };

  struct Built {
    const Kind* kind;
    const TracedFunctions* functions;
    std::size_t edition;
    bool uses_drafts;
    CallShape shape;
    std::shared_ptr<SkeletonKernels> kernels;

    SkeletonForm form() const {
      SkeletonForm form = kind->form;
      form.resumes = shape.resumes;
      if (uses_drafts) {
        for (SkeletonForm::Input& input : form.inputs) input.updated_as.reset();
      }
      return form;
    }
  };

  /// What a call has come to so far.
  struct Progress {
    const Kind* kind = nullptr;
    std::string_view name;
    std::shared_ptr<Backend> backend;
    LaunchOptions launch;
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

  class SkeletonJob final : public Job {
   public:
    SkeletonJob(SkeletonState& state, const CheckedCall& of_call,
                const PeerPlace* with_place = nullptr)
        : call(of_call),
          place(with_place),
          kind(state.kind_of(call)),
          given(call.call),
          uses(usages_of(call)),
          state_(state) {
      size = call.points();
      extent.sizes = call.sizes;
      arrays = given.all();
      usages = {uses.data(), uses.size()};
      viewed = device_of_views(call);
    }

    const PlannedProgram& program() override { return state_.planned(*this); }
    void run(const Choice& choice) override { state_.run_on(choice, *this); }

    const CheckedCall& call;
    const PeerPlace* const place;
    Kind& kind;
    const SkeletonArrays given;
    const Usages uses;

   private:
    SkeletonState& state_;
  };

  static void answer_nothing(const CheckedCall& call) {
    if (!call.combines() || is_scan(call.form.combining)) return;
    PlacedArrays placed(SkeletonArrays(call.call), usages_of(call), nullptr, false);
    fill_with_initial(call, placed.arrays());
    placed.finish();
  }

  /// Finding one that is known takes no lock.
  Kind& kind_of(const CheckedCall& call) {
    const auto find = [&] {
      Kind* one = newest_kind_.load(std::memory_order_acquire);
      while (one != nullptr && (one->signature != call.call.signature || one->form != call.form))
        one = one->earlier;
      return one;
    };
    if (Kind* found = find()) return *found;
    const std::scoped_lock lock(mutex_);
    if (Kind* found = find()) return *found;
    Kind& added = kinds_.emplace_back();
    added.signature = call.call.signature;
    added.form = call.form;
    added.earlier = newest_kind_;
    newest_kind_ = &added;
    return added;
  }

  /// The functions as the host would run them stand for those of every back end.
  const PlannedProgram& planned(const SkeletonJob& job) {
    Kind& kind = job.kind;
    if (const PlannedProgram* known = kind.planned.load(std::memory_order_acquire)) return *known;
    const std::scoped_lock lock(mutex_);
    if (kind.planned == nullptr) {
      const Program traced(trace(std::string(automatic_order.front()), job.call, job.given)
                               .build(kind.form)
                               .program);
      kind.planned = &planned_.emplace_back(traced, traced, options);
    }
    return *kind.planned;
  }

  /// Where the back end was not the user's choice, another is better than pieces.
  void run_on(const Choice& choice, const SkeletonJob& job) {
    LastTally::Open tally(tally_);
    if (job.place != nullptr || !choice.backend->members().empty()) {
      run_in_pieces(choice, job, tally);
    } else {
      try {
        run_whole(choice, job);
      } catch (const Declined& declined) {
        if (!declined.is_for_room || !choice.is_users() || job.viewed != nullptr) throw;
        run_in_pieces(choice, job, tally);
      }
    }
  }

  void run_in_pieces(const Choice& choice, const SkeletonJob& job, Tally& tally) {
    if (job.viewed != nullptr)
      throw Error(fmt::format("{}: a call across processes cannot take views", job.call.call.name));
    PlacedArrays placed(job.given, job.uses, nullptr, true);
    const std::span<const std::shared_ptr<Backend>> members = choice.backend->members();
    const Backend& first = members.empty() ? *choice.backend : *members.front();
    std::unique_lock lock(mutex_);
    bool is_divisible = true;
    for (std::size_t at = 0; job.call.points() > 0 && at < members.size(); ++at)
      is_divisible &= !trace(members[at]->name, job.call, placed.arrays()).needs_one_thread();
    Sharer* sharer =
        members.empty()
            ? nullptr
            : &sharers_.try_emplace({&job.kind, choice.backend}, *choice.backend).first->second;
    lock.unlock();

    std::atomic<std::size_t> host_points = 0;
    const auto run_piece = [&](Backend& backend, const CheckedCall& piece) {
      host_points += run_whole({&backend, choice.launch}, SkeletonJob(*this, piece));
    };
    HostCombiner combiner(job.call, placed.arrays(), first.name);
    const auto publish_all = [&] {
      if (job.call.points() == 0) return;
      lock.lock();
      last_.backend = choice.backend->shared_from_this();
      last_.points = job.call.points();
      last_.host_points = host_points;
    };
    try {
      run_piecewise({job.call, placed.arrays(), *choice.backend, sharer, is_divisible, job.place,
                     run_piece, std::ref(combiner)},
                    tally);
    } catch (...) {
      publish_all();
      throw;
    }
    placed.finish();
    publish_all();
  }

  /// Returns how many points ran on the host.
  std::size_t run_whole(const Choice& choice, const SkeletonJob& job) {
    const CheckedCall& call = job.call;
    Progress progress{&job.kind,     call.call.name, choice.backend->shared_from_this(),
                      choice.launch, call.points(),  call.combines() ? call.terms() : 1};
    std::unique_lock lock(mutex_);
    progress.functions = &trace(choice.backend->name, call, job.given);
    progress.has_guards = progress.functions->has_guards();
    if (call.has_elements()) or_decline([&] { compile(progress, call, job.given, false); });
    lock.unlock();

    PlacedArrays placed = or_decline<NoRoom>([&] {
      return PlacedArrays(job.given, job.uses, choice.backend->as_device(),
                          progress.has_guards || !call.has_elements());
    });
    std::optional<DraftOutputs> drafts;
    if (uses_drafts(progress, call)) or_decline<NoRoom>([&] { drafts.emplace(placed.arrays()); });
    try {
      answer(progress, call, placed.arrays(), drafts);
    } catch (...) {
      publish(std::move(progress));
      throw;
    }
    placed.finish();
    const std::size_t host_points = progress.host_points;
    publish(std::move(progress));
    return host_points;
  }

  void publish(Progress progress) {
    const std::scoped_lock lock(mutex_);
    if (progress.backend->as_device() != nullptr && progress.backend->as_device()->is_borrowed()) {
      progress.kernels = nullptr;
      progress.executable = nullptr;
    }
    last_ = std::move(progress);
  }

  TracedFunctions& trace(const std::string& backend, const CheckedCall& call,
                         const SkeletonArrays& arrays) {
    const auto found = std::ranges::find_if(
        functions_, [&](const TracedFunctions& one) { return one.serves(backend, call); });
    return found != functions_.end() ? *found
                                     : functions_.emplace_back(options, backend, call, arrays);
  }

  /// Finds or builds the kernels of the latest edition.
  void compile(Progress& progress, const CheckedCall& call, const SkeletonArrays& arrays,
               bool resumes) {
    const Device* device = progress.backend->as_device();
    Built wanted{progress.kind, progress.functions, progress.functions->edition(),
                 uses_drafts(progress, call), shape_of(arrays, device != nullptr)};
    wanted.shape.resumes = resumes;
    std::erase_if(built_, [&](const Built& one) {
      return one.functions == wanted.functions && one.edition != wanted.edition;
    });
    const Settings settings = settings_for(progress.launch, settings_of(options));
    const auto found = std::ranges::find_if(built_, [&](const Built& one) {
      return one.kind == wanted.kind && one.functions == wanted.functions &&
             one.uses_drafts == wanted.uses_drafts && one.shape == wanted.shape &&
             one.kernels->settings() == settings;
    });
    const bool is_kept = device == nullptr || !device->is_borrowed();
    progress.edition = wanted.edition;
    if (found != built_.end() && is_kept) {
      progress.kernels = found->kernels;
    } else {
      progress.kernels = wanted.kernels = std::make_shared<SkeletonKernels>(
          progress.functions->build(wanted.form()), progress.backend, settings, wanted.shape);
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
      Errands::run_on_caller([&] {
        const std::scoped_lock lock(mutex_);
        progress.functions->fold_on_host(call, arrays);
      });
    } else {
      progress.host_points = failures.size();
      progress.functions->finish_points(call, arrays, failures,
                                        progress.backend->threading != Threading::one);
    }
  }

  /// Runs again for as long as there are new editions, and returns what is left for the host.
  std::vector<Failure> run_and_learn(Progress& progress, const CheckedCall& call,
                                     const SkeletonArrays& arrays) {
    std::vector<Failure> failures =
        or_decline<NoRoom>([&] { return run(progress, call, arrays, {}); });
    if (!failures.empty()) branches_.add_failures(progress.kernels->program().sites, failures);
    // Running all again would update an element twice.
    const bool resumes =
        !call.combines() && std::ranges::any_of(call.form.inputs, [](const auto& input) {
          return input.updated_as.has_value();
        });
    while (!failures.empty()) {
      bool has_learned = false;
      Errands::run_on_caller(
          [&] { has_learned = learn(progress, call, arrays, failures, resumes); });
      if (!has_learned) break;
      failures = run(progress, call, arrays, resumes ? failures : std::span<const Failure>());
    }
    branches_.set_host_instances(progress.kernels->program().sites, failures);
    return failures;
  }

  /// Returns whether it has compiled a newer edition.
  bool learn(Progress& progress, const CheckedCall& call, const SkeletonArrays& arrays,
             std::span<const Failure> failures, bool resumes) {
    const std::scoped_lock lock(mutex_);
    TracedFunctions& functions = *progress.functions;
    if (functions.edition() == progress.edition &&
        !functions.learn(call, arrays, failures, progress.kernels->program().sites))
      return false;
    try {
      compile(progress, call, arrays, resumes);
      return true;
    } catch (const Error& error) {
      notes_.push_back(fmt::format("new paths could not be compiled: {}", error.what()));
      return false;
    }
  }

  std::vector<Failure> run(Progress& progress, const CheckedCall& call,
                           const SkeletonArrays& arrays, std::span<const Failure> only) const {
    progress.launch_seconds.assign(
        options.profile ? progress.executable->module.launches.size() : 0, 0);
    return progress.kernels->run(*progress.executable, call, arrays, only,
                                 options.profile ? &progress.launch_seconds : nullptr,
                                 progress.launch);
  }

  /// It is not held while kernels run, nor by a helper thread while the user's functions do.
  mutable std::recursive_mutex mutex_;
  std::vector<std::string> notes_;
  std::list<TracedFunctions> functions_;
  std::vector<Built> built_;
  std::list<Kind> kinds_;
  std::atomic<Kind*> newest_kind_ = nullptr;
  std::list<PlannedProgram> planned_;
  BranchLog branches_;
  std::map<std::pair<const Kind*, const Backend*>, Sharer> sharers_;
  LastTally tally_;
  Progress last_;
};

Skeleton::Skeleton(const Options& options) : state_(std::make_shared<SkeletonState>(options)) {}

Report Skeleton::report() const { return state_->report(); }

std::string Skeleton::source() const { return state_->source(); }

const Options& Skeleton::options() const { return state_->options; }

void Skeleton::set_plan(const Plan& plan) const { state_->router->set_plan(plan); }

Plan Skeleton::plan() const { return state_->plan(); }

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
