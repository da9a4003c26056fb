#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

// Compilers take time that grows faster than the length of straight-line code.
constexpr std::int64_t most_statements_from_a_loop = 640;
constexpr std::int64_t most_statements_from_all_loops = 1536;

/// The same work as a single thread.
Kernel axes_to_loops(Kernel kernel) {
  for (; !kernel.axes.empty(); kernel.axes.pop_back()) {
    Loop loop{kernel.axes.back(), {}, std::move(kernel.body)};
    kernel.body.clear();
    kernel.body.push_back({std::move(loop)});
  }
  return kernel;
}

class Unroller : public Rewriter {
 public:
  Unroller(const Kernel& kernel, KernelBuilder& builder, const ProgramData& program,
           std::int64_t& budget)
      : Rewriter(kernel, builder), program_(program), budget_(budget) {}

 private:
  bool unrolls(const Loop& loop, std::int64_t trips) override {
    if (!contains<Load>(source(), loop.body) && !contains<Store>(source(), loop.body)) return false;
    std::int64_t unrolled = 0;
    for_each_statement(source(), loop.body,
                       [&](const Statement&, std::int64_t runs) { unrolled += trips * runs; });
    if (unrolled > std::min(most_statements_from_a_loop, budget_)) return false;
    budget_ -= trips * std::ssize(loop.body);  // Inner loops pay for themselves.
    return true;
  }

  ValueId load(const Load& original, Access from) override {
    const Buffer& buffer = program_.buffers[from.buffer];
    const bool is_known = buffer.storage == Storage::table || buffer.storage == Storage::integers;
    if (!is_known || !from.index.is_constant() || !from.index.offset.is_fixed()) {
      return Rewriter::load(original, std::move(from));
    }
    return builder().constant(buffer.type, buffer.entry(from.index.offset.fixed()));
  }

  const ProgramData& program_;
  std::int64_t& budget_;
};

}  // namespace

Kernel fuse_kernels(const ProgramData& program, const Stage& stage) {
  KernelBuilder builder;
  std::int64_t budget = most_statements_from_all_loops;
  for (const Kernel& kernel : stage.kernels) {
    const Kernel serial = axes_to_loops(kernel);
    Unroller(serial, builder, program, budget).copy_kernel();
  }
  return std::move(builder).finish();
}

}  // namespace codegraph::detail
