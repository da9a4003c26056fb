#include "survey/part_survey.hpp"

#include <algorithm>
#include <cmath>

#include "cpu_strips.hpp"

namespace codegraph::detail {
namespace {

/// A loop this short is unrolled, so that a GPU waits for the loads of many trips at once.
constexpr std::size_t most_unrolled_statements = 8;

IdVector<ValueId, bool> find_fused(const Context& context, const Kernel& kernel) {
  IdVector<ValueId, bool> is_fused(kernel.values.size(), false);
  if (context.settings.math == Math::exact) return is_fused;
  const IdVector<ValueId, int> uses = count_uses(kernel);
  IdVector<ValueId, bool> is_product(kernel.values.size(), false);
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    const Op op = compute.operation.op();
    is_product[compute.result] =
        op == Op::mul && is_real(compute.operation.operands()) && uses[compute.result] == 1;
    if (op != Op::add && op != Op::sub) return;
    const auto operands = compute.operands();
    const auto product =
        std::ranges::find_if(operands, [&](ValueId one) -> bool { return is_product[one]; });
    if (product != operands.end()) is_fused[*product] = is_fused[compute.result] = true;
  });
  return is_fused;
}

}  // namespace

PartSurvey::PartSurvey(const Context& context, const Extents& extents, const Kernel& kernel,
                       const Schedule& schedule, const Axis* along)
    : context_(context),
      extents_(extents),
      kernel_(kernel),
      schedule_(schedule),
      along_(along),
      varying_(along != nullptr ? varying_along(context, kernel, *along)
                                : IdVector<ValueId, bool>(kernel.values.size(), true)),
      is_fused_(find_fused(context, kernel)) {
  if (context.target.language != Language::cpp || along == nullptr || schedule.axes.empty()) return;
  for_each<Loop>(kernel, [&](const Loop& loop, std::int64_t) {
    const Strips strips(context, kernel, schedule, loop);
    in_strips_.insert(in_strips_.end(), strips.loaded.begin(), strips.loaded.end());
    in_strips_.insert(in_strips_.end(), strips.stored.begin(), strips.stored.end());
  });
}

std::pair<Work, double> PartSurvey::work_of(const Compute& compute) const {
  if (!is_fused_[compute.result]) return classify(compute.operation);
  return {classify({Op::fma, compute.operation.operands()}).first,
          compute.operation.op() == Op::mul ? 0 : 1};
}

void PartSurvey::count(std::span<const Statement> block, double times, double uniform_share,
                       PartDemand& part) const {
  const bool hoists = context_.target.language == Language::cpp;
  std::set<std::pair<BufferId, std::optional<ValueId>>> records;
  const auto visit = [&](const Statement& statement, double runs) {
    const double share = hoists && runs <= 1 ? 0 : uniform_share;
    if (const auto* compute = statement.as<Compute>()) {
      const auto [work, weight] = work_of(*compute);
      part.work[work] += runs * weight * (varying_[compute->result] ? 1 : share);
    } else if (const auto* load = statement.as<Load>()) {
      const auto& [buffer, index] = load->from;
      count_access(load->from, false, runs, share, part);
      // A record's other fields come with its first, and a table is laid out to be read in order.
      const bool is_random =
          is_gather(load->from, varying_) ||
          (index.indirect && along_ != nullptr && jumps(context_, load->from, *along_, varying_));
      if (is_random && context_.program.buffers[buffer].storage != Storage::table &&
          records.emplace(buffer, index.indirect).second) {
        part.gathers += runs;
        part.gathered_bytes = std::max(part.gathered_bytes, spread_of(load->from));
      }
    } else if (const auto* store = statement.as<Store>()) {
      count_access(store->to, true, runs, share, part);
    } else if (statement.as<Guard>() != nullptr) {
      part.work[Work::integer] += 2 * runs;
    }
  };
  extents_.for_each_statement(kernel_, block, visit, times);
}

void PartSurvey::count_access(const Access& access, bool is_store, double runs,
                              double uniform_share, PartDemand& part) const {
  const Buffer& buffer = context_.program.buffers[access.buffer];
  if (!buffer.has_memory() || buffer.role == Role::scalar) return;
  const double words = buffer.element_bytes() == 8 ? 2 : 1;
  if (along_ == nullptr) {
    part.work[Work::near_access] += runs;
  } else if (const ChunkPlace* place = schedule_.place_of(access);
             place != nullptr && schedule_.chunks[place->chunk].length > 1) {
    // It is moved once, however often it is read.
    const double moved = std::min(runs, static_cast<double>(schedule_.chunks[place->chunk].length));
    part.work[Work::transposed_access] += words * moved;
    part.work[Work::near_access] += words * (runs - moved);
  } else if (is_gather(access, varying_)) {
    part.work[Work::scattered_access] += runs;
  } else if (std::ranges::count(in_strips_, access) > 0) {
    // Rows that are whole pages apart fall in one set of the nearest cache, and evict one another.
    const bool collide =
        stride_along(context_, access, *along_)
            .elements.is_multiple_of(4096 / static_cast<std::int64_t>(buffer.element_bytes()));
    part.work[Work::transposed_access] += words * runs * (collide ? 4 : 1);
  } else if (jumps(context_, access, *along_, varying_)) {
    // A CPU moves each lane's by itself. A GPU takes a turn for each line that a warp touches.
    constexpr double lines_of_a_warp = 32;
    const auto stride =
        static_cast<double>(std::abs(stride_along(context_, access, *along_).elements.typical()));
    if (context_.target.language == Language::cpp) {
      part.work[Work::transposed_access] += 3 * runs;
    } else {
      constexpr double in_the_last_cache = 1 << 20;
      constexpr double words_of_a_sector = 8;
      const double share = std::min(words * stride / lines_of_a_warp, 1.0);
      part.work[Work::scattered_access] += runs * share;
      // The nearest cache serves most of a thread's loads, but none of its stores.
      part.gathers += runs * share * (is_store ? 1 : words / words_of_a_sector);
      part.gathered_bytes = std::max(part.gathered_bytes, in_the_last_cache);
    }
  } else {
    const bool is_uniform = stride_along(context_, access, *along_).elements == 0;
    part.work[Work::near_access] += runs * (is_uniform ? uniform_share : words);
  }
}

double PartSurvey::unforeseen_lines(double together) const {
  constexpr double bytes_before_foresight = 512;
  double lines = 0;
  std::set<Access> seen;
  extents_.for_each_statement(kernel_, kernel_.body, [&](const Statement& statement, double runs) {
    const auto* load = statement.as<Load>();
    const auto* store = statement.as<Store>();
    if (load == nullptr && store == nullptr) return;
    Access access = load != nullptr ? load->from : store->to;
    const Buffer& buffer = context_.program.buffers[access.buffer];
    if (!buffer.has_memory() || buffer.is_shared() || access.index.indirect ||
        !stride_along(context_, access, *along_).is(1))
      return;
    const auto element = static_cast<double>(buffer.element_bytes());
    // Neighbours share their lines, and so do threads that make the same access.
    access.index.offset = access.index.offset.typical() / static_cast<std::int64_t>(line_bytes);
    double sharers = 1;
    for (const Axis& axis : schedule_.axes) {
      if (stride_along(context_, access, axis).elements == 0) sharers *= extents_.of(axis.extent);
    }
    if (seen.insert(access).second)
      lines += runs / sharers * element / line_bytes *
               std::min(bytes_before_foresight / (element * run_of(access, together)), 1.0);
  });
  return lines;
}

/// How many adjacent elements an access goes through before it jumps.
double PartSurvey::run_of(const Access& access, double together) const {
  const auto distance = [](const Amount& stride) {
    return static_cast<double>(std::abs(stride.typical()));
  };
  for (const Term& term : access.index.terms) {
    const bool is_of_a_loop =
        term.counter != kernel_.turn && std::ranges::count(kernel_.axes, term.counter) == 0;
    if (is_of_a_loop && distance(term.stride) > 2 * together && kernel_.extent(term.counter) > 8)
      return together;
  }
  double run = 1;
  for (const Axis& axis : schedule_.axes | std::views::reverse) {
    const double stride = distance(stride_along(context_, access, axis).elements);
    if (stride > 2 * run) return run;
    if (!axis.counter) return HUGE_VAL;
    run = std::max(run, stride * extents_.of(axis.extent));
  }
  return run;
}

/// Threads that run at about the same time read neighbouring entries of a table, so those say how
/// much of an array is in use at once.
double PartSurvey::spread_of(const Access& gather) const {
  constexpr std::int64_t window = 2048;
  const double whole = extents_.bytes_of(gather.buffer);
  double spread = whole;
  for_each<Load>(kernel_, [&](const Load& load, std::int64_t) {
    const Buffer& table = context_.program.buffers[load.from.buffer];
    if (load.result != gather.index.indirect || table.storage != Storage::table) return;
    const auto size = static_cast<std::int64_t>(table.size);
    std::vector<std::int32_t> entries;
    for (std::int64_t at = size / 2; at < std::min(size / 2 + window, size); ++at)
      entries.push_back(from_bits<std::int32_t>(table.entry(at)));
    if (entries.empty()) return;
    std::ranges::sort(entries);
    const double most_of_range = static_cast<double>(entries[entries.size() * 9 / 10]) -
                                 static_cast<double>(entries[entries.size() / 10]);
    const auto each = static_cast<double>(context_.program.buffers[gather.buffer].element_bytes());
    spread = std::min(whole, 1.25 * most_of_range * each);
  });
  return spread;
}

Mix PartSurvey::longest_chain(std::span<const Statement> block) const {
  Chains chains;
  return follow(block, chains, false).work;
}

/// Extends the chains through a block, and returns the longest. With `from_known_only`, none starts
/// in it.
PartSurvey::Chain PartSurvey::follow(std::span<const Statement> block, Chains& chains,
                                     bool from_known_only) const {
  constexpr double cycles_of_a_load = 4;
  Chain longest;
  for (const Statement& statement : block) {
    const Loop* loop = statement.as<Loop>();
    std::optional<Chain> chain = from_known_only ? std::nullopt : std::optional(Chain());
    for (const ValueId use : uses_of(statement)) {
      const auto found = chains.find(use);
      if (found != chains.end() && (!chain || found->second.length > chain->length))
        chain = found->second;
    }
    if (!chain) continue;
    if (const auto* compute = statement.as<Compute>()) {
      const auto [work, weight] = work_of(*compute);
      chain->work[work] += weight;
      chain->length += info(compute->operation.op()).cost;
      chains[compute->result] = *chain;
    } else if (const auto* load = statement.as<Load>()) {
      const Buffer& buffer = context_.program.buffers[load->from.buffer];
      if (!buffer.has_memory() || buffer.role == Role::scalar) continue;
      chain->work[Work::near_access] += 1;
      chain->length += cycles_of_a_load;
      chains[load->result] = *chain;
    } else if (loop != nullptr) {
      const Chain trip = follow_trip(*loop);
      const double trips = extents_.trips(kernel_, *loop);
      chain->work.add(trip.work, trips);
      chain->length += trips * trip.length;
      for (const Carried& carried : loop->carried) chains[carried.variable] = *chain;
    }
    if (chain->length > longest.length) longest = *chain;
  }
  return longest;
}

/// A CPU starts a trip before the last has ended, and waits only for what is carried. A GPU does
/// that only as far as the loop is unrolled.
PartSurvey::Chain PartSurvey::follow_trip(const Loop& loop) const {
  Chains chains;
  for (const Carried& carried : loop.carried) chains[carried.variable] = {};
  follow(loop.body, chains, true);
  Chain carried;
  for (const Carried& one : loop.carried) {
    if (const Chain& next = chains[one.next]; next.length > carried.length) carried = next;
  }
  if (context_.target.language == Language::cpp) return carried;

  chains.clear();
  const Chain whole = follow(loop.body, chains, false);
  const bool is_short = loop.is_counted() && loop.body.size() <= most_unrolled_statements;
  const double share = !is_short ? 1 : 1.0 / (loop.varying ? 4 : 16);
  Chain trip{share * whole.length + (1 - share) * carried.length};
  trip.work.add(whole.work, share);
  trip.work.add(carried.work, 1 - share);
  return trip;
}

}  // namespace codegraph::detail
