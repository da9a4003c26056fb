// The arguments of one run of a user's function, on the host.
#pragma once

#include <boost/container/small_vector.hpp>

#include <deque>

#include <codegraph/ir/evaluate.hpp>

#include "skeletons/checked_call.hpp"
#include "skeletons/skeleton_arrays.hpp"

namespace codegraph::detail {

/// The row or the column that a window reads for one that may be off the grid; or none.
std::optional<std::size_t> on_grid(std::int64_t wanted, std::size_t size, Border border);

/// Reads an array wherever it is. From a device it takes single elements, until it has been asked
/// for enough of them to take pages.
class ElementReader {
 public:
  explicit ElementReader(const Passed& array) : array_(array) {}

  Bits operator()(std::size_t element);

 private:
  Passed array_;
  std::size_t reads_ = 0;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::vector<std::byte> page_;
};

/// Memory for the arguments that `arguments_for` lists.
class Stand {
 public:
  Stand(std::span<const Feed> feeds, std::span<const Type> results);
  Stand(const Stand&) = delete;
  Stand& operator=(const Stand&) = delete;

  const std::vector<Argument>& arguments() const { return arguments_; }
  std::span<const HostArray> arrays() const { return arrays_; }

  /// What the function last returned.
  std::vector<Bits> results() const;

  CallContext context;

 protected:
  ~Stand() = default;

  void set(std::size_t argument, std::size_t element, Bits value);

  /// Gives a scalar or a param its contents.
  void set_all(std::size_t argument, const Passed& given);

  void open(std::size_t argument, std::function<Bits(std::size_t)> read);

 private:
  std::vector<Argument> arguments_;
  std::size_t results_;
  std::vector<std::vector<Bits>> memory_;
  std::deque<std::function<Bits(std::size_t)>> open_;
  std::vector<HostArray> arrays_;
};

/// That of the map.
class PointStand final : public Stand {
 public:
  PointStand(const CheckedCall& call, std::span<const Passed> inputs);

  void go_to(std::size_t point);

 private:
  void load_window(std::size_t input);

  const CheckedCall& call_;
  std::vector<ElementReader> readers_;
  std::vector<std::size_t> numbers_;  ///< Of each input's argument.
  std::size_t point_ = 0;
};

/// That of the function that combines.
class PairStand final : public Stand {
 public:
  PairStand(const CheckedCall& call, std::span<const Passed> extras);

  void take(std::span<const Bits> left, std::span<const Bits> right);
};

}  // namespace codegraph::detail
