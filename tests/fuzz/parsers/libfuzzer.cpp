// libFuzzer's entries. It passes over flags that start with two dashes, so those are ours:
// `--parser=NAME` and `--backend=NAME`.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "fuzz/parsers/parsers.hpp"

namespace {
const fuzz::Parser* chosen = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  for (const std::string_view word : std::span(*words, static_cast<std::size_t>(*count))) {
    const std::string_view value = word.substr(word.find('=') + 1);
    if (word.starts_with("--backend=")) fuzz::backend = value;
    for (const fuzz::Parser& parser : fuzz::parsers()) {
      if (word.starts_with("--parser=") && value == parser.name) chosen = &parser;
    }
  }
  if (chosen != nullptr) return 0;
  std::fputs("name a parser, as in --parser=csv\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen->accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
