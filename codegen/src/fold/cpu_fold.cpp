// A fold on a CPU: its two kernels as the members of a type, which a template then runs.
#include <algorithm>
#include <bit>

#include <codegraph/ir/rounding.hpp>

#include "cpu_frame.hpp"
#include "fold/cpu_fold_text.hpp"
#include "fold/fold_plan.hpp"
#include "frames.hpp"

namespace codegraph::detail {
namespace {

using cpu_fold_text::deepest_tree;

/// Prints one of a fold's kernels as the body of a function that returns `Terms<N>`.
class CpuTermPrinter : public CpuFrame {
 public:
  CpuTermPrinter(const Context& context, const Launch& launch, const Kernel& kernel,
                 Schedule schedule, Writer& out)
      : CpuFrame(context, launch, kernel, std::move(schedule), {.has_lanes = true}, out) {}

  void print_function_body() {
    print_vector_types();
    out().line("Terms<N> made;");
    print_body();
    out().line("return made;");
  }

 private:
  std::string load(const Load& load) override {
    const std::optional<std::string> operand = operand_text(context().program, load);
    return operand ? *operand : CpuFrame::load(load);
  }

  void store(const Store& store) override {
    out().line("made.{} = {};", member_name(stores_++), read(store.value, true).text);
  }

  /// It marks the instances of all the lanes, and goes on.
  void guard(const Guard& guard) override {
    const Index number = kernel().thread_number();
    const std::optional<CounterId> lanes = schedule().axes.back().counter;
    out().open("if (!all({})) for (int lane = 0; lane < N; ++lane)", read(guard.condition).text);
    out().line("fail(failures, failures[1 + ({} + lane * {}) / {}], {}, 1);", Context::sum(number),
               Context::operand(lanes ? number.stride(*lanes) : 0), Fold::terms_of_an_instance,
               varies(guard.site) ? "0U" : read(guard.site).text);
    out().close();
  }

  std::size_t stores_ = 0;
};

class CpuFoldPrinter {
 public:
  CpuFoldPrinter(const Context& context, Launch& launch, Writer& out)
      : context_(context), parts_(context), launch_(launch), out_(out) {
    if (parts_.kept) of_terms_.axes = {*parts_.kept};
    of_terms_.axes.push_back(parts_.folded);
    if (parts_.lanes_are_rows) std::ranges::reverse(of_terms_.axes);
    find_varying(context, parts_.terms, of_terms_);
    // Each pair of operands is as an instance of a batch would be.
    of_combine_.axes = {Axis()};
    find_varying(context, parts_.combine, of_combine_);

    std::set<Type> types = vector_types(parts_.terms, of_terms_);
    types.merge(vector_types(parts_.combine, of_combine_));
    const bool has_lanes = repays_vectors(context, parts_.terms, of_terms_) &&
                           repays_vectors(context, parts_.combine, of_combine_);
    lanes_ = has_lanes ? context.target.vector_bytes / narrowest_bytes(types) : 1;
  }

  void print() {
    launch_.parts = {{.threads = parts_.terms.points(),
                      .cost = cost_of_thread(parts_.terms) + cost_of_thread(parts_.combine)}};
    if (lanes_ > 1) {
      launch_.summary += fmt::format("; {} {} at a time, in vectors", lanes_,
                                     parts_.lanes_are_rows ? "rows" : "terms");
    }
    if (parts_.lanes_are_rows) {
      const auto bytes = static_cast<std::size_t>(parts_.term_bytes() * lanes_ * strip());
      launch_.scratch_bytes = round_up(deepest_tree * bytes, 64);
    }
    print_terms();
    out_.line("constexpr int deepest_tree = {};", deepest_tree);
    out_.verbatim(cpu_fold_text::trees);
    if (parts_.fold.is_scan()) {
      out_.verbatim(cpu_fold_text::scan);
    } else {
      out_.verbatim(parts_.lanes_are_rows ? cpu_fold_text::total_across_rows
                                          : cpu_fold_text::total_along_a_row);
      out_.verbatim(cpu_fold_text::share_totals);
    }
    out_.blank();
    out_.line("// {}: {}.", launch_.name, launch_.summary);
    print_cpu_arguments(context_, launch_, out_);
    print_type();
    out_.blank();
    out_.open("static void {}(Team& team, const Call& call)", launch_.name);
    out_.line("fold(team, {0}Fold({0}(call)));", arguments_type(launch_));
    if (streams()) out_.verbatim(cpu_fence());
    out_.line("if (team.after_stage && team.size > 1) team.wait();");
    out_.line("if (team.after_stage && team.rank == 0) team.after_stage(team.context);");
    out_.close();
  }

 private:
  /// The vectors of rows that go down the terms together. Rows that share their loads need no more
  /// than one.
  int strip() const {
    const bool walks_down_columns =
        contains<Load>(parts_.terms, parts_.terms.body, [&](const Load& load) {
          return jumps(context_, load.from, parts_.folded, of_terms_.varying);
        });
    return walks_down_columns || parts_.folded.extent.typical() < 32 ? 64 : 1;
  }

  bool streams() const {
    return parts_.fold.is_scan() && std::ranges::all_of(parts_.results, [&](const Access& result) {
             return is_streamed(context_, of_terms_, result);
           });
  }

  /// Joins a pattern's text for each member, in which `{0}` is its name and `{1}` its type.
  std::string for_members(std::string_view pattern, std::string_view between = ", ") const {
    std::vector<std::string> texts;
    texts.reserve(parts_.members.size());
    for (const Type type : parts_.members)
      texts.push_back(
          fmt::format(fmt::runtime(pattern), member_name(texts.size()), value_type(type)));
    return fmt::format("{}", fmt::join(texts, between));
  }

  void print_terms() {
    out_.line("template <int N>");
    out_.open("struct Terms");
    out_.line("{}", for_members("Lanes<{1}, N> {0};", " "));
    out_.close(";");
    out_.line("template <int N, class F, class... T>");
    out_.line("INLINE Terms<N> each(F f, const T&... terms) {{ return {{{}}}; }}",
              for_members("f(terms.{0}...)"));
  }

  void print_type() {
    const std::string base = arguments_type(launch_);
    const std::string point = fmt::format(
        "i64{}, i64 {}", parts_.kept ? " " + parts_.kept->name() : "", parts_.folded.name());
    out_.blank();
    out_.open("struct {0}Fold : {0}", base);
    out_.line("INLINE explicit {0}Fold(const {0}& arguments) : {0}(arguments) {{}}", base);
    print_constants();
    out_.line("i64 rows() const {{ return {}; }}", Context::number(parts_.rows()));
    out_.line("i64 length() const {{ return {}; }}", Context::number(parts_.folded.extent));
    out_.line("Terms<1>* pieces() const {{ return (Terms<1>*){}; }}",
              context_.name(parts_.pieces()));
    std::vector<std::string_view> initial;
    initial.reserve(parts_.fold.initial.size());
    for (const BufferId scalar : parts_.fold.initial) initial.emplace_back(context_.name(scalar));
    out_.line("Terms<1> initial() const {{ return {{{}}}; }}", fmt::join(initial, ", "));

    const auto open_function = [&](std::string_view result, std::string_view name,
                                   std::string_view parameters) {
      out_.blank();
      out_.line("template <int N>");
      out_.open("INLINE {} {}({}) const", result, name, parameters);
    };
    open_function("Terms<N>", "term", point);
    CpuTermPrinter(context_, launch_, parts_.terms, of_terms_, out_).print_function_body();
    out_.close();
    open_function("Terms<N>", "combine", "const Terms<N>& left, const Terms<N>& right");
    CpuTermPrinter(context_, launch_, parts_.combine, of_combine_, out_).print_function_body();
    out_.close();
    open_function("void", "put", point + ", const Terms<N>& result");
    for (std::size_t at = 0; at < parts_.results.size(); ++at) {
      out_.line("{}(&{}[{}], result.{});", streams() ? "stream" : "store",
                context_.name(parts_.results[at].buffer), context_.position(parts_.results[at]),
                member_name(at));
    }
    out_.close();
    open_function("void", "prefetch", point);
    print_prefetches();
    out_.close();
    out_.close(";");
  }

  void print_constants() {
    constexpr std::int64_t shortest_piece = 2048;
    const std::int64_t cached =
        context_.target.cache_bytes / 4 / std::max<std::int64_t>(parts_.loaded_bytes, 4);
    const std::int64_t registers =
        std::max<std::int64_t>(parts_.term_bytes() * lanes_ / context_.target.vector_bytes, 1);
    // A scan has asked for its terms before it totals them.
    const bool reads_memory =
        context_.shape.exceeds_cache && !parts_.fold.is_scan() && !parts_.streams.empty();
    const std::int64_t streams =
        reads_memory ? context_.target.memory_streams / std::ssize(parts_.streams) : 1;
    const std::int64_t most_unrolled = parts_.lanes_are_rows || streams > 1 ? 8 : 16;
    const auto within = [](std::int64_t number, std::int64_t least) {
      return std::bit_floor(static_cast<std::uint64_t>(std::max(number, least)));
    };
    out_.line(
        "static constexpr int lanes = {}, unrolled = {}, strip = {}, vectors_of_a_block = {};",
        lanes_, parts_.unrolled(static_cast<int>(within(most_unrolled / registers, 2))), strip(),
        within(8 / registers, 4));
    out_.line("static constexpr int streams = {}, ahead = 1024;", within(streams, 1));
    out_.line("static constexpr i64 shortest_span = {}, longest_span = {}, most_pieces = {};",
              parts_.lanes_are_rows ? 64 : shortest_piece, within(cached, shortest_piece),
              most_cpu_pieces);
    out_.line("static constexpr bool has_initial = {}, is_inclusive = {};",
              !parts_.fold.initial.empty(), parts_.fold.kind == Fold::Kind::inclusive);
  }

  /// Merging comes in bursts, which leave memory idle unless it is asked for ahead.
  void print_prefetches() {
    if (!context_.shape.exceeds_cache) return;
    for (const Access& load : parts_.streams)
      out_.line("prefetch_lanes<N>({}, {});", context_.name(load.buffer), context_.position(load));
  }

  const Context& context_;
  FoldParts parts_;
  Launch& launch_;
  Writer& out_;
  Schedule of_terms_;
  Schedule of_combine_;
  int lanes_ = 1;
};

}  // namespace

void print_cpu_fold(const Context& context, Module& module, Writer& out) {
  CpuFoldPrinter(context, module.launches[StageId()], out).print();
}

}  // namespace codegraph::detail
