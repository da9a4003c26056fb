// The formats of data files. Errors have only the place and the cause.
#pragma once

#include <codegraph/dynamic_array.hpp>
#include <codegraph/ir/large_array.hpp>

#include "system/descriptor.hpp"

namespace codegraph::detail {

/// An array of the elements that lie at `offset`.
DynamicArray adopt(Bytes memory, std::size_t offset, Type type, std::size_t rows,
                   std::size_t columns);

/// How many of an argument's instances an array of this shape holds. Throws `Error` if it is
/// neither one along its first axis for each, nor a single one.
std::size_t count_instances(std::span<const std::size_t> shape, const Argument& argument);

bool has_npy_signature(std::string_view file);
DynamicArray read_npy(Bytes file, const Argument& argument, const ReadOptions& options);

/// What comes before the elements.
std::string npy_heading(Type type, std::size_t rows, std::size_t columns);

/// A `.npy` file that has a row for each instance along its first axis.
struct NpyRows {
  std::size_t rows;
  std::function<DynamicArray(std::size_t first, std::size_t count)> read;
};

/// None if it is no such file. The descriptor must outlive the result.
std::optional<NpyRows> open_npy(const Descriptor& file, const Argument& argument,
                                const ReadOptions& options);

/// The same options, whose notes name a file. They always have somewhere to go.
ReadOptions notes_about(const std::filesystem::path& path, const ReadOptions& options);

/// None for `.npy`.
std::optional<char> delimiter_named(const std::filesystem::path& path);

DynamicArray read_csv(std::string_view utf8, const Argument& argument, const ReadOptions& options);

/// Appends some rows of arrays that go side by side.
void append_csv(std::span<const std::reference_wrapper<const DynamicArray>> arrays,
                std::size_t first, std::size_t end, char delimiter, std::string& text);

}  // namespace codegraph::detail
