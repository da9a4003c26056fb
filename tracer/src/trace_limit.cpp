#include "trace_limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include <codegraph/error.hpp>
#include <codegraph/ir/available_memory.hpp>
#include <codegraph/ir/graph_data.hpp>
#include <codegraph/ir/text.hpp>

namespace codegraph {
namespace {

/// Most traces peak under 64 bytes an operation. The rest is for irregular ones, and for arrays
/// that reserve more than they fill.
constexpr std::size_t bytes_per_operation = 96;
constexpr std::size_t bytes_per_element = 24;

/// Any machine has room for this many.
constexpr std::size_t short_trace = 1U << 18U;

constexpr const char* variable = "CODEGRAPH_TRACE_LIMIT";

constexpr std::string_view advice =
    "A trace is as long as its work: trace one instance and run it as a batch, "
    "or trace a family of small sizes with generalize";

std::optional<std::size_t> limit_from_environment() {
  const char* const text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  const std::optional<detail::Bits> limit = detail::parse_value(Type::uint64, text);
  if (!limit || *limit == 0) {
    throw Error(fmt::format("{} is {}, which is not a positive number of operations", variable,
                            detail::quote(text)));
  }
  return limit;
}

}  // namespace

std::size_t default_trace_limit() {
  const std::optional<std::size_t> set = limit_from_environment();
  const std::size_t limit =
      set ? *set : std::max(detail::available_memory() / bytes_per_operation, short_trace);
  return std::min<std::size_t>(limit, detail::Ref::limit);
}

namespace detail {

TraceLimit::TraceLimit(const TraceOptions& options)
    : limit_(options.limit != 0 ? options.limit : limit_from_environment()),
      is_set_(limit_.has_value()) {}

std::size_t TraceLimit::allow(std::size_t recorded, std::size_t wanted) {
  if (!limit_ && wanted > short_trace) limit_ = default_trace_limit();
  if (recorded == Ref::limit) GraphData::refuse_more("operations");
  const std::size_t allowed = std::min({wanted, limit_.value_or(wanted), std::size_t{Ref::limit}});
  if (allowed > recorded) return allowed;
  throw Error(fmt::format(
      "the trace has passed its limit of {} operations{}. {}. TraceOptions::limit and {} set the "
      "limit",
      allowed, is_set_ ? "" : ", which is what this machine's memory allows", advice, variable));
}

void TraceLimit::check_elements(std::size_t elements) const {
  if (is_set_ || elements <= short_trace || elements <= available_memory() / bytes_per_element)
    return;
  throw Error(
      fmt::format("the arguments have {} elements, more than this machine's memory can trace. {}",
                  elements, advice));
}

}  // namespace detail
}  // namespace codegraph
