#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <codegraph/container_iterator.hpp>
#include <codegraph/passed.hpp>

namespace codegraph {
namespace detail {

/// Throws the `Error` for an index that `at` refuses.
[[noreturn]] void refuse_index(std::string_view what, std::size_t index, std::size_t size);

}  // namespace detail

/// An array with the interface of `std::vector`, whose contents go to a device when a call needs
/// them there and stay until the host reads them. They go again only if the host has changed them.
///
/// Passing it to a call, or to `send_to`, invalidates references and pointers into it, but not
/// iterators. Threads may share one as they may a `std::vector`.
template <Element T>
  requires(!std::same_as<T, bool>)
class Vector {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = detail::ContainerIterator<T>;
  using const_iterator = detail::ContainerIterator<const T>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;

  Vector() = default;
  explicit Vector(size_type size, const T& value = T()) : host_(size, value) {}
  Vector(std::initializer_list<T> values) : host_(values) {}
  Vector(std::vector<T> values)
      : host_(std::move(values)) {}  // NOLINT(google-explicit-constructor)

  template <std::input_iterator Iterator>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that an array decays.
  Vector(Iterator first, Iterator last) : host_(first, last) {}

  /// What is only on a device is copied there.
  Vector(const Vector& other) { *this = other; }
  Vector& operator=(const Vector& other) {
    if (this == &other) return *this;
    if (!other.empty() && other.container_->is_only_on_a_device()) {
      if (size() != other.size()) assign(other.size(), T());
      if (container_->copy_on_device(*other.container_, bytes())) return *this;
    }
    const std::vector<T>& contents = other.read();
    replace() = contents;
    return *this;
  }

  Vector(Vector&& other) noexcept { swap(other); }
  Vector& operator=(Vector&& other) noexcept {
    Vector(std::move(other)).swap(*this);
    return *this;
  }
  Vector& operator=(std::initializer_list<T> values) {
    assign(values);
    return *this;
  }
  ~Vector() = default;

  void swap(Vector& other) noexcept {
    host_.swap(other.host_);
    container_.swap(other.container_);
  }
  friend void swap(Vector& a, Vector& b) noexcept { a.swap(b); }

  // These move nothing.
  size_type size() const { return host_.size(); }
  size_type max_size() const { return host_.max_size(); }
  size_type capacity() const { return host_.capacity(); }
  bool empty() const { return host_.empty(); }

  // Nor do these, until they are dereferenced. That is then as `[]`.
  iterator begin() { return {host_.data(), container_.get()}; }
  iterator end() { return begin() + std::ssize(host_); }
  const_iterator begin() const { return {host_.data(), container_.get()}; }
  const_iterator end() const { return begin() + std::ssize(host_); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  reverse_iterator rbegin() { return reverse_iterator(end()); }
  reverse_iterator rend() { return reverse_iterator(begin()); }
  const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
  const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const { return rbegin(); }
  const_reverse_iterator crend() const { return rend(); }

  // These bring the contents to the host.
  const T& operator[](size_type index) const { return read()[index]; }
  const T& at(size_type index) const { return (*this)[checked(index)]; }
  const T& front() const { return read().front(); }
  const T& back() const { return read().back(); }
  const T* data() const { return read().data(); }
  std::vector<T> to_host() const { return read(); }

  friend bool operator==(const Vector& a, const Vector& b) { return a.read() == b.read(); }
  friend auto operator<=>(const Vector& a, const Vector& b) { return a.read() <=> b.read(); }

  // So do these. While a device has a copy they also take a snapshot, so that only what
  // has changed is sent again.
  T& operator[](size_type index) { return lend()[index]; }
  T& at(size_type index) { return (*this)[checked(index)]; }
  T& front() { return (*this)[0]; }
  T& back() { return (*this)[size() - 1]; }
  T* data() { return lend().data(); }

  // These bring them too, and free the devices' copies.
  void resize(size_type length, const T& value = T()) {
    if (length != size()) (length == 0 ? replace() : change()).resize(length, value);
  }
  void reserve(size_type length) {
    if (length > capacity()) change().reserve(length);
  }
  void shrink_to_fit() { change().shrink_to_fit(); }
  void push_back(const T& value) { change().push_back(value); }
  T& emplace_back(const T& value = T()) { return change().emplace_back(value); }
  void pop_back() { change().pop_back(); }
  iterator emplace(const_iterator place, const T& value = T()) { return insert(place, value); }
  iterator insert(const_iterator place, const T& value) { return insert(place, 1, value); }
  iterator insert(const_iterator place, size_type count, const T& value) {
    return outer(change().insert(inner(place), count, value));
  }
  template <std::input_iterator Iterator>
  iterator insert(const_iterator place, Iterator first, Iterator last) {
    return outer(change().insert(inner(place), first, last));
  }
  iterator insert(const_iterator place, std::initializer_list<T> values) {
    return insert(place, values.begin(), values.end());
  }
  iterator erase(const_iterator place) { return erase(place, place + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    return outer(change().erase(inner(first), inner(last)));
  }

  /// Brings the contents to the host, and frees the devices' copies.
  void flush() { change(); }

  // These free them, and bring nothing.
  void clear() { replace().clear(); }
  void assign(size_type length, const T& value) { replace().assign(length, T(value)); }
  void assign(std::initializer_list<T> values) { replace().assign(values); }
  template <std::input_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    replace().assign(first, last);
  }

  /// Puts a copy on the device of a back end now. Calls that are left to `auto` then run there.
  void send_to(std::string_view backend) const {
    if (container_) container_->send_to(backend, bytes());
  }

  /// The bytes of its contents that have moved. They go with the contents in a move or a swap.
  Transfers transfers() const { return container_ ? container_->transfers() : Transfers(); }

  /// For the library's own use.
  detail::Passed passed(bool is_const) const {
    return {.data = bytes().data(),
            .size = size(),
            .type = type_of<T>,
            .is_const = is_const,
            .container = container_.get()};
  }

 private:
  std::span<std::byte> bytes() const { return std::as_writable_bytes(std::span(host_)); }

  size_type checked(size_type index) const {
    if (index >= size()) detail::refuse_index("element", index, size());
    return index;
  }

  auto inner(const_iterator place) const { return host_.cbegin() + (place - begin()); }
  iterator outer(typename std::vector<T>::iterator place) {
    return begin() + (place - host_.begin());
  }

  const std::vector<T>& read() const {
    if (container_) container_->before_reading();
    return host_;
  }
  std::vector<T>& lend() {
    if (container_) container_->before_lending();
    return host_;
  }
  std::vector<T>& change() {
    container().before_changing();
    return host_;
  }
  std::vector<T>& replace() {
    container().before_replacing();
    return host_;
  }
  detail::Container& container() {
    if (!container_) container_ = std::make_unique<detail::Container>();
    return *container_;
  }

  mutable std::vector<T> host_;

  /// Only an empty vector may have none. It goes first, so that no eviction writes to a freed
  /// array.
  std::unique_ptr<detail::Container> container_ =
      host_.empty() ? nullptr : std::make_unique<detail::Container>();
};

template <std::input_iterator Iterator>
Vector(Iterator, Iterator) -> Vector<std::iter_value_t<Iterator>>;

}  // namespace codegraph
