// The schedules that save passes through memory. `Tiling::always` brings them on at small sizes.
#include <bit>

#include <codegraph/codegen/generate.hpp>

#include "support/scalable.hpp"
#include "support/support.hpp"

namespace {

cg::Function compile_forced(const cg::Program& program, cg::Math math) {
  return test::compile(program,
                       {.backend = test::backend(), .math = math, .tiles = {cg::Tiling::always}});
}

bool runs_on_a_cpu() { return test::backend() == "serial" || test::backend() == "openmp"; }
bool runs_on_a_device() { return test::backend() == "cuda" || test::backend() == "opencl"; }

/// Sums of these are exact, in any order.
std::vector<double> whole_values(int count) {
  std::vector<double> values = test::random_values(static_cast<std::size_t>(count), -99, 99);
  for (double& value : values) value = std::round(value);
  return values;
}

/// Checks the results, and returns whether an H100's blocks would share rows.
template <class... Arguments>
bool check_sharing(const auto& body, const Arguments&... arguments) {
  const cg::Program program = cg::lower(cg::trace(body, arguments...));
  const cg::Function f = compile_forced(program, cg::Math::fast);
  const cg::Comparison found = cg::check(f, body, arguments...);
  CHECK_MESSAGE(static_cast<bool>(found), found);
  const bool shares = test::contains(f.source(), "a block shares");
  if (test::backend() == "cuda") return shares;
  CHECK_FALSE(shares);
  const cg::detail::Settings settings{.math = cg::Math::fast, .tiles = {cg::Tiling::always}};
  return test::contains(generate(program.data(), cg::detail::cuda_target(132), settings, {}).source,
                        "a block shares");
}

/// Two fields on a ring. With `probes`, one end also reads the middle.
template <class T>
void react(T* fields, int n, int steps, bool probes) {
  std::vector<T> now(fields, fields + 2 * n);
  std::vector<T> next(now);
  for (int step = 0; step < steps; ++step) {
    for (int at = 0; at < n; ++at) {
      const T flow = now[(at + n - 2) % n] - now[n + (at + 1) % n];
      next[at] = now[at] / 2 + flow / 4;
      next[n + at] = now[n + at] / 3 - flow / 5;
      if (probes && at == 0) next[at] += now[7] / 8;
    }
    std::swap(now, next);
  }
  std::ranges::copy(now, fields);
}

}  // namespace

TEST_CASE("totals along a matrix's rows and then down its columns read it once, at any size") {
  for (const auto& [height, width] : {std::pair(600, 256), std::pair(523, 301)}) {
    const auto body = [rows = height, columns = width](auto a, auto x, auto totals, auto y) {
      for (int row = 0; row < rows; ++row) {
        const auto* entries = &a[row * columns];
        totals[row] = x[0];
        for (int at = 0; at < columns; ++at) {
          const auto term = entries[at] * x[at];
          totals[row] = rows % 2 == 0 ? fmax(totals[row], term) : totals[row] + term;
        }
        for (int at = 0; at < columns; ++at) y[at] += entries[at] * totals[row];
      }
    };
    CHECK(check_sharing(body, cg::in("a", whole_values(height * width)),
                        cg::in("x", whole_values(width)), cg::out("totals", whole_values(height)),
                        cg::inout("y", whole_values(width))));
  }
}

TEST_CASE("lanes do not share a loop that only some of them run") {
  static constexpr int columns = 128;
  const auto body = [](auto x, auto y) {
    for (int at = 0; at < 4 * columns; ++at) {
      const auto with_its_row = [&] {
        auto total = x[at];
        for (const auto& other : x.subspan(at / columns * columns, columns)) total += other * other;
        return total;
      };
      y[at] = cg::branch(x[at] > 0, with_its_row, [&] { return x[at]; });
    }
  };
  const std::vector<double> x = whole_values(4 * columns);
  CHECK_FALSE(check_sharing(body, cg::in("x", x), cg::out("y", x)));
}

TEST_CASE("stages share bands of rows, but only if no band needs another's") {
  for (const int reach : {0, 1}) {
    const auto body_at = [reach](int n) {
      return [=](auto a, auto y) {
        auto lengths = std::vector(n + 1, a[0]);
        for (int at = 0; at < (n + 1) * n; ++at) lengths[at / n] += a[at] * a[at];
        for (int at = 0; at < n * n; ++at)
          y[at % n] += a[at] * (lengths[at / n] - reach * lengths[at / n + reach]);
      };
    };
    const auto with_arrays = [](int n, auto use) {
      return use(cg::in("a", whole_values((n + 1) * n)), cg::inout("y", whole_values(n)));
    };
    const auto trace = [&](int n) {
      return with_arrays(n,
                         [&](const auto&... arrays) { return cg::trace(body_at(n), arrays...); });
    };
    constexpr int n = 1103;
    const cg::Program program = cg::generalize(trace, {.confirming_operations = 10'000}).at(n);
    const cg::Function f = compile_forced(program, cg::Math::fast);
    const cg::Comparison found =
        with_arrays(n, [&](const auto&... arrays) { return cg::check(f, body_at(n), arrays...); });
    CHECK_MESSAGE(static_cast<bool>(found), found);
    // The first two kernels total the rows, and the third needs those totals.
    if (runs_on_a_cpu())
      CHECK(test::contains(f.report().launch_summaries.at(2), "bands") == (reach == 0));
    // Unforced, it depends on the size of the cache, so the target is a fixed one.
    const cg::detail::Module unforced =
        generate(program.data(), {.vector_bytes = 32}, {.math = cg::Math::fast}, {});
    CHECK(test::contains(unforced.launches[cg::detail::StageId{2}].summary, "bands") ==
          (reach == 0));
  }
}

TEST_CASE("a device does two sweeps at a time, unless the rim needs the middle") {
  for (const char* name : {"heat", "poisson_3d"}) {
    const test::Scalable& one = test::scalable_named(name);
    const cg::Function f = compile_forced(one.family().at(one.sizes), cg::Math::exact);
    one.check(f, one.sizes);
    CHECK(test::contains(f.source(), "_rim") == runs_on_a_device());
    if (test::backend() != "cuda") break;  // The others take seconds to compile it.
  }
  for (const bool probes : {false, true}) {
    const auto trace = [probes](int n, int steps) {
      return cg::trace([=](auto fields) { react(fields.data(), n, steps, probes); },
                       cg::inout("fields", whole_values(2 * n)));
    };
    const cg::Family family =
        cg::generalize(trace, {.sizes = {{.least = 16}, {}}, .confirming_operations = 10'000});
    const cg::Function f = compile_forced(family.at(300, 12), cg::Math::exact);
    const cg::Comparison found = cg::check(
        f, [=](auto fields) { react(fields.data(), 300, 12, probes); },
        cg::inout("fields", whole_values(600)));
    CHECK_MESSAGE(static_cast<bool>(found), found);
    CHECK(test::contains(f.source(), "_rim") == (runs_on_a_device() && !probes));
  }
}

TEST_CASE("many planes that are a power of two apart keep their places") {
  static constexpr int length = 1024;
  static constexpr int planes = 12;
  const auto body = [](auto x, auto y) {
    for (int at = 0; at < length; ++at) {
      auto mixed = x[at];
      for (unsigned plane = 0; plane < planes; ++plane) {
        const auto next = x[plane * length + at];
        mixed = std::popcount(plane) % 2 == 0 ? mixed * next : mixed - next;
        y[plane * length + at] = mixed;
      }
    }
  };
  const std::vector<double> x = test::random_values(std::size_t{length} * planes, -2, 2);
  const cg::Function f = test::compile(cg::trace(body, cg::in("x", x), cg::out("y", x)));
  const cg::Comparison found = cg::check(f, body, cg::in("x", x), cg::out("y", x));
  CHECK_MESSAGE(static_cast<bool>(found), found);
  CHECK(test::contains(f.source(), "relayed") == runs_on_a_cpu());
}
