#include "work.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <stdexcept>
#include <thread>

#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

namespace bench {
namespace {

/// One array of a batch.
template <class T>
struct Instances {
  std::span<const T> all;
  std::size_t size;
  bool is_planar = false;

  std::size_t count() const { return all.size() / size; }

  std::vector<T> operator[](std::size_t instance) const {
    std::vector<T> one(size);
    for (std::size_t at = 0; at < size; ++at)
      one[at] = all[is_planar ? at * count() + instance : instance * size + at];
    return one;
  }
};

template <class T, class Serial>
void check(const std::string& who, Instances<T> results, double tolerance, Serial serial) {
  const std::size_t step = results.count() / 3000 | 1U;
  for (std::size_t left = results.count(); left > 0; left -= std::min(left, step)) {
    const std::vector<T> expected = serial(left - 1);
    const std::vector<T> actual = results[left - 1];
    for (std::size_t at = 0; at < expected.size(); ++at) {
      if (std::abs(actual[at] - expected[at]) <= tolerance * (1 + std::abs(expected[at]))) continue;
      throw std::runtime_error(fmt::format("{} is wrong: element {} of instance {} is {}, not {}",
                                           who, at, left - 1, actual[at], expected[at]));
    }
  }
}

}  // namespace

/// Between 0.5 and 2. The standard engines would take longer than the benchmark.
template <class T>
std::vector<T> random_values(std::size_t size) {
  static std::uint64_t state = 1;
  std::vector<T> values(size);
  for (T& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<T>(0.5 + 1.5 * 0x1p-53 *
                                     static_cast<double>(static_cast<std::int64_t>(state >> 11U)));
  }
  return values;
}

template std::vector<float> random_values(std::size_t);
template std::vector<double> random_values(std::size_t);

int count_cores() { return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U)); }

std::string spell_count(std::size_t count) {
  if (count < 1000) return fmt::to_string(count);
  if (count > 100'000 && std::has_single_bit(count))
    return fmt::format("2^{}", std::countr_zero(count));
  return fmt::format("{},{:03}", spell_count(count / 1000), count % 1000);
}

cg::Graph trace_black_scholes() {
  const auto body = [](auto option, auto r, auto v, auto price) {
    workloads::black_scholes(option.data(), r, v, price.data());
  };
  return cg::trace(body, cg::in("option", std::vector<float>(3, 1)), cg::param("rate", rate),
                   cg::param("volatility", volatility), cg::out("price", std::vector<float>(2)));
}

cg::Graph trace_lorenz() {
  const auto body = [](auto state, auto dt) { workloads::lorenz(state.data(), dt, lorenz_steps); };
  return cg::trace(body, cg::inout("state", std::vector<double>(3, 1)), cg::param("dt", lorenz_dt));
}

cg::Graph trace_matmul(int n) {
  const std::vector<float> matrix(static_cast<std::size_t>(n) * static_cast<std::size_t>(n), 1);
  const auto body = [n](auto a, auto b, auto c) {
    workloads::matmul(a.data(), b.data(), c.data(), n);
  };
  return cg::trace(body, cg::in("a", matrix), cg::in("b", matrix), cg::out("c", matrix));
}

void check_black_scholes(const std::string& who, std::span<const float> options,
                         std::span<const float> prices, bool is_planar) {
  check(who, Instances<float>{prices, 2, is_planar}, 1e-5, [&](std::size_t instance) {
    std::vector<float> price(2);
    workloads::black_scholes(Instances<float>{options, 3, is_planar}[instance].data(), rate,
                             volatility, price.data());
    return price;
  });
}

void check_lorenz(const std::string& who, std::span<const double> before,
                  std::span<const double> after, bool is_planar) {
  check(who, Instances<double>{after, 3, is_planar}, 1e-9, [&](std::size_t instance) {
    std::vector<double> state = Instances<double>{before, 3, is_planar}[instance];
    workloads::lorenz(state.data(), lorenz_dt, lorenz_steps);
    return state;
  });
}

void check_matmul(const std::string& who, std::span<const float> a, std::span<const float> b,
                  std::span<const float> c, int n) {
  const std::size_t size = static_cast<std::size_t>(n) * static_cast<std::size_t>(n);
  check(who, Instances<float>{c, size}, 1e-5, [&](std::size_t instance) {
    std::vector<float> product(size);
    workloads::matmul(&a[instance * size], &b[instance * size], product.data(), n);
    return product;
  });
}

}  // namespace bench
