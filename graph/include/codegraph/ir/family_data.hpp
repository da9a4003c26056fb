// A family: an open program, and the sizes for which it stands.
#pragma once

#include <codegraph/family.hpp>
#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// The values that a size may take.
struct SizeRule {
  std::string name;
  std::int64_t multiple_of = 1;
  std::int64_t remainder = 0;
  std::int64_t least = 0;

  /// The greatest that keeps the remainder and is no more than `size`.
  std::int64_t round_down(std::int64_t size) const {
    return size - ((size - remainder) % multiple_of + multiple_of) % multiple_of;
  }
  std::int64_t round_up(std::int64_t size) const { return round_down(size + multiple_of - 1); }
};

struct FamilyData {
  /// Its typical sizes are large, since that is what a family is for.
  ProgramData program;

  std::vector<SizeRule> rules;
  std::vector<Sizes> fitted;
  std::vector<Sizes> confirmed;

  /// Whether the body adds or multiplies float32 constants that depend on the sizes, as a running
  /// count does. Past 2^24 those round, and no formula says how.
  bool counts_in_float32 = false;

  std::vector<std::string> names() const;

  /// For people: "n = 12, sweeps = 5".
  std::string describe(const Sizes& sizes) const;
};

/// An open program with other amounts for its sizes, less what is then empty. It checks nothing.
ProgramData substitute(const ProgramData& program, std::span<const Amount> sizes);

inline std::vector<Amount> amounts_of(const Sizes& sizes) { return {sizes.begin(), sizes.end()}; }

}  // namespace codegraph::detail
