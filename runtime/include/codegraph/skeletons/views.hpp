// What a skeleton's function is given in place of an array.
#pragma once

#include <span>

#include <codegraph/feed.hpp>
#include <codegraph/traced.hpp>

namespace codegraph {
namespace detail {

/// Throws the `Error` for a read beyond a window's radius.
[[noreturn]] void refuse_offset(const Feed& window, std::int64_t down, std::int64_t across);

}  // namespace detail

/// The elements around a point, by their offsets from it.
template <Element T>
class Window {
 public:
  /// For the library's own use.
  Window(const detail::Feed& feed, std::span<const detail::Traced> elements)
      : feed_(feed), elements_(elements) {}

  /// The greatest offset along a row, and the greatest along a column.
  int radius() const { return static_cast<int>(feed_.column_radius); }
  int row_radius() const { return static_cast<int>(feed_.row_radius); }

  detail::TracedOf<T> operator()(std::int64_t down, std::int64_t across) const {
    const std::int64_t row = down + feed_.row_radius;
    const std::int64_t column = across + feed_.column_radius;
    if (row < 0 || row > 2 * feed_.row_radius || column < 0 || column > 2 * feed_.column_radius)
      detail::refuse_offset(feed_, down, across);
    return detail::Inside::wrap<T>(
        elements_[static_cast<std::size_t>(row * (2 * feed_.column_radius + 1) + column)]);
  }
  detail::TracedOf<T> operator()(std::int64_t across) const { return (*this)(0, across); }
  detail::TracedOf<T> operator[](std::int64_t across) const { return (*this)(0, across); }

 private:
  detail::Feed feed_;
  std::span<const detail::Traced> elements_;
};

/// An array that may be read anywhere. Its size is traced, so one trace serves every size. `Reduce`
/// and `MapReduce` take it, to nest inside the function.
template <Element T>
class Array {
 public:
  /// For the library's own use.
  Array(std::size_t argument, Int last) : argument_(argument), last_(last) {}

  Integer<std::int64_t> size() const { return Integer<std::int64_t>(last_) + 1; }

  /// As `gather`: an index outside the array is an error if the element reaches a result.
  template <detail::Whole Index>
  detail::TracedOf<T> operator[](const Index& index) const {
    using Unsigned = Integer<std::make_unsigned_t<detail::Arithmetic<Index>>>;
    const Unsigned place(index);
    return detail::Inside::wrap<T>(
        detail::require(type_of<T>, detail::Inside::of(unchecked(Int(place))),
                        detail::Inside::of(place < Unsigned(last_ + 1))));
  }

  /// For the library's own use.
  Int last() const { return last_; }
  detail::TracedOf<T> unchecked(Int index) const {
    return detail::Inside::wrap<T>(detail::read_open(argument_, detail::Inside::of(index)));
  }

 private:
  std::size_t argument_;
  Int last_;
};

/// `array[index]`, so that code for a span serves here too.
template <Element T, detail::Whole Index>
auto gather(const Array<T>& array, const Index& index) {
  return array[index];
}

}  // namespace codegraph
