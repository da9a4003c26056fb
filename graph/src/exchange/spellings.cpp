#include "exchange/spellings.hpp"

namespace codegraph::detail {
namespace {

template <class T>
using Alias = std::pair<std::string_view, T>;

template <class T>
std::optional<T> find_alias(std::string_view word, std::initializer_list<Alias<T>> aliases) {
  const auto* found =
      std::ranges::find_if(aliases, [&](const Alias<T>& one) { return spells(word, one.first); });
  return found == aliases.end() ? std::nullopt : std::optional(found->second);
}

template <class Enumeration>
std::optional<Enumeration> find_named(std::string_view word, Enumeration last,
                                      std::initializer_list<Alias<Enumeration>> aliases = {}) {
  for (std::size_t at = 0; at <= static_cast<std::size_t>(last); ++at) {
    if (spells(word, name_of(static_cast<Enumeration>(at)))) return static_cast<Enumeration>(at);
  }
  return find_alias(word, aliases);
}

}  // namespace

bool Action::commutes() const {
  constexpr std::array commuting{Op::add,    Op::mul,     Op::eq,   Op::ne,  Op::bit_and,
                                 Op::bit_or, Op::bit_xor, Op::fmin, Op::fmax};
  return std::ranges::count(commuting, op) > 0;
}

std::optional<Action> find_action(std::string_view word, std::size_t operands) {
  if (word == "-" && operands == 1) return Action{Op::neg};
  for (const OpInfo& row : op_table) {
    if (Operation(row.op, Type::boolean).is_for_the_host()) continue;
    if (word == row.symbol || spells(word, row.name)) return Action{row.op};
  }
  return find_alias<Action>(
      word, {{">", {Op::lt, true}},  {"gt", {Op::lt, true}},    {">=", {Op::le, true}},
             {"ge", {Op::le, true}}, {"=", {Op::convert}},      {"copy", {Op::convert}},
             {"plus", {Op::add}},    {"minus", {Op::sub}},      {"subtract", {Op::sub}},
             {"times", {Op::mul}},   {"multiply", {Op::mul}},   {"×", {Op::mul}},
             {"divide", {Op::div}},  {"÷", {Op::div}},          {"negate", {Op::neg}},
             {"**", {Op::pow}},      {"abs", {Op::fabs}},       {"min", {Op::fmin}},
             {"max", {Op::fmax}},    {"and", {Op::bit_and}},    {"or", {Op::bit_or}},
             {"xor", {Op::bit_xor}}, {"nearbyint", {Op::rint}}, {"?:", {Op::select}}});
}

std::optional<Type> find_type(std::string_view word) {
  return find_named(word, Type::float64,
                    {{"double", Type::float64},
                     {"f64", Type::float64},
                     {"float", Type::float32},
                     {"f32", Type::float32},
                     {"int", Type::int32},
                     {"i32", Type::int32},
                     {"u32", Type::uint32},
                     {"i64", Type::int64},
                     {"u64", Type::uint64},
                     {"boolean", Type::boolean}});
}

std::optional<Role> find_role(std::string_view word) {
  return find_named(word, Role::scalar, {{"input", Role::in}, {"output", Role::out}});
}

std::optional<Cause> find_cause(std::string_view word) {
  return find_named(word, Cause::division_or_index);
}

}  // namespace codegraph::detail
