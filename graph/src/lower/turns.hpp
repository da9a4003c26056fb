#pragma once

#include <codegraph/ir/id.hpp>

#include "lower/parts.hpp"

namespace codegraph::detail {

/// A kernel's threads in each run of its stage.
struct Turns {
  const Pattern* pattern;
  std::vector<const Part*> parts;  ///< Null in a turn that has none of them.

  /// Whether each turn is the first over again, with every slot moved by one amount. If not, the
  /// threads of all the turns are taken as one list.
  bool is_even = true;
};

/// The stages that have code of their own, and the order in which they run.
struct Timetable {
  IdVector<StageId, std::vector<Turns>> stages;
  std::vector<StageId> order;
};

/// Has stages that are alike share their code: those that repeat evenly, like a stencil's sweeps,
/// and then, where there would still be many, those that only run the same patterns, like the steps
/// of an elimination.
Timetable share_code(const StagedParts& stages);

}  // namespace codegraph::detail
