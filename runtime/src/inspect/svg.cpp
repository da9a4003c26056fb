#include "inspect/svg.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include <codegraph/ir/text.hpp>

namespace codegraph::detail {
namespace {

constexpr std::string_view svg_frame =
    R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}">
<title>{2}</title>
<style>
text {{ font: 12px "DejaVu Sans Mono", Menlo, Consolas, monospace; fill: #222; }}
rect {{ stroke: #666; }}
path {{ fill: none; stroke: #555; marker-end: url(#head); }}
.page, .source {{ stroke: none; }}
.repeat, .crossing {{ stroke: #888; stroke-dasharray: 4 3; }}
</style>
<defs><marker id="head" markerWidth="6" markerHeight="6" refX="6" refY="3" orient="auto"><polygon points="0,0 6,3 0,6" fill="#555"/></marker></defs>
<rect class="page" width="100%" height="100%" fill="white"/>
{3}</svg>
)";

}  // namespace

std::string Svg::colour_of(std::size_t kernel) {
  // Hues a golden angle apart stay apart however many there are.
  const double hue = 3.7 + 2.39996 * static_cast<double>(kernel);
  const auto channel = [&](int third) {
    return std::lround(212 + 42 * std::cos(hue - third * 2 * std::numbers::pi / 3));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

void Svg::box(std::string_view kind, Pixels corner, Pixels size, std::string_view fill) {
  body_ +=
      fmt::format(
          R"(<rect class="{}" x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="6" fill="{}"/>)",
          kind, corner.x, corner.y, size.x, size.y, fill) +
      '\n';
  include(corner + size);
}

void Svg::text(Pixels at, std::string_view text, bool is_centred) {
  body_ += fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\"{}>{}</text>\n", at.x, at.y + 4,
                       is_centred ? R"( text-anchor="middle")" : "", escape_xml(text));
  include(at + Pixels{width_of(text) / (is_centred ? 2 : 1), line_height / 2});
}

void Svg::arrow(std::string_view kind, Pixels from, Pixels to) {
  body_ += fmt::format(
      "<path class=\"{0}\" d=\"M{1:.0f},{2:.0f} C{1:.0f},{5:.0f} {3:.0f},{5:.0f} "
      "{3:.0f},{4:.0f}\"/>\n",
      kind, from.x, from.y, to.x, to.y, (from.y + to.y) / 2);
}

std::string Svg::finish(std::string_view title) const {
  return fmt::format(svg_frame, extent_.x + margin, extent_.y + margin, escape_xml(title), body_);
}

void Svg::include(Pixels point) {
  extent_ = {std::max(extent_.x, point.x), std::max(extent_.y, point.y)};
}

}  // namespace codegraph::detail
