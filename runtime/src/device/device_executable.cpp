#include "device/device_executable.hpp"

#include <boost/container/small_vector.hpp>

namespace codegraph::detail {

DeviceExecutable::DeviceExecutable(std::shared_ptr<Device> device, const ProgramData& program,
                                   Module generated, std::unique_ptr<DeviceKernels> kernels,
                                   bool was_cached)
    : Executable(std::move(generated), was_cached),
      device_(std::move(device)),
      kernels_(std::move(kernels)),
      table_handles_(module.buffers.size()) {
  const IdVector<BufferId, std::int64_t> stores = count_stores(program);
  for (const BufferId id : module.buffers.ids()) {
    const Buffer& buffer = module.buffers[id];
    is_replaced_.add(buffer.role == Role::out && !module.guarded &&
                     std::cmp_equal(stores[id], buffer.size));
    if (buffer.size == 0) continue;
    if (buffer.storage == Storage::temporary) temporaries_.push_back(id);
    if (buffer.storage == Storage::table) {
      const DeviceMemory& table = tables_.emplace_back(device_, buffer.bytes(1));
      device_->upload(table.handle, buffer.contents->data(), table.bytes);
      table_handles_[index_of(id)] = table.handle;
    }
  }
}

std::vector<Failure> DeviceExecutable::run(const Call& call) const {
  boost::container::small_vector<void*, 48> handles(table_handles_.begin(), table_handles_.end());
  std::list<DeviceMemory> scratch;
  const auto allocate = [&](std::size_t bytes) {
    return scratch.emplace_back(device_, bytes).handle;
  };

  boost::container::small_vector<std::size_t, 8> results;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const Passed& passed = call.arguments[at];
    const auto id = static_cast<BufferId>(at);
    if (passed.memory != nullptr) handles[at] = passed.memory->handle;
    if (passed.memory != nullptr || passed.is_scalar || passed.size == 0) continue;
    const std::size_t bytes = module.buffers[id].bytes(call.count);
    handles[at] = allocate(bytes);
    if (!is_replaced_[id]) device_->upload(handles[at], passed.data, bytes);
    if (module.buffers[id].is_written()) results.push_back(at);
  }
  for (const BufferId id : temporaries_)
    handles[index_of(id)] = allocate(module.buffers[id].bytes(call.count));
  void* failures = nullptr;
  if (module.guarded) {
    failures = allocate((call.count + 1) * sizeof(std::uint32_t));
    device_->zero(failures, scratch.back().bytes);
  }

  for (std::size_t number = 0; number < module.launches.size(); ++number) {
    const auto queue = [&] { launch(call, number, {handles.data(), handles.size()}, failures); };
    if (call.launch_seconds != nullptr) {
      call.launch_seconds->push_back(device_->time(queue));
    } else {
      queue();
    }
  }

  // A launch that went wrong shows here, before anything of the caller's is overwritten.
  if (!results.empty() || device_->is_borrowed()) device_->synchronize();
  std::vector<Failure> failed = fetch_failures(failures, call.count);
  for (const std::size_t at : results) {
    const Passed& passed = call.arguments[at];
    device_->download(handles[at], passed.data, passed.size * size_of(passed.type));
  }
  return failed;
}

void DeviceExecutable::launch(const Call& call, std::size_t number, std::span<void* const> handles,
                              void* failures) const {
  const Launch& launch = module.launches[number];
  const auto count = static_cast<std::int64_t>(call.count);
  boost::container::small_vector<Parameter, 32> parameters;
  for (const BufferId id : launch.buffers) {
    const Buffer& buffer = module.buffers[id];
    parameters.push_back(
        buffer.role == Role::scalar
            ? Parameter{call.arguments[index_of(id)].data, size_of(buffer.type)}
            : Parameter{static_cast<const void*>(&handles[index_of(id)]), sizeof(void*)});
  }
  parameters.push_back({&count, sizeof count});
  if (launch.guarded) parameters.push_back({static_cast<const void*>(&failures), sizeof(void*)});
  const std::int64_t blocks = (launch.total_threads(call.count) + launch.tile - 1) / launch.tile;
  kernels_->launch(number, {parameters.data(), parameters.size()}, static_cast<std::size_t>(blocks),
                   static_cast<std::size_t>(launch.block));
}

std::vector<Failure> DeviceExecutable::fetch_failures(void* failures, std::size_t count) const {
  std::uint32_t any = 0;
  if (failures != nullptr) device_->download(failures, &any, sizeof any);
  if (any == 0) return {};
  LargeArray<std::uint32_t> all(count + 1);
  device_->download(failures, all.data(), all.bytes());
  return read_failures(all);
}

}  // namespace codegraph::detail
