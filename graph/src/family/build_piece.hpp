#pragma once

#include <functional>

#include <codegraph/ir/kernel_builder.hpp>

#include "family/sketch.hpp"

namespace codegraph::detail {

/// A load or a store of one of a sketch's arrays.
struct ArrayUse {
  std::size_t array;
  std::span<const Index> subscripts;  ///< The first is the version.
  bool is_store;
  const KernelBuilder& builder;
};

/// Where a piece's sources are.
struct PieceBuffers {
  BufferId int32;  ///< The integers.
  BufferId int64;
  std::function<Access(const ArrayUse&)> locate;
};

/// The kernel for a piece, with a turn if it runs `turns` times. The turn is counter 0.
Kernel build_piece(const Code& code, const Piece& piece, const std::optional<Amount>& turns,
                   const PieceBuffers& buffers);

}  // namespace codegraph::detail
