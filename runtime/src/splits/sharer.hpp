// Divides work among several back ends by how fast each turns out to be.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "backend.hpp"

namespace codegraph::detail {

/// It is for calls of one program, and remembers how those of each size went. Back ends that share
/// cores or memory may be slower together than one is alone, so it tries that too, and then keeps
/// to what was quickest. Any thread may use it.
class Sharer {
 public:
  /// Runs some items on a member. It is called on several threads at once, one for each member.
  using Run = std::function<void(std::size_t member, std::size_t first, std::size_t count)>;

  struct Work {
    std::size_t items = 0;
    std::size_t granule = 1;   ///< Every run starts at a multiple of this.
    bool is_divisible = true;  ///< If not, it all goes to one member, on the caller's thread.
  };

  explicit Sharer(const Backend& split);

  /// Returns how many items each member ran. Once a run throws no more begin, and that is thrown.
  std::vector<std::size_t> share(const Work& work, const Run& run);

 private:
  /// Each member alone, and then all together.
  struct Way {
    int trials = 0;
    double seconds = 0;  ///< For each item.
  };

  struct History {
    std::vector<Way> ways;
    std::vector<double> speeds;  ///< Of each member in company, or 0.
  };

  std::size_t choose(const History& history, bool may_share) const;

  std::size_t members_;
  std::size_t leader_ = 0;  ///< The one that has the caller's thread, and its OpenMP team.
  std::mutex mutex_;
  std::map<std::pair<int, bool>, History> histories_;  ///< By octave, and whether divisible.
};

}  // namespace codegraph::detail
