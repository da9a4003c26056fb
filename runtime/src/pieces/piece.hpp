// Some of a batch's instances, and where their elements lie in its arrays.
#pragma once

#include <vector>

#include "backend.hpp"

namespace codegraph::detail {

struct BatchPiece {
  BatchPiece() = default;

  /// Instances from `first` on, of a call that may list the only ones to run.
  BatchPiece(const Call& call, std::size_t from, std::size_t instances);

  std::size_t first = 0;
  std::size_t count = 0;
  std::vector<Failure> only;  ///< Those of the call's that it has, counted from its first.
  bool is_wanted = false;     ///< Whether any of its instances is to run.

  /// The call for it, with arguments that hold it alone.
  Call call_on(const Call& whole, std::span<const Passed> arguments) const;

  /// Adds its failures to the call's.
  void report(std::span<const Failure> failures, std::vector<Failure>& to) const;
};

/// The bytes that an argument has for each instance, unless it is shared.
inline std::size_t bytes_of_one(const Call& call, std::size_t argument) {
  const Passed& array = call.arguments[argument];
  return array.size / call.count * size_of(array.type);
}

/// Pieces that are multiples of this are aligned as their batch is.
std::size_t granule_of(const Call& call, const Module& module);

/// Calls `visit(in_batch, in_piece, bytes)` for each stretch of an argument that holds a piece's
/// instances from `begin` to `end`. The piece's own array is planar if the batch's is.
template <class Visit>
void for_each_stretch(const Call& call, std::size_t argument, const BatchPiece& piece,
                      std::size_t begin, std::size_t end, Visit visit) {
  const std::size_t each = bytes_of_one(call, argument);
  if (each == 0 || begin == end) return;
  const std::size_t unit =
      call.arguments[argument].is_planar ? size_of(call.arguments[argument].type) : each;
  for (std::size_t plane = 0; plane < each / unit; ++plane) {
    visit((plane * call.count + piece.first + begin) * unit, (plane * piece.count + begin) * unit,
          (end - begin) * unit);
  }
}

/// Copies a piece of an argument that is on the host, to an array of its own.
void copy_piece_in(const Call& call, std::size_t argument, const BatchPiece& piece, std::byte* to);

/// Copies it back, but for the instances that were left out or that failed.
void copy_piece_out(const Call& call, std::size_t argument, const BatchPiece& piece,
                    std::span<const Failure> failures, const std::byte* from);

/// A piece's arguments, of a call whose arrays are on the host. Only planar ones are copied.
class HostPiece {
 public:
  /// `module` says which are shared, and which are written.
  HostPiece(const Call& call, const Module& module) : call_(call), module_(module) {}

  std::vector<Passed> arguments;

  void load(const BatchPiece& piece);
  void unload(const BatchPiece& piece, std::span<const Failure> failures) const;

 private:
  const Call& call_;
  const Module& module_;
  std::vector<LargeArray<std::byte>> copies_;
};

}  // namespace codegraph::detail
