#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "scratch.hpp"
#include "sections.hpp"
#include "work.hpp"
#include "workloads/instances.hpp"

namespace bench {
namespace {

double megabytes_of(const std::filesystem::path& file) {
  return 1e-6 * static_cast<double>(std::filesystem::file_size(file));
}

void measure_graph_file(Results& results, const std::string& title,
                        const std::function<cg::Graph()>& trace) {
  const std::filesystem::path file = scratch("graph.cgraph");
  std::vector<double> tracing;
  std::vector<double> saving;
  std::vector<double> loading;
  std::size_t operations = 0;
  for (int round = 0; round < 5; ++round) {
    std::vector<cg::Graph> graphs;  // So that no time includes freeing one.
    tracing.push_back(seconds([&] { graphs.push_back(trace()); }));
    saving.push_back(seconds([&] { cg::save(graphs.front(), file); }));
    operations = graphs.front().operations();
    graphs.clear();
    loading.push_back(seconds([&] { graphs.push_back(cg::load(file)); }));
    if (graphs.front().operations() != operations)
      throw std::runtime_error("the loaded graph is wrong");
  }
  results.begin(fmt::format("A .cgraph file of {}: {:.1f} million operations", title,
                            1e-6 * static_cast<double>(operations)));
  results.add_time("tracing", median(tracing));
  results.add("saving over tracing", median(saving) / median(tracing), "times", {.at_most = 1});
  results.add("loading over tracing", median(loading) / median(tracing), "times", {.at_most = 1});
  results.add("the file", 1e3 * megabytes_of(file), "kB");
  results.add("an operation", 1e6 * megabytes_of(file) / static_cast<double>(operations), "bytes",
              {.at_most = 8});
}

cg::Graph trace_long_orbit() {
  return cg::trace([](auto state, auto dt) { workloads::lorenz(state.data(), dt, 410'000); },
                   cg::inout("state", std::vector<double>(3, 1)), cg::param("dt", 1e-3));
}

/// It has no repeats to find, and a constant for every other operation.
cg::Graph trace_random_product() {
  constexpr std::size_t rows = 1'000'000;
  static const std::vector<double> entries = random_values<double>(15 * rows);
  const auto body = [](auto x, auto y) {
    for (std::size_t at = 0; at < entries.size(); ++at)
      y[at / 15] += entries[at] * x[static_cast<std::size_t>(entries[at] * 1e13) % rows];
  };
  const std::span<const double> vector = std::span(entries).first(rows);
  return cg::trace(body, cg::in("x", vector), cg::inout("y", vector));
}

void measure_exchange(Results& results, const std::string& name) {
  const std::filesystem::path file = scratch(name);
  results.begin(fmt::format("Loading {}, of matmul", name));
  std::vector<double> per_node;
  for (const int n : {50, 80}) {
    const cg::Graph graph = trace_matmul(n);
    cg::save(graph, file);
    const double time = race({[&] { cg::load(file); }}, 3)[0];
    results.add_time(
        fmt::format("{} operations, in {:.0f} MB", graph.operations(), megabytes_of(file)), time,
        {.at_most = 10});
    per_node.push_back(time / static_cast<double>(graph.operations()));
  }
  results.add("a node's time in the larger over the smaller", per_node[1] / per_node[0], "times");
}

void measure_data(Results& results) {
  const cg::Argument argument{"x", cg::Role::in, cg::Type::float64, 8};
  const auto fill = [&](std::size_t rows) {
    cg::DynamicArray array(argument.type, rows, argument.size);
    std::ranges::copy(random_values<double>(array.size()), array.as<double>().begin());
    return array;
  };
  const auto speed_of_reading = [&](const std::filesystem::path& file,
                                    const cg::DynamicArray& expected) {
    if (!std::ranges::equal(cg::load_array(file, argument).as<double>(), expected.as<double>()))
      throw std::runtime_error(file.string() + " was misread");
    return megabytes_of(file) / race({[&] { cg::load_array(file, argument); }}, 5)[0];
  };

  cg::DynamicArray array = fill(8'000'000);
  cg::DynamicArray copy = array;
  cg::save_arrays(std::array{cg::ArrayFile{scratch("x.npy"), array}});
  const double copying =
      megabytes_of(scratch("x.npy")) /
      race({[&] { std::memcpy(copy.bytes().data(), array.bytes().data(), array.bytes().size()); }},
           5)[0];
  const double reading = speed_of_reading(scratch("x.npy"), array);
  const double copying_afresh =
      megabytes_of(scratch("x.npy")) / race({[&] { copy = cg::DynamicArray(array); }}, 5)[0];
  results.begin("Reading 512 MB of .npy from the page cache");
  results.add("memcpy, between arrays that are in memory already", copying, "MB/s");
  results.add("copying, into fresh memory", copying_afresh, "MB/s");
  results.add("reading, into fresh memory", reading, "MB/s");
  results.add("reading over memcpy", reading / copying, "times", {.at_least = 1});

  results.begin("Reading CSV");
  array = fill(500'000);
  cg::save_arrays(std::array{cg::ArrayFile{scratch("x.csv"), array}});
  results.add("17 digits", speed_of_reading(scratch("x.csv"), array), "MB/s", {.at_least = 100});
  for (double& value : array.as<double>()) value = std::round(100 * value) / 100;
  cg::save_arrays(std::array{cg::ArrayFile{scratch("x.csv"), array}});
  results.add("3 digits", speed_of_reading(scratch("x.csv"), array), "MB/s", {.at_least = 100});
  std::string text(std::istreambuf_iterator<char>(std::ifstream(scratch("x.csv")).rdbuf()), {});
  std::ranges::replace(text, ',', ';');
  std::ranges::replace(text, '.', ',');
  std::ofstream(scratch("x.csv")) << text;
  results.add("3 digits, with decimal commas", speed_of_reading(scratch("x.csv"), array), "MB/s",
              {.at_least = 100});
}

}  // namespace

void measure_files(Results& results) {
  measure_graph_file(results, "matmul", [] { return trace_matmul(247); });
  measure_graph_file(results, "a long orbit", trace_long_orbit);
  measure_graph_file(results, "a random sparse product", trace_random_product);
  measure_exchange(results, "graph.dot");
  measure_exchange(results, "graph.graphml");
  measure_data(results);
}

}  // namespace bench
