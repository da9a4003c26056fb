#pragma once

#include "files/folder.hpp"
#include "system/subprocess.hpp"

namespace test {

/// A folder in which the command runs, with a graph of `c = k * x[0] - x[1]`.
struct Shell : Folder {
  struct Outcome {
    int status;
    std::string out;
    std::string errors;
  };

  Shell() {
    write("g.dot", R"(digraph { k [role=param]; {k "x[0]"} -> p [label="*"]
                                c [op=sub]; p -> c [arg=0]; "x[1]" -> c [arg=1] })");
    write("x.csv", "1,2\n3,0.5\n");
  }

  /// `words` are as a shell takes them, and so is any `launcher` that is to start the command.
  Outcome run(const std::string& words, const std::string& launcher = "") const {
    const std::string script =
        R"(cd "$1" && { )" + launcher + R"( "$0" )" + words + "; } >.out 2>.errors; echo $?";
    const std::string status =
        cg::detail::run_program({"/bin/sh", "-c", script, COMMAND, path()}).output;
    return {std::stoi(status), read(".out"), read(".errors")};
  }

  std::string output_of(const std::string& words) const {
    const Outcome outcome = run(words);
    CHECK_MESSAGE(outcome.status == 0, words, ": ", outcome.errors);
    return outcome.out;
  }

  void check_fails(const std::string& words, int status, const std::string& message) const {
    const Outcome outcome = run(words);
    INFO(words, ": ", outcome.errors);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK(contains(outcome.errors, message));
  }
};

}  // namespace test
