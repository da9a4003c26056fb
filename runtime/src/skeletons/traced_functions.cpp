#include "skeletons/traced_functions.hpp"

#include <algorithm>
#include <cstring>

#include <codegraph/ir/host_run.hpp>

#include "device/device.hpp"
#include "host_instances.hpp"
#include "host_mirror.hpp"

namespace codegraph::detail {
namespace {

using HostTerm = std::vector<Bits>;

/// Before the first compilation, a function that branches is tried on runs of points from all over.
constexpr std::size_t sampled_runs = 8;
constexpr std::size_t sampled_run = 32;

/// For more points than this, whole arrays are quicker to copy from a device than their elements.
constexpr std::size_t most_points_to_peek = 256;

void write_bytes(const Passed& array, std::size_t offset, const void* from, std::size_t bytes) {
  if (array.memory != nullptr) {
    array.memory->device->upload({array.memory->handle, offset}, from, bytes);
  } else {
    std::memcpy(static_cast<std::byte*>(array.data) + offset, from, bytes);
  }
}

/// Copies on the host of some arrays that may be on a device.
class Mirrored {
 public:
  Mirrored(std::span<const Passed> arrays, Role role)
      : mirror_(arguments_of(arrays, role), arrays, 1), passed_(mirror_.in_place_of(arrays)) {}

  std::span<const Passed> passed() const { return passed_; }
  void write_back() const { mirror_.write_back(); }

 private:
  static std::vector<Argument> arguments_of(std::span<const Passed> arrays, Role role) {
    std::vector<Argument> arguments;
    arguments.reserve(arrays.size());
    for (const Passed& array : arrays) arguments.push_back({"", role, array.type, array.size});
    return arguments;
  }

  HostMirror mirror_;
  std::vector<Passed> passed_;
};

/// Runs points of a map, on the thread that made it.
class PointRunner {
 public:
  PointRunner(const ErasedBody& body, const CheckedCall& call, std::span<const Passed> inputs,
              std::span<const Passed> outputs)
      : stand_(call, inputs),
        runner_(body, stand_.arguments(), stand_.arrays(), stand_.context),
        outputs_(outputs) {}

  std::optional<Cause> run(std::size_t point) {
    stand_.go_to(point);
    if (const std::optional<Cause> fault = runner_.run(point)) return fault;
    const std::span<const HostArray> results = stand_.arrays().last(outputs_.size());
    for (std::size_t at = 0; at < outputs_.size(); ++at) {
      const std::size_t bytes = size_of(outputs_[at].type);
      write_bytes(outputs_[at], point * bytes, results[at].data, bytes);
    }
    return std::nullopt;
  }

 private:
  PointStand stand_;
  HostRunner runner_;
  std::span<const Passed> outputs_;
};

}  // namespace

/// Combines terms on the host, and traces each path that it meets and the graphs lack.
class TracedFunctions::HostFold {
 public:
  HostFold(TracedFunctions& functions, const CheckedCall& call, std::span<const Passed> inputs,
           std::span<const Passed> extras)
      : functions_(functions), call_(call), points_(call, inputs), pair_(call, extras) {}

  HostTerm term(std::size_t fold, std::size_t at) {
    const std::size_t point = call_.point_of(fold, at);
    points_.go_to(point);
    return functions_.map_->run(points_, point, true);
  }

  /// One that has the first two things that a call combines.
  const PairStand& first_pair() {
    const std::optional<HostTerm> initial = initial_term();
    const HostTerm first = term(0, 0);
    if (call_.terms() > 1) {
      pair_.take(first, term(0, 1));
    } else {
      pair_.take(initial.value_or(first), first);
    }
    return pair_;
  }

  /// Some terms of a row. They follow the initial value only if they are its first.
  template <class Put>
  void run(std::size_t fold, std::size_t first, std::size_t count, Put put) {
    const Combining how = call_.form.combining;
    Fold::Kind kind = is_scan(how) ? Fold::Kind::inclusive : Fold::Kind::total;
    if (how == Combining::exclusive && first == 0) kind = Fold::Kind::exclusive;
    const auto combine = [&](const HostTerm& left, const HostTerm& right) {
      pair_.take(left, right);
      return functions_.combine_->run(pair_, 0, true);
    };
    fold_row(
        kind, count, first == 0 ? initial_term() : std::nullopt, combine,
        [&](std::size_t at) { return term(fold, first + at); }, put);
  }

  /// Terms that are numbered row by row, only to learn from. A run of the whole call will throw
  /// whatever this would.
  void explore(std::size_t first, std::size_t count) {
    const std::size_t length = call_.terms();
    for (const std::size_t end = std::min(first + count, call_.points()); first < end;) {
      const std::size_t in_row = std::min(end - first, length - first % length);
      try {
        run(first / length, first % length, in_row, [](std::size_t, const HostTerm&) {});
      } catch (...) {
        return;
      }
      first += in_row;
    }
  }

  void explore_sample() {
    for (std::size_t run = 0; run < sampled_runs; ++run)
      explore(call_.points() / sampled_runs * run / sampled_run * sampled_run, sampled_run);
  }

 private:
  std::optional<HostTerm> initial_term() const {
    const std::span<const Bits> initial = call_.call.initial;
    return initial.empty() ? std::nullopt : std::optional(HostTerm(initial.begin(), initial.end()));
  }

  TracedFunctions& functions_;
  const CheckedCall& call_;
  PointStand points_;
  PairStand pair_;
};

TracedFunctions::TracedFunctions(const Options& options, const std::string& backend,
                                 const CheckedCall& call, const SkeletonArrays& arrays)
    : signature_(call.call.signature),
      backend_(backend),
      inputs_(call.input_feeds()),
      extras_(call.form.extras) {
  SkeletonBodies bodies = call.call.make_bodies();
  PointStand stand(call, arrays.inputs);
  stand.go_to(0);
  map_ = std::make_unique<UserFunction>(options, backend, std::move(bodies.map), stand, 0);
  if (call.combines()) {
    HostFold fold(*this, call, arrays.inputs, arrays.extras);
    combine_ = std::make_unique<UserFunction>(options, backend, std::move(bodies.combine),
                                              fold.first_pair(), 0);
    if (map_->is_learning() || combine_->is_learning()) fold.explore_sample();
    combine_->adopt_samples();
  } else if (map_->is_learning()) {
    std::vector<Failure> sample;
    const std::size_t count = std::min(call.points(), sampled_runs * sampled_run);
    for (std::size_t at = 1; at < count; ++at)
      sample.push_back(
          {at / sampled_run * (call.points() / count) * sampled_run + at % sampled_run, 0});
    map_->explore(stand, sample);
  }
  map_->adopt_samples();
}

bool TracedFunctions::serves(const std::string& backend, const CheckedCall& call) const {
  return signature_ == call.call.signature && backend_ == backend && extras_ == call.form.extras &&
         call.combines() == (combine_ != nullptr) &&
         std::ranges::equal(inputs_, call.form.inputs, {}, {}, &SkeletonForm::Input::feed);
}

SkeletonProgram TracedFunctions::build(const SkeletonForm& form) const {
  return build_skeleton(form, map_->routine(), combine_ ? &combine_->routine() : nullptr);
}

bool TracedFunctions::has_guards() const {
  return detail::has_guards(map_->routine().program) ||
         (combine_ && detail::has_guards(combine_->routine().program));
}

bool TracedFunctions::learn(const CheckedCall& call, const SkeletonArrays& arrays,
                            std::span<const Failure> failures, std::span<const GuardSite> sites) {
  if (!call.combines()) {
    PointStand stand(call, arrays.inputs);
    map_->explore(stand, sample_failures(failures, sites));
    return adopt(failures.size(),
                 static_cast<double>(failures.size()) / static_cast<double>(call.points()));
  }
  if (!map_->is_learning() && !combine_->is_learning()) return false;
  constexpr std::size_t most_instances = 16;
  constexpr auto terms = static_cast<std::size_t>(Fold::terms_of_an_instance);
  HostFold fold(*this, call, arrays.inputs, arrays.extras);
  fold.explore_sample();
  const std::size_t explored = std::min(failures.size(), most_instances);
  for (std::size_t at = 0; at < explored; ++at)
    fold.explore(failures[at * failures.size() / explored].instance * terms, terms);
  return adopt(call.points(), 0);
}

bool TracedFunctions::adopt(std::size_t failures, double failing) {
  const bool has_new_map = map_->adopt(failures, failing);
  const bool has_new_combine = combine_ && combine_->adopt(failures, failing);
  if (has_new_map || has_new_combine) ++edition_;
  return has_new_map || has_new_combine;
}

void TracedFunctions::finish_points(const CheckedCall& call, const SkeletonArrays& arrays,
                                    std::span<const Failure> points, bool in_parallel) const {
  const auto run = [&](std::span<const Passed> inputs, std::span<const Passed> outputs) {
    const bool may_share = !map_->needs_one_thread() && points.size() > most_points_to_peek;
    return run_on_host(points, in_parallel && may_share, [&] {
      return [runner = std::make_shared<PointRunner>(map_->body(), call, inputs, outputs)](
                 std::size_t point) { return runner->run(point); };
    });
  };
  if (points.size() <= most_points_to_peek) {
    run(arrays.inputs, arrays.outputs).throw_any(call.points(), call.first_point);
    return;
  }
  const Mirrored inputs(arrays.inputs, Role::in);
  const Mirrored outputs(arrays.outputs, Role::inout);
  const HostOutcome outcome = run(inputs.passed(), outputs.passed());
  outputs.write_back();
  outcome.throw_any(call.points(), call.first_point);
}

void TracedFunctions::fold_on_host(const CheckedCall& call, const SkeletonArrays& arrays) {
  const Mirrored inputs(arrays.inputs, Role::in);
  std::vector<std::vector<std::byte>> results;
  results.reserve(arrays.outputs.size());
  for (const Passed& output : arrays.outputs)
    results.emplace_back(output.size * size_of(output.type));

  HostFold host(*this, call, inputs.passed(), arrays.extras);
  for (std::size_t fold = 0; fold < call.folds(); ++fold) {
    host.run(fold, 0, call.terms(), [&](std::size_t at, const HostTerm& result) {
      for (std::size_t member = 0; member < result.size(); ++member)
        write_element(call.form.outputs[member], results[member].data(), fold + at, result[member]);
    });
  }
  for (std::size_t at = 0; at < results.size(); ++at)
    write_bytes(arrays.outputs[at], 0, results[at].data(), results[at].size());
  adopt(call.points(), 0);
}

void TracedFunctions::add_to(Report& report, std::string_view name) const {
  map_->add_to(report, name);
  if (combine_) combine_->add_to(report, name);
}

void fill_with_initial(const CheckedCall& call, const SkeletonArrays& arrays) {
  for (std::size_t member = 0; member < arrays.outputs.size(); ++member) {
    const Passed& output = arrays.outputs[member];
    std::vector<std::byte> filled(output.size * size_of(output.type));
    for (std::size_t at = 0; at < output.size; ++at)
      write_element(output.type, filled.data(), at, call.call.initial[member]);
    if (!filled.empty()) write_bytes(output, 0, filled.data(), filled.size());
  }
}

}  // namespace codegraph::detail
