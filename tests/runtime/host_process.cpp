// A process that uses codegraph, for the tests that need one of their own. It is built without
// OpenMP, and exits with 0 if all went well.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

namespace {

// Made before any driver starts, and so destroyed after the drivers' own handlers for exit.
std::optional<cg::Function> global_function;
std::optional<cg::DeviceView<double>> global_array;

cg::Function make(const std::string& backend) {
  const auto body = [](auto x) {
    for (int step = 0; step < 20; ++step) x[0] = x[0] + 1.5;
  };
  return cg::jit({.backend = backend}, body, cg::inout("x", std::vector<double>(1)));
}

/// Long enough to start OpenMP's threads.
bool works(const cg::Function& f) {
  std::vector<double> x(20'000, 1);
  f.batch(x.size(), x);
  return x == std::vector<double>(x.size(), 31);
}

bool child_answers_or_refuses(const cg::Function& f, const std::string& backend) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool is_right = false;
    try {
      is_right = works(f) && works(make(backend));
    } catch (const cg::Error& error) {
      is_right = std::string(error.what()).find("fork") != std::string::npos;
    }
    _exit(is_right ? 0 : 1);
  }
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool run(const std::string& scenario, const std::string& backend) {
  if (scenario == "reload") {
    for (int round = 0; round < 100; ++round) {
      if (!works(make(backend))) return false;
    }
    return true;
  }
  const cg::Function f = make(backend);
  if (!works(f)) return false;
  if (scenario == "fork") return child_answers_or_refuses(f, backend) && works(f);
  if (scenario == "source") std::cout << f.source();
  if (scenario == "global") {
    global_function = f;
    if (backend.starts_with("cuda") || backend.starts_with("opencl")) {
      global_array = cg::device_array<double>(backend, 100);
      f.batch(100, *global_array);
    }
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) { return argc == 3 && run(argv[1], argv[2]) ? 0 : 1; }
