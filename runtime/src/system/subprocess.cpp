#include "system/subprocess.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstdlib>

#include "system/descriptor.hpp"
#include "system/files.hpp"

namespace codegraph::detail {

std::optional<std::string> find_program(std::string_view name) {
  const auto is_program = [](const std::string& path) {
    std::error_code unknown;
    return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, unknown);
  };
  if (name.find('/') != std::string_view::npos) {
    return is_program(std::string(name)) ? std::optional<std::string>(name) : std::nullopt;
  }
  const char* variable = std::getenv("PATH");
  std::string_view rest = variable != nullptr ? variable : "/usr/local/bin:/usr/bin:/bin";
  while (!rest.empty()) {
    const std::string_view directory = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), directory.size() + 1));
    std::string path = fmt::format("{}/{}", directory, name);
    if (!directory.empty() && is_program(path)) return path;
  }
  return std::nullopt;
}

Finished run_program(const std::vector<std::string>& command) {
  const auto not_started = [&] {
    return Finished{false, fmt::format("cannot start {}: {}", command[0], system_error_text())};
  };
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return not_started();
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, writing.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int refusal = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (refusal != 0) {
    errno = refusal;
    return not_started();
  }

  writing.close();
  Finished finished{.output = reading.read_all().value_or("")};
  // A host that ignores SIGCHLD leaves no status to collect; then only the output can tell.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  finished.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
  return finished;
}

}  // namespace codegraph::detail
