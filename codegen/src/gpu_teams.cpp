// The frames in which several GPU threads share the trips of a loop.
#include <algorithm>

#include "gpu_frame.hpp"

namespace codegraph::detail {
namespace {

/// Lanes that each total some of a loop's trips.
class TotallingFrame : public GpuFrame {
 protected:
  using GpuFrame::GpuFrame;

  std::string array_for(const Carried& carried) const {
    return fmt::format("totals{}_{}", place().part, index_of(carried.variable));
  }

  void declare_arrays(const Loop& loop, int length) {
    for (const Carried& carried : loop.carried) {
      out().line("{} {} {}[{}];", words().shared,
                 value_type(kernel().values[carried.variable].type), array_for(carried), length);
    }
  }

  void start_totals(const Loop& loop, std::span<const Combiner> combiners) {
    for (std::size_t at = 0; at < combiners.size(); ++at) {
      define(loop.carried[at].variable,
             literal(words(), combiners[at].type(), combiners[at].identity()), "");
    }
  }

  /// Of the lanes that are multiples of `apart` from one another, within `span`.
  void combine_in_warp(const Loop& loop, std::span<const Combiner> combiners, int apart, int span) {
    out().line("#pragma unroll");
    out().open("for (int apart = {}; apart < {}; apart *= 2)", apart, span);
    take_in(loop, combiners, [&](const Carried& carried) {
      return fmt::format(fmt::runtime(words().from_partner), read(carried.variable).text, "apart");
    });
    out().close();
  }

  void take_in_initial_values(const Loop& loop, std::span<const Combiner> combiners) {
    for (std::size_t at = 0; at < combiners.size(); ++at) {
      const Expression total = read(loop.carried[at].variable);
      out().line("{} = {};", total.text,
                 combined(combiners[at], read(loop.carried[at].initial), total));
    }
  }

  template <class Other>
  void take_in(const Loop& loop, std::span<const Combiner> combiners, Other other) {
    for (std::size_t at = 0; at < combiners.size(); ++at) {
      const Expression total = read(loop.carried[at].variable);
      const std::string name = fmt::format("other{}", at);
      out().line("const {} {} = {};", value_type(combiners[at].type()), name,
                 other(loop.carried[at]));
      out().line("{} = {};", total.text, combined(combiners[at], total, {name}));
    }
  }

  std::string combined(const Combiner& combiner, const Expression& total,
                       const Expression& term) const {
    if (!combiner.chooses()) return spell(combiner.operation, {total, term}, false).text;
    const Expression takes_term =
        spell(combiner.operation,
              {combiner.total_first ? total : term, combiner.total_first ? term : total}, false);
    return spell({Op::select, combiner.type()}, {takes_term, term, total}, false).text;
  }
};

/// A block is one row of the kernel's threads, and works out once what they all need.
class BlockFrame : public TotallingFrame {
 public:
  BlockFrame(const Context& context, const Launch& launch, const Kernel& kernel,
             std::vector<const Loop*> loops, GpuPlace place, Writer& out)
      : TotallingFrame(context, launch, kernel, order_axes(context, kernel, 1), std::move(place),
                       out),
        loops_(std::move(loops)) {}

  std::string remark() const override { return "a block shares each inner loop"; }
  int blocks_at_once() const override { return std::max(512 / place().block, 1); }

  void declare_shared_arrays() override {
    for (const Loop* loop : loops_) declare_arrays(*loop, warps());
  }

  void print_threads() override {
    out().line("const int lane = {};", words().lane_number);
    for (const CounterId axis : kernel().axes) {
      out().line("const {} {} = {};", context().counter_type, Context::counter(axis),
                 axis == kernel().axes.back() ? "lane" : place().block_number);
    }
    print_body();
  }

 private:
  int warps() const { return place().block / warp; }

  void print_loop(const Loop& loop) override {
    if (std::ranges::count(loops_, &loop) == 0) {
      GpuFrame::print_loop(loop);
      held_.clear();
      return;
    }
    const std::vector<Combiner> combiners =
        find_accumulation(kernel(), loop).value_or(Accumulation()).combiners;
    start_totals(loop, combiners);
    run_own_trip(loop);
    combine_in_warp(loop, combiners, 1, warp);

    const auto for_each_total = [&](std::string_view line) {
      for (const Carried& carried : loop.carried)
        out().line("{}", fmt::format(fmt::runtime(line), read(carried.variable).text,
                                     array_for(carried), warps()));
    };
    out().line("{}", words().barrier);
    for_each_total("if (lane % 32 == 0) {1}[lane / 32] = {0};");
    out().line("{}", words().barrier);
    for_each_total("{0} = {1}[lane % {2}];");
    combine_in_warp(loop, combiners, 1, warps());
    for_each_total("{0} = " + fmt::format(fmt::runtime(words().from_lane), "{0}", 0) + ";");
    take_in_initial_values(loop, combiners);
  }

  void run_own_trip(const Loop& loop) {
    const bool is_for_all = kernel().extent(loop.counter) == place().block;
    if (!is_for_all) out().open("if (lane < {})", trips_of(loop));
    out().line("const {} {} = lane;", context().counter_type, Context::counter(loop.counter));
    print(loop.body);
    advance(loop);
    if (!is_for_all) {
      out().close();
      return;
    }
    for (const Statement& statement : loop.body) {
      const auto* load = statement.as<Load>();
      if (load == nullptr) continue;
      Access own = load->from;
      own.index.add({.terms = {{loop.counter, -1}, {kernel().axes.back(), 1}}},
                    own.index.stride(loop.counter));
      own.index.normalize();
      held_[own] = read(load->result).text;
    }
  }

  std::string load(const Load& load) override {
    const auto found = held_.find(load.from);
    return found != held_.end() ? found->second : GpuFrame::load(load);
  }

  std::vector<const Loop*> loops_;
  std::map<Access, std::string> held_;  ///< What a lane's own trip has loaded, by the lane's axis.
};

class TeamFrame : public TotallingFrame {
 public:
  TeamFrame(const Context& context, const Launch& launch, const Kernel& kernel, Team team,
            GpuPlace place, Writer& out)
      : TotallingFrame(context, launch, kernel, order_axes(context, kernel, 1), std::move(place),
                       out),
        team_(std::move(team)) {}

  int tile() const override { return place().block / team_.size; }

  std::string remark() const override {
    return fmt::format("teams of {} share each loop{}", team_.size,
                       team_.keeps_order ? ", in order" : "");
  }

  void declare_shared_arrays() override {
    if (team_.keeps_order || lanes_apart() * team_.size <= reach_of_shuffles()) return;
    for (const Loop* loop : team_.loops) declare_arrays(*loop, place().block);
  }

  /// A team past the end runs the last thread again, since all must reach every barrier.
  void print_threads() override {
    out().line("const int lane = {};", words().lane_number);
    out().line("const int member = lane {} {};", team_.is_adjacent ? '%' : '/',
               team_.is_adjacent ? team_.size : tile());
    out().line("const {} team = {} + lane {} {};", position_type(), first_of_block(tile()),
               team_.is_adjacent ? '/' : '%', team_.is_adjacent ? team_.size : tile());
    if (!schedule().axes.empty()) {
      out().line("const {0} thread = team < {1} ? team : {1} - 1;", position_type(),
                 total_threads());
    }
    print_thread("thread");
  }

 private:
  int lanes_apart() const { return team_.is_adjacent ? 1 : tile(); }
  int reach_of_shuffles() const { return words().from_partner.empty() ? 1 : warp; }

  void print_loop(const Loop& loop) override {
    if (std::ranges::count(team_.loops, &loop) == 0) {
      GpuFrame::print_loop(loop);
      return;
    }
    if (team_.keeps_order) {
      relay(loop);
    } else {
      total_apart(loop, find_accumulation(kernel(), loop).value_or(Accumulation()).combiners);
    }
    if (&loop == team_.loops.back())
      leave_if(fmt::format("member != 0 || team >= {}", total_threads()));
  }

  void total_apart(const Loop& loop, std::span<const Combiner> combiners) {
    start_totals(loop, combiners);
    introduce(loop);
    out().open("for ({0} {1} = member; {1} < {2}; {1} += {3})", context().counter_type,
               Context::counter(loop.counter), trips_of(loop), team_.size);
    print(loop.body);
    advance(loop);
    out().close();

    int apart = lanes_apart();
    const int span = apart * team_.size;
    if (apart < reach_of_shuffles() && !combiners.empty()) {
      combine_in_warp(loop, combiners, apart, std::min(span, warp));
      apart = warp;
    }
    if (apart < span && !combiners.empty()) combine_in_shared_memory(loop, combiners, apart, span);

    take_in_initial_values(loop, combiners);
  }

  /// Combines the totals of the lanes that are multiples of `apart` from one another, within
  /// `span`.
  void combine_in_shared_memory(const Loop& loop, std::span<const Combiner> combiners, int apart,
                                int span) {
    const auto put = [&] {
      for (const Carried& carried : loop.carried)
        out().line("{}[lane] = {};", array_for(carried), read(carried.variable).text);
    };
    put();
    out().line("{}", words().barrier);
    out().open("for (int apart = {}; apart >= {}; apart /= 2)", span / 2, apart);
    out().open("if (lane % {} < apart)", span);
    take_in(loop, combiners,
            [&](const Carried& carried) { return array_for(carried) + "[lane + apart]"; });
    put();
    out().close();
    out().line("{}", words().barrier);
    out().close();
    if (&loop == team_.loops.back()) return;
    for (const Carried& carried : loop.carried) {
      out().line("{} = {}[lane - member * {}];", read(carried.variable).text, array_for(carried),
                 lanes_apart());
    }
  }

  /// Each member works out the terms of a few trips. Then all take every term, in order, from the
  /// member that has it. A member with no trip left does the last one again.
  void relay(const Loop& loop) {
    const TripHalves halves = halve_trip(kernel(), loop);
    const bool is_light = cost_of(kernel(), halves.terms) <= 16;
    const int depth = is_light ? static_cast<int>(std::clamp<std::int64_t>(
                                     kernel().mean_trips(loop) / (2 * warp), 1, 8))
                               : 1;
    const std::string trips = trips_of(loop);
    const auto held = [](std::size_t at) { return fmt::format("terms{}[round]", at); };
    const auto open_rounds = [&] {
      out().line("#pragma unroll");
      out().open("for (int round = 0; round < {}; ++round)", depth);
    };

    declare_variables(loop);
    out().open("for ({} first = 0; first < {}; first += {})", context().counter_type, trips,
               depth * warp);
    for (std::size_t at = 0; at < halves.passed.size(); ++at) {
      out().line("{} terms{}[{}];", value_type(kernel().values[halves.passed[at]].type), at, depth);
    }
    open_rounds();
    out().line("const {0} {1} = min(first + round * {2} + member, ({0})({3} - 1));",
               context().counter_type, Context::counter(loop.counter), warp, trips);
    print(halves.terms);
    for (std::size_t at = 0; at < halves.passed.size(); ++at)
      out().line("{} = {};", held(at), read(halves.passed[at]).text);
    out().close();

    const auto take_terms = [&](std::string_view members) {
      out().open("for (int from = 0; from < {}; ++from)", members);
      for (std::size_t at = 0; at < halves.passed.size(); ++at) {
        define(halves.passed[at], fmt::format(fmt::runtime(words().from_lane), held(at), "from"));
      }
      print(halves.chain);
      advance(loop);
      out().close();
    };
    open_rounds();
    out().line("const {} left = {} - first - round * {};", context().counter_type, trips, warp);
    out().open("if (left >= {})", warp);
    out().line("#pragma unroll");
    take_terms(fmt::to_string(warp));
    out().otherwise();
    take_terms("left");
    out().close();
    out().close();
    out().close();
  }

  Team team_;
};

}  // namespace

std::unique_ptr<GpuFrame> make_block_frame(const Context& context, const Launch& launch,
                                           const Kernel& kernel, std::vector<const Loop*> loops,
                                           const GpuPlace& place, Writer& out) {
  return std::make_unique<BlockFrame>(context, launch, kernel, std::move(loops), place, out);
}

std::unique_ptr<GpuFrame> make_team_frame(const Context& context, const Launch& launch,
                                          const Kernel& kernel, Team team, const GpuPlace& place,
                                          Writer& out) {
  return std::make_unique<TeamFrame>(context, launch, kernel, std::move(team), place, out);
}

}  // namespace codegraph::detail
