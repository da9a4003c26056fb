#pragma once

#include <compare>
#include <iterator>
#include <type_traits>

#include <codegraph/container.hpp>

namespace codegraph::detail {

/// A pointer that tells its container of each access, and so outlasts calls.
template <class T>
class ContainerIterator {
 public:
  using iterator_concept = std::contiguous_iterator_tag;
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  ContainerIterator() = default;

  /// The container is null only if there are no elements.
  ContainerIterator(T* at, Container* container) : at_(at), container_(container) {}

  operator ContainerIterator<const T>() const  // NOLINT(google-explicit-constructor)
    requires(!std::is_const_v<T>)
  {
    return {at_, container_};
  }

  T& operator*() const {
    announce();
    return *at_;
  }
  T& operator[](difference_type offset) const { return *(*this + offset); }

  /// It may be at the end, for `std::to_address`.
  T* operator->() const {
    if (container_ != nullptr) announce();
    return at_;
  }

  ContainerIterator& operator+=(difference_type offset) {
    at_ += offset;
    return *this;
  }
  ContainerIterator& operator-=(difference_type offset) { return *this += -offset; }
  ContainerIterator& operator++() { return *this += 1; }
  ContainerIterator& operator--() { return *this -= 1; }
  ContainerIterator operator++(int) { return {at_++, container_}; }
  ContainerIterator operator--(int) { return {at_--, container_}; }

  friend ContainerIterator operator+(ContainerIterator a, difference_type b) { return a += b; }
  friend ContainerIterator operator+(difference_type a, ContainerIterator b) { return b += a; }
  friend ContainerIterator operator-(ContainerIterator a, difference_type b) { return a -= b; }
  friend difference_type operator-(const ContainerIterator& a, const ContainerIterator& b) {
    return a.at_ - b.at_;
  }
  friend bool operator==(const ContainerIterator& a, const ContainerIterator& b) {
    return a.at_ == b.at_;
  }
  friend std::strong_ordering operator<=>(const ContainerIterator& a, const ContainerIterator& b) {
    return a.at_ <=> b.at_;
  }

 private:
  void announce() const {
    if constexpr (std::is_const_v<T>) {
      container_->before_reading();
    } else {
      container_->before_lending();
    }
  }

  T* at_ = nullptr;
  Container* container_ = nullptr;
};

}  // namespace codegraph::detail
