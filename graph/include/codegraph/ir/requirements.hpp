// What a family's sizes must meet, as formulas, so that emitted code can check them too.
#pragma once

#include <functional>

#include <codegraph/ir/family_data.hpp>

namespace codegraph::detail {

struct Requirement {
  /// It must not be negative or, if there is a `holder`, must be a value of that type.
  Amount amount;
  std::optional<Type> holder;

  /// It applies only where all of these are positive.
  std::vector<Amount> where;

  /// Says what is wrong, given the text of `shown`.
  std::function<std::string(std::string_view)> explain;
  Amount shown;

  bool holds_at(std::span<const Amount> sizes) const;
};

/// The rules of the sizes; that no length is negative; that no stride turns round; and that no
/// constant overflows. Each may rely on those before it.
std::vector<Requirement> list_requirements(const FamilyData& family);

/// That every index lies inside its buffer, which `Family::at` checks on the numbers instead.
/// Throws `Error` if there is no formula for that.
std::vector<Requirement> list_bounds(const FamilyData& family);

}  // namespace codegraph::detail
