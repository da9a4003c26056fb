// A sketch: a trace as loop nests. Traces of one body at different sizes have the same sketch but
// for its amounts, so nothing here may depend on a threshold that a size could cross.
#pragma once

#include <codegraph/error.hpp>
#include <codegraph/ir/program_data.hpp>

#include "family/codes.hpp"
#include "family/growing_edges.hpp"

namespace codegraph::detail {

/// What a slot reads or writes. Each takes some *columns* of a point.
struct Source {
  enum class Kind : std::uint8_t {
    argument,    ///< An element, by its index.
    array,       ///< An element of a temporary array, by its version and then its subscripts.
    whole,       ///< A constant that is the whole number in its column.
    reciprocal,  ///< A constant that is 1 over that.
    constant     ///< Any other constant. It has no columns.
  };

  Kind kind;
  Bits which = 0;  ///< The argument, the array, or the bits of the constant.
  std::size_t columns = 0;

  friend bool operator==(const Source&, const Source&) = default;
};

struct Nest;

/// All of a thread or of a trip that is not a number in its point. The point has the columns of
/// each source, and then the start of each nest.
struct Form {
  std::vector<Source> sources;           ///< Of the slots of its `Scope`.
  std::vector<std::vector<Nest>> loops;  ///< Each runs as these nests, one after another.

  std::size_t columns() const;
  bool operator==(const Form& other) const;
};

/// Threads or trips of one form, with their counters' steps as in `PointNest`.
struct Nest {
  Form form;
  std::vector<std::vector<Amount>> steps;

  /// Of its start.
  std::size_t columns() const { return form.columns() + steps.size(); }
  bool operator==(const Nest&) const = default;
};

/// Calls `visit(slot, source)` for each source of a form, those in its loops too.
template <class Visit>
void for_each_source(const Scope& scope, const Form& form, const Visit& visit) {
  for (std::size_t at = 0; at < scope.slots.size(); ++at) visit(scope.slots[at], form.sources[at]);
  for (std::size_t at = 0; at < scope.loops.size(); ++at) {
    for (const Nest& nest : form.loops[at]) for_each_source(scope.loops[at], nest.form, visit);
  }
}

/// Threads that become one kernel.
struct Piece {
  std::size_t code;
  Nest nest;
  std::vector<Amount> start;
  std::vector<Amount> by_turn;  ///< In a repeat: what each trip adds to the start.
};

using SketchedStage = std::vector<Piece>;

/// One run of a stage, or stages that repeat.
struct Stretch {
  std::vector<SketchedStage> stages;
  std::optional<Amount> trips;
};

struct Sketch {
  ProgramData frame;  ///< With the arguments, the tables of `gather` and the sites, but no stages.
  std::vector<Amount> lengths;  ///< Of the arguments.
  std::vector<Code> codes;
  std::vector<Type> arrays;
  std::vector<Stretch> stretches;
};

/// Why some traces are not a family, or not by one method.
class Misfit : public Error {
 public:
  /// How far it got. Of the methods' reasons, the one that got furthest is the most telling.
  enum class Step : std::uint8_t { rolling, nesting, comparing, fitting };

  Misfit(Step at_step, const std::string& reason) : Error(reason), step(at_step) {}

  Step step;
};

/// Where the subscripts of a temporary come from.
enum class Subscripts : std::uint8_t {
  counted,   ///< The counters of the threads that a stage has.
  inherited  ///< The element that it updates, so that a stage may have any part of the array.
};

/// A way to sketch. Any gives a right sketch or none, but they differ in parallelism.
struct Method {
  FamilyCut cut;
  Rolling rolling;
  Subscripts subscripts = Subscripts::counted;
};

/// Throws `Misfit`.
Sketch sketch(const Analysis& analysis, const GrowingEdges& edges, const Method& method);

}  // namespace codegraph::detail
