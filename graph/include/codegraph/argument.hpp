#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <codegraph/type.hpp>

namespace codegraph {

/// How a body uses an argument.
enum class Role : std::uint8_t {
  in,     ///< An array that each instance reads.
  out,    ///< An array that each instance writes.
  inout,  ///< An array that each instance reads and writes.
  param,  ///< An array that all instances of a batch read.
  scalar  ///< One number that all instances of a batch read.
};

/// The name that reports and files use: "inout".
std::string_view name_of(Role role);

/// One argument of a graph, a program or a function.
struct Argument {
  std::string name;
  Role role = Role::in;
  Type type = Type::float64;
  std::size_t size = 0;  ///< Elements, of one instance.

  /// Whether a call may change it.
  bool is_written() const { return role == Role::out || role == Role::inout; }

  /// Whether a batch holds it once, and not once for each instance.
  bool is_shared() const { return role == Role::param || role == Role::scalar; }
};

}  // namespace codegraph
