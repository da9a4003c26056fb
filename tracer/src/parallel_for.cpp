// `parallel_for`, and the reads and writes that it has a say in.
#include <algorithm>
#include <limits>
#include <ranges>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "gather.hpp"
#include "prototype.hpp"

namespace codegraph::detail {
namespace {

/// The outermost `parallel_for` that a thread is in.
class ParallelLoop {
 public:
  ParallelLoop() : outer_(std::exchange(innermost, this)) {}
  ~ParallelLoop() { innermost = outer_; }
  ParallelLoop(const ParallelLoop&) = delete;
  ParallelLoop& operator=(const ParallelLoop&) = delete;

  /// Not one that belongs to a body which has started a trace of its own.
  static ParallelLoop* current() {
    return innermost != nullptr && innermost->run_ == Run::current() ? innermost : nullptr;
  }

  /// Returns false, having done nothing, if the body cannot be traced once.
  bool run_from_prototype(Recorder& recorder, std::int32_t iterations,
                          const std::function<void(Traced)>& body) {
    Prototype first(recorder);
    prototype = &first;
    const bool is_whole = first.trace(body);
    prototype = nullptr;
    if (!is_whole || first.may_read_its_targets()) return false;

    const Prototype::Write write = [&](const Elements& elements, Position position, Traced value,
                                       std::size_t within) {
      inner = within;
      const_cast<Traced&>(traced_of(elements)[claim(elements, position)]) = value;
    };
    for (iteration = 0; iteration < iterations; ++iteration) first.record(iteration, write);
    for (Traced& value : first.targets() | std::views::join) value = recorder.with_example(value);
    return true;
  }

  /// Returns the element, which no other iteration may write.
  std::size_t claim(const Elements& elements, Position position) {
    if (position.value.trace() != no_trace) {
      throw Error(
          "parallel_for is refused: the index of a scatter depends on the data, so two iterations "
          "can write one element");
    }
    const std::size_t at = checked_index(elements, position);
    const std::size_t bytes = elements.is_traced ? sizeof(Traced) : size_of(elements.type);
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(elements.data) / bytes + at;
    std::vector<Writer>& page = writers_[address / page_size * 32 + bytes];
    page.resize(page_size);
    Writer& writer = page[address % page_size];
    if (writer.iteration >= 0 && writer.iteration != iteration) {
      refuse(fmt::format("iterations {} and {}", writer.iteration, iteration), elements, at);
    }
    if (writer.iteration >= 0 && are_rivals(writer.inner, inner))
      refuse("two iterations of an inner one", elements, at);
    writer = {iteration, static_cast<std::uint32_t>(inner)};
    return at;
  }

  static std::size_t checked_index(const Elements& elements, Position position) {
    if (position.value.trace() == no_trace && position.value.ref() != 0)
      throw UndefinedValue(fault_of(position.value));
    if (position.value.bits < elements.size) return position.value.bits;
    const Type as_signed = size_of(position.type) == 4 ? Type::int32 : Type::int64;
    throw Error(fmt::format("scatter was given the index {}, but {} has {} elements",
                            format_value(as_signed, position.value.bits), name_of_array(elements),
                            elements.size));
  }

  Prototype* prototype = nullptr;  ///< While one is being traced.
  std::int32_t iteration = 0;
  std::size_t inner = 0;  ///< The running iteration of a loop inside this one, or 0.

  struct InnerIteration {
    std::size_t parent;
    std::size_t loop;  ///< Its loop's first.
  };

  std::vector<InnerIteration> inner_iterations{{}};  ///< In the order begun.

 private:
  struct Writer {
    std::int32_t iteration = -1;
    std::uint32_t inner = 0;
  };

  static constexpr std::uintptr_t page_size = 64;

  static std::string name_of_array(const Elements& elements) {
    const Run* run = Run::current();
    const auto argument = run != nullptr && elements.is_traced
                              ? run->argument_holding(traced_of(elements))
                              : std::nullopt;
    return argument ? fmt::format("'{}'", run->argument(*argument).name) : "the array";
  }

  [[noreturn]] static void refuse(std::string_view writers, const Elements& elements,
                                  std::size_t at) {
    throw Error(fmt::format("parallel_for is refused: {} both write element {} of {}", writers, at,
                            name_of_array(elements)));
  }

  /// Whether two inner iterations are in different trips of one loop.
  bool are_rivals(std::size_t a, std::size_t b) const {
    while (a != b && inner_iterations[a].loop != inner_iterations[b].loop) {
      std::size_t& later = a > b ? a : b;
      later = inner_iterations[later].parent;
    }
    return a != b;
  }

  static inline thread_local ParallelLoop* innermost = nullptr;

  ParallelLoop* outer_;
  const Run* run_ = Run::current();
  std::unordered_map<std::uintptr_t, std::vector<Writer>>
      writers_;  ///< By page and size of element.
};

}  // namespace

Traced gather(const Elements& elements, Position position) {
  const ParallelLoop* loop = ParallelLoop::current();
  return loop != nullptr && loop->prototype != nullptr ? loop->prototype->gather(elements, position)
                                                       : gather_now(elements, position);
}

[[gnu::noinline]] std::optional<std::size_t> scatter(const Elements& elements, Position position,
                                                     Traced value) {
  ParallelLoop* loop = ParallelLoop::current();
  if (loop != nullptr && loop->prototype != nullptr) {
    loop->prototype->scatter(elements, position, value, loop->inner);
    return std::nullopt;
  }
  Recorder* recorder = Run::recorder();
  if (recorder != nullptr && recorder->depth() > 0) {
    recorder->spoil_scope();
    return std::nullopt;
  }
  if (loop != nullptr) return loop->claim(elements, position);
  if (recorder != nullptr && position.value.trace() != no_trace) {
    recorder->guard(position.type, position.value, Cause::integer, __builtin_return_address(0));
  }
  return ParallelLoop::checked_index(elements, position);
}

void parallel_for(std::int64_t iterations, const std::function<void(Traced)>& body) {
  if (iterations > std::numeric_limits<std::int32_t>::max()) {
    throw Error(
        fmt::format("parallel_for has {} iterations, more than an Int can count", iterations));
  }
  if (iterations <= 0) return;
  const auto count = static_cast<std::int32_t>(iterations);
  if (ParallelLoop* outer = ParallelLoop::current()) {
    const std::size_t before = outer->inner;
    const std::size_t first = outer->inner_iterations.size();
    for (std::int32_t iteration = 0; iteration < count; ++iteration) {
      outer->inner = outer->inner_iterations.size();
      outer->inner_iterations.push_back({before, first});
      body({to_bits(iteration), 0});
    }
    outer->inner = before;
    return;
  }
  ParallelLoop loop;
  Recorder* recorder = Run::recorder();
  if (recorder != nullptr && recorder->depth() == 0 &&
      loop.run_from_prototype(*recorder, count, body))
    return;
  for (loop.iteration = 0; loop.iteration < count; ++loop.iteration) {
    loop.inner = 0;
    loop.inner_iterations.resize(1);
    body({to_bits(loop.iteration), 0});
  }
}

}  // namespace codegraph::detail
