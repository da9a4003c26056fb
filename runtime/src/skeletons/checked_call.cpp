#include "skeletons/checked_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include <codegraph/ir/program_data.hpp>
#include <codegraph/ir/text.hpp>
#include <codegraph/matrix.hpp>

#include "check_call.hpp"

namespace codegraph::detail {
namespace {

using ArgumentShape = SkeletonArgument::Shape;

/// An index that the data gives, or that a border bends, has 32 bits.
constexpr std::size_t most_indexed = std::numeric_limits<std::int32_t>::max();

constexpr std::int64_t most_window_elements = 1 << 20;

/// Fewer terms than this do not fill a warp's lanes, or a few vectors.
constexpr std::size_t terms_of_a_long_row = 96;

class CallChecker {
 public:
  explicit CallChecker(CheckedCall& checked)
      : checked_(checked), call_(checked.call), form_(checked.form) {}

  void check_terms() const {
    if (!writes_each_point() && checked_.folds() > 0 && checked_.terms() == 0 && !form_.has_initial)
      refuse("there is nothing to reduce, and no initial value");
  }

  void check() {
    form_.combining = call_.combining;
    form_.has_initial = !call_.initial.empty();
    if (call_.outputs.size() + call_.inputs.size() + call_.extras.size() > most_kernel_arguments)
      refuse("a call may have at most {} arguments", most_kernel_arguments);
    for (const SkeletonArgument& output : call_.outputs) {
      if (output.passed.is_const) refuse("argument {} is an output, but is const", output.position);
      form_.outputs.push_back(output.feed.type);
      if (writes_each_point()) add_points(output);
    }
    form_.inputs.reserve(call_.inputs.size());
    for (const SkeletonArgument& input : call_.inputs) add_input(input);
    for (const SkeletonArgument& extra : call_.extras) {
      if (extra.feed.is_open())
        refuse("argument {} is a whole array, which the function that combines cannot take",
               extra.position);
      form_.extras.push_back(extra.feed);
    }
    settle_grid();
    add_sizes();
    check_totals();
    for (std::size_t at = 0; at < call_.outputs.size(); ++at) check_overlaps(at);
  }

 private:
  /// A number, and the first argument that gave it.
  struct Known {
    std::optional<std::size_t> number;
    std::size_t position = 0;
  };

  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) const {
    throw Error(
        fmt::format("{}: {}", call_.name, fmt::format(format, std::forward<Values>(values)...)));
  }

  bool writes_each_point() const { return !checked_.combines() || is_scan(call_.combining); }
  bool keeps_an_axis() const {
    return call_.combining == Combining::rows || call_.combining == Combining::columns;
  }

  void agree(Known& known, std::size_t number, std::string_view unit,
             const SkeletonArgument& from) const {
    if (!known.number) known = {number, from.position};
    if (known.number == number) return;
    refuse("the sizes differ: argument {} is for {}, but argument {} is for {}", known.position,
           counted(known.number.value_or(0), unit), from.position, counted(number, unit));
  }

  void add_points(const SkeletonArgument& argument) {
    if (argument.shape == ArgumentShape::matrix) {
      agree(rows_, argument.rows, "row", argument);
      agree(columns_, argument.columns, "column", argument);
    }
    if (argument.shape != ArgumentShape::none)
      agree(points_, argument.rows * argument.columns, "element", argument);
  }

  void add_input(const SkeletonArgument& input) {
    Feed& feed = form_.inputs.emplace_back(SkeletonForm::Input{input.feed}).feed;
    switch (feed.how) {
      case Feeding::window:
        add_window(input, feed);
        [[fallthrough]];
      case Feeding::element:
      case Feeding::element_index:
        add_points(input);
        break;
      case Feeding::row:
        agree(points_, input.rows, "element", input);
        break;
      case Feeding::per_row:
        agree(rows_, input.passed.size, "row", input);
        form_.is_grid = true;
        break;
      case Feeding::per_column:
        agree(columns_, input.passed.size, "column", input);
        form_.is_grid = true;
        break;
      case Feeding::row_index:
      case Feeding::column_index:
        form_.is_grid = true;
        break;
      default:
        break;
    }
  }

  void add_window(const SkeletonArgument& input, Feed& feed) {
    if (feed.row_radius < 0 || feed.column_radius < 0)
      refuse("the window of argument {} has a negative radius", input.position);
    const std::int64_t height = 2 * feed.row_radius + 1;
    const std::int64_t width = 2 * feed.column_radius + 1;
    if (height > most_window_elements / width)
      refuse("the window of argument {} has more than {} elements", input.position,
             most_window_elements);
    if (input.passed.size > most_indexed - most_window_elements)
      refuse("argument {} is too long for a window: it must have under 2^31 elements",
             input.position);
    feed.size = static_cast<std::size_t>(height * width);
    if (input.shape == ArgumentShape::matrix) {
      form_.is_grid = true;
    } else {
      line_window_ = input.position;
    }
  }

  void settle_grid() {
    form_.is_grid = form_.is_grid || keeps_an_axis();
    if (!form_.is_grid) {
      if (!points_.number)
        refuse("no argument says how many elements there are: pass cg::indices(n)");
      checked_.columns = points_.number.value_or(0);
      return;
    }
    if (!rows_.number || !columns_.number)
      refuse("the call needs rows and columns, but has no matrix of points, nor an array for each");
    if (line_window_)
      refuse("argument {} is a window on a vector, but the points are a matrix", *line_window_);
    checked_.rows = rows_.number.value_or(0);
    checked_.columns = columns_.number.value_or(0);
    const std::size_t points = count_elements(checked_.rows, checked_.columns);
    if (points_.number.value_or(points) != points) {
      refuse("the sizes differ: argument {} is for {}, but there are {} rows of {} columns",
             points_.position, counted(points_.number.value_or(0), "element"), checked_.rows,
             checked_.columns);
    }
    if (std::max(checked_.rows, checked_.columns) > most_indexed)
      refuse("there must be under 2^31 rows, and under 2^31 columns");
  }

  /// Open arrays of one length share a size, so that kernels need not compare them.
  void add_sizes() {
    std::vector<std::int64_t>& sizes = checked_.sizes;
    sizes = {static_cast<std::int64_t>(checked_.columns)};
    if (form_.is_grid) sizes.push_back(static_cast<std::int64_t>(checked_.rows));
    const auto first_length = std::ssize(sizes);
    for (std::size_t at = 0; at < call_.inputs.size(); ++at) {
      const SkeletonArgument& given = call_.inputs[at];
      SkeletonForm::Input& input = form_.inputs[at];
      if (input.feed.how == Feeding::window) {
        form_.is_all_border = form_.is_all_border ||
                              std::cmp_less_equal(checked_.rows, 2 * input.feed.row_radius) ||
                              std::cmp_less_equal(checked_.columns, 2 * input.feed.column_radius);
      }
      if (!input.feed.is_open()) continue;
      const std::size_t length = input.feed.how == Feeding::row ? given.columns : given.passed.size;
      if (length >= most_indexed)
        refuse("argument {} is too long to index: it must have under 2^31 elements",
               given.position);
      const auto size = static_cast<std::int64_t>(length);
      input.length = static_cast<std::size_t>(
          std::find(sizes.begin() + first_length, sizes.end(), size) - sizes.begin());
      if (input.length == sizes.size()) sizes.push_back(size);
    }
    if (sizes.size() > Amount::size_limit)
      refuse("the whole arrays may have at most {} different lengths", Amount::size_limit - 2);
    form_.sizes = sizes.size();
  }

  void check_totals() {
    if (writes_each_point()) return;
    form_.has_short_rows = keeps_an_axis() && checked_.terms() < terms_of_a_long_row;
    for (const SkeletonArgument& output : call_.outputs) {
      if (output.passed.size == checked_.folds()) continue;
      refuse("the sizes differ: argument {} has {}, but needs one for each of {}", output.position,
             counted(output.passed.size, "element"),
             counted(checked_.folds(), call_.combining == Combining::rows ? "row" : "column"));
    }
  }

  void check_overlaps(std::size_t number) {
    const SkeletonArgument& output = call_.outputs[number];
    const AddressRange written = addresses_of(output.passed);
    const auto meets = [&](const SkeletonArgument& other) {
      return written.overlaps(addresses_of(other.passed));
    };
    for (const SkeletonArgument& other : call_.outputs.first(number)) {
      if (meets(other))
        refuse("arguments {} and {} are outputs, and overlap", other.position, output.position);
    }
    const auto refuse_input = [&](const SkeletonArgument& input) {
      refuse(
          "the output, argument {}, overlaps argument {}, of which each result reads more than its "
          "own "
          "element; write to another array, and swap the two",
          output.position, input.position);
    };
    for (const SkeletonArgument& extra : call_.extras) {
      if (meets(extra)) refuse_input(extra);
    }
    for (std::size_t at = 0; at < call_.inputs.size(); ++at) {
      const SkeletonArgument& input = call_.inputs[at];
      if (!meets(input)) continue;
      if (input.feed.how != Feeding::element || !writes_each_point()) refuse_input(input);
      if (addresses_of(input.passed).begin != written.begin ||
          input.feed.type != output.feed.type ||
          input.passed.container != output.passed.container) {
        refuse("the output, argument {}, overlaps argument {} but is not the same array",
               output.position, input.position);
      }
      form_.inputs[at].updated_as = number;
    }
  }

  CheckedCall& checked_;
  const SkeletonCall& call_;
  SkeletonForm& form_;
  Known points_;
  Known rows_;
  Known columns_;
  std::optional<std::size_t> line_window_;
};

}  // namespace

CheckedCall::CheckedCall(const SkeletonCall& given, bool is_shared) : call(given) {
  CallChecker checker(*this);
  checker.check();
  if (!is_shared) checker.check_terms();
}

std::size_t CheckedCall::folds() const {
  if (form.combining == Combining::rows) return rows;
  return form.combining == Combining::columns ? columns : 1;
}

std::size_t CheckedCall::terms() const {
  if (form.combining == Combining::rows) return columns;
  return form.combining == Combining::columns ? rows : points();
}

bool CheckedCall::has_elements() const { return std::ranges::count(sizes, 0) == 0; }

std::vector<Feed> CheckedCall::input_feeds() const {
  std::vector<Feed> feeds;
  feeds.reserve(form.inputs.size());
  for (const SkeletonForm::Input& input : form.inputs) feeds.push_back(input.feed);
  return feeds;
}

}  // namespace codegraph::detail
