#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace codegraph::detail {

/// A plot with two logarithmic axes. All its text is shown as text.
struct Chart {
  struct Axis {
    std::string name;
    std::string unit;
  };

  enum class Style : std::uint8_t { line, dashed, on_top, dots };

  struct Series {
    std::string name;
    Style style = Style::line;
    std::size_t colour = 0;
    std::vector<std::array<double, 2>> points;  ///< Those that are not positive are left out.
    std::vector<std::string> labels;            ///< None, or one for each point.
  };

  /// A stretch of the first axis, which is named above the plot.
  struct Band {
    double from;
    double to;
    std::string name;
    std::string description;
    std::size_t colour;
  };

  static constexpr double width = 860;
  static constexpr double height = 440;

  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;  ///< Later ones lie on top.
  std::vector<Band> bands;
};

/// One SVG element, with the charts one below another. It stands alone, or in a page.
std::string to_svg(std::span<const Chart> charts);

}  // namespace codegraph::detail
