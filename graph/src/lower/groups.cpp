#include "lower/groups.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace codegraph::detail {
namespace {

static_assert(std::has_unique_object_representations_v<Item>, "shapes are compared as bytes");

constexpr std::uint32_t absent = ~0U;

std::string_view bytes_of(const LargeArray<Item>& shape) {
  return {reinterpret_cast<const char*>(shape.data()), shape.bytes()};
}

/// Puts one thread at a time into canonical form.
class Encoder {
 public:
  Encoder(const Analysis& analysis, const Staging& staging, Threads& threads, Grouping& grouping)
      : analysis_(analysis),
        graph_(analysis.graph),
        stage_of_(staging.stage_of),
        threads_(threads),
        positions_(threads.scratch),
        argument_of_(graph_.first_element.back()) {
    for (std::size_t at = 0; at < graph_.arguments.size(); ++at) {
      std::fill_n(argument_of_.begin() + graph_.first_element[at], graph_.arguments[at].size,
                  static_cast<std::uint8_t>(at));
    }
    if (!stage_of_.empty()) number_temporaries(grouping.first_uses);
  }

  /// The row ends with the thread's number.
  void encode(std::uint32_t thread) {
    const std::span<const NodeRun> runs = threads_.nodes.of(thread);
    const std::span<const std::uint32_t> outputs = threads_.outputs.of(thread);
    const bool is_plain = analysis_.marks.empty();
    stage_ = runs.empty() || stage_of_.empty() ? absent : stage_of_[runs.front().begin];
    // Memory that is never touched costs nothing.
    items.resize((is_plain ? 1 : 3) * threads_.count_nodes(thread) + outputs.size());
    row.resize(3 * items.size() + 1);
    item_ = items.data();
    slot_ = row.data();
    stores_.clear();
    if (!stage_of_.empty()) prefetch(thread + 4);

    for (const NodeRun run : runs) {
      if (is_plain) {
        for (std::uint32_t node = run.begin; node < run.end; ++node) add(node);
      } else {
        for (std::uint32_t node = run.begin; node < run.end; ++node) add_marked(node);
      }
    }
    for (const std::uint32_t element : outputs) {
      const std::size_t argument = argument_of_[element];
      stores_.push_back(
          {graph_.outputs[argument][element - graph_.first_element[argument]], element});
    }
    if (!std::ranges::is_sorted(stores_, {}, &Pending::key))
      std::ranges::sort(stores_, {}, &Pending::key);
    for (const Pending store : stores_) add(store);
    *slot_++ = thread;
    items.resize(static_cast<std::size_t>(item_ - items.data()));
    row.resize(static_cast<std::size_t>(slot_ - row.data()));
  }

  /// Of the thread just encoded; none if there is no telling.
  std::optional<std::uint32_t> stage() const {
    return stage_ == absent ? std::nullopt : std::optional(stage_);
  }

  LargeArray<Item> items;
  LargeArray<std::uint32_t> row;

 private:
  struct Pending {
    Ref value;
    std::uint32_t element;  ///< Numbered as inputs are; absent for a temporary.

    Bits key() const { return Bits{value.word()} << 32U | element; }
  };

  void number_temporaries(LargeArray<std::uint32_t>& first_uses) {
    temporaries_ = LargeArray<std::uint32_t>(graph_.size(), absent);
    for (auto node = static_cast<std::uint32_t>(graph_.size()); node-- > 0;) {
      if (analysis_.fates[node] != Fate::kept) continue;
      for_each_kept_operand(graph_, analysis_.fates, node, [&](std::uint32_t source, std::size_t) {
        if (stage_of_[source] != stage_of_[node]) temporaries_[source] = node;
      });
    }
    for (std::uint32_t& entry : temporaries_) {
      if (entry == absent) continue;
      first_uses.push_back(entry);
      entry = static_cast<std::uint32_t>(first_uses.size() - 1);
    }
  }

  /// A chain's links lie all over the graph.
  void prefetch(std::uint32_t thread) const {
    if (thread >= threads_.size()) return;
    const std::span<const NodeRun> runs = threads_.nodes.of(thread);
    for (const NodeRun run : runs.first(std::min<std::size_t>(runs.size(), 16))) {
      for (const void* address : std::initializer_list<const void*>{
               &graph_.operands[run.begin], &graph_.operations[run.begin],
               &analysis_.marks[run.begin], &analysis_.fates[run.begin], &stage_of_[run.begin],
               &temporaries_[run.begin], &positions_[run.begin]}) {
        __builtin_prefetch(address);
      }
    }
  }

  Operand append(const Item& item) {
    *item_ = item;
    return Operand::value(static_cast<std::uint32_t>(item_++ - items.data()));
  }

  void add(std::uint32_t node) {
    const auto [a, b, c] = graph_.operands[node];
    positions_[node] = append({graph_.operations[node], 0, {use(a), use(b), use(c)}}).item();
  }

  void add_marked(std::uint32_t node) {
    const Marks marks = analysis_.marks[node];
    if (marks.has_sign) {
      const Operation operation = graph_.operations[node];
      const Type type = operation.operands();
      auto [total, term, unused] = graph_.operands[node];
      if (marks.is_total(1)) std::swap(total, term);
      const Operand term_operand = use(term);
      *slot_++ = analysis_.number_of_sign(operation.op() == Op::sub);
      const Operand product = append({{Op::mul, type}, 0, {term_operand, Operand::constant()}});
      positions_[node] = append({{Op::add, type}, 0, {use(total), product}}).item();
    } else {
      add(node);
    }
    if (stage_ != absent && temporaries_[node] != absent)
      stores_.push_back({{Ref::Kind::node, node}, absent});
  }

  void add(Pending store) {
    const Operand value = use(store.value);
    if (store.element == absent) {
      *slot_++ = temporaries_[store.value.index()];
      append({{Op::convert, graph_.operations[store.value.index()].result()},
              1,
              {value, Operand::temporary()}});
    } else {
      const Type type = graph_.arguments[argument_of_[store.element]].type;
      append({{Op::convert, type}, 1, {value, use({Ref::Kind::input, store.element})}});
    }
  }

  Operand use(Ref ref) {
    const std::uint32_t index = ref.index();
    if (ref.is_node()) {
      if (analysis_.fates[index] != Fate::kept) {
        *slot_++ = analysis_.hoisted.element_of[index];
        const auto type = static_cast<std::size_t>(graph_.operations[index].result());
        return Operand::element(static_cast<BufferId>(graph_.arguments.size() + type));
      }
      if (stage_ == absent || stage_of_[index] == stage_) return Operand::value(positions_[index]);
      *slot_++ = temporaries_[index];
      return Operand::temporary();
    }
    if (ref.is_none()) return {};
    if (ref.kind() == Ref::Kind::constant) {
      *slot_++ = analysis_.constant_numbers[index];
      return Operand::constant();
    }
    *slot_++ = index - graph_.first_element[argument_of_[index]];
    return Operand::element(static_cast<BufferId>(argument_of_[index]));
  }

  const Analysis& analysis_;
  const GraphData& graph_;
  const LargeArray<std::uint32_t>& stage_of_;
  const Threads& threads_;
  LargeArray<std::uint32_t>& positions_;   ///< Of each node within its thread.
  LargeArray<std::uint32_t> temporaries_;  ///< The number of each node that a later stage uses.
  LargeArray<std::uint8_t> argument_of_;   ///< Pooling has left few enough.
  std::vector<Pending> stores_;
  std::uint32_t stage_ = absent;
  Item* item_ = nullptr;
  std::uint32_t* slot_ = nullptr;
};

}  // namespace

const Shape* Shapes::intern(LargeArray<Item>& items) {
  if (last_ != nullptr && bytes_of(items) == bytes_of(last_->listing.items)) return last_;
  if (const auto found = by_bytes_.find(bytes_of(items)); found != by_bytes_.end()) {
    return last_ = found->second;
  }
  last_ = &shapes_.emplace_back(std::exchange(items, {}));
  by_bytes_.emplace(bytes_of(last_->listing.items), last_);
  return last_;
}

Grouping group_threads(const Analysis& analysis, const Staging& staging, Threads threads) {
  Grouping grouping{.stages = staging.stages};
  Encoder encoder(analysis, staging, threads, grouping);
  std::map<std::pair<std::uint32_t, const Shape*>, Group*> groups;
  Group* group = nullptr;
  for (std::uint32_t thread = 0; thread < threads.size(); ++thread) {
    encoder.encode(thread);
    const Shape* shape = grouping.shapes.intern(encoder.items);
    const std::uint32_t stage = encoder.stage().value_or(staging.stages - 1);
    if (group == nullptr || group->shape != shape || group->stage != stage) {
      Group*& known = groups[{stage, shape}];
      if (known == nullptr) known = &grouping.groups.emplace_back(Group{shape, stage});
      group = known;
    }
    if (group->rows.empty() && encoder.row.size() > 100'000) {
      std::swap(group->rows, encoder.row);
    } else {
      group->rows.append(encoder.row);
    }
  }
  return grouping;
}

}  // namespace codegraph::detail
