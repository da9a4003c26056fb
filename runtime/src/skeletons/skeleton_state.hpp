#pragma once

#include <list>

#include "branches.hpp"
#include "last_tally.hpp"
#include "plans/router.hpp"
#include "skeletons/piecewise.hpp"
#include "skeletons/placed_arrays.hpp"
#include "skeletons/skeleton_kernels.hpp"
#include "skeletons/traced_functions.hpp"

namespace codegraph::detail {

/// What the copies of a skeleton share: its traced functions, its kernels and its last call.
class SkeletonState {
 public:
  explicit SkeletonState(Options with_options);
  void call(const SkeletonCall& given);
  Report report() const;
  std::string source() const;
  Plan plan() const;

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
  struct CallState {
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

  static void answer_nothing(const CheckedCall& call);

  /// Finding one that is known takes no lock.
  Kind& kind_of(const CheckedCall& call);

  /// The functions as the host would run them stand for those of every back end.
  const PlannedProgram& planned(const SkeletonJob& job);

  /// Where the back end was not the user's choice, another is better than pieces.
  void run_on(const Choice& choice, const SkeletonJob& job);
  void run_in_pieces(const Choice& choice, const SkeletonJob& job, Tally& tally);

  /// Returns how many points ran on the host.
  std::size_t run_whole(const Choice& choice, const SkeletonJob& job);
  void publish(CallState so_far);
  TracedFunctions& trace(const std::string& backend, const CheckedCall& call,
                         const SkeletonArrays& arrays);

  /// Finds or builds the kernels of the latest edition.
  void compile(CallState& so_far, const CheckedCall& call, const SkeletonArrays& arrays,
               bool resumes);

  /// When a fold's guard fails, all that its kernels wrote is wrong.
  static bool uses_drafts(const CallState& so_far, const CheckedCall& call);
  void answer(CallState& so_far, const CheckedCall& call, const SkeletonArrays& arrays,
              const std::optional<DraftOutputs>& drafts);

  /// Runs again for as long as there are new editions, and returns what is left for the host.
  std::vector<Failure> run_and_learn(CallState& so_far, const CheckedCall& call,
                                     const SkeletonArrays& arrays);

  /// Returns whether it has compiled a newer edition.
  bool learn(CallState& so_far, const CheckedCall& call, const SkeletonArrays& arrays,
             std::span<const Failure> failures, bool resumes);
  std::vector<Failure> run(CallState& so_far, const CheckedCall& call, const SkeletonArrays& arrays,
                           std::span<const Failure> only) const;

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
  CallState last_;
};

}  // namespace codegraph::detail
