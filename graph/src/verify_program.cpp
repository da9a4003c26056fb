#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include <codegraph/error.hpp>
#include <codegraph/ir/program_data.hpp>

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
    for (const CounterId axis : kernel_.axes) start(axis);
    for (const Statement& statement : kernel_.body) std::visit(*this, statement.kind);
  }

  void operator()(const Compute& compute) {
    const Operation operation = compute.operation;
    require(is_valid(operation) && operation.op() != Op::guard, "an unknown operation");
    for (int at = 0; at < arity(operation); ++at) use(compute.slots[at], operation.operand(at));
    define(compute.result, operation.result());
  }

  void operator()(const Load& load) {
    const Buffer& buffer = check(load.from);
    require(buffer.role != Role::out, "a load from an output");
    define(load.result, buffer.type);
    if (buffer.storage == Storage::table && !load.from.index.indirect) {
      table_loads_.emplace(load.result, &load);
    }
  }

  void operator()(const Store& store) {
    const Buffer& buffer = check(store.to);
    require(buffer.is_written() || buffer.storage == Storage::temporary, "a store to an input");
    use(store.value, buffer.type);
  }

  void operator()(const Guard& guard) {
    use(guard.condition, Type::boolean);
    use(guard.site, Type::uint32);
  }

  void operator()(const Loop& loop) {
    for (const Carried& carried : loop.carried) use(carried.initial, type_of(carried.variable));
    for (const Carried& carried : loop.carried) define(carried.variable, type_of(carried.variable));
    const std::size_t outer = in_scope_.size();
    start(loop.counter);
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
    require(kernel_.extents[counter] > 0, "an empty axis or loop");
    running_[counter] = true;
  }

  const Buffer& check(const Access& access) {
    require(program_.buffers.has(access.buffer), "an unknown buffer");
    const Buffer& buffer = program_.buffers[access.buffer];
    require(kernel_.per_instance || buffer.is_shared(), "an instance's buffer outside the batch");
    for (const Term& term : access.index.terms) {
      require(running_.has(term.counter) && running_[term.counter], "a counter outside its loop");
    }
    auto [least, greatest] = affine_range(kernel_, access.index);
    if (access.index.indirect) {
      const auto [low, high] = table_range(*access.index.indirect);
      least += low;
      greatest += high;
    }
    require(least >= 0 && std::cmp_less(greatest, buffer.size), "an index outside its buffer");
    return buffer;
  }

  /// The least and greatest entry in the part of its table that a value is loaded from.
  std::array<std::int64_t, 2> table_range(ValueId id) const {
    use(id, Type::int32);
    const auto found = table_loads_.find(id);
    require(found != table_loads_.end(), "an index that does not come from a table");
    const Access& from = found->second->from;
    const void* table = program_.buffers[from.buffer].contents->data();
    const auto [first, last] = affine_range(kernel_, from.index);
    std::array range{std::numeric_limits<std::int64_t>::max(),
                     std::numeric_limits<std::int64_t>::min()};
    for (std::int64_t at = first; at <= last; ++at) {
      const std::int64_t entry =
          from_bits<std::int32_t>(read_element(Type::int32, table, static_cast<std::size_t>(at)));
      range = {std::min(range[0], entry), std::max(range[1], entry)};
    }
    return range;
  }

  const ProgramData& program_;
  const Kernel& kernel_;
  IdVector<ValueId, bool> defined_;
  IdVector<CounterId, bool> running_;
  std::vector<ValueId> in_scope_;
  std::unordered_map<ValueId, const Load*> table_loads_;
};

}  // namespace

void verify(const ProgramData& program) {
  for (const Buffer& buffer : program.buffers) {
    require(buffer.storage != Storage::table ||
                (buffer.contents && buffer.contents->size() == buffer.bytes(1)),
            "a table without its contents");
  }
  for (const Kernel& kernel : program.kernels) KernelVerifier(program, kernel).verify();
}

}  // namespace codegraph::detail
