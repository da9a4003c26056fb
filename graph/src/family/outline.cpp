#include "family/outline.hpp"

#include <fmt/format.h>

#include <set>

namespace codegraph::detail {
namespace {

class Outliner {
 public:
  explicit Outliner(Sketch& sketch) : sketch_(sketch) {}

  SketchOutline run() && {
    add_frame();
    add_constants();
    std::size_t stages = 0;
    for (const Stretch& stretch : sketch_.stretches) stages += stretch.stages.size();
    say("the number of distinct stages is {}", stages);
    std::size_t number = 0;
    for (Stretch& stretch : sketch_.stretches) {
      if (stretch.trips) {
        say("stages {} to {} repeat", number, number + stretch.stages.size() - 1);
        outline_.numbers.push_back({&*stretch.trips, fmt::format("the runs of stage {}", number)});
      } else {
        say("stage {} runs once", number);
      }
      for (SketchedStage& stage : stretch.stages) add(stage, number++);
    }
    return std::move(outline_);
  }

 private:
  template <class... Values>
  void say(fmt::format_string<Values...> format, Values&&... values) {
    outline_.facts.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  void add_frame() {
    constexpr std::array<std::string_view, 5> roles{"in", "out", "inout", "param", "scalar param"};
    const ProgramData& frame = sketch_.frame;
    say("the number of arguments is {}", frame.arguments.size());
    for (std::size_t at = 0; at < frame.arguments.size(); ++at) {
      const Argument& argument = frame.arguments[at];
      say("argument {} is the {} '{}' of {}", at, roles[static_cast<std::size_t>(argument.role)],
          argument.name, name_of(argument.type));
      outline_.numbers.push_back(
          {&sketch_.lengths[at], fmt::format("the length of '{}'", argument.name)});
    }
    say("the number of places with guards is {}", frame.sites.size());
    for (const Buffer& table : frame.buffers) {
      if (table.storage != Storage::table) continue;
      const std::string_view bytes(reinterpret_cast<const char*>(table.contents->data()),
                                   table.contents->size());
      say("its tables of {} have {} entries and the hash {:x}", name_of(table.type), table.size,
          std::hash<std::string_view>()(bytes));
    }
  }

  /// One that changes with an index makes a piece of each thread, and is better named than counted.
  void add_constants() {
    std::set<std::pair<Type, Bits>> constants;
    for (const Stretch& stretch : sketch_.stretches) {
      for (const Piece& piece : stretch.stages | std::views::join) {
        const Code& code = sketch_.codes[piece.code];
        for_each_source(code.scope, piece.nest.form, [&](std::size_t slot, const Source& source) {
          if (source.kind == Source::Kind::constant)
            constants.emplace(code.types[slot], source.which);
        });
      }
    }
    for (const auto& [type, bits] : constants)
      say("it has the constant {}", format_value(type, bits));
    say("it has only {} constants that are no whole number or reciprocal", constants.size());
    constexpr std::size_t many = 16;
    if (constants.size() < many) return;
    const auto [type, bits] = *constants.begin();
    hint_ = fmt::format(", with {} distinct constants such as {}", constants.size(),
                        format_value(type, bits));
  }

  void add(SketchedStage& stage, std::size_t number) {
    say("the number of kernels in stage {} is {}{}", number, stage.size(), hint_);
    for (std::size_t at = 0; at < stage.size(); ++at) {
      Piece& piece = stage[at];
      const Code& code = sketch_.codes[piece.code];
      const std::string kernel = fmt::format("kernel {} of stage {}", at, number);
      say("the number of statements in {} is {}", kernel, count_statements(code.kernel));
      for (const auto line : std::views::split(code.text, '\n'))
        say("{} has `{}`", kernel, trimmed({line.begin(), line.end()}));
      const std::vector<std::string> meanings = add(piece.nest, code, code.scope, kernel);
      add(piece.start, meanings, "");
      add(piece.by_turn, meanings, "the change from run to run in ");
    }
  }

  static std::string_view trimmed(std::string_view line) {
    return line.substr(std::min(line.find_first_not_of(' '), line.size()));
  }

  void add(std::vector<Amount>& amounts, std::span<const std::string> meanings,
           std::string_view prefix) {
    for (std::size_t at = 0; at < amounts.size(); ++at)
      outline_.numbers.push_back({&amounts[at], fmt::format("{}{}", prefix, meanings[at])});
  }

  /// Returns what each column of its start means.
  std::vector<std::string> add(Nest& nest, const Code& code, const Scope& scope,
                               const std::string& owner) {
    say("the number of counters of {} is {}", owner, nest.steps.size());
    std::vector<std::string> meanings;
    for (std::size_t at = 0; at < scope.slots.size(); ++at) {
      const Source& source = nest.form.sources[at];
      const std::string name = describe(source, code.types[scope.slots[at]]);
      say("{} uses {}", owner, name);
      meanings.insert(meanings.end(), source.columns, fmt::format("{} in {}", name, owner));
    }
    for (std::size_t at = 0; at < scope.loops.size(); ++at) {
      const std::string loop = fmt::format("loop {} of {}", at, owner);
      say("the number of parts of {} is {}", loop, nest.form.loops[at].size());
      for (Nest& inner : nest.form.loops[at])
        std::ranges::move(add(inner, code, scope.loops[at], loop), std::back_inserter(meanings));
    }
    for (std::vector<Amount>& step : nest.steps) {
      add(step, meanings, "the stride of ");
      meanings.push_back(fmt::format("an extent of {}", owner));
    }
    return meanings;
  }

  std::string describe(const Source& source, Type type) const {
    switch (source.kind) {
      case Source::Kind::argument:
        return fmt::format("an index into '{}'", sketch_.frame.arguments[source.which].name);
      case Source::Kind::array:
        return fmt::format("an index into intermediate array {}, of rank {}", source.which,
                           source.columns - 1);
      case Source::Kind::whole:
        return "a constant that is a whole number";
      case Source::Kind::reciprocal:
        return "a constant that is the reciprocal of a whole number";
      default:
        return fmt::format("the constant {}", format_value(type, source.which));
    }
  }

  Sketch& sketch_;
  SketchOutline outline_;
  std::string hint_;  ///< Why there may be many kernels.
};

}  // namespace

SketchOutline outline(Sketch& sketch) { return Outliner(sketch).run(); }

}  // namespace codegraph::detail
