#include "family/instantiate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include <codegraph/error.hpp>
#include <codegraph/ir/requirements.hpp>
#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/text.hpp>
#include <codegraph/ir/transforms.hpp>

#include "index_bounds.hpp"

namespace codegraph::detail {
namespace {

class Substitution : public Rewriter {
 public:
  Substitution(const ProgramData& program, const Kernel& kernel, KernelBuilder& builder,
               std::span<const Amount> sizes)
      : Rewriter(kernel, builder), program_(program), sizes_(sizes) {}

 private:
  Amount restate(const Amount& amount) override { return amount.at(sizes_); }

  ValueId load(const Load& original, Access from) override {
    const Buffer& buffer = program_.buffers[from.buffer];
    if (buffer.storage == Storage::integers && from.index.is_constant() &&
        from.index.offset.is_fixed())
      return builder().constant(buffer.type, buffer.entry(from.index.offset.fixed()));
    return Rewriter::load(original, std::move(from));
  }

  const ProgramData& program_;
  std::span<const Amount> sizes_;
};

/// Throws `std::overflow_error` if the kernel's bytes, threads or trips could not be counted.
void check_counts(const ProgramData& program, const Kernel& kernel) {
  if (std::ranges::any_of(program.buffers, [](const Buffer& one) {
        return std::cmp_greater(one.size, most_buffer_elements);
      }))
    throw std::overflow_error("too many bytes");
  static_cast<void>(kernel.points());
  for_each<Loop>(kernel, [&](const Loop& loop, std::int64_t runs) {
    static_cast<void>(kernel.extents[loop.counter] * runs);
  });
}

std::optional<std::string> find_fault(const ProgramData& program, const Kernel& kernel) {
  check_counts(program, kernel);
  const std::optional<Overrun> overrun = find_overrun(program, kernel);
  if (!overrun) return std::nullopt;
  if (!overrun->buffer) return "the length of a loop would be negative";
  const Buffer& buffer = program.buffers[*overrun->buffer];
  if (buffer.storage == Storage::integers) throw std::overflow_error("too long a loop");
  return fmt::format("an index would leave {}, which has {} elements, for element {}",
                     buffer.storage == Storage::argument ? fmt::format("'{}'", buffer.name)
                                                         : "an intermediate array",
                     buffer.size, overrun->element);
}

double count_operations(const Kernel& kernel, const Block& block, std::span<const Amount> sizes) {
  double count = 0;
  for (const Statement& statement : block) {
    if (statement.as<Compute>() != nullptr) ++count;
    if (const auto* loop = statement.as<Loop>()) {
      const auto trips = static_cast<double>(kernel.extents[loop->counter].at(sizes).fixed());
      count += (loop->varying ? trips / 2 : trips) * count_operations(kernel, loop->body, sizes);
    }
  }
  return count;
}

/// `inspect` sees each kernel while it still has all the loads of the open one, of which some may
/// have been moved out of a loop that now has no trips.
ProgramData substitute(const ProgramData& program, std::span<const Amount> sizes,
                       const std::function<void(const ProgramData&, const Kernel&)>& inspect) {
  const StandardArithmetic arithmetic;
  ProgramData result{.arguments = program.arguments,
                     .buffers = program.buffers,
                     .sites = program.sites,
                     .fold = program.fold,
                     .instances = program.instances.at(sizes)};
  if (!std::ranges::all_of(sizes, &Amount::is_fixed)) result.open_sizes = sizes.size();
  for (Buffer& buffer : result.buffers) {
    const Amount length = buffer.length().at(sizes);
    // If it is negative, no stage that runs uses it.
    buffer.set_length(length.is_fixed() ? larger(length, 0) : length);
  }
  for (std::size_t at = 0; at < result.arguments.size(); ++at)
    result.arguments[at].size = result.buffers[static_cast<BufferId>(at)].size;

  IdVector<StageId, Stage> stages;
  for (const Stage& stage : program.stages) {
    Stage restated;
    for (const Kernel& kernel : stage.kernels) {
      const Amount turns = kernel.turn ? kernel.extents[*kernel.turn].at(sizes) : 1;
      if (turns == 0 || kernel.points().at(sizes) == 0) continue;
      KernelBuilder builder;
      if (kernel.turn) builder.add_turn(turns);
      Substitution(program, kernel, builder, sizes).copy_kernel();
      Kernel& copy = restated.kernels.emplace_back(std::move(builder).finish_unpruned());
      inspect(result, copy);
      remove_unused(copy);
    }
    stages.add(std::move(restated));
  }
  set_stages(result, std::move(stages), steps_at(program.steps, sizes));
  return result;
}

}  // namespace

ProgramData substitute(const ProgramData& program, std::span<const Amount> sizes) {
  return substitute(program, sizes, [](const ProgramData&, const Kernel&) {});
}

ProgramData instantiate(const FamilyData& family, const Sizes& sizes) {
  if (sizes.size() != family.rules.size()) {
    throw Error(fmt::format("the family has {} ({}), but was given {}",
                            counted(family.rules.size(), "size"), fmt::join(family.names(), ", "),
                            sizes.size()));
  }
  const StandardArithmetic arithmetic;
  const auto refusal = [&](std::string_view reason) {
    return Error(
        fmt::format("the family has no program for {}: {}", family.describe(sizes), reason));
  };
  try {
    const std::vector<Amount> amounts = amounts_of(sizes);
    for (const Requirement& requirement : list_requirements(family)) {
      if (!requirement.holds_at(amounts))
        throw refusal(requirement.explain(requirement.shown.at(amounts).text()));
    }
    ProgramData program =
        substitute(family.program, amounts, [&](const ProgramData& frame, const Kernel& kernel) {
          if (const std::optional<std::string> fault = find_fault(frame, kernel))
            throw refusal(*fault);
        });
    verify_structure(program);
    program.operations = static_cast<std::size_t>(
        std::min(estimate_trace(family.program, sizes).operations, 0x1p63));
    return program;
  } catch (const std::overflow_error&) {
    throw refusal("an index or a length would overflow");
  }
}

TraceLength estimate_trace(const ProgramData& program, const Sizes& sizes) {
  const std::vector<Amount> amounts = amounts_of(sizes);
  const auto value = [&](const Amount& one) {
    return static_cast<double>(one.at(amounts).fixed());
  };
  TraceLength length;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.storage == Storage::argument) length.elements += value(buffer.length());
  }
  for (const Kernel& kernel : program.kernels()) {
    double runs = kernel.turn ? value(kernel.extents[*kernel.turn]) : 1;
    for (const CounterId axis : kernel.axes) runs *= value(kernel.extents[axis]);
    length.operations += std::max(runs, 0.0) / static_cast<double>(1 + kernel.conditions.size()) *
                         count_operations(kernel, kernel.body, amounts);
  }
  return length;
}

}  // namespace codegraph::detail
