#include <algorithm>
#include <set>

#include "emitter.hpp"
#include "frames.hpp"

namespace codegraph::detail {
namespace {

/// The compiler's time grows with the square of a kernel's instructions. This many take a second or
/// two, and a kernel that would have more has fewer lanes.
constexpr std::int64_t most_instructions = 4000;

/// The threads that run together: `wide` while that many remain, then `narrow`, then one.
struct Lanes {
  int wide = 1;
  int narrow = 1;
  bool has_lanes =
      false;  ///< Whether the body is written for any number of lanes, or only for one.
};

/// The types of the values that are vectors, or that a computation or a store makes into one.
std::set<Type> vector_types(const Kernel& kernel, const Schedule& schedule) {
  std::set<Type> types;
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t) {
    const auto* compute = statement.as<Compute>();
    const bool broadcasts = compute != nullptr && schedule.varying[compute->result];
    for (const ValueId use : uses_of(statement)) {
      if (broadcasts || schedule.varying[use]) types.insert(kernel.values[use].type);
    }
    if (const auto* store = statement.as<Store>()) types.insert(kernel.values[store->value].type);
  });
  if (kernel.skips_failed) types.insert(Type::uint32);
  return types;
}

/// The narrowest number in a vector. It sets how many lanes fill a register, and a mask's width.
int narrowest_bytes(const std::set<Type>& types) {
  const auto has = [&](std::size_t size) {
    return std::ranges::any_of(types, [&](Type type) { return size_of(type) == size; });
  };
  return has(4) || !has(8) ? 4 : 8;
}

/// A loop's carried values and a call to a function each leave a vector waiting on a long chain of
/// results. Others in flight fill the gaps, while registers last.
int vectors_in_flight(const Context& context, const Kernel& kernel) {
  std::size_t carried = 0;
  for_each<Loop>(kernel, [&](const Loop& loop, std::int64_t) {
    carried = std::max(carried, loop.carried.size());
  });
  bool calls = false;
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    calls = calls || info(compute.operation.op()).ulp > 0;
  });
  const std::size_t registers = context.target.vector_bytes == 64 ? 32 : 16;
  if (carried > 0) return static_cast<int>(std::clamp<std::size_t>(registers / carried, 1, 4));
  return calls ? 4 : 1;
}

/// Roughly, for one vector of `lanes`. What is neither adjacent nor in a chunk moves a lane at a
/// time.
std::int64_t count_instructions(const Context& context, const Kernel& kernel,
                                const Schedule& schedule, int lanes) {
  auto instructions = static_cast<std::int64_t>(count_statements(kernel));
  for (const Chunk& chunk : schedule.chunks) instructions += 4 * chunk.length;
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t) {
    const Stride stride = stride_along(context, access, schedule.axes.back());
    const bool is_whole = !access.index.indirect && (stride.elements == 0 || stride.is(1));
    if (!is_whole && schedule.place_of(access) == nullptr) instructions += 6 * lanes;
  });
  return instructions;
}

/// Light work on long chunks only waits for memory, and transposing them would cost more than the
/// work. One thread at a time keeps memory evenly busy, and the compiler finds the vectors within
/// it.
bool is_better_untransposed(const Context& context, const Kernel& kernel,
                            const Schedule& schedule) {
  std::int64_t elements = 0;
  for (const Chunk& chunk : schedule.chunks) {
    if (static_cast<std::size_t>(chunk.length) * size_of(chunk.type) % 32 != 0) return false;
    elements += chunk.length;
  }
  return context.shape.exceeds_cache && cost_of_thread(kernel) <= 4 * static_cast<double>(elements);
}

Lanes choose_lanes(const Context& context, const Kernel& kernel, Schedule& schedule) {
  if (schedule.axes.empty()) return {};
  Schedule vectorised = schedule;
  find_varying(context, kernel, vectorised);
  find_chunks(context, kernel, {.longest = 64, .total_bytes = 1024}, vectorised);
  const int one = context.target.vector_bytes / narrowest_bytes(vector_types(kernel, vectorised));
  const std::int64_t extent = schedule.axes.back().extent;
  const std::int64_t instructions = count_instructions(context, kernel, vectorised, one);
  if ((extent != 0 && extent < one) || instructions > most_instructions) return {};

  schedule = std::move(vectorised);
  if (is_better_untransposed(context, kernel, schedule)) return {.has_lanes = true};
  int vectors = vectors_in_flight(context, kernel);
  const auto is_too_many = [&] {
    return (extent != 0 && vectors * one > extent) ||
           2 * vectors * instructions > most_instructions;
  };
  while (vectors > 1 && is_too_many()) --vectors;
  const int wide = vectors * one;
  const bool leaves_a_vector = wide > one && (extent == 0 || extent % wide >= one);
  return {wide, leaves_a_vector ? one : 1, true};
}

class CpuFrame : public Emitter {
 public:
  CpuFrame(const Context& context, const Kernel& kernel, Schedule schedule, Lanes lanes,
           Writer& out)
      : Emitter(context, kernel, std::move(schedule), out), lanes_(lanes) {}

  void print(const Launch& launch) {
    const std::string type = fmt::format("K{}", launch.name.substr(1));
    out().open("struct {}", type);
    for (const BufferId buffer : launch.buffers) {
      out().line("{} {};", member_type(buffer), context().name(buffer));
    }
    out().line("i64 count;");
    out().line("u32* failures;");
    out().blank();
    print_threads();
    out().close(";");
    out().blank();

    out().open("extern \"C\" void {}(void* const* buffers, i64 count, u32* failures, int workers)",
               launch.name);
    out().open("const {} kernel", type);
    for (const BufferId buffer : launch.buffers) {
      const bool is_scalar = context().program.buffers[buffer].role == Role::scalar;
      out().line("{}static_cast<{}{}>(buffers[{}]),", is_scalar ? "*" : "", member_type(buffer),
                 is_scalar ? "*" : "", index_of(buffer));
    }
    out().line("count, failures,");
    out().close(";");
    const std::span<const Axis> axes = schedule().axes;
    std::vector<std::string> rows;
    for (const Axis& axis : outer_axes()) rows.push_back(axis.extent_text());
    out().line("launch<{}, {}>(kernel, {}, {}, workers);", lanes_.wide, lanes_.narrow,
               rows.empty() ? "1" : fmt::format("i64({})", fmt::join(rows, ") * i64(")),
               axes.empty() ? "1" : axes.back().extent_text());
    out().close();
  }

 private:
  bool is_vectorised() const { return lanes_.has_lanes; }

  std::span<const Axis> outer_axes() const {
    const std::span<const Axis> axes = schedule().axes;
    return axes.empty() ? axes : axes.first(axes.size() - 1);
  }

  std::string member_type(BufferId id) const {
    const Buffer& buffer = context().program.buffers[id];
    std::string type(element_type(buffer.type));
    if (buffer.role == Role::scalar) return type;
    const bool is_written = buffer.is_written() || buffer.storage == Storage::temporary;
    return (is_written ? "" : "const ") + type + "*";
  }

  void print_threads() {
    const bool has_axes = !schedule().axes.empty();
    out().line("template <int N>");
    out().open("INLINE bool run(i64{}, i64{}) const", outer_axes().empty() ? "" : " row",
               has_axes ? fmt::format(" {}", schedule().axes.back().name()) : "");
    if (is_vectorised()) print_vector_types();
    declare_axes(outer_axes(), "row");
    if (kernel().skips_failed) {
      out().line("if (!all({} == 0U)) return false;", read_failures());
    }
    move_chunks(false);
    print_body();
    move_chunks(true);
    out().line("return true;");
    out().close();
  }

  void print_vector_types() {
    const std::set<Type> types = vector_types(kernel(), schedule());
    const int mask_bytes = narrowest_bytes(types);
    for (const Type type : types) {
      if (type == Type::boolean) {
        out().line("using Mask = Truths<{}, N>;", mask_bytes == 4 ? "i32" : "i64");
        continue;
      }
      const auto declare = [&](Type which) {
        out().line("using {} [[maybe_unused]] = Lanes<{}, N>;", type_name(which, true),
                   value_type(which));
      };
      declare(type);
      const Type unsigned_type = type == Type::int32 ? Type::uint32 : Type::uint64;
      if (is_signed_integer(type) && !types.contains(unsigned_type)) declare(unsigned_type);
    }
  }

  std::string failure_slot() const {
    return context().spans_batch(kernel()) ? "failures[1 + instance]" : "failures[1]";
  }

  std::string read_failures() const {
    const bool lanes_are_instances = is_vectorised() && !schedule().axes.back().counter;
    return lanes_are_instances ? fmt::format("load<U32>(&{})", failure_slot()) : failure_slot();
  }

  void move_chunks(bool outwards) {
    for (std::size_t at = 0; at < schedule().chunks.size(); ++at) {
      const Chunk& chunk = schedule().chunks[at];
      if (!outwards) {
        out().line("{} {}[{}];", type_name(chunk.type, true), chunk_name(at), chunk.length);
      }
      if (chunk.is_written != outwards) continue;
      out().line("{}(&{}, {});", mover_of(chunk), element(chunk.first), chunk_name(at));
    }
  }

  /// Transposing comes in bursts, which leave memory idle unless it is asked for ahead. Results
  /// that the cache cannot keep need not be read into it first.
  std::string mover_of(const Chunk& chunk) const {
    constexpr int bytes_ahead = 2048;
    const CallShape& shape = context().shape;
    if (!chunk.is_written)
      return fmt::format("load_chunks<{}>", shape.exceeds_cache ? bytes_ahead : 0);
    const bool is_unread = context().program.buffers[chunk.first.buffer].role == Role::out;
    const bool is_aligned = shape.aligned && !schedule().axes.back().counter;
    return shape.exceeds_cache && is_unread && is_aligned ? "stream_chunks" : "store_chunks";
  }

  std::string chunk_element(const ChunkPlace& place) const {
    return fmt::format("{}[{}]", chunk_name(place.chunk), Context::sum(place.element));
  }

  /// The operands that say where each lane's element is, and whether the elements are adjacent.
  std::pair<std::string, bool> locate(const Access& access) const {
    const Stride stride = stride_along(context(), access, schedule().axes.back());
    const std::optional<ValueId> indirect = access.index.indirect;
    if (indirect && varies(*indirect)) {
      const bool is_planar = context().shape.is_planar(access.buffer);
      return {fmt::format("{}, {}, {}, {}, {}", context().name(access.buffer),
                          context().position(access), stride.text(), read(*indirect).text,
                          is_planar ? "count" : "1"),
              false};
    }
    if (stride.is(1) && context().program.buffers[access.buffer].type != Type::boolean) {
      return {fmt::format("&{}", element(access)), true};
    }
    return {fmt::format("&{}, {}", element(access), stride.text()), false};
  }

  std::string load(const Load& load) override {
    if (!varies(load.result)) return element(load.from);
    if (const ChunkPlace* place = schedule().place_of(load.from)) return chunk_element(*place);
    const auto [where, is_adjacent] = locate(load.from);
    return fmt::format("{}<{}>({})", is_adjacent ? "load" : "gather",
                       type_name(kernel().values[load.result].type, true), where);
  }

  void store(const Store& store) override {
    const Expression value = read(store.value, is_vectorised());
    const ChunkPlace* place = schedule().place_of(store.to);
    if (place != nullptr || !is_vectorised()) {
      out().line("{} = {};", place ? chunk_element(*place) : element(store.to), value.text);
      return;
    }
    const bool is_mask = kernel().values[store.value].type == Type::boolean;
    const auto [where, is_adjacent] = locate(store.to);
    out().line("{}({}, {});", is_adjacent ? "store" : "scatter", where,
               is_mask ? value.at(Expression::atom) + " & 1" : value.text);
  }

  void guard(const Guard& guard) override {
    out().line("if (!all({})) return fail(failures, {}, {}, N);", read(guard.condition).text,
               failure_slot(), read(guard.site).text);
  }

  Lanes lanes_;
};

}  // namespace

void print_cpu_kernel(const Context& context, const Kernel& kernel, Launch& launch, Writer& out) {
  Schedule schedule = order_axes(context, kernel, context.target.vector_bytes / 4);
  const Lanes lanes = choose_lanes(context, kernel, schedule);
  if (lanes.wide > 1)
    launch.summary += fmt::format("; {} threads at a time, in vectors", lanes.wide);
  out.line("// {}: {}.", launch.name, launch.summary);
  CpuFrame(context, kernel, std::move(schedule), lanes, out).print(launch);
}

}  // namespace codegraph::detail
