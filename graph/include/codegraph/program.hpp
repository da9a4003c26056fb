#pragma once

#include <iosfwd>
#include <memory>
#include <span>

#include <codegraph/argument.hpp>
#include <codegraph/graph.hpp>
#include <codegraph/progress.hpp>

namespace codegraph {
namespace detail {
struct ProgramData;
}

/// What to compute, as parallel kernels with loops, with no word of any device. A program never
/// changes, so copies are cheap and threads may share one.
class Program {
 public:
  explicit Program(detail::ProgramData data);

  /// The arguments, in the order declared.
  std::span<const Argument> arguments() const;

  /// For the library's own use.
  const detail::ProgramData& data() const { return *data_; }

 private:
  std::shared_ptr<const detail::ProgramData> data_;
};

/// Finds a graph's stages, threads and loops. `compile` does this itself; lower a graph first to
/// compile it for several back ends, or to let go of its memory.
Program lower(const Graph& graph, const ProgressHandler& on_progress = {});

/// Prints the buffers and kernels. The text is for people, and may change.
std::ostream& operator<<(std::ostream& stream, const Program& program);

}  // namespace codegraph
