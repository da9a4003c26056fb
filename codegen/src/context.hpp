#pragma once

#include <map>
#include <string>

#include "dialect.hpp"

namespace codegraph::detail {

/// Makes identifiers from users' names. Whatever a name was, its identifier is no keyword, no macro
/// and no other's.
class Identifiers {
 public:
  /// The prefix ends in an underscore.
  std::string add(std::string_view prefix, std::string_view name);
  std::string add(const Buffer& buffer);

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> copies_;
};

/// The type in which a buffer keeps its elements.
std::string element_type_of(const Buffer& buffer);

/// All that is fixed while one module is printed.
class Context {
 public:
  Context(const ProgramData& for_program, const Target& for_target, const Settings& with_settings,
          const CallShape& for_shape);

  /// A buffer's identifier.
  const std::string& name(BufferId buffer) const { return names_[buffer]; }

  std::string element_type(BufferId id) const { return element_type_of(program.buffers[id]); }

  /// Whether a kernel has the batch as an axis.
  bool spans_batch(const Kernel& kernel) const { return shape.batched && kernel.per_instance; }

  /// Expressions for the instances that `failures` has marks for, and the one that a thread is of.
  std::string instances() const;
  std::string instance_of(const Kernel& kernel) const;

  /// The expression for an element's place in its buffer, in terms of the counters, `instance` and
  /// `count`. `indirect` is the text of the index's indirect part, if that is wanted.
  std::string position(const Access& access, std::string_view indirect = "") const;

  /// The expression for an index within one instance.
  static std::string sum(const Index& index, std::string_view indirect = "");

  /// The expression for an element of the integers. No array bounds it, so it is worked out in 64
  /// bits.
  std::string integer(const Access& access) const;

  static std::string counter(CounterId id);

  /// On a GPU: the number of the block that is being run, and the statement by which a lane leaves
  /// it. Where the grid is limited, the launch's blocks each run several.
  std::string_view block_number() const {
    return settings.grid > 0 ? "own_block" : dialect.block_number;
  }
  std::string_view leave_block() const {
    return settings.grid > 0 ? "goto next_block;" : "return;";
  }

  /// An expression that may be a term of a sum or the left operand of a product.
  static std::string number(const Amount& amount);

  /// One that may be any operand.
  static std::string operand(const Amount& amount);

  const ProgramData& program;
  const Target& target;
  const Settings& settings;
  const CallShape& shape;
  const Dialect& dialect;

  /// The type of counters: as narrow as every index within an instance allows.
  std::string_view counter_type;

  /// Whether a CPU's compiler may look for vectors of its own.
  bool allows_vectoriser;

 private:
  IdVector<BufferId, std::string> names_;
};

}  // namespace codegraph::detail
