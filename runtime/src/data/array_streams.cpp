#include <codegraph/array_streams.hpp>

#include <fcntl.h>

#include <cstring>

#include <codegraph/ir/semantics.hpp>

#include "data/formats.hpp"
#include "system/documents.hpp"

namespace codegraph {

class ArrayReader::State {
 public:
  State(std::filesystem::path of_path, const Argument& argument, const ReadOptions& options)
      : path(std::move(of_path)) {
    std::error_code unknown;
    if (!argument.is_shared() && std::filesystem::is_regular_file(path, unknown)) {
      detail::blame_file("read", path, [&] {
        file_.emplace(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        npy_ = detail::open_npy(*file_, argument, detail::notes_about(path, options));
      });
    }
    if (!npy_) whole_ = load_array(path, argument, options);
  }

  std::size_t rows() const { return npy_ ? npy_->rows : whole_.rows(); }

  DynamicArray read(std::size_t first, std::size_t count) const {
    if (first > rows() || count > rows() - first)
      throw Error(fmt::format("it has {} rows, and not {} from row {}", rows(), count, first));
    const detail::StandardArithmetic arithmetic;
    if (npy_) return npy_->read(first, count);
    DynamicArray some(whole_.type(), count, whole_.columns());
    const std::size_t start = first * whole_.columns() * size_of(whole_.type());
    std::ranges::copy(whole_.bytes().subspan(start, some.bytes().size()), some.bytes().begin());
    return some;
  }

  const std::filesystem::path path;

 private:
  std::optional<detail::Descriptor> file_;
  std::optional<detail::NpyRows> npy_;
  DynamicArray whole_;
};

ArrayReader::ArrayReader(const std::filesystem::path& path, const Argument& argument,
                         const ReadOptions& options)
    : state_(std::make_shared<State>(path, argument, options)) {}

std::size_t ArrayReader::rows() const { return state_->rows(); }

DynamicArray ArrayReader::read(std::size_t first, std::size_t count) const {
  return detail::blame_file("read", state_->path, [&] { return state_->read(first, count); });
}

class ArrayWriter::State {
 public:
  State(const std::filesystem::path& path, Type type, std::size_t rows, std::size_t columns)
      : file(path),
        left(rows),
        type_(type),
        columns_(columns),
        delimiter_(detail::delimiter_named(path)) {
    if (!delimiter_) file.append(detail::npy_heading(type, rows, columns));
  }

  void append(const DynamicArray& array) {
    if (array.type() != type_ || array.columns() != columns_ || array.rows() > left) {
      throw Error(fmt::format(
          "cannot write '{}': it has room for {} more rows of {} {}, and not for {} of {} {}",
          file.path.string(), left, columns_, name_of(type_), array.rows(), array.columns(),
          name_of(array.type())));
    }
    left -= array.rows();
    if (!delimiter_) {
      file.append({reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size()});
      return;
    }
    constexpr std::size_t values_at_a_time = 1U << 16U;
    const std::size_t step = values_at_a_time / (columns_ + 1) + 1;
    std::string text;
    for (std::size_t row = 0; row < array.rows(); row += step) {
      text.clear();
      detail::append_csv(std::array{std::cref(array)}, row, std::min(row + step, array.rows()),
                         *delimiter_, text);
      file.append(text);
    }
  }

  detail::DocumentWriter file;
  std::size_t left;

 private:
  Type type_;
  std::size_t columns_;
  std::optional<char> delimiter_;
};

ArrayWriter::ArrayWriter(const std::filesystem::path& path, Type type, std::size_t rows,
                         std::size_t columns) {
  check_array_path(path);
  state_ = std::make_shared<State>(path, type, rows, columns);
}

void ArrayWriter::append(const DynamicArray& rows) { state_->append(rows); }

void ArrayWriter::commit(std::span<ArrayWriter> writers) {
  for (const ArrayWriter& writer : writers) {
    State& state = *writer.state_;
    if (state.left > 0)
      throw Error(fmt::format("cannot write '{}': it lacks {} of its rows",
                              state.file.path.string(), state.left));
    state.file.finish();
  }
  for (const ArrayWriter& writer : writers) writer.state_->file.commit();
}

void save_arrays(std::span<const ArrayFile> files) {
  std::vector<ArrayWriter> writers;
  for (const auto& [path, array] : files) {
    const DynamicArray& whole = array;
    writers.emplace_back(path, whole.type(), whole.rows(), whole.columns()).append(whole);
  }
  ArrayWriter::commit(writers);
}

}  // namespace codegraph
