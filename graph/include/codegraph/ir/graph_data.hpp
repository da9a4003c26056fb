// A graph: scalar SSA in flat arrays. Nothing walks it recursively.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <codegraph/argument.hpp>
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
    return {static_cast<Kind>(word >> 30U), word % limit};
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

/// Where a guard came from: an address in the code of `module`, which becomes a file and a line
/// only when someone asks, or else a description.
struct GuardSite {
  std::string module;
  std::uintptr_t address = 0;
  std::string description;
};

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

  /// A guard's third operand is a constant that indexes this.
  std::vector<GuardSite> sites;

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

  /// The argument that an input belongs to.
  std::size_t argument_of(Ref input) const;

  /// Throws the error for a graph that has reached `Ref::limit`.
  [[noreturn]] static void refuse_more(std::string_view things);
};

/// Throws `Error` unless every operand exists, comes before its use and has the right type.
void verify(const GraphData& graph);

}  // namespace codegraph::detail
