#pragma once

#include "support/support.hpp"
#include "system/files.hpp"

namespace test {

/// A shell script that stands in for the compiler, with a cold cache, while it lives.
class FakeCompiler {
 public:
  explicit FakeCompiler(const std::string& script)
      : path_(write(script)),
        compiler_("CODEGRAPH_CXX", path_),
        cache_("XDG_CACHE_HOME", directory_.path()) {}

  std::string write(const std::string& script) const {
    const std::filesystem::path path =
        directory_.write("a \"fake\" c++", "#!/bin/sh\n" + script + '\n');
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  std::filesystem::path cache() const { return directory_.path() / "codegraph"; }

 private:
  cg::detail::ScratchDirectory directory_;
  std::string path_;
  Variable compiler_;
  Variable cache_;
};

/// Compiles `x * factor`, checks what it computes, and returns its report.
inline cg::Report check_product(double factor, const cg::Options& options = {.backend = "serial"}) {
  std::vector<double> x{3};
  const cg::Function f = cg::jit(options, [factor](auto y) { y[0] *= factor; }, cg::inout("x", x));
  f(x);
  CHECK(x[0] == 3 * factor);
  return f.report();
}

}  // namespace test
