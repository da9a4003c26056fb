// Eigen, with the core header alone.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <Eigen/LU>
#include <Eigen/SparseCore>

#include "libraries/compare.hpp"

namespace {

template <int rows, int columns = rows, class Span>
auto as_matrix(Span values) {
  using Matrix = Eigen::Matrix<test::NumberOf<Span>, rows, columns>;
  return Eigen::Map<
      std::conditional_t<std::is_const_v<typename Span::element_type>, const Matrix, Matrix>>(
      values.data());
}

/// Far from singular.
std::vector<double> dominant_matrices(std::size_t size, std::size_t count) {
  std::vector<double> values = test::random_values(size * size * count);
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] += at % (size * size) % (size + 1) == 0 ? 5 : 0;
  return values;
}

}  // namespace

TEST_CASE("Eigen's 4 x 4 inverse has no branch") {
  const auto body = [](auto x, auto y) { as_matrix<4>(y) = as_matrix<4>(x).inverse(); };
  CHECK(test::compare_with_plain(body, dominant_matrices(4, 100), 16, 16, 1e-14).branches.empty());
}

TEST_CASE("Eigen's LLT solves in a kernel, and says when it cannot") {
  const auto body = [](auto x, auto y) {
    const Eigen::LLT<Eigen::Matrix<test::NumberOf<decltype(x)>, 3, 3>> factors(as_matrix<3>(x));
    if (factors.info() == Eigen::Success) as_matrix<3, 1>(y) = factors.solve(as_matrix<3, 1>(x));
  };
  std::vector<double> x = dominant_matrices(3, 300);
  x[9] = -1;
  CHECK(test::compare_with_plain(body, x, 9, 3, 1e-13).host_instances == 0);
}

TEST_CASE("Eigen's quaternions turn, blend and come from matrices") {
  const auto body = [](auto x, auto y) {
    using Quaternion = Eigen::Quaternion<test::NumberOf<decltype(x)>>;
    const Quaternion a = Quaternion(x.data()).normalized();
    const Quaternion b = Quaternion(x.data() + 4).normalized();
    const Quaternion blend((a.slerp(0.3, b) * a.conjugate()).toRotationMatrix());
    as_matrix<3, 1>(y) = blend * as_matrix<3, 1>(x).eval();
  };
  CHECK(test::compare_with_plain(body, test::random_values(4000), 8, 3, 1e-12).host_instances == 0);
}

TEST_CASE("Eigen's direct eigensolver is learned") {
  const auto body = [](auto x, auto y) {
    using Matrix = Eigen::Matrix<test::NumberOf<decltype(x)>, 3, 3>;
    Eigen::SelfAdjointEigenSolver<Matrix> solver;
    solver.computeDirect(Matrix(as_matrix<3>(x)));
    as_matrix<3, 1>(y) = solver.eigenvalues();
    as_matrix<3>(y.subspan(3)) = solver.eigenvectors().cwiseAbs();
  };
  const cg::Report report =
      test::compare_with_plain(body, test::random_values(18'000), 9, 12, 1e-9);
  CHECK(report.host_instances == 0);
  CHECK(report.operations < 2000);
}

TEST_CASE("Eigen's sparse product is parallel") {
  static constexpr int size = 300;
  const auto body = [](auto x, auto y) {
    using T = test::NumberOf<decltype(x)>;
    std::vector<Eigen::Triplet<T>> entries;
    for (int row = 0; row < size; ++row) {
      for (int entry = 0; entry <= row % 7; ++entry)
        entries.emplace_back(row, (row * 31 + entry * 17) % size, x[entry] * (row + 1));
    }
    Eigen::SparseMatrix<T> matrix(size, size);
    matrix.setFromTriplets(entries.begin(), entries.end());
    as_matrix<size, 1>(y) = matrix * as_matrix<size, 1>(x);
  };
  CHECK(test::compare_with_plain(body, test::random_values(size), size, size, 1e-11).parallelism >
        30);
}

TEST_CASE("Eigen's LU, which pivots, is right on the host") {
  const auto body = [](auto x, auto y) {
    const Eigen::FullPivLU<Eigen::Matrix<test::NumberOf<decltype(x)>, 6, 6>> factors(
        as_matrix<6>(x));
    y[0] = factors.determinant();
  };
  const cg::Report report =
      test::compare_with_plain(body, test::random_values(72'000), 36, 1, 1e-12);
  CHECK(report.host_instances == 2000 - 1);
  CHECK(test::contains(report.branches.front().location, "/Eigen/src/"));
}
