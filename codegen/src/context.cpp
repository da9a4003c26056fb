#include "context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include <codegraph/ir/text.hpp>

#include "cpu_vectoriser.hpp"

namespace codegraph::detail {
namespace {

std::string_view prefix_for(const Buffer& buffer) {
  if (buffer.storage == Storage::table) return "table_";
  if (buffer.storage == Storage::temporary) return "temp_";
  constexpr std::array<std::string_view, 5> roles{"in_", "out_", "inout_", "param_", "param_"};
  return roles[static_cast<std::size_t>(buffer.role)];
}

void add_term(std::string& text, Amount factor, std::string_view variable) {
  if (factor == 0) return;
  if (!text.empty()) {
    const bool subtracts = factor.typical() < 0;
    text += subtracts ? " - " : " + ";
    if (subtracts) factor = -factor;
  }
  if (variable.empty()) {
    text += Context::number(factor);
  } else {
    text += factor == 1 ? std::string(variable)
                        : fmt::format("{} * {}", Context::number(factor), variable);
  }
}

bool needs_wide_counters(const ProgramData& program, const CallShape& shape) {
  if (program.open_sizes > 0) return shape.is_wide || program.fold.has_value();
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max() / 2;
  const auto is_long = [](const Buffer& buffer) { return std::cmp_greater(buffer.size, most); };
  const auto is_large = [](const Amount& amount) { return amount.fixed() > most; };
  const auto is_wide = [&](const Kernel& kernel) {
    return is_large(kernel.points()) || std::ranges::any_of(kernel.extents, is_large);
  };
  return std::ranges::any_of(program.buffers, is_long) ||
         std::ranges::any_of(program.kernels(), is_wide);
}

}  // namespace

std::string Identifiers::add(std::string_view prefix, std::string_view name) {
  constexpr std::size_t longest = 40;
  std::string wanted(prefix);
  for (const char c : name.substr(0, longest)) {
    const bool is_plain = is_letter(c) || is_digit(c);
    if (is_plain || wanted.back() != '_') wanted += is_plain ? c : '_';
  }
  std::string identifier = wanted;
  for (int& copy = copies_[wanted]; !taken_.insert(identifier).second;)
    identifier = fmt::format("{}{}", wanted, 2 + copy++);
  return identifier;
}

std::string Identifiers::add(const Buffer& buffer) { return add(prefix_for(buffer), buffer.name); }

std::string element_type_of(const Buffer& buffer) {
  if (buffer.narrow_bytes != 0) return fmt::format("i{}", 8 * buffer.narrow_bytes);
  return std::string(buffer.type == Type::boolean ? "u8" : value_type(buffer.type));
}

Context::Context(const ProgramData& for_program, const Target& for_target,
                 const Settings& with_settings, const CallShape& for_shape)
    : program(for_program),
      target(for_target),
      settings(with_settings),
      shape(for_shape),
      dialect(dialect_of(target)),
      counter_type(target.language == Language::cpp || needs_wide_counters(program, shape) ? "i64"
                                                                                           : "i32"),
      allows_vectoriser(is_safe_for_vectoriser(program, settings.math)) {
  Identifiers taken;
  for (const Buffer& buffer : program.buffers)
    names_.add(buffer.size > 0 ? taken.add(buffer) : Identifiers().add(buffer));
}

std::string Context::instances() const {
  return program.instances == 0 ? "count" : number(program.instances);
}

std::string Context::instance_of(const Kernel& kernel) const {
  if (kernel.instance) return sum(*kernel.instance);
  return spans_batch(kernel) ? "instance" : "0";
}

std::string Context::counter(CounterId id) { return fmt::format("k{}", index_of(id)); }

std::string Context::number(const Amount& amount) { return amount.text({}, "(i64)"); }

std::string Context::operand(const Amount& amount) {
  const std::string text = number(amount);
  return text.find('*') == std::string::npos ? text : fmt::format("({})", text);
}

std::string Context::sum(const Index& index, std::string_view indirect) {
  std::string text;
  for (const Term& term : index.terms) add_term(text, term.stride, counter(term.counter));
  if (!indirect.empty()) add_term(text, 1, indirect);
  add_term(text, index.offset, "");
  return text.empty() ? "0" : text;
}

std::string Context::integer(const Access& access) const {
  const Type type = program.buffers[access.buffer].type;
  std::vector<std::string> wide;
  wide.reserve(program.open_sizes);
  for (std::size_t at = 0; at < program.open_sizes; ++at) wide.push_back("(i64)" + size_name(at));
  std::vector<std::string> parts;
  parts.reserve(access.index.terms.size() + 1);
  for (const Term& term : access.index.terms)
    parts.push_back(fmt::format("{} * (i64){}", term.stride.text(wide), counter(term.counter)));
  if (access.index.offset != 0 || parts.empty()) parts.push_back(access.index.offset.text(wide));
  return fmt::format("({})({})", value_type(type), fmt::join(parts, " + "));
}

std::string Context::position(const Access& access, std::string_view indirect) const {
  const Buffer& buffer = program.buffers[access.buffer];
  std::string element = sum(access.index, indirect);
  if (!shape.batched || buffer.is_shared()) return element;
  const bool is_sum = element.find(' ') != std::string::npos;
  if (is_sum) element = fmt::format("({})", element);

  std::string text;
  const bool is_planar = shape.is_planar(access.buffer);
  add_term(text, is_planar ? 1 : buffer.length(), "instance");
  if (element == "0") return text;
  return fmt::format("{} + {}{}", text, element, is_planar ? " * count" : "");
}

}  // namespace codegraph::detail
