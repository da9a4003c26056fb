#pragma once

#include <boost/container/small_vector.hpp>

#include <codegraph/skeletons/call.hpp>

namespace codegraph::detail {

/// Where a call's arrays are now: one for each of its arguments of that kind.
class SkeletonArrays {
 public:
  explicit SkeletonArrays(const SkeletonCall& call);
  SkeletonArrays(const SkeletonArrays& other);
  SkeletonArrays& operator=(const SkeletonArrays&) = delete;

  /// The three kinds, in this order.
  std::span<Passed> all() { return {all_.data(), all_.size()}; }
  std::span<const Passed> all() const { return {all_.data(), all_.size()}; }

  std::span<const Passed> outputs;
  std::span<const Passed> inputs;
  std::span<const Passed> extras;

 private:
  void divide(std::size_t output_count, std::size_t input_count);

  boost::container::small_vector<Passed, 12> all_;
};

}  // namespace codegraph::detail
