// Processes that each have a part of one call. <codegraph/mpi.hpp> makes them of a communicator.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <codegraph/error.hpp>
#include <codegraph/function.hpp>

namespace codegraph {

/// Another process failed in a step that all were taking. The message has its rank and its error.
class PeerError : public Error {
 public:
  PeerError(const std::string& what, int rank) : Error(what), rank_(rank) {}

  /// The lowest that failed.
  int rank() const { return rank_; }

 private:
  int rank_;
};

/// Every member that is not a plain question must be called by all the processes, in one order.
/// Each then returns in all of them, or throws in all.
class Peers {
 public:
  Peers() = default;
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;
  virtual ~Peers() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Every process's message, by rank.
  virtual std::vector<std::string> exchange(const std::string& message) const = 0;

  /// This process's part of so many instances, when all have about as many.
  Instances share_of(std::size_t count) const;

  /// The back end for this process: a kind with no device, such as "cuda", becomes one of its
  /// devices, which the processes on a machine take in turn.
  std::string backend(const std::string& name) const;

  /// Runs a step. If it throws in any process, that one throws the same, and the others throw
  /// `PeerError`. It may call any other member but `exchange`; if that throws, so does this.
  void together(const std::function<void()>& step) const;

  /// Runs one batch, of which each process has `count` instances, perhaps none. They are numbered
  /// in the order of the ranks. If guards fail, all throw a `GuardError` that lists them all.
  template <detail::Passable... Arguments>
  void batch(const Function& function, std::size_t count, Arguments&&... arguments) const {
    run_batch(count, [&](Instances own) { function.batch(own, arguments...); });
  }

  /// Makes calls of skeletons, of whose points each process has some, perhaps none: `call` makes
  /// them with this one's arrays. A total is that of all, and a scan runs on from rank to rank,
  /// with the bits that one process would get. Of a matrix, each has some rows.
  template <class Call>
  auto across(Call call) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Call&>>) {
      run_across(call);
    } else {
      std::invoke_result_t<Call&> result{};
      run_across([&] { result = call(); });
      return result;
    }
  }

  /// The same for a skeleton's plain call: `reduce(dot, a, b)`.
  template <class Skeleton, class... Arguments>
  auto reduce(const Skeleton& skeleton, const Arguments&... arguments) const {
    return across([&] { return skeleton(arguments...); });
  }

 protected:
  /// As `MPI_Allgatherv` on bytes.
  using AllGather = std::function<void(const void* own, int bytes, void* all, const int* lengths,
                                       const int* starts)>;

  /// An `exchange`, by way of that.
  std::vector<std::string> exchange_by(const std::string& message, const AllGather& gather) const;

  /// Every process's number of elements. Throws `Error` unless they agree on all the rest.
  std::vector<std::size_t> lengths_of(std::size_t own, std::size_t bytes, std::size_t each,
                                      int root) const;

 private:
  void run_batch(std::size_t count, const std::function<void(Instances)>& run) const;
  void run_across(const std::function<void()>& call) const;
};

}  // namespace codegraph
