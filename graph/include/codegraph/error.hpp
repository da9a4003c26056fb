#pragma once

#include <stdexcept>
#include <string>

namespace codegraph {

/// Base of all that the library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A fault in codegraph itself, as opposed to one in what it was given.
class InternalError : public Error {
 public:
  explicit InternalError(const std::string& what);
};

}  // namespace codegraph
