// Tells Eigen about the traced types, so that it mixes them with plain numbers and compares them
// with the tolerances that it has for those. Include it before any matrix of them is used.
#pragma once

#include <Eigen/Core>

#include <codegraph/traced.hpp>

namespace codegraph::detail {

/// Stands in for Eigen's kernel for large products, which keeps partial sums in its operands'
/// types.
template <class Left, int left_order, class Right, int right_order>
struct MixedProduct {
  using Index = Eigen::Index;
  using Result = decltype(Left() * Right());
  using Traits = Eigen::internal::gebp_traits<Left, Right>;

  template <class... Blocking>
  static void run(Index rows, Index columns, Index depth, const Left* left, Index left_stride,
                  const Right* right, Index right_stride, Result* result, Index increment,
                  Index stride, const Result& scale, const Blocking&... /*unused*/) {
    const Eigen::internal::const_blas_data_mapper<Left, Index, left_order> a(left, left_stride);
    const Eigen::internal::const_blas_data_mapper<Right, Index, right_order> b(right, right_stride);
    for (Index column = 0; column < columns; ++column) {
      for (Index row = 0; row < rows; ++row) {
        Result sum = 0;
        for (Index at = 0; at < depth; ++at) sum += a(row, at) * b(at, column);
        result[row * increment + column * stride] += scale * sum;
      }
    }
  }
};

}  // namespace codegraph::detail

// NOLINTBEGIN(readability-identifier-naming)
namespace Eigen {

template <class T>
struct NumTraits<codegraph::Real<T>> : GenericNumTraits<codegraph::Real<T>> {
  using Real = codegraph::Real<T>;
  using NonInteger = Real;
  using Nested = Real;
  using Literal = Real;

  // The costs are the plain type's, so that Eigen evaluates an expression in the same order.
  static constexpr int RequireInitialization = 0;
  static constexpr int ReadCost = NumTraits<T>::ReadCost;
  static constexpr int AddCost = NumTraits<T>::AddCost;
  static constexpr int MulCost = NumTraits<T>::MulCost;

  static constexpr Real dummy_precision() { return NumTraits<T>::dummy_precision(); }
};

template <class T, class Operation>
struct ScalarBinaryOpTraits<codegraph::Real<T>, T, Operation> {
  using ReturnType = codegraph::Real<T>;
};

template <class T, class Operation>
struct ScalarBinaryOpTraits<T, codegraph::Real<T>, Operation> {
  using ReturnType = codegraph::Real<T>;
};

namespace internal {

#define CODEGRAPH_MIXED_PRODUCT(Left, Right)                                                      \
  template <class Index, class T, int LeftOrder, bool ConjugatesLeft, int RightOrder,             \
            bool ConjugatesRight, int Increment>                                                  \
  struct general_matrix_matrix_product<Index, Left, LeftOrder, ConjugatesLeft, Right, RightOrder, \
                                       ConjugatesRight, ColMajor, Increment>                      \
      : codegraph::detail::MixedProduct<Left, LeftOrder, Right, RightOrder> {};
CODEGRAPH_MIXED_PRODUCT(codegraph::Real<T>, T)
CODEGRAPH_MIXED_PRODUCT(T, codegraph::Real<T>)
#undef CODEGRAPH_MIXED_PRODUCT

}  // namespace internal
}  // namespace Eigen
// NOLINTEND(readability-identifier-naming)
