#include "tuning/function_trials.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <deque>

#include <codegraph/guard_error.hpp>

#include "check_call.hpp"
#include "function_state.hpp"

namespace codegraph::detail::tuner {
namespace {

/// The last copy may be cut short.
void repeat(std::span<const std::byte> pattern, std::span<std::byte> to) {
  std::size_t filled = std::min(pattern.size(), to.size());
  if (filled > 0) std::memcpy(to.data(), pattern.data(), filled);
  for (; filled < to.size(); filled *= 2)
    std::memcpy(&to[filled], to.data(), std::min(filled, to.size() - filled));
}

}  // namespace

class FunctionTrials::Batch {
 public:
  Batch(FunctionTrials& trials, Function function, std::size_t count, Device* gpu)
      : trials_(trials), function_(std::move(function)), count_(count), gpu_(gpu) {
    for (const Argument& argument : trials.arguments_) {
      arrays_.emplace_back(argument.type, argument.is_shared() ? 1 : count, argument.size);
      trials.fill(arrays_.size() - 1, arrays_.back());
    }
    passed_ = pass_arrays(trials.arguments_, arrays_);
    for (std::size_t at = 0; at < passed_.size(); ++at) {
      passed_[at].is_planar = trials.is_planar_[at];
      if (gpu != nullptr && !passed_[at].is_scalar)
        passed_[at].container = &containers_.emplace_back();
    }
  }

  void run() {
    boost::container::small_vector<Passed, 16> passed(passed_.begin(), passed_.end());
    try {
      call(function_.state(), {0, count_}, {passed.data(), passed.size()});
    } catch (const GuardError& error) {
      trials_.failing_ = std::max(trials_.failing_, static_cast<double>(error.instances().size()) /
                                                        static_cast<double>(count_));
    }
    bring_to_the_gpu();
  }

  void reset() {
    for (std::size_t at = 0; at < passed_.size(); ++at) {
      if (trials_.arguments_[at].role != Role::inout) continue;
      Passed on_host = passed_[at];
      Residence residence({&on_host, 1}, std::array{Usage::replaces}, nullptr);
      trials_.fill(at, arrays_[at]);
      residence.finish();
    }
    bring_to_the_gpu();
  }

 private:
  /// Leaves the host with none of the arrays.
  void bring_to_the_gpu() {
    for (Passed array : gpu_ != nullptr ? std::span(passed_) : std::span<Passed>()) {
      if (array.container == nullptr || (!is_on_host(array) && device_holding(array) == gpu_))
        continue;
      const Residence residence({&array, 1}, std::array{Usage::updates}, gpu_);
      gpu_->synchronize();
    }
  }

  FunctionTrials& trials_;
  Function function_;
  std::size_t count_;
  Device* gpu_;
  std::vector<DynamicArray> arrays_;
  std::deque<Container> containers_;
  std::vector<Passed> passed_;
};

FunctionTrials::FunctionTrials(std::span<const Argument> arguments, std::size_t count,
                               std::span<Passed> sample)
    : arguments_(arguments), count_(count) {
  if (count == 0) throw Error("tuning: the sample has no instances");
  std::vector<Argument> only_read(arguments.begin(), arguments.end());
  for (Argument& argument : only_read) {
    if (argument.is_written()) argument.role = Role::in;
  }
  check_call(only_read, sample, count);
  for (const Passed& array : sample) {
    const Argument& argument = arguments[sample_.size()];
    DynamicArray& copy =
        sample_.emplace_back(argument.type, argument.is_shared() ? 1 : count, argument.size);
    if (array.size > 0) peek_elements(array, 0, array.size, copy.bytes().data());
    is_planar_.push_back(array.is_planar);
  }
}

FunctionTrials::FunctionTrials(std::span<const Argument> arguments, std::uint64_t seed)
    : arguments_(arguments), is_planar_(arguments.size()) {
  constexpr std::size_t elements = 1 << 16;
  std::size_t longest = 1;
  for (const Argument& argument : arguments)
    longest = std::max(longest, argument.is_shared() ? 0 : argument.size);
  count_ = elements / longest + 1;
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> around_one(0.5, 1.5);
  for (const Argument& argument : arguments) {
    DynamicArray& array =
        sample_.emplace_back(argument.type, argument.is_shared() ? 1 : count_, argument.size);
    // Integers are 1 or 2, since they may be indices or divisors.
    for (std::size_t at = 0; at < std::min(array.size(), 2 * elements); ++at) {
      const double value = around_one(random) + (is_real(argument.type) ? 0 : 1);
      write_element(argument.type, array.bytes().data(), static_cast<std::int64_t>(at),
                    convert(to_bits(value), Type::float64, argument.type));
    }
    if (array.size() > 2 * elements)
      repeat(array.bytes().first(2 * elements * size_of(argument.type)),
             array.bytes().subspan(2 * elements * size_of(argument.type)));
  }
}

void FunctionTrials::fill(std::size_t at, DynamicArray& array) const {
  const std::span<const std::byte> sample = sample_[at].bytes();
  const std::size_t planes = is_planar_[at] ? array.columns() : 1;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    const std::size_t from = sample.size() / planes;
    const std::size_t to = array.bytes().size() / planes;
    repeat(sample.subspan(plane * from, from), array.bytes().subspan(plane * to, to));
  }
}

Trial FunctionTrials::make(const Function& function, std::size_t count, Device* gpu) {
  // Every size's arrays are kept, in two places, with copies to check them by.
  constexpr double copies = 6;
  double bytes = 0;
  for (const Argument& argument : arguments_)
    bytes += static_cast<double>(argument.size * size_of(argument.type)) *
             static_cast<double>(argument.is_shared() ? 1 : count);
  const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (count > 1 && copies * bytes > memory) {
    throw Error(
        fmt::format("tuning: a batch of {} takes {:.3g} bytes, and this machine has too little "
                    "memory for {} of those: choose a smaller largest size",
                    count, bytes, copies));
  }
  const auto batch = std::make_shared<Batch>(*this, function, count, gpu);
  batch->reset();
  const ProgramData& program = planned_program_of(function).forecast.program();
  const bool updates = std::ranges::count(arguments_, Role::inout, &Argument::role) > 0;
  return {[batch] { batch->run(); }, [batch] { batch->reset(); },
          updates &&
              (has_guards(program) || std::ranges::any_of(program.kernels(), is_steered_by_data))};
}

}  // namespace codegraph::detail::tuner
