// A graph: scalar SSA in flat arrays. Nothing walks it recursively.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <codegraph/argument.hpp>
#include <codegraph/ir/host_service.hpp>
#include <codegraph/ir/id.hpp>
#include <codegraph/ir/large_array.hpp>
#include <codegraph/ir/semantics.hpp>

namespace codegraph::detail {

/// An operand: an earlier node, an element of an argument as it was before the call, a constant,
/// or nothing. Inputs and constants are not nodes, so they cost no memory and connect nothing.
class Ref {
 public:
  enum class Kind : std::uint8_t { node, input, constant, none };

  /// How many nodes, argument elements or constants a graph can have.
  static constexpr std::uint32_t limit = 1U << 30U;

  constexpr Ref() = default;
  constexpr Ref(Kind kind, std::size_t index)
      : word_(static_cast<std::uint32_t>(kind) << 30U | static_cast<std::uint32_t>(index)) {}

  static constexpr Ref from_word(std::uint32_t word) {
    Ref ref;
    ref.word_ = word;
    return ref;
  }

  constexpr Kind kind() const { return static_cast<Kind>(word_ >> 30U); }
  constexpr std::uint32_t index() const { return word_ % limit; }
  constexpr std::uint32_t word() const { return word_; }
  constexpr bool is_node() const { return word_ < limit; }
  constexpr bool is_none() const { return kind() == Kind::none; }

  friend constexpr bool operator==(Ref, Ref) = default;

 private:
  std::uint32_t word_ = ~0U;
};

using Operands = std::array<Ref, 3>;

/// An address in the code of an executable or a library, which becomes a file and a line only when
/// someone asks.
struct CodeAddress {
  std::string module;
  std::uintptr_t offset = 0;

  friend auto operator<=>(const CodeAddress&, const CodeAddress&) = default;
};

/// Why there is a guard. For the first three, the host needed a value of that kind.
enum class Cause : std::uint8_t { truth, integer, real, division, index, division_or_index };

using codegraph::name_of;
std::string_view name_of(Cause cause);

/// Where a guard came from.
struct GuardSite {
  Cause cause = Cause::truth;
  /// The place, and then its callers when it was first reached. A fault has none.
  std::vector<CodeAddress> calls;
  /// A site from a file has no addresses, but the text that they came to.
  std::string location;

  bool is_fault() const { return cause >= Cause::division; }

  friend auto operator<=>(const GuardSite&, const GuardSite&) = default;
};

/// The arrays of constants that `look_up` reads: those of each type one after another.
class ConstantTables {
 public:
  /// Returns where the table starts. Equal ones are stored once.
  std::uint32_t add(Type type, std::span<const Bits> entries);

  std::span<const Bits> of(Type type) const { return entries_[static_cast<std::size_t>(type)]; }

 private:
  std::array<std::vector<Bits>, type_count> entries_;
  std::unordered_multimap<std::size_t, std::uint32_t> starts_by_hash_;
};

/// Besides pure operations, a graph has these:
///
///     guard(actual, expected, site)  Fails the instance unless the first two are equal.
///     require(value, holds)          The value, which is undefined unless the condition holds.
///     instance()                     The instance's place in its batch.
///     gather(first, index, last)     The input `confine(index, last)` elements after `first`.
///     look_up(first, index, last)    The same, in the graph's tables.
///
/// In a skeleton's function, a gather's `last` may be an input. Its array is then *open*: one
/// element stands for it, and only its `HostArray` knows the rest.
///
/// An undefined value, which a division by zero also gives, is a *fault*: it fails the instance if
/// it reaches a guard or an output.
///
/// A *region* runs if `entered` holds, and then for as long as `again` does. It has no guards, and
/// only its results are used after it. Regions nest. `t` is a token, which only links the marks:
///
///     v = carry(initial)    For each variable.
///     t = loop(entered)     Or `branch`, which runs at most once.
///     ...
///     t = next(t, v, value) For each variable. They all change at once.
///     t = end(t, again)
///     r = result(t, v)
///
/// A *request* has one of the `functions` called on the host, if `enabled` holds. Nothing drops it,
/// and it is not made after a guard on the path has failed. If it is not made, its replies are 0.
/// One with an undefined argument is not made either: its replies are undefined, and if it has
/// none it fails the instance.
///
///     t = pass(argument, t)  For each, in order. The first `t` is a constant.
///     c = call(enabled, function, t)
///     r = reply(c, position)
struct GraphData {
  std::vector<Argument> arguments;

  /// Inputs number the elements of all arguments in one sequence. This has each argument's first
  /// number, and then the total.
  std::vector<std::uint32_t> first_element{0};

  /// The nodes, in the order recorded. Two arrays, so that no byte is padding.
  LargeArray<Operation> operations;
  LargeArray<Operands> operands;

  /// Their types are those of their uses. A value may be here more than once.
  LargeArray<Bits> constants;

  /// For each argument, what its elements become. Empty for one that is only read; none for an
  /// element that keeps its contents.
  std::vector<LargeArray<Ref>> outputs;

  /// A guard's third operand indexes this.
  std::vector<GuardSite> sites;
  ConstantTables tables;
  std::vector<HostCallee> functions;

  /// Whether its guards already see to every fault, and to every loop that might not end.
  bool is_safeguarded = false;

  /// The first few whole numbers that the body added or multiplied as float32 constants. They tell
  /// a family whether its constants are only converted, and so are not saved.
  std::set<float> folded_wholes;
  static constexpr std::size_t most_folded_wholes = 256;

  std::size_t size() const { return operations.size(); }

  void add_argument(Argument argument);

  Ref add_node(Operation operation, const Operands& refs) {
    if (size() == Ref::limit) refuse_more("operations");
    operations.push_back(operation);
    operands.push_back(refs);
    return {Ref::Kind::node, size() - 1};
  }

  Ref add_constant(Bits value) {
    if (constants.size() == Ref::limit) refuse_more("constants");
    constants.push_back(value);
    return {Ref::Kind::constant, constants.size() - 1};
  }

  Ref input(std::size_t argument, std::size_t element) const {
    return {Ref::Kind::input, first_element[argument] + element};
  }

  /// Of a `call`: its function, and the values that are passed to it.
  const HostCallee& callee_of(std::size_t call) const {
    return functions[constants[operands[call][1].index()]];
  }
  std::vector<Ref> passed_to(std::size_t call) const;

  /// A graph with the same arguments and all else that nodes refer to, but no nodes or outputs.
  GraphData without_nodes() const;

  /// The argument that an input belongs to.
  std::size_t argument_of(Ref input) const;

  /// Throws the error for a graph that has reached `Ref::limit`.
  [[noreturn]] static void refuse_more(std::string_view things);
};

/// Throws `Error` unless every operand exists, comes before its use and has the right type, and
/// the regions are well formed. The message calls a node what `name` does, or else by its number.
void verify(const GraphData& graph, const std::function<std::string(std::size_t)>& name = {});

/// The same, but arrays may be open.
void verify_traced(const GraphData& graph);

/// The same as the first, while the nodes are still being set. `more` returns how many are, until
/// all are.
void verify_as_set(const GraphData& graph, const std::function<std::size_t()>& more);

}  // namespace codegraph::detail
