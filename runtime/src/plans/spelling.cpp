#include "plans/spelling.hpp"

#include <fmt/format.h>

#include <cmath>

#include <codegraph/ir/text.hpp>

namespace codegraph::detail {

std::string spell_choice(std::string_view backend, const LaunchOptions& launch) {
  std::string text(backend);
  const auto add = [&](std::string_view name, int value) {
    if (value != 0) text += fmt::format(", {} {}", name, value);
  };
  if (launch.threads != 0)
    text += ", " + counted(static_cast<std::size_t>(launch.threads), "thread");
  add("chunks of", launch.chunk);
  add("blocks of", launch.block);
  add("a grid of", launch.grid);
  const Tiles& tiles = launch.tiles;
  if (tiles.tiling != Tiling::automatic)
    text += tiles.tiling == Tiling::always ? ", always tiled" : ", never tiled";
  add("tile rows", tiles.rows);
  add("tile columns", tiles.columns);
  add("tile depth", tiles.depth);
  add("register rows", tiles.register_rows);
  add("register columns", tiles.register_columns);
  add("stencil rows", tiles.stencil_rows);
  return text;
}

std::string spell_sizes(std::size_t first, std::size_t last) {
  if (last == Plan::unbounded) return fmt::format("{} and up", first);
  return first == last ? fmt::to_string(first) : fmt::format("{} to {}", first, last);
}

std::string spell_quantity(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 10> prefixes{"p", "n", "u", "m", "",
                                                      "k", "M", "G", "T", "P"};
  constexpr std::size_t plain = 4;
  std::size_t at = plain;
  for (; value >= 999.5 && unit != "s" && at + 1 < prefixes.size(); ++at) value /= 1000;
  for (; value > 0 && value < 0.9995 && !unit.empty() && at > 0; --at) value *= 1000;
  const std::string digits =
      value < 999.5 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
  return fmt::format("{}{}{}{}", digits, unit.empty() ? "" : " ", prefixes[at], unit);
}

}  // namespace codegraph::detail
