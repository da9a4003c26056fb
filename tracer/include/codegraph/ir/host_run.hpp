#pragma once

#include <memory>
#include <optional>

#include <codegraph/ir/evaluate.hpp>
#include <codegraph/trace.hpp>

namespace codegraph::detail {

class Run;

/// Runs instances of a body on the thread that made it, on traced types but recording nothing.
class HostRunner {
 public:
  HostRunner(const ErasedBody& body, std::span<const Argument> arguments,
             std::span<const HostArray> arrays, const CallContext& context = {});
  ~HostRunner();
  HostRunner(const HostRunner&) = delete;
  HostRunner& operator=(const HostRunner&) = delete;

  /// Returns the fault, if one reaches a guard or an output. It writes only if there is none.
  std::optional<Cause> run(std::size_t instance);

 private:
  void load(std::size_t argument, std::size_t instance);

  const ErasedBody& body_;
  std::span<const Argument> arguments_;
  std::span<const HostArray> arrays_;
  CallContext context_;
  std::unique_ptr<Run> run_;
};

}  // namespace codegraph::detail
