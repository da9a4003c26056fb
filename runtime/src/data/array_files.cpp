// Which format a file of data has, and the way to and from the disk.
#include <ostream>

#include <codegraph/ir/semantics.hpp>
#include <codegraph/ir/text.hpp>

#include "data/formats.hpp"
#include "system/documents.hpp"

namespace codegraph {
namespace detail {

ReadOptions notes_about(const std::filesystem::path& path, const ReadOptions& options) {
  return {options.decimal, [path, on_note = options.on_note](const std::string& text) {
            if (on_note) on_note(fmt::format("'{}': {}", path.string(), text));
          }};
}

std::optional<char> delimiter_named(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return std::nullopt;
  if (extension == ".csv") return ',';
  if (extension == ".tsv") return '\t';
  if (extension == ".txt") return ' ';
  throw Error("its name does not say the format: end it in .npy, .csv, .tsv or .txt");
}

namespace {

DynamicArray read_array(const std::filesystem::path& path, const Argument& argument,
                        const ReadOptions& options) {
  Bytes file = read_document(path);
  if (has_npy_signature(text_of(file))) return read_npy(std::move(file), argument, options);
  if (file.empty()) throw Error("it is empty");
  if (text_of(file).starts_with("PK\3\4"))
    throw Error("it is an archive, such as .npz or .xlsx: save the array as .npy or CSV");
  if (extension_of(path) == ".npy") throw Error("it does not begin as a .npy file does");
  const Utf8 text(text_of(file));
  if (text.get().find('\0') != std::string_view::npos) throw Error("it is neither .npy nor text");
  return read_csv(text.get(), argument, options);
}

}  // namespace
}  // namespace detail

DynamicArray load_array(const std::filesystem::path& path, const Argument& argument,
                        const ReadOptions& options) {
  if (options.decimal != 0 && options.decimal != '.' && options.decimal != ',')
    throw Error("the decimal mark must be '.' or ','");
  return detail::blame_file("read", path, [&] {
    const detail::StandardArithmetic arithmetic;
    return detail::read_array(path, argument, detail::notes_about(path, options));
  });
}

DynamicArray parse_array(std::string_view text, const Argument& argument) {
  const detail::StandardArithmetic arithmetic;
  const auto given = static_cast<std::size_t>(text.empty() ? 0 : 1 + std::ranges::count(text, ','));
  if (given != argument.size) {
    throw Error(fmt::format("{} needs {}, but {} has {}", detail::quote(argument.name),
                            detail::counted(argument.size, "value"), detail::quote(text), given));
  }
  DynamicArray array(argument.type, 1, given);
  for (std::size_t at = 0; at < given; ++at) {
    const std::string_view field = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), field.size() + 1));
    const std::optional<detail::Bits> value =
        detail::parse_value(argument.type, detail::trim(field));
    if (!value) {
      throw Error(fmt::format("{} is no {}, which {} needs", detail::quote(field),
                              name_of(argument.type), detail::quote(argument.name)));
    }
    detail::write_element(argument.type, array.bytes().data(), at, *value);
  }
  return array;
}

void check_array_path(const std::filesystem::path& path) {
  detail::blame_file("write", path, [&] {
    detail::delimiter_named(path);
    std::error_code unknown;
    if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path(), unknown))
      throw Error("there is no such directory");
  });
}

void print_csv(std::ostream& stream,
               std::span<const std::reference_wrapper<const DynamicArray>> arrays) {
  const std::size_t rows = arrays.empty() ? 0 : arrays.front().get().rows();
  for (const DynamicArray& array : arrays) {
    if (array.rows() != rows) throw Error("arrays that go side by side must have as many rows");
  }
  constexpr std::size_t rows_at_a_time = 256;
  std::string text;
  for (std::size_t row = 0; row < rows && stream; row += rows_at_a_time) {
    text.clear();
    detail::append_csv(arrays, row, std::min(rows, row + rows_at_a_time), ',', text);
    stream << text;
  }
}

}  // namespace codegraph
