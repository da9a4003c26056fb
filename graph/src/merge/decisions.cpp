#include "merge/decisions.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "merge/pick.hpp"

namespace codegraph::detail {
namespace {

/// Those that matter, each once, in order.
std::vector<DiagramId> distinct(std::vector<DiagramId> list) {
  std::erase(list, any_value);
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
  return list;
}

}  // namespace

Decisions::Decisions(Draft& draft) : draft_(draft) {
  cases_.add({});
  diagrams_.add({});
}

SelectorId Decisions::add_selector(Ref value, Type type, std::size_t width) {
  return selectors_.add({value, type, width});
}

CaseId Decisions::divide(CaseId whole, SelectorId selector, std::size_t value) {
  return cases_.add({whole, selector, value});
}

DiagramId Decisions::leaf(Ref value) {
  const auto [found, is_new] = leaves_.try_emplace(value.word());
  if (is_new) found->second = diagrams_.add({value});
  return found->second;
}

DiagramId Decisions::choice(SelectorId selector, std::vector<DiagramId> options) {
  draft_.spend(options.size());
  const DiagramId some = std::ranges::max(options);
  const auto agrees = [&](DiagramId option) { return option == some || option == any_value; };
  if (std::ranges::all_of(options, agrees)) return some;
  const auto [found, is_new] = choices_.try_emplace({selector, options});
  if (is_new) found->second = diagrams_.add({Ref(), selector, std::move(options)});
  return found->second;
}

/// The parts of a case have consecutive numbers, and theirs come later. So the last entries are
/// always parts that are ready to be joined.
Ref Decisions::choose(Type type, std::span<const Entry> entries) {
  draft_.spend(entries.size());
  const auto agrees = [&](const Entry& entry) { return entry.value == entries.front().value; };
  if (std::ranges::all_of(entries, agrees)) return write(type, entries.front().value);

  std::vector<Entry> heap(entries.begin(), entries.end());
  std::ranges::make_heap(heap, {}, &Entry::where);
  while (heap.size() > 1) {
    const Case last = cases_[heap.front().where];
    std::vector<DiagramId> options(width(last.selector), any_value);
    for (; !heap.empty() && cases_[heap.front().where].whole == last.whole; heap.pop_back()) {
      options[cases_[heap.front().where].value] = heap.front().value;
      std::ranges::pop_heap(heap, {}, &Entry::where);
    }
    heap.push_back({last.whole, choice(last.selector, std::move(options))});
    std::ranges::push_heap(heap, {}, &Entry::where);
  }
  return write(type, heap.front().value);
}

/// Those that can be reached through nothing else, each after its options.
std::vector<DiagramId> Decisions::find_choices_by_truth(DiagramId root) const {
  std::set<DiagramId> found;
  for (std::vector<DiagramId> pending{root}; !pending.empty();) {
    const DiagramId id = pending.back();
    pending.pop_back();
    const Diagram& diagram = diagrams_[id];
    if (diagram.options.empty() || selectors_[diagram.selector].type != Type::boolean) continue;
    if (found.insert(id).second) std::ranges::copy(diagram.options, std::back_inserter(pending));
  }
  return {found.begin(), found.end()};
}

/// A `select` for each choice, unless they are so many that a table is shorter.
Ref Decisions::write(Type type, DiagramId root) {
  const Diagram& top = diagrams_[root];
  if (top.options.empty()) return root == any_value ? draft_.constant(0) : top.value;
  const Selector& first = selectors_[top.selector];
  if (first.type != Type::boolean) return write_indexed(type, top.options, first.value);

  const std::vector<DiagramId> choices = find_choices_by_truth(root);
  std::set<SelectorId> consulted;
  std::size_t tables = 0;
  for (const DiagramId id : choices) {
    consulted.insert(diagrams_[id].selector);
    for (const DiagramId option : diagrams_[id].options) {
      tables += !diagrams_[option].options.empty() && !std::ranges::binary_search(choices, option)
                    ? 1
                    : 0;
    }
  }
  if (choices.size() + 4 * tables > 4 * consulted.size() + 16)
    return write_indexed(type, {root}, draft_.constant(0));

  std::map<DiagramId, Ref> written;
  const auto value_of = [&](DiagramId id) {
    if (!written.contains(id)) written.emplace(id, write(type, id));
    return written.at(id);
  };
  for (const DiagramId id : choices) {
    const Diagram& diagram = diagrams_[id];
    const Operands operands{selectors_[diagram.selector].value, value_of(diagram.options[1]),
                            value_of(diagram.options[0])};
    written.emplace(id, draft_.add({Op::select, type}, operands));
  }
  return written.at(root);
}

/// `list[index]`. Each selector in turn becomes one more digit of the index, until all that is left
/// in the list is leaves.
Ref Decisions::write_indexed(Type type, std::vector<DiagramId> list, Ref index) {
  constexpr std::size_t short_table = 4096;
  for (;;) {
    const std::vector<DiagramId> classes = distinct(list);

    std::optional<SelectorId> earliest;
    for (const DiagramId id : classes) {
      const Diagram& diagram = diagrams_[id];
      if (!diagram.options.empty())
        earliest = std::min(earliest.value_or(diagram.selector), diagram.selector);
    }
    if (!earliest) break;

    const Selector& selector = selectors_[*earliest];
    if (list.size() * selector.width > short_table && 2 * classes.size() <= list.size()) {
      std::vector<Bits> numbers;
      numbers.reserve(list.size());
      for (const DiagramId id : list)
        numbers.push_back(
            static_cast<Bits>(std::ranges::lower_bound(classes, id) - classes.begin()));
      index = draft_.look_up(Type::int32, numbers, index);
      list = classes;
    }
    draft_.spend(4 * list.size() * selector.width);
    std::vector<DiagramId> longer;
    for (const DiagramId id : list) {
      const Diagram& diagram = diagrams_[id];
      const bool consults = !diagram.options.empty() && diagram.selector == *earliest;
      for (std::size_t value = 0; value < selector.width; ++value)
        longer.push_back(consults ? diagram.options[value] : id);
    }
    list = std::move(longer);
    const Ref shifted =
        draft_.add({Op::mul, Type::int32}, {index, draft_.constant(selector.width)});
    const Ref digit = draft_.add({Op::convert, selector.type, Type::int32}, {selector.value});
    index = draft_.add({Op::add, Type::int32}, {shifted, digit});
  }
  std::vector<Ref> values;
  values.reserve(list.size());
  for (const DiagramId id : list) values.push_back(diagrams_[id].value);
  return pick(draft_, type, values, index);
}

}  // namespace codegraph::detail
