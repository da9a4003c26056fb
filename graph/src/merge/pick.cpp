#include "merge/pick.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// Where each run of one value begins.
std::vector<std::size_t> find_starts(std::span<const Ref> values) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!values[at].is_none() && (starts.empty() || values[at] != values[starts.back()]))
      starts.push_back(at);
  }
  return starts;
}

Ref pick_by_comparing(Draft& draft, Type type, std::span<const Ref> values,
                      std::span<const std::size_t> starts, Ref index) {
  Ref value = values[starts.front()];
  for (const std::size_t start : starts.subspan(1)) {
    const Ref is_earlier = draft.add({Op::lt, Type::int32}, {index, draft.constant(start)});
    value = draft.add({Op::select, type}, {is_earlier, value, values[start]});
  }
  return value;
}

/// A count, such as that of a loop's trips, is the index itself but for where it starts.
Ref pick_constant(Draft& draft, Type type, std::span<const Ref> values, std::size_t first,
                  Ref index) {
  const auto bits_at = [&](std::size_t at) { return draft.known(values[at]).value_or(0); };
  const Bits origin =
      evaluate({Op::sub, Type::int32}, convert(bits_at(first), type, Type::int32), first);
  std::vector<Bits> entries;
  bool counts = type != Type::boolean;
  for (std::size_t at = 0; at < values.size(); ++at) {
    entries.push_back(bits_at(at));
    const Bits count = convert(evaluate({Op::add, Type::int32}, origin, at), Type::int32, type);
    counts = counts && (values[at].is_none() || entries.back() == count);
  }
  if (!counts) return draft.look_up(type, entries, index);
  return draft.add({Op::convert, Type::int32, type},
                   {draft.add({Op::add, Type::int32}, {index, draft.constant(origin)})});
}

Ref pick_element(Draft& draft, Type type, std::span<const Ref> values, Ref index) {
  std::uint32_t least = Ref::limit;
  std::uint32_t greatest = 0;
  for (const Ref ref : values) {
    if (ref.is_none()) continue;
    least = std::min(least, ref.index());
    greatest = std::max(greatest, ref.index());
  }
  std::vector<Ref> offsets;
  for (const Ref ref : values)
    offsets.push_back(ref.is_none() ? ref : draft.constant(ref.index() - least));
  return draft.add({Op::gather, type},
                   {Ref(Ref::Kind::input, least), pick(draft, Type::int32, offsets, index),
                    draft.constant(greatest - least)});
}

/// The same for all constants, and for all elements of one array.
std::uint32_t source_of(const GraphData& graph, Ref ref) {
  if (ref.is_node()) return ref.word();
  return Ref(ref.kind(), ref.kind() == Ref::Kind::input ? graph.argument_of(ref) : 0).word();
}

}  // namespace

Ref pick(Draft& draft, Type type, std::span<const Ref> values, Ref index) {
  constexpr std::size_t few_runs = 4;
  const std::vector<std::size_t> starts = find_starts(values);
  if (starts.size() <= few_runs) return pick_by_comparing(draft, type, values, starts, index);

  std::map<std::uint32_t, std::vector<Ref>> by_source;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (values[at].is_none()) continue;
    const auto [own, is_new] =
        by_source.try_emplace(source_of(draft.graph(), values[at]), values.size());
    if (is_new) draft.spend(values.size());
    own->second[at] = values[at];
  }
  if (by_source.size() == 1) {
    return values[starts.front()].kind() == Ref::Kind::constant
               ? pick_constant(draft, type, values, starts.front(), index)
               : pick_element(draft, type, values, index);
  }

  std::vector<Ref> picked;
  std::vector<Ref> numbers(values.size());
  for (const auto& [source, own] : by_source) {
    const Ref number = draft.constant(picked.size());
    for (std::size_t at = 0; at < own.size(); ++at) {
      if (!own[at].is_none()) numbers[at] = number;
    }
    picked.push_back(pick(draft, type, own, index));
  }
  return pick_by_comparing(draft, type, picked, find_starts(picked),
                           pick(draft, Type::int32, numbers, index));
}

}  // namespace codegraph::detail
