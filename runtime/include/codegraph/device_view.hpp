#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include <codegraph/trace.hpp>

namespace codegraph {
namespace detail {

class DeviceMemory;
using SharedMemory = std::shared_ptr<const DeviceMemory>;

SharedMemory allocate_on(std::string_view backend, std::size_t elements, Type type);
SharedMemory adopt_cuda_pointer(const void* pointer, std::size_t elements, Type type);
void upload(const DeviceMemory& to, const void* from, std::size_t bytes);
void download(const DeviceMemory& from, void* to, std::size_t bytes);
void* handle_of(const DeviceMemory& memory);

}  // namespace detail

/// An array in a device's memory, which a call takes in place of one on the host and does not copy.
/// Copies of a view see the same array. A call whose arrays are all on the device may return once
/// its work is queued; reading a view, and `synchronize`, wait for it.
template <class T>
  requires Element<std::remove_const_t<T>>
class DeviceView {
 public:
  /// For the library's own use: see `to_device`, `device_array` and `cuda_view`.
  DeviceView(detail::SharedMemory memory, std::size_t size)
      : memory_(std::move(memory)), size_(size) {}

  std::size_t size() const { return size_; }

  /// The CUDA pointer, or the `cl_mem`.
  void* handle() const { return detail::handle_of(*memory_); }

  /// Replaces the contents with a range of the same size.
  void copy_from(std::span<const T> from) const
    requires(!std::is_const_v<T>)
  {
    detail::upload(*memory_, from.data(), from.size_bytes());
  }

  /// Copies the contents to a range of the same size.
  void copy_to(std::span<std::remove_const_t<T>> to) const {
    detail::download(*memory_, to.data(), to.size_bytes());
  }

  /// The contents.
  std::vector<std::remove_const_t<T>> to_host() const {
    std::vector<std::remove_const_t<T>> contents(size_);
    copy_to(contents);
    return contents;
  }

  /// For the library's own use.
  const detail::DeviceMemory& memory() const { return *memory_; }

 private:
  detail::SharedMemory memory_;
  std::size_t size_;
};

/// A new array of zeros on the device of a back end, such as "cuda". It lasts as long as any view.
template <Element T>
DeviceView<T> device_array(std::string_view backend, std::size_t size) {
  return {detail::allocate_on(backend, size, type_of<T>), size};
}

/// A new array on the device of a back end, with the contents of a range.
template <detail::HostRange Range>
auto to_device(std::string_view backend, const Range& range) {
  auto view = device_array<detail::ElementOf<Range>>(backend, std::size(range));
  view.copy_from({std::data(range), std::size(range)});
  return view;
}

/// A view of the caller's own CUDA memory, which must outlive it. Calls queue their work on the
/// legacy default stream of the context that the memory belongs to.
template <class T>
DeviceView<T> cuda_view(T* pointer, std::size_t size) {
  return {detail::adopt_cuda_pointer(pointer, size, type_of<std::remove_const_t<T>>), size};
}

/// Waits for all the work that calls have queued on the device of a back end.
void synchronize(std::string_view backend);

}  // namespace codegraph
