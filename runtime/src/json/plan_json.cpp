#include <codegraph/plan.hpp>

#include <algorithm>

#include "json/document.hpp"
#include "system/documents.hpp"

namespace codegraph {
namespace {

using detail::Json;
using detail::Node;

constexpr std::string_view plan_format = "codegraph plan";
constexpr int plan_version = 1;

constexpr std::array<std::pair<Data, const char*>, 2> entry_lists{
    {{Data::on_host, "entries"}, {Data::on_device, "entries_on_device"}}};

template <class Owner>
using Number = std::pair<const char*, int Owner::*>;

constexpr std::array<Number<LaunchOptions>, 4> launch_numbers{{{"threads", &LaunchOptions::threads},
                                                               {"block", &LaunchOptions::block},
                                                               {"grid", &LaunchOptions::grid},
                                                               {"chunk", &LaunchOptions::chunk}}};
constexpr std::array<Number<Tiles>, 6> tile_numbers{{{"rows", &Tiles::rows},
                                                     {"columns", &Tiles::columns},
                                                     {"depth", &Tiles::depth},
                                                     {"register_rows", &Tiles::register_rows},
                                                     {"register_columns", &Tiles::register_columns},
                                                     {"stencil_rows", &Tiles::stencil_rows}}};
constexpr std::array<std::string_view, 3> tilings{"automatic", "always", "never"};

template <class Owner, std::size_t count>
void write_numbers(const std::array<Number<Owner>, count>& numbers, const Owner& owner,
                   Json& object) {
  for (const auto& [name, member] : numbers) {
    if (owner.*member != 0) object[name] = owner.*member;
  }
}

/// The object may have these, and the others that are named.
template <class Owner, std::size_t count>
void read_numbers(const std::array<Number<Owner>, count>& numbers,
                  std::vector<std::string_view> names, const Node& object, Owner& owner) {
  for (const auto& [name, member] : numbers) {
    names.emplace_back(name);
    if (const std::optional<Node> value = object.find(name))
      owner.*member = static_cast<int>(value->whole(0, std::numeric_limits<int>::max()));
  }
  object.allow_only(names);
}

Json write_entry(const Plan::Entry& entry) {
  Json object{{"first", entry.first},
              {"last", entry.last == Plan::unbounded ? Json("unbounded") : Json(entry.last)},
              {"backend", entry.backend}};
  write_numbers(launch_numbers, entry.launch, object);
  const Tiles& tiles = entry.launch.tiles;
  if (tiles.tiling != Tiling::automatic)
    object["tiles"]["tiling"] = tilings[static_cast<std::size_t>(tiles.tiling)];
  if (tiles != Tiles()) write_numbers(tile_numbers, tiles, object["tiles"]);
  return object;
}

Plan::Entry read_entry(const Node& object) {
  Plan::Entry entry;
  read_numbers(launch_numbers, {"first", "last", "backend", "tiles"}, object, entry.launch);
  entry.first = object["first"].whole(0, Plan::unbounded);
  const Node last = object["last"];
  if (last.is_text() && last.text() != "unbounded")
    last.refuse("must be a number, or \"unbounded\"");
  if (!last.is_text()) entry.last = last.whole(0, Plan::unbounded);
  entry.backend = object["backend"].text();

  const std::optional<Node> tiles = object.find("tiles");
  if (!tiles) return entry;
  read_numbers(tile_numbers, {"tiling"}, *tiles, entry.launch.tiles);
  if (const std::optional<Node> tiling = tiles->find("tiling")) {
    const auto* const found = std::ranges::find(tilings, tiling->text());
    if (found == tilings.end()) tiling->refuse("must be automatic, always or never");
    entry.launch.tiles.tiling = static_cast<Tiling>(found - tilings.begin());
  }
  return entry;
}

}  // namespace

std::string Plan::to_json() const {
  Json document{{"format", plan_format}, {"version", plan_version}, {"entries", Json::array()}};
  for (const auto& [data, name] : entry_lists) {
    for (const Entry& entry : entries(data)) document[name].push_back(write_entry(entry));
  }
  return detail::print_document(document);
}

Plan Plan::from_json(std::string_view text) {
  const Json document = detail::parse_document(text, plan_format, plan_version);
  const Node root(document, "");
  root.allow_only({"format", "version", "entries", "entries_on_device"});
  Plan plan;
  for (const auto& [data, name] : entry_lists) {
    const std::optional<Node> list = root.find(name);
    if (!list) continue;
    for (const Node& object : list->elements()) plan.insert(data, read_entry(object));
  }
  plan.check();
  return plan;
}

void Plan::save(const std::filesystem::path& path) const {
  detail::blame_file("save the plan", path, [&] { check(); });
  detail::write_document(path, to_json());
}

Plan Plan::load(const std::filesystem::path& path) {
  return detail::blame_file("load the plan", path,
                            [&] { return from_json(detail::read_text_document(path)); });
}

}  // namespace codegraph
