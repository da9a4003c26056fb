#pragma once

#include <codegraph/options.hpp>
#include <codegraph/save.hpp>

#include "commands.hpp"

namespace codegraph::cli {

/// What a subcommand works on: the contents of its file, at the sizes that were asked for.
class Subject {
 public:
  /// What to do with a family if no sizes are given.
  enum class Unsized : std::uint8_t { refuse, choose, keep };

  Subject(const Request& request, Unsized unsized);

  /// As it was in the file.
  const Saved& saved() const { return saved_; }

  /// The same, but for a family that has sizes its program.
  Saved sized() const { return sizes_.empty() ? saved_ : program(); }

  /// Empty unless it is a family that has them.
  const Sizes& sizes() const { return sizes_; }

  std::span<const Argument> arguments() const;

  /// Lowers a graph, the first time.
  const Program& program() const;

 private:
  Saved saved_;
  Sizes sizes_;
  mutable std::optional<Program> program_;
};

/// The two sides of an option's NAME=VALUE.
std::pair<std::string, std::string> split_setting(std::string_view option,
                                                  const std::string& setting);

}  // namespace codegraph::cli
