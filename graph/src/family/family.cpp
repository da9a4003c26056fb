#include <codegraph/family.hpp>

#include <fmt/format.h>

#include <ostream>

#include "family/instantiate.hpp"

namespace codegraph {
namespace detail {

std::vector<std::string> FamilyData::names() const {
  std::vector<std::string> all;
  all.reserve(rules.size());
  for (const SizeRule& rule : rules) all.push_back(rule.name);
  return all;
}

std::string FamilyData::describe(const Sizes& sizes) const {
  std::vector<std::string> parts;
  parts.reserve(sizes.size());
  for (const std::int64_t size : sizes)
    parts.push_back(fmt::format("{} = {}", rules[parts.size()].name, size));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace detail

Family::Family(detail::FamilyData data)
    : data_(std::make_shared<const detail::FamilyData>(std::move(data))) {}

Program Family::at(const Sizes& sizes) const { return Program(detail::instantiate(*data_, sizes)); }

std::vector<std::string> Family::size_names() const { return data_->names(); }

std::span<const Sizes> Family::fitted_on() const { return data_->fitted; }

std::span<const Sizes> Family::confirmed_on() const { return data_->confirmed; }

std::ostream& operator<<(std::ostream& stream, const Family& family) {
  const detail::FamilyData& data = family.data();
  for (const detail::SizeRule& rule : data.rules) {
    stream << fmt::format("size {}: from {}", rule.name, rule.round_up(rule.least));
    stream << (rule.multiple_of == 1 ? "\n" : fmt::format(", in steps of {}\n", rule.multiple_of));
  }
  const auto list = [&](std::string_view heading, std::span<const Sizes> all) {
    std::vector<std::string> texts;
    for (const Sizes& sizes : all) texts.push_back(fmt::format("{}", fmt::join(sizes, "x")));
    stream << fmt::format("{} on {}\n", heading, fmt::join(texts, ", "));
  };
  list("fitted", data.fitted);
  list("confirmed", data.confirmed);
  return stream << to_string(data.program, data.names());
}

}  // namespace codegraph
