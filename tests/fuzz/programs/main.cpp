// Compares random serial programs with what the library makes of them, and shrinks any that differ.
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "fuzz/programs/random_script.hpp"
#include "fuzz/programs/shrink.hpp"
#include "fuzz/programs/trial.hpp"
#include "system/documents.hpp"
#include "system/stopwatch.hpp"

namespace fuzz {
namespace {

using Kind = Verdict::Kind;

struct Settings {
  std::string backend = "interpreter";
  std::uint64_t first = 0;
  std::string with;
  std::uint64_t count = 1000;
  double seconds = 1e9;
  double shrinking_seconds = 120;
  std::vector<std::filesystem::path> cases;
};

/// What a child leaves for its parent, even if it dies.
struct Board {
  std::uint64_t next = 0;
  std::uint64_t agreed = 0;
  std::uint64_t instances = 0;
  Kind kind = Kind::agrees;
  std::array<char, 4000> detail{};
};

/// Only children run the library, so that a crash or a hang is a fault like any other.
class Fuzzer {
 public:
  explicit Fuzzer(Settings settings)
      : settings_(std::move(settings)),
        board_(*new(mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                         -1, 0)) Board) {}

  int run() {
    const Verdict opened = in_child([&] { require_backend(settings_.backend); });
    if (opened.is_fault()) {
      fmt::print("skipped: {}\n", opened.detail);
      return 77;
    }
    const std::size_t faults = settings_.cases.empty() ? try_seeds() : try_cases();
    return faults == 0 && board_.agreed > 0 ? 0 : 1;
  }

 private:
  std::size_t try_cases() {
    std::size_t faults = 0;
    for (const std::filesystem::path& path : settings_.cases) {
      const Verdict verdict = try_alone(parse(cg::detail::read_text_document(path)));
      if (verdict.kind == Kind::agrees) continue;
      fmt::print("{}: {}\n", path.string(), verdict.detail);
      ++faults;
    }
    return faults;
  }

  std::size_t try_seeds() {
    const cg::detail::Stopwatch clock;
    std::size_t faults = 0;
    const auto has_more = [&] {
      return board_.agreed + faults < settings_.count && clock.seconds() < settings_.seconds;
    };
    for (board_.next = settings_.first; has_more();) {
      const Verdict verdict = in_child([&] {
        // A library that has run a kernel may stay loaded, so each child takes only so many.
        for (int left = 500; left > 0 && has_more(); ++board_.next) {
          const Node script = random_script(board_.next);
          if (print(script).find(settings_.with) == std::string::npos) continue;
          if (!attempt(script)) return;
          --left;
        }
      });
      if (!verdict.is_fault()) continue;
      report(board_.next++, verdict);
      ++faults;
    }
    fmt::print("{}, seeds {} to {}: {} programs agree in {} instances, and {} do not\n",
               settings_.backend, settings_.first, board_.next - 1, board_.agreed, board_.instances,
               faults);
    return faults;
  }

  void report(std::uint64_t seed, Verdict verdict) {
    const Board before = board_;
    const cg::detail::Stopwatch clock;
    const Node least = shrink(random_script(seed), [&](const Node& script) {
      if (clock.seconds() > settings_.shrinking_seconds) return false;
      const Verdict now = try_alone(script);
      if (now.kind == verdict.kind) verdict = now;
      return now.kind == verdict.kind;
    });
    board_ = before;
    const std::string path = fmt::format("{}_{}.case", settings_.backend, seed);
    cg::detail::write_document(path, print(least));
    fmt::print("{}: {}\n{}", path, verdict.detail, print(least));
  }

  Verdict try_alone(const Node& script) {
    return in_child([&] { attempt(script); });
  }

  bool attempt(const Node& script) {
    alarm(300);
    const Verdict verdict = try_script(script, settings_.backend);
    post(verdict);
    board_.agreed += verdict.kind == Kind::agrees ? 1 : 0;
    board_.instances += verdict.instances;
    return !verdict.is_fault() && verdict.kind != Kind::malformed;
  }

  void post(const Verdict& verdict) {
    board_.kind = verdict.kind;
    board_.detail = {};
    verdict.detail.copy(board_.detail.data(), board_.detail.size() - 1);
  }

  template <class Action>
  Verdict in_child(Action action) {
    const cg::detail::ScratchDirectory home;
    post({});
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
      for (const char* variable : {"XDG_CACHE_HOME", "TMPDIR"})
        setenv(variable, home.path().c_str(), 1);
      try {
        action();
      } catch (const std::exception& error) {
        post({Kind::throws, error.what()});
      }
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status == 0) return {board_.kind, board_.detail.data()};
    return {Kind::dies, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited"};
  }

  Settings settings_;
  Board& board_;
};

}  // namespace
}  // namespace fuzz

int main(int argc, char** argv) try {
  fuzz::Settings settings;
  CLI::App app(
      "Compares random serial programs with their kernels. Each that differs is shrunk, and "
      "written here as a case.");
  app.add_option("--backend", settings.backend);
  app.add_option("--first", settings.first, "The first seed");
  app.add_option("--count", settings.count, "How many programs to compare");
  app.add_option("--with", settings.with, "Text that they must have, such as '(form open)'");
  app.add_option("--seconds", settings.seconds, "When to stop, if sooner");
  app.add_option("--shrinking", settings.shrinking_seconds, "Seconds for each fault");
  app.add_option("cases", settings.cases, "Files to try instead");
  CLI11_PARSE(app, argc, argv);
  return fuzz::Fuzzer(settings).run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "fuzz_programs: %s\n", error.what());
  return 1;
}
