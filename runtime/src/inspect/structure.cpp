#include <codegraph/inspect.hpp>
#include <codegraph/ir/itinerary.hpp>
#include <codegraph/ir/parallelism.hpp>

#include "inspect/drawings.hpp"
#include "system/source_lines.hpp"

namespace codegraph {
namespace detail {
namespace {

template <class T>
void add_once(std::vector<T>& list, T entry) {
  if (std::ranges::count(list, entry) == 0) list.push_back(std::move(entry));
}

bool is_on_axis(const Kernel& kernel, const Term& term) {
  return std::ranges::count(kernel.axes, term.counter) > 0;
}

/// Whether some thread's accesses of a buffer lie side by side.
bool has_neighbours(const Kernel& kernel, const Access& access) {
  bool found = std::ranges::any_of(access.index.terms, [&](const Term& term) {
    return !is_on_axis(kernel, term) && term.stride == 1;
  });
  for_each_access(kernel, [&](const Access& other, bool /*is_store*/, std::int64_t /*runs*/) {
    found = found || (other.buffer == access.buffer && other.index.terms == access.index.terms &&
                      std::abs((other.index.offset - access.index.offset).typical()) == 1);
  });
  return found;
}

/// The values that may differ from one thread to another.
IdVector<ValueId, bool> find_varying(const Kernel& kernel) {
  IdVector<ValueId, bool> varying(kernel.values.size(), false);
  const auto varies = [&](ValueId value) -> bool { return varying[value]; };
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t) {
    if (const auto* compute = statement.as<Compute>()) {
      varying[compute->result] = std::ranges::any_of(compute->operands(), varies);
    } else if (const auto* load = statement.as<Load>()) {
      const Index& index = load->from.index;
      varying[load->result] =
          (index.indirect && varies(*index.indirect)) ||
          std::ranges::any_of(index.terms, std::bind_front(is_on_axis, std::cref(kernel)));
    } else if (const auto* loop = statement.as<Loop>()) {
      for (const Carried& carried : loop->carried) varying[carried.variable] = true;
    }
  });
  return varying;
}

std::string_view layout_of(const Kernel& kernel, const Access& access,
                           const IdVector<ValueId, bool>& varying) {
  const Index& index = access.index;
  if (index.indirect && (kernel.axes.empty() || varying[*index.indirect])) return "irregular";
  const auto moves = [&](CounterId axis) { return index.stride(axis) != 0; };
  if (std::ranges::none_of(kernel.axes, moves)) return "uniform";
  if (!std::ranges::all_of(kernel.axes, moves)) return "reused";
  if (std::abs(index.stride(kernel.axes.back()).typical()) == 1) return "contiguous";
  return has_neighbours(kernel, access) ? "chunked" : "strided";
}

Structure::Group describe_group(const ProgramData& program, const Kernel& kernel,
                                std::int64_t runs) {
  Structure::Group group;
  for (std::int64_t turn = 0; turn < (kernel.width ? runs : 1); ++turn)
    group.threads = std::max<std::size_t>(group.threads, threads_in_turn(program, kernel, turn));
  for (const CounterId axis : kernel.axes) group.axes.push_back(kernel.extent(axis));
  for_each<Compute>(kernel, [&](const Compute&, std::int64_t times) { group.operations += times; });
  for_each<Loop>(kernel, [&](const Loop& loop, std::int64_t) {
    if (loop.control != Control::branch)
      group.loops.push_back(loop.is_counted() ? kernel.extent(loop.counter) : 0);
  });
  const IdVector<ValueId, bool> varying = find_varying(kernel);
  std::set<std::tuple<bool, BufferId, std::vector<Term>, bool>> seen;
  for_each_access(kernel, [&](const Access& access, bool is_store, std::int64_t) {
    const Buffer& buffer = program.buffers[access.buffer];
    if (buffer.storage == Storage::integers ||
        !seen.emplace(is_store, access.buffer, access.index.terms,
                      access.index.indirect.has_value())
             .second)
      return;
    std::string name = buffer.name;
    if (buffer.storage == Storage::table) name = "(table)";
    if (buffer.storage == Storage::temporary) name = "(temporary)";
    add_once(group.accesses, {name, is_store, std::string(layout_of(kernel, access, varying))});
  });
  return group;
}

}  // namespace

Structure describe_structure(const ProgramData& program) {
  const Parallelism parallelism = measure_parallelism(program, false);
  Structure structure{
      .arguments = program.arguments,
      .operations = program.operations,
      .critical_path = static_cast<std::size_t>(std::min(parallelism.critical_path, 0x1p63)),
      .parallelism = parallelism.ratio()};
  for (const Buffer& buffer : program.buffers) {
    if (buffer.storage == Storage::table) structure.table_bytes += buffer.bytes(1);
    if (buffer.storage == Storage::temporary) structure.temporary_bytes += buffer.bytes(1);
  }

  const IdVector<StageId, std::int64_t> runs = count_runs(program.steps, program.stages.size());
  for (const StageId id : program.stages.ids()) {
    Structure::Stage stage{.runs = static_cast<std::size_t>(runs[id]),
                           .is_per_instance = program.stages[id].per_instance()};
    std::size_t threads = 0;
    for (const Kernel& kernel : program.stages[id].kernels) {
      threads += stage.groups.emplace_back(describe_group(program, kernel, runs[id])).threads;
      for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
        const OpInfo& op = info(compute.operation.op());
        if (op.ulp > 0) add_once(structure.approximate_functions, std::string(op.name));
      });
    }
    structure.threads = std::max(structure.threads, threads);
    structure.stages.push_back(std::move(stage));
  }

  if (program.itinerary) {
    for (const HostCallee& callee : program.itinerary->functions)
      structure.host_functions.push_back(callee.signature);
  }

  const std::vector<std::string> lines = source_lines(program.sites);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const GuardSite& site = program.sites[at];
    add_once(structure.guards,
             {site.is_fault() ? "" : lines[at], std::string(name_of(site.cause))});
  }
  return structure;
}

}  // namespace detail

Structure inspect(const Program& program) { return detail::describe_structure(program.data()); }

}  // namespace codegraph
