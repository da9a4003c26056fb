#include "cpu_bands.hpp"

#include <algorithm>
#include <numeric>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/rounding.hpp>

#include "reuse.hpp"

namespace codegraph::detail {
namespace {

/// An access, as it moves along its kernel's first axis, whose points are the *rows*.
struct Sweep {
  std::size_t kernel;
  BufferId buffer;
  bool is_store;
  std::int64_t stride;  ///< 0 if a table has a part in it.
  std::int64_t first;   ///< The ends of what it touches in row 0.
  std::int64_t last;
  std::int64_t rows;

  std::int64_t last_of(std::int64_t count) const { return last + stride * (count - 1); }

  bool meets(const Sweep& other) const {
    return kernel != other.kernel && buffer == other.buffer && first <= other.last_of(other.rows) &&
           other.first <= last_of(rows);
  }
};

/// Stages in order, with the rows that each of their kernels has in a band.
class Chain {
 public:
  explicit Chain(const Context& context)
      : context_(&context), is_forced_(context.settings.tiles.tiling == Tiling::always) {}

  /// After false, the chain is of no more use.
  bool add(const Stage& stage) {
    return std::ranges::all_of(stage.kernels, [&](const Kernel& kernel) { return add(kernel); }) &&
           are_bands_apart() && (is_forced_ || bytes() <= 4L * context_->target.cache_bytes);
  }

  /// How often a kernel passes over a large array that an earlier one did.
  std::int64_t passes_saved() const {
    constexpr std::int64_t large = std::int64_t{8} << 20U;
    return std::ranges::count_if(sweeps_, [&](const Sweep& sweep) {
      return sweep.stride * sweep.rows * bytes_of(sweep) >= (is_forced_ ? 1 : large) &&
             std::ranges::any_of(sweeps_, [&](const Sweep& earlier) {
               return earlier.kernel < sweep.kernel && earlier.meets(sweep) &&
                      step_of(earlier) == step_of(sweep);
             });
    });
  }

  /// Makes a band enough for whole vectors and for the cost of starting it, and counts them.
  std::int64_t settle() {
    const auto has_short_vectors = [&] {
      for (std::size_t at = 0; at < rows_.size(); ++at) {
        if (kernels_[at]->axes.size() == 1 && rows_[at] % (context_->target.vector_bytes / 4) != 0)
          return true;
      }
      return false;
    };
    while (!is_forced_ && (has_short_vectors() || 4 * bytes() < context_->target.cache_bytes))
      scale(2);
    std::int64_t bands = std::numeric_limits<std::int64_t>::max();
    for (std::size_t at = 0; at < rows_.size(); ++at)
      bands = std::min(bands, kernels_[at]->extent(kernels_[at]->axes.front()) / rows_[at]);
    return bands >= (is_forced_ ? 2 : 64) ? bands : 0;
  }

  std::span<const std::int64_t> rows() const { return rows_; }

 private:
  bool add(const Kernel& kernel) {
    if (kernel.axes.empty() || !kernel.is_box() || kernel.turn || !kernel.per_instance ||
        is_guarded(kernel) || has_varying_loops(kernel) || find_reuse(*context_, kernel))
      return false;
    for_each_access(kernel, [&](const Access& access, bool is_store, std::int64_t) {
      if (context_->program.buffers[access.buffer].has_memory())
        sweeps_.push_back(sweep_of(kernel, access, is_store));
    });
    const std::int64_t rows = kernels_.empty() ? 1 : keep_pace();
    kernels_.push_back(&kernel);
    rows_.push_back(rows);
    return rows > 0 && sweeps_.size() <= 256;
  }

  Sweep sweep_of(const Kernel& kernel, const Access& access, bool is_store) const {
    const CounterId axis = kernel.axes.front();
    const std::int64_t stride = access.index.stride(axis).fixed();
    const std::int64_t size = context_->program.buffers[access.buffer].length().fixed();
    Sweep sweep{kernels_.size(), access.buffer, is_store, 0, 0, size - 1, kernel.extent(axis)};
    if (access.index.indirect || stride < 0) return sweep;
    Index row = access.index;
    std::erase_if(row.terms, [&](const Term& term) { return term.counter == axis; });
    const auto [first, last] = affine_range(kernel, row);
    std::tie(sweep.stride, sweep.first, sweep.last) =
        std::tuple(stride, first.fixed(), last.fixed());
    return sweep;
  }

  /// The rows at which the newest kernel goes through some array as fast as an earlier one; or 0.
  std::int64_t keep_pace() {
    for (const Sweep& sweep : sweeps_ | std::views::reverse) {
      if (sweep.kernel != kernels_.size() || sweep.stride == 0) continue;
      for (const Sweep& earlier : sweeps_) {
        if (earlier.stride == 0 || !earlier.meets(sweep)) continue;
        const std::int64_t factor = sweep.stride / std::gcd(step_of(earlier), sweep.stride);
        if (factor > earlier.rows / rows_[earlier.kernel]) continue;
        scale(factor);
        return step_of(earlier) / sweep.stride;
      }
    }
    return 0;
  }

  /// Two accesses that meet must move together, each band within a window of its own.
  bool are_bands_apart() const {
    return std::ranges::all_of(sweeps_, [&](const Sweep& store) {
      return !store.is_store || std::ranges::all_of(sweeps_, [&](const Sweep& other) {
        const std::int64_t last =
            std::max(store.last_of(rows_[store.kernel]), other.last_of(rows_[other.kernel]));
        return !store.meets(other) || (step_of(store) == step_of(other) &&
                                       last - std::min(store.first, other.first) < step_of(store));
      });
    });
  }

  /// Of the array that a band has most of.
  std::int64_t bytes() const {
    std::int64_t most = 1;
    for (const Sweep& sweep : sweeps_) most = std::max(most, step_of(sweep) * bytes_of(sweep));
    return most;
  }

  std::int64_t bytes_of(const Sweep& sweep) const {
    return static_cast<std::int64_t>(context_->program.buffers[sweep.buffer].element_bytes());
  }
  std::int64_t step_of(const Sweep& sweep) const { return sweep.stride * rows_[sweep.kernel]; }

  void scale(std::int64_t factor) {
    for (std::int64_t& rows : rows_) rows *= factor;
  }

  const Context* context_;
  bool is_forced_;
  std::vector<const Kernel*> kernels_;
  std::vector<std::int64_t> rows_;
  std::vector<Sweep> sweeps_;
};

/// So many of a kernel's rows from `first`, in each of some turns.
Kernel take_band(const Kernel& kernel, std::int64_t first, std::int64_t rows, std::int64_t turns) {
  KernelBuilder builder(kernel);
  Rewriter rewriter(kernel, builder);
  Index row{first};
  if (turns > 1) row.add(along(builder.add_turn(turns)), rows);
  if (rows > 1) row.add(along(builder.add_axis(rows)));
  rewriter.bind(kernel.axes.front(), row);
  for (const CounterId axis : std::span(kernel.axes).subspan(1))
    rewriter.bind(axis, along(builder.add_axis(kernel.extents[axis])));
  if (rows > 0) rewriter.copy(kernel.body);
  return std::move(builder).finish();
}

class Bander {
 public:
  explicit Bander(const Context& context) : context_(context), stages_(context.program.stages) {}

  void apply(ProgramData& program) && {
    for (std::span<const Step> rest = program.steps; !rest.empty();) {
      const std::size_t taken = take_chain(rest);
      if (taken == 0) steps_.push_back(rest.front());
      rest = rest.subspan(std::max<std::size_t>(taken, 1));
    }
    if (stages_.size() > program.stages.size()) set_stages(program, std::move(stages_), steps_);
  }

 private:
  const Stage& stage_of(const Step& step) const {
    return context_.program.stages[std::get<StageId>(step.kind)];
  }

  /// Returns how many of the first steps it has replaced.
  std::size_t take_chain(std::span<const Step> steps) {
    Chain chain(context_);
    Chain best = chain;
    std::size_t length = 0;
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (!std::holds_alternative<StageId>(steps[at].kind) || !chain.add(stage_of(steps[at])))
        break;
      if (chain.passes_saved() <= best.passes_saved()) continue;
      best = chain;
      length = at + 1;
    }
    const std::int64_t bands = length > 0 ? best.settle() : 0;
    if (bands == 0) return 0;

    Repeat repeat{.trips = bands, .is_parallel = true};
    Steps left_over;
    auto rows = best.rows().begin();
    for (const Step& step : steps.first(length)) {
      Stage banded;
      Stage rest;
      for (const Kernel& kernel : stage_of(step).kernels) {
        const std::int64_t done = bands * *rows;
        banded.kernels.push_back(take_band(kernel, 0, *rows++, bands));
        rest.kernels.push_back(
            take_band(kernel, done, kernel.extent(kernel.axes.front()) - done, 1));
      }
      repeat.body.push_back({stages_.add(std::move(banded))});
      left_over.push_back({stages_.add(std::move(rest))});
    }
    steps_.push_back({std::move(repeat)});
    std::ranges::move(left_over, std::back_inserter(steps_));
    return length;
  }

  const Context& context_;
  IdVector<StageId, Stage> stages_;
  Steps steps_;
};

}  // namespace

void run_in_bands(ProgramData& program, const Target& target, const Settings& settings,
                  const CallShape& shape) {
  if (shape.batched || program.open_sizes > 0 || program.fold || program.instances != 0 ||
      settings.tiles.tiling == Tiling::never)
    return;
  Bander(Context(program, target, settings, shape)).apply(program);
}

}  // namespace codegraph::detail
