#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

#include "contest/contest.hpp"

namespace bench {

/// Checks each way of doing a contest's work, times them in turns, and reports. It leaves the
/// comparison's rows and arrays in a directory, for frameworks/compare.py to go on with.
class Referee {
 public:
  /// It holds only the contests whose titles have `only` in them.
  Referee(Results& results, bool on_gpu, std::filesystem::path directory, std::string only);

  bool is_on_gpu() const { return is_on_gpu_; }
  bool wants(std::string_view title) const { return title.find(only_) != std::string_view::npos; }

  /// Returns the seconds of `fast`: on the GPU, or on one thread and then on all.
  template <class T>
  std::vector<double> hold(const Contest<T>& contest);

  Results& results;

 private:
  template <class T>
  void add_row(const Contest<T>& contest, std::span<const T> expected, nlohmann::json seconds);

  bool is_on_gpu_;
  std::filesystem::path directory_;
  std::string only_;
  nlohmann::json rows_ = nlohmann::json::array();
};

// Each holds the contests of one kind of workload.
void hold_batches(Referee& referee);
void hold_branches(Referee& referee);
void hold_connected(Referee& referee);
void hold_families(Referee& referee);

}  // namespace bench
