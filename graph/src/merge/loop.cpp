// A loop for segments that follow one another on a path. It counts the guards that an instance goes
// on past, and that count says which exit it took, and so whether any path has taken it before.
#include <algorithm>

#include "merge/front.hpp"

namespace codegraph::detail {
namespace {

class LoopWriter {
 public:
  LoopWriter(Front& front, const Cycle& cycle)
      : front_(front),
        draft_(front.draft),
        decisions_(front.decisions),
        cycle_(cycle),
        values_(cycle.size()) {
    arrivals_ = front.take(
        [&](const Arrival& one) { return !front.outline.follow(cycle, one.segment).empty(); });
    for (const Arrival& arrival : arrivals_)
      runs_.push_back(front.outline.follow(cycle, arrival.segment));
    longest_ = &*std::ranges::max_element(runs_, {}, &Run::size);
  }

  void write() {
    const Ref limit = choose(
        Type::int32, [&](const Run& run) { return decisions_.leaf(draft_.constant(run.size())); });
    region_ = draft_.open(Op::loop, front_.is_at(arrivals_));
    for (const Run& run : runs_) {
      for (std::size_t at = 0; at < run.size(); ++at) {
        front_.set_trip(run[at], {region_, static_cast<std::uint32_t>(at / cycle_.size())},
                        run.front());
      }
    }

    const Ref counter = draft_.add_variable(region_, Type::int32, draft_.constant(0));
    trip_ = decisions_.add_selector(counter, Type::int32, longest_->size());
    Ref passed = counter;
    Ref goes_on = draft_.truth(true);
    const auto has_more = [&] {
      return draft_.both(goes_on, draft_.add({Op::lt, Type::int32}, {passed, limit}));
    };
    for (std::size_t block = 0; block < cycle_.size(); ++block) {
      const Ref decider = write_block(block, has_more);
      const bool outcome = cycle_[block].second != 0;
      goes_on = draft_.both(
          goes_on, outcome ? decider : draft_.add({Op::bit_not, Type::boolean}, {decider}));
      passed =
          draft_.add({Op::add, Type::int32},
                     {passed, draft_.add({Op::convert, Type::boolean, Type::int32}, {goes_on})});
    }
    draft_.set_next(counter, passed);
    for (const auto& [key, variable] : variables_) {
      if (key.second.size() == 1)
        draft_.set_next(variable, values_[key.first.block][key.first.offset]);
    }
    draft_.close(has_more());

    for (const Run& run : runs_) {
      for (std::size_t at = 0; at < run.size(); ++at) {
        std::uint32_t node = front_.segment(run[at]).begin;
        for (const Ref value : values_[at % cycle_.size()]) front_.set_value(node++, value);
      }
    }
    write_exits(draft_.add({Op::confine, Type::int32}, {draft_.result_of(counter), limit}));
  }

 private:
  using Run = std::vector<SegmentId>;

  /// An operation of a trip.
  struct Place {
    std::size_t block;
    std::uint32_t offset;

    friend auto operator<=>(const Place&, const Place&) = default;
  };

  /// Where an operand comes from: the loop, so many trips before.
  struct Source {
    Place place;
    std::uint32_t delay;

    friend bool operator==(const Source&, const Source&) = default;
  };

  /// One operand of a trip, as each of the segments that stand for that trip has it.
  using Column = std::function<Ref(const Segment&)>;

  template <class DiagramOf>
  Ref choose(Type type, DiagramOf diagram_of) {
    std::vector<Decisions::Entry> entries;
    entries.reserve(runs_.size());
    for (std::size_t at = 0; at < runs_.size(); ++at)
      entries.push_back({arrivals_[at].where, diagram_of(runs_[at])});
    return decisions_.choose(type, entries);
  }

  /// Returns the value that its guard is on.
  Ref write_block(std::size_t block, const std::function<Ref()>& is_reached) {
    const GraphData& nodes = front_.tree.nodes();
    const Segment& model = front_.segment((*longest_)[block]);
    values_[block].resize(model.end - model.begin);
    const auto operand = [&](std::uint32_t node, int position) {
      return read(nodes.operations[node].operand(position), block, [&](const Segment& segment) {
        return nodes.operands[segment.begin + (node - model.begin)][position];
      });
    };
    const auto define = [&](std::uint32_t node, Ref value) {
      values_[block][node - model.begin] = value;
    };
    front_.copy(model.begin, model.end, operand, define, is_reached);
    return read(Type::boolean, block, &Segment::decider);
  }

  std::optional<Source> source_of(const Run& run, std::size_t at, const Column& column) const {
    const Ref ref = column(front_.segment(run[at]));
    if (!ref.is_node() || ref.index() < front_.segment(run.front()).begin) return std::nullopt;
    const SegmentId owner = front_.outline.segment_of(ref);
    const auto position =
        static_cast<std::size_t>(std::ranges::lower_bound(run, owner) - run.begin());
    return Source{{position % cycle_.size(), ref.index() - front_.segment(owner).begin},
                  static_cast<std::uint32_t>(at / cycle_.size() - position / cycle_.size())};
  }

  Ref from_outside(const Run& run, std::size_t at, const Column& column) {
    return front_.value_of(column(front_.segment(run[at])), run.front());
  }

  /// The source of a column, if every trip has the same one, but for those that it would put before
  /// the first trip, whose operands come from outside.
  std::optional<Source> find_steady_source(std::size_t block, const Column& column) const {
    const std::size_t last = block + (longest_->size() - 1 - block) / cycle_.size() * cycle_.size();
    const std::optional<Source> source = source_of(*longest_, last, column);
    if (!source || source->delay > longest_delay) return std::nullopt;
    for (const Run& run : runs_) {
      for (std::size_t at = block, trip = 0; at < run.size(); at += cycle_.size(), ++trip) {
        if (source_of(run, at, column) != (trip < source->delay ? std::nullopt : source))
          return std::nullopt;
      }
    }
    return source;
  }

  Ref read(Type type, std::size_t block, const Column& column) {
    if (const std::optional<Source> source = find_steady_source(block, column)) {
      std::vector<Ref> initials;
      for (std::size_t trip = source->delay; trip-- > 0;) {
        const std::size_t at = block + trip * cycle_.size();
        initials.push_back(draft_.before(region_, [&] {
          return choose(type, [&](const Run& run) {
            return at < run.size() ? decisions_.leaf(from_outside(run, at, column)) : any_value;
          });
        }));
      }
      return delay(type, source->place, initials);
    }
    return choose(type, [&](const Run& run) {
      std::vector<DiagramId> options(decisions_.width(trip_), any_value);
      for (std::size_t at = block; at < run.size(); at += cycle_.size()) {
        options[at - block] = decisions_.leaf(read_once(type, run, at, column));
      }
      return decisions_.choice(trip_, std::move(options));
    });
  }

  Ref read_once(Type type, const Run& run, std::size_t at, const Column& column) {
    const std::optional<Source> source = source_of(run, at, column);
    if (!source) return from_outside(run, at, column);
    if (source->delay <= longest_delay)
      return delay(type, source->place, std::vector(source->delay, draft_.constant(0)));
    front_.outline.keep_out_of_loops(front_.outline.segment_of(column(front_.segment(run[at]))));
    front_.is_spoiled = true;
    return draft_.constant(0);
  }

  /// What an operation gave as many trips ago as there are `initials`, which stand for the trips
  /// before the first, the latest first.
  Ref delay(Type type, Place place, std::span<const Ref> initials) {
    Ref value = values_[place.block].empty() ? Ref() : values_[place.block][place.offset];
    std::vector<std::uint32_t> words;
    for (const Ref initial : initials) {
      words.push_back(initial.word());
      const auto [found, is_new] = variables_.try_emplace({place, words});
      if (is_new) found->second = draft_.add_variable(region_, type, initial);
      if (is_new && words.size() > 1) draft_.set_next(found->second, value);
      value = found->second;
    }
    return value;
  }

  /// Exit `n` leaves at the guard after segment `n`. One more goes on past the last of a run.
  void write_exits(Ref exit) {
    const SelectorId selector = decisions_.add_selector(exit, Type::int32, longest_->size() + 1);
    const auto parent_of = [](const Run& run, std::size_t number) {
      return run[std::min(number, run.size() - 1)];
    };
    const auto child_of = [&](const Run& run, std::size_t number) {
      const Bits goes_on = cycle_[std::min(number, run.size() - 1) % cycle_.size()].second;
      return front_.outline.child(parent_of(run, number),
                                  number == run.size() ? goes_on : goes_on ^ 1U);
    };

    std::vector<Decisions::Entry> is_seen;
    std::vector<Decisions::Entry> sites;
    for (std::size_t at = 0; at < runs_.size(); ++at) {
      std::vector<DiagramId> seen(decisions_.width(selector), any_value);
      std::vector<DiagramId> site = seen;
      for (std::size_t number = 0; number <= runs_[at].size(); ++number) {
        const bool has_child = child_of(runs_[at], number).has_value();
        seen[number] = decisions_.leaf(draft_.truth(has_child));
        if (!has_child)
          site[number] =
              decisions_.leaf(draft_.constant(front_.segment(parent_of(runs_[at], number)).site));
      }
      is_seen.push_back({arrivals_[at].where, decisions_.choice(selector, std::move(seen))});
      const DiagramId blame = decisions_.choice(selector, std::move(site));
      if (blame != any_value) sites.push_back({arrivals_[at].where, blame});
    }
    front_.guard(std::move(is_seen), sites);

    for (std::size_t at = 0; at < runs_.size(); ++at) {
      for (std::size_t number = 0; number <= runs_[at].size(); ++number) {
        if (const std::optional<SegmentId> child = child_of(runs_[at], number)) {
          front_.arrive({*child, decisions_.divide(arrivals_[at].where, selector, number)},
                        parent_of(runs_[at], number));
        }
      }
    }
  }

  Front& front_;
  Draft& draft_;
  Decisions& decisions_;
  const Cycle& cycle_;
  std::vector<Arrival> arrivals_;
  std::vector<Run> runs_;  ///< One for each arrival.
  const Run* longest_ = nullptr;

  RegionId region_{};
  SelectorId trip_{};                     ///< The number of the trip's first segment in its run.
  std::vector<std::vector<Ref>> values_;  ///< Of each place.
  std::map<std::pair<Place, std::vector<std::uint32_t>>, Ref>
      variables_;  ///< By their initial values.
};

}  // namespace

void write_loop(Front& front, const Cycle& cycle) { LoopWriter(front, cycle).write(); }

}  // namespace codegraph::detail
