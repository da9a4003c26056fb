// Emitted sources for the back end under test, beside the interpreter.
#pragma once

#include "support/built_sources.hpp"
#include "support/support.hpp"

namespace test {

using Arrays = std::vector<cg::DynamicArray>;

/// That of the back end under test. The run that only compiles CUDA has `cuda`.
std::string target();

class Built : public BuiltSources {
 public:
  explicit Built(const cg::Saved& saved, cg::EmitOptions options = {}, Words compiler = {});

  using BuiltSources::call;
  int call(std::size_t count, const cg::Sizes& sizes, Arrays& arrays) const;

  /// Checks that it gives the interpreter's results and failures, within `tolerance` or else bit
  /// for bit. The run that only compiles checks nothing more.
  void check(std::size_t count, const cg::Sizes& sizes = {}, double tolerance = 0) const;
  void check(std::size_t count, const cg::Sizes& sizes, const Arrays& given,
             double tolerance = 0) const;
};

}  // namespace test
