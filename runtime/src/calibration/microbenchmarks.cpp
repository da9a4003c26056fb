#include "calibration/microbenchmarks.hpp"

#include <codegraph/ir/kernel_builder.hpp>

namespace codegraph::detail {
namespace {

/// The independent values of a thread: enough to keep a core busy, and few enough for its
/// registers.
constexpr std::size_t cheap_chains = 6;
constexpr std::size_t costly_chains = 3;

// As in `BenchmarkSizes`.
Amount open_threads() { return Amount::size(0, 1 << 22); }
Amount open_trips() { return Amount::size(1, 64); }
Amount open_chained_trips() { return Amount::size(2, 64); }
Amount open_table() { return Amount::size(3, 1024); }

/// Makes a program of one kernel.
class BenchmarkBuilder {
 public:
  BenchmarkBuilder(Type of_type, const Amount& read, const Amount& written)
      : type(of_type),
        x(add_argument("x", Role::in, read, type)),
        y(add_argument("y", Role::out, written, type)) {
    program.open_sizes = BenchmarkSizes().all().size();
    program.buffers[y].is_overwritten = true;
  }

  BufferId add_argument(const char* name, Role role, const Amount& length, Type of_type) {
    Buffer buffer{{name, role, of_type}};
    buffer.set_length(length);
    program.arguments.push_back(buffer);
    return program.buffers.add(buffer);
  }

  ValueId constant(double value) {
    return kernel.constant(type, convert(to_bits(value), Type::float64, type));
  }

  /// One element from each of so many arrays, which lie one after another in `x`.
  std::vector<ValueId> load_planes(std::size_t count) {
    std::vector<ValueId> values;
    for (std::int64_t plane = 0; std::cmp_less(plane, count); ++plane)
      values.push_back(kernel.load(type, {x, {open_threads() * plane, {{thread, 1}}}}));
    return values;
  }

  /// Replaces each value with `step(value, number, trip)`, so many times.
  template <class Step>
  void iterate(const Amount& times, std::span<ValueId> values, Step step) {
    const CounterId trip = kernel.begin_loop(times, values);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = step(values[at], static_cast<std::int64_t>(at), trip);
    kernel.end_loop(values);
  }

  void store_sum(std::span<const ValueId> values) {
    ValueId sum = values.front();
    for (const ValueId value : values.subspan(1)) sum = kernel.apply(Op::add, {sum, value});
    kernel.store({y, {0, {{thread, 1}}}}, sum);
  }

  ProgramData finish() && {
    program.steps.push_back({program.stages.add({{std::move(kernel).finish()}})});
    verify_structure(program);
    return std::move(program);
  }

  ProgramData program;
  KernelBuilder kernel;
  const Type type;
  const BufferId x;
  const BufferId y;
  const CounterId thread = kernel.add_axis(open_threads());
};

/// A step that keeps numbers between 0 and 1 ordinary, and their bits changing as real data's do.
/// `own` is one of the thread's inputs.
ValueId step_of(Work work, BenchmarkBuilder& builder, ValueId value, ValueId own) {
  const auto apply = [&](Op op, auto... operands) {
    return builder.kernel.apply(op, {operands...});
  };
  const auto number = [&](double plain) { return builder.constant(plain); };
  switch (work) {
    case Work::fused32:
    case Work::fused64:
      return apply(Op::fma, apply(Op::fma, value, value, number(-1.9)), own, number(-0.1));
    case Work::choice32:
    case Work::choice64:
      return apply(Op::select, apply(Op::lt, value, own), apply(Op::fabs, value),
                   apply(Op::neg, value));
    case Work::division32:
    case Work::division64:
      return apply(Op::div, own, value);
    case Work::root32:
    case Work::root64:
      return apply(Op::sqrt, apply(Op::add, value, own));
    case Work::elementary32:
    case Work::elementary64:
      return apply(Op::log, apply(Op::add, apply(Op::exp, apply(Op::sub, own, value)), own));
    case Work::trigonometric32:
    case Work::trigonometric64:
      return apply(Op::sin, apply(Op::add, value, own));
    case Work::special32:
    case Work::special64:
      return apply(Op::erfc, apply(Op::sub, value, own));
    case Work::integer:
      return apply(Op::add, apply(Op::bit_xor, value, apply(Op::shr, value, number(3))), own);
    case Work::integer_division:
      return apply(Op::add, apply(Op::div, own, apply(Op::bit_or, value, number(1))), own);
    default:
      return apply(Op::mul, apply(Op::mul, value, number(3.9)), apply(Op::sub, number(1), value));
  }
}

ProgramData operations_of(Work work) {
  const bool is_wide = work_names[static_cast<std::size_t>(work)].ends_with("64");
  const Type real = is_wide ? Type::float64 : Type::float32;
  const std::size_t chains =
      work < Work::division32 || work == Work::integer ? cheap_chains : costly_chains;
  BenchmarkBuilder builder(work >= Work::integer ? Type::uint32 : real,
                           open_threads() * static_cast<std::int64_t>(chains + 1), open_threads());
  std::vector<ValueId> values = builder.load_planes(chains + 1);
  const ValueId own = values.back();
  values.pop_back();
  const auto step = [&](ValueId value, std::int64_t, CounterId) {
    return step_of(work, builder, value, own);
  };
  builder.iterate(open_trips(), values, step);
  builder.iterate(open_chained_trips(), std::span(values).first(1), step);
  builder.store_sum(values);
  return std::move(builder).finish();
}

/// Windows that slide over their neighbours' elements.
ProgramData near_accesses() {
  constexpr auto planes = static_cast<std::int64_t>(cheap_chains);
  BenchmarkBuilder builder(Type::float32, open_threads() * planes + open_trips(), open_threads());
  std::vector<ValueId> values = builder.load_planes(cheap_chains);
  builder.iterate(open_trips(), values, [&](ValueId value, std::int64_t plane, CounterId trip) {
    const Index index{open_threads() * plane, {{builder.thread, 1}, {trip, 1}}};
    return builder.kernel.apply(Op::sub,
                                {builder.kernel.load(builder.type, {builder.x, index}), value});
  });
  builder.store_sum(values);
  return std::move(builder).finish();
}

/// Records of a few fields, with arithmetic between their loads and their stores.
ProgramData transposed_accesses() {
  constexpr auto fields = static_cast<std::int64_t>(cheap_chains);
  BenchmarkBuilder builder(Type::float32, open_threads() * fields, open_threads() * fields);
  const auto field = [&](std::int64_t at) { return Index{at, {{builder.thread, fields}}}; };
  std::vector<ValueId> values;
  values.reserve(fields);
  for (std::int64_t at = 0; at < fields; ++at)
    values.push_back(builder.kernel.load(builder.type, {builder.x, field(at)}));
  builder.iterate(open_trips(), values, [&](ValueId value, std::int64_t, CounterId) {
    return step_of(Work::arithmetic32, builder, value, value);
  });
  for (std::int64_t at = 0; at < fields; ++at)
    builder.kernel.store({builder.y, field(at)}, values[static_cast<std::size_t>(at)]);
  return std::move(builder).finish();
}

/// Loads of reals at random: first several streams whose places are known ahead, and then one in
/// which each load says where the next is.
ProgramData scattered_accesses() {
  BenchmarkBuilder builder(Type::float32,
                           open_threads() * static_cast<std::int64_t>(costly_chains) + open_table(),
                           open_threads());
  KernelBuilder& kernel = builder.kernel;
  const BufferId mask_argument = builder.add_argument("mask", Role::scalar, 1, Type::uint32);
  const ValueId mask = kernel.load(Type::uint32, {mask_argument, {}});
  const auto word = [&](std::uint32_t value) { return kernel.constant(Type::uint32, value); };
  const auto as = [&](Type to, Type from, ValueId value) {
    return kernel.compute({Op::convert, from, to}, std::array{value});
  };
  const auto word_of = [&](ValueId real) {
    const ValueId scaled = kernel.apply(Op::mul, {real, builder.constant(0x1p30)});
    return as(Type::uint32, Type::int32, as(Type::int32, builder.type, scaled));
  };
  const auto next = [&](ValueId state) {
    return kernel.apply(Op::add, {kernel.apply(Op::mul, {state, word(1664525)}), word(1013904223)});
  };
  const auto load_at = [&](ValueId state) {
    const ValueId place =
        kernel.apply(Op::bit_and, {kernel.apply(Op::shr, {state, word(5)}), mask});
    return kernel.load(builder.type, {builder.x, {0, {}, as(Type::int32, Type::uint32, place)}});
  };
  std::vector<ValueId> values = builder.load_planes(costly_chains);
  std::ranges::transform(values, values.begin(), word_of);
  values.push_back(builder.constant(0));
  kernel.begin_loop(open_trips(), values);
  for (ValueId& state : std::span(values).first(costly_chains)) {
    state = next(state);
    values.back() = kernel.apply(Op::add, {values.back(), load_at(state)});
  }
  kernel.end_loop(values);
  builder.iterate(open_chained_trips(), std::span(values).first(1),
                  [&](ValueId state, std::int64_t, CounterId) {
                    return kernel.apply(Op::add, {next(state), word_of(load_at(state))});
                  });
  builder.store_sum(std::array{values.back(), load_at(values.front())});
  return std::move(builder).finish();
}

}  // namespace

ProgramData benchmark_of(Work work) {
  if (work == Work::near_access) return near_accesses();
  if (work == Work::transposed_access) return transposed_accesses();
  return work == Work::scattered_access ? scattered_accesses() : operations_of(work);
}

ProgramData sum_of_arrays(int arrays) {
  BenchmarkBuilder builder(Type::float32, open_threads() * arrays, open_threads());
  builder.store_sum(builder.load_planes(static_cast<std::size_t>(arrays)));
  return std::move(builder).finish();
}

ProgramData sum_of_columns() {
  BenchmarkBuilder builder(Type::float32, open_threads() * open_trips(), open_threads());
  std::array sum{builder.constant(0)};
  builder.iterate(open_trips(), sum, [&](ValueId value, std::int64_t, CounterId trip) {
    const Index index{0, {{builder.thread, 1}, {trip, open_threads()}}};
    return builder.kernel.apply(Op::add,
                                {value, builder.kernel.load(builder.type, {builder.x, index})});
  });
  builder.store_sum(sum);
  return std::move(builder).finish();
}

ProgramData guarded_copy() {
  BenchmarkBuilder builder(Type::float32, open_threads(), open_threads());
  const std::vector<ValueId> values = builder.load_planes(1);
  builder.program.sites.emplace_back();
  builder.kernel.guard(builder.kernel.apply(Op::le, {builder.constant(0), values.front()}),
                       builder.kernel.constant(Type::uint32, 0));
  builder.store_sum(values);
  return std::move(builder).finish();
}

ProgramData copies_of_rows(bool reverses) {
  ProgramData program = sum_of_arrays(1);
  const Amount elements = open_threads() * handed_row;
  const std::array buffers{add_temporary(program, "here", Type::float32, elements),
                           add_temporary(program, "there", Type::float32, elements)};
  const auto add_stage = [&](std::optional<BufferId> from, BufferId to) {
    KernelBuilder kernel;
    const CounterId row = kernel.add_axis(open_threads());
    const CounterId column = kernel.add_axis(handed_row);
    const Index own{0, {{row, handed_row}, {column, 1}}};
    const Index opposite{elements - handed_row, {{row, -handed_row}, {column, 1}}};
    kernel.store({to, own}, from ? kernel.load(Type::float32, {*from, reverses ? opposite : own})
                                 : kernel.constant(Type::float32, 0));
    return Step{program.stages.add({{std::move(kernel).finish()}})};
  };
  program.steps.push_back(add_stage(std::nullopt, buffers[0]));
  program.steps.push_back({Repeat{
      open_trips(), {add_stage(buffers[0], buffers[1]), add_stage(buffers[1], buffers[0])}}});
  return program;
}

ProgramData repeated_launches() {
  ProgramData program = sum_of_arrays(1);
  const BufferId copy = add_temporary(program, "copy", Type::float32, open_threads());
  KernelBuilder kernel;
  kernel.add_turn(open_trips());
  const Index own{0, {{kernel.add_axis(open_threads()), 1}}};
  kernel.store({copy, own}, kernel.load(Type::float32, {BufferId(), own}));
  const StageId repeated = program.stages.add({{std::move(kernel).finish()}});
  program.steps.insert(program.steps.begin(), {Repeat{open_trips(), {{repeated}}}});
  return program;
}

}  // namespace codegraph::detail
