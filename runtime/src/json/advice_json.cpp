#include <codegraph/advise.hpp>

#include "json/document.hpp"

namespace codegraph {
namespace {

using detail::Json;

template <class Value>
Json value_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json write_cost(const Advice::Cost& cost) {
  return {{"seconds", cost.seconds}, {"joules", value_or_null(cost.joules)}};
}

Json write_part(const Advice::Part& part) {
  Json mix = Json::object();
  for (const auto& [name, operations] : part.mix) mix[name] = operations;
  Json devices = Json::array();
  for (const Advice::OnDevice& one : part.devices) {
    devices.push_back({{"backend", one.backend},
                       {"device", one.device},
                       {"threads", one.threads},
                       {"energy", one.resident.joules ? "measured" : "not measured"},
                       {"resident", write_cost(one.resident)},
                       {"with_transfers", write_cost(one.with_transfers)},
                       {"unified", write_cost(one.unified)},
                       {"break_even_resident", value_or_null(one.break_even_resident)},
                       {"break_even_with_transfers", value_or_null(one.break_even_with_transfers)},
                       {"break_even_sizes_resident", one.break_even_sizes_resident},
                       {"break_even_sizes_with_transfers", one.break_even_sizes_with_transfers}});
  }
  return {{"name", part.name},
          {"summary", part.summary},
          {"launches", part.launches},
          {"operations", part.operations},
          {"mix", mix},
          {"unique_bytes", part.unique_bytes},
          {"intensity", part.intensity},
          {"working_set", part.working_set},
          {"threads", part.threads},
          {"parallelism", part.parallelism},
          {"divergence", part.divergence},
          {"devices", devices}};
}

}  // namespace

std::string Advice::to_json() const {
  Json document{{"title", options.title},
                {"count", options.count},
                {"math", options.math == Math::exact ? "exact" : "fast"},
                {"calibrated", options.profile && options.profile->is_measured()},
                {"size_names", size_names},
                {"whole", write_part(whole)},
                {"kernels", Json::array()},
                {"candidates", Json::array()},
                {"notes", notes}};
  for (const Part& kernel : kernels) document["kernels"].push_back(write_part(kernel));
  for (const Candidate& one : candidates) {
    document["candidates"].push_back({{"part", one.part},
                                      {"backend", one.backend},
                                      {"speedup", one.speedup},
                                      {"seconds_saved", one.seconds_saved},
                                      {"resident_backend", one.resident_backend},
                                      {"resident_speedup", one.resident_speedup}});
  }
  return detail::print_document(document);
}

}  // namespace codegraph
