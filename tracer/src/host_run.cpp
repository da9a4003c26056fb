#include <codegraph/ir/host_run.hpp>

#include "run.hpp"

namespace codegraph::detail {

HostRunner::HostRunner(const ErasedBody& body, std::span<const Argument> arguments,
                       std::span<const HostArray> arrays, const CallContext& context)
    : body_(body),
      arguments_(arguments),
      arrays_(arrays),
      context_(context),
      run_(std::make_unique<Run>(arguments, arrays, nullptr)) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at].role == Role::param) load(at, 0);
  }
}

HostRunner::~HostRunner() = default;

void HostRunner::load(std::size_t argument, std::size_t instance) {
  const HostArray array = arrays_[argument];
  const Type type = arguments_[argument].type;
  const std::span<Traced> values = run_->values()[argument];
  for (std::size_t element = 0; element < values.size(); ++element) {
    values[element] = {read_element(type, array.data, array.position(instance, element)), 0};
  }
}

std::optional<Cause> HostRunner::run(std::size_t instance) {
  run_->begin(instance, context_);
  for (std::size_t at = 0; at < arguments_.size(); ++at) {
    if (arguments_[at].role != Role::out && arguments_[at].role != Role::param) load(at, instance);
  }
  try {
    body_(run_->values());
  } catch (const UndefinedValue& error) {
    return error.cause;
  }

  const auto results = [&](std::size_t at) {
    return arguments_[at].is_written() ? run_->values()[at] : std::span<Traced>();
  };
  for (std::size_t at = 0; at < arguments_.size(); ++at) {
    const std::span<const Traced> values = results(at);
    for (std::size_t element = 0; element < values.size(); ++element) {
      if (values[element].place == 0 || run_->is_unwritten(at, element)) continue;
      if (values[element].trace() != no_trace) run_->reject(values[element]);
      return fault_of(values[element]);
    }
  }
  for (std::size_t at = 0; at < arguments_.size(); ++at) {
    const std::span<const Traced> values = results(at);
    const HostArray array = arrays_[at];
    const Type type = arguments_[at].type;
    for (std::size_t element = 0; element < values.size(); ++element) {
      if (values[element].place == 0)
        write_element(type, array.data, array.position(instance, element), values[element].bits);
    }
  }
  return std::nullopt;
}

}  // namespace codegraph::detail
