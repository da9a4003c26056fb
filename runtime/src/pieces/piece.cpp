#include "pieces/piece.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace codegraph::detail {

BatchPiece::BatchPiece(const Call& call, std::size_t from, std::size_t instances)
    : first(from), count(instances) {
  for (auto one = std::ranges::lower_bound(call.only, first, {}, &Failure::instance);
       one != call.only.end() && one->instance < first + count; ++one)
    only.push_back({one->instance - first, one->site});
  is_wanted = call.only.empty() || !only.empty();
}

Call BatchPiece::call_on(const Call& whole, std::span<const Passed> arguments) const {
  Call call = whole;
  call.arguments = arguments;
  call.count = count;
  call.only = only;
  call.launch_seconds = nullptr;
  call.context.first += first;
  return call;
}

void BatchPiece::report(std::span<const Failure> failures, std::vector<Failure>& to) const {
  for (const auto [instance, site] : failures) to.push_back({first + instance, site});
}

std::size_t granule_of(const Call& call, const Module& module) {
  constexpr std::size_t alignment = 16;
  std::size_t granule = 1;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    if (module.buffers[static_cast<BufferId>(at)].is_shared()) continue;
    const Passed& array = call.arguments[at];
    const std::size_t step = array.is_planar ? size_of(array.type) : bytes_of_one(call, at);
    granule = std::max(granule, alignment / std::gcd(step, alignment));
  }
  return granule;
}

void copy_piece_in(const Call& call, std::size_t argument, const BatchPiece& piece, std::byte* to) {
  const auto* from = static_cast<const std::byte*>(call.arguments[argument].data);
  for_each_stretch(call, argument, piece, 0, piece.count,
                   [&](std::size_t in_batch, std::size_t in_piece, std::size_t bytes) {
                     std::memcpy(to + in_piece, from + in_batch, bytes);
                   });
}

void copy_piece_out(const Call& call, std::size_t argument, const BatchPiece& piece,
                    std::span<const Failure> failures, const std::byte* from) {
  auto* to = static_cast<std::byte*>(call.arguments[argument].data);
  const auto copy_passing = [&](std::size_t begin, std::size_t end) {
    while (begin < end) {
      const bool meets_one = !failures.empty() && failures.front().instance < end;
      const std::size_t stop = meets_one ? failures.front().instance : end;
      for_each_stretch(call, argument, piece, begin, stop,
                       [&](std::size_t in_batch, std::size_t in_piece, std::size_t bytes) {
                         std::memcpy(to + in_batch, from + in_piece, bytes);
                       });
      if (meets_one) failures = failures.subspan(1);
      begin = stop + 1;
    }
  };
  if (piece.only.empty()) copy_passing(0, piece.count);
  for (const Failure& one : piece.only) copy_passing(one.instance, one.instance + 1);
}

void HostPiece::load(const BatchPiece& piece) {
  arguments.assign(call_.arguments.begin(), call_.arguments.end());
  copies_.resize(arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Buffer& buffer = module_.buffers[static_cast<BufferId>(at)];
    if (buffer.is_shared()) continue;
    Passed& array = arguments[at];
    const std::size_t each = bytes_of_one(call_, at);
    array.size = array.size / call_.count * piece.count;
    if (!array.is_planar) {
      array.data = static_cast<std::byte*>(array.data) + piece.first * each;
      continue;
    }
    copies_[at].resize(piece.count * each);
    array.data = copies_[at].data();
    if (!buffer.is_replaced()) copy_piece_in(call_, at, piece, copies_[at].data());
  }
}

void HostPiece::unload(const BatchPiece& piece, std::span<const Failure> failures) const {
  for (std::size_t at = 0; at < copies_.size(); ++at) {
    if (arguments[at].is_planar && module_.buffers[static_cast<BufferId>(at)].is_written())
      copy_piece_out(call_, at, piece, failures, copies_[at].data());
  }
}

}  // namespace codegraph::detail
