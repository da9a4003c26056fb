#include "host_mirror.hpp"

namespace codegraph::detail {

HostMirror::HostMirror(std::span<const Argument> arguments, std::span<const Passed> passed,
                       std::size_t count) {
  arrays_.reserve(arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    void* data = passed[at].data;
    if (const DeviceMemory* memory = passed[at].memory) {
      copies_.push_back({memory, argument.is_written(),
                         std::vector<std::byte>(passed[at].size * size_of(argument.type))});
      data = copies_.back().bytes.data();
      download(*memory, data, copies_.back().bytes.size());
    }
    if (passed[at].is_planar) {
      arrays_.push_back({data, 1, count});
    } else {
      arrays_.push_back({data, argument.is_shared() ? 0 : argument.size, 1});
    }
  }
}

void HostMirror::write_back() const {
  for (const Copy& copy : copies_) {
    if (copy.is_written) upload(*copy.memory, copy.bytes.data(), copy.bytes.size());
  }
}

}  // namespace codegraph::detail
