#include "subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "terminal.hpp"

namespace codegraph::cli {
namespace {

Saved load_file(const std::string& file) {
  const Activity activity("loading");
  return load<Saved>(file);
}

std::int64_t parse_size(const std::string& text) {
  std::int64_t size = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(text.data(), end, size);
  if (error != std::errc() || stop != end || size < 0)
    throw WrongCall(fmt::format("--size: '{}' is not a whole number", text));
  return size;
}

std::string spell_sizes(std::span<const std::string> names, const Sizes& sizes) {
  std::string text;
  for (std::size_t at = 0; at < names.size(); ++at)
    text += fmt::format("{}--size {}={}", at > 0 ? " " : "", names[at], sizes[at]);
  return text;
}

Sizes largest_traced(const Family& family) {
  const auto volume = [](const Sizes& sizes) {
    double product = 1;
    for (const std::int64_t size : sizes) product *= static_cast<double>(size);
    return product;
  };
  return std::ranges::max(
      family.confirmed_on().empty() ? family.fitted_on() : family.confirmed_on(), {}, volume);
}

/// Sizes that were given no names when they were traced go by their order, whatever they are
/// called.
Sizes match_sizes(const Family& family, std::span<const std::string> settings) {
  const std::vector<std::string> names = family.size_names();
  const auto refuse = [&](std::string_view fault) {
    throw WrongCall(fmt::format("{}: give each of the family's sizes once, as in {}", fault,
                                spell_sizes(names, largest_traced(family))));
  };
  Sizes sizes(names.size(), -1);
  for (std::size_t given = 0; given < settings.size(); ++given) {
    const std::string& setting = settings[given];
    const bool is_bare = setting.find('=') == std::string::npos;
    const auto [name, value] =
        is_bare ? std::pair(std::string(), setting) : split_setting("--size", setting);
    auto at = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (at == names.size() && given < names.size() &&
        (is_bare || names[given] == fmt::format("size{}", given)))
      at = given;
    if (at == names.size()) refuse(fmt::format("there is no size for '{}'", setting));
    if (std::exchange(sizes[at], parse_size(value)) >= 0)
      refuse(fmt::format("'{}' is given twice", names[at]));
  }
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (sizes[at] < 0) refuse(fmt::format("the size '{}' is missing", names[at]));
  }
  return sizes;
}

}  // namespace

Subject::Subject(const Request& request, Unsized unsized) : saved_(load_file(request.file)) {
  const auto* family = std::get_if<Family>(&saved_);
  if (family == nullptr) {
    if (!request.sizes.empty())
      throw WrongCall(fmt::format("--size is for a family, and '{}' holds none", request.file));
    if (const auto* program = std::get_if<Program>(&saved_)) program_ = *program;
    return;
  }
  if (request.sizes.empty() && unsized == Unsized::keep) return;
  if (request.sizes.empty() && unsized == Unsized::choose) {
    sizes_ = largest_traced(*family);
    tell(fmt::format("taking the family at {}", spell_sizes(family->size_names(), sizes_)));
  } else {
    sizes_ = match_sizes(*family, request.sizes);
  }
  try {
    program_ = family->at(sizes_);
  } catch (const Error& error) {
    throw Error(fmt::format("'{}': {}", request.file, error.what()));
  }
}

std::span<const Argument> Subject::arguments() const {
  const auto* graph = std::get_if<Graph>(&saved_);
  return graph != nullptr ? graph->arguments() : program().arguments();
}

const Program& Subject::program() const {
  if (!program_) program_ = lower(std::get<Graph>(saved_));
  return *program_;
}

std::pair<std::string, std::string> split_setting(std::string_view option,
                                                  const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos || equals == 0)
    throw WrongCall(fmt::format("{} takes NAME=VALUE, not '{}'", option, setting));
  return {setting.substr(0, equals), setting.substr(equals + 1)};
}

}  // namespace codegraph::cli
