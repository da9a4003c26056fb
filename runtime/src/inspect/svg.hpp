#pragma once

#include <string>
#include <string_view>

namespace codegraph::detail {

/// A place, or a size.
struct Pixels {
  double x = 0;
  double y = 0;

  friend Pixels operator+(Pixels a, Pixels b) { return {a.x + b.x, a.y + b.y}; }
};

/// A picture that grows to hold what is drawn. Later things lie on top.
class Svg {
 public:
  static constexpr double margin = 16;
  static constexpr double line_height = 16;

  /// The font's letters are all as wide.
  static double width_of(std::string_view text) { return 7.3 * static_cast<double>(text.size()); }

  /// One that no neighbouring kernel has.
  static std::string colour_of(std::size_t kernel);

  /// `kind` is its class, by which the style sheet knows it.
  void box(std::string_view kind, Pixels corner, Pixels size, std::string_view fill = "none");

  /// The point is at the middle of its height: at its left end, or else at its centre.
  void text(Pixels at, std::string_view text, bool is_centred = false);

  /// It leaves and arrives going down.
  void arrow(std::string_view kind, Pixels from, Pixels to);

  std::string finish(std::string_view title) const;

 private:
  void include(Pixels point);

  std::string body_;
  Pixels extent_;
};

}  // namespace codegraph::detail
