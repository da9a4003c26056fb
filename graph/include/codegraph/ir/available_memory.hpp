// A control group's limit shows only when the process is killed for passing it. So whatever a few
// bytes of input can make large asks first.
#pragma once

#include <cstddef>
#include <new>
#include <string_view>

namespace codegraph::detail {

/// The bytes that this process could still get: the least of what the machine has free, what its
/// control groups allow, and what its own limits do.
std::size_t available_memory();

/// Throws an `Error` that says what they are for, unless there are so many. A few are not checked.
void require_memory(std::size_t bytes, std::string_view purpose);

[[noreturn]] void refuse_for_memory(std::string_view purpose);

/// The same for an action that needs at least so many, and that may yet run out.
template <class Action>
auto with_memory(std::size_t bytes, std::string_view purpose, Action action) {
  require_memory(bytes, purpose);
  try {
    return action();
  } catch (const std::bad_alloc&) {
    refuse_for_memory(purpose);
  }
}

}  // namespace codegraph::detail
