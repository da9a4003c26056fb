#include "fuzz/parsers/exercise.hpp"

#include <fmt/format.h>

#include <sstream>

#include <codegraph/codegraph.hpp>
#include <codegraph/ir/family_data.hpp>

#include "fuzz/parsers/code_shape.hpp"
#include "fuzz/parsers/faults.hpp"
#include "fuzz/parsers/parsers.hpp"

namespace fuzz {
namespace {

namespace cg = codegraph;
using namespace cg::detail;

constexpr std::size_t most_elements = 1 << 14;

/// Infinite if the data ends a loop.
double count_trips(const Kernel& kernel, const Block& block) {
  double trips = 1;
  for (const Statement& statement : block) {
    const Loop* loop = statement.as<Loop>();
    if (loop == nullptr) continue;
    if (loop->control == Control::condition) return std::numeric_limits<double>::infinity();
    trips += static_cast<double>(kernel.extent(loop->counter)) * count_trips(kernel, loop->body);
  }
  return trips;
}

bool is_quick(const ProgramData& program) {
  double trips = 0;
  for_each_step(program.steps, [&](const Step& step, std::int64_t runs) {
    trips += static_cast<double>(runs);
    const auto* stage = std::get_if<StageId>(&step.kind);
    if (stage == nullptr) return;
    for (const Kernel& kernel : program.stages[*stage].kernels) {
      trips += static_cast<double>(runs) * static_cast<double>(kernel.threads()) *
               count_trips(kernel, kernel.body);
    }
  });
  const auto is_short = [](const Buffer& buffer) { return buffer.size <= most_elements; };
  return trips <= most_elements && !program.itinerary && is_small(program.arguments) &&
         std::ranges::all_of(program.buffers, is_short) &&
         (!program.uncut || is_quick(*program.uncut));
}

void run(const cg::Program& program) {
  if (!is_quick(program.data())) return;
  for (const std::size_t count : {1, 67}) {
    if (count > 1 && backend == "interpreter" && !program.data().uncut) continue;
    std::vector<cg::DynamicArray> arrays;
    for (const cg::Argument& argument : program.arguments()) {
      arrays.emplace_back(argument.type, argument.is_shared() ? 1 : count, argument.size);
      std::ranges::fill(arrays.back().bytes(),
                        std::byte(argument.type == cg::Type::boolean ? 1 : 0x41));
    }
    is_allowed([&] {
      const cg::Function f = cg::compile(program, {.backend = backend});
      std::ostringstream() << f.report();
      f.apply(count, arrays);
    });
  }
}

/// Puts a plain word in the place of each text. The words keep apart what was apart.
void bleach(ProgramData& program) {
  int number = 0;
  const auto rename = [&](std::string& name) { name = fmt::format("word{}", number++); };
  for (cg::Argument& argument : program.arguments) rename(argument.name);
  for (Buffer& buffer : program.buffers) rename(buffer.name);
  for (GuardSite& site : program.sites) rename(site.location);
  if (!program.uncut) return;
  ProgramData uncut = *program.uncut;
  bleach(uncut);
  program.uncut = std::make_shared<const ProgramData>(std::move(uncut));
}

void bleach(FamilyData& family) {
  bleach(family.program);
  for (int number = 0; SizeRule & rule : family.rules) rule.name = size_name(number++);
}

/// Whatever a file's texts are, they change nothing but names, strings and comments.
template <class Form>
void emit(const Form& form, std::size_t choice) {
  const cg::EmitOptions options{.target = std::array{"openmp", "cuda", "opencl"}[choice % 3],
                                .math = choice % 2 == 0 ? cg::Math::exact : cg::Math::fast};
  cg::Sources sources;
  if (!is_allowed([&] { sources = cg::emit(form, options); })) return;
  auto data = form.data();
  bleach(data);
  for (const auto& [name, text] : cg::emit(Form(std::move(data)), options).files) {
    expect(shape_of(text) == shape_of(sources.files.at(name)),
           "a file's text stays text in " + name);
  }
}

void exercise_form(const cg::Program& program) {
  const std::size_t choice = (std::ostringstream() << program).str().size();
  static const cg::Profile profile = cg::Profile::shipped("h100");
  // Each takes far longer than a run.
  if (choice % 7 == 0) is_allowed([&] { cg::advise(program, {.profile = profile}); });
  if (choice % 7 > 3) emit(program, choice);
  run(program);
}

void exercise_form(const cg::Graph& graph) {
  if (graph.operations() > most_elements || !is_small(graph.arguments())) return;
  std::ostringstream() << graph;
  if (const auto program = if_allowed([&] { return cg::lower(graph); })) exercise_form(*program);
}

void exercise_form(const cg::Family& family) {
  emit(family, (std::ostringstream() << family).str().size());
  for (const std::int64_t size : {0, 5, 12}) {
    const cg::Sizes sizes(family.size_names().size(), size);
    const auto program = if_allowed([&] { return family.at(sizes); });
    if (!program) continue;
    verify(program->data());
    run(*program);
  }
}

}  // namespace

bool is_small(std::span<const cg::Argument> arguments) {
  return std::ranges::all_of(arguments, [](auto& one) { return one.size <= most_elements; });
}

void exercise(const cg::Saved& saved) {
  std::visit([](const auto& form) { exercise_form(form); }, saved);
}

}  // namespace fuzz
