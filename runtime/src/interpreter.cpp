// The back end that needs no compiler: the program's own evaluator.
#include <limits>

#include <codegraph/ir/family_data.hpp>
#include <codegraph/ir/transforms.hpp>

#include "backend.hpp"
#include "host_mirror.hpp"

namespace codegraph::detail {
namespace {

class Interpreted : public Executable {
 public:
  explicit Interpreted(Program program)
      : Executable(describe(program.data()), false), program_(std::move(program)) {}

  std::vector<Failure> run(const Call& call) const override {
    std::vector<Argument> arguments(module.buffers.begin(),
                                    module.buffers.begin() + std::ssize(call.arguments));
    const HostMirror mirror(arguments, call.arguments, call.count);
    if (call.launch_seconds != nullptr) call.launch_seconds->clear();
    std::vector<Failure> failures =
        evaluate(program_.data(), mirror.arrays(), call.count, call.only, call.context.first);
    mirror.write_back();
    return failures;
  }

  std::unique_ptr<Executable> at(std::span<const std::int64_t> sizes) const override {
    const std::vector<Amount> amounts(sizes.begin(), sizes.end());
    return std::make_unique<Interpreted>(Program(substitute(program_.data(), amounts)));
  }

 private:
  Program program_;
};

class Interpreter : public Backend {
 public:
  Interpreter() : Backend("interpreter", "built in") {}

  std::unique_ptr<Executable> build(const Program& program, const Settings& settings,
                                    const CallShape& /*shape*/) override {
    return std::make_unique<Interpreted>(
        settings.packs_inputs ? Program(pack_inputs(program.data())) : program);
  }

  std::size_t most_statements() const override { return std::numeric_limits<std::size_t>::max(); }
};

}  // namespace

std::shared_ptr<Backend> open_interpreter() { return std::make_shared<Interpreter>(); }

}  // namespace codegraph::detail
