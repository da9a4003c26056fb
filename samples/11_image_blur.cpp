// A Gaussian blur with MapOverlap. On a GPU, the image stays there from the first pass to the last.
//
//   11_image_blur [BACKEND]
#include <array>
#include <cmath>
#include <iostream>
#include <string_view>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

namespace {

constexpr std::size_t side = 512;
constexpr int passes = 40;

void print(const cg::Matrix<float>& image) {
  constexpr std::string_view shades = " .:-=+*#%@";
  for (std::size_t row = 16; row < side; row += 32) {
    for (std::size_t column = 4; column < side; column += 8)
      std::cout << shades[static_cast<std::size_t>(std::lround(9 * image(row, column)))];
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const cg::Options options{.backend = argc > 1 ? argv[1] : "auto"};
  const cg::Map draw_ring(
      [](auto row, auto column, auto centre) {
        const auto square = (row - centre) * (row - centre) + (column - centre) * (column - centre);
        return (square > 150 * 150) & (square < 200 * 200);
      },
      options);
  const cg::MapOverlap blur(
      [](auto pixels, auto weights) {
        cg::Real<float> sum = 0;
        for (int y = -2; y <= 2; ++y) {
          for (int x = -2; x <= 2; ++x) sum += weights[y + 2] * weights[x + 2] * pixels(y, x);
        }
        return sum;
      },
      options);
  const cg::Reduce total([](auto a, auto b) { return a + b; }, options);

  cg::Matrix<float> image(side, side);
  cg::Matrix<float> next(side, side);
  draw_ring(image, cg::row_index, cg::column_index, 256);
  const double ink = total(image, 0.0);
  constexpr std::array binomial{1 / 16.0F, 4 / 16.0F, 6 / 16.0F, 4 / 16.0F, 1 / 16.0F};
  for (int pass = 0; pass < passes; ++pass) {
    blur(next, cg::clamped(image, 2), cg::param("weights", binomial));
    swap(image, next);
  }

  const bool keeps_ink = std::abs(total(image, 0.0) - ink) < 1e-5 * ink;
  print(image);
  std::cout << '\n' << blur.report();
  // What was the ring's outer edge is now half grey.
  return keeps_ink && std::abs(image(256, 56) - 0.5F) < 0.05F ? 0 : 1;
} catch (const cg::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
