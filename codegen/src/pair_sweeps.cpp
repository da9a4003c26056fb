#include "pair_sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <codegraph/ir/rewriter.hpp>

namespace codegraph::detail {
namespace {

/// A number for each of a kernel's axes.
using Point = std::vector<std::int64_t>;

struct Box {
  Point first;
  Point extents;

  Box shrunk(const Point& margins) const {
    Box inner = *this;
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
      inner.first[axis] += margins[axis];
      inner.extents[axis] -= 2 * margins[axis];
    }
    return inner;
  }

  /// What lies around a box inside it.
  std::vector<Box> around(const Box& inner) const {
    std::vector<Box> sides;
    Box rest = *this;
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
      Box side = rest;
      side.extents[axis] = inner.first[axis] - first[axis];
      if (side.extents[axis] == 0) continue;
      sides.push_back(side);
      side.first[axis] = inner.first[axis] + inner.extents[axis];
      sides.push_back(side);
      rest.first[axis] = inner.first[axis];
      rest.extents[axis] = inner.extents[axis];
    }
    return sides;
  }
};

Box box_of(const Kernel& kernel) {
  Box box{Point(kernel.axes.size(), 0)};
  for (const CounterId axis : kernel.axes) box.extents.push_back(kernel.extent(axis));
  return box;
}

/// For each array that a sweep reads the last version of, the one that has the next.
using Versions = std::map<BufferId, BufferId>;

/// Arrays that take the place of others.
using StandIns = std::map<BufferId, BufferId>;

/// The bulk of a sweep: a kernel whose every load of the last version is of what a near thread
/// stores.
struct Stencil {
  struct Neighbour {
    std::size_t field;
    Point step;
  };

  const Kernel& kernel;
  const Versions& versions;
  std::vector<Access> fields;  ///< Its stores, whose indices differ only in their offsets.
  Point strides;
  Point radius;

  std::optional<Neighbour> neighbour_at(const Access& load) const {
    constexpr std::int64_t most_radius = 4;
    if (!versions.contains(load.buffer) || load.index.terms != fields.front().index.terms)
      return std::nullopt;
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (fields[field].buffer != versions.at(load.buffer)) continue;
      std::int64_t rest = (load.index.offset - fields[field].index.offset).fixed();
      Point step;
      for (const std::int64_t stride : strides) {
        step.push_back(std::llround(static_cast<double>(rest) / static_cast<double>(stride)));
        rest -= step.back() * stride;
      }
      const auto is_near = [](std::int64_t length) { return std::abs(length) <= most_radius; };
      if (rest == 0 && std::ranges::all_of(step, is_near)) return Neighbour{field, step};
    }
    return std::nullopt;
  }

  /// Whether a thread in the box stores an element.
  bool stores(const Box& box, BufferId array, std::int64_t element) const {
    return std::ranges::any_of(fields, [&](const Access& field) {
      std::int64_t rest = element - field.index.offset.fixed();
      for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        const std::int64_t place = rest / strides[axis] - box.first[axis];
        if (rest < 0 || place < 0 || place >= box.extents[axis]) return false;
        rest %= strides[axis];
      }
      return rest == 0 && field.buffer == array;
    });
  }
};

std::optional<Stencil> find_stencil(const Kernel& kernel, const Versions& versions) {
  Stencil stencil{kernel, versions, {}, {}, Point(kernel.axes.size(), 0)};
  for_each<Store>(kernel,
                  [&](const Store& store, std::int64_t) { stencil.fields.push_back(store.to); });
  const auto is_like_the_first = [&](const Access& one) {
    return !one.index.indirect && one.index.terms == stencil.fields.front().index.terms;
  };
  if (kernel.axes.empty() || contains<Loop>(kernel) ||
      !std::ranges::all_of(stencil.fields, is_like_the_first))
    return std::nullopt;
  for (const CounterId axis : kernel.axes) {
    const std::int64_t stride = stencil.fields.front().index.stride(axis).fixed();
    if (stride < 1 ||
        (!stencil.strides.empty() && stride * kernel.extent(axis) > stencil.strides.back()))
      return std::nullopt;
    stencil.strides.push_back(stride);
  }
  const bool strays = contains<Load>(kernel, kernel.body, [&](const Load& load) {
    if (!versions.contains(load.from.buffer)) return false;
    const std::optional<Stencil::Neighbour> neighbour = stencil.neighbour_at(load.from);
    for (std::size_t axis = 0; neighbour && axis < kernel.axes.size(); ++axis)
      stencil.radius[axis] = std::max(stencil.radius[axis], std::abs(neighbour->step[axis]));
    return !neighbour;
  });
  return strays ? std::nullopt : std::optional(stencil);
}

/// Copies one of a sweep's kernels, perhaps with other arrays than its own.
class SweepCopy : public Rewriter {
 public:
  SweepCopy(const Kernel& kernel, KernelBuilder& into, StandIns stand_ins = {})
      : Rewriter(kernel, into), stand_ins_(std::move(stand_ins)) {}

  /// Returns where each thread is.
  std::vector<Index> add_axes(const Box& box) {
    std::vector<Index> place;
    for (std::size_t axis = 0; axis < box.first.size(); ++axis) {
      place.push_back({box.first[axis]});
      if (box.extents[axis] > 1) place.back().add(along(builder().add_axis(box.extents[axis])));
    }
    return place;
  }

  void copy_at(std::span<const Index> place) {
    for (std::size_t axis = 0; axis < place.size(); ++axis) bind(source().axes[axis], place[axis]);
    copy(source().body);
  }

 protected:
  ValueId load(const Load& original, Access from) override {
    return Rewriter::load(original, moved(std::move(from)));
  }
  void store(Access to, ValueId value) override { Rewriter::store(moved(std::move(to)), value); }

 private:
  Access moved(Access access) const {
    if (stand_ins_.contains(access.buffer)) access.buffer = stand_ins_.at(access.buffer);
    return access;
  }

  StandIns stand_ins_;
};

/// A thread of the first sweep, whose results are kept as values.
class FirstSweep : public SweepCopy {
 public:
  using SweepCopy::SweepCopy;

  std::vector<ValueId> fields;

 private:
  void store(Access /*to*/, ValueId value) override { fields.push_back(value); }
};

class SecondSweep : public SweepCopy {
 public:
  SecondSweep(const Stencil& stencil, KernelBuilder& into)
      : SweepCopy(stencil.kernel, into), stencil_(stencil) {}

  void copy_box(const Box& box) { copy_at(place_ = add_axes(box)); }

 private:
  ValueId load(const Load& original, Access from) override {
    const std::optional<Stencil::Neighbour> neighbour = stencil_.neighbour_at(original.from);
    if (!neighbour) return SweepCopy::load(original, std::move(from));
    std::vector<Index> place = place_;
    for (std::size_t axis = 0; axis < place.size(); ++axis)
      place[axis].offset += neighbour->step[axis];
    FirstSweep first(source(), builder());
    first.copy_at(place);
    return first.fields[neighbour->field];
  }

  const Stencil& stencil_;
  std::vector<Index> place_;
};

KernelBuilder in_turns(std::int64_t turns) {
  KernelBuilder builder;
  if (turns > 1) builder.add_turn(turns);
  return builder;
}

/// A sweep, with the bulk only in some boxes.
Stage copy_sweep(const Stage& sweep, const Kernel& bulk, std::span<const Box> boxes,
                 std::int64_t turns, const StandIns& stand_ins = {}) {
  Stage stage;
  for (const Kernel& kernel : sweep.kernels) {
    const Box whole = box_of(kernel);
    for (const Box& box : &kernel == &bulk ? boxes : std::span(&whole, 1)) {
      KernelBuilder builder = in_turns(turns);
      SweepCopy copy(kernel, builder, stand_ins);
      copy.copy_at(copy.add_axes(box));
      stage.kernels.push_back(std::move(builder).finish());
    }
  }
  return stage;
}

template <class Test>
bool reaches(const Kernel& kernel, std::int64_t element, std::span<const Term> terms, Test test) {
  if (terms.empty()) return test(element);
  for (std::int64_t at = 0; at < kernel.extent(terms.front().counter); ++at) {
    if (reaches(kernel, element + at * terms.front().stride.fixed(), terms.subspan(1), test))
      return true;
  }
  return false;
}

/// Whether every turn of a kernel does the same, from the last version to the next and no more.
bool only_sweeps(const Kernel& kernel, const Versions& versions) {
  bool is_plain = kernel.is_box() && kernel.per_instance && !is_guarded(kernel);
  for_each_access(kernel, [&](const Access& access, bool is_store, std::int64_t) {
    const bool is_next = std::ranges::count(versions | std::views::values, access.buffer) > 0;
    is_plain = is_plain && is_store == is_next &&
               !(kernel.turn && access.index.stride(*kernel.turn) != 0) &&
               !(versions.contains(access.buffer) && access.index.indirect);
  });
  return is_plain;
}

/// None, unless each step exchanges the two versions of an array of its own.
Versions find_versions(std::span<const Step> steps) {
  Versions versions;
  std::set<BufferId> all;
  for (const Step& step : steps) {
    const auto* rotation = std::get_if<Rotation>(&step.kind);
    if (rotation == nullptr || rotation->buffers.size() != 2) return {};
    versions[rotation->buffers[1]] = rotation->buffers[0];
    all.insert(rotation->buffers.begin(), rotation->buffers.end());
  }
  return all.size() == 2 * steps.size() ? versions : Versions();
}

/// Whether a stage loads what the stencil stores in a box.
bool reads_inside(const Stage& stage, const Stencil& stencil, const Box& box) {
  return std::ranges::any_of(stage.kernels, [&](const Kernel& kernel) {
    return contains<Load>(kernel, kernel.body, [&](const Load& load) {
      const auto next = stencil.versions.find(load.from.buffer);
      const auto is_inside = [&](std::int64_t element) {
        return stencil.stores(box, next->second, element);
      };
      return next != stencil.versions.end() &&
             reaches(kernel, load.from.index.offset.fixed(), load.from.index.terms, is_inside);
    });
  });
}

/// Memory must be the limit even with the work done again, and the rim slight.
bool gains(const Kernel& both, const Stage& rim) {
  constexpr std::int64_t cached = 64'000'000;
  std::int64_t bytes = 0;
  for_each<Store>(both, [&](const Store& store, std::int64_t) {
    bytes += static_cast<std::int64_t>(size_of(both.values[store.value].type));
  });
  std::int64_t on_the_rim = 0;
  for (const Kernel& kernel : rim.kernels) on_the_rim += kernel.threads();
  return bytes * both.threads() >= cached && 100 * on_the_rim < both.threads() &&
         cost_of_thread(both) <= 16.0 * static_cast<double>(bytes);
}

class Pairer {
 public:
  Pairer(ProgramData& program, bool is_forced)
      : program_(program), stages_(program.stages), is_forced_(is_forced) {}

  void run() && {
    for (const Step& step : program_.steps) {
      const auto* repeat = std::get_if<Repeat>(&step.kind);
      if (repeat == nullptr || !pair(*repeat)) steps_.push_back(step);
    }
    if (stages_.size() == program_.stages.size()) return;
    set_stages(program_, std::move(stages_), steps_);
    verify(program_);
  }

 private:
  bool pair(const Repeat& repeat) {
    if (repeat.body.empty() || repeat.trips.fixed() < (is_forced_ ? 3 : 16)) return false;
    const Steps rotations(repeat.body.begin(), repeat.body.end() - 1);
    const Versions own = find_versions(rotations);
    const auto* id = std::get_if<StageId>(&repeat.body.back().kind);
    if (own.empty() || id == nullptr) return false;
    const Stage& sweep = program_.stages[*id];
    if (!std::ranges::all_of(sweep.kernels,
                             [&](const Kernel& one) { return only_sweeps(one, own); }))
      return false;
    const Kernel& bulk = *std::ranges::max_element(sweep.kernels, {}, &Kernel::threads);
    const std::optional<Stencil> stencil = find_stencil(bulk, own);
    if (!stencil) return false;
    const Box whole = box_of(bulk);
    const Box inner = whole.shrunk(stencil->radius);
    const Box core = inner.shrunk(stencil->radius);
    if (std::ranges::min(core.extents) < 1) return false;

    // The last sweep stays single, since later steps may read the version before it.
    const std::int64_t pairs = (repeat.trips.fixed() - 1) / 2;
    const std::int64_t left = repeat.trips.fixed() - 2 * pairs;
    KernelBuilder builder = in_turns(pairs);
    SecondSweep(*stencil, builder).copy_box(inner);
    Kernel both = std::move(builder).finish();
    const Stage rim = copy_sweep(sweep, bulk, whole.around(inner), pairs);
    if (!(is_forced_ || gains(both, rim)) || reads_inside(rim, *stencil, core)) return false;

    StandIns as_next;
    StandIns as_last;
    for (const auto& [last, next] : own) {
      const Buffer model = program_.buffers[next];
      as_last[last] = as_next[next] =
          add_temporary(program_, model.name + "_rim", model.type, model.length());
    }
    Stage first = copy_sweep(sweep, bulk, whole.around(core), pairs, as_next);
    first.kernels.push_back(std::move(both));
    add_repeat(pairs, rotations,
               {first, copy_sweep(sweep, bulk, whole.around(inner), pairs, as_last)});
    add_repeat(left, rotations, {copy_sweep(sweep, bulk, {&whole, 1}, left)});
    return true;
  }

  void add_repeat(std::int64_t trips, Steps body, std::initializer_list<Stage> stages) {
    for (const Stage& stage : stages) body.push_back({stages_.add(stage)});
    steps_.push_back({Repeat{trips, std::move(body)}});
  }

  ProgramData& program_;
  IdVector<StageId, Stage> stages_;
  Steps steps_;
  bool is_forced_;
};

}  // namespace

void pair_sweeps(ProgramData& program, const Target& target, const Settings& settings,
                 const CallShape& shape) {
  const auto repeats = [](const Step& step) { return std::holds_alternative<Repeat>(step.kind); };
  // A CPU loses more by the work done again than it gains.
  if (target.language != Language::cpp && !shape.batched && program.open_sizes == 0 &&
      settings.tiles.tiling != Tiling::never && std::ranges::any_of(program.steps, repeats))
    Pairer(program, settings.tiles.tiling == Tiling::always).run();
}

}  // namespace codegraph::detail
