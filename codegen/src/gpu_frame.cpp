#include "gpu_frame.hpp"

namespace codegraph::detail {
namespace {

/// Unrolling a short loop lets the loads of several trips wait together.
bool gains_from_unrolling(const Kernel& kernel, const Loop& loop) {
  return loop.is_counted() && loop.body.size() <= 8 && !contains<Loop>(kernel, loop.body) &&
         contains<Load>(kernel, loop.body);
}

}  // namespace

GpuFrame::GpuFrame(const Context& context, const Launch& launch, const Kernel& kernel,
                   Schedule schedule, GpuPlace place, Writer& out)
    : Emitter(context, launch, kernel, std::move(schedule), out), place_(std::move(place)) {}

void GpuFrame::print_threads() {
  out().line("const {} thread = {} + {};", position_type(), first_of_block(place_.block),
             words().lane_number);
  leave_if(fmt::format("thread >= {}", total_threads()));
  print_thread("thread");
}

int GpuFrame::blocks_at_once() const {
  bool unrolls = false;
  for_each<Loop>(kernel(), [&](const Loop& loop, std::int64_t) {
    unrolls = unrolls || (!loop.varying && gains_from_unrolling(kernel(), loop));
  });
  return unrolls ? 1 : 0;
}

std::string GpuFrame::blocks() const {
  const bool spans_batch = context().spans_batch(kernel());
  if (!spans_batch && !kernel().width) return Context::number(pieces_in(units(), tile()));
  const std::string total =
      units() == kernel().points() ? total_threads() : "count * " + Context::number(units());
  return fmt::format("({} + {}) / {}", total, tile() - 1, tile());
}

std::string GpuFrame::piece_type(Type type, int length) {
  constexpr std::array<std::string_view, type_count> scalars{"",      "int",   "uint",  "long",
                                                             "ulong", "float", "double"};
  return fmt::format("{}{}", scalars[static_cast<std::size_t>(type)], length);
}

std::string GpuFrame::load(const Load& load) { return locate(load.from); }

void GpuFrame::store(const Store& store) {
  out().line("{} = {};", locate(store.to), read(store.value).text);
}

void GpuFrame::guard(const Guard& guard) {
  out().open("if (!{})", read(guard.condition).at(Expression::atom));
  out().line("fail(failures, {}, {}, {});", context().instances(), context().instance_of(kernel()),
             read(guard.site).text);
  give_up();
  out().close();
}

void GpuFrame::introduce(const Loop& loop) {
  if (gains_from_unrolling(kernel(), loop))
    out().line("{}", loop.varying && kernel().mean_trips(loop) < 1024 ? "#pragma unroll 4"
                                                                      : words().unroll);
}

void GpuFrame::print_thread(std::string_view position) {
  declare_axes(schedule().axes, position);
  for (const Index& condition : kernel().conditions)
    leave_if(fmt::format("{} < 0", Context::sum(condition)));
  if (kernel().skips_failed) leave_if(fmt::format("{} != 0", failure_slot()));
  print_body();
}

std::string_view GpuFrame::position_type() const {
  return context().spans_batch(kernel()) ? "i64" : context().counter_type;
}

std::string GpuFrame::first_of_block(int size) const {
  return fmt::format("({}){} * {}", position_type(), place_.block_number, size);
}

std::string GpuFrame::total_threads() const {
  if (!context().spans_batch(kernel())) return threads_text();
  return threads_text() == "1" ? "count" : "count * " + threads_text();
}

}  // namespace codegraph::detail
