// Random arguments for a script, and what must become of them.
#pragma once

#include <random>

#include "fuzz/programs/serial_run.hpp"

namespace fuzz {

using Batch = std::vector<cg::DynamicArray>;

/// How results differ from the serial ones.
struct Difference : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `specials` of every hundred values are NaN, the least integer and the like. Under `(fast)` all
/// are small and whole.
Batch random_batch(const Node& script, const Layout& layout, std::size_t count, int specials,
                   std::mt19937_64& engine);

/// Gives some of a batch's instances, and perhaps its params, the values of a batch of one.
void mix_in(const Batch& example, const Layout& layout, Batch& batch, std::mt19937_64& engine);

/// Turns rows into columns, but for the shared arguments.
void transpose(const Layout& layout, Batch& batch);

class Expectation {
 public:
  Expectation(const Node& script, const Layout& layout, const Batch& given, std::size_t count);

  /// Instances that take another path than `known`, if there is one, may fail too. Returns how many
  /// passed, or throws `Difference`.
  std::size_t check(const Batch& results, std::span<const std::size_t> failed,
                    const std::vector<std::uint64_t>* known) const;

  std::vector<Promise> promises;

 private:
  void compare(const Batch& results, const Batch& expected, std::size_t instance) const;

  const Layout& layout_;
  bool is_fast_;
  Batch given_;
  Batch expected_;
};

}  // namespace fuzz
