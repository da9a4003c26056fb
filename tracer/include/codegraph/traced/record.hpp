// The library's side of a traced value. Arithmetic happens out of line, so that its results do not
// depend on the flags that the caller is compiled with.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include <codegraph/host_signature.hpp>
#include <codegraph/operation.hpp>

// A guard is known by the address that `detail::guard` returns to, which must be in the user's code
// even when nothing is optimised.
#define CODEGRAPH_GUARDS [[gnu::always_inline]] inline

namespace codegraph::detail {

/// A concrete value, and its place in a trace. All zero is the constant 0, in no trace. It is two
/// whole words so that it stays in registers, and of two types so that g++ does not make it a
/// vector.
struct Traced {
  Bits bits;
  std::int64_t place;

  static constexpr Traced at(std::uint32_t trace, std::uint32_t ref, Bits bits) {
    return {bits, static_cast<std::int64_t>(std::uint64_t{trace} << 32U | ref)};
  }
  constexpr std::uint32_t trace() const { return static_cast<std::uint32_t>(place >> 32U); }
  constexpr std::uint32_t ref() const { return static_cast<std::uint32_t>(place); }
};

Traced apply(Operation operation, Traced a);
Traced apply(Operation operation, Traced a, Traced b);
Traced apply(Operation operation, const Traced& a, const Traced& b, const Traced& c);

/// Records that what follows holds only while `value` is what it is now.
void guard(Type type, Traced value);

/// The int64 that numbers the running instance.
Traced instance_number();

/// Names the side of a branch, or the trip of a loop, that is being recorded; or else the trace.
std::uint32_t current_scope();

/// Comes before a change to something that was made in `scope`. Code that is recorded once for many
/// runs, or for none, cannot make one, so it is abandoned and run as ordinary code.
void note_side_effect(std::uint32_t scope);

/// An array of plain numbers, or of traced ones.
struct Elements {
  const void* data;
  std::size_t size;
  Type type;
  bool is_traced;
};

/// An unsigned integer of either width.
struct Position {
  Type type;
  Traced value;
};

Traced gather(const Elements& elements, Position position);

/// An element of an open array, which is an argument of the running body. The next argument is its
/// last index. `index` is an int32, and any that is past the last stands for the last.
Traced read_open(std::size_t argument, Traced index);

/// A value that is undefined unless a condition holds, as is an element from outside an array.
Traced require(Type type, Traced value, Traced holds);

/// Returns the element that `value` is to be written to now, or none if that has been seen to.
std::optional<std::size_t> scatter(const Elements& elements, Position position, Traced value);

void parallel_for(std::int64_t iterations, const std::function<void(Traced)>& body);

/// A value that a loop carries, that a branch gives, or that passes to or from the host.
struct Variable {
  Type type;
  Traced value;
};

/// Has the host call a function, and records that. The results have their types already.
void call_host(const AnyHostFunction& function, std::span<const Variable> arguments,
               std::span<Variable> results);

/// Records both sides of a branch, each of which sets `results`. Returns false, having recorded
/// nothing, if the branch is to be an ordinary one.
bool record_branch(Traced condition, std::span<Variable> results,
                   const std::function<void()>& if_true, const std::function<void()>& if_false);

/// The same for a loop. `trip` changes the variables, and returns whether to go on.
bool record_loop(Traced entered, std::span<Variable> variables,
                 const std::function<Traced()>& trip);

}  // namespace codegraph::detail
