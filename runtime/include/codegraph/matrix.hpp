#pragma once

#include <codegraph/vector.hpp>

namespace codegraph {
namespace detail {

/// Throws `Error` if that is more than can be counted.
std::size_t count_elements(std::size_t rows, std::size_t columns);

/// Throws `Error` unless they are equal.
void require_length(std::string_view what, std::size_t given, std::size_t needed);

}  // namespace detail

/// A `Vector` that holds rows of one length, one after another.
template <Element T>
class Matrix : private Vector<T> {
  using Elements = Vector<T>;

 public:
  using typename Elements::const_iterator;
  using typename Elements::const_reference;
  using typename Elements::difference_type;
  using typename Elements::iterator;
  using typename Elements::reference;
  using typename Elements::size_type;
  using typename Elements::value_type;

  Matrix() = default;
  Matrix(size_type rows, size_type columns, const T& value = T())
      : Elements(detail::count_elements(rows, columns), value), rows_(rows), columns_(columns) {}

  /// From the elements, row by row.
  Matrix(size_type rows, size_type columns, Vector<T> elements)
      : Elements(std::move(elements)), rows_(rows), columns_(columns) {
    detail::require_length("the matrix", size(), detail::count_elements(rows, columns));
  }

  Matrix(std::initializer_list<std::initializer_list<T>> rows)
      : rows_(rows.size()), columns_(rows.size() == 0 ? 0 : rows.begin()->size()) {
    for (const std::initializer_list<T>& row : rows) {
      detail::require_length("each row of the matrix", row.size(), columns_);
      Elements::insert(cend(), row);
    }
  }

  Matrix(const Matrix&) = default;
  Matrix& operator=(const Matrix&) = default;
  Matrix(Matrix&& other) noexcept { swap(other); }
  Matrix& operator=(Matrix&& other) noexcept {
    Matrix(std::move(other)).swap(*this);
    return *this;
  }
  ~Matrix() = default;

  void swap(Matrix& other) noexcept {
    Elements::swap(other);
    std::swap(rows_, other.rows_);
    std::swap(columns_, other.columns_);
  }
  friend void swap(Matrix& a, Matrix& b) noexcept { a.swap(b); }

  size_type rows() const { return rows_; }
  size_type columns() const { return columns_; }

  const T& operator()(size_type row, size_type column) const {
    return (*this)[row * columns_ + column];
  }
  T& operator()(size_type row, size_type column) { return (*this)[row * columns_ + column]; }
  const T& at(size_type row, size_type column) const { return (*this)[checked(row, column)]; }
  T& at(size_type row, size_type column) { return (*this)[checked(row, column)]; }

  /// Each element that remains keeps its row and its column.
  void resize(size_type rows, size_type columns, const T& value = T()) {
    if (columns == columns_) {
      Elements::resize(detail::count_elements(rows, columns), value);
    } else {
      std::vector<T> resized(detail::count_elements(rows, columns), value);
      for (size_type row = 0; row < std::min(rows, rows_); ++row) {
        std::copy_n(std::as_const(*this).data() + row * columns_, std::min(columns, columns_),
                    resized.data() + row * columns);
      }
      Elements::assign(resized.begin(), resized.end());
    }
    rows_ = rows;
    columns_ = columns;
  }

  void clear() { resize(0, 0); }

  friend bool operator==(const Matrix& a, const Matrix& b) {
    return a.rows_ == b.rows_ && a.columns_ == b.columns_ && std::ranges::equal(a, b);
  }

  // These are of the elements, row by row.
  using Elements::begin;
  using Elements::cbegin;
  using Elements::cend;
  using Elements::data;
  using Elements::empty;
  using Elements::end;
  using Elements::flush;
  using Elements::passed;
  using Elements::send_to;
  using Elements::size;
  using Elements::to_host;
  using Elements::transfers;
  using Elements::operator[];

 private:
  size_type checked(size_type row, size_type column) const {
    if (row >= rows_) detail::refuse_index("row", row, rows_);
    if (column >= columns_) detail::refuse_index("column", column, columns_);
    return row * columns_ + column;
  }

  size_type rows_ = 0;
  size_type columns_ = 0;
};

}  // namespace codegraph
