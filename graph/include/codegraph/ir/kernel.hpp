// A kernel: a structured body that runs once at each point of its parallel axes.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include <codegraph/ir/id.hpp>
#include <codegraph/ir/semantics.hpp>

namespace codegraph::detail {

struct Term {
  CounterId counter;
  std::int64_t stride;

  friend auto operator<=>(const Term&, const Term&) = default;
};

/// An element of one instance's part of a buffer: the sum of the offset, the terms and, where the
/// access is irregular, an int32 that was loaded from a table.
struct Index {
  std::int64_t offset = 0;
  std::vector<Term> terms;
  std::optional<ValueId> indirect;

  bool is_constant() const { return terms.empty() && !indirect; }
  std::int64_t stride(CounterId counter) const;

  friend auto operator<=>(const Index&, const Index&) = default;
};

/// An element of a buffer.
struct Access {
  BufferId buffer;
  Index index;

  friend auto operator<=>(const Access&, const Access&) = default;
};

struct Compute {
  ValueId result;
  Operation operation;
  std::array<ValueId, 3> slots;

  std::span<const ValueId> operands() const {
    return {slots.data(), static_cast<std::size_t>(arity(operation))};
  }
};

struct Load {
  ValueId result;
  Access from;
};

struct Store {
  Access to;
  ValueId value;
};

/// Fails the instance unless the condition holds. `site` is a uint32 that names the source.
struct Guard {
  ValueId condition;
  ValueId site;
};

/// `variable` is `initial` in a loop's first trip, and the last trip's `next` in each other trip
/// and after the loop. All of a loop's variables change at once.
struct Carried {
  ValueId variable;
  ValueId initial;
  ValueId next;
};

struct Statement;
using Block = std::vector<Statement>;

/// Runs its body for each value of the counter, in order, and at least once.
struct Loop {
  CounterId counter;
  std::vector<Carried> carried;
  Block body;
};

struct Statement {
  std::variant<Compute, Load, Store, Guard, Loop> kind;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
};

struct Value {
  Type type;
  std::optional<Bits> constant;  ///< Set for a constant, which no statement defines.
};

struct Kernel {
  /// Whether the batch is one more axis. If not, the kernel runs once a call.
  bool per_instance = true;

  /// Whether it leaves out the instances that an earlier kernel's guard failed.
  bool skips_failed = false;

  std::vector<CounterId> axes;                ///< Outermost first.
  IdVector<CounterId, std::int64_t> extents;  ///< Of axes and loops. Counters start at 0.
  IdVector<ValueId, Value> values;
  Block body;

  /// Of one instance.
  std::int64_t threads() const;
};

/// Calls `visit(statement, runs)` in order on every statement, a loop before its body. `runs` is
/// how many times one thread executes the statement.
template <class Visit>
void for_each_statement(const Kernel& kernel, std::span<const Statement> block, Visit&& visit,
                        std::int64_t runs = 1) {
  for (const Statement& statement : block) {
    visit(statement, runs);
    if (const Loop* loop = statement.as<Loop>()) {
      for_each_statement(kernel, loop->body, visit, runs * kernel.extents[loop->counter]);
    }
  }
}

/// Calls `visit(statement, runs)` on every statement of one kind.
template <class Kind, class Visit>
void for_each(const Kernel& kernel, Visit&& visit) {
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t runs) {
    if (const Kind* found = statement.as<Kind>()) visit(*found, runs);
  });
}

template <class Kind>
bool contains(const Kernel& kernel, std::span<const Statement> block) {
  bool found = false;
  for_each_statement(kernel, block, [&](const Statement& statement, std::int64_t) {
    found = found || statement.as<Kind>() != nullptr;
  });
  return found;
}

template <class Kind>
bool contains(const Kernel& kernel) {
  return contains<Kind>(kernel, kernel.body);
}

/// The values that a statement itself reads; for a loop, the initial and next values it carries.
std::vector<ValueId> uses_of(const Statement& statement);

/// How often each value is read, as written.
IdVector<ValueId, int> count_uses(const Kernel& kernel);

/// The length of the kernel's code.
std::size_t count_statements(const Kernel& kernel);

/// The work of one thread, in the units of the table of operations.
double cost_of_thread(const Kernel& kernel);

/// The least and the greatest value of an index's offset and terms.
std::array<std::int64_t, 2> affine_range(const Kernel& kernel, const Index& index);

}  // namespace codegraph::detail
