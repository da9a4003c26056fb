// Advice as one HTML file. It has no script, and asks for nothing else.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <codegraph/ir/text.hpp>

#include "advice/advice_tables.hpp"
#include "inspect/chart.hpp"
#include "model/profile_data.hpp"
#include "system/documents.hpp"

namespace codegraph {
namespace detail {
namespace {

constexpr std::string_view page_frame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #222; background: white; max-width: 70em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }}
h1 {{ font-size: 1.5em; }}
h2 {{ font-size: 1.15em; margin: 1.8em 0 0.3em; }}
svg {{ max-width: 100%; height: auto; }}
.scrolls {{ overflow-x: auto; margin: 0.8em 0; }}
table {{ border-collapse: collapse; overflow-wrap: normal; font-variant-numeric: tabular-nums; }}
th, td {{ text-align: left; vertical-align: top; padding: 0.2em 1.2em 0.2em 0; border-bottom: 1px solid #e4e4e4; }}
.headed td, .headed th {{ white-space: nowrap; }}
.verdict {{ font-size: 1.1em; padding: 0.6em 0.9em; background: #eef5fa; border-left: 4px solid #0072b2; }}
.note {{ color: #555; }}
</style>
</head>
<body>
<h1>{0}</h1>
{1}</body>
</html>
)";

std::string element(std::string_view tag, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, attributes, escape_xml(text));
}

std::string table_element(const Table& table, bool has_headings) {
  std::string html =
      fmt::format("<div class=\"scrolls\"><table{}>\n", has_headings ? " class=\"headed\"" : "");
  for (const auto& row : table) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += element(
          &cell == (has_headings ? nullptr : row.data()) || (has_headings && &row == table.data())
              ? "th"
              : "td",
          cell);
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string part_section(const Advice::Part& part, bool with_figures) {
  const std::string heading =
      element("h2", part.name) + element("p", part.summary, " class=\"note\"");
  return with_figures ? heading + table_element(figures_of(part), false) +
                            table_element(predictions_of(part), true)
                      : heading;
}

/// The reals that it has the more operations on.
Type main_type_of(const Advice::Part& part) {
  double lead_of_wide = 0;
  for (const auto& [name, operations] : part.mix)
    lead_of_wide += name.ends_with("64") ? operations : -operations;
  return lead_of_wide > 0 ? Type::float64 : Type::float32;
}

/// Whole powers of ten.
std::array<double, 2> intensities_to_show(const Advice& advice) {
  std::array<double, 2> span{0.1, 100};
  for (const Advice::Part& kernel : advice.kernels) {
    if (kernel.intensity > 0)
      span = {std::min(span[0], kernel.intensity), std::max(span[1], kernel.intensity)};
  }
  return {std::pow(10, std::floor(std::log10(span[0]))),
          std::pow(10, std::ceil(std::log10(span[1])))};
}

/// A roof for each device, at the program's main arithmetic, and under it a dot
/// for each kernel.
Chart roofline_of(const Advice& advice, const ProfileData& profile) {
  constexpr double large = 1e12;
  constexpr std::size_t most_labels = 12;
  const bool fuses = advice.options.math == Math::fast;
  const Type type = main_type_of(advice.whole);
  const Work arithmetic = classify({fuses ? Op::fma : Op::add, type}).first;
  Chart chart{fmt::format("Roofline: {}{} arithmetic, and main memory", fuses ? "fused " : "",
                          name_of(type)),
              {"operations for each byte"},
              {"operations a second"}};
  const std::array<double, 2> span = intensities_to_show(advice);
  for (const DeviceProfile& device : profile.devices) {
    const Traffic& traffic = device.is_cpu() ? device.traffic_of_all : device.traffic;
    const double bandwidth = 2 / (traffic.read.at(large) + traffic.written.at(large));
    const double peak = (fuses ? 2 : 1) * (device.is_cpu() ? device.speedup.at(device.cores) : 1) /
                        device.operations.back().costs[arithmetic];
    const std::size_t colour = chart.series.size() / 2;
    // A second driver of one card has the same roof, and would hide the first's.
    const bool is_twin = &*std::ranges::find(profile.devices, device.description,
                                             &DeviceProfile::description) != &device;
    Chart::Series roof{device.backend + " roof",
                       is_twin ? Chart::Style::dashed : Chart::Style::line, colour};
    for (const double intensity :
         {span[0], std::clamp(peak / bandwidth, span[0], span[1]), span[1]})
      roof.points.push_back({intensity, std::min(peak, bandwidth * intensity)});
    Chart::Series dots{device.backend + " predicted", Chart::Style::dots, colour};
    for (const Advice::Part& kernel : advice.kernels) {
      const auto there =
          std::ranges::find(kernel.devices, device.backend, &Advice::OnDevice::backend);
      if (there == kernel.devices.end()) continue;
      dots.points.push_back({kernel.intensity, kernel.operations / there->resident.seconds});
      if (device.is_cpu() && advice.kernels.size() <= most_labels)
        dots.labels.push_back(kernel.name);
    }
    chart.series.push_back(std::move(roof));
    chart.series.push_back(std::move(dots));
  }
  return chart;
}

}  // namespace
}  // namespace detail

void Advice::save_html(const std::filesystem::path& path) const {
  using namespace detail;
  std::string body = element("p", verdict_of(*this), " class=\"verdict\"");
  for (const std::string& note : notes)
    body += element("p", "Note: " + note + '.', " class=\"note\"");
  if (options.profile) body += to_svg(std::array{roofline_of(*this, options.profile->data())});
  if (!candidates.empty())
    body += element("h2", "Candidates") + table_element(ranking_of(*this), true);
  if (const Table sizes = break_even_sizes_of(*this); sizes.size() > 1)
    body += element("h2", "Break-even sizes") + table_element(sizes, true);
  body += part_section(whole, true);
  for (const Part& kernel : kernels) body += part_section(kernel, kernels.size() > 1);
  Table devices;
  for (const OnDevice& one : whole.devices) devices.push_back({one.backend, one.device});
  body += element("h2", "Devices") + table_element(devices, false);
  write_document(path, fmt::format(page_frame, escape_xml(heading_of(*this)), body));
}

}  // namespace codegraph
