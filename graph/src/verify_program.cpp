#include <fmt/format.h>

#include <algorithm>

#include <codegraph/error.hpp>
#include <codegraph/ir/program_data.hpp>

#include "index_bounds.hpp"

namespace codegraph::detail {
namespace {

void require(bool condition, std::string_view fault) {
  if (!condition) throw InternalError(fmt::format("ill-formed program: {}", fault));
}

class KernelVerifier {
 public:
  KernelVerifier(const ProgramData& program, const Kernel& kernel)
      : program_(program),
        kernel_(kernel),
        defined_(kernel.values.size(), false),
        running_(kernel.extents.size(), false) {}

  void verify() {
    if (kernel_.turn) start(*kernel_.turn);
    if (kernel_.width) {
      const Buffer& table = check(*kernel_.width);
      require(table.storage == Storage::table && table.type == Type::int32 && kernel_.turn &&
                  kernel_.width->index.stride(*kernel_.turn) == 1 && kernel_.axes.size() == 1,
              "a width that is not one axis's, from a table of turns");
    }
    for (const CounterId axis : kernel_.axes) start(axis);
    for (const Index& condition : kernel_.conditions) {
      require(!condition.indirect && !kernel_.width, "a condition that is not affine");
      check(condition);
    }
    if (kernel_.instance) check(*kernel_.instance);
    for (const Statement& statement : kernel_.body) std::visit(*this, statement.kind);
  }

  void operator()(const Compute& compute) {
    const Operation operation = compute.operation;
    require(is_valid(operation) && (info(operation.op()).is_pure || operation.op() == Op::instance),
            "an unknown operation");
    for (int at = 0; at < arity(operation); ++at) use(compute.slots[at], operation.operand(at));
    define(compute.result, operation.result());
  }

  void operator()(const Load& load) {
    const Buffer& buffer = check(load.from);
    require(buffer.role != Role::out, "a load from an output");
    define(load.result, buffer.type);
  }

  void operator()(const Store& store) {
    const Buffer& buffer = check(store.to);
    require(buffer.is_writable(), "a store to an input");
    use(store.value, buffer.type);
  }

  void operator()(const Guard& guard) {
    use(guard.condition, Type::boolean);
    use(guard.site, Type::uint32);
  }

  void operator()(const Loop& loop) {
    if (loop.varying) use(loop.varying->count, Type::int32);
    for (const Carried& carried : loop.carried) use(carried.initial, type_of(carried.variable));
    for (const Carried& carried : loop.carried) define(carried.variable, type_of(carried.variable));
    const std::size_t outer = in_scope_.size();
    if (loop.is_counted()) {
      start(loop.counter);
    } else {
      require(!loop.carried.empty() && type_of(loop.condition()) == Type::boolean &&
                  running_.has(loop.counter),
              "a loop without its condition");
      require(!contains<Store>(kernel_, loop.body) && !contains<Guard>(kernel_, loop.body),
              "an effect under a condition");
    }
    for (const Statement& statement : loop.body) std::visit(*this, statement.kind);
    for (const Carried& carried : loop.carried) use(carried.next, type_of(carried.variable));
    running_[loop.counter] = false;
    for (; in_scope_.size() > outer; in_scope_.pop_back()) defined_[in_scope_.back()] = false;
  }

 private:
  Type type_of(ValueId id) const {
    require(kernel_.values.has(id), "an unknown value");
    return kernel_.values[id].type;
  }

  void use(ValueId id, Type type) const {
    require(type_of(id) == type, "an operand of the wrong type");
    require(kernel_.values[id].constant || defined_[id], "a value used where it is not defined");
  }

  void define(ValueId id, Type type) {
    require(type_of(id) == type, "a result of the wrong type");
    require(!kernel_.values[id].constant && !defined_[id], "a value defined twice");
    defined_[id] = true;
    in_scope_.push_back(id);
  }

  void start(CounterId counter) {
    require(running_.has(counter) && !running_[counter], "a counter used twice");
    require(!kernel_.extents[counter].is_fixed() || kernel_.extent(counter) > 0,
            "an empty axis or loop");
    running_[counter] = true;
  }

  const Buffer& check(const Access& access) {
    require(program_.buffers.has(access.buffer), "an unknown buffer");
    const Buffer& buffer = program_.buffers[access.buffer];
    require(kernel_.per_instance || buffer.is_shared(), "an instance's buffer outside the batch");
    check(access.index);
    return buffer;
  }

  void check(const Index& index) {
    for (const Term& term : index.terms) {
      require(running_.has(term.counter) && running_[term.counter], "a counter outside its loop");
    }
    if (index.indirect) use(*index.indirect, Type::int32);
  }

  const ProgramData& program_;
  const Kernel& kernel_;
  IdVector<ValueId, bool> defined_;
  IdVector<CounterId, bool> running_;
  std::vector<ValueId> in_scope_;
};

void verify(const ProgramData& program, const Step& step) {
  if (const auto* stage = std::get_if<StageId>(&step.kind))
    require(program.stages.has(*stage), "an unknown stage");
  const auto* rotation = std::get_if<Rotation>(&step.kind);
  if (rotation == nullptr) return;
  require(rotation->buffers.size() > 1, "a rotation of nothing");
  for (const BufferId id : rotation->buffers) {
    require(program.buffers.has(id), "an unknown buffer");
    const Buffer& buffer = program.buffers[id];
    const Buffer& first = program.buffers[rotation->buffers.front()];
    require(buffer.storage == Storage::temporary && buffer.type == first.type &&
                buffer.role == first.role && buffer.length() == first.length(),
            "a rotation of unlike buffers");
  }
}

void verify(const ProgramData& program, const Fold& fold) {
  require(program.stages.size() == 1 && program.stages[StageId()].kernels.size() == 2,
          "a fold without its two kernels");
  const std::vector<Kernel>& kernels = program.stages[StageId()].kernels;
  const std::size_t axes = kernels[0].axes.size();
  require((axes == 1 || (axes == 2 && !fold.is_scan())) && kernels[1].axes.empty(),
          "a fold with the wrong axes");
  for (const Kernel& kernel : kernels) {
    require(std::cmp_equal(std::ranges::count_if(kernel.body, &Statement::as<Store>),
                           fold.operands.size()),
            "a fold without a store for each member");
  }
  require(fold.initial.size() == fold.operands.size() ||
              (fold.initial.empty() && fold.kind != Fold::Kind::exclusive),
          "a fold without its initial value");
}

}  // namespace

void verify_structure(const ProgramData& program) {
  for (const Buffer& buffer : program.buffers) {
    require(buffer.storage != Storage::table ||
                (buffer.contents && buffer.contents->size() == buffer.bytes(1)),
            "a table without its contents");
  }
  for_each_step(program.steps, [&](const Step& step, std::int64_t) { verify(program, step); });
  if (program.fold) verify(program, *program.fold);
  const IdVector<StageId, std::int64_t> runs = count_runs(program.steps, program.stages.size());
  for (const StageId id : program.stages.ids()) {
    const Stage& stage = program.stages[id];
    require(runs[id] > 0 && !stage.kernels.empty(), "a stage that does nothing");
    for (const Kernel& kernel : stage.kernels) {
      KernelVerifier(program, kernel).verify();
      require(kernel.per_instance == stage.per_instance(), "a stage only partly in the batch");
      require(!kernel.turn || runs[id] <= kernel.extent(*kernel.turn), "a turn too many");
    }
  }
}

void verify(const ProgramData& program) {
  verify_structure(program);
  for (const Kernel& kernel : program.kernels()) {
    require(!find_overrun(program, kernel), "an index outside its buffer");
  }
}

}  // namespace codegraph::detail
