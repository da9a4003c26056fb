#include "support/built_sources.hpp"

#include <fmt/format.h>

#include <sstream>

#include <codegraph/ir/itinerary.hpp>

#include "system/subprocess.hpp"

namespace test {

namespace cg = codegraph;

namespace {

void run_quietly(Words command) {
  const std::optional<std::string> program = cg::detail::find_program(command.front());
  if (!program) throw std::runtime_error(command.front() + " was not found");
  command.front() = *program;
  const cg::detail::Finished result = cg::detail::run_program(command);
  if (!result.succeeded || !result.output.empty())
    throw std::runtime_error(
        fmt::format("{}:\n{}", fmt::join(command, " "), result.output.substr(0, 3000)));
}

/// C that gives every function's entries one signature. It has no host functions to give.
std::string write_caller(const cg::EmitOptions& options, const cg::Program& program,
                         std::size_t sizes) {
  const std::string& name = options.name;
  const std::span<const cg::Argument> arguments = program.arguments();
  constexpr std::array c_types{"bool",     "int32_t", "uint32_t", "int64_t",
                               "uint64_t", "float",   "double"};
  std::string values = "count";
  for (std::size_t at = 0; at < sizes; ++at) values += fmt::format(", (size_t)sizes[{}]", at);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const bool is_scalar = arguments[at].role == cg::Role::scalar;
    values += is_scalar ? fmt::format(", *({}*)arrays[{}]",
                                      c_types[static_cast<std::size_t>(arguments[at].type)], at)
                        : fmt::format(", arrays[{}]", at);
  }
  if (const auto& itinerary = program.data().itinerary) {
    for (std::size_t at = 0; at <= itinerary->functions.size(); ++at) values += ", NULL";
  }
  const std::string on_device =
      options.target == "openmp" ? "-1" : fmt::format("{}_device({}, queue)", name, values);
  return fmt::format(R"(#include "{0}.h"
#include "{0}.h"
int call_entry(size_t count, const int64_t* sizes, void** arrays, int is_on_device, void* queue) {{
  (void)sizes, (void)arrays, (void)queue;
  return is_on_device ? {2} : {0}({1});
}}
)",
                     name, values, on_device);
}

using Entry = int(std::size_t, const std::int64_t*, void**, int, void*);

Words heading_flags(const cg::Sources& sources) {
  const bool has_gpu = std::filesystem::exists("/dev/nvidiactl");
  Words flags;
  for (const auto& [name, text] : sources.files) {
    const std::size_t start = text.find("\n//   -O");
    if (start == std::string::npos) continue;
    std::istringstream line(text.substr(start + 3, text.find('\n', start + 1) - start - 3));
    for (std::string flag; line >> flag;)
      flags.push_back(flag == "-arch=native" && !has_gpu ? "-arch=sm_80" : flag);
  }
  return flags;
}

}  // namespace

Words plain_compiler(std::string_view target) {
  if (target == "cuda") return {"nvcc", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-fPIC"};
  return {"g++", "-Wall", "-Wextra", "-Wpedantic", "-fPIC"};
}

BuiltSources::BuiltSources(const cg::Saved& saved, const cg::EmitOptions& options, Words compiler)
    : sources(std::visit([&](const auto& form) { return cg::emit(form, options); }, saved)),
      name(options.name),
      saved_(saved) {
  if (const auto* graph = std::get_if<cg::Graph>(&saved)) saved_ = cg::lower(*graph);
  const auto* family = std::get_if<cg::Family>(&saved);
  const cg::Sizes sizes = family != nullptr ? family->fitted_on().front() : cg::Sizes();
  const std::filesystem::path& in = directory_.path();
  sources.write(in);
  run_quietly({"gcc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wstrict-prototypes", "-fPIC",
               "-c", "-o", in / "caller.o",
               directory_.write("caller.c", write_caller(options, program(sizes), sizes.size()))});
  if (compiler.empty()) {
    compiler = plain_compiler(options.target);
    std::ranges::copy(heading_flags(sources), std::back_inserter(compiler));
  }
  compiler.insert(compiler.end(), {"-shared", "-o", in / "built.so", in / "caller.o",
                                   in / (name + (options.target == "cuda" ? ".cu" : ".cpp"))});
  run_quietly(compiler);
  library_ = std::make_unique<cg::detail::SharedLibrary>(
      std::array{(in / "built.so").string()}, cg::detail::SharedLibrary::Lifetime::permanent);
}

int BuiltSources::call(std::size_t count, const cg::Sizes& sizes, std::vector<void*> arrays) const {
  return find<Entry>("call_entry")(count, sizes.data(), arrays.data(), 0, nullptr);
}

int BuiltSources::call_on_device(std::size_t count, const cg::Sizes& sizes,
                                 std::vector<void*> arrays, void* queue) const {
  return find<Entry>("call_entry")(count, sizes.data(), arrays.data(), 1, queue);
}

std::string BuiltSources::error() const { return find<const char*()>(name + "_error")(); }

std::vector<std::size_t> BuiltSources::failures() const {
  const std::size_t* instances = nullptr;
  const std::size_t count = find<std::size_t(const std::size_t**)>(name + "_failures")(&instances);
  return {instances, instances + count};
}

void BuiltSources::release() const { find<void()>(name + "_release")(); }

cg::Program BuiltSources::program(const cg::Sizes& sizes) const {
  const auto* family = std::get_if<cg::Family>(&saved_);
  return family != nullptr ? family->at(sizes) : std::get<cg::Program>(saved_);
}

}  // namespace test
