// A skeleton's call, with its types erased.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <codegraph/feed.hpp>
#include <codegraph/options.hpp>
#include <codegraph/passed.hpp>
#include <codegraph/plan.hpp>
#include <codegraph/report.hpp>

namespace codegraph::detail {

struct SkeletonArgument {
  enum class Shape : std::uint8_t { none, vector, matrix };

  Feed feed{};
  Passed passed{};
  Shape shape = Shape::none;
  std::size_t rows = 1;
  std::size_t columns = 0;
  Bits fill = 0;             ///< Of a padded window.
  std::size_t position = 0;  ///< In the call, from 1.
};

/// They take the arguments that `arguments_for` lists.
struct SkeletonBodies {
  ErasedBody map;
  ErasedBody combine;
};

struct SkeletonCall {
  std::string_view name;
  Combining combining = Combining::none;

  /// The same for two calls only if their bodies are.
  const void* signature = nullptr;
  std::function<SkeletonBodies()> make_bodies;

  std::span<const SkeletonArgument> outputs;
  std::span<const SkeletonArgument> inputs;
  std::span<const SkeletonArgument> extras;  ///< For the function that combines.
  std::span<const Bits> initial;             ///< None, or one in the type of each output.
};

class SkeletonState;

/// What all skeletons have. Calls are thread-safe, and copies share their traces and kernels.
class Skeleton {
 public:
  /// Of the last call.
  Report report() const;

  /// The generated code that `report` describes.
  std::string source() const;

  const Options& options() const;

  /// As those of `Function`. A size is the number of points, which for a reduction are its terms.
  void set_plan(const Plan& plan) const;
  Plan plan() const;

 protected:
  explicit Skeleton(const Options& options);

  void run(const SkeletonCall& call) const;

 private:
  std::shared_ptr<SkeletonState> state_;
};

/// For a skeleton that is made of two. Throws `Error` if they name different back ends.
Options fuse_options(const Options& first, const Options& second);

/// Throws `Error` unless it is a name that a back end could have.
void check_variant_name(std::string_view name);

/// Throws the `Error` for a number that an integer type cannot hold.
[[noreturn]] void refuse_number(std::string_view what, long double number, Type type);

/// Whether the function that this thread is tracing or running is for that back end.
bool is_tracing_for(std::string_view backend);

}  // namespace codegraph::detail
