#include "host_mirror.hpp"

#include <new>

#include "device/device.hpp"

namespace codegraph::detail {

template <class Move>
void HostMirror::for_each_piece(const Copy& copy, Move move) const {
  constexpr std::size_t bytes_in_the_time_of_a_call = 32 << 10U;
  const Argument& argument = copy.argument;
  const std::size_t pieces = copy.array.element_stride == 1 ? 1 : argument.size;
  if (only_.empty() || argument.is_shared() ||
      only_.size() * pieces > copy.memory->bytes / bytes_in_the_time_of_a_call) {
    move(0, copy.memory->bytes);
    return;
  }
  const std::size_t bytes = size_of(argument.type);
  for (const Failure& one : only_) {
    for (std::size_t piece = 0; piece < pieces; ++piece)
      move(copy.array.position(one.instance, piece) * bytes, argument.size / pieces * bytes);
  }
}

HostMirror::HostMirror(std::span<const Argument> arguments, std::span<const Passed> passed,
                       std::size_t count, std::span<const Failure> only)
    : only_(only) {
  arrays_.reserve(arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    HostArray& array = arrays_.emplace_back(
        HostArray{passed[at].data, argument.is_shared() ? 0 : argument.size, 1});
    if (passed[at].is_planar) array = {array.data, 1, count};
    const DeviceMemory* memory = passed[at].memory;
    if (memory == nullptr || memory->bytes == 0) continue;

    std::unique_ptr<std::byte, Free> bytes(static_cast<std::byte*>(std::malloc(memory->bytes)));
    if (!bytes) throw std::bad_alloc();
    array.data = bytes.get();
    const Copy& copy = copies_.emplace_back(Copy{memory, argument, array, std::move(bytes)});
    for_each_piece(copy, [&](std::size_t offset, std::size_t length) {
      memory->device->download({memory->handle, offset}, copy.bytes.get() + offset, length);
    });
  }
}

std::vector<Passed> HostMirror::in_place_of(std::span<const Passed> passed) const {
  std::vector<Passed> on_host(passed.begin(), passed.end());
  for (std::size_t at = 0; at < on_host.size(); ++at) {
    on_host[at].data = arrays_[at].data;
    on_host[at].memory = nullptr;
  }
  return on_host;
}

void HostMirror::write_back() const {
  for (const Copy& copy : copies_) {
    if (!copy.argument.is_written()) continue;
    for_each_piece(copy, [&](std::size_t offset, std::size_t length) {
      copy.memory->device->upload({copy.memory->handle, offset}, copy.bytes.get() + offset, length);
    });
  }
}

}  // namespace codegraph::detail
