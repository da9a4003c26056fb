#include "support/random_scalable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace test {
namespace {

/// For the rows and the columns, which size.
using Sides = std::array<std::size_t, 2>;

/// The last is `y`, and the others make up `x`.
constexpr std::array<Sides, 4> argument_sides{{{0, 0}, {1, 1}, {1, 0}, {0, 1}}};

enum class Work : std::uint8_t { map, inner, clamped, wrapped, product, centre, recurrence };
constexpr std::array work_names{"map", "inner", "clamped", "wrapped", "product", "centre", "scan"};

struct Operand {
  std::size_t matrix;
  bool is_transposed;
};

/// Makes one more matrix.
struct MatrixPass {
  Work work;
  Sides sides;
  std::size_t depth;  ///< Which size a product sums over.
  std::size_t formula;
  bool is_triangular;
  std::array<Operand, 2> operands;
};

template <class T>
class Matrices {
 public:
  Matrices(const T* x, const T* y, const Scalable::Extents& sizes) : sizes_(sizes) {
    for (const Sides& sides : argument_sides) {
      const T* from = &sides == &argument_sides.back() ? y : x;
      x += sizes[sides[0]] * sizes[sides[1]];
      all_.push_back({sizes[sides[1]], {from, from + sizes[sides[0]] * sizes[sides[1]]}});
    }
  }

  void add(const MatrixPass& pass) {
    const int rows = sizes_[pass.sides[0]];
    Matrix made{sizes_[pass.sides[1]], {}};
    for (int i = 0; i < rows; ++i) {
      T running = 0;
      for (int j = 0; pass.work == Work::centre && j < made.columns; ++j)
        running += read(pass.operands[0], i, j);
      for (int j = 0; j < made.columns; ++j) made.elements.push_back(point(pass, i, j, running));
    }
    all_.push_back(std::move(made));
  }

  /// The newest becomes `y`.
  const std::vector<T>& end_step() {
    std::swap(all_[argument_sides.size() - 1], all_.back());
    all_.resize(argument_sides.size());
    return all_.back().elements;
  }

 private:
  struct Matrix {
    int columns;
    std::vector<T> elements;
  };

  T read(const Operand& operand, int i, int j) const {
    const Matrix& matrix = all_[operand.matrix];
    return matrix.elements[operand.is_transposed ? j * matrix.columns + i : i * matrix.columns + j];
  }

  static T mix(std::size_t formula, T a, T b) {
    using std::abs, std::sqrt;
    if (formula == 0) return a * b;
    return formula == 1 ? sqrt(abs(a - b)) : T(0.3) * a + T(0.6) * b;
  }

  T point(const MatrixPass& pass, int i, int j, T& running) const {
    const int rows = sizes_[pass.sides[0]];
    const int columns = sizes_[pass.sides[1]];
    const auto a = [&](int row, int column) { return read(pass.operands[0], row, column); };
    const auto b = [&](int row, int column) { return read(pass.operands[1], row, column); };
    const auto cross = [&](int up, int down, int left, int right) {
      return T(0.2) * (a(up, j) + a(down, j) + a(i, left) + a(i, right) + b(i, j));
    };
    switch (pass.work) {
      case Work::map:
        return pass.is_triangular && j > i ? a(i, j) : mix(pass.formula, a(i, j), b(i, j));
      case Work::inner:
        return std::min({i, j, rows - 1 - i, columns - 1 - j}) == 0
                   ? a(i, j)
                   : cross(i - 1, i + 1, j - 1, j + 1);
      case Work::clamped:
        return cross(std::max(i - 1, 0), std::min(i + 1, rows - 1), std::max(j - 1, 0),
                     std::min(j + 1, columns - 1));
      case Work::wrapped:
        return cross((i + rows - 1) % rows, (i + 1) % rows, (j + columns - 1) % columns,
                     (j + 1) % columns);
      case Work::product: {
        T sum = 0;
        for (int k = 0; k < (pass.is_triangular ? i + 1 : sizes_[pass.depth]); ++k)
          sum += mix(pass.formula, a(i, k), b(k, j));
        return sum / static_cast<T>(sizes_[pass.depth]);
      }
      case Work::centre:
        return b(i, j) - running / static_cast<T>(columns);
      default:
        return running = T(0.5) * running + mix(pass.formula, a(i, j), b(i, j));
    }
  }

  Scalable::Extents sizes_;
  std::vector<Matrix> all_;
};

class PassPicker {
 public:
  explicit PassPicker(std::uint64_t seed) : engine_(seed) {}

  std::size_t pick(std::size_t choices) { return engine_() % choices; }

  MatrixPass next(bool is_last) {
    const auto work = static_cast<Work>(pick(work_names.size()));
    const Sides sides = is_last ? argument_sides.back() : argument_sides[pick(4)];
    const std::size_t depth = pick(2);
    const bool is_product = work == Work::product;
    const std::size_t formula = pick(3);
    const bool is_triangular = pick(3) == 0 && sides[0] == (is_product ? depth : sides[1]);
    const std::array operands{find({sides[0], is_product ? depth : sides[1]}, true),
                              find({is_product ? depth : sides[0], sides[1]}, pick(2) == 0)};
    made_.push_back(sides);
    return {work, sides, depth, formula, is_triangular, operands};
  }

 private:
  Operand find(const Sides& wanted, bool is_newest) {
    std::vector<Operand> found;
    for (std::size_t at = 0; at < made_.size(); ++at) {
      if (made_[at] == Sides{wanted[1], wanted[0]}) found.push_back({at, true});
      if (made_[at] == wanted) found.push_back({at, false});
    }
    return is_newest ? found.back() : found[pick(found.size())];
  }

  std::mt19937_64 engine_;
  std::vector<Sides> made_{argument_sides.begin(), argument_sides.end()};
};

std::string describe(const MatrixPass& pass) {
  const auto text = [](const Operand& one) {
    return fmt::format("{}{}", one.matrix, one.is_transposed ? "'" : "");
  };
  return fmt::format("{}{}{}({}, {})", pass.is_triangular ? "lower " : "",
                     work_names[static_cast<std::size_t>(pass.work)], pass.formula,
                     text(pass.operands[0]), text(pass.operands[1]));
}

}  // namespace

Scalable random_scalable(std::uint64_t seed) {
  PassPicker picker(seed);
  std::vector<MatrixPass> passes;
  std::string name;
  for (std::size_t left = 1 + picker.pick(3); left > 0; --left)
    name += describe(passes.emplace_back(picker.next(left == 1))) + " ";
  const auto side = [&] { return static_cast<std::int64_t>(8 + picker.pick(90)); };
  codegraph::Sizes sizes{side(), side()};
  const bool repeats = picker.pick(3) == 0;
  if (repeats) sizes.push_back(static_cast<std::int64_t>(8 + picker.pick(3)));

  return {fmt::format("{}{}from seed {}", name, repeats ? "repeated, " : "", seed), sizes,
          [](const Scalable::Extents& at) {
            return std::array{at[0] * at[0] + at[1] * at[1] + at[1] * at[0], at[0] * at[1]};
          },
          [=]<class T>(const T* x, T* y, const Scalable::Extents& at) {
            Matrices<T> matrices(x, y, at);
            for (int step = 0; step < (repeats ? at[2] : 1); ++step) {
              for (const MatrixPass& pass : passes) matrices.add(pass);
              std::ranges::copy(matrices.end_step(), y);
            }
          }};
}

}  // namespace test
