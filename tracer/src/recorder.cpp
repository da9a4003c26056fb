#include "recorder.hpp"

#include "call_stack.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace codegraph::detail {
namespace {

/// The traces now being recorded, on any thread.
struct OpenTraces {
  std::mutex mutex;
  std::unordered_map<std::uint32_t, Recorder*> recorders;
  std::uint32_t last_id = no_trace;
};

OpenTraces& open_traces() {
  static auto* const traces = new OpenTraces;  // Never destroyed: a global may trace at exit.
  return *traces;
}

std::uint32_t open_id(Recorder* recorder) {
  OpenTraces& open = open_traces();
  const std::scoped_lock lock(open.mutex);
  open.last_id = open.last_id % (unwritten - 1) + 1;
  open.recorders.emplace(open.last_id, recorder);
  return open.last_id;
}

void close_id(std::uint32_t id) {
  OpenTraces& open = open_traces();
  const std::scoped_lock lock(open.mutex);
  open.recorders.erase(id);
}

/// Unwinds code that is being run on values that it was never meant for.
struct Abandoned {};

}  // namespace

Recorder::Recorder(GraphData& graph, TraceLimit& limit, const ProgressHandler& on_progress,
                   KnownSites& sites, GraphEvaluator evaluator)
    : graph_(graph),
      limit_(limit),
      progress_(on_progress),
      known_sites_(sites),
      evaluator_(std::move(evaluator)) {
  id_ = open_id(this);
}

Recorder::~Recorder() { close_id(id_); }

void Recorder::report_stray_use(Traced value) {
  OpenTraces& open = open_traces();
  const std::scoped_lock lock(open.mutex);
  for (const auto& [id, recorder] : open.recorders) {
    if (id == value.trace()) recorder->had_stray_use_ = true;
  }
}

Ref Recorder::constant(Bits bits) {
  Ref& recent = recent_constants_[hash_of(bits) % recent_constants_.size()];
  if (recent.is_none() || graph_.constants[recent.index()] != bits) {
    recent = graph_.add_constant(bits);
  }
  return recent;
}

Ref Recorder::ref_of(Traced value, Type type) {
  if (value.trace() == id_) return Ref::from_word(value.ref());
  if (value.trace() == no_trace)
    return value.ref() == 0 ? constant(value.bits) : ref_of_fault(value, type);
  if (std::ranges::count(scopes_, value.trace(), &Scope::outer_id) > 0)
    return Ref::from_word(value.ref());
  if (std::ranges::count(closed_ids_, value.trace()) == 0) Run::current()->reject(value);
  throw Error(
      "a value that was computed inside a branch, a while_loop or a parallel_for is used outside "
      "it. "
      "The first two must return their results, and the last must write them with scatter");
}

Ref Recorder::ref_of_fault(Traced value, Type type) {
  const auto node = [&](Operation operation, Ref a, Ref b) {
    return ref_of({0, record(operation, a, b)}, operation.result());
  };
  if (fault_of(value) == Cause::index)
    return node({Op::require, type}, constant(value.bits), constant(0));
  return node({Op::convert, Type::int32, type},
              node({Op::div, Type::int32}, constant(0), constant(0)), Ref());
}

void Recorder::grow() {
  constexpr std::uint32_t between_reports = 1U << 20U;
  if (nodes_ >= between_reports) progress_.enter(Phase::recording, nodes_);
  const auto room = static_cast<std::uint32_t>(
      limit_.allow(nodes_, nodes_ + std::clamp(nodes_, 64U, between_reports)));
  graph_.operations.resize(room);
  operations_ = graph_.operations.data();
  graph_.operands.resize(room);
  operands_ = graph_.operands.data();
  room_ = room;
}

void Recorder::finish() {
  graph_.operations.resize(nodes_);
  graph_.operands.resize(nodes_);
}

void Recorder::guard(Type type, Traced value, Cause cause, const void* address) {
  if (!scopes_.empty()) {
    spoil_scope();
    return;
  }
  const auto [known, is_unknown] = known_sites_.try_emplace({address, cause});
  if (is_unknown) known->second = {cause, calls_from(address)};
  const auto [site, is_new] = sites_.try_emplace(&known->second);
  if (is_new) {
    site->second = graph_.add_constant(graph_.sites.size());
    graph_.sites.push_back(known->second);
  }
  record({Op::guard, type}, ref_of(value, type), constant(value.bits), site->second);
}

bool Recorder::in_scope(bool is_real, const std::function<void()>& code) {
  scopes_.push_back({id_, is_real && (scopes_.empty() || scopes_.back().is_real)});
  try {
    id_ = open_id(this);
    code();
  } catch (...) {
    // If the example does come this way, running the code as ordinary code throws it again.
    scopes_.back().is_spoiled = true;
  }
  const Scope scope = scopes_.back();
  scopes_.pop_back();
  if (id_ != scope.outer_id) close_id(closed_ids_.emplace_back(std::exchange(id_, scope.outer_id)));
  return !scope.is_spoiled;
}

void Recorder::spoil_scope() {
  scopes_.back().is_spoiled = true;
  if (!scopes_.back().is_real) throw Abandoned();
}

void Recorder::lose_example() {
  for (Scope& scope : scopes_) scope.is_real = false;
}

Traced Recorder::with_example(Traced value) {
  if (value.trace() != id_) return value;
  const Run::Suspension suspension;
  if (!evaluator_.run_to(nodes_)) {
    throw Error(
        "in the example, a branch or a call of the host depends on an integer division by zero or "
        "on an index outside its array");
  }
  return {evaluator_.result_of(Ref::from_word(value.ref())).bits, value.place};
}

}  // namespace codegraph::detail
