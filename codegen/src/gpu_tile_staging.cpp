// How a tile's operands travel: from memory to registers, and on to shared memory.
#include <algorithm>

#include "gpu_tiles.hpp"

namespace codegraph::detail {

TileBorder TileFrame::plan(TileBorder border) const {
  border.statements = statements_for(kernel(), reuse_, border.side->operands);
  for (const Statement& statement : border.statements) {
    const Load* load = statement.as<Load>();
    if (load != nullptr && !load->from.index.indirect &&
        load->from.index.stride(reuse_.loop->counter) != 0 &&
        context().program.buffers[load->from.buffer].storage != Storage::integers)
      border.fetched.push_back(*load);
  }
  border.runs_along_trips = runs_along_trips(context(), kernel(), reuse_, *border.side);
  for (const int width : {2, 4}) {
    const int run = border.runs_along_trips ? shape_.depth : border.length;
    const bool is_whole =
        run % width == 0 && (border.runs_along_trips || extent_of(border).is_multiple_of(width));
    const CounterId along = border.runs_along_trips ? reuse_.loop->counter : border.side->counter();
    const auto fits = [&](const Load& load) { return starts_a_piece(load.from, along, width); };
    if (is_whole && border.length * shape_.depth >= width * shape_.block() &&
        std::ranges::all_of(border.fetched, fits))
      border.width = width;
  }
  return border;
}

bool TileFrame::starts_a_piece(const Access& access, CounterId along, int width) const {
  const Buffer& buffer = context().program.buffers[access.buffer];
  const auto keeps_alignment = [&](const Term& term) {
    return term.counter == along ? term.stride == 1 : term.stride.is_multiple_of(width);
  };
  const bool is_batched = context().shape.batched && !buffer.is_shared();
  return context().shape.aligned && !context().shape.is_planar(access.buffer) &&
         !access.index.indirect && buffer.element_bytes() >= 4 &&
         buffer.element_bytes() * width <= 16 &&
         (!is_batched || buffer.length().is_multiple_of(width)) &&
         access.index.stride(along) == 1 && access.index.offset.is_multiple_of(width) &&
         std::ranges::all_of(access.index.terms, keeps_alignment);
}

int TileFrame::pieces_of(const TileBorder& border, int width) const {
  return pieces_in(border.length * shape_.depth / width, shape_.block());
}

void TileFrame::open_pieces(const TileBorder& border, int width) {
  const int total = border.length * shape_.depth / width;
  open_unrolled("piece", pieces_of(border, width));
  out().line("const int at = piece * {} + lane;", shape_.block());
  if (total % shape_.block() != 0) out().line("if (at >= {}) break;", total);
  const int run = (border.runs_along_trips ? shape_.depth : border.length) / width;
  const auto [near, far] =
      border.runs_along_trips ? std::pair("step", "place") : std::pair("place", "step");
  out().line("const int {} = at % {}{};", near, run, width > 1 ? fmt::format(" * {}", width) : "");
  if (border.side->axis) out().line("const int {} = at / {};", far, run);
}

void TileFrame::fetch(const TileBorder& border, std::string_view first) {
  if (border.fetched.empty()) return;
  open_pieces(border, border.width);
  declare_axis(border, "place", border.runs_along_trips ? 1 : border.width);
  out().line("const {} {} = {} + step;", counter_type(), Context::counter(reuse_.loop->counter),
             first);
  for (const Load& load : border.fetched)
    unpack(load.result, element(load.from), words().global, border.width,
           [&](int member) { return fmt::format("{}[piece][{}]", fetched(load), member); });
  out().close();
}

void TileFrame::stage(const TileBorder& border, bool is_fetched) {
  if (border.side->operands.empty()) return;
  const int width = is_fetched ? border.width : 1;
  open_pieces(border, width);
  if (!is_fetched) out().line("if (step >= left) continue;");
  open_unrolled("member", width);
  const std::string step = border.runs_along_trips ? "step + member" : "step";
  const std::string place = border.runs_along_trips ? "place" : "place + member";
  if (!is_fetched || border.statements.size() > border.fetched.size()) {
    declare_axis(border, place, 1);
    out().line("const {} {} = first + {};", counter_type(), Context::counter(reuse_.loop->counter),
               step);
  }
  in_registers_ = is_fetched ? std::span(border.fetched) : std::span<const Load>();
  print(border.statements);
  in_registers_ = {};
  for (const ValueId operand : border.side->operands) {
    out().line("{}[half_in_use][{}]{} = {};", staged(operand), step,
               border.side->axis ? fmt::format("[{}]", place) : "", read(operand).text);
  }
  out().close();
  out().close();
}

std::string TileFrame::load(const Load& load) {
  const bool is_fetched = std::ranges::count(in_registers_, load.result, &Load::result) > 0;
  return is_fetched ? fetched(load) + "[piece][member]" : GpuFrame::load(load);
}

}  // namespace codegraph::detail
