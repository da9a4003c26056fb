#include "inspect/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <codegraph/ir/text.hpp>

#include "plans/spelling.hpp"

namespace codegraph::detail {
namespace {

/// Okabe and Ito's, which people who are colour-blind can tell apart.
constexpr std::array<std::string_view, 7> palette{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                  "#56b4e9", "#d55e00", "#999933"};

// The edges of the plot.
constexpr double left_edge = 84;
constexpr double right_edge = Chart::width - 210;
constexpr double top_edge = 60;
constexpr double bottom_edge = Chart::height - 52;

bool is_plotted(const std::array<double, 2>& point) {
  return std::ranges::all_of(point, [](double value) { return value > 0 && std::isfinite(value); });
}

/// Whole powers of ten that hold all the points.
class Scale {
 public:
  Scale(const Chart& chart, std::size_t axis, double from, double to) : from_(from), to_(to) {
    for (const Chart::Series& series : chart.series) {
      for (const auto& point : series.points) {
        if (!is_plotted(point)) continue;
        least = std::min(least, static_cast<int>(std::floor(std::log10(point[axis]))));
        most = std::max(most, static_cast<int>(std::ceil(std::log10(point[axis]))));
      }
    }
    if (least > most) least = most = 0;
    most = std::max(most, least + 1);
  }

  double operator()(double value) const {
    return from_ +
           (to_ - from_) * std::clamp((std::log10(value) - least) / (most - least), 0.0, 1.0);
  }

  int least = 1000;
  int most = -1000;

 private:
  double from_;
  double to_;
};

class ChartPrinter {
 public:
  explicit ChartPrinter(const Chart& chart)
      : chart_(chart), x_(chart, 0, left_edge, right_edge), y_(chart, 1, bottom_edge, top_edge) {}

  std::string print() && {
    label(left_edge, 22, chart_.title, R"(font-size="15" font-weight="bold")");
    std::ranges::for_each(chart_.bands, [&](const Chart::Band& band) { print_band(band); });
    print_axes();
    for (std::size_t at = 0; at < chart_.series.size(); ++at)
      print_series(chart_.series[at], top_edge + 8 + 20 * static_cast<double>(at));
    return std::move(text_);
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    text_ += fmt::format(format, std::forward<Values>(values)...) + '\n';
  }

  void label(double x, double y, std::string_view text, std::string_view attributes = "") {
    add(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y + 4, attributes, escape_xml(text));
  }

  void print_band(const Chart::Band& band) {
    const double from = x_(band.from);
    const double length = x_(band.to) - from;
    add(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="18" fill="{}" fill-opacity="0.3" stroke="white"><title>{}</title></rect>)",
        from, top_edge - 20, length, palette[band.colour % palette.size()],
        escape_xml(band.description));
    if (length > 6.5 * static_cast<double>(band.name.size()))
      label(from + length / 2, top_edge - 11, band.name, R"(text-anchor="middle" font-size="11")");
  }

  void print_axes() {
    const auto rule = [&](double x1, double y1, double x2, double y2) {
      add(R"(<path d="M{:.1f},{:.1f} L{:.1f},{:.1f}" stroke="#ddd"/>)", x1, y1, x2, y2);
    };
    const auto spell = [](double value, const Chart::Axis& axis) {
      return spell_quantity(value, axis.unit);
    };
    for (int power = x_.least; power <= x_.most; ++power) {
      const double value = std::pow(10.0, power);
      rule(x_(value), top_edge, x_(value), bottom_edge);
      label(x_(value), bottom_edge + 14, spell(value, chart_.x), R"(text-anchor="middle")");
    }
    for (int power = y_.least; power <= y_.most; ++power) {
      const double value = std::pow(10.0, power);
      rule(left_edge, y_(value), right_edge, y_(value));
      label(left_edge - 6, y_(value), spell(value, chart_.y), R"(text-anchor="end")");
    }
    label((left_edge + right_edge) / 2, bottom_edge + 34, chart_.x.name, R"(text-anchor="middle")");
    label(-(top_edge + bottom_edge) / 2, 14, chart_.y.name,
          R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  }

  void print_series(const Chart::Series& series, double legend) {
    using Style = Chart::Style;
    const std::string_view colour =
        series.style == Style::on_top ? "#000" : palette[series.colour % palette.size()];
    const auto line = [&](std::string_view points) {
      const std::array<std::string_view, 3> strokes{R"(stroke-width="3")",
                                                    R"(stroke-width="1.5" stroke-dasharray="5 4")",
                                                    R"(stroke-width="1.5" stroke-dasharray="2 3")"};
      if (series.style != Style::dots)
        add(R"(<polyline points="{}" fill="none" stroke="{}" {}/>)", points, colour,
            strokes[static_cast<std::size_t>(series.style)]);
    };
    const auto dot = [&](double x, double y, std::string_view hint) {
      if (series.style == Style::dots || series.style == Style::on_top ||
          series.points.size() == 1) {
        add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="white"><title>{}</title></circle>)",
            x, y, series.style == Style::on_top ? 3 : 5, colour, escape_xml(hint));
      }
    };
    std::string points;
    for (const auto& point : series.points) {
      if (is_plotted(point)) points += fmt::format("{:.1f},{:.1f} ", x_(point[0]), y_(point[1]));
    }
    line(points);
    for (std::size_t at = 0; at < series.points.size(); ++at) {
      const auto [x, y] = series.points[at];
      if (!is_plotted(series.points[at])) continue;
      const std::string name = at < series.labels.size() ? series.labels[at] : "";
      dot(x_(x), y_(y),
          fmt::format("{} {}: {}, {}", series.name, name, spell_quantity(x, chart_.x.unit),
                      spell_quantity(y, chart_.y.unit)));
      if (!name.empty()) label(x_(x) + 7, y_(y) + 7, name, R"(font-size="11")");
    }
    line(fmt::format("{0},{2} {1},{2}", right_edge + 14, right_edge + 42, legend));
    dot(right_edge + 28, legend, series.name);
    label(right_edge + 48, legend, series.name);
  }

  const Chart& chart_;
  Scale x_;
  Scale y_;
  std::string text_;
};

}  // namespace

std::string to_svg(std::span<const Chart> charts) {
  std::string text = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" font-family="sans-serif" font-size="12" fill="#222">
<title>{2}</title>
<rect width="100%" height="100%" fill="white"/>
)",
      Chart::width, Chart::height * static_cast<double>(charts.size()),
      escape_xml(charts.front().title));
  double top = 0;
  for (const Chart& chart : charts)
    text += fmt::format("<g transform=\"translate(0,{})\">\n{}</g>\n",
                        std::exchange(top, top + Chart::height), ChartPrinter(chart).print());
  return text + "</svg>\n";
}

}  // namespace codegraph::detail
