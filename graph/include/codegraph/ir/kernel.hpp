// A kernel: a structured body that runs once at each point of its parallel axes.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include <codegraph/ir/amount.hpp>
#include <codegraph/ir/id.hpp>
#include <codegraph/ir/semantics.hpp>

namespace codegraph::detail {

struct Term {
  CounterId counter;
  Amount stride;

  bool operator==(const Term&) const = default;
  std::strong_ordering operator<=>(const Term& other) const;
};

/// An element of one instance's part of a buffer: the sum of the offset, the terms and, where the
/// access is irregular, an int32 that is a sum of tables' entries and of values under `confine`.
struct Index {
  Amount offset;
  std::vector<Term> terms;
  std::optional<ValueId> indirect;

  bool is_constant() const { return terms.empty() && !indirect; }
  Amount stride(CounterId counter) const;

  /// Adds a multiple of an index that has no indirect part.
  void add(const Index& other, const Amount& factor = 1);

  /// Gives equal sums of terms one form.
  void normalize();

  bool operator==(const Index&) const = default;
  std::strong_ordering operator<=>(const Index& other) const;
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

/// The trips of a loop whose length differs from thread to thread.
struct VaryingTrips {
  ValueId count;  ///< An int32 that the data has no part in, between 0 and the counter's extent.
  std::int64_t mean;  ///< Rounded up.
};

/// What says how often a loop's body runs.
enum class Control : std::uint8_t {
  counter,    ///< Once for each of its values, in order.
  condition,  ///< While the first variable is true. The counter's extent is only a guess.
  branch      ///< Once, if the first variable is true.
};

/// Only a loop that its counter controls has stores or guards in it.
struct Loop {
  CounterId counter;
  std::vector<Carried> carried;
  Block body;
  std::optional<VaryingTrips> varying;
  Control control = Control::counter;

  bool is_counted() const { return control == Control::counter; }
  ValueId condition() const { return carried.front().variable; }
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

  /// Counts how often the kernel has run before in this call, if it runs more than once.
  std::optional<CounterId> turn;

  /// If set, there is one axis, and this entry of a table says how much of it a turn runs.
  std::optional<Access> width;

  /// A point of the axes is a thread only if none of these is negative. They are affine in the turn
  /// and the axes, and so cut a triangle, say, from the box.
  std::vector<Index> conditions;

  /// If set, each thread is an instance of its own, with this number. Its guards precede its
  /// stores.
  std::optional<Index> instance;

  std::vector<CounterId> axes;          ///< Outermost first.
  IdVector<CounterId, Amount> extents;  ///< Of axes and loops. Counters start at 0.
  IdVector<ValueId, Value> values;
  Block body;

  /// The nodes of the graph that each thread stands for. Only a drawing asks for them.
  std::vector<std::vector<std::uint32_t>> origins;

  /// Of the box that the axes span.
  Amount points() const;

  /// Of a point of that box, counting along the last axis first.
  Index thread_number() const;

  /// Whether every point is a thread, in every turn.
  bool is_box() const { return !width && conditions.empty(); }

  // The rest are at typical sizes, and are at least 1 where they depend on those.

  std::int64_t extent(CounterId counter) const { return extents[counter].typical_count(); }

  /// The most that one instance has in a turn.
  std::int64_t threads() const { return points().typical_count(); }

  /// In a thread of average length.
  std::int64_t mean_trips(const Loop& loop) const {
    return loop.varying ? loop.varying->mean : extent(loop.counter);
  }
};

/// Calls `visit(statement, runs)` in order on every statement, a loop before its body. `runs` is
/// how many times a thread of average length executes the statement.
template <class Visit>
void for_each_statement(const Kernel& kernel, std::span<const Statement> block, Visit&& visit,
                        std::int64_t runs = 1) {
  for (const Statement& statement : block) {
    visit(statement, runs);
    if (const Loop* loop = statement.as<Loop>()) {
      for_each_statement(kernel, loop->body, visit, runs * kernel.mean_trips(*loop));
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

/// Whether a statement of one kind passes a test.
template <class Kind, class Test>
bool contains(const Kernel& kernel, std::span<const Statement> block, Test test) {
  bool found = false;
  for_each_statement(kernel, block, [&](const Statement& statement, std::int64_t) {
    const Kind* one = statement.as<Kind>();
    found = found || (one != nullptr && test(*one));
  });
  return found;
}

template <class Kind>
bool contains(const Kernel& kernel, std::span<const Statement> block) {
  return contains<Kind>(kernel, block, [](const Kind&) { return true; });
}

template <class Kind>
bool contains(const Kernel& kernel) {
  return contains<Kind>(kernel, kernel.body);
}

/// Calls `visit(access, is_store, runs)` on every load and store.
template <class Visit>
void for_each_access(const Kernel& kernel, std::span<const Statement> block, Visit visit) {
  for_each_statement(kernel, block, [&](const Statement& statement, std::int64_t runs) {
    if (const auto* load = statement.as<Load>()) visit(load->from, false, runs);
    if (const auto* store = statement.as<Store>()) visit(store->to, true, runs);
  });
}

template <class Visit>
void for_each_access(const Kernel& kernel, Visit visit) {
  for_each_access(kernel, kernel.body, visit);
}

/// Whether it checks guards, or needs to know how an earlier kernel's went.
bool is_guarded(const Kernel& kernel);

bool has_varying_loops(const Kernel& kernel);

/// Whether a condition controls any.
bool has_open_ended_loops(const Kernel& kernel);

/// Whether what runs, or where it loads from, depends on the data.
bool is_steered_by_data(const Kernel& kernel);

bool computes(const Kernel& kernel, Op op);

/// The values that a statement itself reads; for a loop, its trips and the initial and next values
/// that it carries.
std::vector<ValueId> uses_of(const Statement& statement);

/// How often each value is read, as written.
IdVector<ValueId, int> count_uses(const Kernel& kernel);

/// The length of the kernel's code.
std::size_t count_statements(const Kernel& kernel);

/// The work of one thread, in the units of the table of operations.
double cost_of(const Kernel& kernel, std::span<const Statement> block);
inline double cost_of_thread(const Kernel& kernel) { return cost_of(kernel, kernel.body); }

/// The least and the greatest value of an index's offset and terms, over the box of all counters.
/// An open stride keeps its sign, since `instantiate` refuses sizes at which it would not.
std::array<Amount, 2> affine_range(const Kernel& kernel, const Index& index);

}  // namespace codegraph::detail
