#include "skeletons/skeleton_piece.hpp"

#include <algorithm>
#include <cstring>

#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

bool is_one_fold(const SkeletonForm& form) {
  return form.combining == Combining::all || is_scan(form.combining);
}

void keep_only(Passed& array, std::size_t first, std::size_t count) {
  array.data = static_cast<std::byte*>(array.data) + first * size_of(array.type);
  array.size = count;
}

std::vector<SkeletonArgument> placed(std::span<const SkeletonArgument> arguments,
                                     std::span<const Passed> arrays) {
  std::vector<SkeletonArgument> copies(arguments.begin(), arguments.end());
  for (std::size_t at = 0; at < copies.size(); ++at) copies[at].passed = arrays[at];
  return copies;
}

}  // namespace

Units::Units(const CheckedCall& call)
    : count(call.form.is_grid && !is_one_fold(call.form) ? call.rows : call.points()),
      points(call.form.is_grid && !is_one_fold(call.form) ? call.columns : 1) {}

SkeletonPiece::SkeletonPiece(const CheckedCall& whole, const SkeletonArrays& arrays,
                             std::size_t first, std::size_t count, const FoldPart& part)
    : part_(part),
      outputs_(placed(whole.call.outputs, arrays.outputs)),
      inputs_(placed(whole.call.inputs, arrays.inputs)),
      extras_(placed(whole.call.extras, arrays.extras)),
      call_(whole.call),
      checked_(call_, whole),
      width_(whole.form.is_grid ? whole.columns : 1) {
  call_.outputs = outputs_;
  call_.inputs = inputs_;
  call_.extras = extras_;
  call_.initial = part.initial;
  SkeletonForm& form = checked_.form;
  form.is_piece = true;
  form.has_initial = !part.initial.empty();
  form.has_range = form.is_grid && is_one_fold(form);
  if (part.totals != nullptr && is_scan(form.combining))
    call_.combining = form.combining = Combining::all;

  set_extents(first, count);
  const std::size_t points_of_a_unit = Units(whole).points;
  checked_.first_point = whole.first_point + first_line_ * width_;
  checked_.first_row = form.is_grid ? checked_.first_point / width_ : 0;
  for (std::size_t at = 0; at < inputs_.size(); ++at) cut_input(at, whole);

  const std::size_t results = form.combining == Combining::rows ? 1 : points_of_a_unit;
  for (SkeletonArgument& output : outputs_) {
    if (part.totals != nullptr) {
      make_room(output.passed, checked_.folds());
    } else {
      keep_only(output.passed, first * results, count * results);
    }
  }
}

void SkeletonPiece::set_extents(std::size_t first, std::size_t count) {
  SkeletonForm& form = checked_.form;
  first_line_ = form.has_range ? first / width_ : first;
  lines_ = form.has_range ? pieces_in(first + count, width_) - first_line_ : count;
  (form.is_grid ? checked_.rows : checked_.columns) = lines_;
  checked_.sizes[form.is_grid ? 1 : 0] = static_cast<std::int64_t>(lines_);
  form.is_all_border = form.is_grid && std::ranges::any_of(form.inputs, [&](const auto& input) {
                         return std::cmp_less_equal(width_, 2 * input.feed.column_radius);
                       });
  if (!form.has_range) return;

  checked_.skipped = first % width_;
  checked_.sizes.push_back(static_cast<std::int64_t>(count));
  checked_.sizes.push_back(static_cast<std::int64_t>(checked_.skipped + 1));
  form.sizes = checked_.sizes.size();
  if (form.sizes > Amount::size_limit)
    throw Error("a call with so many lengths of whole arrays cannot run in pieces");
}

void SkeletonPiece::cut_input(std::size_t at, const CheckedCall& whole) {
  SkeletonArgument& input = inputs_[at];
  SkeletonForm::Input& form = checked_.form.inputs[at];
  const std::size_t all_lines = whole.points() / width_;
  const Feeding how = form.feed.how;
  if (how == Feeding::window) add_halos(input, checked_.form.halo_of(form.feed), all_lines);
  if (how == Feeding::element || how == Feeding::per_row || how == Feeding::row) {
    const std::size_t each = input.passed.size / all_lines;
    keep_only(input.passed, first_line_ * each, lines_ * each);
  }
  if (!form.updated_as || (part_.totals == nullptr && !checked_.form.has_range)) return;

  // The output is no longer this very array.
  form.updated_as.reset();
  if (part_.totals != nullptr) return;
  const std::size_t bytes = size_of(input.passed.type);
  const auto* from = static_cast<const std::byte*>(input.passed.data) + checked_.skipped * bytes;
  std::byte* to = make_room(input.passed, input.passed.size);
  std::memset(to, 0, input.passed.size * bytes);
  std::memcpy(to + checked_.skipped * bytes, from, checked_.points() * bytes);
}

/// Only a piece at an edge needs a copy, in which the border is written out.
void SkeletonPiece::add_halos(SkeletonArgument& input, std::int64_t halo, std::size_t lines) {
  const std::int64_t first = static_cast<std::int64_t>(first_line_) - halo;
  const std::size_t count = lines_ + 2 * static_cast<std::size_t>(halo);
  if (first >= 0 && static_cast<std::size_t>(first) + count <= lines) {
    keep_only(input.passed, static_cast<std::size_t>(first) * width_, count * width_);
    return;
  }
  const Type type = input.passed.type;
  const std::size_t bytes = width_ * size_of(type);
  const auto* from = static_cast<const std::byte*>(input.passed.data);
  std::byte* to = make_room(input.passed, count * width_);
  for (std::size_t at = 0; at < count;) {
    const std::int64_t wanted = first + static_cast<std::int64_t>(at);
    const std::optional<std::size_t> source = on_grid(wanted, lines, input.feed.border);
    const std::size_t run =
        source == static_cast<std::size_t>(wanted) ? std::min(count - at, lines - *source) : 1;
    if (source) std::memcpy(to + at * bytes, from + *source * bytes, run * bytes);
    for (std::size_t element = 0; !source && element < width_; ++element)
      write_element(type, to + at * bytes, element, input.fill);
    at += run;
  }
}

std::byte* SkeletonPiece::make_room(Passed& array, std::size_t elements) {
  std::byte* room = memory_.emplace_back(elements * size_of(array.type)).data();
  array.data = room;
  array.size = elements;
  return room;
}

void SkeletonPiece::deliver_totals() const {
  for (std::size_t fold = 0; part_.totals != nullptr && fold < checked_.folds(); ++fold) {
    for (const SkeletonArgument& output : outputs_)
      part_.totals->push_back(read_element(output.passed.type, output.passed.data, fold));
  }
}

}  // namespace codegraph::detail
