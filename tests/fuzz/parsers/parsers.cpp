#include "fuzz/parsers/parsers.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <sstream>

#include <codegraph/codegraph.hpp>
#include <codegraph/ir/checksum.hpp>
#include <codegraph/ir/exchange.hpp>

#include "fuzz/parsers/exercise.hpp"
#include "fuzz/parsers/faults.hpp"
#include "model/profile_data.hpp"
#include "system/descriptor.hpp"

namespace fuzz {
namespace {

namespace cg = codegraph;

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents) : file_(memfd_create("input", 0)) {
    expect(file_.write_all(contents), "a file can be made in memory");
  }

  std::filesystem::path path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  cg::detail::Descriptor file_;
};

std::optional<cg::Saved> load_and_exercise(std::string_view file) {
  auto saved = if_allowed([&] { return cg::load<cg::Saved>(MemoryFile(file).path()); });
  if (saved) exercise(*saved);
  return saved;
}

/// As a forger would, it sets the length and the checksum.
bool accepts_cgraph(std::string_view given) {
  std::string file(given);
  if (const std::uint64_t length = file.size(); length >= 32) {
    std::memcpy(&file[16], &length, 8);
    const std::uint64_t sum = cg::detail::checksum(std::string_view(file).substr(0, length - 8));
    std::memcpy(&file[length - 8], &sum, 8);
  }
  return load_and_exercise(file).has_value();
}

template <auto spell, auto read>
bool accepts_diagram(std::string_view file) {
  const std::optional<cg::Saved> saved = load_and_exercise(file);
  const cg::Graph* graph = saved ? std::get_if<cg::Graph>(&*saved) : nullptr;
  std::string text;
  if (graph != nullptr && is_small(graph->arguments()) && is_allowed([&] {
        text = spell(graph->data(), std::vector<std::string>(graph->data().sites.size()));
      }))
    expect(read(text).arguments.size() == graph->arguments().size(),
           "a graph that is written comes back");
  return saved.has_value();
}

/// The file's length chooses the options, so that a `.npy` or CSV file is a seed as it stands.
bool accepts_data(std::string_view contents) {
  const MemoryFile file(contents);
  const cg::ReadOptions options{.decimal =
                                    std::array{'\0', '\0', '.', ','}[contents.size() / 7 % 4]};
  bool is_accepted = false;
  const auto some_type = static_cast<cg::Type>(contents.size() % 7);
  for (const cg::Argument& argument : {cg::Argument{"x", cg::Role::in, cg::Type::float64, 3},
                                       cg::Argument{"x", cg::Role::in, some_type, 1}}) {
    cg::DynamicArray whole;
    cg::DynamicArray streamed;
    const bool loads = is_allowed([&] { whole = cg::load_array(file.path(), argument, options); });
    const bool streams = is_allowed([&] {
      const cg::ArrayReader reader(file.path(), argument, options);
      streamed = reader.read(0, reader.rows());
    });
    expect(loads == streams && std::ranges::equal(whole.bytes(), streamed.bytes()),
           "a reader gives what load_array does");
    expect(!loads || whole.columns() == argument.size, "the rows suit the argument");
    is_accepted = is_accepted || loads;
  }
  return is_accepted;
}

bool accepts_plan(std::string_view file) {
  cg::Plan plan;
  if (!is_allowed([&] { plan = cg::Plan::load(MemoryFile(file).path()); })) return false;
  expect(cg::Plan::from_json(plan.to_json()) == plan, "a plan that is written comes back");
  std::ostringstream() << plan;
  for (const std::size_t size : {std::size_t{0}, std::size_t{1000}, cg::Plan::unbounded})
    is_allowed([&] { plan.at(size, cg::Data::on_device); });
  return true;
}

bool accepts_profile(std::string_view file) {
  static const cg::Program program = cg::lower(
      cg::trace([](auto x) { x[0] = exp(x[0]) * x[1]; }, cg::inout("x", std::vector<double>(2))));
  const auto profile = if_allowed([&] { return cg::Profile::load(MemoryFile(file).path()); });
  if (!profile) return false;
  const std::string text = print_profile(profile->data());
  expect(print_profile(cg::detail::parse_profile(text)) == text,
         "a profile that is written comes back");
  std::ostringstream() << *profile << cg::advise(program, {.count = 100'000, .profile = profile});
  return true;
}

}  // namespace

std::span<const Parser> parsers() {
  using namespace cg::detail;
  static constexpr std::array all{
      Parser{"cgraph", accepts_cgraph},
      Parser{"dot", accepts_diagram<export_dot, import_dot>},
      Parser{"graphml", accepts_diagram<export_graphml, import_graphml>},
      Parser{"npy", accepts_data},
      Parser{"csv", accepts_data},
      Parser{"plan", accepts_plan},
      Parser{"profile", accepts_profile}};
  return all;
}

}  // namespace fuzz
