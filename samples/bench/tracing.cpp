#include <fmt/format.h>
#include <sys/mman.h>

#include <stdexcept>

#include "sections.hpp"
#include "work.hpp"
#include "workloads/dense.hpp"

namespace bench {
namespace {

/// The least that a tracer can do: compute, and append 12 bytes, inline and with no checks.
struct Taped {
  struct Entry {
    std::uint32_t op;
    std::uint32_t a;
    std::uint32_t b;
  };
  static inline Entry* tape = nullptr;
  static inline std::uint32_t length = 0;

  Taped(float number = 0, std::uint32_t place = ~0U) : value(number), entry(place) {}

  static Taped record(std::uint32_t op, Taped a, Taped b, float result) {
    tape[length] = {op, a.entry, b.entry};
    return {result, length++};
  }
  friend Taped operator*(Taped a, Taped b) { return record(1, a, b, a.value * b.value); }
  Taped& operator+=(Taped b) { return *this = record(0, *this, b, value + b.value); }

  float value;
  std::uint32_t entry;
};

double time_bare_tape(int n, std::size_t operations) {
  const std::vector<Taped> a(static_cast<std::size_t>(n) * static_cast<std::size_t>(n), 1.0F);
  std::vector<Taped> c(a.size());
  const std::size_t bytes = operations * sizeof(Taped::Entry);
  void* fresh = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) throw std::bad_alloc();
  Taped::tape = static_cast<Taped::Entry*>(fresh);
  Taped::length = 0;
  const double time = seconds([&] { workloads::matmul(a.data(), a.data(), c.data(), n); });
  const bool is_right = Taped::length == operations && c.back().value == static_cast<float>(n);
  munmap(fresh, bytes);
  if (!is_right) throw std::runtime_error("the bare tape is wrong");
  return time;
}

}  // namespace

void measure_tracing(Results& results) {
  for (const int n : {64, 128, 256}) {
    std::vector<double> bare;
    std::vector<double> recording;
    std::vector<double> lowering;
    double bytes = 0;
    for (int round = 0; round < 7; ++round) {
      std::optional<cg::Graph> graph;
      const double time = seconds([&] { graph = trace_matmul(n); });
      if (!graph) continue;
      const double nanoseconds = 1e9 / static_cast<double>(graph->operations());
      recording.push_back(time * nanoseconds);
      lowering.push_back(seconds([&] { cg::lower(*graph); }) * nanoseconds);
      bare.push_back(time_bare_tape(n, graph->operations()) * nanoseconds);
      bytes = static_cast<double>(graph->bytes()) / static_cast<double>(graph->operations());
    }
    results.begin(fmt::format("Tracing matmul {}, for each operation", n));
    results.add("memory", bytes, "bytes", {.at_most = 16});
    results.add("a bare tape, on fresh memory", median(bare), "ns");
    results.add("recording", median(recording), "ns");
    results.add("lowering", median(lowering), "ns");
    results.add("recording over the tape", median(recording) / median(bare), "times",
                {.at_most = 1.2});
    results.add("lowering over the tape", median(lowering) / median(bare), "times", {.at_most = 4});
  }
}

}  // namespace bench
