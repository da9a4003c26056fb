#include "system/process_state.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include <codegraph/error.hpp>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace codegraph::detail {
namespace {

std::atomic<unsigned> forks = 0;
std::atomic<bool> had_threads = false;
std::atomic<bool> lost_threads = false;
std::atomic<bool> exiting = false;

void before_fork() {
#if __has_include(<sys/single_threaded.h>)
  had_threads = __libc_single_threaded == 0;
#else
  had_threads = true;
#endif
}

void in_child() {
  ++forks;
  if (had_threads) lost_threads = true;
}

// At start-up, since the threads may be the host's own OpenMP pool, from before any call to us.
[[maybe_unused]] const int watching_forks = pthread_atfork(before_fork, nullptr, in_child);

}  // namespace

bool lost_threads_in_fork() { return lost_threads.load(std::memory_order_relaxed); }

DriverLife::DriverLife() : forks_(forks) {
  // Handlers run last to first, so this comes before the driver's, and before the destructor of any
  // global that was made earlier.
  if (std::atexit([] { exiting = true; }) != 0) throw Error("cannot register a handler for exit");
}

bool DriverLife::is_alive() const { return forks_ == forks && !exiting; }

void DriverLife::require(const char* driver) const {
  if (is_alive()) return;
  throw Error(fmt::format("{} cannot be used {}", driver,
                          exiting ? "while the process exits"
                                  : "in the child of a fork, since the parent had started it"));
}

}  // namespace codegraph::detail
