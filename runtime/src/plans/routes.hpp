#pragma once

#include <deque>

#include <codegraph/plan.hpp>

#include "plans/automatic_choice.hpp"

namespace codegraph::detail {

/// Callers on many threads mostly have nothing new to say, and then share the cache line in peace.
template <class T>
void update(std::atomic<T>& latest, T value) {
  if (latest.load(std::memory_order_relaxed) != value)
    latest.store(value, std::memory_order_release);
}

/// An entry of a plan, with its back end once that has been opened.
class Route {
 public:
  explicit Route(const Plan::Entry& of_entry)
      : entry(of_entry), is_automatic(entry.backend == "auto") {}

  const Plan::Entry& entry;
  const bool is_automatic;

  /// Of one that is not automatic. Throws `Error` if it is absent, or cannot take the options.
  Backend& backend(OpenBackends& backends) const {
    Backend* known = opened_.load(std::memory_order_acquire);
    return known != nullptr ? *known : open(backends);
  }

 private:
  Backend& open(OpenBackends& backends) const;

  mutable std::atomic<Backend*> opened_ = nullptr;
};

/// A plan, ready to be followed. Any thread may use it.
class Routes {
 public:
  explicit Routes(Plan of_plan);

  const Plan plan;

  const std::deque<Route>& all(Data data) const { return all_[static_cast<std::size_t>(data)]; }

  /// As `Plan::at`. Most calls go the way of the last, and need no search.
  const Route& at(std::size_t size, Data data) const {
    const Route* last = last_[static_cast<std::size_t>(data)].load(std::memory_order_acquire);
    const bool serves = last != nullptr && last->entry.first <= size && size <= last->entry.last;
    return serves ? *last : search(size, data);
  }

 private:
  const Route& search(std::size_t size, Data data) const;

  std::array<std::deque<Route>, 2> all_;
  mutable std::array<std::atomic<const Route*>, 2> last_{};
};

}  // namespace codegraph::detail
