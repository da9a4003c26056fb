// A fold on a GPU: its two kernels as functions, and the launches that call them.
#include <bit>

#include "fold/fold_plan.hpp"
#include "fold/gpu_fold_text.hpp"
#include "frames.hpp"
#include "gpu_frame.hpp"

namespace codegraph::detail {
namespace {

/// Prints one of a fold's kernels as the body of a function that returns a `Term`. A lane whose
/// guard fails goes on, since the others will wait for it.
class GpuTermPrinter : public Emitter {
 public:
  GpuTermPrinter(const Context& context, const Launch& launch, const Kernel& kernel,
                 std::string instance, Writer& out)
      : Emitter(context, launch, kernel, order_axes(context, kernel, 1), out),
        instance_(std::move(instance)) {}

  void print_function_body() {
    out().line("Term made;");
    print_body();
    out().line("return made;");
  }

 private:
  std::string load(const Load& load) override {
    const std::optional<std::string> operand = operand_text(context().program, load);
    return operand ? *operand : element(load.from);
  }

  void store(const Store& store) override {
    out().line("made.{} = {};", member_name(stores_++), read(store.value).text);
  }

  void guard(const Guard& guard) override {
    out().line("if (!{}) fail(failures, {}, {}, {});", read(guard.condition).at(Expression::atom),
               context().instances(), instance_, read(guard.site).text);
  }

  std::string instance_;
  std::size_t stores_ = 0;
};

class GpuFoldPrinter {
 public:
  GpuFoldPrinter(const Context& context, Module& module, Writer& out)
      : context_(context),
        parts_(context),
        plan_(plan_gpu_fold(context, parts_)),
        module_(module),
        model_(module.launches[StageId()]),
        out_(out) {
    model_.block = plan_.block;
    model_.most_blocks = strides() ? context.settings.grid : 0;
    module.launches = {};
    module.steps.clear();
  }

  void print() {
    out_.line("// {}.", model_.summary);
    print_macros();
    print_functions();
    if (plan_.way == Way::look_back) {
      print_look_back();
    } else {
      print_levels();
    }
  }

 private:
  using Way = GpuFoldPlan::Way;

  bool is_cuda() const { return context_.target.language == Language::cuda; }

  /// A scan's blocks wait for those before them, so all must be launched.
  bool strides() const { return context_.settings.grid > 0 && plan_.way != Way::look_back; }

  const std::string& pieces() const { return context_.name(parts_.pieces()); }

  void print_macros() {
    const auto define = [&](std::string_view name, const auto& value) {
      out_.line("#define {} {}", name, value);
    };
    std::vector<std::string> names;
    const std::vector<std::string> parameters = gpu_parameters(context_, model_);
    names.reserve(parameters.size());
    for (const std::string& parameter : parameters)
      names.push_back(parameter.substr(parameter.rfind(' ') + 1));
    const Dialect& words = context_.dialect;
    const int unrolled = parts_.unrolled(8);
    const bool unrolls_scan = parts_.unrolled(16) == 16 && context_.target.most_unrolled > 1000;

    define("INLINE", is_cuda() ? "__device__ __forceinline__" : "__attribute__((always_inline))");
    define("GLOBAL", words.global);
    define("PARAMETERS", fmt::format("\\\n  {}", fmt::join(parameters, ", \\\n  ")));
    define("ARGUMENTS", fmt::format("{}", fmt::join(names, ", ")));
    define("THREAD", fmt::format("((i64){} * {} + {})",
                                 strides() ? context_.block_number() : words.block_number,
                                 plan_.block, words.lane_number));
    define("ROWS", Context::operand(parts_.rows()));
    define("LENGTH", Context::operand(parts_.folded.extent));
    define("PIECES", pieces());
    define("FIRST_SPAN", plan_.first_span);
    define("SPAN", plan_.span);
    if (plan_.way == Way::threads) {
      define("UNROLLED", unrolled);
      define("UNROLLED_BITS", std::countr_zero(static_cast<unsigned>(unrolled)));
      if (parts_.fold.is_scan()) define("SCAN_UNROLLED", unrolls_scan ? 16 : 1);
    } else {
      define("ROUNDS", plan_.rounds);
    }
    define("LANES_ARE_ROWS", parts_.lanes_are_rows);
    define("IS_SCAN", parts_.fold.is_scan());
    define("IS_INCLUSIVE", parts_.fold.kind == Fold::Kind::inclusive);
    define("HAS_INITIAL", !parts_.fold.initial.empty());
    define("TERM(row, at)", "term(row, at, ARGUMENTS)");
    define("COMBINE(left, right)", "combine(left, right, ARGUMENTS)");
    define("PUT(row, at, result)", "put(row, at, result, ARGUMENTS)");
    define("INITIAL", "initial(ARGUMENTS)");
  }

  void print_functions() {
    const std::string point = fmt::format(
        "i64 {}, i64 {}", parts_.kept ? parts_.kept->name() : "row", parts_.folded.name());
    out_.blank();
    out_.open("typedef struct");
    for_members("{type} {member};");
    out_.close(" Term;");

    out_.blank();
    out_.open("INLINE Term term({}, PARAMETERS)", point);
    GpuTermPrinter(context_, model_, parts_.terms,
                   fmt::format("({}) / {}", Context::sum(parts_.terms.thread_number()),
                               Fold::terms_of_an_instance),
                   out_)
        .print_function_body();
    out_.close();
    out_.blank();
    out_.open("INLINE Term combine(Term left, Term right, PARAMETERS)");
    GpuTermPrinter(context_, model_, parts_.combine, "0", out_).print_function_body();
    out_.close();
    out_.blank();
    out_.open("INLINE void put({}, Term result, PARAMETERS)", point);
    for_members("{result} = result.{member};");
    out_.close();
    out_.blank();
    out_.open("INLINE Term initial(PARAMETERS)");
    out_.line("Term made;");
    for_members("made.{member} = {initial};");
    out_.line("return made;");
    out_.close();
    if (plan_.way == Way::threads) return;
    out_.blank();
    out_.open("INLINE Term from_lane(Term own, int lane)");
    for_members("own.{member} = __shfl_sync(~0U, own.{member}, lane);");
    out_.line("return own;");
    out_.close();
  }

  void for_members(std::string_view pattern) {
    for (std::size_t at = 0; at < parts_.members.size(); ++at) {
      const Access& result = parts_.results[at];
      const std::vector<BufferId>& initial = parts_.fold.initial;
      out_.line("{}", fmt::format(
                          fmt::runtime(pattern), fmt::arg("member", member_name(at)),
                          fmt::arg("type", value_type(parts_.members[at])),
                          fmt::arg("result", fmt::format("{}[{}]", context_.name(result.buffer),
                                                         context_.position(result))),
                          fmt::arg("initial", initial.empty() ? "0" : context_.name(initial[at]))));
    }
  }

  /// Prints a kernel of one statement, which runs `units` pieces.
  Step add_launch(std::string_view purpose, const Amount& units, int team, bool has_turns,
                  std::string_view statement) {
    Launch launch = model_;
    launch.name = fmt::format("kernel{}", module_.launches.size());
    launch.has_turns = has_turns;
    launch.summary = has_turns ? purpose : fmt::format("{}; {}", model_.summary, purpose);
    launch.parts = {{.threads = units, .team = team, .units = units, .tile = plan_.block / team}};
    out_.blank();
    out_.line("// {}: {}.", launch.name, purpose);
    const std::string blocks = Context::number(pieces_in(units, plan_.block / team));
    out_.line("// Launch {}{} blocks of {}.", strides() ? "up to " : "", blocks, plan_.block);
    print_gpu_signature(context_, launch, 0, out_);
    declare_alignment();
    const auto print_statement = [&] { out_.line("{}", statement); };
    if (strides()) {
      print_gpu_blocks(context_, blocks, false, print_statement, out_);
    } else {
      print_statement();
    }
    out_.close();
    return {module_.launches.add(std::move(launch))};
  }

  /// Told so, the compiler moves a lane's four terms at once.
  void declare_alignment() {
    if (!context_.shape.aligned || plan_.way == Way::threads) return;
    for (const BufferId id : model_.buffers) {
      if (context_.program.buffers[id].role != Role::scalar)
        out_.line("{0} = (decltype({0}))__builtin_assume_aligned({0}, 16);", context_.name(id));
    }
  }

  void print_levels() {
    constexpr std::int64_t most_terms = std::int64_t{1} << 44U;
    const bool by_warps = plan_.way == Way::warps;
    out_.verbatim(gpu_fold_text::levels);
    out_.verbatim(by_warps ? gpu_fold_text::total_by_warps : gpu_fold_text::total_by_threads);
    if (parts_.fold.is_scan()) out_.verbatim(gpu_fold_text::scan_by_threads);

    const Amount& length = parts_.folded.extent;
    Amount later_levels;
    for (std::int64_t span = plan_.first_span; span < most_terms; span *= plan_.span)
      later_levels += smaller(quotient(length - 1, span), 1);
    const Amount first = parts_.rows() * pieces_in(length, plan_.first_span);
    const Amount later = parts_.rows() * pieces_in(length, plan_.first_span * plan_.span);
    const int team = plan_.lanes_of_a_piece();
    const std::string turn = Context::counter({});

    Steps& steps = module_.steps;
    steps.push_back(add_launch(fmt::format("totals each {} terms, in a {}", plan_.first_span,
                                           by_warps ? "warp" : "thread"),
                               first, team, false,
                               "total_level(THREAD, true, level_at(0, LENGTH), ARGUMENTS);"));
    steps.push_back({Repeat{
        later_levels,
        {add_launch(fmt::format("totals each {} totals, until there is one", plan_.span), later,
                    team, true,
                    fmt::format("total_level(THREAD, false, level_at({} + 1, LENGTH), ARGUMENTS);",
                                turn))}}});
    if (!parts_.fold.is_scan()) return;
    steps.push_back({Repeat{
        later_levels,
        {add_launch(
            "turns the totals into prefixes", later, 1, true,
            fmt::format(
                "scan_level(THREAD, false, level_at(top_level(LENGTH) - {}, LENGTH), ARGUMENTS);",
                turn))}}});
    steps.push_back(add_launch("scans each piece from its prefix", first, 1, false,
                               "scan_level(THREAD, true, level_at(0, LENGTH), ARGUMENTS);"));
  }

  /// A tile that waits for others loads nothing. So each asks for the terms of a later one.
  void print_prefetch() {
    out_.blank();
    out_.open("INLINE void prefetch(i64 first, PARAMETERS)");
    for (const Access& load : parts_.streams) {
      const std::string at = parts_.folded.name();
      const std::size_t bytes = context_.program.buffers[load.buffer].element_bytes();
      out_.open("for (int at = {0} * threadIdx.x; at < FIRST_SPAN; at += {0} * {1})", 128 / bytes,
                plan_.block);
      out_.line("const i64 {} = first + at + {};", at,
                bytes_ahead(context_.target) / parts_.loaded_bytes);
      out_.line(
          "if ({} < LENGTH) {}", at,
          fmt::format(fmt::runtime(context_.dialect.prefetch),
                      fmt::format("&{}[{}]", context_.name(load.buffer), context_.position(load))));
      out_.close();
    }
    out_.close();
  }

  void print_look_back() {
    print_prefetch();
    out_.verbatim(gpu_fold_text::scan_by_look_back);
    const Amount words = context_.program.buffers[parts_.pieces()].length();
    module_.steps.push_back(
        add_launch("clears the board of totals", words, 1, false,
                   fmt::format("if (THREAD < {}) PIECES[THREAD] = 0;", Context::number(words))));
    module_.steps.push_back(add_launch(
        fmt::format("scans each {} terms, in one pass", plan_.first_span),
        pieces_in(parts_.folded.extent, plan_.first_span), plan_.block, false, "scan(ARGUMENTS);"));
  }

  const Context& context_;
  FoldParts parts_;
  GpuFoldPlan plan_;
  Module& module_;
  Launch model_;
  Writer& out_;
};

}  // namespace

void print_gpu_fold(const Context& context, Module& module, Writer& out) {
  GpuFoldPrinter(context, module, out).print();
}

}  // namespace codegraph::detail
