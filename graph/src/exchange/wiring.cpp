#include "exchange/wiring.hpp"

#include <fmt/format.h>

#include <numeric>
#include <ranges>
#include <tuple>

namespace codegraph::detail {
namespace {

constexpr std::uint32_t vacant = ~0U;

std::vector<std::uint32_t> numbers_below(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Nodes with equal keys keep their order.
template <class KeyOf>
void sort_by(std::span<std::uint32_t> nodes, KeyOf key_of) {
  if (std::ranges::is_sorted(nodes, {}, key_of)) return;
  std::vector<std::tuple<Bits, std::size_t, std::uint32_t>> ranked;
  ranked.reserve(nodes.size());
  for (const std::uint32_t node : nodes) ranked.emplace_back(key_of(node), ranked.size(), node);
  std::ranges::sort(ranked);
  std::ranges::copy(std::views::elements<2>(ranked), nodes.begin());
}

}  // namespace

Wiring::Wiring(const Diagram& diagram)
    : diagram_(diagram),
      nodes_(diagram.nodes.size()),
      starts_(diagram.nodes.size() + 1),
      operands_(diagram.edges.size()) {
  for (const Diagram::Edge& edge : diagram.edges) {
    ++starts_[edge.to];
    ++nodes_[edge.from].users;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::uint32_t> edges(diagram.edges.size());
  for (auto edge = static_cast<std::uint32_t>(edges.size()); edge-- > 0;) {
    const std::uint32_t slot = --starts_[diagram.edges[edge].to];
    edges[slot] = edge;
    operands_[slot] = diagram.edges[edge].from;
  }
  sorted_ = depth_first(numbers_below(nodes_.size()));

  operands_ = std::move(edges);
  for (const std::uint32_t node : sorted_) {
    const std::optional<Action> action = nodes_[node].action = read_action(node, operands(node));
    if (!action) continue;
    check_count(node, *action, operands(node).size());
    place_operands(node, *action);
    for (const std::uint32_t operand : operands(node))
      nodes_[node].height = std::max(nodes_[node].height, nodes_[operand].height + 1);
  }
}

std::optional<Action> Wiring::read_action(std::uint32_t node,
                                          std::span<const std::uint32_t> edges) const {
  const auto find = [&](std::string_view word) {
    const std::optional<Action> action = find_action(word, edges.size());
    if (!action) diagram_.refuse(node, "has the unknown operation " + quote(word));
    return action;
  };
  const bool is_constant = !diagram_.get(node, Key::constant).empty();
  if (is_constant && !edges.empty()) diagram_.refuse(node, "is a constant, but has operands");
  const std::string_view own = diagram_.get(node, Key::op);
  const bool names_a_source = is_constant ? spells(own, "const") || spells(own, "constant")
                                          : spells(own, "input") && edges.empty();
  if (!own.empty() && !names_a_source) return find(own);

  std::optional<Action> action;
  std::string_view first;
  for (const std::uint32_t edge : edges) {
    const Attributes& attributes = diagram_.edges[edge].attributes;
    std::string_view word = diagram_.text(attributes[Key::method]);
    if (word.empty()) word = diagram_.text(attributes[Key::label]);
    if (word.empty()) word = diagram_.text(attributes[Key::op]);
    if (word.empty() || word == first) continue;
    if (action && action != find(word)) {
      diagram_.refuse(node, fmt::format("has edges that disagree on its operation: {} and {}",
                                        quote(first), quote(word)));
    }
    action = find(first = word);
  }
  if (!action && !edges.empty())
    diagram_.refuse(node,
                    "has no operation: give it an op, or its incoming edges a label. Its own label "
                    "is only for show");
  return action;
}

void Wiring::check_count(std::uint32_t node, Action action, std::size_t count) const {
  const OpInfo& op = info(action.op);
  const auto arity = static_cast<std::size_t>(op.arity);
  if (count == arity || (count > arity && action.folds())) return;
  diagram_.refuse(
      node,
      fmt::format("has {}: {} takes {}, and it has {}{}",
                  count < arity ? "a missing operand" : "too many operands", op.name, arity, count,
                  count == 1 && arity == 2
                      ? ". To use a value twice, give two edges, in a graph that keeps both"
                      : ""));
}

void Wiring::place_operands(std::uint32_t node, Action action) {
  const std::span<std::uint32_t> places = slots(node);
  std::vector<std::uint32_t> placed(places.size(), vacant);
  std::vector<std::uint32_t> rest;
  for (const std::uint32_t number : places) {
    const Diagram::Edge& edge = diagram_.edges[number];
    const std::string_view text = diagram_.text(edge.attributes[Key::arg]);
    if (text.empty()) {
      rest.push_back(edge.from);
      continue;
    }
    const Bits arg = parse_value(Type::uint32, text).value_or(vacant);
    if (arg >= placed.size() || placed[arg] != vacant) {
      refuse_line(edge.line,
                  fmt::format("an edge to node {} has arg={}, but its operands must be numbered "
                              "from 0 to {}, once each",
                              quote(diagram_.id(node)), quote(text), placed.size() - 1));
    }
    placed[arg] = edge.from;
  }
  const bool differ = std::ranges::adjacent_find(rest, std::not_equal_to()) != rest.end();
  // A sum of three rounds differently in each order.
  const bool rounds = placed.size() > 2 && (action.op == Op::add || action.op == Op::mul);
  if (differ && (!action.commutes() || rounds)) {
    diagram_.refuse(node, fmt::format("needs arg=0, arg=1{} on its edges, since the order of {}'s "
                                      "operands matters",
                                      placed.size() > 2 ? " and so on" : "", info(action.op).name));
  }
  nodes_[node].is_unordered = differ;
  for (std::uint32_t& operand : placed) {
    if (operand != vacant) continue;
    operand = rest.back();
    rest.pop_back();
  }
  if (action.is_reversed) std::ranges::reverse(placed);
  std::ranges::copy(placed, places.begin());
}

/// The operand with the longest history comes first, as a sum's total so far does.
void Wiring::settle_operands(std::span<const Source> sources) {
  std::vector<Source> forms(sources.begin(), sources.end());
  const auto rank = [&](std::uint32_t node) {
    return std::tuple(~nodes_[node].height, forms[node].array, forms[node].element, node);
  };
  for (const std::uint32_t node : sorted_) {
    const std::optional<Action>& does = action(node);
    if (!does) continue;
    if (nodes_[node].is_unordered) std::ranges::sort(slots(node), {}, rank);
    Source& form = forms[node] = {.array = static_cast<std::uint32_t>(does->op)};
    for (const std::uint32_t operand : operands(node)) {
      form.array = hash_of(Bits{form.array} << 32U | forms[operand].array * 0x9E3779B9U);
      form.element = std::min(form.element, forms[operand].element);
    }
  }
}

/// Loops are found in the order of recording. A file gives that by `step`, or else by its own order
/// if that is a possible one. Otherwise each output is worked out in turn, but one generation of
/// shared values before the next, which brings back the sweeps of a stencil.
std::vector<std::uint32_t> Wiring::schedule(std::span<const Source> sources,
                                            std::span<const std::uint32_t> outputs) {
  settle_operands(sources);
  std::vector<std::uint32_t> order = numbers_below(nodes_.size());
  std::vector<Bits> keys(nodes_.size());
  const auto sort_by_keys = [&] {
    std::erase_if(order, [&](std::uint32_t node) { return !action(node); });
    sort_by(order, [&](std::uint32_t node) { return keys[node]; });
  };
  for (const std::uint32_t node : order)
    keys[node] = diagram_.get(node, Key::step, Type::uint32).value_or(vacant);
  sort_by_keys();
  if (is_in_order(order)) return order;

  order.assign(outputs.begin(), outputs.end());
  order.insert(order.end(), sorted_.begin(), sorted_.end());
  order = depth_first(order);
  for (const std::uint32_t node : order) {
    keys[node] = 0;
    for (const std::uint32_t operand : operands(node)) {
      const bool is_shared = action(operand) && nodes_[operand].users > 1;
      keys[node] = std::max(keys[node], keys[operand] + (is_shared ? 1 : 0));
    }
  }
  sort_by_keys();
  return order;
}

bool Wiring::is_in_order(std::span<const std::uint32_t> order) const {
  std::vector<bool> is_done(nodes_.size());
  return std::ranges::all_of(order, [&](std::uint32_t node) {
    is_done[node] = true;
    return std::ranges::all_of(operands(node),
                               [&](std::uint32_t one) { return is_done[one] || !action(one); });
  });
}

/// Goes to the operand with the longest history first, which keeps few values live.
std::vector<std::uint32_t> Wiring::depth_first(std::span<const std::uint32_t> roots) const {
  enum class State : std::uint8_t { unseen, open, done };
  std::vector<State> states(nodes_.size(), State::unseen);
  std::vector<std::uint32_t> order;
  std::vector<std::uint32_t> path;
  std::vector<std::uint32_t> waiting(roots.rbegin(), roots.rend());
  while (!waiting.empty()) {
    const std::uint32_t node = waiting.back();
    if (states[node] != State::unseen) {
      waiting.pop_back();
      if (std::exchange(states[node], State::done) == State::done) continue;
      order.push_back(node);
      path.pop_back();
      continue;
    }
    states[node] = State::open;
    path.push_back(node);
    const std::size_t first = waiting.size();
    for (const std::uint32_t operand : operands(node) | std::views::reverse) {
      if (states[operand] == State::open)
        refuse_cycle({std::ranges::find(path, operand), path.end()});
      if (states[operand] == State::unseen) waiting.push_back(operand);
    }
    sort_by(std::span(waiting).subspan(first),
            [&](std::uint32_t one) { return nodes_[one].height; });
  }
  return order;
}

/// Each node of the path is an operand of the one before, and the first of the last.
void Wiring::refuse_cycle(std::span<const std::uint32_t> path) const {
  constexpr std::size_t most_listed = 8;
  const std::string first = quote(diagram_.id(path.front()));
  std::string text = first;
  for (const std::uint32_t node :
       path.subspan(1) | std::views::reverse | std::views::take(most_listed))
    text += " -> " + quote(diagram_.id(node));
  diagram_.refuse(path.front(), fmt::format("is in a cycle: {}{} -> {}", text,
                                            path.size() > most_listed + 1 ? " -> ..." : "", first));
}

}  // namespace codegraph::detail
