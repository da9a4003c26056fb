#include <fmt/format.h>

#include <iostream>

#include <codegraph/inspect.hpp>
#include <nlohmann/json.hpp>

#include "subject.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_rows_listed = 40;

std::string_view kind_of(const Subject& subject) {
  constexpr std::array<std::string_view, 3> kinds{"graph", "program", "family"};
  return kinds[subject.saved().index()];
}

Json sizes_of(const Subject& subject) {
  Json sizes = Json::object();
  if (const auto* family = std::get_if<Family>(&subject.saved())) {
    auto size = subject.sizes().begin();
    for (const std::string& name : family->size_names()) sizes[name] = *size++;
  }
  return sizes;
}

Json to_json(const Structure::Group& group, std::size_t stage) {
  Json layouts = Json::array();
  for (const Structure::Access& access : group.accesses) {
    layouts.push_back({{"array", access.array},
                       {"access", access.is_store ? "write" : "read"},
                       {"layout", access.layout}});
  }
  return {{"stage", stage},       {"threads", group.threads},       {"axes", group.axes},
          {"loops", group.loops}, {"operations", group.operations}, {"layouts", layouts}};
}

Json to_json(const Subject& subject, const Structure& structure) {
  Json arguments = Json::array();
  for (const Argument& one : structure.arguments)
    arguments.push_back({{"name", one.name},
                         {"role", name_of(one.role)},
                         {"type", name_of(one.type)},
                         {"size", one.size}});
  Json stages = Json::array();
  Json groups = Json::array();
  for (const Structure::Stage& stage : structure.stages) {
    for (const Structure::Group& group : stage.groups)
      groups.push_back(to_json(group, stages.size()));
    stages.push_back({{"groups", stage.groups.size()},
                      {"runs", stage.runs},
                      {"per_instance", stage.is_per_instance}});
  }
  Json functions = Json::array();
  for (const HostSignature& function : structure.host_functions)
    functions.push_back(function.text());
  Json guards = Json::array();
  for (const Structure::Guard& guard : structure.guards)
    guards.push_back({{"location", guard.location}, {"cause", guard.cause}});
  return {{"kind", kind_of(subject)},
          {"sizes", sizes_of(subject)},
          {"arguments", arguments},
          {"operations", structure.operations},
          {"threads", structure.threads},
          {"critical_path", structure.critical_path},
          {"parallelism", structure.parallelism},
          {"table_bytes", structure.table_bytes},
          {"temporary_bytes", structure.temporary_bytes},
          {"approximate_functions", structure.approximate_functions},
          {"stages", stages},
          {"groups", groups},
          {"guards", guards},
          {"host_functions", functions}};
}

void print_section(std::string_view title, std::vector<std::vector<std::string>> rows) {
  std::cout << '\n' << title << (rows.empty() ? ": none\n" : ":\n");
  if (const std::size_t all = rows.size(); all > most_rows_listed) {
    rows.resize(most_rows_listed);
    rows.push_back({fmt::format("and {} more, which --json lists", all - most_rows_listed)});
  }
  print_table(rows, "  ");
}

std::string describe_group(const Structure::Group& group) {
  std::string text = counted(group.threads, "thread");
  if (group.axes.size() > 1) text += fmt::format(" ({})", fmt::join(group.axes, " x "));
  text += " of " + counted(group.operations, "operation");
  for (const std::size_t trips : group.loops)
    text += trips == 0 ? ", a loop that the data ends" : fmt::format(", a loop of {}", trips);
  return text;
}

void print_stages(const Structure& structure) {
  std::vector<std::vector<std::string>> groups;
  std::vector<std::vector<std::string>> layouts;
  for (std::size_t at = 0; at < structure.stages.size(); ++at) {
    const Structure::Stage& stage = structure.stages[at];
    std::string heading =
        fmt::format("stage {}{}", at, stage.is_per_instance ? "" : ", once a call");
    if (stage.runs > 1) heading += fmt::format(", {} times", stage.runs);
    for (const Structure::Group& group : stage.groups) {
      std::string name = fmt::format("group {}", groups.size());
      groups.push_back({std::exchange(heading, ""), name, describe_group(group)});
      for (const Structure::Access& access : group.accesses)
        layouts.push_back({std::exchange(name, ""), access.is_store ? "writes" : "reads",
                           access.array, access.layout});
    }
  }
  print_section("stages and groups", std::move(groups));
  print_section("layouts", std::move(layouts));
}

void print_text(const Subject& subject, const Structure& structure) {
  std::string kind(kind_of(subject));
  const Json sizes = sizes_of(subject);
  for (const auto& size : sizes.items())
    kind += fmt::format(", {} = {}", size.key(), size.value().dump());
  const std::vector<std::string>& approximate = structure.approximate_functions;
  print_table(
      {{"kind", kind},
       {"operations", fmt::to_string(structure.operations)},
       {"threads", fmt::format("{} in the widest stage", structure.threads)},
       {"parallelism", fmt::format("{:.1f}, with a critical path of {}", structure.parallelism,
                                   structure.critical_path)},
       {"memory", fmt::format("{} of tables, and {} of temporaries an instance",
                              counted(structure.table_bytes, "byte"), structure.temporary_bytes)},
       {"exact", approximate.empty() ? "yes, on every back end"
                                     : fmt::format("but for {}", fmt::join(approximate, ", "))}});

  std::vector<std::vector<std::string>> rows;
  rows.reserve(structure.arguments.size());
  for (const Argument& one : structure.arguments)
    rows.push_back({one.name, std::string(name_of(one.role)),
                    fmt::format("{}[{}]", name_of(one.type), one.size)});
  print_section("arguments", std::exchange(rows, {}));
  print_stages(structure);
  for (const Structure::Guard& guard : structure.guards)
    rows.push_back({guard.cause, guard.location});
  print_section("guards", std::move(rows));

  rows = {};
  for (const HostSignature& function : structure.host_functions) rows.push_back({function.text()});
  print_section("host functions", std::move(rows));
}

}  // namespace

void inspect_command(const Request& request) {
  const Subject subject(request, Subject::Unsized::choose);
  const Structure structure = inspect(subject.program());
  if (request.as_json) {
    print_json(to_json(subject, structure));
  } else {
    print_text(subject, structure);
  }
}

}  // namespace codegraph::cli
