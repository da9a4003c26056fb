// How a fold's terms are shared out. Every piece is a block of `FoldTree`, so no choice here can
// change a result.
#pragma once

#include "schedule.hpp"

namespace codegraph::detail {

/// A fold's program, taken apart.
struct FoldParts {
  explicit FoldParts(const Context& context);

  const Fold& fold;
  const Kernel& terms;
  const Kernel& combine;

  Axis folded;
  std::optional<Axis> kept;     ///< That of the rows.
  std::vector<Access> results;  ///< One for each member.
  std::vector<Type> members;

  /// Whether neighbouring lanes are neighbouring rows, and not neighbouring terms of one.
  bool lanes_are_rows = false;

  /// What one term loads from memory that its neighbours do not.
  std::int64_t loaded_bytes = 0;

  /// The loads that go through an array in the order of the terms, and are worth asking for ahead.
  std::vector<Access> streams;

  Amount rows() const { return kept ? kept->extent : 1; }

  /// Once `add_pieces` has run.
  BufferId pieces() const;

  /// Of a struct of the members, at most.
  std::int64_t term_bytes() const;

  /// How many terms to write out in a row: a power of two, up to `most`.
  int unrolled(int most) const;
};

/// The name of a member of a term.
inline std::string member_name(std::size_t number) { return "m" + std::to_string(number); }

/// What generated code calls an operand of the function that combines; or nothing, for another
/// load.
std::optional<std::string> operand_text(const ProgramData& program, const Load& load);

/// A GPU combines pieces of rows, then pieces of their totals, and so on, a *level* to a launch.
struct GpuFoldPlan {
  enum class Way : std::uint8_t {
    threads,   ///< Each piece has a thread.
    warps,     ///< Or a warp.
    look_back  ///< A scan in one pass: each has a block, which waits for the totals before it.
  };

  Way way = Way::threads;
  int block = 128;
  int rounds = 1;               ///< The runs of four terms that each lane of a warp takes.
  std::int64_t first_span = 1;  ///< The terms in a piece.
  std::int64_t span = 1;        ///< The totals in a piece of a later level.

  int lanes_of_a_piece() const;
};

GpuFoldPlan plan_gpu_fold(const Context& context, const FoldParts& parts);

/// The totals of pieces that a CPU keeps, at most.
inline constexpr std::int64_t most_cpu_pieces = 1 << 16;

/// Adds `Fold::pieces`, whose elements are of 8 bytes.
void add_pieces(ProgramData& program, const Target& target, const Settings& settings,
                const CallShape& shape);

}  // namespace codegraph::detail
