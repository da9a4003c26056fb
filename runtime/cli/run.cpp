// Runs a batch in rounds, each as large as the buffer. While one runs, the next is read and the
// last is written. Under `mpirun`, each rank reads and runs a share of each round, and the first
// writes.
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <iostream>

#include <codegraph/backends.hpp>
#include <codegraph/device_memory.hpp>
#include <codegraph/guard_error.hpp>

#include "ranks.hpp"
#include "results.hpp"
#include "subject.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

void limit_devices(const std::string& backend, std::size_t bytes) {
  const auto has_memory = [](const std::string& name) {
    return name.find("cuda") != std::string::npos || name.find("opencl") != std::string::npos;
  };
  if (has_memory(backend)) set_memory_limit(backend, bytes);
  for (const BackendStatus& one : backend == "auto" ? backends() : std::vector<BackendStatus>()) {
    if (one.available && has_memory(one.name)) set_memory_limit(one.name, bytes);
  }
}

class Job {
 public:
  Job(const Request& request, const Ranks& ranks)
      : request_(request),
        ranks_(ranks),
        subject_(request, Subject::Unsized::refuse),
        arguments_(subject_.arguments()),
        destinations_(request, arguments_),
        inputs_(request, arguments_, ranks.size() > 1),
        round_(instances_within(~std::size_t{0}, request.buffer_bytes, arguments_, 0)) {
    round_ = std::max(round_, static_cast<std::size_t>(ranks.size()));
  }

  /// What all the ranks must agree on.
  std::string describe() const {
    std::string text = fmt::format("{} {} {}", inputs_.count(), round_, request_.file);
    for (const auto* list :
         {&request_.inputs, &request_.outputs, &request_.params, &request_.sizes})
      text += fmt::format("\n{}", fmt::join(*list, "\n"));
    return text;
  }

  void prepare(const std::string& backend) {
    const Activity activity("compiling");
    if (request_.device_bytes) limit_devices(backend, *request_.device_bytes);
    function_ = compile(subject_.program(), {.backend = backend, .math = request_.math});
    if (!request_.plan.empty()) function_.set_plan(Plan::load(request_.plan));
    if (ranks_.rank() == 0) results_.emplace(destinations_, arguments_, inputs_.count());
  }

  void run() {
    const std::size_t count = inputs_.count();
    Activity activity(fmt::format("running {}", counted(count, "instance")), ranks_.rank() == 0);
    for (std::size_t first = 0; first < count; first += round_) {
      const std::size_t length = std::min(round_, count - first);
      Batch own;
      Batch all;
      ranks_.together([&] {
        own = run_round(first);
        if (ranks_.size() > 1) all = make_room(length);
      });
      if (ranks_.size() > 1) gather(own, all);
      ranks_.together([&] { write(std::move(ranks_.size() > 1 ? all : own)); });
      if (round_ < count) activity.show_progress(first + length, count);
    }
  }

  void finish(const std::string& asked) {
    {
      const Activity activity("writing results", ranks_.rank() == 0);
      if (writing_.valid()) writing_.get();
    }
    if (!results_) return;
    const Report report = function_.report();
    if (request_.reports) {
      std::cerr << report;
    } else if (report.backend == "interpreter" && asked != "interpreter") {
      tell(fmt::format("ran on the interpreter: {}", fmt::join(report.notes, "; ")));
    }
    results_->commit();
  }

 private:
  Instances share_of_round(std::size_t first) const {
    const Instances own = ranks_.share_of(std::min(round_, inputs_.count() - first));
    return {first + own.first, own.count};
  }

  Batch run_round(std::size_t first) {
    const Instances own = share_of_round(first);
    Batch batch = reading_.valid() ? reading_.get() : inputs_.load(own);
    if (inputs_.count() - first > round_)
      reading_ =
          std::async([this, next = share_of_round(first + round_)] { return inputs_.load(next); });
    try {
      function_.apply(own, batch.arrays);
    } catch (const GuardError& error) {
      const std::string where =
          own.count == inputs_.count()
              ? ""
              : fmt::format("among instances {} to {}, ", own.first, own.first + own.count - 1);
      throw Error(
          fmt::format("'{}': {}{}\nNo output was written.", request_.file, where, error.what()));
    }
    return batch;
  }

  /// For all the ranks' results, which only the first keeps.
  Batch make_room(std::size_t length) const {
    Batch all{length, std::vector<DynamicArray>(arguments_.size())};
    for (std::size_t at = 0; results_ && at < arguments_.size(); ++at) {
      if (!destinations_.has(at)) continue;
      all.arrays[at] = DynamicArray(arguments_[at].type, length, arguments_[at].size);
      if (all.arrays[at].bytes().size() > std::numeric_limits<int>::max())
        throw Error("under mpirun, a round's results must be under 2 GiB: use a smaller --buffer");
    }
    return all;
  }

  void gather(const Batch& own, Batch& all) const {
    const std::vector<std::string> counts = ranks_.exchange(fmt::to_string(own.count));
    for (std::size_t at = 0; at < arguments_.size(); ++at) {
      if (!destinations_.has(at)) continue;
      std::vector<int> lengths;
      lengths.reserve(counts.size());
      for (const std::string& count : counts)
        lengths.push_back(static_cast<int>(std::stoull(count) * arguments_[at].size *
                                           size_of(arguments_[at].type)));
      ranks_.gather(own.arrays[at].bytes(), lengths, all.arrays[at].bytes());
    }
  }

  void write(Batch batch) {
    if (!results_) return;
    if (writing_.valid()) writing_.get();
    writing_ =
        std::async([this](Batch rows) { results_->append(std::move(rows)); }, std::move(batch));
  }

  const Request& request_;
  const Ranks& ranks_;
  Subject subject_;
  std::span<const Argument> arguments_;
  Destinations destinations_;
  BatchSource inputs_;
  std::size_t round_;  ///< Its instances, of all ranks.
  Function function_;
  std::optional<Results> results_;
  std::future<Batch> reading_;
  std::future<void> writing_;
};

}  // namespace

void run_command(const Request& request) {
  const Ranks& ranks = Ranks::join(request.is_alone);
  std::unique_ptr<Job> job;
  ranks.together([&] { job = std::make_unique<Job>(request, ranks); });
  const std::vector<std::string> jobs = ranks.exchange(job->describe());
  if (std::ranges::count(jobs, jobs.front()) != ranks.size()) {
    throw Error(
        "the ranks have different options, or files of different lengths: add --alone if "
        "each is to work by itself");
  }
  const std::string asked = request.backends.empty() ? "auto" : request.backends.front();
  const std::string backend = ranks.size() > 1 ? ranks.backend(asked) : asked;
  ranks.together([&] { job->prepare(backend); });
  job->run();
  ranks.together([&] { job->finish(asked); });
}

}  // namespace codegraph::cli
