#pragma once

#include <concepts>
#include <memory>

#include <codegraph/family.hpp>
#include <codegraph/function.hpp>

namespace codegraph {
namespace detail {
class OpenKernels;
}

/// A family's kernels, compiled once with the sizes as arguments. Copies share them.
class FamilyFunction {
 public:
  /// For the library's own use: see `compile`.
  explicit FamilyFunction(std::shared_ptr<const detail::OpenKernels> kernels)
      : kernels_(std::move(kernels)) {}

  /// The function for these sizes, which needs no compiler. It refuses what `Family::at` does.
  template <std::integral... Numbers>
  Function at(Numbers... sizes) const {
    return at(detail::sizes_of(sizes...));
  }
  Function at(const Sizes& sizes) const;

 private:
  std::shared_ptr<const detail::OpenKernels> kernels_;
};

/// Compiles kernels that serve every size. Those of `compile(family.at(sizes))` have the sizes
/// baked in, and are somewhat faster.
FamilyFunction compile(const Family& family, const Options& options = {});

}  // namespace codegraph
