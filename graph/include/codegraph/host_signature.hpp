// What a graph knows of a function that stays on the host.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <codegraph/type.hpp>

namespace codegraph {

/// A host function's name and types, which a saved graph keeps.
struct HostSignature {
  std::string name;
  std::vector<Type> arguments;
  std::vector<Type> results;
  bool has_state = false;  ///< As in `HostOptions`.

  /// Whether its requests keep their places among an instance's others. With no results it is
  /// there for its effect, and with no arguments its answers can only come from its state.
  bool is_ordered() const { return has_state || arguments.empty() || results.empty(); }

  /// For people: "find(float64) -> (int32, boolean)".
  std::string text() const;

  friend bool operator==(const HostSignature&, const HostSignature&) = default;
};

/// How a host function may be called. New members are only ever added at the end.
struct HostOptions {
  /// Whether several threads may call it at once.
  bool thread_safe = false;

  /// Unless it is 0, no batch has more requests than this, and one has fewer only when no more
  /// can join it. With 0, batches adapt.
  std::size_t batch_size = 0;

  /// Whether a request may change what a later one is told, as when it reads on in a stream.
  bool has_state = false;
};

namespace detail {

/// Answers so many requests. Each pointer is to an array with an element for each.
using HostBatch =
    std::function<void(std::size_t count, const void* const* arguments, void* const* results)>;

class HostService;

}  // namespace detail

/// A host function, whatever its types. See `host_function`. Copies are the same function.
class AnyHostFunction {
 public:
  /// For the library's own use. `takes_batches` says that `serve` gains by being given many.
  AnyHostFunction(HostSignature signature, detail::HostBatch serve, const HostOptions& options,
                  bool takes_batches);

  const HostSignature& signature() const;

  /// For the library's own use.
  const std::shared_ptr<const detail::HostService>& service() const { return service_; }

 private:
  std::shared_ptr<const detail::HostService> service_;
};

}  // namespace codegraph
