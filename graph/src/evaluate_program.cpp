#include <codegraph/ir/evaluate.hpp>

#include <algorithm>
#include <optional>

#include <codegraph/ir/available_memory.hpp>

namespace codegraph::detail {
namespace {

/// The buffers, as one instance sees them. Stores to arguments wait until it commits.
class Memory {
 public:
  struct Write {
    BufferId buffer;
    std::size_t element;
    Bits value;
  };

  Memory(const ProgramData& program, std::span<const HostArray> arguments, std::size_t first)
      : program_(program), first_(first) {
    for (const Buffer& buffer : program.buffers) {
      if (buffer.storage == Storage::argument) {
        arrays_.push_back(arguments[arrays_.size()]);
      } else if (buffer.storage == Storage::table || buffer.storage == Storage::integers) {
        arrays_.emplace_back();
      } else {
        // Not zeros, which could hide a load of something that was never stored.
        with_memory(buffer.bytes(1), "the call's temporaries",
                    [&] { temporaries_.emplace_back(buffer.bytes(1), std::byte{0xFF}); });
        arrays_.push_back({temporaries_.back().data()});
      }
    }
  }

  void begin(std::size_t instance) {
    instance_ = instance;
    pending_.clear();
  }

  std::size_t instance_number() const { return first_ + instance_; }

  Bits load(BufferId id, std::size_t element) const {
    const Buffer& buffer = program_.buffers[id];
    if (buffer.storage == Storage::table || buffer.storage == Storage::integers)
      return buffer.entry(static_cast<std::int64_t>(element));
    const HostArray& array = arrays_[index_of(id)];
    return read_element(buffer.type, array.data, array.position(instance_, element));
  }

  void store(BufferId buffer, std::size_t element, Bits value) {
    if (program_.buffers[buffer].storage == Storage::argument) {
      pending_.push_back({buffer, element, value});
    } else {
      write({buffer, element, value});
    }
  }

  /// Takes back the latest stores to arguments.
  std::vector<Write> retract(std::size_t count) {
    std::vector<Write> latest(pending_.end() - static_cast<std::ptrdiff_t>(count), pending_.end());
    pending_.resize(pending_.size() - count);
    return latest;
  }

  void rotate(const Rotation& rotation) { rotation.apply(arrays_); }

  void commit() {
    for (const Write& pending : pending_) write(pending);
  }

 private:
  void write(const Write& what) {
    const HostArray& array = arrays_[index_of(what.buffer)];
    write_element(program_.buffers[what.buffer].type, array.data,
                  array.position(instance_, what.element), what.value);
  }

  const ProgramData& program_;
  std::size_t first_;
  std::vector<HostArray> arrays_;  ///< By buffer.
  std::vector<std::vector<std::byte>> temporaries_;
  std::vector<Write> pending_;
  std::size_t instance_ = 0;
};

/// Each step returns false once a guard has failed.
class KernelEvaluator {
 public:
  KernelEvaluator(const Kernel& kernel, Memory& memory)
      : kernel_(kernel), memory_(memory), counters_(kernel.extents.size()) {
    for (const Value& value : kernel.values) values_.add(value.constant.value_or(0));
  }

  /// Runs every thread of one instance, and returns the site of a guard that fails.
  std::optional<std::uint32_t> run(std::int64_t turn) {
    if (kernel_.turn) counters_[*kernel_.turn] = turn;
    return run_axes(kernel_.axes) ? std::nullopt : std::optional(failed_site_);
  }

  /// Makes the thread with this number the current one, and returns the instance that it is.
  std::size_t go_to(std::int64_t thread) {
    for (const CounterId axis : kernel_.axes | std::views::reverse) {
      counters_[axis] = thread % kernel_.extent(axis);
      thread /= kernel_.extent(axis);
    }
    return kernel_.instance ? element(*kernel_.instance) : 0;
  }

  /// `run`, for the current thread alone.
  std::optional<std::uint32_t> run_thread() {
    return run(kernel_.body) ? std::nullopt : std::optional(failed_site_);
  }

  bool operator()(const Compute& compute) {
    const auto [a, b, c] = compute.slots;
    values_[compute.result] = compute.operation.op() == Op::instance
                                  ? memory_.instance_number()
                                  : evaluate(compute.operation, values_[a], values_[b], values_[c]);
    return true;
  }

  bool operator()(const Load& load) {
    values_[load.result] = memory_.load(load.from.buffer, element(load.from.index));
    return true;
  }

  bool operator()(const Store& store) {
    memory_.store(store.to.buffer, element(store.to.index), values_[store.value]);
    return true;
  }

  bool operator()(const Guard& guard) {
    failed_site_ = from_bits<std::uint32_t>(values_[guard.site]);
    return values_[guard.condition] != 0;
  }

  bool operator()(const Loop& loop) {
    for (const Carried& carried : loop.carried)
      values_[carried.variable] = values_[carried.initial];
    const std::int64_t trips = loop.varying ? from_bits<std::int32_t>(values_[loop.varying->count])
                                            : kernel_.extent(loop.counter);
    const auto goes_on = [&](std::int64_t trip) {
      if (loop.is_counted()) return trip < trips;
      return values_[loop.condition()] != 0 && (trip == 0 || loop.control == Control::condition);
    };
    for (std::int64_t trip = 0; goes_on(trip); ++trip) {
      counters_[loop.counter] = trip;
      if (!run(loop.body)) return false;
      next_.clear();
      for (const Carried& carried : loop.carried) next_.push_back(values_[carried.next]);
      for (std::size_t at = 0; at < next_.size(); ++at) {
        values_[loop.carried[at].variable] = next_[at];
      }
    }
    return true;
  }

 private:
  bool run_axes(std::span<const CounterId> axes) {
    if (axes.empty()) {
      const auto fails = [&](const Index& condition) { return sum_of(condition) < 0; };
      return std::ranges::any_of(kernel_.conditions, fails) || run(kernel_.body);
    }
    const std::optional<Access>& width = kernel_.width;
    const std::int64_t extent =
        width ? from_bits<std::int32_t>(memory_.load(width->buffer, element(width->index)))
              : kernel_.extent(axes.front());
    for (std::int64_t at = 0; at < extent; ++at) {
      counters_[axes.front()] = at;
      if (!run_axes(axes.subspan(1))) return false;
    }
    return true;
  }

  bool run(const Block& block) {
    return std::ranges::all_of(block,
                               [&](const Statement& one) { return std::visit(*this, one.kind); });
  }

  std::int64_t sum_of(const Index& index) const {
    std::int64_t sum = index.offset.fixed();
    for (const Term& term : index.terms) sum += counters_[term.counter] * term.stride.fixed();
    if (index.indirect) sum += from_bits<std::int32_t>(values_[*index.indirect]);
    return sum;
  }

  std::size_t element(const Index& index) const { return static_cast<std::size_t>(sum_of(index)); }

  const Kernel& kernel_;
  Memory& memory_;
  IdVector<ValueId, Bits> values_;
  IdVector<CounterId, std::int64_t> counters_;
  std::vector<Bits> next_;
  std::uint32_t failed_site_ = 0;
};

/// Of a program whose threads are instances.
std::vector<Failure> run_threads(const ProgramData& program, Memory& memory,
                                 std::span<const Failure> only) {
  std::vector<Failure> failures;
  for (const Kernel& kernel : program.kernels()) {
    KernelEvaluator evaluator(kernel, memory);
    for (std::int64_t thread = 0; thread < kernel.threads(); ++thread) {
      const std::size_t instance = evaluator.go_to(thread);
      if (!only.empty() && !std::ranges::binary_search(only, instance, {}, &Failure::instance))
        continue;
      if (const auto site = evaluator.run_thread()) failures.push_back({instance, *site});
    }
  }
  memory.commit();
  std::ranges::sort(failures, {}, &Failure::instance);
  return failures;
}

/// It stops after the first row in which a guard fails.
std::vector<Failure> run_fold(const ProgramData& program, const Fold& fold, Memory& memory) {
  using Term = std::vector<Bits>;
  const std::vector<Kernel>& kernels = program.stages[StageId()].kernels;
  KernelEvaluator terms(kernels[0], memory);
  KernelEvaluator combiner(kernels[1], memory);
  const std::size_t members = fold.operands.size();
  std::vector<Failure> failures;
  std::vector<Memory::Write> stores;

  const auto combine = [&](Term left, const Term& right) {
    if (!failures.empty()) return left;
    for (std::size_t at = 0; at < members; ++at) {
      memory.store(fold.operands[at], Fold::left, left[at]);
      memory.store(fold.operands[at], Fold::right, right[at]);
    }
    if (const auto site = combiner.run_thread()) failures.push_back({0, *site});
    for (std::size_t at = 0; at < members; ++at)
      left[at] = memory.load(fold.operands[at], Fold::combined);
    return left;
  };
  const auto term_of = [&](std::int64_t thread) {
    terms.go_to(thread);
    if (const auto site = failures.empty() ? terms.run_thread() : std::nullopt)
      failures.push_back({static_cast<std::size_t>(thread / Fold::terms_of_an_instance), *site});
    Term term(members);
    if (!failures.empty()) return term;
    stores = memory.retract(members);
    std::ranges::transform(stores, term.begin(), &Memory::Write::value);
    return term;
  };
  const auto put = [&](std::size_t /*at*/, const Term& result) {
    for (std::size_t at = 0; at < stores.size(); ++at)
      memory.store(stores[at].buffer, stores[at].element, result[at]);
  };

  Term initial;
  for (const BufferId scalar : fold.initial) initial.push_back(memory.load(scalar, 0));
  const std::int64_t length = kernels[0].extent(kernels[0].axes.back());
  for (std::int64_t first = 0; first < kernels[0].threads() && failures.empty(); first += length) {
    fold_row(
        fold.kind, static_cast<std::size_t>(length),
        initial.empty() ? std::nullopt : std::optional(initial), combine,
        [&](std::size_t at) { return term_of(first + static_cast<std::int64_t>(at)); }, put);
  }
  if (failures.empty()) memory.commit();
  return failures;
}

}  // namespace

std::vector<Failure> evaluate(const ProgramData& program, std::span<const HostArray> arguments,
                              std::size_t count, std::span<const Failure> only, std::size_t first) {
  require_runnable(program);
  const StandardArithmetic arithmetic;
  Memory memory(program, arguments, first);
  if (program.fold) return run_fold(program, *program.fold, memory);
  if (program.instances != 0) return run_threads(program, memory, only);
  IdVector<StageId, std::vector<KernelEvaluator>> stages(program.stages.size());
  for (const StageId id : program.stages.ids()) {
    for (const Kernel& kernel : program.stages[id].kernels) {
      stages[id].emplace_back(kernel, memory);
    }
  }
  IdVector<StageId, std::int64_t> turns(program.stages.size());
  const auto run_stages = [&](bool per_instance) {
    std::ranges::fill(turns, 0);
    std::optional<std::uint32_t> site;
    const auto run = [&](StageId id) {
      if (program.stages[id].per_instance() != per_instance) return;
      for (KernelEvaluator& kernel : stages[id]) {
        if (!site) site = kernel.run(turns[id]);
      }
      ++turns[id];
    };
    for_each_run(program.steps, run, [&](const Rotation& rotation) { memory.rotate(rotation); });
    return site;
  };

  run_stages(false);
  std::vector<Failure> failures;
  for (std::size_t at = 0; at < (only.empty() ? count : only.size()); ++at) {
    const std::size_t instance = only.empty() ? at : only[at].instance;
    memory.begin(instance);
    const std::optional<std::uint32_t> site = run_stages(true);
    if (site) {
      failures.push_back({instance, *site});
    } else {
      memory.commit();
    }
  }
  return failures;
}

}  // namespace codegraph::detail
