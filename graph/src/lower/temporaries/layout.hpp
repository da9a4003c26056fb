// Where temporaries lie, relative to one another.
#pragma once

#include <limits>

#include "lower/parts.hpp"

namespace codegraph::detail {

/// Temporaries that lie together, and whose memory is free again once the last of them is dead.
struct Region {
  Type type;
  std::uint32_t begin;  ///< Regions have addresses of their own until they are packed.
  std::uint32_t size;

  /// What of it is in use, and when. Empty while `low` is past `high`.
  std::uint32_t low = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t high = 0;
  std::uint32_t first_stage = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t last_stage = 0;

  /// Of a plane, a region laid out like an array, with a margin on each side. For each element: the
  /// stage after the last that needs its value, or 0 if it never has one.
  LargeArray<std::uint32_t> free_from;
  std::uint32_t margin = 0;

  bool is_plane() const { return margin != 0; }
};

struct Temporary {
  static constexpr std::uint32_t nowhere = ~0U;

  std::uint32_t stage = 0;       ///< That stores it.
  std::uint32_t last_stage = 0;  ///< That loads it.
  std::uint32_t region = nowhere;
};

struct Layout {
  std::vector<Region> regions;
  LargeArray<Temporary> temporaries;
  LargeArray<std::uint32_t> addresses;  ///< Of each temporary.

  /// Whether there are addresses left for this many elements, and for all else that needs one.
  bool has_room_for(std::size_t size) const;

  std::uint32_t add_region(Type type, std::size_t size);
  std::uint32_t add_temporary(Temporary temporary);

  /// Gives a temporary an address, in a region that then lives at least as long as it does.
  void place(std::uint32_t temporary, std::uint32_t region, std::uint32_t address);
};

/// Places the temporaries that threads compute, and orders each part's threads on the way.
///
/// What a part stores normally lies in the order of its threads, so that both it and its readers
/// have strides. But where one operand comes from several parts, or sometimes from the inputs,
/// strides need the layout of the array that the serial code used. Those values go to their homes,
/// in the first plane of that array where the values before them are dead: sweeps alternate
/// between two.
Layout lay_out(const GraphData& graph, const Grouping& grouping, StagedParts& stages);

}  // namespace codegraph::detail
