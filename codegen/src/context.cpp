#include "context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

namespace codegraph::detail {
namespace {

std::string_view prefix_for(const Buffer& buffer) {
  if (buffer.storage == Storage::table) return "table_";
  if (buffer.storage == Storage::temporary) return "temp_";
  constexpr std::array<std::string_view, 5> roles{"in_", "out_", "inout_", "param_", "param_"};
  return roles[static_cast<std::size_t>(buffer.role)];
}

std::string identifier_for(const Buffer& buffer) {
  std::string name(prefix_for(buffer));
  constexpr std::size_t longest = 40;
  for (const char c : std::string_view(buffer.name).substr(0, longest)) {
    const bool is_plain =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (is_plain || name.back() != '_') name += is_plain ? c : '_';
  }
  return name;
}

void add_term(std::string& text, std::int64_t factor, std::string_view variable) {
  if (factor == 0) return;
  if (!text.empty()) {
    text += factor < 0 ? " - " : " + ";
    factor = std::abs(factor);
  }
  if (variable.empty()) {
    text += fmt::to_string(factor);
  } else {
    text += factor == 1 ? std::string(variable) : fmt::format("{} * {}", factor, variable);
  }
}

bool needs_wide_counters(const ProgramData& program) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max() / 2;
  const auto is_long = [](const Buffer& buffer) { return std::cmp_greater(buffer.size, most); };
  const auto is_wide = [](const Kernel& kernel) {
    return kernel.threads() > most ||
           std::ranges::any_of(kernel.extents, [](std::int64_t extent) { return extent > most; });
  };
  return std::ranges::any_of(program.buffers, is_long) ||
         std::ranges::any_of(program.kernels(), is_wide);
}

}  // namespace

Context::Context(const ProgramData& for_program, const Target& for_target,
                 const Settings& with_settings, const CallShape& for_shape)
    : program(for_program),
      target(for_target),
      settings(with_settings),
      shape(for_shape),
      dialect(dialect_of(target.language)),
      counter_type(target.language == Language::cpp || needs_wide_counters(program) ? "i64"
                                                                                    : "i32") {
  std::set<std::string> taken;
  for (const Buffer& buffer : program.buffers) {
    const std::string wanted = identifier_for(buffer);
    std::string name = wanted;
    const bool is_used = buffer.size > 0;
    for (int copy = 2; is_used && !taken.insert(name).second; ++copy) {
      name = fmt::format("{}{}", wanted, copy);
    }
    names_.add(name);
  }
}

std::string Context::counter(CounterId id) { return fmt::format("k{}", index_of(id)); }

std::string Context::element_type(BufferId id) const {
  const Buffer& buffer = program.buffers[id];
  if (buffer.narrow_bytes != 0) return fmt::format("i{}", 8 * buffer.narrow_bytes);
  return std::string(buffer.type == Type::boolean ? "u8" : value_type(buffer.type));
}

std::string Context::sum(const Index& index, std::string_view indirect) {
  std::string text;
  for (const Term& term : index.terms) add_term(text, term.stride, counter(term.counter));
  if (!indirect.empty()) add_term(text, 1, indirect);
  add_term(text, index.offset, "");
  return text.empty() ? "0" : text;
}

std::string Context::position(const Access& access, std::string_view indirect) const {
  const Buffer& buffer = program.buffers[access.buffer];
  std::string element = sum(access.index, indirect);
  if (!shape.batched || buffer.is_shared()) return element;
  const bool is_sum = element.find(' ') != std::string::npos;
  if (is_sum) element = fmt::format("({})", element);

  std::string text;
  const bool is_planar = shape.is_planar(access.buffer);
  add_term(text, is_planar ? 1 : static_cast<std::int64_t>(buffer.size), "instance");
  if (element == "0") return text;
  return fmt::format("{} + {}{}", text, element, is_planar ? " * count" : "");
}

}  // namespace codegraph::detail
