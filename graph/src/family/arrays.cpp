#include "family/arrays.hpp"

#include <algorithm>
#include <cmath>

#include "family/numbering.hpp"

namespace codegraph::detail {
namespace {

Source read_constant(Type type, Bits bits, Point& point) {
  const auto is_given_by = [&](double number, bool inverts) {
    if (!(std::abs(number) <= 0x1p31)) return false;
    const Bits whole = bits_of(type, number + 0.0);
    if ((inverts ? evaluate({Op::div, type}, bits_of(type, 1), whole) : whole) != bits)
      return false;
    point.push_back(static_cast<std::int64_t>(number));
    return true;
  };
  const auto number = from_bits<double>(convert(bits, type, Type::float64));
  if (type != Type::boolean && is_given_by(std::round(number), false))
    return {Source::Kind::whole, 0, 1};
  // Past this, neighbouring numbers have one reciprocal in float32.
  if (is_real(type) && std::abs(number) > 0x1p-22 && is_given_by(std::round(1 / number), true))
    return {Source::Kind::reciprocal, 0, 1};
  return {Source::Kind::constant, bits};
}

}  // namespace

Source Arrays::read(const Slot& slot, std::uint32_t value, Point& point) const {
  if (slot.operand.is_constant())
    return read_constant(slot.type, analysis_.constant(value, slot.type), point);
  if (slot.operand.is_element()) {
    point.push_back(value);
    return {Source::Kind::argument, index_of(slot.operand.buffer()), 1};
  }
  const Place& place = places_[value];
  const auto columns = std::span(columns_).subspan(place.first_column, place.columns);
  point.insert(point.end(), columns.begin(), columns.end());
  return {Source::Kind::array, place.array, place.columns};
}

/// The counters of each thread, as the loads that have one source in all of them show.
Points Arrays::number_threads(std::span<const Row> rows) const {
  struct Guide {
    std::optional<Source> source;
    bool is_steady = true;
    Points points;
  };
  std::vector<Guide> guides;
  Point point;
  for (const Row& row : rows) {
    const std::vector<Slot>& slots = row.member->pattern->slots;
    std::size_t load = 0;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      if (slots[slot].is_store) continue;
      if (load == guides.size()) guides.emplace_back();
      Guide& guide = guides[load++];
      const std::span<const std::uint32_t> columns = row.member->columns(slot);
      guide.is_steady = guide.is_steady && !columns.empty() && !slots[slot].operand.is_constant();
      if (!guide.is_steady) continue;
      point.clear();
      const Source source = read(slots[slot], row.slots[columns.front()], point);
      guide.is_steady = source == guide.source.value_or(source);
      guide.source = source;
      guide.points.add(point);
    }
  }
  std::erase_if(
      guides, [&](const Guide& one) { return !one.is_steady || one.points.count != rows.size(); });

  Points points;
  for (std::size_t thread = 0; thread < rows.size(); ++thread) {
    point.clear();
    for (const Guide& guide : guides) std::ranges::copy(guide.points[thread], back_inserter(point));
    points.add(point);
  }
  return number_points(points);
}

/// Of one of each thread's loads, without the version. None unless they differ in every thread.
std::optional<Points> Arrays::subscripts_of_load(std::size_t load,
                                                 std::span<const Row> rows) const {
  Points all;
  std::set<Point> seen;
  for (const Row& row : rows) {
    const std::vector<Slot>& slots = row.member->pattern->slots;
    auto loads = slots | std::views::filter([](const Slot& slot) { return !slot.is_store; });
    const auto slot =
        std::ranges::next(loads.begin(), static_cast<std::ptrdiff_t>(load), loads.end());
    if (slot == loads.end() || slot->operand.is_constant() || !slot->nest->empty())
      return std::nullopt;
    const auto number = static_cast<std::size_t>(slot.base() - slots.begin());
    Point point;
    const Source source = read(*slot, row.slots[row.member->columns(number).front()], point);
    if (source.kind == Source::Kind::array) {
      point.erase(point.begin());
    } else {
      point.front() += analysis_.graph.first_element[source.which];
    }
    if ((all.count > 0 && point.size() != all.width) || !seen.insert(point).second)
      return std::nullopt;
    all.add(point);
  }
  return all;
}

/// The element that a statement updates is one that no two of its threads load, in any stage.
std::optional<Points> Arrays::inherit_subscripts(Bits work, std::span<const Row> rows) {
  std::optional<Points> inherited;
  for (std::size_t load = 0; load < rows.front().member->pattern->slots.size(); ++load) {
    if (other_loads_.contains({work, load})) continue;
    std::optional<Points> found = subscripts_of_load(load, rows);
    if (!found) other_loads_.emplace(work, load);
    if (!inherited) inherited = std::move(found);
  }
  return inherited;
}

void Arrays::place(const Row& row, const Code& code, std::span<const std::int64_t> counters) {
  const Pattern& pattern = *row.member->pattern;
  for (const auto& [number, value] : code.stored) {
    const Slot& slot = pattern.slots[number];
    if (!slot.operand.is_temporary()) continue;
    const LoopNest& nest = *slot.nest;
    const auto [known, is_new] =
        numbers_.try_emplace({code.work, value, nest.size(), counters.size()},
                             static_cast<std::uint32_t>(types_.size()));
    if (is_new) {
      types_.push_back(slot.type);
      versions_.push_back(0);
    }
    const std::uint32_t array = known->second;
    written_.insert(array);

    // Neighbouring threads store neighbouring elements, so their trips come first.
    Point trips(nest.size(), 0);
    for (const std::uint32_t column : row.member->columns(number)) {
      places_[row.slots[column]] = {array, static_cast<std::uint32_t>(columns_.size()),
                                    static_cast<std::uint32_t>(1 + nest.size() + counters.size())};
      columns_.push_back(versions_[array]);
      columns_.insert(columns_.end(), trips.begin(), trips.end());
      columns_.insert(columns_.end(), counters.begin(), counters.end());
      for (std::size_t depth = nest.size(); depth-- > 0; trips[depth] = 0) {
        if (++trips[depth] < nest[depth]->trips || depth == 0) break;
      }
    }
  }
}

void Arrays::place(std::span<const Part> parts, Codes& codes) {
  std::map<Bits, std::vector<Row>> statements;
  std::vector<Bits> stored_first;
  std::vector<const Part*> in_order;
  for (const Part& part : parts) in_order.push_back(&part);
  std::ranges::sort(in_order, {}, [](const Part* part) { return part->rows.front().number(); });
  for (const Part* part : in_order) {
    const Bits work = codes.of(*part->pattern).work;
    std::ranges::copy(part->rows, std::back_inserter(statements[work]));
    const bool stores = std::ranges::any_of(part->pattern->slots, [](const Slot& slot) {
      return slot.is_store && slot.operand.is_temporary();
    });
    if (stores && std::ranges::count(stored_first, work) == 0) stored_first.push_back(work);
  }

  for (const Bits work : stored_first) {
    std::vector<Row>& rows = statements[work];
    std::ranges::sort(rows, {}, &Row::number);
    const std::optional<Points> inherited =
        inherits() ? inherit_subscripts(work, rows) : std::nullopt;
    const Points counters = inherited ? *inherited : number_threads(rows);
    for (std::size_t thread = 0; thread < rows.size(); ++thread)
      place(rows[thread], codes.of(*rows[thread].member->pattern), counters[thread]);
  }
  for (const std::uint32_t array : std::exchange(written_, {})) ++versions_[array];
}

}  // namespace codegraph::detail
