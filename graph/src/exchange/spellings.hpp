// What a diagram may call operations, types and roles.
#pragma once

#include <codegraph/ir/text.hpp>

#include "exchange/diagram.hpp"

namespace codegraph::detail {

/// What a node does with its operands.
struct Action {
  Op op = Op::convert;
  bool is_reversed = false;  ///< `a > b` is `b < a`.

  /// Whether it only passes its operand on, in the node's type if it has one.
  bool copies() const { return op == Op::convert; }
  bool commutes() const;

  /// Whether it may have more than two operands, which it then takes from the left.
  bool folds() const { return commutes() && !Operation::compares(op); }

  bool operator==(const Action&) const = default;
};

/// By name or by symbol. A minus sign before one operand negates it.
std::optional<Action> find_action(std::string_view word, std::size_t operands);

std::optional<Type> find_type(std::string_view word);
std::optional<Role> find_role(std::string_view word);
std::optional<Cause> find_cause(std::string_view word);

/// What a node's attribute spells, if it has it. Throws `Error` if that is nothing.
template <class T>
std::optional<T> find_in(const Diagram& diagram, std::uint32_t node, Key key,
                         std::optional<T> (*find)(std::string_view)) {
  const std::string_view word = diagram.get(node, key);
  const std::optional<T> found = word.empty() ? std::nullopt : find(word);
  if (!word.empty() && !found) {
    diagram.refuse(node, "has the unknown " +
                             std::string(key_names[static_cast<std::size_t>(key)]) + " " +
                             quote(word));
  }
  return found;
}

}  // namespace codegraph::detail
