// Streams that are a multiple of 4 KiB apart fall in one set of the first cache. Where they
// outnumber its ways, each line is evicted before it is used up. So a task *relays* them: it moves
// a run of each in turn, through an array of its own.
#include <algorithm>
#include <map>
#include <set>

#include "cpu_frame.hpp"

namespace codegraph::detail {
namespace {

constexpr std::int64_t run_bytes = 512;
constexpr std::int64_t bytes_of_a_line = 64;

struct Relay {
  Access access;
  bool is_stored;

  friend auto operator<=>(const Relay&, const Relay&) = default;
};

std::vector<Relay> find_relays(const Context& context, const Kernel& kernel,
                               const Schedule& schedule) {
  constexpr std::size_t ways = 8;
  constexpr std::int64_t sets = 64;
  std::map<Relay, std::set<Relay>> by_set;
  for_each_access(kernel, [&](const Access& access, bool is_store, std::int64_t) {
    const Buffer& buffer = context.program.buffers[access.buffer];
    if (!buffer.has_memory() || buffer.element_bytes() != size_of(buffer.type) ||
        buffer.type == Type::boolean || access.index.indirect || !access.index.offset.is_fixed() ||
        context.shape.is_planar(access.buffer) || schedule.place_of(access) != nullptr ||
        !stride_along(context, access, schedule.axes.back()).is(1))
      return;
    const auto bytes = static_cast<std::int64_t>(buffer.element_bytes());
    Relay set{access, is_store};
    set.access.index.offset = access.index.offset.fixed() * bytes % (sets * bytes_of_a_line);
    by_set[set].insert({access, is_store});
  });
  std::vector<Relay> relays;
  for (const std::set<Relay>& set : by_set | std::views::values) {
    if (set.size() > ways) relays.insert(relays.end(), set.begin(), set.end());
  }
  return relays;
}

class RelayFrame : public CpuFrame {
 public:
  RelayFrame(const Context& context, const Launch& launch, const Kernel& kernel,
             const Schedule& schedule, Lanes lanes, std::vector<Relay> relays, int run, Writer& out)
      : CpuFrame(context, launch, kernel, schedule, lanes, out),
        relays_(std::move(relays)),
        lanes_(lanes.wide),
        run_(run) {}

  std::string remark() const override {
    return fmt::format("{}, with {} streams relayed", CpuFrame::remark(), relays_.size());
  }

 private:
  int threads_of_a_task() const override { return run_; }

  void print_threads() override {
    out().line("template <int>");
    out().open("INLINE bool run(i64{}, i64 first) const", outer_axes().empty() ? "" : " row");
    out().line("constexpr int N = {};", lanes_);
    print_vector_types();
    declare_axes(outer_axes(), "row");
    const std::string each_vector =
        fmt::format("for (i64 step = 0, {0} = first; step < {1}; ++step, {0} += N)",
                    schedule().axes.back().name(), run_ / lanes_);
    for (const Relay& relay : relays_) {
      // One to spare keeps these arrays out of one another's sets.
      out().line("{} {}[{}];", type_of(relay), name_of(relay), run_ / lanes_ + 1);
      if (!relay.is_stored)
        out().line("{} {}[step] = load<{}>(&{});", each_vector, name_of(relay), type_of(relay),
                   element(relay.access));
    }
    out().open("{}", each_vector);
    print_lanes();
    out().close();
    for (const Relay& relay : relays_) {
      if (relay.is_stored)
        out().line("{} store(&{}, {}[step]);", each_vector, element(relay.access), name_of(relay));
    }
    out().line("return true;");
    out().close();
  }

  std::string load(const Load& load) override {
    const Relay relay{load.from, false};
    return is_relayed(relay) ? name_of(relay) + "[step]" : CpuFrame::load(load);
  }

  void store(const Store& store) override {
    const Relay relay{store.to, true};
    if (is_relayed(relay)) {
      out().line("{}[step] = {};", name_of(relay), read(store.value, true).text);
    } else {
      CpuFrame::store(store);
    }
  }

  bool is_relayed(const Relay& relay) const { return std::ranges::count(relays_, relay) > 0; }

  std::string name_of(const Relay& relay) const {
    return fmt::format("relay{}", std::ranges::find(relays_, relay) - relays_.begin());
  }

  std::string type_of(const Relay& relay) const {
    return type_name(context().program.buffers[relay.access.buffer].type, true);
  }

  std::vector<Relay> relays_;
  int lanes_;
  int run_;
};

}  // namespace

std::unique_ptr<CpuFrame> make_relay_frame(const Context& context, const Launch& launch,
                                           const Kernel& kernel, const Schedule& schedule,
                                           Lanes lanes, Writer& out) {
  constexpr std::size_t most_relays = 64;
  if (lanes.wide == 1 || !schedule.axes.back().counter || !kernel.is_box() || is_guarded(kernel) ||
      contains<Loop>(kernel))
    return nullptr;
  std::vector<Relay> relays = find_relays(context, kernel, schedule);
  if (relays.empty() || relays.size() > most_relays) return nullptr;
  const auto run =
      static_cast<int>(run_bytes / size_of(context.program.buffers[relays[0].access.buffer].type));
  if (run % lanes.wide != 0 || !schedule.axes.back().extent.is_multiple_of(run)) return nullptr;
  return std::make_unique<RelayFrame>(context, launch, kernel, schedule, lanes, std::move(relays),
                                      run, out);
}

}  // namespace codegraph::detail
