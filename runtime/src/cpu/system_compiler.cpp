#include "cpu/system_compiler.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdlib>
#include <sstream>

#include <codegraph/error.hpp>

#include "system/files.hpp"
#include "system/subprocess.hpp"

namespace codegraph::detail {
namespace {

/// A variable holds a path, which may have spaces in it, or else a program and its first arguments.
std::vector<std::string> command_from(const char* variable, const std::string& value) {
  if (std::optional<std::string> whole = find_program(value)) return {std::move(*whole)};
  std::vector<std::string> words;
  std::istringstream text(value);
  for (std::string word; text >> word;) words.push_back(word);
  const std::optional<std::string> program = words.empty() ? std::nullopt : find_program(words[0]);
  if (!program)
    throw Error(fmt::format("{} names the compiler '{}', which was not found", variable, value));
  words[0] = *program;
  return words;
}

std::vector<std::string> find_command() {
  for (const char* variable : {"CODEGRAPH_CXX", "CXX"}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return command_from(variable, value);
  }
  for (const std::string_view name : {"c++", "g++", "clang++"}) {
    if (std::optional<std::string> path = find_program(name)) return {std::move(*path)};
  }
  throw Error(
      "no C++ compiler was found: none of c++, g++ and clang++ is on the PATH, and CXX is not set");
}

/// Tells one program from another without the cost of asking its version.
std::string identity_of(std::string_view word) {
  const std::optional<std::string> path = find_program(word);
  struct stat status{};
  if (!path || stat(path->c_str(), &status) != 0) return std::string(word);
  return fmt::format("{} {} {}.{}", *path, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace

SystemCompiler::SystemCompiler() : command_(find_command()) {}

Compiled SystemCompiler::compile(std::string_view source, const std::vector<std::string>& flags,
                                 const std::vector<std::string>& libraries,
                                 std::string_view machine) const {
  std::string toolchain =
      fmt::format("{}\n{} {}", machine, fmt::join(flags, " "), fmt::join(libraries, " "));
  for (const std::string& word : command_) toolchain += '\n' + identity_of(word);

  return compile_with_cache(toolchain, source, [&] {
    const ScratchDirectory scratch;
    const std::filesystem::path output = scratch.path() / "kernels.so";
    std::vector<std::string> command = command_;
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"-shared", "-fPIC", "-pipe", "-o", output,
                                   scratch.write("kernels.cpp", source)});
    command.insert(command.end(), libraries.begin(), libraries.end());

    const Finished result = run_program(command);
    std::optional<std::string> binary = read_file(output);
    if (!result.succeeded || !binary || !binary->starts_with("\177ELF")) {
      constexpr std::size_t longest_log = 4000;
      throw Error(fmt::format("the compiler {} {}:\n{}", path(),
                              result.succeeded ? "made no library" : "failed",
                              result.output.substr(0, longest_log)));
    }
    return std::move(*binary);
  });
}

}  // namespace codegraph::detail
