#include <codegraph/program.hpp>

#include <algorithm>
#include <ostream>

#include <codegraph/ir/program_data.hpp>

namespace codegraph {
namespace detail {

BufferId add_temporary(ProgramData& program, std::string name, Type type, std::size_t size) {
  return program.buffers.add({{std::move(name), Role::inout, type, size}, Storage::temporary});
}

bool has_guards(const ProgramData& program) {
  return std::ranges::any_of(program.kernels,
                             [](const Kernel& kernel) { return contains<Guard>(kernel); });
}

bool uses_type(const ProgramData& program, Type type) {
  return std::ranges::any_of(program.kernels, [&](const Kernel& kernel) {
    return std::ranges::find(kernel.values, type, &Value::type) != kernel.values.end();
  });
}

IdVector<BufferId, std::int64_t> count_stores(const ProgramData& program) {
  IdVector<BufferId, std::int64_t> stores(program.buffers.size());
  for (const Kernel& kernel : program.kernels) {
    for_each<Store>(kernel, [&](const Store& store, std::int64_t runs) {
      stores[store.to.buffer] += runs * kernel.threads();
    });
  }
  return stores;
}

}  // namespace detail

Program::Program(detail::ProgramData data)
    : data_(std::make_shared<const detail::ProgramData>(std::move(data))) {}

std::span<const Argument> Program::arguments() const { return data_->arguments; }

std::ostream& operator<<(std::ostream& stream, const Program& program) {
  return stream << to_string(program.data());
}

}  // namespace codegraph
