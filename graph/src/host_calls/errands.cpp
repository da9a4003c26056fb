#include <codegraph/ir/errands.hpp>

namespace codegraph::detail {
namespace {

thread_local Errands* helped_errands = nullptr;

}  // namespace

void Errands::run_on_caller(const std::function<void()>& errand) {
  if (helped_errands == nullptr) {
    errand();
    return;
  }
  // The thread that this one helps may itself be a helper.
  std::packaged_task<void()> task([&] { run_on_caller(errand); });
  std::future<void> outcome = task.get_future();
  {
    const std::scoped_lock lock(helped_errands->mutex_);
    helped_errands->waiting_.push_back(std::move(task));
    helped_errands->news_.notify_one();
  }
  outcome.get();
}

void Errands::help(const std::function<void()>& work) {
  helped_errands = this;
  try {
    work();
  } catch (...) {
    end_help();
    throw;
  }
  end_help();
}

void Errands::end_help() {
  helped_errands = nullptr;
  const std::scoped_lock lock(mutex_);
  ++ended_;
  news_.notify_one();
}

void Errands::serve(std::size_t helpers) {
  std::unique_lock lock(mutex_);
  while (true) {
    news_.wait(lock, [&] { return !waiting_.empty() || ended_ == helpers; });
    if (waiting_.empty()) return;
    std::packaged_task<void()> task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace codegraph::detail
