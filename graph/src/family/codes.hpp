#pragma once

#include <deque>
#include <map>

#include "lower/translate_pattern.hpp"

namespace codegraph::detail {

/// The slots directly in a thread or in a loop, and the loops directly in it.
struct Scope {
  std::vector<std::size_t> slots;
  std::vector<Scope> loops;
  CounterId counter{};  ///< Of a loop.
};

/// A pattern without its sizes: a kernel with no axes, in which slot `s` is element `s` of buffer
/// 0, and a loop's trips mean nothing.
struct Code {
  static constexpr BufferId slots{};

  Kernel kernel;
  Scope scope;
  std::vector<Type> types;  ///< Of the slots.
  std::string text;         ///< The same for two codes only if all else is.

  /// A hash of its operations, whatever they read and whichever results are kept.
  Bits work = 0;

  /// For each slot that is stored to, the value.
  std::map<std::size_t, ValueId> stored;
};

/// Keeps each distinct code once.
class Codes {
 public:
  /// The graph's tables go in `frame`.
  Codes(const Analysis& analysis, ProgramData& frame)
      : analysis_(analysis), frame_(frame), tables_(frame) {}

  std::size_t number_of(const Pattern& pattern);
  const Code& of(const Pattern& pattern) { return codes_[number_of(pattern)]; }

  std::vector<Code> take() && { return {codes_.begin(), codes_.end()}; }

 private:
  const Analysis& analysis_;
  const ProgramData& frame_;
  Tables tables_;
  std::deque<Code> codes_;
  std::map<const Pattern*, std::size_t> numbers_;
};

}  // namespace codegraph::detail
