#include "family/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace codegraph::detail {
namespace {

/// The edges, faces and corners of a cube, two deep.
constexpr std::size_t most_pieces = 128;
constexpr std::size_t most_nests_in_a_loop = 8;

std::vector<Amount> amounts_at(const Point& point) { return {point.begin(), point.end()}; }

Nest nest_of(const Form& form, const PointNest& found) {
  Nest nest{form};
  for (const Point& step : found.steps) nest.steps.push_back(amounts_at(step));
  return nest;
}

/// Takes threads apart into forms and points.
class ThreadReader {
 public:
  ThreadReader(const Pattern& pattern, const Code& code, const Arrays& arrays,
               std::span<const Argument> arguments)
      : pattern_(pattern), code_(code), arrays_(arrays), arguments_(arguments) {}

  void read(const Row& row, Form& form, Point& point) {
    row_ = &row;
    read(code_.scope, pattern_.rolled.loops, 0, form, point);
  }

  /// For threads or trips of so many forms that they are no pieces.
  [[noreturn]] void refuse(const Scope& scope, const Form& a, const Form& b) const {
    for (std::size_t at = 0; at < a.sources.size(); ++at) {
      const Source& other =
          a.sources[at].kind == Source::Kind::constant ? a.sources[at] : b.sources[at];
      if (a.sources[at] == b.sources[at] || other.kind != Source::Kind::constant) continue;
      throw Misfit(Misfit::Step::nesting,
                   fmt::format("a constant changes from one element to the next, to {} for one, "
                               "and is neither an index nor the reciprocal of one",
                               format_value(code_.types[scope.slots[at]], other.which)));
    }
    throw Misfit(Misfit::Step::nesting,
                 "its operands come from different places in no regular order");
  }

  /// For those of one form, whose points are no nests. It names the source that is least regular.
  [[noreturn]] void refuse(const Form& form, const Points& points) const {
    std::string culprit = "the start or the length of a loop";
    std::size_t worst = 2;
    std::size_t first = 0;
    for (const Source& source : form.sources) {
      Points own;
      for (std::size_t at = 0; at < points.count; ++at)
        own.add(points[at].subspan(first, source.columns));
      first += source.columns;
      const std::size_t nests = find_nests_in_order(own).size();
      if (nests <= worst) continue;
      worst = nests;
      culprit =
          source.kind == Source::Kind::array ? "an index into an intermediate array" : "a constant";
      if (source.kind == Source::Kind::argument)
        culprit = fmt::format("an index into '{}'", arguments_[source.which].name);
    }
    throw Misfit(Misfit::Step::nesting,
                 fmt::format("{} is not affine in the counters of the loops around it", culprit));
  }

 private:
  /// `trip` counts through the trips of all the loops around the scope.
  void read(const Scope& scope, std::span<const RolledLoop> loops, std::size_t trip, Form& form,
            Point& point) {
    form.sources.clear();
    form.loops.clear();
    point.clear();
    for (const std::size_t slot : scope.slots) {
      const std::uint32_t value = row_->slots[row_->member->columns(slot)[trip]];
      form.sources.push_back(arrays_.read(pattern_.slots[slot], value, point));
    }
    for (std::size_t at = 0; at < loops.size(); ++at) {
      const std::size_t trips = &scope == &code_.scope ? row_->member->trips[at] : loops[at].trips;
      form.loops.push_back(read_loop(scope.loops[at], loops[at], trip * trips, trips, point));
    }
  }

  std::vector<Nest> read_loop(const Scope& scope, const RolledLoop& loop, std::size_t first,
                              std::size_t trips, Point& starts) {
    std::vector<Nest> nests;
    Form form;
    Points points;
    const auto add_nests = [&] {
      const std::vector<PointNest> found = nesters_[&scope].find(points);
      if (found.size() > most_nests_in_a_loop) refuse(form, points);
      for (const PointNest& one : found) {
        nests.push_back(nest_of(form, one));
        starts.insert(starts.end(), one.start.begin(), one.start.end());
      }
      points = {};
    };

    Form next;
    Point point;
    for (std::size_t trip = 0; trip < trips; ++trip) {
      read(scope, loop.inner, first + trip, next, point);
      if (trip > 0 && next != form) {
        add_nests();
        if (nests.size() >= most_nests_in_a_loop) refuse(scope, form, next);
      }
      std::swap(form, next);
      points.add(point);
    }
    if (trips > 0) add_nests();
    return nests;
  }

  const Pattern& pattern_;
  const Code& code_;
  const Arrays& arrays_;
  std::span<const Argument> arguments_;
  const Row* row_ = nullptr;
  std::map<const Scope*, TripNester> nesters_;
};

/// Threads of one form.
struct Fellows {
  Form form;
  Points points;
  std::vector<std::uint32_t> numbers;
};

using NumberedPieces = std::map<std::uint32_t, Piece>;

void add_pieces(std::vector<Row> rows, Codes& codes, const Arrays& arrays, NumberedPieces& pieces) {
  const Pattern& pattern = *rows.front().member->pattern;
  const Code& code = codes.of(pattern);
  ThreadReader reader(pattern, code, arrays, arrays.arguments());
  Form form;
  Point point;
  const auto length = [](const Row& row) { return row.member->shape->listing.size(); };
  reader.read(*std::ranges::max_element(rows, {}, length), form, point);  // It shows the steps.

  std::ranges::sort(rows, {}, &Row::number);
  std::vector<Fellows> all;
  std::size_t last = 0;
  for (const Row& row : rows) {
    reader.read(row, form, point);
    if (all.empty() || all[last].form != form)
      last = static_cast<std::size_t>(std::ranges::find(all, form, &Fellows::form) - all.begin());
    if (last == most_pieces) reader.refuse(code.scope, all.back().form, form);
    if (last == all.size()) all.push_back({form});
    all[last].points.add(point);
    all[last].numbers.push_back(row.number());
  }

  for (const Fellows& fellows : all) {
    const std::vector<PointNest> nests =
        find_nests(fellows.points, arrays.inherits() ? Pairs::stay_apart : Pairs::are_loops);
    if (nests.size() > most_pieces) reader.refuse(fellows.form, fellows.points);
    for (const PointNest& nest : nests) {
      pieces.emplace(
          fellows.numbers[nest.first],
          Piece{codes.number_of(pattern), nest_of(fellows.form, nest), amounts_at(nest.start)});
    }
  }
}

}  // namespace

SketchedStage find_pieces(std::span<const Part> parts, Codes& codes, const Arrays& arrays) {
  std::map<std::size_t, std::vector<Row>> by_pattern;
  for (const Part& part : parts)
    std::ranges::copy(part.rows, std::back_inserter(by_pattern[part.pattern->number]));
  NumberedPieces pieces;
  for (auto& [number, rows] : by_pattern) add_pieces(std::move(rows), codes, arrays, pieces);
  if (pieces.size() > 2 * most_pieces)
    throw Misfit(Misfit::Step::rolling, "its threads are of very many kinds");

  SketchedStage stage;
  for (auto& [number, piece] : pieces) stage.push_back(std::move(piece));
  return stage;
}

}  // namespace codegraph::detail
