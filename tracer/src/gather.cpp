#include "gather.hpp"

#include <optional>
#include <vector>

#include "recorder.hpp"

namespace codegraph::detail {
namespace {

Traced element_of(const Elements& elements, std::size_t at) {
  return elements.is_traced ? traced_of(elements)[at]
                            : Traced{read_element(elements.type, elements.data, at), 0};
}

/// The first of them, if they are consecutive elements of an argument as it was before the call.
std::optional<Ref> as_inputs(Recorder& recorder, const Elements& elements) {
  if (!elements.is_traced || elements.size < 2) return std::nullopt;
  const std::span<const Traced> values = traced_of(elements);
  const Ref first = Ref::from_word(values.front().ref());
  if (first.kind() != Ref::Kind::input || recorder.ref_of(values.front(), elements.type) != first)
    return std::nullopt;
  const GraphData& graph = recorder.graph();
  if (first.index() + values.size() > graph.first_element[graph.argument_of(first) + 1])
    return std::nullopt;

  const std::optional<std::size_t> argument = Run::current()->argument_holding(values);
  const bool cannot_have_changed = argument && !graph.arguments[*argument].is_written();
  for (std::size_t at = 1; at < values.size() && !cannot_have_changed; ++at) {
    if (values[at].place != values.front().place + static_cast<std::int64_t>(at))
      return std::nullopt;
  }
  return first;
}

/// Where they start in the graph's tables, if they are constants.
std::optional<Ref> as_table(Recorder& recorder, const Elements& elements) {
  // Comparing an array with what it was is far quicker than finding it among the tables.
  const std::string_view bytes(
      static_cast<const char*>(elements.data),
      elements.size * (elements.is_traced ? sizeof(Traced) : size_of(elements.type)));
  Recorder::KnownTable& known = recorder.known_table(elements);
  if (known.bytes == bytes) return known.first;

  std::vector<Bits> entries;
  entries.reserve(elements.size);
  for (std::size_t at = 0; at < elements.size; ++at) {
    const Traced value = element_of(elements, at);
    if (value.place != 0) return std::nullopt;
    entries.push_back(value.bits);
  }
  known = {std::string(bytes),
           recorder.constant(recorder.graph().tables.add(elements.type, entries))};
  return known.first;
}

/// Computed values are in no array, so each bit of the index chooses among pairs of them.
Traced choose_among(const Elements& elements, Traced index) {
  std::vector<Traced> left(traced_of(elements).begin(), traced_of(elements).end());
  for (Bits bit = 1; left.size() > 1; bit *= 2) {
    const Traced is_odd =
        apply({Op::ne, Type::int32}, apply({Op::bit_and, Type::int32}, index, {bit, 0}), {});
    for (std::size_t at = 0; at < left.size(); at += 2) {
      left[at / 2] = at + 1 < left.size()
                         ? apply({Op::select, elements.type}, is_odd, left[at + 1], left[at])
                         : left[at];
    }
    left.resize((left.size() + 1) / 2);
  }
  return left.front();
}

}  // namespace

Traced gather_now(const Elements& elements, Position position) {
  const auto [type, wanted] = position;
  const bool is_inside = wanted.bits < elements.size;
  if (elements.size == 0) return {0, badly_indexed};
  if (wanted.trace() == no_trace) {
    if (wanted.ref() != 0) return {0, wanted.place};
    return is_inside ? element_of(elements, wanted.bits) : Traced{0, badly_indexed};
  }
  if (elements.size >= Ref::limit) GraphData::refuse_more("elements to gather from");

  const Traced holds = apply({Op::lt, type}, wanted, {elements.size, 0});
  const Traced index = apply({Op::convert, type, Type::int32}, wanted);
  Traced value{is_inside ? element_of(elements, wanted.bits).bits : 0, 0};
  Recorder* recorder = Run::recorder();
  if (recorder == nullptr) return value;

  const std::optional<Ref> input = as_inputs(*recorder, elements);
  if (const std::optional<Ref> first = input ? input : as_table(*recorder, elements)) {
    value.place = recorder->record({input ? Op::gather : Op::look_up, elements.type}, *first,
                                   recorder->ref_of(index, Type::int32),
                                   recorder->constant(elements.size - 1));
  } else {
    value = choose_among(elements, index);
  }
  return require(elements.type, value, holds);
}

Traced read_open(std::size_t argument, Traced index) {
  const Run* run = Run::current();
  if (run == nullptr || argument >= run->values().size() || run->array(argument).open == nullptr)
    throw Error("an array that a skeleton gave its function is used outside that function");
  const Traced last = run->values()[argument + 1].front();
  const bool is_empty = from_bits<std::int32_t>(last.bits) < 0;
  const Bits bits = is_empty ? 0 : (*run->array(argument).open)(std::min(index.bits, last.bits));
  Recorder* recorder = Run::recorder();
  if (recorder == nullptr) return {bits, index.place};
  return {bits, recorder->record({Op::gather, run->argument(argument).type},
                                 recorder->graph().input(argument, 0),
                                 recorder->ref_of(index, Type::int32),
                                 recorder->ref_of(last, Type::int32))};
}

Traced require(Type type, Traced value, Traced holds) {
  if (value.trace() != no_trace || holds.trace() != no_trace)
    return apply({Op::require, type}, value, holds);
  return {value.bits, value.place | holds.place | (holds.bits != 0 ? 0 : badly_indexed)};
}

}  // namespace codegraph::detail
