#include "skeletons/piecewise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <codegraph/guard_error.hpp>
#include <codegraph/ir/errands.hpp>

#include "plans/job.hpp"
#include "skeletons/block_totals.hpp"
#include "splits/split.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

class PiecewiseRun {
 public:
  PiecewiseRun(const Piecewise& how, Tally& tally)
      : how_(how),
        call_(how.call),
        tally_(tally),
        units_(how.call),
        origin_(how.place != nullptr ? how.place->origin : 0),
        all_units_(how.place != nullptr ? how.place->all_units : units_.count),
        combine_([this](const Totals& left, const Totals& right) { return combine(left, right); }) {
    for (const std::shared_ptr<Backend>& member : how.backend.members()) add_member(*member);
    if (members_.empty()) add_member(how.backend);
  }

  void run() {
    const Combining how = call_.form.combining;
    if (how == Combining::none || how == Combining::rows) {
      share(1, [&](Member& member, std::size_t first, std::size_t count) {
        map(member, first, first + count);
      });
      throw_faults();
      return;
    }

    constexpr std::size_t granules = 256;
    share(std::bit_ceil(units_.count / granules + 1),
          [&](Member& member, std::size_t first, std::size_t count) {
            add_totals(member, origin_ + first, origin_ + first + count);
          });
    std::vector<FoldBlock> blocks = gather_blocks();
    if (is_scan(how)) {
      scan_all(blocks);
    } else {
      write_totals(blocks);
    }
  }

 private:
  struct Member {
    Backend* backend;
    std::size_t longest;  ///< The units that it is thought to have room for.
    std::vector<FoldBlock> blocks;
    std::vector<GuardError> faults;
  };

  void add_member(Backend& backend) {
    std::size_t bytes = 1;
    for (const Passed& array : how_.arrays.all()) bytes += array.size * size_of(array.type);
    std::size_t longest = std::max<std::size_t>(units_.count, 1);
    if (Device* device = backend.as_device()) {
      const std::size_t room = device->room() / 4 * 3;  // A piece needs some of its own.
      const double share = std::min(static_cast<double>(room) / static_cast<double>(bytes), 1.0);
      longest =
          std::max<std::size_t>(static_cast<std::size_t>(share * static_cast<double>(longest)), 1);
    }
    members_.push_back({&backend, longest});
  }

  void share(std::size_t granule,
             const std::function<void(Member&, std::size_t, std::size_t)>& run_some) {
    if (call_.points() == 0) return;
    if (how_.sharer == nullptr) {
      run_some(members_.front(), 0, units_.count);
      return;
    }
    const std::vector<std::size_t> shares =
        how_.sharer->share({units_.count, granule, how_.is_divisible},
                           [&](std::size_t member, std::size_t first, std::size_t count) {
                             run_some(members_[member], first, count);
                           });
    tally_.shares = name_shares(how_.backend, shares, units_.points);
  }

  /// Returns false if there was no room, and so a shorter piece is to be tried.
  bool attempt(Member& member, std::size_t first, std::size_t count, const FoldPart& part) {
    const SkeletonPiece piece(call_, how_.arrays, first, count, part);
    try {
      how_.run(*member.backend, piece.checked());
    } catch (const Declined& declined) {
      if (!declined.is_for_room || count == 1) throw Error(declined.what());
      member.longest = count / 2;
      return false;
    }
    piece.deliver_totals();
    ++tally_.pieces;
    return true;
  }

  void map(Member& member, std::size_t first, std::size_t end) {
    while (first < end) {
      const std::size_t count = std::min(member.longest, end - first);
      try {
        if (!attempt(member, first, count, {.initial = call_.call.initial})) continue;
      } catch (const GuardError& error) {
        if (call_.combines()) throw;
        member.faults.push_back(error);
      }
      first += count;
    }
  }

  /// As in a whole call, every other point of a map is complete by then.
  void throw_faults() const {
    std::vector<std::size_t> points;
    const GuardError* earliest = nullptr;
    for (const Member& member : members_) {
      for (const GuardError& error : member.faults) {
        std::ranges::copy(error.instances(), std::back_inserter(points));
        if (earliest == nullptr || error.instances() < earliest->instances()) earliest = &error;
      }
    }
    if (earliest == nullptr) return;
    std::ranges::sort(points);
    const std::string what = fmt::format("guards failed in {} of {} points. In one piece, {}",
                                         points.size(), call_.points(), earliest->what());
    throw GuardError(what, std::move(points));
  }

  /// These units are numbered among those of all processes.
  void add_totals(Member& member, std::size_t first, std::size_t end) {
    while (first < end) {
      FoldBlock block =
          FoldBlock::longest_at(first, std::min(end, first + member.longest), all_units_);
      if (!attempt(member, first - origin_, block.count, {&block.totals})) continue;
      first += block.count;
      member.blocks.push_back(std::move(block));
    }
  }

  /// Those of all members and all processes, in order.
  std::vector<FoldBlock> gather_blocks() const {
    std::vector<FoldBlock> blocks;
    for (const Member& member : members_)
      std::ranges::copy(member.blocks, std::back_inserter(blocks));
    if (how_.place != nullptr) {
      const std::vector<Bits> own = pack_blocks(std::exchange(blocks, {}));
      for (const std::vector<Bits>& words : how_.place->session.exchange("its totals", own))
        std::ranges::move(unpack_blocks(words), std::back_inserter(blocks));
    }
    std::ranges::sort(blocks, {}, &FoldBlock::first);
    return blocks;
  }

  Totals combine(const Totals& left, const Totals& right) const {
    const std::size_t members = call_.form.outputs.size();
    Totals both;
    Errands::run_on_caller([&] {
      for (std::size_t at = 0; at < left.size(); at += members) {
        std::ranges::copy(how_.combine({&left[at], members}, {&right[at], members}),
                          std::back_inserter(both));
      }
    });
    return both;
  }

  /// For each fold; or empty.
  Totals initial() const {
    Totals all;
    for (std::size_t fold = 0; fold < call_.folds(); ++fold)
      std::ranges::copy(call_.call.initial, std::back_inserter(all));
    return all;
  }

  void write_totals(std::span<const FoldBlock> blocks) const {
    BlockTree tree(combine_, initial());
    for (const FoldBlock& block : blocks) tree.push(block);
    const Totals totals = tree.total();
    if (totals.empty() && call_.folds() > 0)
      throw Error(
          fmt::format("{}: there is nothing to reduce, and no initial value", call_.call.name));
    const std::span<const Passed> outputs = how_.arrays.outputs;
    for (std::size_t at = 0; at < totals.size(); ++at) {
      const Passed& output = outputs[at % outputs.size()];
      write_element(output.type, output.data, at / outputs.size(), totals[at]);
    }
  }

  /// Each member scans the blocks that it totalled.
  void scan_all(std::span<const FoldBlock> blocks) {
    std::map<std::size_t, Totals> carries;
    BlockTree tree(combine_, initial());
    for (const FoldBlock& block : blocks) {
      if (block.first >= origin_ + units_.count) break;
      if (block.first >= origin_) carries[block.first] = tree.prefix();
      tree.push(block);
    }
    std::vector<Member*> busy;
    for (Member& member : members_) {
      if (!member.blocks.empty()) busy.push_back(&member);
    }
    if (busy.empty()) return;
    run_beside(busy.size(), 0, [&](std::size_t at) {
      for (const FoldBlock& block : busy[at]->blocks)
        scan(*busy[at], block.first - origin_, block.count, carries.at(block.first));
    });
  }

  void scan(Member& member, std::size_t first, std::size_t count, const Totals& carry) {
    if (attempt(member, first, count, {.initial = carry})) return;
    const std::size_t half = std::bit_ceil(count) / 2;
    Totals passed;
    if (!attempt(member, first, half, {&passed}))
      throw Error(fmt::format("{} has lost the room that a scan had", member.backend->name));
    scan(member, first, half, carry);
    scan(member, first + half, count - half, carry.empty() ? passed : combine(carry, passed));
  }

  const Piecewise& how_;
  const CheckedCall& call_;
  Tally& tally_;
  Units units_;
  std::size_t origin_;
  std::size_t all_units_;
  BlockTree::Combine combine_;
  std::vector<Member> members_;
};

}  // namespace

PeerPlace find_place(CheckedCall& call, PeerSession& session) {
  const SkeletonForm& form = call.form;
  if (std::ranges::count(call.input_feeds(), Feeding::window, &Feed::how) > 0)
    throw Error(fmt::format("{}: a window cannot reach into another process", call.call.name));
  const Units units(call);
  std::vector<Bits> own{units.count, form.is_grid ? call.columns : 0,
                        static_cast<Bits>(form.combining)};
  for (const Type type : form.outputs) own.push_back(static_cast<Bits>(type));
  std::ranges::copy(call.call.initial, std::back_inserter(own));

  const std::vector<std::vector<Bits>> all = session.exchange("a skeleton", own);
  PeerPlace place{session};
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    if (!std::ranges::equal(std::span(all[rank]).subspan(1), std::span(own).subspan(1))) {
      throw Error(fmt::format(
          "{}: rank {} has other columns, types, initial values or kinds of result than rank {}",
          call.call.name, rank, session.rank()));
    }
    if (rank == session.rank()) place.origin = place.all_units;
    place.all_units += all[rank].front();
  }
  call.first_point = place.origin * units.points;
  if (form.is_grid && call.columns > 0) call.first_row = call.first_point / call.columns;
  return place;
}

void run_piecewise(const Piecewise& how, Tally& tally) { PiecewiseRun(how, tally).run(); }

}  // namespace codegraph::detail
