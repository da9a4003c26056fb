// One list of a profile's fields serves both to write it and to read it.
#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include <codegraph/backends.hpp>
#include <codegraph/error.hpp>

#include "json/document.hpp"
#include "model/profile_data.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view profile_format = "codegraph profile";
constexpr int profile_version = 1;

template <class Fields>
void list_fields(Fields& fields, Mix& mix) {
  for (std::size_t at = 0; at < work_names.size(); ++at) fields(work_names[at], mix.of[at]);
}

template <class Fields>
void list_fields(Fields& fields, AtIntensity& level) {
  fields("intensity", level.intensity);
  fields("costs", level.costs);
}

template <class Fields>
void list_fields(Fields& fields, Traffic& traffic) {
  fields("read", traffic.read);
  fields("written", traffic.written);
}

template <class Fields>
void list_fields(Fields& fields, EnergyProfile& energy) {
  fields("base_watts", energy.base_watts);
  fields("most_watts", energy.most_watts);
  fields("copying_watts", energy.copying_watts);
  fields("operations", energy.operations);
  fields("traffic", energy.traffic);
}

template <class Fields>
void list_fields(Fields& fields, DeviceProfile& device) {
  Target& target = device.target;
  fields("backend", device.backend);
  fields("description", device.description);
  if (device.backend == "openmp") {
    fields("cores", device.cores);
    fields("vector_bytes", target.vector_bytes);
    fields("cache_bytes", target.cache_bytes);
    fields("memory_streams", target.memory_streams);
    fields("vector_math", target.vector_math);
    fields("speedup", device.speedup);
    fields("start", device.start);
    fields("barrier", device.barrier);
    fields("handover", device.handover);
    fields("traffic_of_all", device.traffic_of_all);
    fields("unforeseen", device.unforeseen);
  } else {
    fields("gpu", device.is_gpu);
    fields("multiprocessors", target.multiprocessors);
    fields("shared_bytes", target.shared_bytes);
    fields("largest_block", target.largest_block);
    fields("memory_bytes", device.memory_bytes);
    fields("upload", device.upload);
    fields("download", device.download);
    fields("mapped_byte", device.mapped_byte);
  }
  fields("call", device.call);
  fields("guards", device.guards);
  fields("launch", device.launch);
  fields("operations", device.operations);
  fields("alone", device.alone);
  fields("latency", device.latency);
  fields("traffic", device.traffic);
  fields("gather", device.gather);
  fields("energy", device.energy);
}

class FieldWriter {
 public:
  template <class Value>
  void operator()(std::string_view name, Value& value) {
    object_[std::string(name)] = write(value);
  }

  template <class Value>
  static Json write(Value& value) {
    if constexpr (std::same_as<Value, double>) {
      const bool is_whole = value == std::floor(value) && value < 0x1p53;
      return is_whole ? Json(static_cast<std::uint64_t>(value)) : Json(value);
    } else if constexpr (std::same_as<Value, Curve>) {
      Json points = Json::array();
      for (auto& [x, y] : value.points) points.push_back({write(x), write(y)});
      return points;
    } else if constexpr (std::same_as<Value, decltype(Target::vector_math)>) {
      return fmt::format("{}", fmt::join(value, " "));
    } else if constexpr (requires { value.has_value(); }) {
      return value ? write(*value) : Json();
    } else if constexpr (std::same_as<Value, std::string> || std::is_integral_v<Value>) {
      return value;
    } else if constexpr (std::ranges::range<Value>) {
      Json list = Json::array();
      for (auto& element : value) list.push_back(write(element));
      return list;
    } else {
      FieldWriter fields;
      list_fields(fields, value);
      return fields.object_;
    }
  }

 private:
  Json object_;
};

class FieldReader {
 public:
  explicit FieldReader(const Node& object) : object_(object) {}

  template <class Value>
  void operator()(std::string_view name, Value& value) {
    names_.push_back(name);
    if constexpr (requires { value.has_value(); }) {
      if (const std::optional<Node> found = object_.find(name)) read(*found, value.emplace());
    } else {
      read(object_[name], value);
    }
  }

  static void read(const Node& node, double& value) { value = node.number(); }
  static void read(const Node& node, int& value) {
    value = static_cast<int>(node.whole(1, 1U << 24U));
  }
  static void read(const Node& node, bool& value) { value = node.truth(); }
  static void read(const Node& node, std::string& value) { value = node.text(); }

  static void read(const Node& node, decltype(Target::vector_math)& symbols) {
    std::istringstream words(node.text());
    for (std::string word; words >> word;) symbols.insert(word);
  }

  static void read(const Node& node, Curve& curve) {
    for (const Node& point : node.elements()) {
      const std::vector<Node> both = point.elements();
      if (both.size() != 2) point.refuse("must be a pair of numbers");
      curve.points.push_back({both[0].number(), both[1].number()});
    }
    check_order(node, curve.points, [](const auto& point) { return point[0]; });
  }

  static void read(const Node& node, std::vector<AtIntensity>& levels) {
    for (const Node& level : node.elements()) read(level, levels.emplace_back());
    check_order(node, levels, &AtIntensity::intensity);
  }

  template <class Value>
  static void read(const Node& node, Value& value) {
    FieldReader fields(node);
    list_fields(fields, value);
    node.allow_only(fields.names_);
  }

 private:
  template <class Points, class Place>
  static void check_order(const Node& node, const Points& points, Place place) {
    if (points.empty() || std::invoke(place, points.front()) < 1e-6 ||
        std::ranges::adjacent_find(points, std::greater_equal(), place) != points.end())
      node.refuse("must have at least one entry, and rise from above 0");
  }

  const Node& object_;
  std::vector<std::string_view> names_;
};

DeviceProfile read_device(const Node& node, bool is_first) {
  DeviceProfile device;
  const std::string backend = node["backend"].text();
  check_backend_name(backend);
  const bool is_cuda = backend.starts_with("cuda");
  if (is_first ? backend != "openmp" : !is_cuda && !backend.starts_with("opencl"))
    node.refuse(is_first ? "must be for openmp" : "must be for cuda or opencl");
  FieldReader::read(node, device);

  Target& target = device.target;
  if (is_first) {
    if (target.vector_bytes != 16 && target.vector_bytes != 32 && target.vector_bytes != 64)
      node["vector_bytes"].refuse("must be 16, 32 or 64");
    if (std::ranges::any_of(device.speedup.points,
                            [](const auto& point) { return point[1] < 1e-3; }))
      node["speedup"].refuse("must be above 0");
    node["cores"].whole(1, 4096);
    node["memory_streams"].whole(1, 64);
    return device;
  }
  node["largest_block"].whole(1, 1024);
  const auto as_wide = [](int number) { return static_cast<std::uint64_t>(number); };
  Target whole = is_cuda ? cuda_target(target.multiprocessors)
                         : opencl_target(device.is_gpu, 0, as_wide(target.largest_block),
                                         as_wide(target.multiprocessors));
  whole.shared_bytes = target.shared_bytes;
  target = whole;
  return device;
}

}  // namespace

ProfileData parse_profile(std::string_view json) {
  const Json document = parse_document(json, profile_format, profile_version);
  const Node root(document, "");
  root.allow_only({"format", "version", "measured", "devices"});
  ProfileData profile{.is_measured = root["measured"].truth()};
  for (const Node& node : root["devices"].elements()) {
    DeviceProfile device = read_device(node, profile.devices.empty());
    if (profile.find(device.backend) != nullptr)
      node.refuse("is for the back end of an earlier one");
    profile.devices.push_back(std::move(device));
  }
  if (profile.devices.empty()) root["devices"].refuse("is empty");
  return profile;
}

std::string print_profile(const ProfileData& profile) {
  std::vector<DeviceProfile> devices = profile.devices;
  return print_document({{"format", profile_format},
                         {"version", profile_version},
                         {"measured", profile.is_measured},
                         {"devices", FieldWriter::write(devices)}});
}

}  // namespace codegraph::detail
