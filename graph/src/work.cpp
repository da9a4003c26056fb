#include <codegraph/ir/work.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace codegraph::detail {
namespace {

/// For reals of 32 bits. It follows from the table, so a new operation needs no entry here.
std::pair<Work, double> classify_real(Op op) {
  const OpInfo& row = info(op);
  const auto as = [&](Work work, Op usual) {
    return std::pair(work, static_cast<double>(row.cost) / info(usual).cost);
  };
  if (op == Op::add || op == Op::sub || op == Op::mul) return {Work::arithmetic32, 1};
  if (op == Op::fma) return {Work::fused32, 1};
  if (op == Op::div) return {Work::division32, 1};
  if (op == Op::sqrt) return {Work::root32, 1};
  if (op == Op::sin || op == Op::cos || op == Op::tan) return as(Work::trigonometric32, Op::sin);
  if (row.ulp >= info(Op::erfc).ulp) return as(Work::special32, Op::erfc);
  if (row.cost >= info(Op::exp).cost) return as(Work::elementary32, Op::exp);
  return {Work::choice32, row.cost};
}

}  // namespace

void Mix::add(const Mix& other, double times) {
  for (std::size_t at = 0; at < of.size(); ++at) of[at] += times * other.of[at];
}

double Mix::operations() const {
  return std::accumulate(of.begin(), of.begin() + operation_classes, 0.0);
}

double dot(const Mix& a, const Mix& b) {
  return std::inner_product(a.of.begin(), a.of.end(), b.of.begin(), 0.0);
}

std::pair<Work, double> classify(Operation operation) {
  if (operation.divides_integers()) return {Work::integer_division, 1};
  const Type type = is_real(operation.operands()) ? operation.operands() : operation.result();
  if (!is_real(type)) return {Work::integer, size_of(operation.operands()) == 8 ? 2 : 1};
  const auto [work, weight] = classify_real(operation.op());
  return {static_cast<Work>(static_cast<int>(work) + (type == Type::float64 ? 1 : 0)), weight};
}

double Extents::of(const Amount& amount) const {
  const std::int64_t value =
      amount.is_fixed() || sizes_.empty() ? amount.typical() : amount.at(sizes_).typical();
  return static_cast<double>(std::max<std::int64_t>(value, 0));
}

double Extents::bytes_of(BufferId buffer) const {
  const Buffer& array = program_.buffers[buffer];
  return array.has_memory() ? of(array.length()) * static_cast<double>(array.element_bytes()) : 0;
}

double Extents::threads(const Kernel& kernel) const {
  if (kernel.is_box() || !kernel.turn) return of(kernel.points()) * (kernel.is_box() ? 1 : 0.5);
  constexpr std::int64_t most_samples = 64;
  const std::int64_t turns = kernel.extent(*kernel.turn);
  const std::int64_t samples = std::min(turns, most_samples);
  double sum = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample)
    sum += static_cast<double>(threads_in_turn(program_, kernel, sample * turns / samples));
  return of(kernel.points()) * sum / static_cast<double>(samples * kernel.threads());
}

double Extents::trips(const Kernel& kernel, const Loop& loop) const {
  double trips = of(kernel.extents[loop.counter]);
  if (loop.varying)
    trips *=
        static_cast<double>(loop.varying->mean) / static_cast<double>(kernel.extent(loop.counter));
  if (loop.control != Control::condition) return trips;

  // Lanes go on together until the last has finished, so a limit on the trips is mostly reached,
  // unless it is so high that it is only there for safety.
  constexpr double likely_limit = 256;
  for (const Statement& statement : loop.body) {
    const auto* test = statement.as<Compute>();
    if (test == nullptr || test->operation != Operation(Op::lt, Type::int32)) continue;
    const double limit =
        from_bits<std::int32_t>(kernel.values[test->slots[1]].constant.value_or(0));
    if (limit > 1) trips = std::min(limit, std::sqrt(limit * likely_limit));
  }

  // One that reads an array of open length is likely to go through it, or through a row of it.
  for_each_access(kernel, loop.body, [&](const Access& access, bool /*is_store*/, std::int64_t) {
    const Amount length = program_.buffers[access.buffer].length();
    if (!access.index.indirect || length.is_fixed()) return;
    const double row = of(length) / std::max(threads(kernel), 1.0);
    trips = row >= 2 && length.count_factors() > 1 ? row : of(length);
  });
  return trips;
}

IdVector<StageId, double> Extents::runs() const {
  const IdVector<StageId, std::int64_t> counts = count_runs(
      sizes_.empty() ? program_.steps : steps_at(program_.steps, sizes_), program_.stages.size());
  IdVector<StageId, double> runs;
  for (const std::int64_t count : counts) runs.add(static_cast<double>(count));
  return runs;
}

/// By all of a kernel's threads, each of which makes the access `runs` times.
double Extents::elements_reached(const Kernel& kernel, const Index& index, double runs) const {
  const double made = threads(kernel) * runs;
  if (index.indirect) return made;
  double distinct = 1;
  for (const Term& term : index.terms) {
    if (term.counter != kernel.turn) distinct *= of(kernel.extents[term.counter]);
  }
  return std::min(distinct, made);
}

void Extents::add_touched(const Kernel& kernel, double line_bytes, Touched& bytes) const {
  std::set<Access> loaded;
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, double runs) {
    const auto* load = statement.as<Load>();
    const auto* store = statement.as<Store>();
    if (store == nullptr && (load == nullptr || !loaded.insert(load->from).second)) return;
    const auto& [buffer, index] = load != nullptr ? load->from : store->to;
    const auto element = static_cast<double>(program_.buffers[buffer].element_bytes());
    double apart = line_bytes;
    for (const Term& term : index.terms)
      apart = std::min(apart, element * static_cast<double>(std::abs(term.stride.typical())));
    const double each = index.terms.empty() || index.indirect ? element : std::max(apart, element);
    double& sum = bytes[buffer][load != nullptr ? 0 : 1];
    const Buffer& array = program_.buffers[buffer];
    const bool is_looked_up = index.indirect && kernel.per_instance && array.is_shared() &&
                              array.storage == Storage::argument;
    sum = std::min(
        sum + each * elements_reached(kernel, index, runs) * (is_looked_up ? instances_ : 1),
        bytes_of(buffer));
  });
}

void Extents::add_up(const Touched& bytes, Footprint& footprint) const {
  for (const auto& [buffer, both] : bytes) {
    if (program_.buffers[buffer].is_shared()) {
      footprint.shared += both[0] + both[1];
    } else {
      footprint.read += both[0];
      footprint.written += both[1];
    }
  }
}

Extents::Touched Extents::touched(const Stage& stage) const {
  Touched bytes;
  for (const Kernel& kernel : stage.kernels) add_touched(kernel, 0, bytes);
  return bytes;
}

Footprint Extents::footprint(const Stage& stage) const {
  Footprint footprint;
  add_up(touched(stage), footprint);
  return footprint;
}

Footprint Extents::traffic(const Stage& stage, double line_bytes) const {
  Footprint footprint;
  for (const Kernel& kernel : stage.kernels) {
    Touched bytes;
    add_touched(kernel, line_bytes, bytes);
    add_up(bytes, footprint);
  }
  return footprint;
}

}  // namespace codegraph::detail
