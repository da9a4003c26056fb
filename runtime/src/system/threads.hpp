// The library's own threads. Kernels have OpenMP's.
#pragma once

#include <functional>
#include <thread>
#include <vector>

namespace codegraph::detail {

/// As many as the kernels have.
std::size_t available_threads();

/// As many of those as are worth starting to copy so much.
std::size_t threads_to_copy(std::size_t bytes);

/// Starts so many threads, or as many as the system allows.
std::vector<std::jthread> start_helpers(std::size_t count, const std::function<void()>& work);

/// Calls `step` with each number below `count`, on up to so many threads, this one among them. Once
/// one throws no more begin, and that is thrown here.
void run_on_threads(std::size_t threads, std::size_t count,
                    const std::function<void(std::size_t)>& step);

/// Calls `step` with each number below `count`, all at once. `own` is for this thread, as is any
/// for which the system has no other. The earliest step's exception is thrown here. The others may
/// send `Errands`.
void run_beside(std::size_t count, std::size_t own, const std::function<void(std::size_t)>& step);

}  // namespace codegraph::detail
