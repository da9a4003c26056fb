#include "family/assemble.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <codegraph/ir/rewriter.hpp>

#include "family/build_piece.hpp"
#include "family/updates.hpp"

namespace codegraph::detail {
namespace {

/// A version that is read later than this is as likely to be read at the very end.
constexpr std::int64_t oldest_rotated = 7;

/// Rows start on a cache line, and are an odd number of lines apart, so as to use all a cache's
/// sets.
Amount pitch_for(const Amount& row) {
  constexpr std::int64_t line = elements_of_a_line;
  return row.is_fixed() ? row : quotient(row + (line - 1), 2 * line) * (2 * line) + line;
}

struct ArrayLayout {
  /// For each subscript, the extents that its stores need, less those plainly within another.
  std::vector<std::vector<Amount>> extents;

  /// The most versions that are newer than one that is read; none if there is no such limit.
  std::optional<std::int64_t> oldest = 0;

  std::vector<BufferId> buffers;  ///< Newest first, or else one for all versions.
  std::vector<Amount> strides;

  Index newest{-1};  ///< The version, in the stage that is being built.
};

/// Builds the kernels twice: first to see how the arrays are used, and then with their layouts.
class Assembler {
 public:
  explicit Assembler(const Sketch& sketch)
      : sketch_(sketch), program_(sketch.frame), arrays_(sketch.arrays.size()) {
    for (std::size_t at = 0; at < sketch.lengths.size(); ++at)
      program_.buffers[static_cast<BufferId>(at)].set_length(sketch.lengths[at]);
    buffers_.int32 = program_.buffers.add({{"int32", Role::param, Type::int32}, Storage::integers});
    buffers_.int64 = program_.buffers.add({{"int64", Role::param, Type::int64}, Storage::integers});
  }

  ProgramData run() && {
    buffers_.locate = [&](const ArrayUse& use) { return survey(use); };
    build_stages();
    for (std::size_t at = 0; at < arrays_.size(); ++at) lay_out(at);
    buffers_.locate = [&](const ArrayUse& use) { return locate(use); };
    build_stages();
    return std::move(program_);
  }

 private:
  Index age_of(const ArrayUse& use) const {
    Index age = arrays_[use.array].newest;
    age.add(use.subscripts.front(), -1);
    return age;
  }

  Access survey(const ArrayUse& use) {
    ArrayLayout& array = arrays_[use.array];
    const Index age = age_of(use);
    const std::int64_t number = age.offset.typical();
    if (!age.is_constant() || !age.offset.is_fixed() || number < 0 || number > oldest_rotated)
      array.oldest.reset();
    if (array.oldest) array.oldest = std::max(*array.oldest, number);
    for (std::size_t at = 0; use.is_store && at < use.subscripts.size(); ++at) {
      const Amount extent = use.builder.range_of(use.subscripts[at])[1] + 1;
      if (at == array.extents.size()) array.extents.emplace_back();
      std::vector<Amount>& known = array.extents[at];
      if (std::ranges::any_of(known, [&](const Amount& one) { return is_at_most(extent, one); }))
        continue;
      std::erase_if(known, [&](const Amount& one) { return is_at_most(one, extent); });
      known.push_back(extent);
    }
    // A buffer of its own, so that the builder takes it for no other load.
    return {static_cast<BufferId>(program_.buffers.size() + surveyed_++)};
  }

  void lay_out(std::size_t number) {
    ArrayLayout& array = arrays_[number];
    const std::size_t first = array.oldest ? 1 : 0;
    array.strides.resize(array.extents.size());
    Amount length = 1;
    for (std::size_t at = array.extents.size(); at-- > first;) {
      if (at + 2 == array.extents.size()) length = pitch_for(length);
      array.strides[at] = length;
      // The text of a maximum doubles with each more that it is of.
      const std::vector<Amount>& needed = array.extents[at];
      Amount extent = needed.front();
      for (const Amount& other : needed)
        extent = needed.size() > 2 ? bound_of(extent, other) : larger(extent, other);
      length *= extent;
    }
    for (std::int64_t age = 0; age <= array.oldest.value_or(0); ++age) {
      const std::string name =
          age == 0 ? fmt::format("array{}", number) : fmt::format("array{}_{}_ago", number, age);
      array.buffers.push_back(add_temporary(program_, name, sketch_.arrays[number], length));
    }
  }

  Access locate(const ArrayUse& use) const {
    const ArrayLayout& array = arrays_[use.array];
    const std::int64_t age = array.oldest ? age_of(use).offset.fixed() : 0;
    Access element{array.buffers[static_cast<std::size_t>(age)]};
    for (std::size_t at = 0; at < array.strides.size(); ++at)
      element.index.add(use.subscripts[at], array.strides[at]);
    return element;
  }

  std::set<std::size_t> stored_by(const SketchedStage& stage) const {
    std::set<std::size_t> arrays;
    for (const Piece& piece : stage) {
      const Code& code = sketch_.codes[piece.code];
      for_each_source(code.scope, piece.nest.form, [&](std::size_t slot, const Source& source) {
        if (source.kind == Source::Kind::array && code.stored.contains(slot))
          arrays.insert(source.which);
      });
    }
    return arrays;
  }

  void build_stages() {
    for (ArrayLayout& array : arrays_) array.newest = {-1};
    IdVector<StageId, Stage> stages;
    Steps steps;
    for (const Stretch& stretch : sketch_.stretches) {
      Steps own = build(stretch, stages);
      if (stretch.trips) own = {{Repeat{*stretch.trips, std::move(own)}}};
      std::ranges::move(own, std::back_inserter(steps));
    }
    set_stages(program_, std::move(stages), steps);
  }

  Steps build(const Stretch& stretch, IdVector<StageId, Stage>& stages) {
    constexpr CounterId turn{};
    for (const SketchedStage& stage : stretch.stages) {
      for (const std::size_t array : stored_by(stage))
        arrays_[array].newest.add(along(turn), stretch.trips ? 1 : 0);
    }
    Steps steps;
    for (const SketchedStage& sketched : stretch.stages) {
      for (const std::size_t number : stored_by(sketched)) {
        ArrayLayout& array = arrays_[number];
        array.newest.offset += 1;
        if (array.buffers.size() > 1) steps.push_back({Rotation{array.buffers}});
      }
      Stage stage;
      for (const Piece& piece : sketched)
        stage.kernels.push_back(
            build_piece(sketch_.codes[piece.code], piece, stretch.trips, buffers_));
      steps.push_back({stages.add(std::move(stage))});
    }
    for (ArrayLayout& array : arrays_)
      array.newest = {array.newest.offset +
                      array.newest.stride(turn) * (stretch.trips.value_or(1) - 1)};
    return steps;
  }

  const Sketch& sketch_;
  ProgramData program_;
  std::vector<ArrayLayout> arrays_;
  PieceBuffers buffers_;
  std::size_t surveyed_ = 0;
};

}  // namespace

ProgramData assemble(const Sketch& sketch, std::size_t sizes) {
  const StandardArithmetic arithmetic;
  ProgramData program = Assembler(sketch).run();
  program.open_sizes = sizes;
  mark_updates(program);
  return program;
}

}  // namespace codegraph::detail
