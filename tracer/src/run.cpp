#include "run.hpp"

#include <fmt/format.h>

#include <utility>

namespace codegraph::detail {

Run::Run(std::span<const Argument> arguments, std::span<const HostArray> arrays, Recorder* recorder)
    : arguments_(arguments), arrays_(arrays) {
  std::size_t total = 0;
  for (const Argument& argument : arguments) total += argument.size;
  elements_.resize(total);
  spans_.reserve(arguments.size());

  Traced* next = elements_.data();
  for (const Argument& argument : arguments) {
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

void Run::begin(std::size_t instance, const CallContext& context) {
  asker_ = {context, instance};
  for (std::size_t at = 0; at < arguments_.size(); ++at) {
    if (arguments_[at].role != Role::out) continue;
    for (std::uint32_t element = 0; element < arguments_[at].size; ++element)
      spans_[at][element] = Traced::at(unwritten, element, at);
  }
}

std::optional<std::size_t> Run::argument_holding(std::span<const Traced> values) const {
  const std::less_equal<> not_after;
  for (std::size_t at = 0; at < spans_.size(); ++at) {
    if (not_after(spans_[at].data(), values.data()) &&
        not_after(std::to_address(values.end()), std::to_address(spans_[at].end())))
      return at;
  }
  return std::nullopt;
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

}  // namespace codegraph::detail
