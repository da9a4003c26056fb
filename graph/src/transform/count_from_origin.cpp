#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

class OriginAdder : public Rewriter {
 public:
  OriginAdder(const Kernel& source, KernelBuilder& builder, BufferId origin)
      : Rewriter(source, builder), origin_(origin) {}

 private:
  ValueId compute(Operation operation, std::span<const ValueId> operands) override {
    const ValueId value = Rewriter::compute(operation, operands);
    if (operation.op() != Op::instance) return value;
    return builder().apply(Op::add, {builder().load(Type::int64, {origin_, {}}), value});
  }

  BufferId origin_;
};

}  // namespace

void count_from_origin(ProgramData& program) {
  std::optional<BufferId> origin;
  for (Kernel& kernel : program.kernels()) {
    if (!computes(kernel, Op::instance)) continue;
    if (!origin) {
      origin =
          program.buffers.add({{"first_instance", Role::scalar, Type::int64, 1}, Storage::origin});
    }
    kernel = rewrite<OriginAdder>(kernel, *origin);
  }
}

}  // namespace codegraph::detail
