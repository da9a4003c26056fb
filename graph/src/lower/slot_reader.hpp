#pragma once

#include "lower/thread_space.hpp"
#include "lower/translate_pattern.hpp"

namespace codegraph::detail {

/// The buffer that holds the temporaries of each type.
using Arenas = std::array<BufferId, type_count>;

/// Turns a kernel's slots into constants and indices. What varies with the turn, the thread or the
/// trip is affine in the counters along which it can be, and comes from a table along the others.
class SlotReader : public Slots {
 public:
  SlotReader(const Analysis& analysis, const ThreadSpace& space, const Arenas& arenas,
             Tables& tables, KernelBuilder& builder);

  std::optional<Nest> plan(const RolledLoop& loop) const override;
  void enter(const RolledLoop& loop, std::span<const CounterId> counters,
             const Nest& nest) override;
  void leave(std::size_t counters) override;
  ValueId constant(std::size_t slot) override;
  Access element(std::size_t slot) override;

 private:
  /// A slot as a sum of terms and, unless there is only one, an entry of a table.
  struct Fit {
    std::vector<Term> terms;
    LargeArray<std::uint32_t> entries;
    Index entry;  ///< Within that table.
  };

  /// Where each thread's entries lie in the tables of a loop whose length varies.
  struct RaggedLayout {
    std::vector<std::uint32_t> trips;  ///< Of each point of the first axis.
    VaryingTrips varying;
    std::vector<std::uint32_t> starts;
    std::uint32_t pitch = 1;  ///< From one trip to the next.
    std::uint32_t size = 0;
  };

  RaggedLayout lay_out(std::size_t loop);
  Fit fit(std::size_t slot);
  Fit fit_box(LargeArray<std::uint32_t> values, std::span<const Direction> axes,
              std::size_t thread_axes, bool only_repeats) const;
  Fit fit_ragged(std::size_t slot, const RaggedLayout& layout);
  std::optional<Fit> fit_rows(std::span<const std::uint32_t> values, const RaggedLayout& layout,
                              bool only_repeats) const;
  std::vector<std::uint32_t> firsts_by_turn(std::size_t slot) const;

  Index index(std::size_t slot);
  void add_to(Index& index, Fit fit);
  ValueId look_up(std::span<const std::uint32_t> by_thread);
  ValueId load_constant(const Fit& fit, Type type);

  const Analysis& analysis_;
  const ThreadSpace& space_;
  const Arenas& arenas_;
  Tables& tables_;
  KernelBuilder& builder_;

  std::map<std::size_t, RaggedLayout> layouts_;  ///< By outermost loop.
  LoopNest nest_;
  std::vector<Direction> loop_axes_;
};

}  // namespace codegraph::detail
