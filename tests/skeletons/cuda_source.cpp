// With no GPU, CUDA's ways of folding can still be compiled.
#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/skeleton_program.hpp>

#include "cuda/nvrtc.hpp"
#include "skeletons/common.hpp"

TEST_CASE("NVRTC compiles each kind of fold" * doctest::test_suite("nvrtc")) {
  namespace ir = cg::detail;
  const std::array<float, 1> real{1};
  const std::array<std::int64_t, 1> whole{1};
  const ir::Routine map = ir::lower_routine(
      cg::trace([](auto x, auto y,
                   auto i) { y[0] = x[0] > 0 ? x[0] : -x[0], i[0] = cg::instance_index(); },
                cg::in("x", real), cg::out("y", real), cg::out("i", whole))
          .data());
  const ir::Routine combine =
      ir::lower_routine(cg::trace([](auto a, auto i, auto b, auto j, auto c,
                                     auto k) { c[0] = a[0] + b[0], k[0] = i[0] / j[0]; },
                                  cg::in("a", real), cg::in("i", whole), cg::in("b", real),
                                  cg::in("j", whole), cg::out("c", real), cg::out("k", whole))
                            .data());

  const ir::cuda::Nvrtc nvrtc(13);
  for (const ir::Combining how : {ir::Combining::all, ir::Combining::rows, ir::Combining::columns,
                                  ir::Combining::exclusive}) {
    const bool is_grid = how == ir::Combining::rows || how == ir::Combining::columns;
    const ir::SkeletonForm form{.inputs = {{{.type = cg::Type::float32}}},
                                .outputs = {cg::Type::float32, cg::Type::int64},
                                .combining = how,
                                .has_initial = true,
                                .is_grid = is_grid,
                                .sizes = is_grid ? 2U : 1U};
    const ir::Module module =
        generate(build_skeleton(form, map, &combine).program, ir::cuda_target(132), {}, {});
    CHECK(nvrtc.compile(module.source, 80, cg::Math::exact).binary.starts_with("\177ELF"));
  }
}
