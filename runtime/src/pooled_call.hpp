#pragma once

#include <vector>

#include "host_mirror.hpp"

namespace codegraph::detail {

/// A call's arguments, copied into the few buffers of a program that pools them.
class PooledCall {
 public:
  PooledCall(const ProgramData& program, std::span<const Passed> passed, std::size_t count);

  /// One for each pool.
  std::span<const Passed> arguments() const { return passed_; }

  /// Copies the results to the caller's arrays.
  void write_back() const;

 private:
  void copy(std::size_t at, bool to_pool) const;

  const ProgramData& program_;
  std::size_t count_;
  HostMirror mirror_;
  std::vector<std::vector<std::byte>> pools_;
  std::vector<Passed> passed_;
};

}  // namespace codegraph::detail
