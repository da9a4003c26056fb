#include "emitted/built.hpp"

#include <codegraph/ir/itinerary.hpp>

#include <fmt/format.h>

#include <sstream>

#include "system/subprocess.hpp"

namespace test {
namespace {

cg::Sources emit_saved(const cg::Saved& saved, cg::EmitOptions options) {
  options.target = target();
  return std::visit([&](const auto& form) { return cg::emit(form, options); }, saved);
}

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
std::string write_caller(const std::string& name, const cg::Program& program, std::size_t sizes) {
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
      target() == "openmp" ? "-1" : fmt::format("{}_device({}, queue)", name, values);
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

}  // namespace

std::string target() { return compiles_cuda() ? "cuda" : backend(); }

Words plain_compiler() {
  if (target() == "cuda" && !cg::detail::find_program("nvcc")) skip_run("there is no nvcc");
  if (target() == "cuda") return {"nvcc", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-fPIC"};
  return {"g++", "-Wall", "-Wextra", "-Wpedantic", "-fPIC"};
}

Words heading_flags(const cg::Sources& sources) {
  Words flags;
  for (const auto& [name, text] : sources.files) {
    const std::size_t start = text.find("\n//   -O");
    if (start == std::string::npos) continue;
    std::istringstream line(text.substr(start + 3, text.find('\n', start + 1) - start - 3));
    for (std::string flag; line >> flag;)
      flags.push_back(flag == "-arch=native" && compiles_cuda() ? "-arch=sm_80" : flag);
  }
  return flags;
}

Built::Built(const cg::Saved& saved, cg::EmitOptions options, Words compiler)
    : sources(emit_saved(saved, options)), saved_(saved), name_(std::move(options.name)) {
  if (const auto* graph = std::get_if<cg::Graph>(&saved)) saved_ = cg::lower(*graph);
  const auto* family = std::get_if<cg::Family>(&saved);
  const cg::Sizes sizes = family != nullptr ? family->fitted_on().front() : cg::Sizes();
  const std::filesystem::path& in = directory_.path();
  sources.write(in);
  run_quietly({"gcc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wstrict-prototypes", "-fPIC",
               "-c", "-o", in / "caller.o",
               directory_.write("caller.c", write_caller(name_, program(sizes), sizes.size()))});
  if (compiler.empty()) {
    compiler = plain_compiler();
    std::ranges::copy(heading_flags(sources), std::back_inserter(compiler));
  }
  compiler.insert(compiler.end(), {"-shared", "-o", in / "built.so", in / "caller.o",
                                   in / (name_ + (target() == "cuda" ? ".cu" : ".cpp"))});
  run_quietly(compiler);
  library_ = std::make_unique<cg::detail::SharedLibrary>(
      std::array{(in / "built.so").string()}, cg::detail::SharedLibrary::Lifetime::permanent);
}

int Built::call(std::size_t count, const cg::Sizes& sizes, std::vector<void*> arrays) const {
  return find<Entry>("call_entry")(count, sizes.data(), arrays.data(), 0, nullptr);
}

int Built::call_on_device(std::size_t count, const cg::Sizes& sizes, std::vector<void*> arrays,
                          void* queue) const {
  return find<Entry>("call_entry")(count, sizes.data(), arrays.data(), 1, queue);
}

int Built::call(std::size_t count, const cg::Sizes& sizes, Arrays& arrays) const {
  std::vector<void*> pointers;
  for (cg::DynamicArray& array : arrays) pointers.push_back(array.bytes().data());
  return call(count, sizes, pointers);
}

std::string Built::error() const { return find<const char*()>(name_ + "_error")(); }

std::vector<std::size_t> Built::failures() const {
  const std::size_t* instances = nullptr;
  const std::size_t count = find<std::size_t(const std::size_t**)>(name_ + "_failures")(&instances);
  return {instances, instances + count};
}

void Built::release() const { find<void()>(name_ + "_release")(); }

cg::Program Built::program(const cg::Sizes& sizes) const {
  const auto* family = std::get_if<cg::Family>(&saved_);
  return family != nullptr ? family->at(sizes) : std::get<cg::Program>(saved_);
}

void Built::check(std::size_t count, const cg::Sizes& sizes, double tolerance) const {
  check(count, sizes, random_arrays(program(sizes).arguments(), count), tolerance);
}

void Built::check(std::size_t count, const cg::Sizes& sizes, const Arrays& given,
                  double tolerance) const {
  REQUIRE(library_->find(name_.c_str()) != nullptr);
  if (compiles_cuda()) return;
  const cg::Function reference = cg::compile(program(sizes), {.backend = "interpreter"});
  Arrays expected = given;
  const std::vector<std::size_t> failed =
      failed_instances([&] { reference.apply(count, expected); });
  Arrays results = given;
  const int status = call(count, sizes, results);
  CAPTURE(count);
  CHECK_MESSAGE(status == (failed.empty() ? 0 : 1), error());
  CHECK(failures() == failed);
  const cg::Comparison found = cg::compare(reference.arguments(), results, expected);
  CHECK_MESSAGE((found || (tolerance > 0 && found.error <= tolerance)), found);
}

}  // namespace test
