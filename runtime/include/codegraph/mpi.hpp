// Batches and skeletons over the ranks of a communicator. Link `codegraph::mpi`.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace codegraph::mpi {

/// See `Peers` for what it can do. It must be made by all the ranks, after `MPI_Init`. It uses a
/// duplicate of the communicator, and calls MPI only on the thread that calls it.
class Communicator : public Peers {
 public:
  explicit Communicator(MPI_Comm communicator = MPI_COMM_WORLD) {
    int has_begun = 0;
    MPI_Initialized(&has_begun);
    if (has_begun == 0 || has_ended()) throw Error("MPI is not running: call MPI_Init first");
    check(MPI_Comm_dup(communicator, &own_));
    MPI_Comm_rank(own_, &rank_);
    MPI_Comm_size(own_, &size_);
  }

  ~Communicator() override {
    if (!has_ended()) MPI_Comm_free(&own_);
  }

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::vector<std::string> exchange(const std::string& message) const override {
    return exchange_by(
        message, [&](const void* own, int bytes, void* all, const int* lengths, const int* starts) {
          check(MPI_Allgatherv(own, bytes, MPI_BYTE, all, lengths, starts, MPI_BYTE, own_));
        });
  }

  /// This rank's `share_of` the instances in the root's array, each of which has so many elements.
  /// The other ranks' arrays are ignored.
  template <detail::HostRange Range>
  auto scatter(const Range& all, std::size_t each = 1, int root = 0) const {
    std::vector<detail::ElementOf<Range>> own;
    const std::size_t length = lengths_of(std::size(all), sizeof own[0], each, root)[root];
    together([&] {
      if (each == 0 || length % each != 0) {
        throw Error("cannot scatter " + std::to_string(length) + " elements as instances of " +
                    std::to_string(each));
      }
      own.resize(share_of(length / each).count * each);
    });
    const std::vector<std::size_t> starts = starts_of(own.size(), sizeof own[0], root);
    for (int to = 0; to < size_; ++to)
      pass(root, std::data(all) + (rank_ == root ? starts[to] : 0), to, own.data(),
           starts[to + 1] - starts[to]);
    return own;
  }

  /// All the ranks' arrays, one after another, at the root. The others get an empty one.
  template <detail::HostRange Range>
  auto gather(const Range& own, int root = 0) const {
    std::vector<detail::ElementOf<Range>> all;
    const std::vector<std::size_t> starts = starts_of(std::size(own), sizeof all[0], root);
    together([&] { all.resize(rank_ == root ? starts.back() : 0); });
    for (int from = 0; from < size_; ++from)
      pass(from, std::data(own), root, all.data() + (rank_ == root ? starts[from] : 0),
           starts[from + 1] - starts[from]);
    return all;
  }

 private:
  static bool has_ended() {
    int answer = 0;
    MPI_Finalized(&answer);
    return answer != 0;
  }

  static void check(int result) {
    if (result == MPI_SUCCESS) return;
    std::string text(MPI_MAX_ERROR_STRING, '\0');
    int length = 0;
    MPI_Error_string(result, text.data(), &length);
    throw Error("MPI failed: " + text.substr(0, static_cast<std::size_t>(length)));
  }

  /// Where each rank's elements begin among all, and then where the last's end.
  std::vector<std::size_t> starts_of(std::size_t own, std::size_t bytes, int root) const {
    std::vector<std::size_t> starts{0};
    for (const std::size_t length : lengths_of(own, bytes, 1, root))
      starts.push_back(starts.back() + length);
    return starts;
  }

  /// In messages whose bytes an `int` can count.
  template <class T>
  void pass(int sender, const T* from, int receiver, T* to, std::size_t count) const {
    constexpr std::size_t most = std::size_t{1} << 27U;
    if (rank_ == sender && rank_ == receiver) std::copy_n(from, count, to);
    for (std::size_t at = 0; sender != receiver && at < count; at += most) {
      const auto bytes = static_cast<int>(std::min(most, count - at) * sizeof(T));
      if (rank_ == sender) check(MPI_Send(from + at, bytes, MPI_BYTE, receiver, 0, own_));
      if (rank_ == receiver)
        check(MPI_Recv(to + at, bytes, MPI_BYTE, sender, 0, own_, MPI_STATUS_IGNORE));
    }
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace codegraph::mpi
