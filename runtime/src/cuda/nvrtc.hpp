#pragma once

#include <string_view>

#include <codegraph/math_mode.hpp>

#include "kernel_cache.hpp"

namespace codegraph::detail::cuda {

/// NVIDIA's run-time compiler. It needs no driver and no GPU.
class Nvrtc {
 public:
  /// Opens the newest release up to this major version: a driver refuses code from a later one.
  /// Throws `Error` if there is none.
  explicit Nvrtc(int newest_major);

  /// Machine code for a compute capability such as 90. Throws an `Error` with the log on failure.
  Compiled compile(const std::string& source, int capability, Math math) const;

 private:
  using Unit = struct OpaqueProgram*;

  std::string version_;
  const char* (*error_text_)(int) = nullptr;
  int (*create_)(Unit*, const char*, const char*, int, const char* const*,
                 const char* const*) = nullptr;
  int (*destroy_)(Unit*) = nullptr;
  int (*compile_)(Unit, int, const char* const*) = nullptr;
  int (*log_size_)(Unit, std::size_t*) = nullptr;
  int (*log_)(Unit, char*) = nullptr;
  int (*binary_size_)(Unit, std::size_t*) = nullptr;
  int (*binary_)(Unit, char*) = nullptr;
};

}  // namespace codegraph::detail::cuda
