#include "pooled_call.hpp"

namespace codegraph::detail {

PooledCall::PooledCall(const ProgramData& program, std::span<const Passed> passed,
                       std::size_t count)
    : program_(program), count_(count), mirror_(program.arguments, passed, count) {
  for (const Buffer& buffer : program.buffers) {
    if (buffer.storage != Storage::argument) break;
    std::vector<std::byte>& pool = pools_.emplace_back(buffer.bytes(count));
    passed_.push_back(
        {.data = pool.data(), .size = pool.size() / size_of(buffer.type), .type = buffer.type});
  }
  for (std::size_t at = 0; at < passed.size(); ++at) copy(at, true);
}

void PooledCall::write_back() const {
  for (std::size_t at = 0; at < program_.arguments.size(); ++at) {
    if (program_.arguments[at].is_written()) copy(at, false);
  }
  mirror_.write_back();
}

void PooledCall::copy(std::size_t at, bool to_pool) const {
  const Argument& argument = program_.arguments[at];
  const PoolPlace place = program_.pooled[at];
  const HostArray own = mirror_.arrays()[at];
  const HostArray pooled{
      static_cast<std::byte*>(passed_[place.pool].data) + place.offset * size_of(argument.type),
      program_.buffers[static_cast<BufferId>(place.pool)].size};
  const HostArray& from = to_pool ? own : pooled;
  const HostArray& to = to_pool ? pooled : own;
  for (std::size_t instance = 0; instance < (argument.is_shared() ? 1 : count_); ++instance) {
    for (std::size_t element = 0; element < argument.size; ++element) {
      write_element(argument.type, to.data, to.position(instance, element),
                    read_element(argument.type, from.data, from.position(instance, element)));
    }
  }
}

}  // namespace codegraph::detail
