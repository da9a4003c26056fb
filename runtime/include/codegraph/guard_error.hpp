#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <codegraph/error.hpp>

namespace codegraph {

/// Some instances of a call could not take the path that was traced. Their outputs are untouched,
/// and all the other instances are complete. The message names the source of each guard.
class GuardError : public Error {
 public:
  GuardError(const std::string& what, std::vector<std::size_t> instances)
      : Error(what), instances_(std::make_shared<std::vector<std::size_t>>(std::move(instances))) {}

  /// In ascending order. A plain call is instance 0.
  const std::vector<std::size_t>& instances() const { return *instances_; }

 private:
  std::shared_ptr<const std::vector<std::size_t>> instances_;  // So that a copy cannot throw.
};

}  // namespace codegraph
