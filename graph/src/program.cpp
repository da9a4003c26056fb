#include <codegraph/program.hpp>

#include <algorithm>
#include <ostream>

#include <codegraph/error.hpp>
#include <codegraph/ir/program_data.hpp>

namespace codegraph {
namespace detail {

Bits Buffer::entry(std::int64_t at) const {
  if (storage == Storage::integers) return convert(to_bits(at), Type::int64, type);
  const auto widened = [&]<class Narrow>(Narrow value) {
    std::memcpy(&value, contents->data() + at * narrow_bytes, sizeof value);
    return to_bits(std::int32_t{value});
  };
  if (narrow_bytes == 0) return read_element(type, contents->data(), static_cast<std::size_t>(at));
  return narrow_bytes == 1 ? widened(std::int8_t{}) : widened(std::int16_t{});
}

BufferId add_temporary(ProgramData& program, std::string name, Type type, const Amount& length,
                       bool per_instance) {
  Buffer buffer{{std::move(name), per_instance ? Role::inout : Role::param, type},
                Storage::temporary};
  buffer.set_length(length);
  return program.buffers.add(std::move(buffer));
}

void set_stages(ProgramData& program, IdVector<StageId, Stage> stages, const Steps& steps) {
  for (Stage& stage : stages) {
    std::erase_if(stage.kernels, [](const Kernel& kernel) {
      return !contains<Store>(kernel) && !contains<Guard>(kernel);
    });
  }
  program.stages = {};
  IdVector<StageId, std::vector<StageId>> kept_as(stages.size());
  program.steps = replace_runs(steps, [&](StageId id) {
    if (kept_as[id].empty() && !stages[id].kernels.empty())
      kept_as[id] = {program.stages.add(std::move(stages[id]))};
    return kept_as[id];
  });
}

void set_stages(ProgramData& program, IdVector<StageId, Stage> stages,
                std::span<const StageId> order) {
  set_stages(program, std::move(stages), roll_steps(order));
}

void replace_stages(ProgramData& program, const std::function<std::vector<Stage>(Stage)>& replace) {
  IdVector<StageId, Stage> stages;
  IdVector<StageId, std::vector<StageId>> replacements(program.stages.size());
  for (const StageId id : program.stages.ids()) {
    for (Stage& stage : replace(std::move(program.stages[id]))) {
      replacements[id].push_back(stages.add(std::move(stage)));
    }
  }
  set_stages(program, std::move(stages),
             replace_runs(program.steps, [&](StageId id) { return replacements[id]; }));
}

void replace_kernels(ProgramData& program,
                     const std::function<std::vector<Kernel>(const Stage&, Kernel)>& replace) {
  replace_stages(program, [&](const Stage& stage) {
    std::vector<Stage> stages;
    for (const Kernel& kernel : stage.kernels) {
      std::vector<Kernel> sequence = replace(stage, kernel);
      stages.resize(std::max(stages.size(), sequence.size()));
      for (std::size_t at = 0; at < sequence.size(); ++at)
        stages[at].kernels.push_back(std::move(sequence[at]));
    }
    return stages;
  });
}

Stage* sole_stage(ProgramData& program) {
  if (std::ranges::count_if(program.stages, &Stage::per_instance) != 1) return nullptr;
  Stage& stage = *std::ranges::find_if(program.stages, &Stage::per_instance);
  return stage.kernels.front().turn ? nullptr : &stage;
}

std::int64_t threads_in_turn(const ProgramData& program, const Kernel& kernel, std::int64_t turn) {
  if (!kernel.conditions.empty()) return (kernel.threads() + 1) / 2;
  if (!kernel.width) return kernel.threads();
  const auto& [table, index] = *kernel.width;
  return from_bits<std::int32_t>(program.buffers[table].entry(index.offset.fixed() + turn));
}

void require_runnable(const ProgramData& program) {
  if (program.itinerary) throw InternalError("a program is run without its calls of the host");
}

bool has_guards(const ProgramData& program) {
  return std::ranges::any_of(program.kernels(),
                             [](const Kernel& kernel) { return contains<Guard>(kernel); });
}

bool uses_type(const ProgramData& program, Type type) {
  return std::ranges::any_of(program.kernels(), [&](const Kernel& kernel) {
    return std::ranges::find(kernel.values, type, &Value::type) != kernel.values.end();
  });
}

std::size_t length_of(const ProgramData& program) {
  constexpr std::size_t statements_per_kernel = 40;  // What one costs a compiler, at the least.
  std::size_t length = count_steps(program.steps);
  for (const Kernel& kernel : program.kernels()) {
    length += statements_per_kernel + count_statements(kernel);
  }
  return length;
}

}  // namespace detail

Program::Program(detail::ProgramData data)
    : data_(std::make_shared<const detail::ProgramData>(std::move(data))) {}

std::span<const Argument> Program::arguments() const { return data_->arguments; }

std::ostream& operator<<(std::ostream& stream, const Program& program) {
  return stream << to_string(program.data());
}

}  // namespace codegraph
