// Where the results of `run` go: to files, and to the standard output.
#pragma once

#include <cstdio>
#include <memory>

#include <codegraph/array_streams.hpp>

#include "data.hpp"

namespace codegraph::cli {

/// By their arguments' places.
struct Destinations {
  Destinations(const Request& request, std::span<const Argument> arguments);

  bool has(std::size_t argument) const;

  std::vector<std::pair<std::size_t, std::filesystem::path>> files;
  std::vector<std::size_t> printed;
  bool has_header;
};

/// Takes the results a few rows at a time. Nothing shows until all have come.
class Results {
 public:
  Results(const Destinations& destinations, std::span<const Argument> arguments, std::size_t count);

  /// Of its arrays, only those that have a destination count.
  void append(Batch batch);
  void commit();

 private:
  void print(std::ostream& stream, const Batch& batch) const;
  void spool(const Batch& batch);

  const Destinations& destinations_;
  std::span<const Argument> arguments_;
  std::size_t count_;
  std::vector<ArrayWriter> writers_;

  // What is to be printed waits in memory if it came all at once, and otherwise on the disk.
  std::optional<Batch> whole_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spooled_{nullptr, std::fclose};
};

}  // namespace codegraph::cli
