#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include <codegraph/error.hpp>

namespace fuzz {

inline void expect(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("it is not so that " + promise);
}

/// Returns false if it was refused as bad input is.
template <class Action>
bool is_allowed(Action action) {
  try {
    action();
    return true;
  } catch (const codegraph::InternalError&) {
    throw;
  } catch (const codegraph::Error&) {
    return false;
  }
}

/// What `make` returns; or nothing, if it is refused.
template <class Make>
auto if_allowed(Make make) {
  std::optional<decltype(make())> made;
  is_allowed([&] { made = make(); });
  return made;
}

}  // namespace fuzz
