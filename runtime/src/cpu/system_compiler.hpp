#pragma once

#include <string>
#include <vector>

#include "kernel_cache.hpp"

namespace codegraph::detail {

/// The C++ compiler that CODEGRAPH_CXX or CXX names, or else the first found on the PATH.
class SystemCompiler {
 public:
  /// Throws `Error` if there is none.
  SystemCompiler();

  const std::string& path() const { return command_.front(); }

  /// A shared library. Throws an `Error` with the compiler's log if that fails. `machine` is what
  /// the flags' meaning depends on.
  Compiled compile(std::string_view source, const std::vector<std::string>& flags,
                   const std::vector<std::string>& libraries, std::string_view machine) const;

 private:
  std::vector<std::string> command_;
};

}  // namespace codegraph::detail
