#include "kernels.hpp"

#include "cpu_bands.hpp"
#include "describe.hpp"
#include "frames.hpp"
#include "matrix_units.hpp"
#include "prepare.hpp"

namespace codegraph::detail {

Kernels print_kernels(const ProgramData& program, const Target& target, const Settings& settings,
                      const CallShape& shape, Needs& needs) {
  require_runnable(program);
  const StandardArithmetic arithmetic;
  const bool is_cpu = target.language == Language::cpp;
  ProgramData prepared = prepare(program, target, settings, shape);
  if (is_cpu) run_in_bands(prepared, target, settings, shape);
  const Context context(prepared, target, settings, shape);

  Kernels kernels{describe(context)};
  Module& module = kernels.module;
  module.allows_vectoriser = context.allows_vectoriser;
  Writer out;
  for (const StageId id : prepared.stages.ids()) {
    out.blank();
    if (prepared.fold) {
      (is_cpu ? print_cpu_fold : print_gpu_fold)(context, module, out);
    } else {
      (is_cpu ? print_cpu_stage : print_gpu_stage)(context, prepared.stages[id],
                                                   module.launches[id], out);
    }
    module.scratch_bytes = std::max(module.scratch_bytes, module.launches[id].scratch_bytes);
  }
  if (is_cpu) print_cpu_entry(context, module, out);
  module.source = std::move(out).take();
  for (const BufferId id : prepared.buffers.ids()) kernels.names.add(context.name(id));

  needs.text += module.source;
  needs.has_float64 = needs.has_float64 || uses_type(prepared, Type::float64);
  needs.has_guards = needs.has_guards || has_guards(prepared);
  needs.has_tiles = needs.has_tiles || (module.scratch_bytes > 0 && !prepared.fold);
  for (const Kernel& kernel : prepared.kernels()) {
    for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
      const Op op = compute.operation.op();
      if (info(op).is_function) needs.functions.emplace(op, compute.operation.operands());
    });
  }
  return kernels;
}

void print_types(const Needs& needs, Writer& out) {
  out.verbatim(type_definitions());
  if (needs.has_float64) out.line("typedef double f64;");
}

void print_definitions(const Target& target, const Needs& needs, Writer& out) {
  if (target.language == Language::cpp) {
    print_cpu_prelude(target, needs, out);
  } else if (needs.has_guards) {
    print_gpu_guards(target, out);
  }
  if (needs.uses(" add_products(")) out.verbatim(matrix_unit_definitions());
  for (const OwnFunction& function : dialect_of(target).own_functions) {
    if (!needs.uses(fmt::format("{}(", function.name))) continue;
    for (const std::string_view text : {function.callee, function.definition}) {
      if (!text.empty())
        out.verbatim(fmt::format("\n{}{}", dialect_of(target).helper, text.substr(1)));
    }
  }
}

}  // namespace codegraph::detail
