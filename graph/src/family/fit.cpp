// Newton's interpolation, on a grid that grows only where the differences are not yet zero.
#include "family/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "family/outline.hpp"

namespace codegraph::detail {
namespace {

constexpr std::size_t highest_degree = 4;

/// For each size, which of its values.
using ProbePlace = std::vector<std::size_t>;

/// A polynomial with rational coefficients.
struct Ratio {
  Amount numerator;
  std::int64_t denominator = 1;

  /// Adds the multiple of `basis` that gives it this value at these sizes. Returns whether that was
  /// not zero.
  bool pass_through(std::span<const Amount> sizes, const Amount& value, const Amount& basis) {
    const std::int64_t miss = (value * denominator - numerator.at(sizes)).fixed();
    if (miss == 0) return false;
    const std::int64_t scale = basis.at(sizes).fixed();
    const std::int64_t common = std::gcd(miss, scale);
    numerator = numerator * (scale / common) + basis * (miss / common);
    denominator = (Amount(denominator) * (scale / common)).fixed();
    return true;
  }
};

class Fitter {
 public:
  Fitter(Probes& probes, const GrowingEdges& edges, const Method& method, const FamilyData& family)
      : probes_(probes), edges_(edges), method_(method), family_(family) {}

  Fitted run() && {
    const ProbePlace origin(probes_.values().size(), 0);
    Fitted fitted{sketch_at(sizes_at(origin))};
    first_ = outline(fitted.sketch);
    ratios_.resize(first_.numbers.size());
    for (std::deque<ProbePlace> waiting{origin}; !waiting.empty(); waiting.pop_front()) {
      const ProbePlace point = waiting.front();
      fitted.sizes.push_back(sizes_at(point));
      Sketch other = point == origin ? Sketch() : sketch_at(sizes_at(point));
      if (!take_in(point, point == origin ? first_ : outline(other)) && point != origin) continue;
      changed_.insert(point);
      for (std::size_t size = 0; size < point.size(); ++size) {
        ProbePlace next = point;
        if (++next[size] < probes_.values()[size].size() && is_ready(next)) waiting.push_back(next);
      }
    }
    for (std::size_t at = 0; at < ratios_.size(); ++at)
      *first_.numbers[at].amount = quotient(ratios_[at].numerator, ratios_[at].denominator);
    return fitted;
  }

 private:
  Sizes sizes_at(const ProbePlace& point) const {
    Sizes sizes;
    for (std::size_t size = 0; size < point.size(); ++size)
      sizes.push_back(probes_.values()[size][point[size]]);
    return sizes;
  }

  Sketch sketch_at(const Sizes& sizes) const {
    const Analysis& analysis = probes_.analysis(sizes);
    try {
      const StandardArithmetic arithmetic;
      return sketch(analysis, edges_, method_);
    } catch (const Misfit& misfit) {
      throw Misfit(misfit.step, fmt::format("at {}, {}", family_.describe(sizes), misfit.what()));
    }
  }

  /// A term can be there only if all those that divide it were.
  bool is_ready(ProbePlace point) const {
    for (std::size_t& along : point) {
      if (along == 0) continue;
      --along;
      if (!changed_.contains(point)) return false;
      ++along;
    }
    return true;
  }

  /// Returns whether any polynomial had to change.
  bool take_in(const ProbePlace& point, const SketchOutline& found) {
    const Sizes sizes = sizes_at(point);
    compare(sizes, found);
    Amount basis = 1;
    bool is_last = std::accumulate(point.begin(), point.end(), std::size_t{0}) > highest_degree;
    for (std::size_t size = 0; size < point.size(); ++size) {
      const Sizes& values = probes_.values()[size];
      for (std::size_t at = 0; at < point[size]; ++at)
        basis *= Amount::size(size, values.front()) - values[at];
      is_last = is_last || point[size] + 1 == values.size();
    }

    std::vector<std::int64_t>& values = seen_[point];
    for (const SketchOutline::Number& number : found.numbers)
      values.push_back(number.amount->fixed());
    const std::vector<Amount> amounts = amounts_of(sizes);
    bool changes = false;
    for (std::size_t at = 0; at < ratios_.size(); ++at) {
      if (!ratios_[at].pass_through(amounts, values[at], basis)) continue;
      if (is_last) refuse_number(at, point);
      changes = true;
    }
    return changes;
  }

  void compare(const Sizes& sizes, const SketchOutline& found) const {
    const auto [expected, actual] = std::ranges::mismatch(first_.facts, found.facts);
    if (expected == first_.facts.end() || actual == found.facts.end()) return;
    const bool is_constant = (*expected + *actual).find("constant") != std::string::npos;
    throw Misfit(is_constant ? Misfit::Step::fitting : Misfit::Step::comparing,
                 fmt::format("at {}, {}; but at {}, {}{}",
                             family_.describe(sizes_at(ProbePlace(sizes.size(), 0))), *expected,
                             family_.describe(sizes), *actual,
                             is_constant ? ". A constant may be a whole number or its reciprocal: "
                                           "pass any other that depends on a size as a param"
                                         : ""));
  }

  [[noreturn]] void refuse_number(std::size_t number, ProbePlace point) const {
    const auto along = std::ranges::max_element(point);
    std::vector<std::string> values;
    for (const std::size_t last = std::exchange(*along, 0); *along <= last; ++*along) {
      values.push_back(
          fmt::format("{} at {}", seen_.at(point)[number], family_.describe(sizes_at(point))));
    }
    throw Misfit(Misfit::Step::fitting,
                 fmt::format("{} is {}. No polynomial of a degree that so many can confirm gives "
                             "that. {}",
                             first_.numbers[number].meaning, fmt::join(values, "; "),
                             values.size() <= highest_degree + 1
                                 ? "Allow more probes, or, if it is one for multiples of some "
                                   "number, set `multiple_of`"
                                 : "If it is one for multiples of some number, set `multiple_of`"));
  }

  Probes& probes_;
  const GrowingEdges& edges_;
  const Method& method_;
  const FamilyData& family_;
  SketchOutline first_;
  std::vector<Ratio> ratios_;
  std::set<ProbePlace> changed_;
  std::map<ProbePlace, std::vector<std::int64_t>> seen_;
};

}  // namespace

Fitted fit(Probes& probes, const GrowingEdges& edges, const Method& method,
           const FamilyData& family) {
  try {
    return Fitter(probes, edges, method, family).run();
  } catch (const std::overflow_error&) {
    throw Misfit(Misfit::Step::comparing, "its numbers grow faster than a polynomial in the sizes");
  }
}

}  // namespace codegraph::detail
