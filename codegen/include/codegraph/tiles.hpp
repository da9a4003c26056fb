#pragma once

#include <cstdint>

namespace codegraph {

/// Whether to tile a kernel whose threads have operands in common.
enum class Tiling : std::uint8_t {
  automatic,  ///< Where it is large enough to gain.
  always,
  never
};

/// How such kernels are tiled. A number that is 0 is chosen from the kernel and the device. No
/// choice changes a result under `Math::exact`. New members are only ever added at the end.
struct Tiles {
  Tiling tiling = Tiling::automatic;

  /// The threads that a GPU's block runs, or that a CPU's core keeps in its cache at the most. A
  /// kernel with one axis has only columns.
  int rows = 0;
  int columns = 0;

  /// The trips whose operands are staged at a time.
  int depth = 0;

  /// The threads that a GPU's lane, or a CPU's core, keeps in its registers.
  int register_rows = 0;
  int register_columns = 0;

  /// The neighbouring rows of a stencil that are run together.
  int stencil_rows = 0;

  friend bool operator==(const Tiles&, const Tiles&) = default;
};

}  // namespace codegraph
