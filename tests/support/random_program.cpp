#include "support/random_program.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace test {

RandomProgram::RandomProgram(std::uint64_t seed, bool has_branches)
    : engine_(seed),
      has_branches_(has_branches),
      size_(std::array<std::size_t, 6>{3, 8, 16, 61, 240, 1200}[pick(6)]) {
  shuffle_.resize(size_);
  std::iota(shuffle_.begin(), shuffle_.end(), 0);
  for (std::size_t at = 1; at < size_; ++at) std::swap(shuffle_[at], shuffle_[pick(at + 1)]);
  for (std::size_t at = 0; at < size_; ++at)
    constants_.push_back(static_cast<double>(pick(17)) / 8 - 1);
  steps_ = make_block({});
}

std::size_t RandomProgram::pick(std::size_t choices) { return engine_() % choices; }

RandomProgram::Operand RandomProgram::make_operand(Place place,
                                                   std::span<const std::size_t> trips) {
  Operand operand{
      .place = place, .offset = pick(std::min<std::size_t>(size_, 4)), .is_shuffled = pick(8) == 0};
  // Mostly as the indices of an array of this shape would be.
  std::size_t stride = 1 + pick(4) / 3 * pick(4);
  for (std::size_t depth = trips.size(); depth-- > 0;) {
    if (pick(5) == 0) continue;
    operand.strides[depth] = pick(10) == 0 ? size_ - 1 : stride;
    stride *= trips[depth];
  }
  return operand;
}

RandomProgram::Operand RandomProgram::make_source(std::span<const std::size_t> trips) {
  constexpr std::array places{Place::reg,      Place::reg,    Place::reg,    Place::reg,
                              Place::constant, Place::table,  Place::scalar, Place::input,
                              Place::input,    Place::shared, Place::state};
  return make_operand(places[pick(places.size())], trips);
}

RandomProgram::Step RandomProgram::make_computation(std::span<const std::size_t> trips) {
  Step step{.action = static_cast<Action>(pick(has_branches_ ? 9 : 8)),
            .to = make_operand(Place::reg, trips)};
  step.to.offset = pick(register_count);
  for (Operand& operand : step.from) operand = make_source(trips);
  if (pick(2) == 0) step.from[0] = step.to;
  return step;
}

std::vector<RandomProgram::Step> RandomProgram::make_block(std::vector<std::size_t> trips) {
  std::vector<Step> steps;
  // Fresh registers make the trips of an outer loop independent, and so make threads.
  if (trips.size() <= 1 ? pick(5) != 0 : pick(4) == 0) {
    for (std::size_t reg = 0; reg < register_count; ++reg) {
      const Place from =
          std::array{Place::constant, Place::input, Place::state, Place::scalar}[pick(4)];
      steps.push_back({.to = {.offset = reg}, .from = {make_operand(from, trips)}});
    }
  }

  const std::size_t runs =
      std::accumulate(trips.begin(), trips.end(), std::size_t{1}, std::multiplies<>());
  for (std::size_t left = 1 + pick(5); left > 0; --left) {
    Step& step = steps.emplace_back();
    if (trips.size() < deepest && runs <= 40 && pick(trips.empty() ? 2 : 4) == 0) {
      step.action = Action::loop;
      step.trips = std::array<std::size_t, 7>{2, 3, 4, 5, 9, 20, 37}[pick(runs <= 9 ? 7 : 5)];
      trips.push_back(step.trips);
      step.body = make_block(trips);
      trips.pop_back();
    } else {
      step = make_computation(trips);
    }
  }

  for (std::size_t left = trips.size() <= 1 ? 1 + pick(3) : pick(4) / 3; left > 0; --left) {
    steps.push_back({.to = make_operand(pick(3) == 0 ? Place::state : Place::output, trips),
                     .from = {Operand{.offset = pick(register_count)}}});
  }
  return steps;
}

std::size_t RandomProgram::element(const Operand& operand,
                                   std::span<const std::size_t> counters) const {
  std::size_t at = operand.offset;
  for (std::size_t depth = 0; depth < counters.size(); ++depth)
    at += counters[depth] * operand.strides[depth];
  return operand.is_shuffled ? shuffle_[at % size_] : at % size_;
}

}  // namespace test
