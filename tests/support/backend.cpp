#include <iostream>
#include <sstream>

#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/family_data.hpp>
#include <codegraph/ir/graph_file.hpp>
#include <codegraph/ir/itinerary.hpp>

#include "backend.hpp"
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

/// If this run is the one that does so.
void compile_cuda_source(const cg::detail::ProgramData& program,
                         const cg::detail::Settings& settings,
                         const cg::detail::CallShape& shape = {}) {
  const auto& compiler = nvrtc();
  if (!compiler) return;
  if (program.itinerary) {
    for (const cg::Program& code : program.itinerary->codes)
      compile_cuda_source(code.data(), settings, {.batched = shape.batched, .aligned = false});
    return;
  }
  const cg::detail::Module module =
      generate(program, {.language = cg::detail::Language::cuda}, settings, shape);
  CHECK(compiler->compile(module.source, 80, settings.math).binary.starts_with("\177ELF"));
}

void compile_for_batches(const cg::detail::ProgramData& program,
                         const cg::detail::Settings& settings) {
  std::uint64_t planar = 0;
  for (const cg::detail::BufferId id : program.buffers.ids()) {
    if (index_of(id) < 64 && !program.buffers[id].is_shared())
      planar |= std::uint64_t{1} << index_of(id);
  }
  compile_cuda_source(program, settings, {.batched = true});
  compile_cuda_source(program, settings, {.batched = true, .planar = planar});
}

template <class Form>
Form through_bytes(const Form& form, std::span<const cg::detail::GuardSite> sites) {
  const std::vector<std::string> locations(sites.size(), "somewhere");
  std::string file;
  for (const cg::detail::Bytes& piece : encode(form.data(), locations)) file += text_of(piece);
  return std::get<Form>(cg::detail::decode(file));
}

/// The interpreter's run also sees that every program it meets comes back whole from a file.
template <class Form>
void check_file_of(const Form& form, std::span<const cg::detail::GuardSite> sites) {
  if (backend() != "interpreter" || compiles_cuda()) return;
  const auto text = [](const Form& one) { return (std::ostringstream() << one).str(); };
  CHECK(text(through_bytes(form, sites)) == text(form));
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
  cg::check_backend_name(name);
  try {
    std::cout << name + ": " + cg::detail::open_backend(name)->description + '\n';
  } catch (const cg::Error& error) {
    skip_run(error.what());
  }
}

const std::string& backend() { return chosen(); }

bool compiles_cuda() { return nvrtc().has_value(); }

cg::Graph reloaded(const cg::Graph& graph) { return through_bytes(graph, graph.data().sites); }

cg::Function compile(const cg::Graph& graph, cg::Math math, cg::Inputs inputs) {
  const cg::Program program = cg::lower(graph);
  if (compiles_cuda()) compile_for_batches(program.data(), {math, inputs == cg::Inputs::packed});
  return test::compile(program, {.backend = backend(), .math = math, .inputs = inputs});
}

cg::Function compile(const cg::Program& program, const cg::Options& options) {
  compile_cuda_source(program.data(), cg::detail::settings_of(options));
  if (!program.data().itinerary) check_file_of(program, program.data().sites);
  cg::Function function = cg::compile(program, options);
  CHECK(function.report().backend == backend());
  return function;
}

cg::FamilyFunction compile(const cg::Family& family, const cg::Options& options) {
  compile_cuda_source(family.data().program, cg::detail::settings_of(options));
  check_file_of(family, family.data().program.sites);
  return cg::compile(family, options);
}

}  // namespace test
