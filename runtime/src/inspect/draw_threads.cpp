// A graph node by node. Each thread is a box in its kernel's colour, below those that it waits for.
// Inputs and constants connect nothing, so they are drawn again at each use.
#include <fmt/format.h>

#include <map>

#include <codegraph/ir/text.hpp>

#include "inspect/drawings.hpp"

namespace codegraph::detail {
namespace {

constexpr double node_height = 18;
constexpr double level_height = 38;
constexpr double spacing = 10;
constexpr double page_width = 1200;
constexpr std::string_view grey = "#e8e8e8";

/// An operation, or the name of an input, a constant or an output.
struct Glyph {
  std::string label;
  std::vector<std::size_t> operands;  ///< Other glyphs.
  bool is_operation = false;
  std::size_t box = 0;
  std::size_t level = 0;
  std::optional<double> x;  ///< Of its centre, within its box.

  double width() const { return Svg::width_of(label) + spacing; }
};

struct ThreadBox {
  std::string colour;
  std::vector<std::size_t> glyphs;  ///< Each after its operands.
  std::size_t rank = 0;             ///< More than that of any box that it waits for.
  Pixels corner;
  Pixels size;
};

class ThreadPainter {
 public:
  explicit ThreadPainter(const Origins& origins) : graph_(origins.graph), glyphs_(graph_.size()) {
    // The first two boxes have what no kernel of an instance does: the hoisted and the dead.
    boxes_.resize(2, {std::string(grey)});
    std::size_t number = 0;
    for (const Kernel& kernel : origins.program.kernels()) {
      for (const std::vector<std::uint32_t>& thread : kernel.origins) {
        for (const std::uint32_t node : thread) glyphs_[node].box = boxes_.size();
        boxes_.push_back({Svg::colour_of(number)});
      }
      if (kernel.per_instance && kernel.origins.empty()) copiers_.push_back(number);
      ++number;
    }
    find_dead();
    for (std::uint32_t node = 0; node < graph_.size(); ++node) add_operation(node);
    for (std::size_t at = 0; at < graph_.arguments.size(); ++at) {
      for (std::size_t element = 0; element < graph_.outputs[at].size(); ++element)
        add_output(at, element);
    }
  }

  void paint(double top, Svg& svg) {
    rank_boxes();
    std::multimap<std::size_t, ThreadBox*> by_rank;
    for (ThreadBox& box : boxes_) {
      if (&box != &boxes_[dead] && !box.glyphs.empty()) by_rank.emplace(box.rank, &box);
    }
    Pixels next{Svg::margin, top};
    double bottom = top;
    std::size_t rank = 0;
    for (const auto& [its_rank, box] : by_rank) {
      lay_out(*box);
      if (its_rank != rank || (next.x > Svg::margin && next.x + box->size.x > page_width))
        next = {Svg::margin, bottom + (its_rank != rank ? level_height : spacing)};
      rank = its_rank;
      box->corner = next;
      next.x += box->size.x + spacing;
      bottom = std::max(bottom, next.y + box->size.y);
      svg.box("thread", box->corner, box->size, box->colour);
    }
    for (const Glyph& glyph : glyphs_) paint_arrows(glyph, svg);
    for (const Glyph& glyph : glyphs_) paint_label(glyph, svg);
    if (const std::size_t unused = boxes_[dead].glyphs.size(); unused > 0)
      svg.text({Svg::margin, bottom + Svg::line_height},
               counted(unused, "unused operation") + " not shown");
  }

 private:
  static constexpr std::size_t hoisted = 0;
  static constexpr std::size_t dead = 1;

  void find_dead() {
    std::vector<bool> is_used(graph_.size());
    const auto use = [&](Ref ref) {
      if (ref.is_node()) is_used[ref.index()] = true;
    };
    for (const auto& outputs : graph_.outputs) std::ranges::for_each(outputs, use);
    for (std::size_t node = graph_.size(); node-- > 0;) {
      if (glyphs_[node].box == hoisted && !is_used[node]) {
        glyphs_[node].box = dead;
      } else {
        std::ranges::for_each(graph_.operands[node], use);
      }
    }
  }

  std::string name_of_source(Ref ref, Type type) const {
    if (ref.kind() == Ref::Kind::constant) return format_value(type, graph_.constants[ref.index()]);
    const std::size_t at = graph_.argument_of(ref);
    const Argument& argument = graph_.arguments[at];
    const std::string name = printable(argument.name);
    return argument.size == 1 ? name
                              : fmt::format("{}[{}]", name, ref.index() - graph_.first_element[at]);
  }

  std::size_t add_glyph(Glyph glyph) {
    boxes_[glyph.box].glyphs.push_back(glyphs_.size());
    glyphs_.push_back(std::move(glyph));
    return glyphs_.size() - 1;
  }

  std::size_t glyph_of(Ref ref, Type type, std::size_t box) {
    return ref.is_node() ? ref.index()
                         : add_glyph({.label = name_of_source(ref, type), .box = box});
  }

  void add_operation(std::uint32_t node) {
    const Operation operation = graph_.operations[node];
    const OpInfo& op = info(operation.op());
    const std::size_t box = glyphs_[node].box;
    std::vector<std::size_t> operands;
    // A guard's last operand only numbers its source line.
    const int values = op.op == Op::guard ? 2 : op.arity;
    const int shown = box == dead ? 0 : values;
    operands.reserve(static_cast<std::size_t>(shown));
    for (int at = 0; at < shown; ++at)
      operands.push_back(glyph_of(graph_.operands[node][at], operation.operand(at), box));
    glyphs_[node] = {std::string(op.symbol.empty() ? op.name : op.symbol), std::move(operands),
                     true, box};
    boxes_[box].glyphs.push_back(node);
  }

  void add_output(std::size_t argument, std::size_t element) {
    const Ref value = graph_.outputs[argument][element];
    if (value.is_none() || value == graph_.input(argument, element)) return;
    const Type type = graph_.arguments[argument].type;
    const std::size_t box = value.is_node() ? glyphs_[value.index()].box : boxes_.size();
    if (!value.is_node())
      boxes_.push_back({copiers_.size() == 1 ? Svg::colour_of(copiers_.front()) : "white"});
    add_glyph({name_of_source(graph_.input(argument, element), type),
               {glyph_of(value, type, box)},
               false,
               box});
  }

  void rank_boxes() {
    bool has_changed = true;
    for (std::size_t pass = 0; pass < boxes_.size() && std::exchange(has_changed, false); ++pass) {
      for (const Glyph& glyph : glyphs_) {
        for (const std::size_t operand : glyph.operands) {
          const std::size_t from = glyphs_[operand].box;
          if (from == glyph.box || boxes_[from].rank < boxes_[glyph.box].rank) continue;
          boxes_[glyph.box].rank = boxes_[from].rank + 1;
          has_changed = true;
        }
      }
    }
  }

  /// Each glyph goes below its operands, as near their middle as its level has room.
  void lay_out(ThreadBox& box) {
    std::vector<double> free_from;
    const auto place = [&](Glyph& glyph, std::size_t level, double wanted) {
      free_from.resize(std::max(free_from.size(), level + 1), spacing);
      glyph.level = level;
      glyph.x = std::max(wanted, free_from[level] + glyph.width() / 2);
      free_from[level] = *glyph.x + glyph.width() / 2 + spacing;
    };
    for (const std::size_t at : box.glyphs) {
      Glyph& glyph = glyphs_[at];
      if (glyph.operands.empty() && !glyph.is_operation) continue;
      std::vector<Glyph*> near;
      std::size_t level = 0;
      for (const std::size_t operand : glyph.operands) {
        if (glyphs_[operand].box != glyph.box) continue;
        near.push_back(&glyphs_[operand]);
        level = std::max(level, glyphs_[operand].level + 1);
      }
      double middle = 0;
      for (Glyph* operand : near) {
        if (!operand->x) place(*operand, level - 1, 0);
        middle += operand->x.value_or(0) / static_cast<double>(near.size());
      }
      place(glyph, level, middle);
    }
    box.size = {
        std::ranges::max(free_from),
        level_height * static_cast<double>(free_from.size() - 1) + node_height + 2 * spacing};
  }

  /// The middle of its upper edge.
  Pixels top_of(const Glyph& glyph) const {
    return boxes_[glyph.box].corner +
           Pixels{glyph.x.value_or(0), spacing + level_height * static_cast<double>(glyph.level)};
  }

  /// Operands arrive in their order, from the left.
  void paint_arrows(const Glyph& glyph, Svg& svg) const {
    double shift = -3 * (static_cast<double>(glyph.operands.size()) - 1);
    for (const std::size_t operand : glyph.operands) {
      const Glyph& from = glyphs_[operand];
      svg.arrow(from.box == glyph.box ? "operand" : "crossing",
                top_of(from) + Pixels{0, node_height},
                top_of(glyph) + Pixels{std::exchange(shift, shift + 6), 0});
    }
  }

  void paint_label(const Glyph& glyph, Svg& svg) const {
    if (glyph.box == dead) return;
    svg.box(glyph.is_operation ? "operation" : "source",
            top_of(glyph) + Pixels{-glyph.width() / 2, 0}, {glyph.width(), node_height},
            glyph.is_operation ? "white" : boxes_[glyph.box].colour);
    svg.text(top_of(glyph) + Pixels{0, node_height / 2}, glyph.label, true);
  }

  const GraphData& graph_;
  std::vector<Glyph> glyphs_;  ///< The graph's nodes come first.
  std::vector<ThreadBox> boxes_;
  std::vector<std::size_t> copiers_;  ///< The kernels whose threads have no nodes.
};

}  // namespace

void draw_threads(const Origins& origins, const Structure& structure, double top, Svg& svg) {
  std::size_t number = 0;
  for (std::size_t at = 0; at < structure.stages.size(); ++at) {
    const Structure::Stage& stage = structure.stages[at];
    std::string when = stage.is_per_instance ? fmt::format("in stage {}", at) : "once a call";
    if (stage.runs > 1) when += fmt::format(", {} times", stage.runs);
    for (const Structure::Group& group : stage.groups) {
      svg.box("key", {Svg::margin, top - 6}, {24, 12},
              stage.is_per_instance ? Svg::colour_of(number) : grey);
      svg.text({Svg::margin + 32, top}, fmt::format("{}, {}", caption_of(group, number++), when));
      top += Svg::line_height;
    }
  }
  ThreadPainter(origins).paint(top, svg);
}

}  // namespace codegraph::detail
