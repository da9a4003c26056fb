#include "family/instantiate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

#include <codegraph/error.hpp>
#include <codegraph/ir/rewriter.hpp>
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

/// Says why a family has no program at some sizes, before there is one to look at.
class SizeChecker {
 public:
  SizeChecker(const FamilyData& family, const Sizes& sizes)
      : family_(family), sizes_(sizes), amounts_(amounts_of(sizes)), names_(family.names()) {}

  [[noreturn]] void refuse(std::string_view reason) const {
    throw Error(
        fmt::format("the family has no program for {}: {}", family_.describe(sizes_), reason));
  }

  void check() const {
    for (std::size_t at = 0; at < sizes_.size(); ++at) check(family_.rules[at], sizes_[at]);
    const ProgramData& program = family_.program;
    for (const Buffer& buffer : program.buffers) {
      if (buffer.storage != Storage::argument) continue;
      check_count(buffer.length(), fmt::format("the length of '{}'", buffer.name));
    }
    for_each_step(program.steps, [&](const Step& step, std::int64_t) {
      const auto* repeat = std::get_if<Repeat>(&step.kind);
      if (repeat != nullptr && !std::in_range<std::int32_t>(check_count(repeat->trips, "a repeat")))
        refuse("a stage would run more than 2^31 times, which overflows its counter");
    });
    for (const Kernel& kernel : program.kernels()) {
      if (kernel.turn && kernel.extents[*kernel.turn].at(amounts_) == 0) continue;
      for (const Amount& extent : kernel.extents) check_count(extent, "a loop");
      check_strides(kernel);
      check_constants(kernel);
    }
  }

 private:
  void check(const SizeRule& rule, std::int64_t size) const {
    if (size < rule.least) {
      refuse(
          fmt::format("{} must be at least {}. Trace a smaller size as it is, or lower `least` "
                      "so that it is confirmed too",
                      rule.name, rule.least));
    }
    if (rule.round_down(size) != size) {
      refuse(fmt::format("{} must be {}a multiple of {}", rule.name,
                         rule.remainder == 0 ? "" : fmt::format("{} more than ", rule.remainder),
                         rule.multiple_of));
    }
  }

  std::int64_t check_count(const Amount& count, std::string_view of) const {
    const std::int64_t value = count.at(amounts_).fixed();
    if (value < 0) refuse(fmt::format("{} of {} would be {}", of, count.text(names_), value));
    return value;
  }

  void check_strides(const Kernel& kernel) const {
    for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t /*runs*/) {
      for (const Term& term : access.index.terms) {
        const std::int64_t stride = term.stride.at(amounts_).fixed();
        if (stride != 0 && (stride < 0) != (term.stride.typical() < 0)) {
          refuse(fmt::format("a stride of {} would be {}, and so run the other way",
                             term.stride.text(names_), stride));
        }
      }
    });
  }

  /// Where a type cannot hold a whole number, `T(n - 1)` and `T(n) - 1` differ, and no small trace
  /// says which the body has. A size or a counter by itself is taken to be converted, unless the
  /// body was seen to count.
  void check_constants(const Kernel& kernel) const {
    std::map<ValueId, const Index*> integers;
    for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
      if (family_.program.buffers[load.from.buffer].storage == Storage::integers)
        integers.emplace(load.result, &load.from.index);
    });
    std::map<ValueId, std::int64_t> rounded;
    for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
      const Type type = compute.operation.result();
      const auto integer = integers.find(compute.slots[0]);
      if (compute.operation.op() == Op::convert && integer != integers.end()) {
        if (type == Type::float32 && family_.counts_in_float32)
          check_counted(kernel, *integer->second);
        if (const std::optional<std::int64_t> number =
                find_unheld(kernel, *integer->second, type)) {
          if (!is_real(type) || !is_bare(*integer->second)) refuse_constant(*number, type);
          rounded.emplace(compute.result, *number);
        }
      }
      const bool inverts =
          compute.operation.op() == Op::div && kernel.values[compute.slots[0]].constant;
      if (inverts && rounded.contains(compute.slots[1]))
        refuse_constant(rounded[compute.slots[1]], type);
    });
  }

  void check_counted(const Kernel& kernel, const Index& index) const {
    for (const Amount& end : affine_range(kernel, index)) {
      const double magnitude = std::min(end.magnitude_at(amounts_), 0x1p62);
      if (magnitude > 0x1p24) refuse_constant(static_cast<std::int64_t>(magnitude), Type::float32);
    }
  }

  [[noreturn]] void refuse_constant(std::int64_t number, Type type) const {
    refuse(fmt::format("a constant would be made from {}, which overflows the whole numbers of {}",
                       number, name_of(type)));
  }

  /// A value of the index from which on the type does not hold every whole number.
  std::optional<std::int64_t> find_unheld(const Kernel& kernel, const Index& index,
                                          Type type) const {
    for (const Amount& end : affine_range(kernel, index)) {
      const std::int64_t number = end.at(amounts_).fixed();
      const auto is_held = [&](std::int64_t one) {
        return convert(convert(to_bits(one), Type::int64, type), type, Type::int64) == to_bits(one);
      };
      const bool is_alone =
          !is_real(type) || (index.is_constant() && index.offset.count_factors() > 0);
      if (!is_held(number) || (!is_alone && !is_held(number + (number < 0 ? 1 : -1))))
        return number;
    }
    return std::nullopt;
  }

  /// Whether it is rounded once, however the body wrote it.
  bool is_bare(const Index& index) const {
    const std::size_t factors = index.offset.count_factors();
    if (index.is_constant())
      return factors == 1 || (factors == 2 && std::ranges::max(sizes_) <= 1 << 24);
    return index.offset == 0 && index.terms.size() == 1 && index.terms.front().stride == 1;
  }

  const FamilyData& family_;
  const Sizes& sizes_;
  std::vector<Amount> amounts_;
  std::vector<std::string> names_;
};

/// Throws `std::overflow_error` if the kernel's bytes, threads or trips could not be counted.
void check_counts(const ProgramData& program, const Kernel& kernel) {
  constexpr std::size_t most_elements = std::size_t{1} << 59U;
  if (std::ranges::any_of(program.buffers,
                          [](const Buffer& one) { return one.size > most_elements; }))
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
  ProgramData result{
      .arguments = program.arguments, .buffers = program.buffers, .sites = program.sites};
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
    throw Error(fmt::format("the family has {} size{} ({}), but was given {}", family.rules.size(),
                            family.rules.size() == 1 ? "" : "s", fmt::join(family.names(), ", "),
                            sizes.size()));
  }
  const StandardArithmetic arithmetic;
  const SizeChecker checker(family, sizes);
  try {
    checker.check();
    ProgramData program = substitute(
        family.program, amounts_of(sizes), [&](const ProgramData& frame, const Kernel& kernel) {
          if (const std::optional<std::string> fault = find_fault(frame, kernel))
            checker.refuse(*fault);
        });
    verify_structure(program);
    program.operations = static_cast<std::size_t>(
        std::min(estimate_trace(family.program, sizes).operations, 0x1p63));
    return program;
  } catch (const std::overflow_error&) {
    checker.refuse("an index or a length would overflow");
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
