// A skeleton's call, from its arguments to where it runs.
#include <fmt/format.h>

#include "skeletons/skeleton_state.hpp"

namespace codegraph::detail {

SkeletonState::SkeletonState(Options with_options)
    : options(std::move(with_options)), router(std::make_shared<Router>(options.backend)) {
  check(options.tiles);
  if (options.inputs == Inputs::packed) throw Error("a skeleton cannot have packed inputs");
}

void SkeletonState::call(const SkeletonCall& given) {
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

void SkeletonState::answer_nothing(const CheckedCall& call) {
  if (!call.combines() || is_scan(call.form.combining)) return;
  PlacedArrays placed(SkeletonArrays(call.call), usages_of(call), nullptr, false);
  fill_with_initial(call, placed.arrays());
  placed.finish();
}

SkeletonState::Kind& SkeletonState::kind_of(const CheckedCall& call) {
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

const PlannedProgram& SkeletonState::planned(const SkeletonJob& job) {
  Kind& kind = job.kind;
  if (const PlannedProgram* known = kind.planned.load(std::memory_order_acquire)) return *known;
  const std::scoped_lock lock(mutex_);
  if (kind.planned == nullptr) {
    const Program traced(
        trace(std::string(automatic_order.front()), job.call, job.given).build(kind.form).program);
    kind.planned = &planned_.emplace_back(traced, traced, options);
  }
  return *kind.planned;
}

void SkeletonState::run_on(const Choice& choice, const SkeletonJob& job) {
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

void SkeletonState::run_in_pieces(const Choice& choice, const SkeletonJob& job, Tally& tally) {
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
