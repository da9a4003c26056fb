// A merged graph runs each step for all the paths that have it, so an operand may be one value on
// one path and another on the next. This works out which, from how the earlier guards came out.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "merge/draft.hpp"

namespace codegraph::detail {

/// A value that tells paths apart: a truth value, or an int32 from 0 to less than its width.
enum class SelectorId : std::uint32_t {};

/// The instances for which some selectors had certain values. The first is all of them.
enum class CaseId : std::uint32_t {};

/// A value, or a choice by a selector among diagrams. Equal ones have one number. The first is for
/// where no instance that matters can be.
enum class DiagramId : std::uint32_t {};
inline constexpr DiagramId any_value{};

class Decisions {
 public:
  explicit Decisions(Draft& draft);

  /// Each is later than those before, and is consulted after them.
  SelectorId add_selector(Ref value, Type type, std::size_t width);
  std::size_t width(SelectorId selector) const { return selectors_[selector].width; }

  /// The part of a case in which a selector has some value. A case is divided by one selector, with
  /// nothing else divided meanwhile.
  CaseId divide(CaseId whole, SelectorId selector, std::size_t value);

  DiagramId leaf(Ref value);

  /// `options` has one for each of the selector's values.
  DiagramId choice(SelectorId selector, std::vector<DiagramId> options);

  struct Entry {
    CaseId where;
    DiagramId value;
  };

  /// Writes the code for a value that is as given in each of these cases, and anything in others.
  Ref choose(Type type, std::span<const Entry> entries);

 private:
  struct Selector {
    Ref value;
    Type type;
    std::size_t width;
  };

  struct Case {
    CaseId whole;
    SelectorId selector;
    std::size_t value;
  };

  struct Diagram {
    Ref value;  ///< Of a leaf.
    SelectorId selector{};
    std::vector<DiagramId> options;
  };

  Ref write(Type type, DiagramId root);
  Ref write_indexed(Type type, std::vector<DiagramId> list, Ref index);
  std::vector<DiagramId> find_choices_by_truth(DiagramId root) const;

  Draft& draft_;
  IdVector<SelectorId, Selector> selectors_;
  IdVector<CaseId, Case> cases_;
  IdVector<DiagramId, Diagram> diagrams_;
  std::unordered_map<std::uint32_t, DiagramId> leaves_;
  std::map<std::pair<SelectorId, std::vector<DiagramId>>, DiagramId> choices_;
};

}  // namespace codegraph::detail
