#include <iostream>

#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/graph_file.hpp>

#include "cuda/nvrtc.hpp"
#include "support/support.hpp"

namespace test {
namespace {

std::string& chosen() {
  static std::string name = "interpreter";
  return name;
}

std::optional<cg::detail::cuda::Nvrtc>& nvrtc() {
  static std::optional<cg::detail::cuda::Nvrtc> compiler;
  return compiler;
}

void compile_cuda_source(const cg::detail::cuda::Nvrtc& compiler, const cg::Program& program,
                         const cg::detail::Settings& settings) {
  using namespace cg::detail;
  std::uint64_t planar = 0;
  for (const BufferId id : program.data().buffers.ids()) {
    if (!program.data().buffers[id].is_shared()) planar |= std::uint64_t{1} << index_of(id);
  }
  for (const CallShape shape :
       {CallShape{}, {.batched = true}, {.batched = true, .planar = planar}}) {
    const Module module = generate(program.data(), {.language = Language::cuda}, settings, shape);
    CHECK(compiler.compile(module.source, 80, settings.math).binary.starts_with("\177ELF"));
  }
}

}  // namespace

void skip_run(const std::string& reason) {
  std::cout << "skipped: " << reason << '\n';
  std::exit(77);
}

void choose_backend(const std::string& name) {
  if (name == "nvrtc") {
    try {
      nvrtc().emplace(13);
    } catch (const cg::Error& error) {
      skip_run(error.what());
    }
    return;
  }
  chosen() = name;
  for (const cg::BackendStatus& status : cg::backends()) {
    if (status.name != name) continue;
    if (!status.available) skip_run(status.description);
    std::cout << name << ": " << status.description << '\n';
  }
}

const std::string& backend() { return chosen(); }

bool compiles_cuda() { return nvrtc().has_value(); }

cg::Graph reloaded(const cg::Graph& graph) {
  const std::vector<std::string> locations(graph.data().sites.size(), "somewhere");
  return cg::Graph(cg::detail::decode(encode(graph.data(), locations)));
}

cg::Function compile(const cg::Graph& graph, cg::Math math, cg::Inputs inputs) {
  const cg::Program program = cg::lower(graph);
  if (const auto& compiler = nvrtc()) {
    compile_cuda_source(*compiler, program, {math, inputs == cg::Inputs::packed});
  }
  cg::Function function =
      cg::compile(program, {.backend = backend(), .math = math, .inputs = inputs});
  CHECK(function.report().backend == backend());
  return function;
}

}  // namespace test
