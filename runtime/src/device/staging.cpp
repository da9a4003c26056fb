#include "device/staging.hpp"

#include <cstring>

#include <codegraph/ir/rounding.hpp>

#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

/// Calls `move(queue, buffer, offset, bytes)` for each piece.
template <class Move>
bool copy_in_pieces(Device& device, std::size_t bytes, Move move) {
  const std::size_t threads = count_copiers(bytes);
  const std::size_t piece = std::min(staged_bytes, std::bit_ceil(pieces_in(bytes, threads)));
  std::vector<std::shared_ptr<std::byte>> buffers;
  try {
    while (buffers.size() < threads) buffers.push_back(device.take_pinned(staged_bytes));
  } catch (const NoRoom&) {
    if (buffers.empty()) return false;
  }
  device.synchronize();
  std::atomic<std::size_t> next = 0;
  run_on_threads(buffers.size(), buffers.size(), [&](std::size_t thread) {
    const std::shared_ptr<Queue> queue = device.take_queue();
    for (std::size_t at = next.fetch_add(piece); at < bytes; at = next.fetch_add(piece))
      move(*queue, buffers[thread].get(), at, std::min(piece, bytes - at));
  });
  return true;
}

}  // namespace

bool is_worth_staging(const Device& device, std::size_t bytes) {
  return bytes >= staged_bytes && device.is_gpu() && !device.is_borrowed();
}

std::size_t count_copiers(std::size_t bytes) {
  constexpr std::size_t most = 16;
  return std::min(threads_to_copy(bytes), most);
}

bool upload_staged(Device& device, DeviceAddress to, const void* from, std::size_t bytes) {
  return copy_in_pieces(
      device, bytes, [&](Queue& queue, std::byte* buffer, std::size_t offset, std::size_t length) {
        std::memcpy(buffer, static_cast<const std::byte*>(from) + offset, length);
        queue.send({to.handle, to.offset + offset}, buffer, length);
        queue.wait(false);
      });
}

bool download_staged(Device& device, DeviceAddress from, void* to, std::size_t bytes) {
  return copy_in_pieces(
      device, bytes, [&](Queue& queue, std::byte* buffer, std::size_t offset, std::size_t length) {
        queue.receive({from.handle, from.offset + offset}, buffer, length);
        queue.wait(false);
        std::memcpy(static_cast<std::byte*>(to) + offset, buffer, length);
      });
}

}  // namespace codegraph::detail
