#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "recorder.hpp"

namespace codegraph::detail {

/// One run of a `parallel_for`'s body on an index that stands for any, from which each iteration is
/// then recorded without the body. Its gathers and scatters wait for the index to be known.
class Prototype {
 public:
  /// Writes an element. `inner` tells apart the iterations of loops inside this one.
  using Write = std::function<void(const Elements&, Position, Traced value, std::size_t inner)>;

  explicit Prototype(Recorder& recorder) : recorder_(recorder) {}

  /// Returns false if the body does what only running each iteration can follow. It leaves the
  /// graph as it was.
  bool trace(const std::function<void(Traced)>& body);

  Traced gather(const Elements& elements, Position position);
  void scatter(const Elements& elements, Position position, Traced value, std::size_t inner);

  /// Whether it may have used, other than through `gather`, an element that it writes.
  bool may_read_its_targets() const;

  /// Each once.
  const std::vector<std::span<Traced>>& targets() const { return targets_; }

  void record(std::int32_t iteration, const Write& write);

 private:
  /// A gather, or a scatter of `value`. It comes before the node `at`, which a gather gives.
  struct Access {
    std::uint32_t at;
    Elements elements;
    Position position;
    const std::vector<Traced>* copy = nullptr;  ///< Of a gather from what may be gone later.
    bool has_own_values = false;                ///< Whether the body computed any of the copy.
    std::optional<Traced> value;
    std::size_t inner = 0;
  };

  struct Node {
    Operation operation;
    Operands operands;
  };

  Traced moved(Traced value) const;
  Traced moved(Ref ref) const;
  Traced read(const Access& access) const;
  Traced compute(const Node& node) const;

  Recorder& recorder_;
  std::uint32_t start_ = recorder_.nodes();
  std::uint32_t outer_id_ = recorder_.id();

  std::vector<Node> nodes_;  ///< The first is the index.
  std::vector<Access> accesses_;
  std::deque<std::vector<Traced>> copies_;
  std::vector<std::span<Traced>> targets_;
  std::vector<Traced> values_;  ///< Of each node, in the iteration being recorded.
};

}  // namespace codegraph::detail
