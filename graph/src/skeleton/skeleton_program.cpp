#include <codegraph/ir/skeleton_program.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <codegraph/ir/rewriter.hpp>

#include "skeleton/point.hpp"

namespace codegraph::detail {
namespace {

/// A window up to this size is unrolled, so that neighbouring rows can be seen to share loads.
constexpr std::size_t most_unrolled_elements = 256;

/// The sizes that guide a schedule. Skeletons are for large data.
std::vector<Amount> typical_sizes(const SkeletonForm& form, const Routine& map) {
  constexpr std::int64_t side = 8192;
  constexpr std::int64_t short_side = 16;
  const bool nests = has_open_ended_loops(map.kernel()) &&
                     std::ranges::any_of(form.inputs, &Feed::is_open, &SkeletonForm::Input::feed);
  std::vector<std::int64_t> typical(form.sizes, side);
  if (!form.is_grid && !nests) typical[0] = side * 512;
  if (form.has_short_rows) typical[form.combining == Combining::rows ? 0 : 1] = short_side;

  if (form.has_range) typical.end()[-2] = side * 512;
  std::vector<Amount> sizes;
  sizes.reserve(typical.size());
  for (const std::int64_t one : typical) sizes.push_back(Amount::size(sizes.size(), one));
  return sizes;
}

class SkeletonBuilder {
 public:
  SkeletonBuilder(const SkeletonForm& form, const Routine& map)
      : form_(form),
        sizes_(typical_sizes(form, map)),
        grid_{form.is_grid ? sizes_[1] : 1, sizes_[0], form.is_all_border,
              form.is_piece && form.is_grid, form.is_piece && !form.is_grid},
        counting_(add_arguments()),
        map_(map, program_, counting_) {
    program_.open_sizes = form.sizes;
    program_.operations = map.program.operations;
  }

  /// Most points are far from any border, and load their windows with no checks.
  SkeletonProgram build_map() && {
    std::int64_t above = 0;
    std::int64_t beside = 0;
    for (const SkeletonForm::Input& input : form_.inputs) {
      above = std::max(above, input.feed.row_radius);
      beside = std::max(beside, input.feed.column_radius);
    }
    if (form_.is_all_border || grid_.has_row_halos) above = 0;
    if (form_.is_all_border || grid_.has_column_halos) beside = 0;
    const Range inner_rows{above, grid_.rows - 2 * above};
    const Range inner_columns{beside, grid_.columns - 2 * beside};
    add_map_kernel(inner_rows, inner_columns, !form_.is_all_border);
    if (above > 0) add_map_kernel({0, above, grid_.rows - above}, {0, grid_.columns}, false);
    if (beside > 0) add_map_kernel(inner_rows, {0, beside, grid_.columns - beside}, false);

    if (form_.resumes || std::ranges::any_of(stage_.kernels, is_guarded)) {
      program_.instances = points();
    } else {
      for (Kernel& kernel : stage_.kernels) kernel.instance.reset();
    }
    return std::move(*this).finish();
  }

  SkeletonProgram build_fold(const Routine& combine) && {
    Fold fold{.initial = initial_};
    if (form_.combining == Combining::inclusive) fold.kind = Fold::Kind::inclusive;
    if (form_.combining == Combining::exclusive) fold.kind = Fold::Kind::exclusive;
    for (const Type type : form_.outputs) {
      fold.operands.push_back(
          program_.buffers.add({{"operands", Role::inout, type, 3}, Storage::operands}));
    }
    add_term_kernel();
    add_combining_kernel(combine, fold);
    program_.fold = std::move(fold);
    program_.operations += combine.program.operations;
    if (std::ranges::any_of(stage_.kernels, is_guarded))
      program_.instances = pieces_in(terms(), Fold::terms_of_an_instance);
    return std::move(*this).finish();
  }

 private:
  using List = SkeletonSource::List;

  /// `count` rows or columns from `first`, and perhaps as many from `second`.
  struct Range {
    Amount first;
    Amount count;
    std::optional<Amount> second;
  };

  Amount points() const { return grid_.rows * grid_.columns; }
  Amount terms() const { return form_.has_range ? sizes_.end()[-2] : points(); }

  Amount length_of(const SkeletonForm::Input& input) const {
    switch (input.feed.how) {
      case Feeding::per_row:
        return grid_.rows;
      case Feeding::per_column:
        return grid_.columns;
      case Feeding::window:
        return points() + (form_.is_grid ? grid_.columns : 1) * (2 * form_.halo_of(input.feed));
      case Feeding::whole:
        return sizes_[input.length];
      case Feeding::row:
        return points() * sizes_[input.length];
      case Feeding::param:
      case Feeding::scalar:
        return static_cast<std::int64_t>(input.feed.size);
      default:
        return points();
    }
  }

  Amount count_results() const {
    if (form_.combining == Combining::rows) return grid_.rows;
    if (form_.combining == Combining::columns) return grid_.columns;
    return form_.combining == Combining::all ? 1 : terms();
  }

  BufferId add_argument(SkeletonSource source, Role role, Type type, const Amount& length) {
    constexpr std::array<std::string_view, 6> names{"x", "fill", "y", "extra", "initial", "first"};
    Buffer buffer{{fmt::format("{}{}", names[static_cast<std::size_t>(source.list)], source.number),
                   role, type}};
    buffer.set_length(length);
    buffer.is_overwritten = buffer.is_written();
    sources_.push_back(source);
    program_.arguments.push_back(buffer);
    return program_.buffers.add(std::move(buffer));
  }

  BufferId add_input(SkeletonSource source, const SkeletonForm::Input& input) {
    const Feeding how = input.feed.how;
    Role role = input.updated_as ? Role::inout : Role::in;
    if (how == Feeding::param) role = Role::param;
    if (how == Feeding::scalar) role = Role::scalar;
    return add_argument(source, role, input.feed.type, length_of(input));
  }

  /// They come before every other buffer.
  ProgramData& add_arguments() {
    std::vector<std::optional<BufferId>> updated(form_.outputs.size());
    for (std::size_t at = 0; at < form_.inputs.size(); ++at) {
      const SkeletonForm::Input& input = form_.inputs[at];
      const Feed& feed = input.feed;
      std::optional<BufferId> buffer = input.updated_as ? updated[*input.updated_as] : std::nullopt;
      if (!buffer && !feed.is_index()) buffer = add_input({List::inputs, at}, input);
      if (input.updated_as) updated[*input.updated_as] = buffer;
      inputs_.push_back(buffer.value_or(BufferId()));
      fills_.emplace_back();
      if (feed.how == Feeding::window && feed.border == Border::padded)
        fills_.back() = add_argument({List::fills, at}, Role::scalar, feed.type, 1);
    }
    for (std::size_t at = 0; at < form_.outputs.size(); ++at) {
      const std::optional<BufferId> in_place = updated[at];
      const Type type = form_.outputs[at];
      outputs_.push_back(in_place
                             ? *in_place
                             : add_argument({List::outputs, at}, Role::out, type, count_results()));
      if (form_.has_initial)
        initial_.push_back(add_argument({List::initial, at}, Role::scalar, type, 1));
    }
    for (std::size_t at = 0; at < form_.extras.size(); ++at)
      extras_.push_back(add_input({List::extras, at}, {form_.extras[at]}));
    for (std::size_t at = 0; form_.is_piece && at < 2; ++at)
      origins_.push_back(add_argument({List::origins, at}, Role::scalar, Type::int64, 1));
    return program_;
  }

  /// As the user's function is to see it.
  ValueId index_of_point(KernelBuilder& builder, const GridPoint& point, Feeding which) const {
    const ValueId index = point.index(which);
    if (!form_.is_piece || which == Feeding::column_index) return index;
    const BufferId origin = origins_[which == Feeding::row_index ? 1 : 0];
    return builder.apply(Op::add, {builder.load(Type::int64, {origin, {}}), index});
  }

  /// The elements of a buffer from one on.
  static Supply supply_from(KernelBuilder& builder, Type type, BufferId buffer, Index first = {}) {
    return {[&builder, type, buffer, first = std::move(first)](const Index& element) {
      Index index = first;
      index.add({element.offset, element.terms});
      if (element.indirect) index.indirect = element.indirect;
      return builder.load(type, {buffer, index});
    }};
  }

  Supply supply_for(KernelBuilder& builder, const GridPoint& point, std::size_t at) const {
    const Feed& feed = form_.inputs[at].feed;
    if (feed.is_index())
      return {[&](const Index&) { return index_of_point(builder, point, feed.how); }};
    if (feed.how == Feeding::window) {
      return {[&, at](const Index& element) {
                return point.load_near(inputs_[at], feed, element, fills_[at]);
              },
              feed.size <= most_unrolled_elements};
    }
    Index first;
    if (feed.how == Feeding::element) first = point.place();
    if (feed.how == Feeding::per_row) first = point.row();
    if (feed.how == Feeding::per_column) first = point.column();
    if (feed.how == Feeding::row) first.add(point.place(), sizes_[form_.inputs[at].length]);
    return supply_from(builder, feed.type, inputs_[at], first);
  }

  /// Calls the map at a point, and stores its results.
  void finish_kernel(KernelBuilder& builder, const GridPoint& point, const Index& destination) {
    std::vector<Supply> supplies;
    for (std::size_t at = 0; at < form_.inputs.size(); ++at) {
      supplies.push_back(supply_for(builder, point, at));
      if (!form_.inputs[at].feed.is_open()) continue;
      const Amount& length = sizes_[form_.inputs[at].length];
      supplies.push_back(
          {.load =
               [&](const Index&) { return counting_.value_of(builder, Type::int32, {length - 1}); },
           .length = length});
    }
    const std::vector<ValueId> results = map_.call(
        builder, supplies, [&] { return index_of_point(builder, point, Feeding::element_index); });
    for (std::size_t at = 0; at < results.size(); ++at)
      builder.store({outputs_[at], destination}, results[at]);
    stage_.kernels.push_back(std::move(builder).finish());
  }

  void add_map_kernel(const Range& rows, const Range& columns, bool is_inside) {
    KernelBuilder builder;
    const auto cover = [&](const Range& range) {
      Index index{range.first};
      if (range.second) index.add(along(builder.add_axis(2)), *range.second - range.first);
      if (range.count != 1) index.add(along(builder.add_axis(range.count)));
      return index;
    };
    const Index row = cover(rows);
    const GridPoint point(builder, counting_, grid_, row, cover(columns), is_inside);
    builder.set_instance(point.place());
    finish_kernel(builder, point, point.place());
  }

  void add_term_kernel() {
    KernelBuilder builder;
    const bool by_rows = form_.combining == Combining::rows;
    if (!by_rows && form_.combining != Combining::columns) {
      const Index term = along(builder.add_axis(terms()));
      Index place = term;
      if (form_.has_range) place.offset = sizes_.back() - 1;
      finish_kernel(builder, {builder, counting_, grid_, place},
                    is_scan(form_.combining) ? term : Index());
      return;
    }
    const Index kept = along(builder.add_axis(by_rows ? grid_.rows : grid_.columns));
    const Index folded = along(builder.add_axis(by_rows ? grid_.columns : grid_.rows));
    finish_kernel(
        builder,
        {builder, counting_, grid_, by_rows ? kept : folded, by_rows ? folded : kept, false}, kept);
  }

  void add_combining_kernel(const Routine& combine, const Fold& fold) {
    KernelBuilder builder;
    std::vector<Supply> supplies;
    for (const std::int64_t side : {Fold::left, Fold::right}) {
      for (std::size_t at = 0; at < fold.operands.size(); ++at)
        supplies.push_back(supply_from(builder, form_.outputs[at], fold.operands[at], {side}));
    }
    for (std::size_t at = 0; at < extras_.size(); ++at)
      supplies.push_back(supply_from(builder, form_.extras[at].type, extras_[at]));
    const std::vector<ValueId> results =
        Callee(combine, program_, counting_).call(builder, supplies, [&] {
          return builder.constant(Type::int64, 0);
        });
    for (std::size_t at = 0; at < results.size(); ++at)
      builder.store({fold.operands[at], {Fold::combined}}, results[at]);
    stage_.kernels.push_back(std::move(builder).finish());
  }

  SkeletonProgram finish() && {
    program_.steps.push_back({program_.stages.add(std::move(stage_))});
    verify_structure(program_);
    return {std::move(program_), std::move(sources_)};
  }

  const SkeletonForm& form_;
  std::vector<Amount> sizes_;
  GridPoint::Grid grid_;

  ProgramData program_;
  std::vector<SkeletonSource> sources_;
  std::vector<BufferId> inputs_;
  std::vector<std::optional<BufferId>> fills_;
  std::vector<BufferId> outputs_;
  std::vector<BufferId> extras_;
  std::vector<BufferId> initial_;
  std::vector<BufferId> origins_;

  Counting counting_;
  Callee map_;
  Stage stage_;
};

}  // namespace

std::vector<Argument> arguments_for(std::span<const Feed> feeds, std::span<const Type> results) {
  std::vector<Argument> arguments;
  const auto add = [&](Role role, Type type, std::size_t size) {
    arguments.push_back({fmt::format("argument {}", arguments.size()), role, type, size});
  };
  for (const Feed& feed : feeds) {
    add(feed.how == Feeding::param ? Role::param : Role::in, feed.type, feed.size);
    if (feed.is_open()) add(Role::in, Type::int32, 1);
  }
  for (const Type type : results) add(Role::out, type, 1);
  return arguments;
}

SkeletonProgram build_skeleton(const SkeletonForm& form, const Routine& map,
                               const Routine* combine) {
  const StandardArithmetic arithmetic;
  return combine != nullptr ? SkeletonBuilder(form, map).build_fold(*combine)
                            : SkeletonBuilder(form, map).build_map();
}

}  // namespace codegraph::detail
