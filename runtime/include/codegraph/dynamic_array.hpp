// Arguments' values for programs that learn the types only at run time, and the files that hold
// them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <codegraph/argument.hpp>

namespace codegraph {

/// An argument's values on the host, with a row for each instance. Copies share nothing.
class DynamicArray {
 public:
  /// Of zeros.
  explicit DynamicArray(Type type = Type::float64, std::size_t rows = 0, std::size_t columns = 0);

  /// For the library's own use.
  DynamicArray(Type type, std::size_t rows, std::size_t columns, std::shared_ptr<void> memory)
      : type_(type), rows_(rows), columns_(columns), memory_(std::move(memory)) {}

  DynamicArray(const DynamicArray& other);
  DynamicArray(DynamicArray&& other) noexcept { swap(other); }
  ~DynamicArray() = default;
  DynamicArray& operator=(DynamicArray other) noexcept {
    swap(other);
    return *this;
  }

  Type type() const { return type_; }
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t size() const { return rows_ * columns_; }

  /// All the elements, row after row.
  std::span<std::byte> bytes() {
    return {static_cast<std::byte*>(memory_.get()), size() * size_of(type_)};
  }
  std::span<const std::byte> bytes() const { return const_cast<DynamicArray*>(this)->bytes(); }

  /// The same as what they are. Throws `Error` if they are of another type.
  template <Element T>
  std::span<T> as() {
    expect(type_of<T>);
    return {static_cast<T*>(memory_.get()), size()};
  }
  template <Element T>
  std::span<const T> as() const {
    return const_cast<DynamicArray*>(this)->as<T>();
  }

 private:
  void expect(Type type) const;
  void swap(DynamicArray& other) noexcept;

  Type type_ = Type::float64;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::shared_ptr<void> memory_;
};

/// How to read a file of data. New members are only ever added at the end.
struct ReadOptions {
  /// In CSV, `.` or `,`. With 0 the file must make that plain.
  char decimal = 0;

  /// Hears of what is no error but may be a surprise, such as rounding to `float`.
  std::function<void(const std::string&)> on_note;
};

/// Reads an argument's values from `.npy` or CSV, for as many instances as the file has. Throws an
/// `Error` that names the file, the place and the cause if they do not suit it, or are ambiguous.
DynamicArray load_array(const std::filesystem::path& path, const Argument& argument,
                        const ReadOptions& options = {});

/// One instance's values, from text such as `2` or `0.5,1e-3`.
DynamicArray parse_array(std::string_view text, const Argument& argument);

/// An array, and where it is to go: a name that ends in `.npy`, `.csv`, `.tsv` or `.txt`.
struct ArrayFile {
  std::filesystem::path path;
  std::reference_wrapper<const DynamicArray> array;
};

/// Has all the files on the disk before it puts any in its place.
void save_arrays(std::span<const ArrayFile> files);

/// Throws the `Error` that `save_arrays` would for the name, or for a directory that is not there.
void check_array_path(const std::filesystem::path& path);

/// Prints CSV, with the fewest digits that read back the same. Arrays go side by side, and must
/// have as many rows.
void print_csv(std::ostream& stream,
               std::span<const std::reference_wrapper<const DynamicArray>> arrays);

}  // namespace codegraph
