// How large to make tiles, from the kernel, the device and the caller's settings.
#pragma once

#include "reuse.hpp"

namespace codegraph::detail {

/// As in `Tiles`, with nothing left to choose.
struct TileShape {
  int rows;
  int columns;
  int depth;
  int register_rows;
  int register_columns;

  /// For people.
  std::string text() const;

  /// On a GPU.
  int lanes_down() const { return rows / register_rows; }
  int lanes_across() const { return columns / register_columns; }
  int block() const { return lanes_down() * lanes_across(); }
};

/// The elements from one trip's operands to the next in shared memory. Lanes that store down a
/// column then meet different banks.
inline int staged_pitch(int length) { return length == 1 ? 1 : (length + 3) / 4 * 4 + 4; }

std::int64_t shared_bytes_of(const Kernel& kernel, const Reuse& reuse, const TileShape& shape);

/// None if nothing fits in `room` bytes of shared memory. Unless `block` is 0, a block must have
/// so many lanes. Throws `Error` if the settings ask for what cannot be.
std::optional<TileShape> shape_for_gpu(const Context& context, const Kernel& kernel,
                                       const Reuse& reuse, std::int64_t room, int block);

TileShape shape_for_cpu(const Context& context, const Kernel& kernel, const Reuse& reuse);

}  // namespace codegraph::detail
