#include "skeleton_work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace bench {
namespace {

constexpr auto add_two = [](auto a, auto b) { return a + b; };

/// Small whole numbers that keep every running sum small, so that any order gives the same bits.
std::vector<float> balanced_values(std::size_t size, unsigned salt) {
  const auto level = [&](std::size_t at) {
    return static_cast<float>((at + salt) * 2654435761U >> 13U & 15U);
  };
  std::vector<float> values(size);
  for (std::size_t at = 0; at < size; ++at) values[at] = level(at + 1) - level(at);
  return values;
}

/// A rival's arrays: on a CPU the skeleton's very own, and on a GPU copies of them.
class RivalArrays {
 public:
  RivalArrays(const std::string& backend, std::span<const float> a, std::span<const float> b,
              std::span<float> c)
      : pointers_{const_cast<float*>(a.data()), const_cast<float*>(b.data()), c.data()},
        size_(c.size()) {
    for (std::size_t at = 0; backend == "cuda" && at < pointers_.size(); ++at) {
      pointers_[at] = static_cast<float*>(
          views_.emplace_back(cg::to_device(backend, std::span(pointers_[at], size_))).handle());
    }
  }

  void run(const Rival& rival) const { rival(pointers_[0], pointers_[1], pointers_[2]); }

  float total(const Rival& rival) const {
    float result = 0;
    rival(pointers_[0], pointers_[1], &result);
    return result;
  }

  std::vector<float> output() const {
    return views_.empty() ? std::vector(pointers_[2], pointers_[2] + size_) : views_[2].to_host();
  }

 private:
  std::array<float*, 3> pointers_;
  std::size_t size_;
  std::vector<cg::DeviceView<float>> views_;
};

void require_close(std::span<const float> ours, std::span<const float> theirs, double tolerance) {
  if (!std::ranges::equal(ours, theirs,
                          [&](double a, double b) { return std::abs(a - b) <= tolerance; }))
    throw std::runtime_error("a skeleton and its rival disagree");
}

/// `calls` has the skeleton's, and then the rivals'.
void add_race(Results& results, const SkeletonBench& bench, const std::string& name,
              const std::vector<Action>& calls, std::optional<double> goal) {
  const std::vector<double> times = bench.race(calls);
  const double best = *std::min_element(times.begin() + 1, times.end());
  results.add_time(name, times[0]);
  results.add_time(bench.rival_name, best);
  results.add(name + " over that", times[0] / best, "times", {.at_most = goal});
}

/// Checks the rivals against a call that writes `output`, and races them.
template <class Container>
void race_outputs(Results& results, const SkeletonBench& bench, const std::string& name,
                  const Action& ours, const Container& output, const RivalArrays& arrays,
                  const Rivals& rivals, std::optional<double> goal) {
  ours();
  const std::vector<float> expected = output.to_host();
  std::vector<Action> calls{ours};
  for (const Rival& rival : rivals) {
    calls.emplace_back([&] { arrays.run(rival); })();
    require_close(expected, arrays.output(), 1e-4);
  }
  add_race(results, bench, name, calls, goal);
}

std::string power_text(std::size_t size) { return fmt::format("2^{}", std::countr_zero(size)); }

}  // namespace

void measure_vectors(Results& results, const SkeletonBench& bench, std::size_t size,
                     const SkeletonRivals& rivals) {
  results.begin(fmt::format("skeletons on {} floats, on {}", power_text(size), bench.backend));
  const cg::Options options{.backend = bench.backend};
  const cg::Vector<float> a = balanced_values(size, 0);
  const cg::Vector<float> b = balanced_values(size, 12'345);
  cg::Vector<float> c(size);
  const RivalArrays arrays(bench.backend, a, b, c);

  const cg::Map axpy([](auto x, auto y, auto factor) { return factor * x + y; }, options);
  race_outputs(
      results, bench, "Map", [&] { axpy(c, a, b, axpy_factor); }, c, arrays, rivals.axpy,
      bench.goal);

  const auto race_totals = [&](const std::string& name, const std::function<float()>& ours,
                               const Rival& rival) {
    // Sums of products do grow, and a rival that takes them in a row rounds many.
    require_close(std::array{ours()}, std::array{arrays.total(rival)}, 0.05 * std::abs(ours()));
    add_race(results, bench, name, {ours, [&] { arrays.total(rival); }}, bench.goal);
  };
  const cg::Reduce sum(add_two, options);
  race_totals("Reduce", [&] { return sum(a); }, rivals.sum.front());
  const cg::MapReduce dot([](auto x, auto y) { return x * y; }, add_two, options);
  race_totals("MapReduce", [&] { return dot(a, b); }, rivals.dot.front());

  const cg::Scan prefix(add_two, options);
  race_outputs(
      results, bench, "Scan", [&] { prefix(c, a); }, c, arrays, rivals.scan, bench.goal_of_scan);
}

void measure_fusion(Results& results, const SkeletonBench& bench, std::size_t size) {
  results.begin(fmt::format("three maps on {} floats, on {}", power_text(size), bench.backend));
  const cg::Options options{.backend = bench.backend};
  const cg::Map scale([](auto x) { return 3 * x; }, options);
  const cg::Map shift([](auto x) { return x + 1; }, options);
  const cg::Map square([](auto x) { return x * x; }, options);
  const auto fused = scale.then(shift).then(square);

  const cg::Vector<float> x = balanced_values(size, 0);
  std::array<cg::Vector<float>, 3> y;
  y.fill(cg::Vector<float>(size));
  const std::vector<double> times = bench.race({[&] { fused(y[2], x); },
                                                [&] {
                                                  scale(y[0], x);
                                                  shift(y[1], y[0]);
                                                  square(y[0], y[1]);
                                                }});
  require_close(std::as_const(y[2]), std::as_const(y[0]), 0);
  results.add_time("fused", times[0]);
  results.add_time("three calls", times[1]);
  results.add("speed-up", times[1] / times[0], "times", {.at_least = 2.5});
}

void measure_filter(Results& results, const SkeletonBench& bench, int side, const Rivals& rivals) {
  results.begin(fmt::format("a 5 x 5 filter on {0} x {0}, on {1}", side, bench.backend));
  const auto length = static_cast<std::size_t>(side);
  const cg::Matrix<float> image(length, length, balanced_values(length * length, 0));
  cg::Matrix<float> filtered(length, length);
  const RivalArrays arrays(bench.backend, image, image, filtered);
  for (const cg::Math math : {cg::Math::fast, cg::Math::exact}) {
    const cg::MapOverlap filter(
        [](auto pixels) {
          cg::Real<float> sum = 0;
          for (int y = -2; y <= 2; ++y) {
            for (int x = -2; x <= 2; ++x) sum += filter_weight(y, x) * pixels(y, x);
          }
          return sum;
        },
        {.backend = bench.backend, .math = math});
    // The rivals fuse their multiplications and additions, which `exact` may not.
    const bool is_fast = math == cg::Math::fast;
    race_outputs(
        results, bench, is_fast ? "MapOverlap, fast" : "MapOverlap, exact",
        [&] { filter(filtered, cg::clamped(image, 2)); }, filtered, arrays, rivals,
        is_fast ? std::optional(bench.goal_of_filter) : std::nullopt);
  }
}

}  // namespace bench
