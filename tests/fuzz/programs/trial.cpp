#include "fuzz/programs/trial.hpp"

#include <fmt/format.h>

#include <cmath>

#include <codegraph/codegraph.hpp>
#include <codegraph/ir/family_data.hpp>

#include "backend.hpp"
#include "cuda/nvrtc.hpp"
#include "fuzz/programs/batch.hpp"
#include "fuzz/programs/traced_run.hpp"
#include "support/built_sources.hpp"

namespace fuzz {
namespace {

using Failures = std::vector<std::size_t>;

/// A route that the library is documented not to take.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Calls `use(body, examples)`.
template <class Use>
auto with_examples(const Node& script, const Layout& layout, const Batch& batch, Use use) {
  std::vector<cg::detail::Example> examples(batch.size());
  std::vector<const cg::detail::Example*> pointers;
  for (std::size_t at = 0; at < batch.size(); ++at) {
    const std::span<const std::byte> bytes = batch[at].bytes();
    examples[at].argument = layout.arguments()[at];
    if (examples[at].argument.role == cg::Role::scalar) {
      std::memcpy(&examples[at].scalar, bytes.data(), bytes.size());
    } else {
      examples[at].elements = bytes.data();
    }
    pointers.push_back(&examples[at]);
  }
  return use(body_of(script, layout), pointers);
}

/// Of the loops that a size ends.
int depth_of_loops(const Node& node) {
  int depth = 0;
  for (const Node& part : node.parts) depth = std::max(depth, depth_of_loops(part));
  const bool is_loop = node.word == Word::for_ || node.word == Word::down_;
  return depth + (is_loop && node[2].word != Word::whole_ ? 1 : 0);
}

class Trial {
 public:
  Trial(const Node& script, const std::string& backend)
      : script_(script),
        sizes_{number(Word::sizes_, 0, 1), number(Word::sizes_, 1, 1)},
        layout_(script, sizes_),
        count_(static_cast<std::size_t>(number(Word::count_, 0, 1))),
        engine_(number(Word::data_, 0, 0)),
        backend_(backend == "nvrtc" ? "interpreter" : backend),
        compiles_cuda_(backend == "nvrtc"),
        options_{.backend = "interpreter",
                 .math = has(Word::fast_) ? cg::Math::fast : cg::Math::exact,
                 .inputs = has(Word::packed_) ? cg::Inputs::packed : cg::Inputs::in_place,
                 .recompilations = backend == "interpreter" ? 24U : 2U,
                 .tiles = {has(Word::tiled_) ? cg::Tiling::always : cg::Tiling::automatic}} {}

  std::size_t run() {
    choose_example();
    if (choice(Word::way_) != Word::jit_) return run_saved(make_form());

    const cg::Function f =
        with_examples(script_, layout_, example_, [&](const auto& body, auto& examples) {
          return cg::Function(cg::detail::jit(options_, body, examples));
        });
    f.set_plan(plan());
    std::size_t passed = 0;
    for (int call = 0; call < 2; ++call)
      passed += check([&](Batch& batch) { return call_function(f, batch); }, true);
    return has(Word::file_) ? passed + run_saved(f.graph()) : passed;
  }

 private:
  bool has(Word word) const { return script_.find(word) != nullptr; }
  Word choice(Word word) const { return has(word) ? (*script_.find(word))[0].word : word; }
  int specials() const { return static_cast<int>(number(Word::specials_, 0, 0)); }

  std::int64_t number(Word word, std::size_t at, std::int64_t otherwise) const {
    return has(word) ? (*script_.find(word))[at].as_whole() : otherwise;
  }

  /// A trace is an error if its example steers by an undefined value.
  void choose_example() {
    for (int left = 20; left > 0; --left) {
      example_ = random_batch(script_, layout_, 1, specials() / 4, engine_);
      const Promise promise = Expectation(script_, layout_, example_, 1).promises.front();
      known_path_ = promise.path;
      if (!promise.must_fail && !promise.may_fail && !promise.is_void) return;
    }
    throw Refusal("no example is defined");
  }

  cg::Graph trace(const Layout& layout, const Batch& example) const {
    return with_examples(script_, layout, example, [](const auto& body, auto& examples) {
      return cg::detail::trace({}, body, examples);
    });
  }

  cg::Saved make_form() {
    const Word form = choice(Word::form_);
    if (form == Word::program_) return cg::lower(trace(layout_, example_));
    if (form != Word::fixed_ && form != Word::open_) return trace(layout_, example_);
    // A family's guards go as they did in the probes.
    known_path_.clear();
    const auto probe = [&](int n, int m) {
      const Layout layout(script_, {n, m});
      return trace(layout, random_batch(script_, layout, 1, 0, engine_));
    };
    // Work on constants leaves no trace, so only this bounds it.
    const cg::SizeOptions size{
        .most_traced = static_cast<int>(std::pow(3e7, 1.0 / std::max(depth_of_loops(script_), 1)))};
    try {
      const cg::Family family =
          cg::generalize(probe, {.sizes = {size, size}, .confirming_operations = 100'000});
      const cg::Program program = family.at(sizes_);
      return form == Word::open_ ? cg::Saved(family) : program;
    } catch (const cg::InternalError&) {
      throw;
    } catch (const cg::Error& error) {
      throw Refusal(error.what());
    }
  }

  std::size_t run_saved(cg::Saved saved) {
    if (has(Word::file_)) {
      const cg::detail::ScratchDirectory directory;
      const bool is_graph = std::holds_alternative<cg::Graph>(saved);
      const std::filesystem::path path =
          directory.path() /
          fmt::format("a.{}", is_graph ? name_of(choice(Word::file_)) : "cgraph");
      std::visit([&](const auto& form) { cg::save(form, path); }, saved);
      saved = cg::load<cg::Saved>(path);
    }
    const cg::Graph* graph = std::get_if<cg::Graph>(&saved);
    if (graph != nullptr && backend_ == "interpreter") evaluate(*graph);
    if (compiles_cuda_) compile_cuda(graph != nullptr ? cg::lower(*graph) : saved);
    if (choice(Word::way_) == Word::emit_ && backend_ != "interpreter") return run_emitted(saved);

    const cg::Function f = std::visit(
        [&]<class Form>(const Form& form) {
          if constexpr (std::same_as<Form, cg::Family>) {
            return cg::compile(form, options_).at(sizes_);
          } else {
            return cg::compile(form, options_);
          }
        },
        saved);
    f.set_plan(plan());
    return check([&](Batch& batch) { return call_function(f, batch); }, false);
  }

  void compile_cuda(const cg::Saved& lowered) const {
    const auto* family = std::get_if<cg::Family>(&lowered);
    const cg::detail::Module module =
        generate(family != nullptr ? family->data().program : std::get<cg::Program>(lowered).data(),
                 cg::detail::cuda_target(132), cg::detail::settings_of(options_),
                 {.batched = count_ > 1, .is_large_batch = count_ >= cg::detail::large_batch});
    cg::detail::cuda::Nvrtc(13).compile(module.source, 90, options_.math);
  }

  /// With no lowering.
  void evaluate(const cg::Graph& graph) {
    const auto call = [&](Batch& batch) {
      Batch arrays;
      for (const cg::Argument& argument : graph.arguments())
        arrays.push_back(batch[place_of(argument)]);
      Failures failed = cg::evaluate(graph, count_, arrays);
      for (std::size_t at = 0; at < arrays.size(); ++at)
        batch[place_of(graph.arguments()[at])] = arrays[at];
      return failed;
    };
    if (count_ < 10) check(call, false);
  }

  std::size_t run_emitted(const cg::Saved& saved) {
    const std::string target = backend_ == "serial" ? "openmp" : backend_;
    const test::BuiltSources built(saved, {target, "fuzzed", options_.math, options_.tiles});
    const cg::Program program = built.program(sizes_);
    const auto call = [&](Batch& batch) {
      std::vector<void*> arrays;
      for (const cg::Argument& argument : program.arguments())
        arrays.push_back(batch[place_of(argument)].bytes().data());
      if (built.call(count_, sizes_, arrays) > 1) throw cg::Error(built.error());
      return built.failures();
    };
    return check(call, false);
  }

  /// A function that follows a plan compiles only the kernels that it runs.
  cg::Plan plan() const {
    const auto width = static_cast<int>(number(Word::width_, 0, 0));
    cg::LaunchOptions launch{.tiles = options_.tiles};
    if (backend_ == "openmp") launch.threads = width;
    if (backend_.starts_with("cuda") || backend_.starts_with("opencl")) launch.block = 32 * width;
    return cg::Plan().add(1, cg::Plan::unbounded, backend_, launch);
  }

  /// DOT and GraphML do not keep the order.
  std::size_t place_of(const cg::Argument& argument) const {
    return std::ranges::find(layout_.arguments(), argument.name, &cg::Argument::name) -
           layout_.arguments().begin();
  }

  Failures call_function(const cg::Function& f, Batch& batch) const {
    if (has(Word::planar_)) transpose(layout_, batch);
    std::vector<cg::detail::Passed> passed;
    for (const cg::Argument& argument : f.arguments()) {
      cg::DynamicArray& array = batch.at(place_of(argument));
      cg::detail::Passed& one = passed.emplace_back();
      one = {.size = array.size(),
             .type = array.type(),
             .is_scalar = argument.role == cg::Role::scalar,
             .is_planar = has(Word::planar_) && !argument.is_shared()};
      if (one.is_scalar) {
        std::memcpy(&one.scalar, array.bytes().data(), array.bytes().size());
      } else {
        one.data = array.bytes().data();
      }
    }
    Failures failed;
    try {
      cg::detail::call(f.state(), {0, count_}, passed);
    } catch (const cg::GuardError& error) {
      failed = error.instances();
    }
    if (has(Word::planar_)) transpose(layout_, batch);
    if (f.report().backend != backend_) throw Refusal("it was interpreted");
    return failed;
  }

  template <class Call>
  std::size_t check(Call call, bool always_answers) {
    Batch batch = random_batch(script_, layout_, count_, specials(), engine_);
    if (!known_path_.empty()) mix_in(example_, layout_, batch, engine_);
    const Expectation expectation(script_, layout_, batch, count_);
    const Failures failed = call(batch);
    return expectation.check(batch, failed, always_answers ? nullptr : &known_path_);
  }

  const Node& script_;
  cg::Sizes sizes_;
  Layout layout_;
  std::size_t count_;
  std::mt19937_64 engine_;
  Batch example_;
  std::string backend_;
  bool compiles_cuda_;
  cg::Options options_;
  std::vector<std::uint64_t> known_path_;
};

}  // namespace

void require_backend(const std::string& backend) {
  if (backend == "nvrtc") {
    const cg::detail::cuda::Nvrtc compiler(13);
  } else {
    cg::detail::open_backend(backend);
  }
}

Verdict try_script(const Node& script, const std::string& backend) {
  using enum Verdict::Kind;
  try {
    const std::size_t instances = Trial(script, backend).run();
    return instances > 0 ? Verdict{agrees, "", instances} : Verdict{refused, "no instance passed"};
  } catch (const Malformed& error) {
    return {malformed, error.what()};
  } catch (const Refusal& error) {
    return {refused, error.what()};
  } catch (const Difference& error) {
    return {differs, error.what()};
  } catch (const std::exception& error) {
    return {throws, error.what()};
  }
}

}  // namespace fuzz
