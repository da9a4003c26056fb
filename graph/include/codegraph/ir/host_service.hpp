// Calling the functions that stay on the host.
#pragma once

#include <mutex>
#include <span>

#include <codegraph/host_signature.hpp>

namespace codegraph::detail {

/// A user's function. Any thread may use it, and they take turns unless it is thread-safe.
class HostService {
 public:
  HostService(HostSignature with_signature, HostBatch serve, const HostOptions& with_options,
              bool if_takes_batches);

  /// As `HostBatch`. Its exceptions pass through.
  void serve(std::size_t count, const void* const* arguments, void* const* results) const;

  std::vector<Bits> answer(std::span<const Bits> arguments) const;

  const HostSignature signature;
  const HostOptions options;
  const bool takes_batches;

 private:
  HostBatch serve_;
  mutable std::recursive_mutex mutex_;
};

/// A function that a graph calls.
struct HostCallee {
  HostSignature signature;
  std::shared_ptr<const HostService> service;  ///< Null in a graph from a file.

  /// Throws an `Error` that says how to bind it, if it has no service.
  const HostService& bound() const;

  friend bool operator==(const HostCallee&, const HostCallee&) = default;
};

/// The place of a function in a list, to which it is added if it is new.
std::size_t find_or_add(std::vector<HostCallee>& functions, const HostCallee& callee);

/// Gives each function the one of its name among `given`, if there is one. Throws `Error` if their
/// signatures differ, or if any is then unbound.
void bind_functions(std::span<HostCallee> functions, std::span<const AnyHostFunction> given);

}  // namespace codegraph::detail
