#include <algorithm>
#include <numeric>

#include <codegraph/ir/accumulation.hpp>
#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/rounding.hpp>

#include "lower/tables.hpp"

namespace codegraph::detail {
namespace {

/// A rewriter whose stores and guards can be switched off.
class Slicer : public Rewriter {
 public:
  using Rewriter::Rewriter;

  bool keeps_effects = true;

 private:
  void store(Access to, ValueId value) override {
    if (keeps_effects) Rewriter::store(std::move(to), value);
  }
  void guard(ValueId condition, ValueId site) override {
    if (keeps_effects) Rewriter::guard(condition, site);
  }
};

class LoopSplitter {
 public:
  LoopSplitter(ProgramData& program, const Kernel& kernel, std::size_t statement,
               const Accumulation& accumulation, LoopSplit split)
      : kernel_(kernel),
        before_(std::span(kernel.body).first(statement)),
        after_(std::span(kernel.body).subspan(statement + 1)),
        loop_(*kernel.body[statement].as<Loop>()),
        accumulation_(accumulation),
        split_(split),
        share_trips_(quotient(kernel.extents[loop_.counter], split.pieces * split.lanes)),
        pieces_(split.pieces * smaller(share_trips_, 1)) {
    if (split.keeps_length && !share_trips_.is_fixed()) {
      share_trips_ = share_trips_.typical();
      pieces_ = quotient(kernel.extents[loop_.counter], share_trips_.fixed() * split.lanes);
    }
    shares_ = pieces_ * split.lanes;
    const Amount size = kernel.points() * shares_;
    for (const Combiner& combiner : accumulation.combiners) {
      const auto add = [&](const char* name) {
        return add_temporary(program, name, combiner.type(), size, kernel.per_instance);
      };
      totals_.push_back(add("totals"));
      if (accumulation.is_scan) starts_.push_back(add("starts"));
    }
  }

  /// A thread for each share, which either totals it or runs it from its start.
  Kernel run_shares(bool from_starts) const {
    KernelBuilder builder(kernel_);
    Slicer slicer(kernel_, builder);
    Index share;
    Index trip;
    const auto add_axis = [&](const Amount& extent, std::int64_t shares, const Amount& trips) {
      if (extent == 1) return;
      const CounterId axis = builder.add_axis(extent);
      share.terms.push_back({axis, shares});
      trip.terms.push_back({axis, trips});
    };
    if (is_thread_major()) slicer.copy_axes();
    add_axis(pieces_, split_.lanes, share_trips_ * split_.lanes);
    add_axis(split_.lanes, 1, 1);
    if (!is_thread_major()) slicer.copy_axes();
    const Index place = place_of(share, slicer);

    slicer.keeps_effects = false;
    slicer.copy(before_);
    slicer.keeps_effects = from_starts || !accumulation_.is_scan;
    std::vector<ValueId> carried;
    for (std::size_t at = 0; at < totals_.size(); ++at) {
      const Combiner& combiner = accumulation_.combiners[at];
      carried.push_back(from_starts ? builder.load(combiner.type(), {starts_[at], place})
                                    : builder.constant(combiner.type(), combiner.identity()));
    }
    run_trips(builder, slicer, trip, split_.lanes, share_trips_, carried);
    for (std::size_t at = 0; at < totals_.size() && !from_starts; ++at) {
      builder.store({totals_[at], place}, carried[at]);
    }
    return std::move(builder).finish();
  }

  /// The original threads, with the shares' totals in place of their trips.
  Kernel combine_shares() const {
    KernelBuilder builder(kernel_);
    Rewriter rewriter(kernel_, builder);
    rewriter.copy_axes();
    rewriter.copy(before_);
    std::vector<ValueId> carried = rewriter.initial_values(loop_);
    const Index place = place_of(along(builder.begin_loop(shares_, carried)), rewriter);
    for (std::size_t at = 0; at < totals_.size(); ++at) {
      const Combiner& combiner = accumulation_.combiners[at];
      if (accumulation_.is_scan) builder.store({starts_[at], place}, carried[at]);
      carried[at] = combiner.combine(builder, carried[at],
                                     builder.load(combiner.type(), {totals_[at], place}));
    }
    builder.end_loop(carried);

    const Amount shared = shares_ * share_trips_;
    run_trips(builder, rewriter, {.offset = shared}, 1, kernel_.extents[loop_.counter] - shared,
              carried);
    rewriter.bind(loop_, carried);
    rewriter.copy(after_);
    return std::move(builder).finish();
  }

 private:
  /// Whether a thread's shares are neighbours, or the same share of neighbouring threads.
  bool is_thread_major() const { return split_.lanes > 1 || kernel_.threads() < 32; }

  Index place_of(const Index& share, Rewriter& rewriter) const {
    Index place;
    place.add(rewriter.translate(kernel_.thread_number()), is_thread_major() ? shares_ : 1);
    place.add(share, is_thread_major() ? 1 : kernel_.points());
    return place;
  }

  void run_trips(KernelBuilder& builder, Rewriter& rewriter, Index first, std::int64_t step,
                 const Amount& trips, std::span<ValueId> carried) const {
    if (trips == 0) return;
    if (trips != 1) first.terms.push_back({builder.begin_loop(trips, carried), step});
    rewriter.bind(loop_.counter, std::move(first));
    rewriter.copy_trip(loop_, carried);
    if (trips != 1) builder.end_loop(carried);
  }

  const Kernel& kernel_;
  std::span<const Statement> before_;
  std::span<const Statement> after_;
  const Loop& loop_;
  const Accumulation& accumulation_;
  LoopSplit split_;
  Amount share_trips_;
  Amount pieces_;
  Amount shares_;
  std::vector<BufferId> totals_;
  std::vector<BufferId> starts_;
};

class VaryingLoopSplitter {
 public:
  VaryingLoopSplitter(ProgramData& program, const Kernel& kernel, std::size_t statement,
                      const Accumulation& accumulation, std::int64_t longest)
      : kernel_(kernel),
        statement_(statement),
        loop_(*kernel.body[statement].as<Loop>()),
        combiners_(accumulation.combiners),
        tables_(program) {
    const auto lengths = std::ranges::find_if(kernel.body, [&](const Statement& one) {
      return one.as<Load>() != nullptr && loop_.varying &&
             one.as<Load>()->result == loop_.varying->count;
    });
    const auto& [table, index] = lengths->as<Load>()->from;
    for (std::uint32_t thread = 0; thread < kernel.threads(); ++thread) {
      const auto trips =
          static_cast<std::uint32_t>(program.buffers[table].entry(index.offset.fixed() + thread));
      const auto shares = static_cast<std::uint32_t>(pieces_in<std::int64_t>(trips, longest));
      first_shares_.push_back(static_cast<std::uint32_t>(threads_.size()));
      shares_.push_back(shares);
      for (std::uint64_t share = 0; share < shares; ++share) {
        threads_.push_back(thread);
        first_trips_.push_back(static_cast<std::uint32_t>(trips * share / shares));
        trips_.push_back(static_cast<std::uint32_t>(trips * (share + 1) / shares) -
                         first_trips_.back());
      }
    }
    for (const Combiner& combiner : combiners_) {
      totals_.push_back(add_temporary(program, "totals", combiner.type(), std::ssize(threads_),
                                      kernel.per_instance));
    }
  }

  Kernel run_shares() {
    KernelBuilder builder(kernel_);
    Slicer slicer(kernel_, builder);
    const CounterId share = builder.add_axis(std::ssize(threads_));
    const VaryingTrips trips = varying(builder, trips_, share);
    slicer.bind(kernel_.axes.front(), {.indirect = look_up(builder, threads_, share)});
    const ValueId first_trip = look_up(builder, first_trips_, share);
    slicer.keeps_effects = false;
    slicer.copy(std::span(kernel_.body).first(statement_));
    slicer.keeps_effects = true;

    std::vector<ValueId> carried;
    carried.reserve(combiners_.size());
    for (const Combiner& combiner : combiners_)
      carried.push_back(builder.constant(combiner.type(), combiner.identity()));
    const CounterId trip = builder.begin_loop(std::ranges::max(trips_), carried, trips);
    slicer.bind(loop_.counter, {.terms = {{trip, 1}}, .indirect = first_trip});
    slicer.copy_trip(loop_, carried);
    builder.end_loop(carried);
    for (std::size_t at = 0; at < carried.size(); ++at)
      builder.store({totals_[at], along(share)}, carried[at]);
    return std::move(builder).finish();
  }

  Kernel combine_shares() {
    KernelBuilder builder(kernel_);
    Rewriter rewriter(kernel_, builder);
    const CounterId thread = builder.add_axis(kernel_.threads());
    const VaryingTrips shares = varying(builder, shares_, thread);
    const ValueId first_share = look_up(builder, first_shares_, thread);
    rewriter.bind(kernel_.axes.front(), along(thread));
    rewriter.copy(std::span(kernel_.body).first(statement_));

    std::vector<ValueId> carried = rewriter.initial_values(loop_);
    const Index place{
        .terms = {{builder.begin_loop(std::ranges::max(shares_), carried, shares), 1}},
        .indirect = first_share};
    for (std::size_t at = 0; at < carried.size(); ++at) {
      carried[at] = combiners_[at].combine(
          builder, carried[at], builder.load(combiners_[at].type(), {totals_[at], place}));
    }
    builder.end_loop(carried);
    rewriter.bind(loop_, carried);
    rewriter.copy(std::span(kernel_.body).subspan(statement_ + 1));
    return std::move(builder).finish();
  }

 private:
  using Entries = std::vector<std::uint32_t>;

  ValueId look_up(KernelBuilder& builder, const Entries& entries, CounterId axis) {
    return builder.load(Type::int32, tables_.add(entries, axis));
  }

  VaryingTrips varying(KernelBuilder& builder, const Entries& trips, CounterId axis) {
    const std::int64_t total = std::accumulate(trips.begin(), trips.end(), std::int64_t{0});
    return {look_up(builder, trips, axis), pieces_in(total, std::ssize(trips))};
  }

  const Kernel& kernel_;
  std::size_t statement_;
  const Loop& loop_;
  const std::vector<Combiner>& combiners_;
  Tables tables_;
  std::vector<BufferId> totals_;
  Entries first_shares_;  ///< Of each thread, and how many it has.
  Entries shares_;
  Entries threads_;  ///< Of each share, and where it begins, and its length.
  Entries first_trips_;
  Entries trips_;
};

/// A thread may update in place what it alone reads, but its pieces are no longer one thread. They
/// are safe if every store to such an argument is apart from the loads that may follow it, or is in
/// the same kernel and at the same index as all those that it meets.
void mark_shared_updates(ProgramData& program, const std::vector<Kernel>& kernels) {
  const auto mark = [&](const Kernel& writer, const Access& store, const Kernel& reader) {
    const auto [first, last] = affine_range(writer, store.index);
    for_each<Load>(reader, [&](const Load& load, std::int64_t) {
      if (load.from.buffer != store.buffer || (&reader == &writer && load.from == store)) return;
      const auto [least, greatest] = affine_range(reader, load.from.index);
      if (store.index.indirect || load.from.index.indirect ||
          !(is_at_most(last + 1, least) || is_at_most(greatest + 1, first))) {
        program.buffers[store.buffer].read_after_write = true;
      }
    });
  };
  for (auto writer = kernels.begin(); writer != kernels.end(); ++writer) {
    for_each<Store>(*writer, [&](const Store& store, std::int64_t) {
      if (program.buffers[store.to.buffer].storage != Storage::argument) return;
      for (auto reader = writer; reader != kernels.end(); ++reader)
        mark(*writer, store.to, *reader);
    });
  }
}

}  // namespace

std::vector<Kernel> split_loop(ProgramData& program, const Kernel& kernel, std::size_t statement,
                               const Accumulation& accumulation, LoopSplit split) {
  const LoopSplitter splitter(program, kernel, statement, accumulation, split);
  std::vector kernels{splitter.run_shares(false), splitter.combine_shares()};
  if (accumulation.is_scan) kernels.push_back(splitter.run_shares(true));
  mark_shared_updates(program, kernels);
  return kernels;
}

std::vector<Kernel> split_varying_loop(ProgramData& program, const Kernel& kernel,
                                       std::size_t statement, const Accumulation& accumulation,
                                       std::int64_t longest) {
  VaryingLoopSplitter splitter(program, kernel, statement, accumulation, longest);
  std::vector kernels{splitter.run_shares(), splitter.combine_shares()};
  mark_shared_updates(program, kernels);
  return kernels;
}

}  // namespace codegraph::detail
