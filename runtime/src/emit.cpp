#include <codegraph/emit.hpp>

#include <codegraph/codegen/emit.hpp>
#include <codegraph/ir/text.hpp>

#include "branches.hpp"
#include "system/documents.hpp"
#include "system/files.hpp"
#include "system/shared_library.hpp"

namespace codegraph {
namespace detail {
namespace {

Language language_of(const std::string& target) {
  if (target == "openmp") return Language::cpp;
  if (target == "cuda") return Language::cuda;
  if (target == "opencl") return Language::opencl;
  throw Error(fmt::format("there is no target {}: use openmp, cuda or opencl", quote(target)));
}

/// A function of the same name would take its place in the whole of a user's program.
bool is_in_c_library(const std::string& name) {
  try {
    const SharedLibrary maths(std::array<std::string, 1>{"libm.so.6"},
                              SharedLibrary::Lifetime::owned);
    return maths.find(name.c_str()) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

Sources emit_program(const ProgramData& program, const FamilyData* family,
                     const EmitOptions& options) {
  codegraph::check(options);
  return {emit_files({program,
                      family,
                      language_of(options.target),
                      options.name,
                      {.math = options.math, .tiles = options.tiles},
                      explain(program.sites)})};
}

}  // namespace
}  // namespace detail

void check(const EmitOptions& options) {
  detail::language_of(options.target);
  detail::check_name(options.name, detail::is_in_c_library(options.name));
  detail::check(options.tiles);
}

Sources emit(const Graph& graph, const EmitOptions& options) {
  check(options);
  return emit(lower(graph), options);
}

Sources emit(const Program& program, const EmitOptions& options) {
  return detail::emit_program(program.data(), nullptr, options);
}

Sources emit(const Family& family, const EmitOptions& options) {
  return detail::emit_program(family.data().program, &family.data(), options);
}

std::vector<std::string> Sources::stale_in(const std::filesystem::path& directory) const {
  std::vector<std::string> stale;
  for (const auto& [name, text] : files) {
    if (detail::read_file(directory / name) != text) stale.push_back(name);
  }
  return stale;
}

void Sources::write(const std::filesystem::path& directory) const {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw Error(fmt::format("cannot make '{}': {}", directory.string(), error.message()));
  std::vector<detail::Document> documents;
  for (const std::string& name : stale_in(directory))
    documents.push_back({directory / name, {files.at(name)}});
  detail::write_documents(documents);
}

}  // namespace codegraph
