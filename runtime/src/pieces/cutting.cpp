#include "pieces/cutting.hpp"

#include <bit>

#include <codegraph/ir/rounding.hpp>

#include "device/device_marks.hpp"
#include "device/staging.hpp"
#include "pieces/piece.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

/// A link moves this much in the time of a launch or two.
constexpr std::size_t bytes_worth_a_launch = std::size_t{256} << 10U;

/// Several pieces run at once, so one need not fill a GPU.
constexpr std::size_t threads_of_a_piece = 16'384;

/// With so many tiles, the host and the kernels each wait for the other for little of a call.
constexpr std::size_t tiles_of_a_call = 64;

/// What a call takes.
struct Appetite {
  Appetite(const Course& course, const Call& call) {
    for (std::size_t at = 0; at < call.arguments.size(); ++at) {
      const Passed& array = call.arguments[at];
      const bool is_on_host = array.memory == nullptr;
      if (course.module().buffers[static_cast<BufferId>(at)].is_shared()) {
        shared += is_on_host ? array.size * size_of(array.type) : 0;
      } else {
        held += bytes_of_one(call, at);
        copied += is_on_host ? bytes_of_one(call, at) : 0;
      }
    }
    const std::size_t words =
        course.most_words(Itinerary::answers) + course.most_words(Itinerary::requests);
    copied += words * sizeof(Bits);
    held += (words + course.most_words(Itinerary::parked)) * sizeof(Bits);
    for (const Executable* code : course.codes) add(code->module);
    if (course.module().guarded) {
      held += sizeof(std::uint32_t);
      held_once += DeviceMarks::bytes_for(0);
    }
  }

  void add(const Module& module) {
    for (const Buffer& buffer : module.buffers) {
      if (buffer.storage == Storage::temporary)
        (buffer.is_shared() ? held_once : held) += buffer.bytes(1);
    }
    launches = std::max(launches, count_all_runs(module.steps));
    for (const Launch& launch : module.launches) {
      if (!launch.per_instance) continue;
      threads = std::max(threads, static_cast<std::size_t>(launch.total_threads(1)));
      cost += launch.total_cost(1);
    }
  }

  /// On a device.
  std::size_t shortest_piece() const {
    return std::max(bytes_worth_a_launch * launches / std::max<std::size_t>(copied, 1),
                    pieces_in(threads_of_a_piece, threads));
  }

  // Of each instance:
  std::size_t copied = 0;
  std::size_t held = 1;
  std::size_t threads = 1;
  double cost = 1;

  std::size_t held_once = 0;  ///< By each station.
  std::size_t shared = 0;
  std::size_t launches = 1;
};

void cut_for_device(Cutting& cutting, const Course& course, const Call& call) {
  const Appetite appetite(course, call);
  const std::size_t copied = std::max<std::size_t>(appetite.copied, 1);
  cutting.shortest = appetite.shortest_piece();
  cutting.threads = std::max<std::size_t>(count_copiers(call.count * copied), 3);
  // Pinning is slow, so calls of many sizes share a few sizes of buffer.
  cutting.longest =
      std::min(2 * staged_bytes / copied, std::bit_floor(call.count / cutting.threads));
  if (course.itinerary != nullptr) {
    // Tiles that run at once end at once, and the host has nothing to do until they have.
    cutting.threads = std::clamp<std::size_t>(cutting.threads / 4, 3, 4);
    cutting.shortest = pieces_in(threads_of_a_piece, appetite.threads);
    cutting.longest = std::min(staged_bytes / copied, call.count / tiles_of_a_call);
  }
  cutting.longest = std::max(cutting.longest, cutting.shortest);

  // The pool rounds each array up.
  const std::size_t room = course.backend.as_device()->room() / 8 * 7;
  const std::size_t free = room - std::min(room, appetite.shared);
  const auto fitting = [&](std::size_t stations) {
    const std::size_t share = free / stations;
    return std::min((share - std::min(share, appetite.held_once)) / appetite.held,
                    Device::most_pinned / stations / copied);
  };
  const std::size_t overlapping = std::max(fitting(cutting.threads), cutting.shortest);
  cutting.longest = std::min({cutting.longest, overlapping, fitting(2), call.count});
  const std::size_t longest = std::max<std::size_t>(cutting.longest, 1);
  cutting.stations = std::min(free / (appetite.held_once + longest * appetite.held),
                              Device::most_pinned / (longest * copied));
}

/// Each thread runs whole tiles, which its cache holds. A few instances are one tile, for all.
void cut_for_host(Cutting& cutting, const Course& course, const Call& call) {
  constexpr std::size_t bytes_in_cache = std::size_t{512} << 10U;
  constexpr std::size_t most_bytes = std::size_t{512} << 20U;
  const Appetite appetite(course, call);
  const bool has_threads = course.backend.threading == Threading::many;
  const std::size_t cores = has_threads ? available_threads() : 1;
  cutting.threads = call.threads > 0 ? std::min<std::size_t>(call.threads, cores) : cores;
  cutting.shortest = std::max<std::size_t>(
      static_cast<std::size_t>(cost_per_worker / appetite.cost), appetite.threads > 1 ? 1 : 64);
  cutting.longest = std::max(
      std::min(bytes_in_cache / appetite.held, call.count / std::max(tiles_of_a_call, 8 * cores)),
      cutting.shortest);
  if (call.count < cutting.threads * cutting.granule)
    cutting.longest = cutting.shortest = call.count;
  cutting.stations = most_bytes / (cutting.longest * appetite.held);
}

}  // namespace

std::size_t Cutting::next_length(std::size_t pieces_begun, std::size_t instances_left) const {
  const std::size_t rising = longest / (threads + 1) * (pieces_begun + 1);
  const std::size_t wanted =
      std::clamp(std::min(pieces_begun < threads ? rising : longest, instances_left / threads),
                 shortest, longest);
  return std::min(round_up(wanted, granule), instances_left);
}

Cutting plan_cutting(const Course& course, const Call& call) {
  // A piece has arrays of its own, but the planes of a planar one start where its length says.
  const bool has_planes = std::ranges::any_of(call.arguments, &Passed::is_planar);
  Cutting cutting{has_planes ? granule_of(call, course.module()) : 1};
  (course.backend.as_device() != nullptr ? cut_for_device : cut_for_host)(cutting, course, call);
  cutting.longest =
      std::min(round_up(std::max<std::size_t>(cutting.longest, 1), cutting.granule), call.count);
  cutting.shortest = std::min(cutting.shortest, cutting.longest);
  cutting.stations = std::max<std::size_t>(cutting.stations, 1);
  cutting.threads =
      std::min({cutting.threads, cutting.stations, pieces_in(call.count, cutting.longest)});
  return cutting;
}

bool is_worth_streaming(const Course& course, const Call& call) {
  std::size_t bytes = 0;
  for (const Passed& array : call.arguments)
    bytes += array.memory == nullptr ? array.size * size_of(array.type) : 0;
  if (bytes < fewest_streamed_bytes) return false;

  Device& device = *course.backend.as_device();
  const Appetite appetite(course, call);
  if (appetite.copied == 0) return false;
  if (appetite.shared + appetite.held * call.count > device.pool().use().limit) return true;
  return device.is_gpu() && !device.is_borrowed() && call.launch_seconds == nullptr &&
         appetite.copied * call.count >= fewest_streamed_bytes &&
         appetite.shortest_piece() <= std::min(call.count / 4, 8 * staged_bytes / appetite.copied);
}

}  // namespace codegraph::detail
