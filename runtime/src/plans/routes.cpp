#include "plans/routes.hpp"

#include <fmt/format.h>

namespace codegraph::detail {

Backend& Route::open(OpenBackends& backends) const {
  Backend& backend = backends.get(entry.backend);
  const auto check_block = [&](const Device* device) {
    if (device == nullptr || entry.launch.block <= device->largest_block()) return;
    throw Error(fmt::format("block is {}, but {} ({}) allows at most {}", entry.launch.block,
                            device->name, device->description, device->largest_block()));
  };
  check_block(backend.as_device());
  for (const std::shared_ptr<Backend>& member : backend.members()) check_block(member->as_device());
  opened_.store(&backend, std::memory_order_release);
  return backend;
}

Routes::Routes(Plan of_plan) : plan(std::move(of_plan)) {
  for (const Data data : {Data::on_host, Data::on_device}) {
    for (const Plan::Entry& entry : plan.entries(data))
      all_[static_cast<std::size_t>(data)].emplace_back(entry);
  }
}

const Route& Routes::search(std::size_t size, Data data) const {
  const Data listed = all(data).empty() ? Data::on_host : data;
  const Route& found =
      all(listed)[static_cast<std::size_t>(&plan.at(size, listed) - plan.entries(listed).data())];
  update(last_[static_cast<std::size_t>(data)], &found);
  return found;
}

}  // namespace codegraph::detail
