#include "lower/turns.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace codegraph::detail {
namespace {

/// More kinds of stage than this with the same main pattern are not worth a kernel each.
constexpr std::size_t most_alike = 5;

/// Nor are more kernels than this in all, if patterns recur among them.
constexpr std::size_t most_kernels = 64;

/// Stages that share code.
struct Kind {
  std::vector<std::uint32_t> stages;
  bool is_even = true;
  double work = 0;
};

/// A constant must be the same in both, or else the same throughout each.
bool is_moved_evenly(const Part& first, const Part& second, std::size_t slot) {
  const std::uint32_t origin = first.first_value(slot).value_or(0);
  const std::uint32_t shift = second.first_value(slot).value_or(0) - origin;
  const bool must_be_uniform = shift != 0 && first.pattern->slots[slot].operand.is_constant();
  for (std::size_t thread = 0; thread < first.rows.size(); ++thread) {
    const Row& a = first.rows[thread];
    const Row& b = second.rows[thread];
    const std::span<const std::uint32_t> columns = a.member->columns(slot);
    const std::uint32_t* other = b.member->columns(slot).data();
    for (const std::uint32_t column : columns) {
      if (b.slots[*other++] - a.slots[column] != shift ||
          (must_be_uniform && a.slots[column] != origin))
        return false;
    }
  }
  return true;
}

bool repeats(const Part& first, const Part& second) {
  const auto has_same_trips = [](const Row& a, const Row& b) {
    return a.member == b.member || a.member->trips == b.member->trips;
  };
  if (!std::ranges::equal(first.rows, second.rows, has_same_trips)) return false;
  for (std::size_t slot = 0; slot < first.pattern->slots.size(); ++slot) {
    if (!is_moved_evenly(first, second, slot)) return false;
  }
  return true;
}

double work_of(const Part& part) {
  double work = 0;
  for (const Row& row : part.rows) work += row.member->shape->listing.size();
  return work;
}

std::vector<Kind> find_even_kinds(const StagedParts& stages) {
  constexpr std::size_t most_compared = 16;
  std::vector<Kind> kinds;
  std::map<std::vector<std::size_t>, std::vector<std::size_t>> candidates;
  for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
    if (stages[stage].empty()) continue;
    std::vector<std::size_t> outline;
    double work = 0;
    for (const Part& part : stages[stage]) {
      outline.insert(outline.end(), {part.pattern->number, part.rows.size()});
      work += work_of(part);
    }
    std::vector<std::size_t>& alike = candidates[outline];
    auto recent = alike | std::views::reverse | std::views::take(most_compared);
    const auto found = std::ranges::find_if(recent, [&](std::size_t kind) {
      return std::ranges::equal(stages[kinds[kind].stages.front()], stages[stage], repeats);
    });
    const std::size_t kind = found != recent.end() ? *found : kinds.size();
    if (kind == kinds.size()) {
      alike.push_back(kind);
      kinds.emplace_back();
    }
    kinds[kind].stages.push_back(stage);
    kinds[kind].work += work;
  }
  return kinds;
}

std::vector<Turns> turns_of(const Kind& kind, const StagedParts& stages) {
  // A stage may have several parts of one pattern.
  std::map<std::pair<std::size_t, std::size_t>, Turns> by_pattern;
  for (std::size_t turn = 0; turn < kind.stages.size(); ++turn) {
    std::map<std::size_t, std::size_t> seen;
    for (const Part& part : stages[kind.stages[turn]]) {
      const std::size_t number = part.pattern->number;
      Turns& turns =
          by_pattern.try_emplace({number, seen[number]++}, Turns{part.pattern, {}, kind.is_even})
              .first->second;
      turns.parts.resize(kind.stages.size());
      turns.parts[turn] = &part;
    }
  }
  std::vector<Turns> all;
  all.reserve(by_pattern.size());
  for (auto& [key, turns] : by_pattern) all.push_back(std::move(turns));
  return all;
}

/// Those with little of the work, which lose least by it.
void merge_light(std::span<Kind* const> kinds) {
  double total = 0;
  for (const Kind* kind : kinds) total += kind->work;
  Kind* merged = nullptr;
  for (Kind* kind : kinds) {
    if (kind->is_even && kind->work * most_alike >= total) continue;
    if (merged == nullptr) {
      merged = kind;
      continue;
    }
    merged->is_even = false;
    merged->work += kind->work;
    merged->stages.insert(merged->stages.end(), kind->stages.begin(), kind->stages.end());
    kind->stages.clear();
  }
  if (merged != nullptr) std::ranges::sort(merged->stages);
}

void merge_kinds(std::vector<Kind>& kinds, const StagedParts& stages) {
  const auto is_merged_away = [](const Kind& kind) { return kind.stages.empty(); };
  std::map<std::size_t, std::vector<Kind*>> by_main_pattern;
  std::set<std::size_t> all_patterns;
  for (Kind& kind : kinds) {
    const std::vector<Part>& parts = stages[kind.stages.front()];
    by_main_pattern[std::ranges::max_element(parts, {}, work_of)->pattern->number].push_back(&kind);
    for (const Part& part : parts) all_patterns.insert(part.pattern->number);
  }
  for (const auto& [pattern, alike] : by_main_pattern) {
    if (alike.size() > most_alike) merge_light(alike);
  }
  std::erase_if(kinds, is_merged_away);

  std::size_t kernels = 0;
  std::vector<Kind*> all;
  for (Kind& kind : kinds) {
    kernels += turns_of(kind, stages).size();
    all.push_back(&kind);
  }
  if (kernels > std::max(most_kernels, 2 * all_patterns.size())) merge_light(all);
  std::erase_if(kinds, is_merged_away);
}

}  // namespace

Timetable share_code(const StagedParts& stages) {
  std::vector<Kind> kinds = find_even_kinds(stages);
  merge_kinds(kinds, stages);

  Timetable timetable;
  std::map<std::uint32_t, StageId> order;
  for (const Kind& kind : kinds) {
    const StageId id = timetable.stages.add(turns_of(kind, stages));
    for (const std::uint32_t stage : kind.stages) order.emplace(stage, id);
  }
  for (const auto& [stage, id] : order) timetable.order.push_back(id);
  return timetable;
}

}  // namespace codegraph::detail
