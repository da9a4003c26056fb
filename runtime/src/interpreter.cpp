// The back end that needs no compiler: the program's own evaluator.
#include <fmt/format.h>

#include <limits>

#include <codegraph/ir/transforms.hpp>

#include "backend.hpp"
#include "host_mirror.hpp"

namespace codegraph::detail {
namespace {

Module describe(const ProgramData& program) {
  Module module{.buffers = program.buffers};
  for (const Kernel& kernel : program.kernels) {
    module.launches.push_back({.name = fmt::format("kernel{}", module.launches.size()),
                               .per_instance = kernel.per_instance,
                               .threads = kernel.threads(),
                               .summary = fmt::format("{} thread{}; interpreted", kernel.threads(),
                                                      kernel.threads() == 1 ? "" : "s")});
  }
  return module;
}

class Interpreted : public Executable {
 public:
  explicit Interpreted(Program program)
      : Executable(describe(program.data()), false), program_(std::move(program)) {}

  std::vector<Failure> run(const Call& call) const override {
    std::vector<Argument> arguments(module.buffers.begin(),
                                    module.buffers.begin() + std::ssize(call.arguments));
    const HostMirror mirror(arguments, call.arguments, call.count);
    std::vector<Failure> failures = evaluate(program_.data(), mirror.arrays(), call.count);
    mirror.write_back();
    return failures;
  }

 private:
  Program program_;
};

class Interpreter : public Backend {
 public:
  Interpreter() : Backend("interpreter", "built in") {}

  std::unique_ptr<Executable> build(const Program& program, const Options& options,
                                    const CallShape& /*shape*/) override {
    return std::make_unique<Interpreted>(
        options.inputs == Inputs::packed ? Program(pack_inputs(program.data())) : program);
  }

  std::size_t most_statements() const override { return std::numeric_limits<std::size_t>::max(); }
};

}  // namespace

std::shared_ptr<Backend> open_interpreter() { return std::make_shared<Interpreter>(); }

}  // namespace codegraph::detail
