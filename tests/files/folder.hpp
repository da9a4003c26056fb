#pragma once

#include <algorithm>

#include "support/support.hpp"
#include "system/files.hpp"

namespace test {

/// A fixture for tests that need files.
struct Folder : cg::detail::ScratchDirectory {
  std::filesystem::path at(const std::string& name) const { return path() / name; }
  std::string read(const std::string& name) const {
    return cg::detail::read_file(at(name)).value_or("no file");
  }
};

/// "x in float64[2], y out float64[1]"
inline std::string signature_of(const cg::Graph& graph) {
  std::string text;
  for (const cg::Argument& one : graph.arguments()) {
    text += (text.empty() ? "" : ", ") + one.name + ' ' + std::string(name_of(one.role)) + ' ' +
            std::string(name_of(one.type)) + '[' + std::to_string(one.size) + ']';
  }
  return text;
}

/// Checks that two graphs of the same arguments, in whatever order, give the same bits.
inline void check_equivalent(const cg::Graph& actual, const cg::Graph& expected) {
  constexpr std::size_t count = 20;
  const std::span<const cg::Argument> arguments = expected.arguments();
  REQUIRE(actual.arguments().size() == arguments.size());
  std::vector<cg::DynamicArray> theirs = random_arrays(arguments, count);
  std::vector<std::size_t> places;
  std::vector<cg::DynamicArray> ours;
  for (const cg::Argument& argument : actual.arguments()) {
    places.push_back(std::ranges::find(arguments, argument.name, &cg::Argument::name) -
                     arguments.begin());
    ours.push_back(theirs.at(places.back()));
    CHECK(argument.role == arguments[places.back()].role);
  }
  CHECK(cg::evaluate(actual, count, ours) == cg::evaluate(expected, count, theirs));
  std::vector<cg::DynamicArray> in_order(ours.size());
  for (std::size_t at = 0; at < ours.size(); ++at) in_order[places[at]] = ours[at];
  const cg::Comparison found = cg::compare(arguments, in_order, theirs);
  CHECK_MESSAGE(found, found);
}

}  // namespace test
