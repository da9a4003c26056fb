#include "fuzz/programs/batch.hpp"

#include <fmt/format.h>

#include <cstring>

#include "fuzz/programs/walker.hpp"

namespace fuzz {
namespace {

template <class T>
T special_value(std::mt19937_64& engine) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::floating_point<T>) {
    constexpr std::array<T, 11> sizes{
        Limits::quiet_NaN(), Limits::infinity(),   0,      1,     0.5, 2.5, Limits::max(),
        Limits::min(),       Limits::denorm_min(), 0x1p31, 0x1p63};
    const T size = sizes[engine() % sizes.size()];
    return engine() % 2 == 0 ? size : -size;
  } else {
    const std::array values{Limits::min(), Limits::max(), T(0), T(-1), T(32), T(engine())};
    return values[engine() % values.size()];
  }
}

template <class T>
T usual_value(bool is_whole, std::mt19937_64& engine) {
  if (std::same_as<T, bool>) return T(engine() % 2);
  if (std::floating_point<T> && !is_whole)
    return T(static_cast<double>(engine() >> 11U) * 0x1p-51 - 2);
  return T(static_cast<int>(engine() % 7) - (std::is_signed_v<T> ? 3 : 0));
}

std::span<std::byte> row_of(cg::DynamicArray& array, std::size_t row) {
  const std::size_t bytes = array.columns() * size_of(array.type());
  return array.bytes().subspan(row * bytes, bytes);
}

}  // namespace

Batch random_batch(const Node& script, const Layout& layout, std::size_t count, int specials,
                   std::mt19937_64& engine) {
  const bool is_fast = script.find(Word::fast_) != nullptr;
  Batch batch;
  for (const cg::Argument& argument : layout.arguments()) {
    batch.emplace_back(argument.type, argument.is_shared() ? 1 : count, argument.size);
    with_type(argument.type, [&]<class T>(T) {
      for (T& value : batch.back().as<T>()) {
        const bool is_special = !is_fast && std::cmp_less(engine() % 100, specials);
        value = is_special ? special_value<T>(engine) : usual_value<T>(is_fast, engine);
      }
    });
  }
  return batch;
}

void mix_in(const Batch& example, const Layout& layout, Batch& batch, std::mt19937_64& engine) {
  const std::uint64_t half = engine();
  const std::uint64_t chosen = half | engine();
  for (std::size_t at = 0; at < batch.size(); ++at) {
    for (std::size_t row = 0; row < batch[at].rows(); ++row) {
      if ((chosen >> (layout.arguments()[at].is_shared() ? 63 : row % 63) & 1U) != 0)
        std::ranges::copy(example[at].bytes(), row_of(batch[at], row).begin());
    }
  }
}

void transpose(const Layout& layout, Batch& batch) {
  for (std::size_t at = 0; at < batch.size(); ++at) {
    if (layout.arguments()[at].is_shared()) continue;
    const cg::DynamicArray& from = batch[at];
    cg::DynamicArray to(from.type(), from.columns(), from.rows());
    const std::size_t bytes = size_of(from.type());
    for (std::size_t element = 0; element < from.size(); ++element) {
      std::memcpy(&row_of(to, element % from.columns())[element / from.columns() * bytes],
                  &from.bytes()[element * bytes], bytes);
    }
    batch[at] = std::move(to);
  }
}

Expectation::Expectation(const Node& script, const Layout& layout, const Batch& given,
                         std::size_t count)
    : layout_(layout),
      is_fast_(script.find(Word::fast_) != nullptr),
      given_(given),
      expected_(given) {
  for (std::size_t instance = 0; instance < count; ++instance)
    promises.push_back(run_serially(script, layout, expected_, instance));
}

std::size_t Expectation::check(const Batch& results, std::span<const std::size_t> failed,
                               const std::vector<std::uint64_t>* known) const {
  std::size_t passed = 0;
  for (std::size_t instance = 0; instance < promises.size(); ++instance) {
    const Promise& promise = promises[instance];
    const bool has_failed = std::ranges::binary_search(failed, instance);
    if (has_failed) compare(results, given_, instance);
    if (promise.is_void) continue;
    const bool may_fail =
        promise.must_fail || promise.may_fail || (known != nullptr && promise.path != *known);
    if (has_failed && !may_fail) throw Difference(fmt::format("instance {} failed", instance));
    if (has_failed) continue;
    if (promise.must_fail) throw Difference(fmt::format("instance {} did not fail", instance));
    compare(results, expected_, instance);
    ++passed;
  }
  return passed;
}

void Expectation::compare(const Batch& results, const Batch& expected, std::size_t instance) const {
  for (std::size_t at = 0; at < results.size(); ++at) {
    const cg::Argument& argument = layout_.arguments()[at];
    const std::size_t first = argument.is_shared() ? 0 : instance * argument.size;
    with_type(argument.type, [&]<class T>(T) {
      const std::span<const T> found = results[at].as<T>().subspan(first, argument.size);
      const std::span<const T> wanted = expected[at].as<T>().subspan(first, argument.size);
      const auto [x, y] = std::ranges::mismatch(found, wanted, [&](T a, T b) {
        return cg::detail::to_bits(a) == cg::detail::to_bits(b) ||
               (std::isnan(a) && std::isnan(b)) || (is_fast_ && a == b);
      });
      if (x == found.end()) return;
      throw Difference(fmt::format("in instance {}, {}[{}] is {}, not {}", instance, argument.name,
                                   x - found.begin(), *x, *y));
    });
  }
}

}  // namespace fuzz
