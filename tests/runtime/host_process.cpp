// A process that uses codegraph, for the tests that need one of their own. It is built without
// OpenMP, and exits with 0 if all went well.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "system/files.hpp"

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

/// Prints all that a locale could change, under the one that the environment names.
bool print_texts(const std::string& backend) {
  std::locale::global(std::locale(""));
  const std::string number = (std::ostringstream() << 1234.5).str();
  const cg::detail::ScratchDirectory folder;
  const auto print_file = [&](const char* name) {
    std::cout << cg::detail::read_file(folder.path() / name).value_or("");
  };
  const auto body = [](auto x) {
    for (auto& one : x) one = one * 1234.5 + 1e-7;
  };
  cg::Graph graph = cg::trace(body, cg::inout("x", std::vector<double>(1500)));
  for (const char* name : {"a.cgraph", "a.dot", "a.graphml"}) {
    cg::save(graph, folder.path() / name);
    graph = cg::load(folder.path() / name);
    print_file(name);
  }
  for (const char* target : {"openmp", "cuda", "opencl"}) {
    for (const auto& [name, text] : cg::emit(graph, {.target = target}).files) std::cout << text;
  }
  const cg::Function f = cg::compile(graph, {.backend = backend});
  std::vector arrays{cg::DynamicArray(cg::Type::float64, 1, 1500)};
  for (const char* name : {"a.csv", "a.npy"}) {
    f.apply(1, arrays);
    cg::save_arrays(std::array{cg::ArrayFile{folder.path() / name, arrays[0]}});
    arrays[0] = cg::load_array(folder.path() / name, f.arguments()[0]);
    print_file(name);
  }
  cg::Profile::shipped("h100").save(folder.path() / "a.json");
  cg::Profile::load(folder.path() / "a.json").save(folder.path() / "a.json");
  print_file("a.json");
  std::cout << f.source()
            << cg::Plan::from_json(cg::Plan().add(1, 20'000, "serial").to_json()).to_json()
            << number;
  return true;
}

bool run(const std::string& scenario, const std::string& backend) {
  if (scenario == "texts") return print_texts(backend);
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
