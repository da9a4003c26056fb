#include "lower/staging/fusion.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "lower/components.hpp"

namespace codegraph::detail {
namespace {

/// The threads of a level that may become one: trips of different loops, or parts of one trip.
constexpr std::uint32_t most_joined_from_afar = 16;
constexpr std::uint32_t most_joined_nearby = 256;

/// More far edges than this between two levels of a thread, or more values that outlive
/// `levels_of_a_trip`, are an array that one loop fills and another reads. Those do not roll.
constexpr std::uint32_t most_far_edges = 128;
constexpr std::uint32_t most_held = 64;
constexpr std::uint32_t levels_of_a_trip = 8;

constexpr std::uint32_t none = ~0U;

/// A component of one level, and then, if it is its own parent, of the open stage.
struct Thread {
  std::uint32_t parent;
  std::uint32_t node;  ///< Any of its own.
  std::uint32_t hash = 0;
  std::uint32_t forms = 0;     ///< A hash that does not change with the lengths of its loops.
  std::uint32_t last_use = 0;  ///< The last level that needs any of its values.
  std::uint32_t trial = none;  ///< Its place in `Fuser::unions_`.
  float cost = 0;
  std::uint16_t width = 1;  ///< The most threads of one level that went into it.
  std::uint16_t held = 0;
};

/// What some threads would be, were the next level to join the stage.
struct Union {
  std::uint32_t parent;
  std::uint32_t thread;
  std::uint32_t hash;
  std::uint32_t consumers = 0;
  std::uint32_t live_width = 0;  ///< Of the producers that later levels need too.
  std::uint32_t dead_width = 0;
  std::uint32_t far_edges = 0;
  std::uint32_t held = 0;
  float cost = 0;
  float longest_producer = 0;
  float longest_consumer = 0;

  void take(const Union& other) {
    hash += other.hash;
    consumers += other.consumers;
    live_width += other.live_width;
    dead_width += other.dead_width;
    far_edges += other.far_edges;
    held += other.held;
    cost += other.cost;
    longest_producer = std::max(longest_producer, other.longest_producer);
    longest_consumer = std::max(longest_consumer, other.longest_consumer);
  }

  std::uint32_t most_joined() const {
    return far_edges > 0 ? most_joined_from_afar : most_joined_nearby;
  }

  bool is_too_wide() const {
    return std::max(consumers, live_width) > most_joined() || far_edges > most_far_edges ||
           held > most_held;
  }

  /// Whether the producers are only the trips of a loop that the consumers already have.
  bool absorbs() const {
    return dead_width > most_joined_from_afar &&
           4 * longest_consumer >= static_cast<float>(dead_width);
  }

  bool is_worthwhile() const {
    return absorbs() || (dead_width <= most_joined() &&
                         cost <= longest_producer + longest_consumer + Estimate::of_launches(4));
  }
};

class Distinct {
 public:
  void add(std::uint32_t hash) {
    if (seen_.empty() || hash != last_) seen_.insert(hash);
    last_ = hash;
  }
  std::size_t count() const { return seen_.size(); }

 private:
  std::unordered_set<std::uint32_t> seen_;
  std::uint32_t last_ = 0;
};

class Fuser {
 public:
  Fuser(const GraphData& graph, const Fates& fates, const LargeArray<Marks>& marks,
        const Levels& levels)
      : graph_(graph),
        fates_(fates),
        marks_(marks),
        levels_(levels),
        thread_of_(graph.size()),
        is_held_(graph.size()) {
    find_threads();
    describe_threads();
    find_wide_classes();
  }

  /// Returns the stage of each level.
  std::vector<std::uint32_t> fuse(Estimate& estimate) {
    std::vector<std::uint32_t> stages{0};
    for (std::uint32_t level = 1; level < levels_.count; ++level) {
      const bool joins = try_to_join(level);
      if (!joins) close_stage(level, estimate);
      stages.push_back(stages.back() + (joins ? 0 : 1));
    }
    close_stage(levels_.count, estimate);
    estimate.add_classes(classes_.count());
    return stages;
  }

  /// For each node, one that stands for its thread of its stage. Any other node stands for itself.
  LargeArray<std::uint32_t> roots() && {
    for (std::uint32_t node = 0; node < graph_.size(); ++node) {
      thread_of_[node] =
          fates_[node] == Fate::kept ? threads_[root_in(threads_, thread_of_[node])].node : node;
    }
    return std::move(thread_of_);
  }

 private:
  template <class Visit>
  void for_each_node(Visit visit) const {
    for (std::uint32_t node = 0; node < graph_.size(); ++node) {
      if (fates_[node] == Fate::kept) visit(node);
    }
  }

  /// Numbers the threads level by level.
  void find_threads() {
    Components components(graph_, fates_, levels_.of_node);
    first_thread_.assign(levels_.count + 1, 0);
    LargeArray<std::uint32_t> roots;
    for_each_node([&](std::uint32_t node) {
      thread_of_[node] = components.root(node);
      if (thread_of_[node] != node) return;
      ++first_thread_[levels_.of_node[node] + 1];
      roots.push_back(node);
    });
    std::partial_sum(first_thread_.begin(), first_thread_.end(), first_thread_.begin());

    constexpr std::uint32_t is_numbered = 1U << 31U;
    std::vector<std::uint32_t> next = first_thread_;
    threads_.resize(roots.size());
    for (const std::uint32_t root : roots) {
      const std::uint32_t id = next[levels_.of_node[root]]++;
      threads_[id] = {id, root};
      thread_of_[root] = id | is_numbered;
    }
    for_each_node([&](std::uint32_t node) {
      if (thread_of_[node] < is_numbered)
        thread_of_[node] = thread_of_[thread_of_[node]] - is_numbered;
    });
    for (const std::uint32_t root : roots) thread_of_[root] -= is_numbered;
  }

  void describe_threads() {
    first_consumer_.assign(levels_.count + 1, 0);
    LargeArray<bool> is_consumer(graph_.size(), false);
    for_each_node([&](std::uint32_t node) {
      const std::uint32_t level = levels_.of_node[node];
      Bits form = graph_.operations[node].code();
      bool crosses = false;
      for_each_kept_operand(graph_, fates_, node, [&](std::uint32_t source, std::size_t position) {
        if (levels_.of_node[source] == level) {
          form += Bits{graph_.operations[source].code()} << (16 * position + 16);
        } else {
          crosses = true;
          std::uint32_t& last_use = threads_[thread_of_[source]].last_use;
          last_use = std::max(last_use, level);
        }
      });
      first_consumer_[level] += crosses ? 1 : 0;
      is_consumer[node] = crosses;
      Thread& thread = threads_[thread_of_[node]];
      thread.hash += hash_of(form);
      thread.forms |= 1U << (hash_of(graph_.operations[node].code()) % 32);
      thread.cost += static_cast<float>(info(graph_.operations[node].op()).cost);
    });
    for (const auto& outputs : graph_.outputs) {
      for (const Ref ref : outputs) {
        if (ref.is_node() && fates_[ref.index()] == Fate::kept)
          threads_[thread_of_[ref.index()]].last_use = none;
      }
    }

    std::partial_sum(first_consumer_.begin(), first_consumer_.end(), first_consumer_.begin());
    consumers_.resize(first_consumer_.back());
    for (auto node = static_cast<std::uint32_t>(graph_.size()); node-- > 0;) {
      if (is_consumer[node]) {
        consumers_[--first_consumer_[levels_.of_node[node]]] = node;
      }
    }
  }

  template <class Sets>
  static std::uint32_t root_in(Sets& sets, std::uint32_t at) {
    while (sets[at].parent != at) at = sets[at].parent = sets[sets[at].parent].parent;
    return at;
  }

  std::uint32_t union_of(std::uint32_t node, std::uint32_t level) {
    const std::uint32_t id = root_in(threads_, thread_of_[node]);
    Thread& thread = threads_[id];
    if (thread.trial != none) return root_in(unions_, thread.trial);
    thread.trial = static_cast<std::uint32_t>(unions_.size());
    Union one{.parent = thread.trial,
              .thread = id,
              .hash = thread.hash,
              .held = thread.held,
              .cost = thread.cost};
    if (levels_.of_node[node] == level) {
      one.consumers = 1;
      one.longest_consumer = thread.cost;
    } else {
      (thread.last_use > level ? one.live_width : one.dead_width) = thread.width;
      one.longest_producer = thread.cost;
    }
    unions_.push_back(one);
    return thread.trial;
  }

  /// Returns false if that rules out joining the level.
  bool add_edge(std::uint32_t source, std::uint32_t node, std::size_t position) {
    const std::uint32_t level = levels_.of_node[node];
    const std::uint32_t from = levels_.of_node[source];
    if (from < first_level_ || from == level) return true;
    // A chain that gathers from afar is a loop over an array, which it must find in memory.
    const Marks marks = marks_[node];
    const bool is_far = (levels_.edges[node].is_far >> position & 1U) != 0;
    if (!marks.is_total(position) && (marks.sheds_term || (marks.gathers && is_far))) return false;

    const std::uint32_t producer = union_of(source, level);
    const std::uint32_t consumer = union_of(node, level);
    Union& joined = unions_[std::min(producer, consumer)];
    if (producer != consumer) {
      Union& other = unions_[std::max(producer, consumer)];
      joined.take(other);
      other.parent = joined.parent;
    }
    joined.hash += 1;
    joined.far_edges += is_far ? 1 : 0;
    if (level - from > levels_of_a_trip && !is_held_[source]) {
      is_held_[source] = true;
      ++joined.held;
    }
    return !joined.is_too_wide();
  }

  bool try_to_join(std::uint32_t level) {
    unions_.resize(0);
    bool joins = true;
    for (std::uint32_t at = first_consumer_[level]; at < first_consumer_[level + 1] && joins;
         ++at) {
      for_each_kept_operand(graph_, fates_, consumers_[at],
                            [&](std::uint32_t source, std::size_t position) {
                              joins = joins && add_edge(source, consumers_[at], position);
                            });
    }
    joins = joins && are_unions_worthwhile(level);
    for (std::uint32_t at = 0; at < unions_.size(); ++at) {
      threads_[unions_[at].thread].trial = none;
      if (joins) commit(at);
    }
    return joins;
  }

  bool are_unions_worthwhile(std::uint32_t level) const {
    std::size_t roots = 0;
    for (std::uint32_t at = 0; at < unions_.size(); ++at) {
      if (unions_[at].parent != at) continue;
      if (!unions_[at].is_worthwhile()) return false;
      ++roots;
    }
    constexpr std::size_t spare_classes = 2;
    if (roots <= spare_classes) return !is_narrow_end(level);
    Distinct before;
    Distinct after;
    for (std::uint32_t at = 0; at < unions_.size(); ++at) {
      before.add(threads_[unions_[at].thread].hash);
      if (unions_[at].parent == at) after.add(unions_[at].hash);
    }
    return after.count() <= before.count() + spare_classes;
  }

  /// Whether the threads are the few at the start or the end of a wavefront. Left alone they run
  /// the code of the wide stages between; joined, each stage would need code of its own.
  bool is_narrow_end(std::uint32_t level) const {
    return std::ranges::any_of(unions_, [&](const Union& one) {
      return one.thread >= first_thread_[level] &&
             wide_classes_.contains(threads_[one.thread].forms);
    });
  }

  void find_wide_classes() {
    for (std::uint32_t level = 0; level < levels_.count; ++level) {
      std::uint32_t run = 0;
      for (std::uint32_t id = first_thread_[level] + 1; id < first_thread_[level + 1]; ++id) {
        run = threads_[id].forms == threads_[id - 1].forms ? run + 1 : 0;
        if (run == most_joined_from_afar) wide_classes_.insert(threads_[id].forms);
      }
    }
  }

  /// A union's root comes before its other members.
  void commit(std::uint32_t at) {
    const Union& joined = unions_[root_in(unions_, at)];
    Thread& root = threads_[joined.thread];
    Thread& member = threads_[unions_[at].thread];
    member.parent = joined.thread;
    root.last_use = std::max(root.last_use, member.last_use);
    root.hash = joined.hash;
    root.cost = joined.cost;
    root.held = static_cast<std::uint16_t>(joined.held);
    const std::uint32_t producers = joined.live_width + (joined.absorbs() ? 0 : joined.dead_width);
    root.width = static_cast<std::uint16_t>(std::max(joined.consumers, producers));
  }

  void close_stage(std::uint32_t next_level, Estimate& estimate) {
    double work = 0;
    float longest = 0;
    for (std::uint32_t id = first_thread_[first_level_]; id < first_thread_[next_level]; ++id) {
      if (threads_[id].parent != id) continue;
      work += threads_[id].cost;
      longest = std::max(longest, threads_[id].cost);
      classes_.add(threads_[id].hash);
    }
    estimate.add_stage(work, longest);
    first_level_ = next_level;
  }

  const GraphData& graph_;
  const Fates& fates_;
  const LargeArray<Marks>& marks_;
  const Levels& levels_;

  LargeArray<std::uint32_t> thread_of_;
  LargeArray<Thread> threads_;
  std::vector<std::uint32_t> first_thread_;  ///< Of each level.

  LargeArray<std::uint32_t> consumers_;  ///< The nodes that use earlier levels, level by level.
  std::vector<std::uint32_t> first_consumer_;

  std::uint32_t first_level_ = 0;  ///< Of the open stage.
  LargeArray<Union> unions_;
  std::vector<bool> is_held_;
  Distinct classes_;
  std::unordered_set<std::uint32_t> wide_classes_;
};

}  // namespace

Staging keep_levels(const GraphData& graph, const Fates& fates, Levels levels) {
  std::vector<double> work(levels.count);
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (fates[node] == Fate::kept)
      work[levels.of_node[node]] += info(graph.operations[node].op()).cost;
  }
  Staging staging{std::move(levels.of_node), std::max(levels.count, 1U), {}};
  for (const double one : work) staging.estimate.add_stage(one, 1);
  return staging;
}

Staging fuse_levels(const GraphData& graph, const Fates& fates, const LargeArray<Marks>& marks,
                    Levels levels) {
  Staging staging;
  Fuser fuser(graph, fates, marks, levels);
  const std::vector<std::uint32_t> stages = fuser.fuse(staging.estimate);
  staging.stages = stages.back() + 1;
  if (staging.stages == 1) return staging;
  staging.roots = std::move(fuser).roots();
  staging.stage_of = std::move(levels.of_node);
  for (std::uint32_t& level : staging.stage_of) level = stages[level];
  return staging;
}

}  // namespace codegraph::detail
