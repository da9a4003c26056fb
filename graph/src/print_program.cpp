#include <fmt/format.h>

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {
namespace {

class KernelPrinter {
 public:
  KernelPrinter(const ProgramData& program, const Kernel& kernel,
                std::span<const std::string> sizes, std::string& text)
      : program_(program), kernel_(kernel), sizes_(sizes), text_(text) {}

  void print() {
    std::string heading = kernel_.per_instance ? "kernel over instances" : "kernel once";
    if (kernel_.skips_failed) heading += " that passed";
    if (kernel_.turn) heading += fmt::format(" in turn i{}", index_of(*kernel_.turn));
    for (const CounterId axis : kernel_.axes) {
      heading += fmt::format(", i{} < {}{}", index_of(axis),
                             kernel_.width ? name(*kernel_.width) + " <= " : "",
                             kernel_.extents[axis].text(sizes_));
    }
    for (const Index& condition : kernel_.conditions)
      heading += fmt::format(", {} >= 0", name(condition));
    line(heading);
    print(kernel_.body);
  }

  void print(const Block& block) {
    ++depth_;
    for (const Statement& statement : block) std::visit(*this, statement.kind);
    --depth_;
  }

  void operator()(const Compute& compute) {
    std::vector<std::string> operands;
    for (const ValueId operand : compute.operands()) operands.push_back(name(operand));
    define(compute.result,
           fmt::format("{} {}", info(compute.operation.op()).name, fmt::join(operands, ", ")));
  }

  void operator()(const Load& load) { define(load.result, name(load.from)); }
  void operator()(const Store& store) { line(name(store.to) + " = " + name(store.value)); }

  void operator()(const Guard& guard) {
    line(fmt::format("guard {} at site {}", name(guard.condition), name(guard.site)));
  }

  void operator()(const Loop& loop) {
    for (const Carried& carried : loop.carried) define(carried.variable, name(carried.initial));
    if (loop.is_counted()) {
      line(fmt::format("for i{} < {}{}", index_of(loop.counter),
                       loop.varying ? name(loop.varying->count) + " <= " : "",
                       kernel_.extents[loop.counter].text(sizes_)));
    } else {
      line((loop.control == Control::branch ? "if " : "while ") + name(loop.condition()));
    }
    print(loop.body);
    for (const Carried& carried : loop.carried) {
      line(fmt::format("  next {} = {}", name(carried.variable), name(carried.next)));
    }
  }

 private:
  std::string name(ValueId id) const {
    const Value& value = kernel_.values[id];
    return value.constant ? format_value(value.type, *value.constant)
                          : fmt::format("%{}", index_of(id));
  }

  std::string name(const Index& index) const {
    std::vector<std::string> parts;
    parts.reserve(index.terms.size() + 2);
    for (const auto& [counter, stride] : index.terms) {
      parts.push_back(stride == 1 ? fmt::format("i{}", index_of(counter))
                                  : fmt::format("{} i{}", stride.text(sizes_), index_of(counter)));
    }
    if (index.indirect) parts.push_back(name(*index.indirect));
    if (index.offset != 0 || parts.empty()) parts.push_back(index.offset.text(sizes_));
    return fmt::format("{}", fmt::join(parts, " + "));
  }

  std::string name(const Access& access) const {
    const Buffer& buffer = program_.buffers[access.buffer];
    if (buffer.storage == Storage::integers) return name(access.index);
    return fmt::format("{}[{}]", buffer.name, name(access.index));
  }

  void define(ValueId id, std::string_view definition) {
    line(fmt::format("{}: {} = {}", name(id), name_of(kernel_.values[id].type), definition));
  }

  void line(std::string_view content) {
    text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, content);
  }

  const ProgramData& program_;
  const Kernel& kernel_;
  std::span<const std::string> sizes_;
  std::string& text_;
  int depth_ = 1;
};

std::string_view describe(const Buffer& buffer) {
  if (buffer.storage == Storage::table) return "table";
  if (buffer.storage == Storage::temporary) return "temporary";
  if (buffer.storage == Storage::operands) return "operands";
  return name_of(buffer.role);
}

void print_steps(const ProgramData& program, const Steps& steps, std::span<const std::string> sizes,
                 int depth, std::string& text) {
  for (const Step& step : steps) {
    text += std::string(2 * static_cast<std::size_t>(depth), ' ');
    if (const auto* repeat = std::get_if<Repeat>(&step.kind)) {
      text += fmt::format("repeat {} times\n", repeat->trips.text(sizes));
      print_steps(program, repeat->body, sizes, depth + 1, text);
    } else if (const auto* rotation = std::get_if<Rotation>(&step.kind)) {
      text += "rotate";
      for (const BufferId buffer : rotation->buffers) text += ' ' + program.buffers[buffer].name;
      text += '\n';
    } else {
      text += fmt::format("run stage {}\n", index_of(std::get<StageId>(step.kind)));
    }
  }
}

}  // namespace

std::string to_string(const ProgramData& program, const Kernel& kernel) {
  std::string text;
  KernelPrinter(program, kernel, {}, text).print();
  return text;
}

std::string to_string(const ProgramData& program, std::span<const std::string> sizes) {
  std::string text;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.storage != Storage::argument && buffer.size == 0) continue;
    text += fmt::format("{} {}: {}[{}]{}\n", describe(buffer), buffer.name, name_of(buffer.type),
                        buffer.length().text(sizes),
                        buffer.read_after_write ? ", read after it is written" : "");
  }
  for (const StageId id : program.stages.ids()) {
    text += fmt::format("stage {}\n", index_of(id));
    for (const Kernel& kernel : program.stages[id].kernels) {
      KernelPrinter(program, kernel, sizes, text).print();
    }
  }
  print_steps(program, program.steps, sizes, 0, text);
  if (program.fold) {
    constexpr std::array<std::string_view, 3> kinds{"total", "inclusive scan", "exclusive scan"};
    text += fmt::format("as a {} of its first kernel, by its second\n",
                        kinds[static_cast<std::size_t>(program.fold->kind)]);
  }
  return text;
}

}  // namespace codegraph::detail
