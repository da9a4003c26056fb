// What a skeleton's call takes. A bare array gives the function one element at a time, and a bare
// number is as a `param`. The functions here say otherwise. All arrays are borrowed.
#pragma once

#include <limits>

#include <codegraph/matrix.hpp>
#include <codegraph/skeletons/call.hpp>
#include <codegraph/skeletons/views.hpp>

namespace codegraph {
namespace detail {

/// A body's arguments, in order.
struct BodyCursor {
  std::span<const std::span<Traced>> values;
  std::span<const Feed> feeds;  ///< Of those that have not yet been viewed.
  std::size_t next = 0;

  std::span<Traced> take() { return values[next++]; }
};

/// An argument that knows what the function is to be given for it.
template <Feeding feeding, Element T>
struct Fed : SkeletonArgument {
  using Plain = T;
  static constexpr Feeding how = feeding;

  /// If it is of a container, which may have other contents by the time of a call.
  const void* owner = nullptr;
  void (*find_again)(const void* owner, SkeletonArgument&) = nullptr;

  static auto view(BodyCursor& cursor) {
    [[maybe_unused]] const Feed& own = cursor.feeds.front();
    cursor.feeds = cursor.feeds.subspan(1);
    const std::span<Traced> values = cursor.take();
    if constexpr (how == Feeding::window) {
      return Window<T>(own, values);
    } else if constexpr (how == Feeding::whole || how == Feeding::row) {
      const std::size_t argument = cursor.next - 1;
      return Array<T>(argument, Inside::wrap<std::int32_t>(cursor.take().front()));
    } else if constexpr (how == Feeding::param) {
      return Declared<T, Role::param>::view(values);
    } else {
      return Inside::wrap<T>(values.front());
    }
  }
};

template <class F>
using ViewOf = decltype(F::view(std::declval<BodyCursor&>()));

template <class T>
struct Initial {
  T value;
};

template <class T>
constexpr bool is_matrix = false;
template <class T>
constexpr bool is_matrix<Matrix<T>> = true;

template <class T>
struct ArrayTraits {};
template <HostRange Range>
struct ArrayTraits<Range> {
  using Plain = ElementOf<Range>;
};
template <class T>
struct ArrayTraits<DeviceView<T>> {
  using Plain = std::remove_const_t<T>;
};

/// A `Vector`, a `Matrix`, a `DeviceView`, or any contiguous range of numbers.
template <class T>
concept SkeletonArray = requires { typename ArrayTraits<std::remove_cvref_t<T>>::Plain; };

template <SkeletonArray T>
using PlainIn = typename ArrayTraits<std::remove_cvref_t<T>>::Plain;

template <SkeletonArray Range>
void find_array(Range& array, SkeletonArgument& argument) {
  argument.passed = pass(array);
  argument.shape = SkeletonArgument::Shape::vector;
  argument.columns = argument.passed.size;
  if constexpr (is_matrix<std::remove_const_t<Range>>) {
    argument.shape = SkeletonArgument::Shape::matrix;
    argument.rows = array.rows();
    argument.columns = array.columns();
  }
}

template <Feeding how, SkeletonArray Range>
Fed<how, PlainIn<Range>> feed_array(Range& array) {
  Fed<how, PlainIn<Range>> fed{{{how, type_of<PlainIn<Range>>}}};
  find_array(array, fed);
  if constexpr (requires { array.passed(true); }) {
    fed.owner = &array;
    fed.find_again = [](const void* owner, SkeletonArgument& argument) {
      find_array(*static_cast<const Range*>(owner), argument);
    };
  }
  return fed;
}

/// A conversion that refuses to change an integer's value, unless only its sign: -1 is all ones.
template <class To, class From>
To convert_number(std::string_view what, From number) {
  if constexpr (std::is_integral_v<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    const auto exact = static_cast<long double>(number);
    const bool keeps_bits =
        std::is_integral_v<From> && !Limits::is_signed && sizeof(From) <= sizeof(To);
    if (!keeps_bits &&
        !(exact >= Limits::min() && exact <= Limits::max() && static_cast<To>(exact) == exact))
      refuse_number(what, exact, type_of<To>);
  }
  return static_cast<To>(number);
}

template <SkeletonArray Range, class Fill = int>
auto feed_window(Range& array, Border border, std::int64_t row_radius, std::int64_t column_radius,
                 Fill fill = 0) {
  auto fed = feed_array<Feeding::window>(array);
  fed.feed.border = border;
  fed.feed.row_radius = is_matrix<std::remove_const_t<Range>> ? row_radius : 0;
  fed.feed.column_radius = column_radius;
  fed.fill = to_bits(convert_number<PlainIn<Range>>("a window's fill", fill));
  return fed;
}

template <Feeding how>
constexpr Fed<how, std::int64_t> feed_index() {
  return {{{how, Type::int64}}};
}

template <Feeding how, class T>
Fed<how, T> feed(Fed<how, T> fed) {
  if (fed.owner != nullptr) fed.find_again(fed.owner, fed);
  return fed;
}

template <class T>
Initial<T> feed(const Initial<T>& initial) {
  return initial;
}

template <SkeletonArray Range>
auto feed(Range& array) {
  return feed_array<Feeding::element>(array);
}

template <class T>
  requires std::is_arithmetic_v<T>
Fed<Feeding::scalar, ElementFor<T>> feed(T scalar) {
  return {{{Feeding::scalar, type_of<ElementFor<T>>}, pass(scalar)}};
}

template <class T>
auto feed(const Declared<T, Role::scalar>& param) {
  return feed(from_bits<T>(param.scalar));
}

template <class T>
auto feed(const Declared<T, Role::param>& param) {
  const std::span elements(static_cast<const T*>(param.elements), param.argument.size);
  auto fed = feed_array<Feeding::param>(elements);
  fed.feed.size = elements.size();
  return fed;
}

/// The same argument, fed another way if it is a bare array.
template <Feeding other, class F>
auto if_bare(const F& fed) {
  if constexpr (requires { requires F::how == Feeding::element; }) {
    Fed<other, typename F::Plain> changed{fed};
    changed.feed.how = other;
    return changed;
  } else {
    return fed;
  }
}

}  // namespace detail

/// These give the function an `Integer<std::int64_t>`: the point's place among all, its row, and
/// its column.
inline constexpr auto element_index = detail::feed_index<detail::Feeding::element_index>();
inline constexpr auto row_index = detail::feed_index<detail::Feeding::row_index>();
inline constexpr auto column_index = detail::feed_index<detail::Feeding::column_index>();

/// `element_index`, for a call that has no array to say how many points there are.
inline auto indices(std::size_t count) {
  auto fed = element_index;
  fed.shape = detail::SkeletonArgument::Shape::vector;
  fed.columns = count;
  return fed;
}

/// Gives it an `Array` of all the elements.
template <detail::SkeletonArray Range>
auto whole(const Range& array) {
  return detail::feed_array<detail::Feeding::whole>(array);
}

/// Gives it an `Array` of one row. There is a point for each.
template <class T>
auto rows(const Matrix<T>& matrix) {
  return detail::feed_array<detail::Feeding::row>(matrix);
}

/// Where the points are a matrix, these give it the element for its row, or for its column.
template <detail::SkeletonArray Range>
auto per_row(const Range& array) {
  return detail::feed_array<detail::Feeding::per_row>(array);
}
template <detail::SkeletonArray Range>
auto per_column(const Range& array) {
  return detail::feed_array<detail::Feeding::per_column>(array);
}

/// These give it a `Window`, which on a matrix has two dimensions. Beyond the edges it sees the
/// nearest element, the other end, or a constant.
template <detail::SkeletonArray Range>
auto clamped(const Range& array, int radius) {
  return detail::feed_window(array, detail::Border::clamped, radius, radius);
}
template <detail::SkeletonArray Range>
auto cyclic(const Range& array, int radius) {
  return detail::feed_window(array, detail::Border::cyclic, radius, radius);
}
template <detail::SkeletonArray Range, class Fill = int>
auto padded(const Range& array, int radius, Fill fill = 0) {
  return detail::feed_window(array, detail::Border::padded, radius, radius, fill);
}

/// Of a window that is not square: how many rows it reaches each way, and how many columns.
struct Radii {
  int rows;
  int columns;
};

/// The same, for such a window.
template <class T>
auto clamped(const Matrix<T>& matrix, Radii radii) {
  return detail::feed_window(matrix, detail::Border::clamped, radii.rows, radii.columns);
}
template <class T>
auto cyclic(const Matrix<T>& matrix, Radii radii) {
  return detail::feed_window(matrix, detail::Border::cyclic, radii.rows, radii.columns);
}
template <class T, class Fill = int>
auto padded(const Matrix<T>& matrix, Radii radii, Fill fill = 0) {
  return detail::feed_window(matrix, detail::Border::padded, radii.rows, radii.columns, fill);
}

/// As the last argument of a reduction or a scan: a value that comes before the first term. It is a
/// number, or a tuple of them.
template <class T>
detail::Initial<T> initial(T value) {
  return {value};
}

}  // namespace codegraph
