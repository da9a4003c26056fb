// What lowering gives every program, so that `verify` takes it on trust, but a file might lack.
#include <algorithm>

#include "family/instantiate.hpp"
#include "file/contents.hpp"

namespace codegraph::detail {
namespace {

void expect(bool condition, std::string_view fault) {
  if (!condition) FieldReader::refuse(fault);
}

bool are_alike(const Argument& a, const Argument& b) {
  return a.role == b.role && a.type == b.type && a.size == b.size;
}

void verify_buffer(const Buffer& buffer) {
  expect(std::cmp_less_equal(buffer.size, most_buffer_elements) &&
             (buffer.role != Role::scalar || buffer.length() == 1),
         "a buffer has an impossible size");
  expect(buffer.narrow_bytes == 0 || (buffer.narrow_bytes <= 2 && buffer.type == Type::int32 &&
                                      buffer.storage == Storage::table),
         "a buffer has entries of an impossible size");
  const bool is_per_instance = buffer.storage == Storage::temporary && buffer.role == Role::inout;
  expect(buffer.storage == Storage::argument || buffer.role == Role::param || is_per_instance,
         "a buffer has the wrong role");
  expect(buffer.storage != Storage::integers || is_integer(buffer.type),
         "the integers are of another type");
  expect(!buffer.read_after_write ||
             (buffer.storage == Storage::argument && buffer.role == Role::inout),
         "a buffer that is not updated has a hazard");
}

void verify_arguments(const ProgramData& program) {
  const auto is_argument = [](const Buffer& one) { return one.storage == Storage::argument; };
  const std::span<const Buffer> buffers(program.buffers.begin(),
                                        std::ranges::find_if_not(program.buffers, is_argument));
  expect(std::ranges::count_if(program.buffers, is_argument) == std::ssize(buffers) &&
             buffers.size() <= 64,
         "its arguments' buffers are out of place");
  if (program.pooled.empty()) {
    expect(std::ranges::equal(program.arguments, buffers, are_alike),
           "its arguments differ from their buffers");
    return;
  }
  expect(program.pooled.size() == program.arguments.size() && program.open_sizes == 0,
         "an argument has no place");
  for (std::size_t at = 0; at < program.arguments.size(); ++at) {
    const Argument& argument = program.arguments[at];
    const auto [pool, offset] = program.pooled[at];
    const Role role = argument.role == Role::scalar ? Role::param : argument.role;
    expect(pool < buffers.size() && buffers[pool].type == argument.type &&
               buffers[pool].role == role && offset <= buffers[pool].size &&
               argument.size <= buffers[pool].size - offset &&
               (argument.role != Role::scalar || argument.size == 1),
           "an argument lies outside its pool");
  }
}

/// Counters are numbered from the outermost, and an index has its terms in that order.
void verify_counters(const Kernel& kernel, const Block& block, std::uint32_t least) {
  for (const Statement& statement : block) {
    const Loop* loop = statement.as<Loop>();
    if (loop == nullptr) continue;
    expect(index_of(loop->counter) >= least, "its counters are out of order");
    expect(!loop->varying || (loop->is_counted() && loop->varying->mean >= 0 &&
                              loop->varying->mean <= kernel.extent(loop->counter)),
           "a loop has an impossible length");
    verify_counters(kernel, loop->body, index_of(loop->counter) + 1);
  }
}

void verify_kernel(const ProgramData& program, const Kernel& kernel) {
  for (const Value& value : kernel.values)
    expect(fits(value.constant.value_or(0), value.type), "a constant is not of its type");
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    expect(std::ranges::all_of(compute.slots, [&](ValueId id) { return kernel.values.has(id); }),
           "an operand is unknown");
  });
  expect(kernel.per_instance || !contains<Guard>(kernel), "a guard is outside the batch");
  expect(!kernel.turn || index_of(*kernel.turn) == 0, "its counters are out of order");
  std::uint32_t next = kernel.turn ? 1 : 0;
  for (const CounterId axis : kernel.axes) next = std::max(next, index_of(axis) + 1);
  verify_counters(kernel, kernel.body, next);

  // Sums of these then stay within 64 bits.
  Amount reach = kernel.points().magnitude();
  const auto verify_index = [&](Index index) {
    const Index given = index;
    index.normalize();
    expect(index == given, "an index has its terms out of order");
    reach += index.offset.magnitude();
    for (const Term& term : index.terms)
      reach += (term.stride * kernel.extents[term.counter]).magnitude();
  };
  std::ranges::for_each(kernel.conditions, verify_index);
  if (kernel.width) verify_index(kernel.width->index);
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t) {
    verify_index(access.index);
    const Buffer& buffer = program.buffers[access.buffer];
    expect(buffer.role != Role::scalar || access.index.is_constant(), "a scalar has an index");
  });
}

void verify_steps(const ProgramData& program) {
  for_each_step(program.steps, [](const Step& step, std::int64_t runs) {
    const auto* repeat = std::get_if<Repeat>(&step.kind);
    if (repeat == nullptr) return;
    expect(
        repeat->trips.typical_count() > 0 &&
            (!repeat->trips.is_fixed() || (repeat->trips * runs).fixed() <= most_buffer_elements),
        "a repeat has an impossible length");
  });
  for (const StageId id : program.stages.ids()) {
    const std::vector<Kernel>& kernels = program.stages[id].kernels;
    for (const Kernel& kernel : kernels) {
      expect(kernel.turn.has_value() == kernels.front().turn.has_value(),
             "a stage has turns only in part");
    }
  }
}

void verify_common(const ProgramData& program) {
  std::ranges::for_each(program.buffers, verify_buffer);
  verify_arguments(program);
  for (const Kernel& kernel : program.kernels()) {
    for (const Amount& extent : kernel.extents) {
      expect(!extent.is_fixed() || (extent.fixed() >= 0 && extent.fixed() <= most_buffer_elements),
             "a loop has an impossible length");
    }
  }
  verify_structure(program);
  verify_steps(program);
  for (const Kernel& kernel : program.kernels()) verify_kernel(program, kernel);
}

/// A fault in a file is not one of codegraph's own.
template <class Verify>
void blame_the_file(Verify verify) {
  try {
    verify();
  } catch (const InternalError& error) {
    FieldReader::refuse(error.what() + std::strlen(InternalError("").what()));
  }
}

}  // namespace

void verify_loaded(const ProgramData& program) {
  expect(program.open_sizes == 0, "its sizes are open");
  blame_the_file([&] {
    verify_common(program);
    verify(program);
  });
  if (!program.uncut) return;
  const auto same_place = [](PoolPlace a, PoolPlace b) {
    return a.pool == b.pool && a.offset == b.offset;
  };
  const auto same_pool = [&](PoolPlace place) {
    const auto pool = static_cast<BufferId>(place.pool);
    return are_alike(program.buffers[pool], program.uncut->buffers[pool]);
  };
  verify_loaded(*program.uncut);
  expect(std::ranges::equal(program.arguments, program.uncut->arguments, are_alike) &&
             std::ranges::equal(program.pooled, program.uncut->pooled, same_place) &&
             std::ranges::all_of(program.pooled, same_pool),
         "its two forms have different arguments");
}

void verify_loaded(const FamilyData& family) {
  const std::size_t sizes = family.program.open_sizes;
  const auto is_complete = [&](const Sizes& given) { return given.size() == sizes; };
  expect(sizes > 0 && sizes <= most_sizes && family.rules.size() == sizes &&
             !family.fitted.empty() && std::ranges::all_of(family.fitted, is_complete) &&
             std::ranges::all_of(family.confirmed, is_complete) && !family.program.uncut,
         "its sizes do not agree");
  for (const SizeRule& rule : family.rules) {
    expect(rule.multiple_of > 0 && std::in_range<int>(rule.multiple_of) &&
               std::in_range<int>(rule.remainder) && rule.least >= 0 &&
               std::in_range<int>(rule.least),
           "a size has an impossible rule");
  }
  blame_the_file([&] {
    verify_common(family.program);
    instantiate(family, family.fitted.front());
  });
}

}  // namespace codegraph::detail
