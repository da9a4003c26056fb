#include "contest/referee.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "baselines/coupled.hpp"
#include "baselines/large.hpp"
#include "gpu_timing.hpp"
#include "sections.hpp"

namespace bench {
namespace {

/// A contest's arrays, where one back end runs.
template <class T>
class Arrays {
 public:
  Arrays(const Contest<T>& contest, std::string backend, bool is_device)
      : contest_(contest), backend_(std::move(backend)) {
    if (is_device) {
      for (const std::vector<T>* array : {&contest.a, &contest.b, &contest.start})
        views_.push_back(cg::to_device(backend_, *array));
    }
  }

  void run(const cg::Function& f) {
    if (views_.empty()) return contest_.call.on_host(f, contest_.a, contest_.b, c_);
    contest_.call.on_device(f, views_[0], views_[1], views_[2]);
  }

  void run(const RivalOf<T>& rival) {
    if (views_.empty()) return rival(contest_.a.data(), contest_.b.data(), c_.data());
    rival(pointer_to(views_[0]), pointer_to(views_[1]), pointer_to(views_[2]));
  }

  void wait() const {
    if (!views_.empty()) cg::synchronize(backend_);
  }

  void reset() {
    if (!views_.empty()) return views_[2].copy_from(contest_.start);
    c_ = contest_.start;
  }

  std::vector<T> result() const { return views_.empty() ? c_ : views_[2].to_host(); }

 private:
  const Contest<T>& contest_;
  std::string backend_;
  std::vector<cg::DeviceView<T>> views_;
  std::vector<T> c_;
};

/// The ways of one contest in one arena.
template <class T>
class Heat {
 public:
  Heat(const Contest<T>& contest, const Arena& arena)
      : contest_(contest), arena_(arena), arrays_(contest, arena.backend(), arena.is_gpu()) {
    const cg::Options fast{.backend = arena.backend(), .math = cg::Math::fast};
    for (const Entrant<T>& entrant : entrants = contest.entrants(arena)) {
      for (const RivalOf<T>& tuning : entrant.tunings)
        enter(entrant.name, arrays_, tuning, &entrant);
    }
    enter("exact", arrays_, contest.compile({.backend = fast.backend}));
    for (const auto& [name, compile] : contest.variants)
      enter("fast, " + name, arrays_, compile(fast));
    if (const auto opencl = arena.is_gpu() ? opencl_twin() : std::nullopt) {
      enter("fast, in OpenCL", twins_.emplace(contest, *opencl, true),
            contest.compile({.backend = *opencl, .math = fast.math}));
    }
    enter("fast", arrays_, ours = contest.compile(fast));
    expected = arrays_.result();
    const cg::Report report = ours.report();
    if (report.backend != fast.backend || report.host_instances > 0)
      throw std::runtime_error(contest.title + " did not all run on " + fast.backend);
  }

  /// The median seconds under each name, of its best tuning.
  std::map<std::string, double> run() {
    for (int round = 0; round < 3; ++round) {
      for (Way& way : ways_) take_turn(way);
    }
    std::map<std::string, double> best;
    for (const Way& way : ways_) {
      double& time = best.try_emplace(way.name, INFINITY).first->second;
      time = std::min(time, median(way.samples));
    }
    return best;
  }

  std::vector<Entrant<T>> entrants;
  cg::Function ours;
  std::vector<T> expected;

 private:
  struct Way {
    std::string name;
    Arrays<T>* arrays;
    Action call;
    bool leaves_threads_spinning;
    std::vector<double> samples;
  };

  void enter(const std::string& name, Arrays<T>& arrays, const auto& what,
             const Entrant<T>* entrant = nullptr) {
    const bool is_library = entrant != nullptr && entrant->kind == Kind::library;
    ways_.push_back(
        {name, &arrays, [&arrays, what] { arrays.run(what); }, is_library && !arena_.is_gpu()});
    arrays.reset();
    arrays.run(what);
    const bool is_arranged = entrant != nullptr && entrant->arrange;
    contest_.check(name, is_arranged ? entrant->arrange(arrays.result()) : arrays.result());
  }

  /// An untimed run brings its own data into the caches. A GPU's calls are queued, up to 20.
  void take_turn(Way& way) const {
    const auto time = [&](int calls) {
      return seconds([&] {
               for (int call = 0; call < calls; ++call) way.call();
               way.arrays->wait();
             }) /
             calls;
    };
    if (!arena_.is_gpu()) way.arrays->reset();
    const double first = time(1);
    const int calls = arena_.is_gpu() ? std::clamp(static_cast<int>(0.01 / first), 1, 20) : 1;
    for (int left = first < 0.05 ? 5 : 1; left > 0; --left) way.samples.push_back(time(calls));
    if (way.leaves_threads_spinning) std::this_thread::sleep_for(std::chrono::milliseconds(150));
  }

  const Contest<T>& contest_;
  Arena arena_;
  Arrays<T> arrays_;
  std::optional<Arrays<T>> twins_;
  std::vector<Way> ways_;
};

template <class T>
double time_serial_code(const Contest<T>& contest) {
  std::vector<double> samples;
  for (double spent = 0; spent < 0.3 && samples.size() < 5; spent += samples.back()) {
    std::vector<T> c = contest.start;
    samples.push_back(
        seconds([&] { contest.serial(contest.a.data(), contest.b.data(), c.data()); }));
  }
  return std::ranges::min(samples) / contest.serial_share;
}

/// Reports `fast` over each entrant, and puts the best of each kind in the row.
template <class T>
void compare_with(const std::vector<Entrant<T>>& entrants,
                  const std::map<std::string, double>& times, Results& results,
                  nlohmann::json& row) {
  for (const Entrant<T>& entrant : entrants) {
    if (entrant.tunings.empty()) continue;
    const double time = times.at(entrant.name);
    results.add("fast over " + entrant.name, times.at("fast") / time, "times",
                entrant.goal > 0 ? Goal{.at_most = entrant.goal} : Goal());
    const char* column = entrant.kind == Kind::library ? "library" : "hand-written";
    if (entrant.kind != Kind::aside) row[column] = std::min(time, row.value(column, time));
  }
}

/// Read plus written. On a CPU it is of as many bytes, which may be in the caches too.
double copy_bandwidth(const Arena& arena, std::size_t bytes) {
  if (arena.is_gpu()) return gpu_copy_bandwidth();
  const std::vector<float> from(bytes / sizeof(float), 1);
  std::vector<float> to(from.size());
  return 2.0 * static_cast<double>(bytes) /
         race({[&] { copy_with_threads(from.data(), to.data(), to.size(), arena.threads); }}, 9)[0];
}

template <class T>
void write_array(const std::filesystem::path& path, std::span<const T> values) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(values.data()),
             static_cast<std::streamsize>(values.size_bytes()));
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace

std::string Arena::backend() const {
  if (is_gpu()) return "cuda";
  return threads == 1 ? "serial" : "openmp";
}

Referee::Referee(Results& to_results, bool on_gpu, std::filesystem::path directory,
                 std::string only)
    : results(to_results),
      is_on_gpu_(on_gpu),
      directory_(std::move(directory)),
      only_(std::move(only)) {
  if (!directory_.empty()) std::filesystem::create_directories(directory_);
}

template <class T>
std::vector<double> Referee::hold(const Contest<T>& contest) {
  std::vector<Arena> arenas{{is_on_gpu_ ? 0 : 1}};
  if (!is_on_gpu_ && count_cores() > 1) arenas.push_back({count_cores()});
  const double serial = contest.serial ? time_serial_code(contest) : 0;
  std::vector<double> fast;
  for (const Arena& arena : arenas) {
    results.begin(fmt::format(
        "{}, on {}", contest.title,
        is_on_gpu_ ? "the GPU" : fmt::format("{} of the CPU's threads", arena.threads)));
    limit_threads(is_on_gpu_ ? count_cores() : arena.threads);
    Heat<T> heat(contest, arena);
    const std::map<std::string, double> times = heat.run();
    const double ours = fast.emplace_back(times.at("fast"));
    for (const auto& [name, time] : times) results.add_time(name, time);
    if (serial > 0) results.add("speed-up of fast over the serial code", serial / ours, "times");

    nlohmann::json row{{"codegraph", ours}, {"exact", times.at("exact")}, {"serial", serial}};
    compare_with(heat.entrants, times, results, row);
    if (contest.most_kernels > 0) {
      results.add("kernels", static_cast<double>(heat.ours.report().kernels), "",
                  {.at_most = contest.most_kernels});
    }
    if (contest.elements_moved > 0) {
      const double copy =
          copy_bandwidth(arena, sizeof(T) * std::max(contest.a.size(), contest.start.size()));
      results.add("share of copy bandwidth", sizeof(T) * contest.elements_moved / ours / copy, "",
                  {.at_least = 0.7});
    }
    if (&arena == &arenas.back()) add_row<T>(contest, heat.expected, row);
  }
  return fast;
}

template <class T>
void Referee::add_row(const Contest<T>& contest, std::span<const T> expected,
                      nlohmann::json seconds) {
  if (contest.workload.empty() || directory_.empty()) return;
  const auto file = [&](const std::string& name) {
    return directory_ / fmt::format("{}.{}.raw", rows_.size(), name);
  };
  write_array<T>(file("a"), contest.a);
  write_array<T>(file("b"), contest.b);
  write_array<T>(file("start"), contest.start);
  write_array<T>(file("expected"), expected);
  for (const auto& [name, indices] : contest.indices) write_array<int>(file(name), indices);
  rows_.push_back({{"workload", contest.workload},
                   {"title", contest.title},
                   {"type", name_of(cg::type_of<T>)},
                   {"sizes", contest.sizes},
                   {"seconds", std::move(seconds)}});
  const nlohmann::json all{{"on_gpu", is_on_gpu_}, {"rows", rows_}};
  write_array<char>(directory_ / "rows.json", all.dump(1));
}

template std::vector<double> Referee::hold(const Contest<float>&);
template std::vector<double> Referee::hold(const Contest<double>&);

void measure_contests(Results& results, bool on_gpu, const std::filesystem::path& directory,
                      const std::string& only) {
  if (!on_gpu) results.describe("OpenBLAS", describe_openblas().value_or("absent"));
  Referee referee(results, on_gpu, directory, only);
  hold_batches(referee);
  hold_branches(referee);
  hold_families(referee);
  hold_connected(referee);
}

}  // namespace bench
