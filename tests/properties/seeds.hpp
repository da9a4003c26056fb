#pragma once

#include <numeric>

#include "support/support.hpp"

namespace test {

/// So many on the interpreter, and so many where each must be compiled. CODEGRAPH_TEST_SEEDS sets
/// another number, and CODEGRAPH_TEST_FIRST_SEED the first.
inline std::vector<std::uint64_t> seeds(std::uint64_t interpreted, std::uint64_t compiled) {
  const auto setting = [](const char* name, std::uint64_t otherwise) -> std::uint64_t {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : otherwise;
  };
  const bool is_quick = backend() == "interpreter" && !compiles_cuda();
  std::vector<std::uint64_t> all(
      setting("CODEGRAPH_TEST_SEEDS", is_quick ? interpreted : compiled));
  std::iota(all.begin(), all.end(), setting("CODEGRAPH_TEST_FIRST_SEED", 0));
  return all;
}

}  // namespace test
