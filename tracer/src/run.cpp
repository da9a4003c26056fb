#include "run.hpp"

#include <fmt/format.h>

#include <utility>

#include <codegraph/ir/host_run.hpp>

namespace codegraph::detail {

Run::Run(std::span<const Argument> arguments, Recorder* recorder) : arguments_(arguments) {
  std::size_t total = 0;
  for (const Argument& argument : arguments) total += argument.size;
  elements_.resize(total);
  spans_.reserve(arguments.size());

  Traced* next = elements_.data();
  for (const Argument& argument : arguments) {
    if (argument.role == Role::out) {
      for (std::uint32_t at = 0; at < argument.size; ++at)
        next[at] = Traced::at(unwritten, at, spans_.size());
    }
    spans_.emplace_back(next, argument.size);
    next += argument.size;
  }
  current_ = this;
  current_recorder_ = recorder;
}

Run::~Run() {
  current_ = outer_;
  current_recorder_ = outer_recorder_;
}

bool Run::is_unwritten(std::size_t argument, std::size_t element) const {
  const Traced value = spans_[argument][element];
  return value.trace() == unwritten && value.bits == argument && value.ref() == element;
}

void Run::reject(Traced value) const {
  if (value.trace() == unwritten && value.bits < arguments_.size()) {
    throw Error(fmt::format(
        "element {} of the out argument '{}' is read before it is written; declare it with inout",
        value.ref(), arguments_[value.bits].name));
  }
  throw Error("a traced value from another trace, or one never initialised, is used in this one");
}

bool run_on_host(const ErasedBody& body, std::span<const Argument> arguments,
                 std::span<const HostArray> arrays, std::size_t instance) {
  const Run run(arguments, nullptr);
  const auto for_each_element = [&](auto is_wanted, auto visit) {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      if (!is_wanted(arguments[at])) continue;
      for (std::size_t element = 0; element < arguments[at].size; ++element) {
        visit(at, element, run.values()[at][element]);
      }
    }
  };
  const auto is_read = [](const Argument& argument) { return argument.role != Role::out; };
  const auto is_written = [](const Argument& argument) { return argument.is_written(); };

  for_each_element(is_read, [&](std::size_t at, std::size_t element, Traced& value) {
    const std::size_t position = arrays[at].position(instance, element);
    value = {read_element(arguments[at].type, arrays[at].data, position), 0};
  });
  try {
    body(run.values());
  } catch (const UndefinedValue&) {
    return false;
  }

  bool is_defined = true;
  for_each_element(is_written, [&](std::size_t at, std::size_t element, Traced value) {
    if (run.is_unwritten(at, element)) return;
    if (value.trace() != no_trace) run.reject(value);
    is_defined = is_defined && value.ref() != undefined;
  });
  if (!is_defined) return false;

  for_each_element(is_written, [&](std::size_t at, std::size_t element, Traced value) {
    if (run.is_unwritten(at, element)) return;
    write_element(arguments[at].type, arrays[at].data, arrays[at].position(instance, element),
                  value.bits);
  });
  return true;
}

}  // namespace codegraph::detail
