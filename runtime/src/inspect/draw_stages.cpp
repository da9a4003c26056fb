// A program as its steps: a row for each stage, with a box for each group, in frames that repeat.
#include <fmt/format.h>

#include <codegraph/ir/text.hpp>

#include "inspect/drawings.hpp"

namespace codegraph::detail {
namespace {

class StagePainter {
 public:
  StagePainter(const Structure& structure, double top, Svg& svg)
      : structure_(structure), svg_(svg), y_(top) {
    for (const Structure::Stage& stage : structure.stages)
      first_kernels_.push_back(first_kernels_.back() + stage.groups.size());
  }

  /// Returns how far to the right it drew.
  double paint(const Steps& steps, double left) {
    double right = left;
    for (const Step& step : steps) {
      if (rows_ == most_rows) {
        svg_.text(
            {left, y_ + padding},
            fmt::format("and {} more",
                        counted(count_all_runs({&step, std::to_address(steps.end())}), "run")));
        y_ += gap;
        break;
      }
      if (const auto* repeat = std::get_if<Repeat>(&step.kind))
        right = std::max(right, paint(*repeat, left));
      if (const auto* stage = std::get_if<StageId>(&step.kind))
        right = std::max(right, paint(*stage, left));
    }
    return right;
  }

 private:
  static constexpr std::size_t most_rows = 100;
  static constexpr std::size_t most_groups = 12;
  static constexpr std::size_t groups_across = 4;
  static constexpr std::size_t most_accesses = 6;
  static constexpr double padding = 8;
  static constexpr double gap = 24;

  double paint(const Repeat& repeat, double left) {
    const double top = y_;
    const std::string label = fmt::format("{} times", repeat.trips.text());
    const double right_of_label = left + 4 * gap + Svg::width_of(label);
    svg_.text({left + 4 * gap, top + padding + 4}, label);
    y_ += gap;
    const double right = std::max(paint(repeat.body, left + padding), right_of_label) + padding;
    svg_.box("repeat", {left, top}, {right - left, y_ - gap + padding - top});
    y_ += padding;
    return right;
  }

  double paint(StageId id, double left) {
    const Structure::Stage& stage = structure_.stages[index_of(id)];
    constexpr double arrow_x = 64;
    if (rows_++ > 0) svg_.arrow("order", {arrow_x, bottom_}, {arrow_x, y_});
    const double top = y_;
    std::string label =
        fmt::format("stage {}{}", index_of(id), stage.is_per_instance ? "" : ", once a call");
    if (stage.groups.size() > most_groups)
      label += fmt::format(": the first {} of {} groups", most_groups, stage.groups.size());
    svg_.text({left + padding, top + padding + 4}, label);

    Pixels next{left + padding, top + gap};
    Pixels extent{next.x + Svg::width_of(label), next.y};
    for (std::size_t at = 0; at < std::min(stage.groups.size(), most_groups); ++at) {
      if (at > 0 && at % groups_across == 0) next = {left + padding, extent.y + padding};
      const Pixels corner = next + paint(stage.groups[at], first_kernels_[index_of(id)] + at, next);
      extent = {std::max(extent.x, corner.x), std::max(extent.y, corner.y)};
      next.x = corner.x + padding;
    }
    bottom_ = extent.y + padding;
    svg_.box("stage", {left, top}, {extent.x + padding - left, bottom_ - top});
    y_ = bottom_ + gap;
    return extent.x + padding;
  }

  /// Returns its size.
  Pixels paint(const Structure::Group& group, std::size_t number, Pixels corner) {
    std::vector<std::string> lines{caption_of(group, number)};
    for (const Structure::Access& access : group.accesses | std::views::take(most_accesses)) {
      lines.push_back(fmt::format("{} {}, {}", access.is_store ? "writes" : "reads",
                                  printable(access.array), access.layout));
    }
    if (group.accesses.size() > most_accesses)
      lines.push_back(fmt::format("and {} more", group.accesses.size() - most_accesses));
    const Pixels size{Svg::width_of(std::ranges::max(lines, {}, &std::string::size)) + 2 * padding,
                      Svg::line_height * static_cast<double>(lines.size()) + padding};
    svg_.box("group", corner, size, Svg::colour_of(number));
    Pixels at = corner + Pixels{padding, (padding + Svg::line_height) / 2};
    for (const std::string& line : lines)
      svg_.text(std::exchange(at, at + Pixels{0, Svg::line_height}), line);
    return size;
  }

  const Structure& structure_;
  Svg& svg_;
  std::vector<std::size_t> first_kernels_{0};
  std::size_t rows_ = 0;
  double y_;
  double bottom_ = 0;  ///< Of the last stage drawn.
};

}  // namespace

void draw_stages(const Steps& steps, const Structure& structure, double top, Svg& svg) {
  StagePainter(structure, top, svg).paint(steps, Svg::margin);
}

}  // namespace codegraph::detail
