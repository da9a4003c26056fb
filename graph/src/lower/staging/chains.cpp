#include "lower/staging/chains.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

namespace codegraph::detail {
namespace {

constexpr std::size_t links_of_a_long_chain = 16;

/// A chain that spans more nodes than this is not within one trip of a loop.
constexpr std::uint32_t widest_local_chain = 1024;

/// So many different orders of terms are better as one loop than as a kernel each.
constexpr std::size_t too_many_orders = 5;

/// A node with all that only it uses.
struct Tree {
  std::uint32_t hash;
  std::uint16_t size;  ///< Counted no further than fits.
  std::uint8_t links;  ///< Of the chain that ends with it, likewise.

  // Of that chain:
  bool is_continued : 1;  ///< This is not its last link.
  bool is_seeded : 1;     ///< It starts from a constant, or from what an array held.
  bool is_scattered : 1;  ///< Other work was recorded between its links.
  bool gathers : 1;

  /// Of a last link. Two links may be a value and its one use, by chance, at the edge of a grid.
  bool ends_a_gathering_chain() const {
    return !is_continued &&
           (links >= links_of_a_long_chain || (is_scattered && (links > 2 || is_seeded)));
  }
};

struct Link {
  std::uint32_t node;
  std::uint32_t term;  ///< The hash of its tree.
  bool subtracts;
};

/// Evidence that terms of one form come in no regular order.
struct Disorder {
  std::set<std::uint32_t> orders;
  std::size_t links = 0;

  /// One chain that keeps changing counts as many.
  void add(std::uint32_t order, std::size_t changes) {
    ++links;
    for (std::uint32_t copy = 0; copy <= changes / 8 && orders.size() < too_many_orders; ++copy)
      orders.insert(order + copy);
  }

  bool prevails(std::size_t all_links) const {
    return orders.size() >= too_many_orders && 5 * links >= all_links;
  }
};

/// What is known of all the terms of one form, in chains that gather.
struct TermKind {
  std::size_t links = 0;
  std::size_t wide_links = 0;
  Disorder forms;  ///< Of the wide chains in which other forms come between.
  Disorder signs;  ///< Of those that both add and subtract.
};

std::uint32_t mix(std::uint32_t a, std::uint32_t b) {
  return hash_of(Bits{a} << 32U ^ (b * 31U + 7));
}

template <class Key>
bool is_periodic(std::span<const Link> links, Key key) {
  for (std::size_t period = 1; period <= 8 && 3 * period <= links.size(); ++period) {
    if (std::ranges::equal(links.subspan(period), links.first(links.size() - period), {}, key,
                           key)) {
      return true;
    }
  }
  return false;
}

class ChainFinder {
 public:
  ChainFinder(const GraphData& graph, const Fates& fates)
      : graph_(graph), fates_(fates), marks_(graph.size(), {}), trees_(graph.size()) {}

  LargeArray<Marks> find() && {
    find_shared();
    for (std::uint32_t node = 0; node < graph_.size(); ++node) {
      if (fates_[node] == Fate::kept) grow_tree(node);
    }
    survey();
    for (auto node = static_cast<std::uint32_t>(graph_.size()); !kinds_.empty() && node-- > 0;) {
      if (fates_[node] == Fate::kept) mark(node);
    }
    return std::move(marks_);
  }

 private:
  bool is_private(Ref ref) const { return ref.is_node() && !marks_[ref.index()].is_shared; }

  /// Whether a node is `min` or `max`, as they are traced: a choice between the two things
  /// compared.
  bool is_choice(std::uint32_t node) const {
    const auto [condition, a, b] = graph_.operands[node];
    if (graph_.operations[node].op() != Op::select || !condition.is_node()) return false;
    const auto [left, right, unused] = graph_.operands[condition.index()];
    return Operation::compares(graph_.operations[condition.index()].op()) &&
           ((left == a && right == b) || (left == b && right == a));
  }

  /// The comparison of a choice counts as part of it.
  void find_shared() {
    enum Uses : std::uint8_t { unused, used, decides };
    LargeArray<Uses> uses(graph_.size(), unused);
    for (auto node = static_cast<std::uint32_t>(graph_.size()); node-- > 0;) {
      if (fates_[node] != Fate::kept) marks_[node].is_shared = true;
      if (fates_[node] != Fate::kept || uses[node] == decides) continue;
      const Operands& operands = graph_.operands[node];
      for (std::size_t position = 0; position < 3; ++position) {
        const Ref ref = operands[position];
        const bool is_repeated =
            (position > 0 && ref == operands[0]) || (position > 1 && ref == operands[1]);
        if (!ref.is_node() || is_repeated) continue;
        if (uses[ref.index()] != unused) marks_[ref.index()].is_shared = true;
        uses[ref.index()] = used;
      }
      if (is_choice(node)) uses[operands[0].index()] = decides;
    }
  }

  /// What links of one chain have in common; none for a node that is no link.
  std::optional<Op> family_of(std::uint32_t node) const {
    const Op op = graph_.operations[node].op();
    if (op == Op::add || op == Op::sub || op == Op::fma) return Op::add;
    const bool accumulates = op == Op::mul || op == Op::fmin || op == Op::fmax ||
                             op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor ||
                             is_choice(node);
    return accumulates ? std::optional(op) : std::nullopt;
  }

  /// The first and the last position at which a link may have its total.
  std::pair<std::size_t, std::size_t> total_positions(std::uint32_t node) const {
    const Op op = graph_.operations[node].op();
    if (op == Op::select || op == Op::fma) return {op == Op::fma ? 2 : 1, 2};
    const bool is_seeded = graph_.operands[node][0].kind() == Ref::Kind::constant;
    return {0, op == Op::sub || is_seeded ? 0 : 1};
  }

  std::uint32_t hash_of_operand(Ref ref) const {
    return is_private(ref) ? trees_[ref.index()].hash : 1;
  }

  void grow_tree(std::uint32_t node) {
    const Operands& operands = graph_.operands[node];
    Tree tree{graph_.operations[node].code(), 1};
    for (std::size_t position = 0; position < 3 && !operands[position].is_none(); ++position) {
      const Tree below =
          is_private(operands[position]) ? trees_[operands[position].index()] : Tree{1};
      tree.hash = mix(tree.hash, below.hash);
      tree.size = static_cast<std::uint16_t>(std::min(tree.size + below.size, 0xFFFF));
    }
    if (const std::optional<Op> family = family_of(node)) {
      tree.links = 1;
      const auto [first, last] = total_positions(node);
      for (std::size_t position = first; position <= last; ++position) {
        const Ref ref = operands[position];
        if (!is_private(ref) || trees_[ref.index()].links < tree.links) continue;
        if (family_of(ref.index()) != family || std::ranges::count(operands, ref) > 1) continue;
        tree.links = static_cast<std::uint8_t>(std::min(trees_[ref.index()].links + 1, 0xFF));
        marks_[node].total = (position + 1) & 3U;
      }
      if (marks_[node].total != 0) {
        continue_chain(node, tree);
      } else {
        tree.is_seeded = is_seed(operands[0]);
      }
    }
    trees_[node] = tree;
  }

  bool is_seed(Ref ref) const {
    return ref.kind() == Ref::Kind::constant ||
           (ref.kind() == Ref::Kind::input &&
            graph_.arguments[graph_.argument_of(ref)].role == Role::inout);
  }

  void continue_chain(std::uint32_t node, Tree& tree) {
    const Operands& operands = graph_.operands[node];
    const Ref total = operands[marks_[node].total - 1];
    Tree& before = trees_[total.index()];
    before.is_continued = true;
    const Ref term = term_of(node);
    const std::uint32_t own_nodes = 2 + (is_private(term) ? trees_[term.index()].size : 0);
    tree.is_seeded = before.is_seeded;
    tree.is_scattered = before.is_scattered || node - total.index() > own_nodes;
    if (graph_.operations[node].op() == Op::select) {
      const std::uint32_t comparison = operands[0].index();
      marks_[comparison].total = graph_.operands[comparison][0] == total ? 1 : 2;
    }
  }

  Ref term_of(std::uint32_t node) const {
    const Marks marks = marks_[node];
    if (graph_.operations[node].op() == Op::select)
      return graph_.operands[node][marks.is_total(1) ? 2 : 1];
    return graph_.operands[node][marks.is_total(1) ? 0 : 1];
  }

  Link link_at(std::uint32_t node) const {
    return {node, hash_of_operand(term_of(node)), graph_.operations[node].op() == Op::sub};
  }

  /// Last link first.
  void list_links(std::uint32_t last, std::vector<Link>& links) const {
    links.clear();
    for (std::uint32_t node = last;; node = graph_.operands[node][marks_[node].total - 1].index()) {
      links.push_back(link_at(node));
      if (marks_[node].total == 0) return;
    }
  }

  TermKind& kind_of(std::uint32_t term) {
    if (last_kind_ == nullptr || term != last_term_) last_kind_ = &kinds_[term];
    last_term_ = term;
    return *last_kind_;
  }

  /// Following a chain misses the cache at each link, so once there have been many, a sample will
  /// do.
  void survey() {
    constexpr std::size_t many_links = 1U << 18U;
    std::size_t surveyed = 0;
    std::vector<Link> links;
    for (std::uint32_t node = 0; node < graph_.size(); ++node) {
      if (fates_[node] != Fate::kept || !trees_[node].ends_a_gathering_chain()) continue;
      if (surveyed > many_links && hash_of(node) % 16 != 0 && kinds_.contains(link_at(node).term))
        continue;
      list_links(node, links);
      survey(links);
      surveyed += links.size();
    }
  }

  void survey(std::span<const Link> links) {
    std::uint32_t order = 0;
    std::uint32_t signs = 0;
    std::size_t changes_of_term = 0;
    std::size_t changes_of_sign = 0;
    for (std::size_t at = 0; at < links.size(); ++at) {
      order = mix(order, links[at].term);
      signs = mix(signs, links[at].subtracts ? 1 : 2);
      if (at == 0) continue;
      changes_of_term += links[at].term != links[at - 1].term ? 1 : 0;
      changes_of_sign += links[at].subtracts != links[at - 1].subtracts ? 1 : 0;
    }
    // Long runs of one form roll as they are.
    const bool mixes_terms = changes_of_term > 0 && links.size() < 4 * (changes_of_term + 1) &&
                             !is_periodic(links, &Link::term);
    const bool mixes_signs = changes_of_sign > 0 && !is_periodic(links, &Link::subtracts);

    const bool is_wide = links.front().node - links.back().node > widest_local_chain;
    for (const Link& link : links) {
      TermKind& kind = kind_of(link.term);
      ++kind.links;
      if (!is_wide) continue;
      ++kind.wide_links;
      if (mixes_terms) kind.forms.add(order, changes_of_term);
      if (mixes_signs) kind.signs.add(signs, changes_of_sign);
    }
  }

  /// An element that a scatter reaches only once has a chain of one link, which is treated alike.
  bool is_lone_link(const Link& link) {
    return trees_[link.node].is_seeded && family_of(link.node) == Op::add &&
           kinds_.contains(link.term) &&
           5 * kind_of(link.term).wide_links >= kind_of(link.term).links;
  }

  /// A node's one user has been marked before it.
  void mark(std::uint32_t node) {
    Marks marks = marks_[node];
    const Tree tree = trees_[node];
    const bool is_lone = tree.links == 1 && !tree.is_continued && !marks.gathers;
    const Op op = graph_.operations[node].op();
    if (tree.gathers || tree.ends_a_gathering_chain() || (is_lone && is_lone_link(link_at(node)))) {
      if (marks.total != 0) trees_[graph_.operands[node][marks.total - 1].index()].gathers = true;
      const TermKind& kind = kind_of(link_at(node).term);
      marks.gathers = true;
      marks.sheds_term = op != Op::fma && kind.forms.prevails(kind.links);
      marks.has_sign = (op == Op::add || op == Op::sub) && kind.signs.prevails(kind.links);
      marks_[node] = marks;
    }
    if (!marks.gathers || marks.sheds_term) return;
    for (const Ref ref : graph_.operands[node]) {
      if (is_private(ref)) marks_[ref.index()].gathers = true;
    }
  }

  const GraphData& graph_;
  const Fates& fates_;
  LargeArray<Marks> marks_;
  LargeArray<Tree> trees_;
  std::unordered_map<std::uint32_t, TermKind> kinds_;
  std::uint32_t last_term_ = 0;
  TermKind* last_kind_ = nullptr;
};

}  // namespace

LargeArray<Marks> find_chains(const GraphData& graph, const Fates& fates) {
  return ChainFinder(graph, fates).find();
}

}  // namespace codegraph::detail
