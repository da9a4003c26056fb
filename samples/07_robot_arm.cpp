// Where the hand of a six-jointed arm is, and how it moves with each joint, for many poses. The
// kinematics is ordinary Eigen, and Eigen's automatic differentiation runs over the traced type.
#include <array>
#include <iostream>
#include <numbers>
#include <random>
#include <vector>

#include <Eigen/Geometry>
#include <unsupported/Eigen/AutoDiff>

#include <codegraph/codegraph.hpp>
#include <codegraph/eigen.hpp>

namespace cg = codegraph;

namespace {

constexpr int joints = 6;

/// A link, by the parameters of Denavit and Hartenberg.
struct Link {
  double offset;
  double length;
  double twist;
};

constexpr double quarter = std::numbers::pi / 2;
constexpr std::array<Link, joints> arm{{{0.16, 0, quarter},
                                        {0, -0.42, 0},
                                        {0, -0.39, 0},
                                        {0.13, 0, quarter},
                                        {0.1, 0, -quarter},
                                        {0.1, 0.02, 0}}};

template <class T>
Eigen::Vector3<T> hand(const Eigen::Vector<T, joints>& angles) {
  Eigen::Vector3<T> point = Eigen::Vector3<T>::Zero();
  for (int joint = joints - 1; joint >= 0; --joint) {
    const Link link = arm[joint];
    const Eigen::Isometry3d fixed = Eigen::Translation3d(link.length, 0, link.offset) *
                                    Eigen::AngleAxisd(link.twist, Eigen::Vector3d::UnitX());
    point = fixed.linear().cast<T>() * point + fixed.translation().cast<T>();
    point.template head<2>() = Eigen::Rotation2D<T>(angles[joint]) * point.template head<2>();
  }
  return point;
}

template <class T>
void hand_and_jacobian(const T* angles, T* position, T* jacobian) {
  using Dual = Eigen::AutoDiffScalar<Eigen::Vector<T, joints>>;
  Eigen::Vector<Dual, joints> duals;
  for (int joint = 0; joint < joints; ++joint) duals[joint] = Dual(angles[joint], joints, joint);
  const Eigen::Vector3<Dual> point = hand(duals);
  for (int axis = 0; axis < 3; ++axis) {
    position[axis] = point[axis].value();
    Eigen::Map<Eigen::Matrix<T, 3, joints>>(jacobian).row(axis) = point[axis].derivatives();
  }
}

}  // namespace

int main() {
  const auto body = [](auto angles, auto position, auto jacobian) {
    hand_and_jacobian(angles.data(), position.data(), jacobian.data());
  };
  const cg::Function kinematics =
      cg::jit(body, cg::in("angles", std::vector<double>(joints)),
              cg::out("position", std::vector<double>(3)),
              cg::out("jacobian", std::vector<double>(std::size_t{3} * joints)));

  constexpr std::size_t poses = 100'000;
  std::mt19937 engine(1);
  std::vector<double> angles(poses * joints);
  for (double& angle : angles) angle = std::uniform_real_distribution(-3.0, 3.0)(engine);
  std::vector<double> positions(poses * 3);
  std::vector<double> jacobians(poses * 3 * joints);
  kinematics.batch(poses, angles, positions, jacobians);

  // The last pose, against the plain code and its differences.
  using Angles = Eigen::Vector<double, joints>;
  const Angles last(&angles[(poses - 1) * joints]);
  const Eigen::Matrix<double, 3, joints> jacobian(&jacobians[(poses - 1) * 3 * joints]);
  double error = (hand(last) - Eigen::Vector3d(&positions[(poses - 1) * 3])).norm();
  for (int joint = 0; joint < joints; ++joint) {
    const Angles step = 1e-6 * Angles::Unit(joint);
    error += ((hand<double>(last + step) - hand<double>(last - step)) / 2e-6 - jacobian.col(joint))
                 .norm();
  }
  std::cout << "The last pose's Jacobian:\n"
            << jacobian << "\nis within " << error << " of finite differences.\n\n"
            << kinematics.report();
  return error < 1e-7 ? 0 : 1;
}
