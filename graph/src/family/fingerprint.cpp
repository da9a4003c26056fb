#include "family/fingerprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace codegraph::detail {
namespace {

/// Enough for a change to any variable of a small loop to reach the others.
constexpr int trips_of_an_open_loop = 4;

/// A constant, or else a hash.
struct Print {
  Bits bits = 0;
  bool is_constant = true;

  friend bool operator==(Print, Print) = default;
};

Bits blend(Bits hash, Bits more) {
  Bits mixed = (hash ^ hash >> 29U) * 0xBF58476D1CE4E5B9U + more;
  mixed = (mixed ^ mixed >> 32U) * 0x94D049BB133111EBU;
  return mixed ^ mixed >> 31U;
}

Bits blend(Bits hash, Print more) { return blend(hash + (more.is_constant ? 1 : 0), more.bits); }

/// It folds all that `KernelBuilder` does, so that it cannot tell whether that has been done.
Print print_of(Operation operation, Print a, Print b = {}, Print c = {}) {
  const auto plainly = [&] {
    const Bits kinds = Bits{operation.code()} << 3U | Bits{a.is_constant} << 2U |
                       Bits{b.is_constant} << 1U | Bits{c.is_constant};
    return Print{blend(kinds * 0xD6E8FEB86659FD93U + a.bits,
                       std::rotl(b.bits, 17) * 0x9E3779B97F4A7C15U +
                           std::rotl(c.bits, 41) * 0xC2B2AE3D27D4EB4FU),
                 false};
  };
  if (!a.is_constant && !b.is_constant && operation.op() != Op::select) return plainly();
  if (a.is_constant && b.is_constant && c.is_constant && can_fold(operation))
    return {evaluate(operation, a.bits, b.bits, c.bits)};
  const Op op = operation.op();
  if (op == Op::select && (a.is_constant || b == c)) return a.bits != 0 ? b : c;
  if (op == Op::convert && operation.result() == operation.operands()) return a;
  if (op == Op::neg) return {~a.bits, false};
  if (arity(operation) == 2 && a.is_constant != b.is_constant) {
    const auto [constant, other] = a.is_constant ? std::pair(a, b) : std::pair(b, a);
    if (is_identity(operation, constant.bits, a.is_constant)) return other;
    if (operation == Operation(Op::eq, Type::boolean))
      return print_of({Op::bit_not, Type::boolean}, other);
  }
  return plainly();
}

/// Of an argument's element; or of one that lies further on by what the data says.
Print print_of_input(std::size_t argument, std::int64_t element, Print further = {}) {
  if (further.is_constant) element += from_bits<std::int32_t>(std::exchange(further.bits, 0));
  return {blend(blend(~Bits{argument}, to_bits(element)), further), false};
}

/// `entry(at)` reads a table.
template <class Entry>
Bits hash_of_table(std::size_t size, Entry entry) {
  Bits hash = 0;
  for (std::size_t at = 0; at < size; ++at) hash = blend(hash, entry(at));
  return hash;
}

/// Guards may come in any order.
Bits hash_of_guard(Print condition, Print site) {
  return condition == Print{1} ? 0 : blend(blend(0, condition), site);
}

/// What a variable becomes in a trip that runs only if `runs` holds.
Print advanced(Print runs, Print next, Print variable) {
  return {blend(blend(blend(0, runs), next), variable), false};
}

class TracePrinter {
 public:
  explicit TracePrinter(const GraphData& graph) : graph_(graph), nodes_(graph.size()) {
    for (std::size_t type = 0; type < type_count; ++type) {
      const std::span<const Bits> table = graph.tables.of(static_cast<Type>(type));
      tables_[type] = hash_of_table(table.size(), [&](std::size_t at) { return table[at]; });
    }
    for (std::size_t node = 0; node < graph.size();) node = run(node);
  }

  Print of(Ref ref) const {
    if (ref.is_node()) return nodes_[ref.index()];
    if (ref.kind() == Ref::Kind::input) return input(ref, {});
    return {ref.is_none() ? 0 : graph_.constants[ref.index()]};
  }

  Bits guards = 0;

 private:
  Print input(Ref ref, Print further) const {
    const std::size_t argument = graph_.argument_of(ref);
    return print_of_input(argument, ref.index() - graph_.first_element[argument], further);
  }

  /// Returns the node after it, or after its region.
  std::size_t run(std::size_t node) {
    const Operation operation = graph_.operations[node];
    const auto [a, b, c] = graph_.operands[node];
    if (operation.opens_a_region()) return run_region(node);
    const auto confined = [&] { return print_of({Op::confine, Type::int32}, of(b), of(c)); };
    Print& result = nodes_[node];
    switch (operation.op()) {
      case Op::guard:
        guards += hash_of_guard(print_of({Op::eq, operation.operands()}, of(a), of(b)), of(c));
        break;
      case Op::gather:
        result = input(a, confined());
        break;
      case Op::look_up:
        result = {blend(tables_[static_cast<std::size_t>(operation.result())],
                        print_of({Op::add, Type::int32}, of(a), confined())),
                  false};
        break;
      case Op::carry:
      case Op::result:
        result = of(operation.op() == Op::carry ? a : b);
        break;
      default:
        result = print_of(operation, of(a), of(b), of(c));
    }
    return node + 1;
  }

  std::size_t run_region(std::size_t start) {
    Print runs = nodes_[start] = of(graph_.operands[start][0]);
    const int trips = graph_.operations[start].op() == Op::loop ? trips_of_an_open_loop : 1;
    std::size_t node = start;
    for (int trip = 0; trip < trips; ++trip) {
      std::vector<std::pair<Ref, Print>> changes;
      for (node = start + 1; graph_.operations[node].op() != Op::end; node = run(node)) {
        const auto [token, variable, next] = graph_.operands[node];
        if (graph_.operations[node].op() == Op::next)
          changes.emplace_back(variable, advanced(runs, of(next), of(variable)));
      }
      runs = advanced(runs, of(graph_.operands[node][1]), runs);
      for (const auto& [variable, print] : changes) nodes_[variable.index()] = print;
    }
    return node + 1;
  }

  const GraphData& graph_;
  LargeArray<Print> nodes_;
  std::array<Bits, type_count> tables_{};
};

/// What a program has stored.
struct PrintedMemory {
  struct Cell {
    Print print{0, false};
    std::int64_t run = 0;  ///< Of a stage, from 1, in which it was stored.
  };

  std::vector<std::vector<Cell>> cells;  ///< By buffer.
  std::int64_t run = 0;
  Bits guards = 0;
  bool has_race = false;
};

class KernelRun {
 public:
  KernelRun(const ProgramData& program, const Kernel& kernel, PrintedMemory& memory)
      : program_(program), kernel_(kernel), memory_(memory), counters_(kernel.extents.size(), 0) {
    for (const Value& value : kernel.values) values_.add({value.constant.value_or(0)});
  }

  void run(std::int64_t turn) {
    if (kernel_.turn) counters_[*kernel_.turn] = turn;
    run_axes(kernel_.axes);
  }

  void operator()(const Compute& compute) {
    const auto operand = [&](int at) {
      return at < arity(compute.operation) ? values_[compute.slots[at]] : Print();
    };
    values_[compute.result] = print_of(compute.operation, operand(0), operand(1), operand(2));
  }

  void operator()(const Load& load) { values_[load.result] = read(load.from); }

  void operator()(const Store& store) {
    PrintedMemory::Cell& cell = cell_at(store.to);
    const bool is_argument = program_.buffers[store.to.buffer].storage == Storage::argument;
    const bool is_again = is_argument ? cell.run != 0 : cell.run == memory_.run;
    memory_.has_race =
        memory_.has_race || (is_again && (is_argument || cell.print != values_[store.value]));
    cell = {values_[store.value], memory_.run};
  }

  void operator()(const Guard& guard) {
    memory_.guards += hash_of_guard(values_[guard.condition], values_[guard.site]);
  }

  void operator()(const Loop& loop) {
    for (const Carried& carried : loop.carried)
      values_[carried.variable] = values_[carried.initial];
    const std::int64_t trips = trips_of(loop);
    std::vector<Print> nexts(loop.carried.size());
    for (std::int64_t trip = 0; trip < trips; ++trip) {
      counters_[loop.counter] = trip;
      run(loop.body);
      std::ranges::transform(loop.carried, nexts.begin(), [&](const Carried& carried) {
        const Print next = values_[carried.next];
        return loop.is_counted()
                   ? next
                   : advanced(values_[loop.condition()], next, values_[carried.variable]);
      });
      for (std::size_t at = 0; at < nexts.size(); ++at)
        values_[loop.carried[at].variable] = nexts[at];
    }
  }

 private:
  std::int64_t trips_of(const Loop& loop) const {
    if (loop.control == Control::condition) return trips_of_an_open_loop;
    return loop.varying ? from_bits<std::int32_t>(values_[loop.varying->count].bits)
                        : kernel_.extent(loop.counter);
  }

  void run(const Block& block) {
    for (const Statement& statement : block) std::visit(*this, statement.kind);
  }

  void run_axes(std::span<const CounterId> axes) {
    if (axes.empty()) {
      const auto holds = [&](const Index& condition) { return sum_of(condition) >= 0; };
      if (std::ranges::all_of(kernel_.conditions, holds)) run(kernel_.body);
      return;
    }
    for (std::int64_t at = 0; at < kernel_.extent(axes.front()); ++at) {
      counters_[axes.front()] = at;
      run_axes(axes.subspan(1));
    }
  }

  std::int64_t sum_of(const Index& index) const {
    std::int64_t sum = index.offset.fixed();
    for (const Term& term : index.terms) sum += counters_[term.counter] * term.stride.fixed();
    return sum;
  }

  PrintedMemory::Cell& cell_at(const Access& access) {
    return memory_.cells[index_of(access.buffer)][static_cast<std::size_t>(sum_of(access.index))];
  }

  Print read(const Access& from) {
    const Buffer& buffer = program_.buffers[from.buffer];
    const Print indirect = from.index.indirect ? values_[*from.index.indirect] : Print();
    switch (buffer.storage) {
      case Storage::argument:
        return print_of_input(index_of(from.buffer), sum_of(from.index), indirect);
      case Storage::integers:
        return {buffer.entry(sum_of(from.index))};
      case Storage::table:
        return {blend(memory_.cells[index_of(from.buffer)].front().print.bits, indirect), false};
      default:
        memory_.has_race = memory_.has_race || cell_at(from).run == memory_.run;
        return cell_at(from).print;
    }
  }

  const ProgramData& program_;
  const Kernel& kernel_;
  PrintedMemory& memory_;
  IdVector<ValueId, Print> values_;
  IdVector<CounterId, std::int64_t> counters_;
};

PrintedMemory run_on_prints(const ProgramData& program) {
  PrintedMemory memory;
  for (const Buffer& buffer : program.buffers) {
    auto& cells = memory.cells.emplace_back(buffer.is_writable() ? buffer.size : 0);
    if (buffer.storage != Storage::table) continue;
    const auto entry = [&](std::size_t at) { return buffer.entry(static_cast<std::int64_t>(at)); };
    cells.push_back({{hash_of_table(buffer.size, entry)}});
  }
  IdVector<StageId, std::int64_t> turns(program.stages.size(), 0);
  const auto run = [&](StageId id) {
    ++memory.run;
    for (const Kernel& kernel : program.stages[id].kernels)
      KernelRun(program, kernel, memory).run(turns[id]);
    ++turns[id];
  };
  for_each_run(program.steps, run, [&](const Rotation& rotation) { rotation.apply(memory.cells); });
  return memory;
}

std::optional<std::string> compare_arguments(std::span<const Argument> traced,
                                             std::span<const Argument> fitted) {
  const auto identity = [](const Argument& one) { return std::tie(one.name, one.role, one.type); };
  if (!std::ranges::equal(traced, fitted, {}, identity, identity))
    return "the trace has other arguments";
  for (std::size_t at = 0; at < traced.size(); ++at) {
    if (traced[at].size == fitted[at].size) continue;
    return fmt::format("'{}' has {} elements, where the formula gives {}", traced[at].name,
                       traced[at].size, fitted[at].size);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_difference(const GraphData& trace, const ProgramData& program) {
  if (auto difference = compare_arguments(trace.arguments, program.arguments)) return difference;
  const StandardArithmetic arithmetic;
  const TracePrinter traced(trace);
  const PrintedMemory memory = run_on_prints(program);
  for (std::size_t argument = 0; argument < trace.outputs.size(); ++argument) {
    for (std::size_t at = 0; at < trace.outputs[argument].size(); ++at) {
      const Ref output = trace.outputs[argument][at];
      const PrintedMemory::Cell& cell = memory.cells[argument][at];
      const Print kept = print_of_input(argument, static_cast<std::int64_t>(at));
      if ((output.is_none() ? kept : traced.of(output)) == (cell.run == 0 ? kept : cell.print))
        continue;
      return fmt::format("element {} of '{}' is not computed as the formulas say", at,
                         trace.arguments[argument].name);
    }
  }
  if (traced.guards != memory.guards) return "the guards are not those that the formulas give";
  if (memory.has_race) return "two loops that were apart meet";
  return std::nullopt;
}

}  // namespace codegraph::detail
