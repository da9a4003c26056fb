#include "family/build_piece.hpp"

#include <algorithm>

#include <codegraph/ir/rewriter.hpp>

namespace codegraph::detail {
namespace {

/// A point whose numbers are affine in the counters that are running.
using Columns = std::vector<Index>;

void advance(Columns& columns, std::span<const Amount> step, const Index& counter) {
  for (std::size_t at = 0; at < columns.size(); ++at) columns[at].add(counter, step[at]);
}

std::size_t count_terms(const Columns& columns) {
  std::size_t terms = 0;
  for (const Index& column : columns) terms += column.terms.size();
  return terms;
}

/// Copies a code, and fills in its slots and its loops.
class PieceBuilder : public Rewriter {
 public:
  PieceBuilder(const Code& code, KernelBuilder& builder, const PieceBuffers& buffers)
      : Rewriter(code.kernel, builder), code_(code), buffers_(buffers), slots_(code.types.size()) {}

  void build(const Piece& piece, const std::optional<Amount>& turns) {
    Columns columns;
    for (const Amount& number : piece.start) columns.push_back({number});
    if (turns) {
      turn_ = builder().add_turn(*turns);
      advance(columns, piece.by_turn, along(*turn_));
    }
    for (const std::vector<Amount>& step : piece.nest.steps | std::views::reverse)
      add_axis(columns, step);
    enter(code_.scope, piece.nest.form, columns);
    copy(source().body);
  }

 private:
  struct Filling {
    Source source;
    Columns columns;
  };

  struct Course {
    const Scope* scope;
    const std::vector<Nest>* nests;
    Columns starts;
  };

  /// A row that grows shorter may have a fixed start, or a fixed end. Counting it from the one that
  /// the indices do leaves more of them independent of the outer axes.
  void add_axis(Columns& columns, std::span<const Amount> step) {
    Index end = std::move(columns.back());
    columns.pop_back();
    Index first;
    for (const Term& term : end.terms) {
      if (term.counter != turn_ && term.stride.typical() < 0) first.add({0, {term}}, -1);
    }
    Columns shifted = columns;
    for (std::size_t at = 0; at < shifted.size(); ++at) shifted[at].add(first, -step[at]);
    if (count_terms(shifted) >= count_terms(columns)) first = {};
    end.add(first);

    Index counter = along(builder().add_axis(builder().range_of(end)[1]));
    if (!end.is_constant()) {
      end.add(counter, -1);
      end.offset -= 1;
      builder().add_condition(std::move(end));
    }
    counter.add(first, -1);
    if (!first.is_constant()) builder().add_condition(counter);
    advance(columns, step, counter);
  }

  void enter(const Scope& scope, const Form& form, std::span<const Index> columns) {
    const auto take = [&](std::size_t count) {
      const std::span<const Index> taken = columns.first(count);
      columns = columns.subspan(count);
      return Columns(taken.begin(), taken.end());
    };
    for (std::size_t at = 0; at < scope.slots.size(); ++at)
      slots_[scope.slots[at]] = {form.sources[at], take(form.sources[at].columns)};
    for (std::size_t at = 0; at < scope.loops.size(); ++at) {
      std::size_t count = 0;
      for (const Nest& nest : form.loops[at]) count += nest.columns();
      courses_[scope.loops[at].counter] = {&scope.loops[at], &form.loops[at], take(count)};
    }
  }

  void copy_loop(const Loop& loop) override {
    if (!loop.is_counted()) {
      Rewriter::copy_loop(loop);
      return;
    }
    const Course& course = courses_.at(loop.counter);
    std::vector<ValueId> carried = initial_values(loop);
    bind(loop.counter, {});
    auto start = course.starts.begin();
    for (const Nest& nest : *course.nests) {
      Columns columns(start, start + static_cast<std::ptrdiff_t>(nest.columns()));
      start += std::ssize(columns);
      std::size_t opened = 0;
      for (const std::vector<Amount>& step : nest.steps | std::views::reverse)
        opened += begin_loop(columns, step, carried) ? 1 : 0;
      enter(*course.scope, nest.form, columns);
      copy_trip(loop, carried);
      while (opened-- > 0) builder().end_loop(carried);
    }
    bind(loop, carried);
  }

  /// Returns false if there is only one trip, which needs no loop.
  bool begin_loop(Columns& columns, std::span<const Amount> step, std::span<ValueId> carried) {
    const Index trips = std::move(columns.back());
    columns.pop_back();
    if (trips == Index{1}) return false;
    const Amount most = builder().range_of(trips)[1];
    std::optional<VaryingTrips> varying;
    if (!trips.is_constant())
      varying = {builder().load(Type::int32, {buffers_.int32, trips}), (most.typical() + 1) / 2};
    advance(columns, step, along(builder().begin_loop(most, carried, varying)));
    return true;
  }

  const Filling& filling_of(const Access& slot) const {
    return slots_[static_cast<std::size_t>(slot.index.offset.fixed())];
  }

  Access locate(const Access& slot, bool is_store) {
    const auto& [source, columns] = filling_of(slot);
    if (source.kind == Source::Kind::array)
      return buffers_.locate({source.which, columns, is_store, builder()});
    Access element{static_cast<BufferId>(source.which), columns.front()};
    element.index.indirect = slot.index.indirect;
    return element;
  }

  ValueId load(const Load& original, Access from) override {
    if (from.buffer != Code::slots) return Rewriter::load(original, std::move(from));
    const Type type = type_of(original);
    const auto& [source, columns] = filling_of(from);
    switch (source.kind) {
      case Source::Kind::constant:
        return builder().constant(type, source.which);
      case Source::Kind::whole:
        return whole(type, columns.front());
      case Source::Kind::reciprocal:
        return builder().apply(Op::div, {whole(type, {1}), whole(type, columns.front())});
      default:
        return builder().load(type, locate(from, false));
    }
  }

  ValueId whole(Type type, const Index& number) {
    const ValueId integer = number.is_constant() && number.offset.is_fixed()
                                ? builder().constant(Type::int64, to_bits(number.offset.fixed()))
                                : builder().load(Type::int64, {buffers_.int64, number});
    return builder().compute({Op::convert, Type::int64, type}, {&integer, 1});
  }

  void store(Access to, ValueId value) override { builder().store(locate(to, true), value); }

  const Code& code_;
  const PieceBuffers& buffers_;
  std::optional<CounterId> turn_;
  std::vector<Filling> slots_;
  std::map<CounterId, Course> courses_;  ///< Of the code's loops.
};

}  // namespace

Kernel build_piece(const Code& code, const Piece& piece, const std::optional<Amount>& turns,
                   const PieceBuffers& buffers) {
  KernelBuilder builder;
  PieceBuilder(code, builder, buffers).build(piece, turns);
  return std::move(builder).finish();
}

}  // namespace codegraph::detail
