// A tuning, as text and as a plot.
#include <codegraph/tune.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include <codegraph/ir/text.hpp>

#include "inspect/chart.hpp"
#include "plans/spelling.hpp"
#include "system/documents.hpp"

namespace codegraph {
namespace {

using detail::Chart;

Chart chart_of(const Tuning& tuning, Data data, std::string title) {
  std::vector<std::string> backends;
  const auto colour_of = [&](const std::string& backend) {
    if (std::ranges::count(backends, backend) == 0) backends.push_back(backend);
    return static_cast<std::size_t>(std::ranges::find(backends, backend) - backends.begin());
  };
  Chart chart{std::move(title), {"size"}, {"time of a call", "s"}};
  Chart::Series plan{"plan", Chart::Style::on_top};
  for (const Tuning::Timing& timing : tuning.timings) {
    const std::array point{static_cast<double>(timing.size), timing.seconds};
    if (timing.backend == plan.name) {
      if (timing.data == data) plan.points.push_back(point);
      continue;
    }
    const std::size_t colour = colour_of(timing.backend);
    if (colour == chart.series.size())
      chart.series.push_back({timing.backend, Chart::Style::line, colour});
    if (timing.data == data) chart.series[colour].points.push_back(point);
  }
  std::erase_if(chart.series, [](const Chart::Series& series) { return series.points.empty(); });
  chart.series.push_back(std::move(plan));
  // A sequence's sizes are not those of its members.
  for (const Plan::Entry& entry :
       tuning.plans.size() == 1 ? tuning.plan.entries(data) : std::span<const Plan::Entry>()) {
    const std::string threads =
        entry.launch.threads > 0 ? fmt::format(" x{}", entry.launch.threads) : "";
    chart.bands.push_back({static_cast<double>(entry.first), static_cast<double>(entry.last) + 1,
                           entry.backend + threads,
                           detail::spell_sizes(entry.first, entry.last) + ": " +
                               detail::spell_choice(entry.backend, entry.launch),
                           colour_of(entry.backend)});
  }
  return chart;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Tuning& tuning) {
  for (std::size_t at = 0; at < tuning.plans.size(); ++at) {
    if (tuning.plans.size() > 1)
      stream << fmt::format("function or skeleton {}, by first call:\n", at + 1);
    stream << tuning.plans[at];
  }
  stream << fmt::format("tried {} in {:.1f} s\n", detail::counted(tuning.candidates, "candidate"),
                        tuning.seconds);
  for (const std::string& why : tuning.rejected) stream << "rejected: " << why << '\n';
  for (const std::string& note : tuning.notes) stream << "note: " << note << '\n';
  return stream;
}

void draw(const Tuning& tuning, const std::filesystem::path& path) {
  const bool has_both = !tuning.plan.entries(Data::on_device).empty();
  std::vector charts{
      chart_of(tuning, Data::on_host, has_both ? "Tuning, with the data on the host" : "Tuning")};
  if (has_both)
    charts.push_back(chart_of(tuning, Data::on_device, "Tuning, with the data on the device"));
  detail::write_document(path, detail::to_svg(charts));
}

}  // namespace codegraph
