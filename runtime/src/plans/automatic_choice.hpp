#pragma once

#include <map>

#include "automatic.hpp"
#include "plans/job.hpp"
#include "plans/open_backends.hpp"

namespace codegraph::detail {

class Whereabouts;

/// What `auto` does with no plan: it weighs the host against the GPUs by the cost model, and leaves
/// out whatever has failed. It measures nothing, so the same call on data in the same places always
/// gets the same answer. Any thread may use it.
class AutomaticChoice {
 public:
  explicit AutomaticChoice(OpenBackends& backends) : backends_(backends) {}

  Choice choose(Job& job);

  /// Where a job goes that a back end has declined.
  Choice instead_of(const Choice& choice, Job& job, const Declined& declined);

  bool has_given_up_on(const Backend& backend) const;

  /// The model's time for a job on a back end, with its copies. Rough for one that it knows nothing
  /// of.
  double seconds_on(Backend& backend, Job& job);

  /// The model's choice if the job is to run on this back end.
  Choice choose_on(Backend& backend, Job& job);

  void note_skipped(std::string_view what, std::string_view why);
  std::vector<std::string> notes() const;

 private:
  const ProfileData& profile() {
    const ProfileData* known = profile_.load(std::memory_order_acquire);
    return known != nullptr ? *known : find_profile();
  }
  Backend& host() {
    Backend* known = host_.load(std::memory_order_acquire);
    return known != nullptr ? *known : find_host();
  }
  const ProfileData& find_profile();
  Backend& find_host();
  Chooser chooser() { return profile().is_measured ? Chooser::model : Chooser::guess; }
  const DeviceProfile& profile_of(Device& device);
  bool is_worth_leaving(Device& holder, Job& job, const Whereabouts& where);
  Device* find_better_gpu(Job& job, const Whereabouts& where, double on_host);
  std::optional<double> seconds_on_gpu(const DeviceProfile& gpu, Job& job,
                                       const Whereabouts& where);
  void give_up_on(std::string_view name, std::string_view why);
  bool has_given_up_on(std::string_view name) const;

  OpenBackends& backends_;
  std::atomic<const ProfileData*> profile_ = nullptr;
  std::atomic<Backend*> host_ = nullptr;  ///< The first of `automatic_order` that works.
  std::atomic<bool> has_given_up_ = false;
  double quickest_gpu_call_ = 0;  ///< With its copies. Set with the profile.

  mutable std::recursive_mutex mutex_;
  std::optional<Profile> owned_profile_;
  std::list<DeviceProfile> guesses_;
  std::set<std::string, std::less<>> failed_;
  std::vector<std::string> notes_;
};

}  // namespace codegraph::detail
