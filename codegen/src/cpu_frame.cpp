#include "cpu_frame.hpp"

#include <algorithm>
#include <set>

#include <codegraph/ir/rewriter.hpp>

#include "cpu_prefetch.hpp"

namespace codegraph::detail {
namespace {

/// Whether running a thread twice does no harm.
bool is_idempotent(const Context& context, const Kernel& kernel) {
  std::set<BufferId> loaded;
  for_each<Load>(kernel, [&](const Load& load, std::int64_t) { loaded.insert(load.from.buffer); });
  bool is_in_place = false;
  for_each<Store>(kernel, [&](const Store& store, std::int64_t) {
    const bool is_argument = context.program.buffers[store.to.buffer].storage == Storage::argument;
    is_in_place = is_in_place || (is_argument && loaded.contains(store.to.buffer));
  });
  return !is_in_place && kernel.conditions.empty() && !is_guarded(kernel) &&
         !has_varying_loops(kernel);
}

std::string strip_name(std::string_view role, std::span<const Access> all, const Access& access) {
  return fmt::format("{}{}", role, std::ranges::find(all, access) - all.begin());
}

}  // namespace

std::string arguments_type(const Launch& launch) {
  return fmt::format("K{}", launch.name.substr(1));
}

bool is_streamed(const Context& context, const Schedule& schedule, const Access& store) {
  const Buffer& buffer = context.program.buffers[store.buffer];
  const std::optional<CounterId> lanes = schedule.axes.back().counter;
  return context.shape.exceeds_cache && context.shape.aligned && !context.shape.batched &&
         buffer.role == Role::out && buffer.type != Type::boolean && lanes &&
         store.index == along(*lanes);
}

CpuFrame::CpuFrame(const Context& context, const Launch& launch, const Kernel& kernel,
                   Schedule schedule, Lanes lanes, Writer& out)
    : Emitter(context, launch, kernel, std::move(schedule), out), lanes_(lanes) {}

std::string CpuFrame::remark() const {
  return lanes_.wide > 1 ? fmt::format("{} threads at a time, in vectors", lanes_.wide) : "";
}

void CpuFrame::open_type(std::string_view name) {
  out().open("struct {} : {}", name, arguments_type(launch()));
  out().line("INLINE explicit {0}(const {1}& arguments) : {1}(arguments) {{}}", name,
             arguments_type(launch()));
}

void CpuFrame::print_type(std::string_view name) {
  open_type(name);
  const bool overlaps =
      lanes_.wide > 1 && !context().shape.exceeds_cache && is_idempotent(context(), kernel());
  out().line("static constexpr int wide = {}, narrow = {};", threads_of_a_task(), lanes_.narrow);
  const Amount extent = lanes_.wide == 1 || !kernel().is_box() ? 0 : schedule().axes.back().extent;
  const bool fills_vectors = extent != 0 && extent.is_multiple_of(lanes_.wide) &&
                             !is_guarded(kernel()) && !has_varying_loops(kernel());
  out().line(
      "static constexpr bool is_tiled = false, fills_vectors = {}, overlaps = {}, is_ragged = {};",
      fills_vectors, overlaps && !fills_vectors,
      has_varying_loops(kernel()) || !kernel().conditions.empty());
  print_product("rows", outer_axes());
  print_product("extent", std::span(schedule().axes).subspan(outer_axes().size()));
  out().line("double cost() const {{ return {:.0f}.0 * rows() * extent(); }}",
             cost_of_thread(kernel()));
  out().blank();
  print_threads();
  out().close(";");
}

void CpuFrame::print_product(std::string_view name, std::span<const Axis> axes) {
  std::vector<std::string> extents;
  for (const Axis& axis : axes) extents.push_back(fmt::format("i64({})", extent_of(axis)));
  if (extents.empty()) extents.emplace_back("1");
  out().line("i64 {}() const {{ return {}; }}", name, fmt::join(extents, " * "));
}

/// Lanes that are all outside have nothing to do. If only some are, they run one at a time.
void CpuFrame::check_conditions() {
  for (const Index& condition : kernel().conditions) {
    const std::optional<CounterId> lanes = schedule().axes.back().counter;
    const Amount step = lanes ? condition.stride(*lanes) : 0;
    const std::string first = Context::sum(condition);
    if (step == 0) {
      out().line("if ({} < 0) return true;", first);
      continue;
    }
    const std::string last = fmt::format("{} + {} * (N - 1)", first, Context::number(step));
    out().line("if ({0} < 0 || {1} < 0) return {0} < 0 && {1} < 0;", first, last);
  }
}

std::span<const Axis> CpuFrame::outer_axes() const {
  const std::span<const Axis> axes = schedule().axes;
  return axes.empty() ? axes : axes.first(axes.size() - 1);
}

void CpuFrame::print_threads() {
  const bool has_axes = !schedule().axes.empty();
  out().line("template <int N>");
  out().open("INLINE bool run(i64{}, i64{}) const", outer_axes().empty() ? "" : " row",
             has_axes ? fmt::format(" {}", schedule().axes.back().name()) : "");
  if (is_vectorised()) print_vector_types();
  declare_axes(outer_axes(), "row");
  print_lanes();
  out().line("return true;");
  out().close();
}

void CpuFrame::print_lanes() {
  check_conditions();
  if (kernel().skips_failed) {
    out().line("if (!all({} == 0U)) return false;", read_failures());
  }
  if (is_vectorised()) {
    for (const Access& next : wanted_by_next_row(context(), kernel(), schedule()))
      out().line("prefetch_lanes<N>({}, {});", context().name(next.buffer),
                 context().position(next));
  }
  move_chunks(false);
  print_body();
  move_chunks(true);
}

void CpuFrame::print_vector_types(std::span<const ValueId> broadcast) {
  std::set<Type> types = vector_types(kernel(), schedule());
  for (const ValueId value : broadcast) types.insert(kernel().values[value].type);
  const int mask_bytes = bytes_of_a_truth(kernel(), schedule(), types);
  for (const Type type : types) {
    if (type == Type::boolean) {
      out().line("using Mask [[maybe_unused]] = Truths<{}, N>;", mask_bytes == 4 ? "i32" : "i64");
      continue;
    }
    const auto declare = [&](Type which) {
      out().line("using {} [[maybe_unused]] = Lanes<{}, N>;", type_name(which, true),
                 value_type(which));
    };
    declare(type);
    const Type unsigned_type = word_for(type);
    if (is_signed_integer(type) && !types.contains(unsigned_type)) declare(unsigned_type);
  }
}

std::string CpuFrame::read_failures() const {
  const std::optional<CounterId> lanes =
      is_vectorised() ? schedule().axes.back().counter : std::nullopt;
  if (const std::optional<Index>& number = kernel().instance; number && lanes) {
    return fmt::format("gather<U32>(&{}, {})", failure_slot(),
                       Context::number(number->stride(*lanes)));
  }
  const bool lanes_are_instances = is_vectorised() && schedule().is_by_instance();
  return lanes_are_instances ? fmt::format("load<U32>(&{})", failure_slot()) : failure_slot();
}

void CpuFrame::move_chunks(bool outwards) {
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
std::string CpuFrame::mover_of(const Chunk& chunk) const {
  constexpr int bytes_ahead = 2048;
  const CallShape& shape = context().shape;
  if (!chunk.is_written)
    return fmt::format("load_chunks<{}>", shape.exceeds_cache ? bytes_ahead : 0);
  const bool is_unread = context().program.buffers[chunk.first.buffer].role == Role::out;
  const bool is_aligned =
      shape.aligned && schedule().axes.size() == 1 && schedule().is_by_instance();
  return shape.exceeds_cache && is_unread && is_aligned ? "stream_chunks" : "store_chunks";
}

std::string CpuFrame::chunk_element(const ChunkPlace& place) const {
  return fmt::format("{}[{}]", chunk_name(place.chunk), Context::sum(place.element));
}

/// The operands that say where each lane's element is, and whether the elements are adjacent.
std::pair<std::string, bool> CpuFrame::locate(const Access& access) const {
  const Stride stride = stride_along(context(), access, schedule().axes.back());
  const std::optional<ValueId> indirect = access.index.indirect;
  if (indirect && varies(*indirect)) {
    const bool is_planar = context().shape.is_planar(access.buffer);
    return {
        fmt::format("{}, {}, {}, {}, {}", context().name(access.buffer), context().position(access),
                    stride.text(), read(*indirect).text, is_planar ? "count" : "1"),
        false};
  }
  if (stride.is(1) && context().program.buffers[access.buffer].type != Type::boolean) {
    return {fmt::format("&{}", element(access)), true};
  }
  return {fmt::format("&{}, {}", element(access), stride.text()), false};
}

/// A table that is interleaved for a warp is read out of order by one thread, and so is what its
/// entries point to, which the processor cannot foresee. Later entries say what will be wanted.
void CpuFrame::prefetch_through(const Load& entry) {
  constexpr std::size_t near_bytes = std::size_t{512} << 10U;
  const Buffer& table = context().program.buffers[entry.from.buffer];
  const std::vector<Term>& terms = entry.from.index.terms;
  if (table.storage != Storage::table || terms.empty() || terms.back().stride == 1) return;
  if (!has_varying_loops(kernel()) || context().spans_batch(kernel())) return;
  const std::int64_t ahead = 16 * terms.back().stride.fixed();

  std::set<BufferId> done;
  for_each_access(kernel(), [&](const Access& access, bool /*is_store*/, std::int64_t) {
    const Buffer& buffer = context().program.buffers[access.buffer];
    const bool is_in_order = buffer.storage == Storage::table;
    if (access.index.indirect != entry.result || is_in_order || buffer.bytes(1) <= near_bytes)
      return;
    if (!done.insert(access.buffer).second) return;
    Access later = entry.from;
    later.index.offset += ahead;
    const std::optional<ValueId> start = later.index.indirect;
    out().line("prefetch({}, {}, {}, {}, {});", context().name(access.buffer),
               Context::number(access.index.offset), context().name(later.buffer),
               Context::sum(later.index, start ? read(*start).at(Expression::product) : ""),
               table.size);
  });
}

std::string CpuFrame::load(const Load& load) {
  if (!is_vectorised()) prefetch_through(load);
  if (varies(load.result) &&
      context().program.buffers[load.from.buffer].storage == Storage::integers) {
    return fmt::format("count_from<{}>({}, {})", type_name(kernel().values[load.result].type, true),
                       element(load.from),
                       stride_along(context(), load.from, schedule().axes.back()).text());
  }
  if (!varies(load.result)) {
    // Only a loop's length can be taken for one value without being one.
    const Amount stride =
        is_vectorised() ? stride_along(context(), load.from, schedule().axes.back()).elements : 0;
    if (stride != 0) out().line("if (!are_equal<N>(&{})) return false;", element(load.from));
    return element(load.from);
  }
  if (const ChunkPlace* place = schedule().place_of(load.from)) return chunk_element(*place);
  if (std::ranges::count(strips_.loaded, load.from) > 0)
    return strip_name("loaded", strips_.loaded, load.from) + "[step]";
  const auto [where, is_adjacent] = locate(load.from);
  return fmt::format("{}<{}>({})", is_adjacent ? "load" : "gather",
                     type_name(kernel().values[load.result].type, true), where);
}

void CpuFrame::store(const Store& store) {
  const Expression value = read(store.value, is_vectorised());
  const ChunkPlace* place = schedule().place_of(store.to);
  if (place != nullptr || !is_vectorised()) {
    out().line("{} = {};", place ? chunk_element(*place) : element(store.to), value.text);
    return;
  }
  if (std::ranges::count(strips_.stored, store.to) > 0) {
    out().line("{}[step] = {};", strip_name("stored", strips_.stored, store.to), value.text);
    return;
  }
  const bool is_mask = kernel().values[store.value].type == Type::boolean;
  const auto [where, is_adjacent] = locate(store.to);
  const std::string_view whole = is_streamed(context(), schedule(), store.to) ? "stream" : "store";
  out().line("{}({}, {});", is_adjacent ? whole : "scatter", where,
             is_mask ? value.at(Expression::atom) + " & 1" : value.text);
}

void CpuFrame::guard(const Guard& guard) {
  out().line("if (!all({})) return fail(failures, {}, {}, N);", read(guard.condition).text,
             failure_slot(), read(guard.site).text);
}

/// Single lanes, and the trips that are left over, go one trip at a time.
void CpuFrame::print_in_strips(const Loop& loop, const Strips& strips) {
  const std::string trip = Context::counter(loop.counter);
  const auto print_trip = [&] {
    print(loop.body);
    advance(loop);
    out().close();
  };
  const auto declare = [&](const std::string& name, const Access& access) {
    out().line("{} {}[{}];", type_name(context().program.buffers[access.buffer].type, true), name,
               trips_of_a_strip);
  };
  declare_variables(loop);
  out().line("i64 {} = 0;", trip);
  out().open("if constexpr (N > 1) for (; {0} + {1} <= {2}; {0} += {1})", trip, trips_of_a_strip,
             trips_of(loop));
  for (const Access& access : strips.loaded) {
    declare(strip_name("loaded", strips.loaded, access), access);
    out().line("load_strip({}, {});", locate(access).first,
               strip_name("loaded", strips.loaded, access));
  }
  for (const Access& access : strips.stored)
    declare(strip_name("stored", strips.stored, access), access);
  out().line("const i64 first = {};", trip);
  out().open("for (i64 step = 0, {0} = first; step < {1}; ++step, ++{0})", trip, trips_of_a_strip);
  strips_ = strips;
  print_trip();
  strips_ = {};
  for (const Access& access : strips.stored)
    out().line("store_strip({}, {});", locate(access).first,
               strip_name("stored", strips.stored, access));
  out().close();

  out().open("for (; {0} < {1}; ++{0})", trip, trips_of(loop));
  print_trip();
}

void CpuFrame::print_loop(const Loop& loop) {
  if (lanes_.wide > 1) {
    const Strips strips(context(), kernel(), schedule(), loop);
    if (strips.size() > 0) {
      print_in_strips(loop, strips);
      return;
    }
  }
  if (!loop.is_counted()) conditions_.push_back(loop.condition());
  Emitter::print_loop(loop);
  if (!loop.is_counted()) conditions_.pop_back();
}

/// A lane that has left an outer loop has values for which an inner one might never end.
void CpuFrame::introduce(const Loop& loop) {
  if (!is_vectorised() || loop.is_counted() || conditions_.size() < 2) return;
  out().line("{0} = {0} & {1};", read(loop.condition()).text, read(conditions_.end()[-2]).text);
}

std::string CpuFrame::goes_on(const Loop& loop) const {
  return is_vectorised() ? fmt::format("any({})", Emitter::goes_on(loop)) : Emitter::goes_on(loop);
}

/// Lanes go on together until the last has finished, so those that have keep their values.
std::string CpuFrame::advanced(const Loop& loop, ValueId variable, std::string next) const {
  if (!is_vectorised() || loop.is_counted() || can_run_on(loop, variable)) return next;
  const std::string condition = read(loop.condition()).text;
  if (variable == loop.condition()) return fmt::format("{} & {}", condition, next);
  return fmt::format("select({}, {}, {})", condition, next, read(variable).text);
}

/// Whether nothing needs it after the loop, nor would be slowed by the values that it comes to.
bool CpuFrame::can_run_on(const Loop& loop, ValueId variable) const {
  std::int64_t inside = std::ranges::count(loop.carried, variable, &Carried::next);
  bool is_quick = true;
  for_each_statement(kernel(), loop.body, [&](const Statement& statement, std::int64_t) {
    inside += std::ranges::count(uses_of(statement), variable);
    const auto* compute = statement.as<Compute>();
    is_quick = is_quick && (compute == nullptr || info(compute->operation.op()).cost < 10);
  });
  return is_quick && inside == uses(variable) && variable != loop.condition();
}

}  // namespace codegraph::detail
