// Random numbers from a counter. They need no state to be passed along, so the instances of a batch
// can draw them independently, and they are the same on every back end and on plain numbers.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include <codegraph/traced.hpp>

namespace codegraph {

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011): 128 random bits for each counter and
/// key. `Word` is `std::uint32_t`, or that traced.
template <class Word>
  requires std::same_as<detail::PlainOf<Word>, std::uint32_t>
std::array<Word, 4> philox(std::array<Word, 4> counter, std::array<Word, 2> key) {
  using Wide = Like<Word, std::uint64_t>;
  for (int round = 0; round < 10; ++round) {
    const Wide first = Wide(counter[0]) * 0xD2511F53U;
    const Wide second = Wide(counter[2]) * 0xCD9E8D57U;
    counter = {Word(second >> 32U) ^ counter[1] ^ key[0], Word(second),
               Word(first >> 32U) ^ counter[3] ^ key[1], Word(first)};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
  return counter;
}

/// Numbers of type `T`, which is `float` or `double`, plain or traced. Each seed has 2^64 streams.
///
/// It keeps count of its draws on the host. So a `branch`, a `while_loop` or a `parallel_for` that
/// draws from one made outside it is traced as ordinary code. To avoid that, make one inside, with
/// `first` from a traced count.
template <class T>
  requires std::floating_point<detail::PlainOf<T>>
class Philox {
 public:
  using Word = Like<T, std::uint32_t>;
  using Wide = Like<T, std::uint64_t>;

  /// `first` is the counter to start from. Each gives four words.
  Philox(const Wide& seed, const Wide& stream, const Wide& first = Wide(0))
      : key_{Word(seed), Word(seed >> 32U)},
        stream_{Word(stream), Word(stream >> 32U)},
        counter_(first) {}

  Word bits() {
    if constexpr (detail::TracedNumber<T>) detail::note_side_effect(scope_);
    if (used_ == words_.size()) {
      words_ = philox<Word>({Word(counter_), Word(counter_ >> 32U), stream_[0], stream_[1]}, key_);
      counter_ += 1U;
      used_ = 0;
    }
    return words_[used_++];
  }

  /// Between 0 and 1, and never either. A `float` takes one word, and a `double` two.
  T uniform() {
    // The bits are put under the exponent of 1, which is quicker than converting them.
    if constexpr (std::same_as<Plain, float>) {
      return codegraph::bit_cast<float>(bits() >> 9U | 0x3F800000U) - (1 - 0x1p-24F);
    } else {
      const Wide high = Wide(bits()) << 20U;
      const Wide fraction = high | bits() >> 12U;
      return codegraph::bit_cast<double>(fraction | std::uint64_t{0x3FF} << 52U) - (1 - 0x1p-53);
    }
  }

  /// With mean 0 and variance 1, by the method of Box and Muller, which gives two at a time.
  T normal() {
    using std::cos, std::log, std::sin, std::sqrt;
    if constexpr (detail::TracedNumber<T>) detail::note_side_effect(scope_);
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    const T radius = sqrt(-2 * log(uniform()));
    const T angle = 2 * std::numbers::pi_v<Plain> * uniform();
    spare_ = radius * sin(angle);
    return radius * cos(angle);
  }

 private:
  using Plain = detail::PlainOf<T>;

  std::array<Word, 2> key_;
  std::array<Word, 2> stream_;
  Wide counter_;
  std::array<Word, 4> words_{};
  std::size_t used_ = 4;
  T spare_{};
  bool has_spare_ = false;
  std::uint32_t scope_ = detail::TracedNumber<T> ? detail::current_scope() : 0;
};

}  // namespace codegraph
