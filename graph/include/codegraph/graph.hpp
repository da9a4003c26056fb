#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

#include <codegraph/argument.hpp>
#include <codegraph/host_signature.hpp>

namespace codegraph {
namespace detail {
struct GraphData;
}

/// What one run of a body did: every operation on a traced value, and every guard. A graph is
/// plain data that never changes, so copies are cheap and threads may share one.
class Graph {
 public:
  explicit Graph(detail::GraphData data);

  /// The arguments, in the order declared.
  std::span<const Argument> arguments() const;

  /// The functions that it has the host call.
  std::vector<HostSignature> host_functions() const;

  /// How many operations were recorded, guards included.
  std::size_t operations() const;

  /// The memory that its operations, constants and outputs take.
  std::size_t bytes() const;

  /// For the library's own use.
  const detail::GraphData& data() const { return *data_; }

 private:
  std::shared_ptr<const detail::GraphData> data_;
};

/// Prints one line for each operation. The text is for people, and may change.
std::ostream& operator<<(std::ostream& stream, const Graph& graph);

}  // namespace codegraph
