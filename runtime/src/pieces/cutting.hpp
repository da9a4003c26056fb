// How long a call's pieces are, and how many are under way at once.
#pragma once

#include "pieces/course.hpp"

namespace codegraph::detail {

struct Cutting {
  std::size_t granule = 1;   ///< Every piece but the last is a multiple of this.
  std::size_t shortest = 1;  ///< That is worth its launches.
  std::size_t longest = 1;
  std::size_t threads = 1;   ///< That run pieces.
  std::size_t stations = 1;  ///< The most that memory allows.

  /// The first pieces are short, so that the device soon has work; and so are the last, so that the
  /// threads end together.
  std::size_t next_length(std::size_t pieces_begun, std::size_t instances_left) const;
};

Cutting plan_cutting(const Course& course, const Call& call);

/// Of a batch on a device: whether overlapping its copies with its kernels would repay the pieces.
bool is_worth_streaming(const Course& course, const Call& call);

}  // namespace codegraph::detail
