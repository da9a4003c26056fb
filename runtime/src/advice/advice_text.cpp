#include "advice/advice_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include <codegraph/ir/text.hpp>

#include "plans/spelling.hpp"

namespace codegraph {
namespace detail {
namespace {

std::string spell_time(double seconds) { return spell_quantity(seconds, "s"); }

std::string spell_ratio(double ratio) {
  return ratio < 100 ? fmt::format("{:.2g}", ratio) : fmt::format("{:.0f}", ratio);
}

std::string spell_break_even(std::optional<std::size_t> count) {
  return count ? fmt::to_string(*count) : "never";
}

bool is_on_the_host(const Advice::OnDevice& one) {
  return one.backend == "serial" || one.backend == "openmp";
}

void print_table(std::ostream& stream, const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], row[at].size());
  }
  for (const auto& row : table) {
    for (std::size_t at = 0; at < row.size(); ++at)
      stream << fmt::format("  {:{}}", row[at], at + 1 < row.size() ? widths[at] : 1);
    stream << '\n';
  }
}

void print_part(std::ostream& stream, const Advice::Part& part, bool with_predictions) {
  stream << fmt::format("\n{}: {}\n", part.name, part.summary);
  if (!with_predictions) return;
  print_table(stream, figures_of(part));
  stream << '\n';
  print_table(stream, predictions_of(part));
}

}  // namespace

std::string heading_of(const Advice& advice) {
  const AdviceOptions& options = advice.options;
  return fmt::format("{}{}{}, with {} arithmetic", printable(options.title),
                     options.title.empty() ? "" : ": ", counted(options.count, "instance"),
                     options.math == Math::exact ? "exact" : "fast");
}

std::string verdict_of(const Advice& advice) {
  const auto whole =
      std::ranges::find(advice.candidates, advice.whole.name, &Advice::Candidate::part);
  if (whole == advice.candidates.end()) return "The profile has no device that could take it.";
  if (whole->speedup > 1)
    return fmt::format("Offload it: {} would be {} times as fast as the CPU, transfers included.",
                       whole->backend, spell_ratio(whole->speedup));
  if (whole->resident_speedup > 1) {
    return fmt::format(
        "Offload it only if the data can stay on the device: {} would then be {} times as fast as "
        "the CPU, but slower with transfers.",
        whole->resident_backend, spell_ratio(whole->resident_speedup));
  }
  return "Keep it on the CPU at this size.";
}

Table figures_of(const Advice::Part& part) {
  std::vector<std::string> shares;
  shares.reserve(part.mix.size());
  for (const auto& [name, operations] : part.mix)
    shares.push_back(fmt::format("{} {}%", name, spell_ratio(100 * operations / part.operations)));
  return {{"operations", fmt::format("{}{}{}", spell_quantity(part.operations, ""),
                                     shares.empty() ? "" : ": ", fmt::join(shares, ", "))},
          {"unique bytes", spell_quantity(part.unique_bytes, "B")},
          {"intensity", fmt::format("{} operations a byte", spell_ratio(part.intensity))},
          {"working set", spell_quantity(part.working_set, "B")},
          {"parallelism",
           fmt::format("{} operations at a time, in up to {} threads",
                       spell_quantity(part.parallelism, ""), spell_quantity(part.threads, ""))},
          {"divergence", fmt::format("{:.0f}% of operations", 100 * part.divergence)}};
}

Table predictions_of(const Advice::Part& part) {
  Table table{{"back end", "resident", "with transfers", "unified", "energy (the same three)",
               "break-even count"}};
  for (const Advice::OnDevice& one : part.devices) {
    std::vector<std::string> row{spell_choice(one.backend, {.threads = one.threads})};
    std::vector<std::string> energies;
    for (const Advice::Cost* cost : {&one.resident, &one.with_transfers, &one.unified}) {
      const bool applies = cost == &one.resident || !is_on_the_host(one);
      row.push_back(applies ? spell_time(cost->seconds) : "-");
      if (applies && cost->joules) energies.push_back(spell_quantity(*cost->joules, "J"));
    }
    row.push_back(energies.empty() ? "not measured" : fmt::format("{}", fmt::join(energies, ", ")));
    row.push_back(is_on_the_host(one)
                      ? "-"
                      : fmt::format("{} resident, {} with transfers",
                                    spell_break_even(one.break_even_resident),
                                    spell_break_even(one.break_even_with_transfers)));
    table.push_back(std::move(row));
  }
  return table;
}

Table break_even_sizes_of(const Advice& advice) {
  const auto spell = [&](const Sizes& sizes) {
    std::vector<std::string> parts;
    for (const std::int64_t size : sizes)
      parts.push_back(fmt::format("{} = {}", printable(advice.size_names[parts.size()]), size));
    return parts.empty() ? "never" : fmt::format("{}", fmt::join(parts, ", "));
  };
  Table table{{"device", "resident", "with transfers"}};
  for (const Advice::OnDevice& one : advice.whole.devices) {
    if (!is_on_the_host(one) && !advice.size_names.empty())
      table.push_back({one.backend, spell(one.break_even_sizes_resident),
                       spell(one.break_even_sizes_with_transfers)});
  }
  return table;
}

Table ranking_of(const Advice& advice) {
  Table table{{"rank", "part", "device", "with transfers", "speed-up", "resident speed-up"}};
  for (const Advice::Candidate& one : advice.candidates) {
    table.push_back(
        {fmt::to_string(table.size()), one.part, one.backend,
         (one.seconds_saved >= 0 ? "saves " : "loses ") + spell_time(std::abs(one.seconds_saved)),
         spell_ratio(one.speedup),
         spell_ratio(one.resident_speedup) + " on " + one.resident_backend});
  }
  return table;
}

}  // namespace detail

std::ostream& operator<<(std::ostream& stream, const Advice& advice) {
  stream << detail::heading_of(advice) << '\n' << detail::verdict_of(advice) << '\n';
  for (const std::string& note : advice.notes) stream << "note: " << note << '\n';
  detail::print_part(stream, advice.whole, true);
  for (const Advice::Part& kernel : advice.kernels)
    detail::print_part(stream, kernel, advice.kernels.size() > 1);
  if (!advice.candidates.empty()) {
    stream << "\ncandidates:\n";
    detail::print_table(stream, detail::ranking_of(advice));
  }
  if (const detail::Table sizes = detail::break_even_sizes_of(advice); sizes.size() > 1) {
    stream << "\nbreak-even sizes:\n";
    detail::print_table(stream, sizes);
  }
  stream << "\ndevices:\n";
  for (const Advice::OnDevice& one : advice.whole.devices) {
    if (one.backend != "serial")
      stream << fmt::format("  {}: {}\n", one.backend, detail::printable(one.device));
  }
  return stream;
}

}  // namespace codegraph
