// Some of a user's code may run only on the thread that called the library.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>

namespace codegraph::detail {

/// Lets the threads that help with a call hand such work back to the one that made it.
class Errands {
 public:
  /// Here and now, unless this thread is in `help`. Throws what the errand does. It must not be
  /// called under a lock that the caller may be waiting for.
  static void run_on_caller(const std::function<void()>& errand);

  /// Does a helper's whole work, on its thread.
  void help(const std::function<void()>& work);

  /// For the caller, once its own work is done: runs errands until so many helpers have ended.
  void serve(std::size_t helpers);

 private:
  void end_help();

  std::mutex mutex_;
  std::condition_variable news_;
  std::deque<std::packaged_task<void()>> waiting_;
  std::size_t ended_ = 0;
};

}  // namespace codegraph::detail
