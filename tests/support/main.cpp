#define DOCTEST_CONFIG_IMPLEMENT
#include <filesystem>
#include <span>
#include <string_view>

#include "support/support.hpp"
#include "system/files.hpp"

int main(int argc, char** argv) {
  // Each run starts cold, and leaves the user's cache alone.
  static const cg::detail::ScratchDirectory cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);

  constexpr std::string_view flag = "--backend=";
  for (const std::string_view word : std::span(argv, static_cast<std::size_t>(argc))) {
    if (word.starts_with(flag)) test::choose_backend(std::string(word.substr(flag.size())));
  }
  return doctest::Context(argc, argv).run();
}
