// A graph, in a file.
#include <algorithm>
#include <functional>
#include <future>
#include <vector>

#include <codegraph/ir/available_memory.hpp>
#include <codegraph/ir/rounding.hpp>
#include <codegraph/ir/text.hpp>

#include "file/contents.hpp"
#include "file/repeats.hpp"

namespace codegraph::detail {
namespace {

constexpr std::uint64_t kinds = 4;
constexpr auto kind_of_none = static_cast<std::uint64_t>(Ref::Kind::none);
constexpr std::size_t nodes_worth_a_thread = 1U << 20U;

/// Operands that play one part, such as the left factors of all products. Each is stored as its
/// step from the last of its kind, which mostly takes a byte.
class OperandSeries {
 public:
  /// A node's operands are nearer to it than to each other.
  OperandSeries& of_node(std::size_t node) {
    last_[static_cast<std::size_t>(Ref::Kind::node)] = static_cast<std::int64_t>(node);
    return *this;
  }

  std::uint64_t to_number(Ref ref) {
    const auto kind = static_cast<std::uint64_t>(ref.kind());
    if (ref.is_none()) return kind;
    return fold_sign(ref.index() - std::exchange(last_[kind], ref.index())) * kinds + kind;
  }

  Ref from_number(std::uint64_t number) {
    const auto kind = static_cast<Ref::Kind>(number % kinds);
    if (kind == Ref::Kind::none) return {};
    const std::int64_t index = last_[number % kinds] += unfold_sign(number / kinds);
    if (index < 0 || index >= Ref::limit) FieldReader::refuse("an operand is out of range");
    return {kind, static_cast<std::size_t>(index)};
  }

 private:
  std::array<std::int64_t, kinds - 1> last_{};
};

/// A file lists the operations that it uses.
struct ListedOperation {
  Operation operation;
  int arity;
  std::array<OperandSeries, 3> operands{};
};

/// The list comes first in the file, but is known only once the nodes are written. So a repeat is
/// marked by a 0, and places count from 1.
FieldWriter encode_nodes(const GraphData& graph) {
  std::vector<std::uint32_t> places(evaluators.size(), 0);
  std::vector<ListedOperation> list;
  RepeatFinder finder(graph);
  FieldWriter nodes;
  constexpr std::size_t most_for_a_node = 4;
  std::array<std::uint64_t, 256> pending{};
  std::size_t count = 0;
  for (std::size_t node = 0; node < graph.size();) {
    if (count + most_for_a_node > pending.size())
      nodes.numbers(std::span(pending).first(std::exchange(count, 0)));
    if (const NodeRepeat repeat = finder.find(node); repeat.length > 0) {
      for (const std::size_t number : {std::size_t{0}, repeat.period, repeat.length})
        pending[count++] = number;
      node += repeat.length;
      continue;
    }
    const Operation operation = graph.operations[node];
    std::uint32_t& place = places[operation.code()];
    if (place == 0) {
      list.push_back({operation, arity(operation)});
      place = static_cast<std::uint32_t>(list.size());
    }
    ListedOperation& listed = list[place - 1];
    const Operands operands = graph.operands[node];
    pending[count++] = place;
    for (int at = 0; at < listed.arity; ++at)
      pending[count++] = listed.operands[at].of_node(node).to_number(operands[at]);
    ++node;
  }
  nodes.numbers(std::span(pending).first(count));

  FieldWriter out;
  out.number(list.size());
  for (const ListedOperation& listed : list) write_operation(out, listed.operation);
  out.number(graph.size());
  out.splice(std::move(nodes));
  return out;
}

class NodeReader {
 public:
  NodeReader(FieldReader& in, GraphData& graph, bool has_repeats)
      : in_(in), graph_(graph), has_repeats_(has_repeats) {
    for (std::size_t left = in.count(); left > 0; --left) {
      const Operation operation = read_operation(in);
      list_.push_back({operation, arity(operation)});
    }
    const std::size_t nodes = in.count(longest_repeat);
    if (nodes > Ref::limit) GraphData::refuse_more("operations");
    // Verifying takes a byte for each node and each element.
    require_memory(nodes * (sizeof(Operation) + sizeof(Operands) + 1) + graph.first_element.back(),
                   "its operations");
    graph.operations.resize(nodes);
    graph.operands.resize(nodes);
  }

  /// Reading is mostly waiting for fresh memory, and takes as long as verifying. So another thread
  /// reads each piece of a long graph while this one verifies the last.
  void read_and_verify() {
    auto piece = std::async(std::launch::deferred, &NodeReader::read_piece, this, 0);
    verify_as_set(graph_, [&] {
      const std::size_t end = piece.get();
      if (end < graph_.size()) piece = std::async(&NodeReader::read_piece, this, end);
      return end;
    });
  }

 private:
  std::size_t read_piece(std::size_t node) {
    const std::size_t end = std::min(node + nodes_worth_a_thread, graph_.size());
    FieldReader in = in_;  // A copy stays in registers.
    while (node < end) {
      std::uint64_t place = in.number();
      if (has_repeats_ && place-- == 0) {
        const NodeRepeat repeat{in.number(), in.number()};
        if (repeat.period == 0 || repeat.period > node / 2 ||
            repeat.length > std::min(longest_repeat, graph_.size() - node))
          FieldReader::refuse(fmt::format("the repeat at node {} is out of range", node));
        expand(graph_, node, repeat);
        node += repeat.length;
        continue;
      }
      if (place >= list_.size())
        FieldReader::refuse(fmt::format("the operation of node {} is not listed", node));
      ListedOperation& listed = list_[place];
      Operands& operands = graph_.operands[node] = {};
      for (int at = 0; at < listed.arity; ++at)
        operands[at] = listed.operands[at].of_node(node).from_number(in.number());
      graph_.operations[node++] = listed.operation;
    }
    in_ = in;
    return node;
  }

  FieldReader& in_;
  GraphData& graph_;
  bool has_repeats_;
  std::vector<ListedOperation> list_;
};

void write_outputs(FieldWriter& out, std::span<const Ref> outputs) {
  OperandSeries series;
  for (std::size_t at = 0; at < outputs.size();) {
    const std::size_t limit = at < 2 ? at : std::min(outputs.size(), at + longest_repeat);
    std::size_t end = at;
    while (end < limit && outputs[end] == extrapolate(outputs[end - 2], outputs[end - 1])) ++end;
    if (end - at >= 8) {
      out.number((end - at) * kinds + kind_of_none);
      at = end;
    } else {
      for (end = std::max(end, at + 1); at < end; ++at) out.number(series.to_number(outputs[at]));
    }
  }
}

void read_outputs(FieldReader& in, std::span<Ref> outputs) {
  OperandSeries series;
  for (std::size_t at = 0; at < outputs.size();) {
    const std::uint64_t number = in.number();
    const std::size_t repeated = number % kinds == kind_of_none ? number / kinds : 0;
    if (repeated == 0) {
      outputs[at++] = series.from_number(number);
      continue;
    }
    if (at < 2 || repeated > outputs.size() - at)
      FieldReader::refuse("a repeat of outputs is out of range");
    const std::uint32_t step = outputs[at - 1].word() - outputs[at - 2].word();
    std::uint32_t word = outputs[at - 1].word();
    for (const std::size_t end = at + repeated; at < end; ++at)
      outputs[at] = Ref::from_word(word += step);
  }
}

/// An argument's outputs follow it at once, so that its size is checked before it is believed.
void write_arguments(FieldWriter& out, const GraphData& graph) {
  out.number(graph.arguments.size());
  for (std::size_t at = 0; at < graph.arguments.size(); ++at) {
    const Argument& argument = graph.arguments[at];
    out.text(argument.name);
    out.number(static_cast<std::uint64_t>(argument.role));
    out.number(static_cast<std::uint64_t>(argument.type));
    out.number(argument.size);
    write_outputs(out, graph.outputs[at]);
  }
}

void read_arguments(FieldReader& in, GraphData& graph) {
  for (std::size_t left = in.count(); left > 0; --left) {
    Argument argument{std::string(in.text()), in.enumerator(Role::scalar, "role"),
                      in.enumerator(Type::float64, "type")};
    argument.size = argument.is_written() ? in.count(longest_repeat) : in.number();
    if (argument.is_written()) require_memory(argument.size * sizeof(Ref), "its outputs");
    graph.add_argument(std::move(argument));
    read_outputs(in, graph.outputs.back());
  }
}

/// Values go in blocks, which leave out the high bytes that all of theirs share.
constexpr std::size_t values_in_a_block = 256;

void write_values(FieldWriter& out, std::span<const Bits> values) {
  out.number(values.size());
  for (std::size_t at = 0; at < values.size(); at += values_in_a_block) {
    const auto block = values.subspan(at, std::min(values_in_a_block, values.size() - at));
    Bits differing = 1;
    for (const Bits value : block) differing |= value ^ block.front();
    const auto length = static_cast<std::size_t>(pieces_in(std::bit_width(differing), 8));
    out.number(length);
    out.word(block.front());
    for (const Bits value : block.subspan(1)) out.word(value ^ block.front(), length);
  }
}

LargeArray<Bits> read_values(FieldReader& in, bool has_blocks) {
  LargeArray<Bits> values(in.count());
  const std::size_t block = has_blocks ? values_in_a_block : 1;
  for (std::size_t start = 0; start < values.size(); start += block) {
    const std::size_t length = has_blocks ? in.enumerator(word_bytes, "length of a value") : 0;
    const Bits first = values[start] = in.word();
    for (std::size_t at = start + 1; at < std::min(start + block, values.size()); ++at)
      values[at] = in.word(length) ^ first;
  }
  return values;
}

/// A file tells functions apart by their names alone.
void write_functions(FieldWriter& out, std::span<const HostCallee> functions) {
  std::set<std::string_view> names;
  out.number(functions.size());
  for (const HostCallee& callee : functions) {
    const auto& [name, arguments, results, has_state] = callee.signature;
    if (!names.insert(name).second)
      throw Error(fmt::format("two host functions are named {}", quote(name)));
    out.text(name);
    for (const std::vector<Type>* types : {&arguments, &results}) {
      out.number(types->size());
      for (const Type type : *types) out.number(static_cast<std::uint64_t>(type));
    }
    out.number(has_state ? 1 : 0);
  }
}

std::vector<HostCallee> read_functions(FieldReader& in) {
  std::vector<HostCallee> functions;
  for (std::size_t left = in.count(); left > 0; --left) {
    auto& [name, arguments, results, has_state] = functions.emplace_back().signature;
    name = in.text();
    for (std::vector<Type>* types : {&arguments, &results}) {
      types->resize(in.count());
      for (Type& type : *types) type = in.enumerator(Type::float64, "type");
    }
    has_state = in.number() != 0;
  }
  return functions;
}

}  // namespace

void write_graph(FieldWriter& out, const GraphData& graph, std::span<const std::string> locations) {
  auto nodes = graph.size() > nodes_worth_a_thread
                   ? std::async(encode_nodes, std::cref(graph))
                   : std::async(std::launch::deferred, encode_nodes, std::cref(graph));
  out.number(graph.is_safeguarded ? 1 : 0);
  write_arguments(out, graph);
  write_values(out, graph.constants);
  for (std::size_t type = 0; type < type_count; ++type)
    write_values(out, graph.tables.of(static_cast<Type>(type)));
  write_sites(out, graph.sites, locations);
  write_functions(out, graph.functions);
  out.splice(nodes.get());
}

GraphData read_graph(FieldReader& in, std::uint64_t version) {
  GraphData graph;
  graph.is_safeguarded = in.enumerator(true, "flag");
  read_arguments(in, graph);
  graph.constants = read_values(in, version > 1);
  for (std::size_t type = 0; type < type_count; ++type)
    graph.tables.add(static_cast<Type>(type), read_values(in, version > 1));
  graph.sites = read_sites(in);
  if (version > 2) graph.functions = read_functions(in);
  NodeReader(in, graph, version > 1).read_and_verify();
  return graph;
}

}  // namespace codegraph::detail
