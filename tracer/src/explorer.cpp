#include <codegraph/ir/explorer.hpp>

#include <algorithm>
#include <bit>
#include <string_view>
#include <unordered_set>

#include <fmt/format.h>

#include "trace_instance.hpp"

namespace codegraph::detail {
namespace {

// What learning may cost. The last three are in operations, and grow with a longer first trace.
constexpr std::size_t most_paths = 32'768;
constexpr std::size_t most_traced_at_a_time = 1U << 24U;
constexpr std::size_t most_kept = 1U << 22U;
constexpr std::size_t most_merged = 1U << 13U;

/// So many instances that all go their own ways show that there is no end to the ways.
constexpr std::size_t telling_sample = 1024;

/// Paths that differ in more choices than this are two of more than can be kept.
constexpr std::size_t greatest_distance = 7;

/// Paths are worth merging if they have at least this share of the visits to those that are new.
constexpr double least_share = 0.25;

/// So many say how often others will take the same paths.
constexpr std::size_t fair_sample = 128;

/// One instance that fails has a whole vector run again, so few failures undo a long kernel's gain.
constexpr double tolerable_failures = 0.05;

std::vector<Argument> arguments_of(std::span<const Example* const> examples, std::size_t count) {
  if (count == 0) throw Error("TraceOptions::examples is 0, but a trace needs an example");
  std::vector<Argument> arguments;
  std::unordered_set<std::string_view> names;
  for (const Example* example : examples) {
    if (!names.insert(example->argument.name).second) {
      throw Error(fmt::format("two arguments are named '{}'", example->argument.name));
    }
    Argument& argument = arguments.emplace_back(example->argument);
    if (argument.is_shared()) continue;
    if (argument.size % count != 0) {
      throw Error(fmt::format("argument '{}' has {} elements, which do not divide into {} examples",
                              argument.name, argument.size, count));
    }
    argument.size /= count;
  }
  return arguments;
}

std::vector<HostArray> arrays_of(std::span<const Example* const> examples,
                                 std::span<const Argument> arguments) {
  static_assert(std::endian::native == std::endian::little,
                "a scalar is the first bytes of its word");
  std::vector<HostArray> arrays;
  for (std::size_t at = 0; at < examples.size(); ++at) {
    const void* data =
        arguments[at].role == Role::scalar ? &examples[at]->scalar : examples[at]->elements;
    arrays.push_back({const_cast<void*>(data), arguments[at].is_shared() ? 0 : arguments[at].size});
  }
  return arrays;
}

}  // namespace

Explorer::Explorer(const TraceOptions& options, const ErasedBody& body,
                   std::vector<Argument> arguments, std::span<const HostArray> arrays,
                   std::size_t instance, const CallContext& context)
    : body_(body),
      arguments_(std::move(arguments)),
      graph_(trace_instance(options, body, arguments_, arrays, instance, sites_, context)),
      first_length_(graph_.operations() + graph_.data().first_element.back()) {
  note_functions(graph_.data());
}

Explorer::Explorer(const TraceOptions& options, const ErasedBody& body,
                   std::span<const Example* const> examples)
    : Explorer(options, body, arguments_of(examples, options.examples),
               arrays_of(examples, arguments_of(examples, options.examples)), 0) {
  if (options.examples == 1 || graph_.data().sites.empty()) return;
  const std::vector<HostArray> arrays = arrays_of(examples, arguments_);
  for (std::size_t instance = 1; instance < options.examples && !reason_to_stop_; ++instance) {
    add(trace_instance(options, body, arguments_, arrays, instance, sites_));
  }
  if (has_news()) merge(0, [](const Graph&) { return true; });
}

void Explorer::stop(std::string reason) {
  if (!reason_to_stop_) reason_to_stop_ = std::move(reason);
  tree_.reset();
  first_turnings_ = {};
  paths_.resize(merged_);
  numbers_.clear();
}

void Explorer::note_functions(const GraphData& trace) {
  for (const HostCallee& callee : trace.functions) {
    if (!callee.bound().options.thread_safe) needs_one_thread_ = true;
    // Only the trace has it. An instance that ran again would make another, and ask that anew.
    if (callee.service.use_count() == 1 && !trace.sites.empty()) {
      throw Error(
          fmt::format("the host function {} is made anew in each run of a body that has guards: "
                      "make it outside, or make it static",
                      callee.signature.text()));
    }
  }
}

bool Explorer::add(const GraphData& trace) {
  note_functions(trace);
  if (!tree_) {
    tree_.emplace(arguments_);
    first_turnings_ = Turnings(graph_.data());
    add(graph_.data());
    merged_ = 1;
  }
  const std::optional<SegmentId> last = tree_->add(trace);
  if (!last) {
    reason_to_stop_ =
        "the body did two different things with no guard to tell them apart, so it is not pure";
    return false;
  }
  longest_ = std::max(longest_, trace.size());
  ++traces_;
  total_length_ += trace.size();
  const auto [number, is_new] = numbers_.try_emplace(*last, paths_.size());
  if (is_new) paths_.push_back({*last});
  ++paths_[number->second].visits;
  if (paths_.size() >= most_paths || tree_->size() > most_kept + 8 * first_length_) {
    reason_to_stop_ = fmt::format("its first {} paths were as many as can be kept", paths_.size());
  }
  return is_new;
}

void Explorer::explore(std::span<const HostArray> arrays, std::span<const Failure> instances,
                       const CallContext& context, const std::function<void(std::size_t)>& load) {
  const TraceOptions options{.limit = most_kept + 4 * first_length_,
                             .on_progress = [](const Progress&) {}};
  std::size_t work = 0;
  std::size_t since_news = 0;
  for (const auto [instance, site] : instances) {
    if (reason_to_stop_ || work > most_traced_at_a_time || since_news > 256 + 8 * paths_.size())
      break;
    ++since_news;
    if (load) load(instance);
    try {
      const GraphData trace =
          trace_instance(options, body_, arguments_, arrays, instance, sites_, context);
      work += 256 + trace.size() + trace.first_element.back();
      const bool is_new = add(trace);
      new_in_a_row_ = is_new ? new_in_a_row_ + 1 : 0;
      if (is_new) {
        since_news = 0;
        paths_.back().is_remote = Turnings(trace).distance_to(first_turnings_) > greatest_distance;
      }
    } catch (...) {
      // The body's run on the host will throw it again, if it was the body's.
      work += most_traced_at_a_time / 64;
    }
    if (new_in_a_row_ >= (reason_to_stop_ ? telling_sample / 16 : telling_sample)) {
      reason_to_stop_.reset();
      stop(fmt::format("each of {} instances took a path of its own", new_in_a_row_));
    }
  }
  if (reason_to_stop_ && !has_news()) stop({});
}

template <class Test>
std::size_t Explorer::visits_to_news(Test counts) const {
  std::size_t visits = 0;
  for (const Path& path : std::span(paths_).subspan(merged_)) {
    if (counts(path)) visits += path.visits;
  }
  return visits;
}

bool Explorer::merge(double failing, const std::function<bool(const Graph&)>& accept) {
  const std::size_t before = merged_;
  const std::size_t visits = visits_to_news([](const Path&) { return true; });
  const std::size_t promising = visits_to_news(std::mem_fn(&Path::may_recur));
  if (static_cast<double>(promising) >= least_share * static_cast<double>(visits) &&
      (visits >= awaited_visits_ || reason_to_stop_))
    merge_commonest(visits, failing, accept);
  if (reason_to_stop_) stop({});
  return merged_ > before;
}

void Explorer::merge_commonest(std::size_t visits, double failing,
                               const std::function<bool(const Graph&)>& accept) {
  const auto news = std::span(paths_).subspan(merged_);
  std::ranges::sort(news, {}, [](const Path& path) { return std::pair(~path.visits, path.last); });
  for (std::size_t at = merged_; at < paths_.size(); ++at) numbers_[paths_[at].last] = at;

  // A path that was seen once is no reason to think that it will be seen again.
  const auto foreseen = [&](std::size_t count) {
    std::size_t again = 0;
    for (const Path& path : news.first(count)) again += path.visits > 1 ? path.visits : 0;
    return static_cast<double>(again) / static_cast<double>(visits);
  };
  const std::size_t budget =
      std::min(most_merged, 1024 + 16 * mean_length()) + 4 * std::max(longest_, first_length_);
  for (std::size_t count = news.size();
       count > 0 && (count == news.size() || foreseen(count) > least_share); count /= 4) {
    std::vector<SegmentId> chosen(merged_ + count);
    std::ranges::transform(std::span(paths_).first(chosen.size()), chosen.begin(), &Path::last);
    std::optional<GraphData> merged = tree_ ? merge_paths(*tree_, chosen, budget) : std::nullopt;
    if (!merged) continue;
    const Graph graph(std::move(*merged));
    const bool pays = is_lean(graph) || visits < fair_sample ||
                      failing * (1 - foreseen(count)) <= tolerable_failures;
    if (!pays && count == news.size() && !reason_to_stop_) {
      awaited_visits_ = 2 * visits;
      return;
    }
    if (!pays || !accept(graph)) continue;
    graph_ = graph;
    merged_ = chosen.size();
    awaited_visits_ = 0;
    break;
  }
  if (has_news())
    stop(fmt::format("the code for all {} paths that were found would be too long", paths_.size()));
}

}  // namespace codegraph::detail
