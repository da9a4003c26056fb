// Files of data that may be larger than memory, a few rows at a time.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include <codegraph/dynamic_array.hpp>

namespace codegraph {

/// Reads what `load_array` does, with the same errors. A `.npy` file on a disk is read only as its
/// rows are asked for. CSV, and whatever comes through a pipe, is read whole.
class ArrayReader {
 public:
  ArrayReader(const std::filesystem::path& path, const Argument& argument,
              const ReadOptions& options = {});

  /// The instances that the file has.
  std::size_t rows() const;

  /// Throws `Error` unless it has them all. One thread at a time may call it.
  DynamicArray read(std::size_t first, std::size_t count) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// Writes what `save_arrays` does. Nothing shows under the name until `commit`, whatever becomes of
/// the process.
class ArrayWriter {
 public:
  ArrayWriter(const std::filesystem::path& path, Type type, std::size_t rows, std::size_t columns);

  /// Throws `Error` if they are of another type or width, or are too many.
  void append(const DynamicArray& rows);

  /// Has all the files on the disk before it puts any in its place. Throws `Error` if one lacks
  /// rows.
  static void commit(std::span<ArrayWriter> writers);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace codegraph
