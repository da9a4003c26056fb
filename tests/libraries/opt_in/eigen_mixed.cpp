// Eigen, with the header that is made for it.
#include <codegraph/eigen.hpp>
// Eigen's other modules may come in any order.
#include <unsupported/Eigen/AutoDiff>

#include "libraries/compare.hpp"

TEST_CASE("plain matrices and numbers mix with traced ones") {
  const Eigen::Matrix3d small = Eigen::Matrix3d::Random();
  const Eigen::MatrixXd large = Eigen::MatrixXd::Random(30, 30);
  const auto body = [&](auto x, auto y) {
    using T = test::NumberOf<decltype(x)>;
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
    using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
    const Eigen::Matrix<T, 3, 1> v(x.data());
    const Vector w = Eigen::Map<const Vector>(x.data(), 30);
    const Matrix m = Eigen::Map<const Matrix>(x.data(), 30, 30);
    const Eigen::Matrix<T, 3, 1> turned =
        2.0 * (small * v) + small.col(1) - (v.transpose() * small).transpose();
    const Vector product =
        large * w + large.transpose() * w + m * large.col(2) + m.transpose() * large.col(3);
    const Matrix square = large * m - 0.5 * m * large.transpose() + m * m;
    y[0] = turned.norm();
    y[1] = product.sum();
    y[2] = square(3, 29) + square.trace();
    y[3] = (v.array().sin() * 3.0).maxCoeff() + (v.isApprox(v * (1 + 1e-14)) ? 1 : 0);
  };
  CHECK(test::compare_with_plain(body, test::random_values(900), 900, 4, 1e-11).host_instances ==
        0);
}

TEST_CASE("automatic differentiation over traced reals gives a Jacobian's kernel") {
  const auto body = [](auto x, auto y) {
    using Dual = Eigen::AutoDiffScalar<Eigen::Matrix<test::NumberOf<decltype(x)>, 2, 1>>;
    const Dual radius(x[0], 2, 0);
    const Dual angle(x[1], 2, 1);
    const Eigen::Matrix<Dual, 2, 1> point(radius * cos(angle) + 2.0 * exp(radius),
                                          sqrt(radius * radius + 1.0) * sin(angle));
    const Dual length = point.squaredNorm();
    for (int at = 0; at < 2; ++at) {
      y[static_cast<std::size_t>(at)] = point[0].derivatives()[at];
      y[static_cast<std::size_t>(at) + 2] = length.derivatives()[at];
    }
  };
  CHECK(test::compare_with_plain(body, test::random_values(200), 2, 4, 1e-12).branches.empty());
}
