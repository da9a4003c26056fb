// A source for CPUs. It has kernels for each width of vector, and the compiler's flags choose.
#include "context.hpp"
#include "cpu_functions.hpp"
#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view cpu_heading = R"(// {}
//
// It builds with g++ 11 or later, or with clang++, and needs no flags. For its full speed:
//
//   -O2 -fopenmp -march=native -fno-math-errno -fno-trapping-math {}
//
// Without -fopenmp it runs on one thread. Without AVX2 or AVX-512 its vectors have 16 bytes.

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "-ffast-math would change these kernels' results, as would its parts: add -fno-fast-math"
#endif
)";

constexpr std::string_view unfused = R"(
// No product may be fused with a sum. clang++ lets -ffp-contract=fast override a pragma that only
// says so, but not one that makes each operation observable.
#ifdef __clang__
#ifdef __x86_64__
#pragma float_control(precise, on)
#endif
#pragma clang fp contract(off)
#if defined(__FMA__) || defined(__AVX512F__)
#pragma clang fp exceptions(maytrap)
#endif
#else
#pragma GCC optimize("fp-contract=off")
#endif
)";

constexpr std::string_view no_vectoriser = R"(
// The kernels have vectors of their own. Those that g++ would find could round differently.
#ifndef __clang__
#pragma GCC optimize("no-tree-loop-vectorize", "no-tree-slp-vectorize")
#endif
)";

constexpr std::string_view machines = R"(
// Not every kernel uses all that it is given, and a choice of the body's may be a foregone one.
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc++17-extensions"
#if __has_warning("-Wbitwise-instead-of-logical")
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif
#endif

#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

)";

constexpr std::string_view cpu_includes = R"(#include <fenv.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>
)";

constexpr std::string_view cpu_job = R"(
// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps nothing.
struct StandardArithmetic {
#ifdef __x86_64__
  const unsigned callers = __builtin_ia32_stmxcsr();
  bool differs() const { return (callers & ~0x3FU) != 0x1F80; }
  StandardArithmetic() {
    if (differs()) __builtin_ia32_ldmxcsr(0x1F80);
  }
  ~StandardArithmetic() {
    if (differs()) __builtin_ia32_ldmxcsr(callers);
  }
#else
  fenv_t callers;
  StandardArithmetic() { fegetenv(&callers), fesetenv(FE_DFL_ENV); }
  ~StandardArithmetic() { fesetenv(&callers); }
#endif
};

// Memory that is kept for the next call. A large block is in huge pages.
class Block {
 public:
  static constexpr u64 line = 128;  // Processors fetch the lines of their caches in pairs.

  Block() = default;
  Block(const Block&) = delete;
  ~Block() { clear(); }

  void clear() {
    free(std::exchange(data_, nullptr));
    bytes_ = 0;
  }

  // If it has to grow, it starts again from zeros, if it `is_cleared`.
  void* hold(u64 bytes, bool is_cleared) {
    if (bytes <= bytes_) return data_;
    clear();
    const u64 huge_page = 2 << 20;
    if (posix_memalign(&data_, bytes < huge_page ? line : huge_page, bytes) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (bytes >= huge_page) madvise(data_, bytes, MADV_HUGEPAGE);
#endif
    bytes_ = bytes;
    return is_cleared ? std::memset(data_, 0, bytes) : data_;
  }

 private:
  void* data_ = nullptr;
  u64 bytes_ = 0;
};

struct Memory {
  Block marks;  // Of failed guards. They are all zero between calls.
  Block temporaries;
  void clear() { marks.clear(), temporaries.clear(); }
};

class Job {
 public:
  template <class Arrays>
  Job(const Request& call, const Arrays& arrays)
      : count(call.count), sizes(call.sizes.data()), first_(arrays.data()), last_(first_ + arrays.size()) {}

  void* array(int at) const { return first_[at].data; }
  static void* table(const void* entries) { return const_cast<void*>(entries); }
  u32* failures() {
    return marks_ = static_cast<u32*>(of_this_thread<Memory>().marks.hold(4 * (1 + count), true));
  }

  // One after another in a block, which may then be large enough for huge pages.
  template <size_t N>
  static std::array<char*, N> temporaries(const i64 (&bytes)[N]) {
    u64 starts[N + 1] = {};
    for (size_t at = 0; at < N; ++at) {
      const u64 padded = (u64(std::max<i64>(bytes[at], 0)) + Block::line - 1) / Block::line * Block::line;
      if (__builtin_add_overflow(starts[at], padded, &starts[at + 1])) throw std::bad_alloc();
    }
    char* const block = static_cast<char*>(of_this_thread<Memory>().temporaries.hold(starts[N], false));
    std::array<char*, N> places;
    for (size_t at = 0; at < N; ++at) places[at] = block + starts[at];
    return places;
  }

  // Kernels that write around the cache also need their arrays on 16 bytes.
  bool exceeds_cache() const {
    u64 bytes = 0, addresses = 0;
    for (const Array* array = first_; array != last_; ++array) {
      bytes += array->bytes(count);
      if (array->role != scalar) addresses |= u64(array->data);
    }
    return bytes > cached_bytes && addresses % 16 == 0;
  }

  static int workers(std::initializer_list<double> costs) {
    const double wanted = std::max(costs) / cost_per_worker;
    if (wanted < 2) return 1;
    static const long cores = std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
    return int(std::min(wanted, double(cores)));
  }

  void check_guards() const {
    if (marks_ == nullptr || marks_[0] == 0) return;
    try {
      report_guards(marks_, count);
    } catch (...) {
      std::memset(marks_, 0, 4 * (1 + count));
      throw;
    }
  }

  const i64 count;
  const i64* const sizes;

 private:
  const Array *first_, *last_;
  u32* marks_ = nullptr;
};
)";

constexpr std::string_view direct_call = R"(
void call_on_host(const Request& call) {
  const StandardArithmetic arithmetic;
  Job job(call, call.arrays);
  run(job);
  job.check_guards();
}
)";

constexpr std::string_view pooled_call = R"(
void call_on_host(const Request& call) {
  const StandardArithmetic arithmetic;
  const Pools pooled(call);
  Job job(call, pooled.arrays);
  run(job);
  pooled.write_back();
  job.check_guards();
}
)";

/// Each has the cache that is usual beside such vectors.
Target cpu_with(int vector_bytes) {
  return {.is_standalone = true,
          .openmp = true,
          .vector_bytes = vector_bytes,
          .cache_bytes = vector_bytes * 16 * 1024,
          .vector_math = usual_vector_math(vector_bytes)};
}

/// The costs of the launches that might be the heaviest.
std::set<std::string> list_costs(const Module& module) {
  std::set<std::string> costs{"0.0"};
  std::array<double, 2> fixed{};
  for (const Launch& launch : module.launches) {
    const std::string_view instances = launch.per_instance ? " * count" : "";
    if (std::ranges::all_of(launch.parts,
                            [](const LaunchPart& one) { return one.threads.is_fixed(); })) {
      double& most = fixed[launch.per_instance ? 1 : 0];
      most = std::max(most, launch.total_cost(1) * launch.weight());
      continue;
    }
    std::vector<std::string> parts;
    parts.reserve(launch.parts.size());
    for (const LaunchPart& part : launch.parts) {
      parts.push_back(fmt::format("{:.0f}.0 * {}{}", part.cost * launch.weight(),
                                  Context::operand(part.threads), instances));
    }
    costs.insert(fmt::format("{}", fmt::join(parts, " + ")));
  }
  if (fixed[0] > 0) costs.insert(fmt::format("{:.0f}.0", fixed[0]));
  if (fixed[1] > 0) costs.insert(fmt::format("{:.0f}.0 * count", fixed[1]));
  if (costs.size() > 1) costs.erase("0.0");
  return costs;
}

/// Adds a temporary's bytes to `temporaries`.
std::string pointer_to(const Buffer& buffer, BufferId id, TableSet& tables,
                       std::vector<std::string>& temporaries) {
  if (buffer.storage == Storage::argument) return fmt::format("job.array({})", index_of(id));
  if (buffer.size == 0 || buffer.storage == Storage::integers) return "nullptr";
  if (buffer.storage == Storage::table) return fmt::format("job.table({})", tables.add(buffer));
  const Amount bytes = buffer.length() * static_cast<std::int64_t>(buffer.element_bytes());
  temporaries.push_back(bytes.text() + (buffer.is_shared() ? "" : " * count"));
  return fmt::format("temporaries[{}]", temporaries.size() - 1);
}

std::string print_cpu_run(const Emission& emission, const Kernels& kernels, TableSet& tables) {
  const Module& module = kernels.module;
  std::vector<std::string> temporaries;
  if (module.scratch_bytes > 0)
    temporaries.push_back(fmt::format("{}L * workers", module.scratch_bytes));
  IdVector<BufferId, std::string> pointers;
  for (const BufferId id : module.buffers.ids())
    pointers.add(pointer_to(module.buffers[id], id, tables, temporaries));

  Writer out;
  open_run(emission, out);
  out.line("const int workers = job.workers({{{}}});", fmt::join(list_costs(module), ", "));
  if (!temporaries.empty())
    out.line("const auto temporaries = job.temporaries({{{}}});", fmt::join(temporaries, ", "));
  out.open("void* buffers[{}] =", std::max<std::size_t>(module.buffers.size(), 1));
  std::string unused;
  for (const BufferId id : module.buffers.ids()) {
    if (pointers[id] == "nullptr") {
      unused += unused.empty() ? "{}," : " {},";
      continue;
    }
    if (!unused.empty()) out.line("{}", std::exchange(unused, {}));
    out.line("{},  // {}", pointers[id], kernels.names[id]);
  }
  out.close(";");
  out.line(
      "{}(buffers, job.sizes, count, {}, workers, workers, cost_per_worker / 2, 0, {}, nullptr, "
      "nullptr);",
      cpu_entry_name, module.guarded ? "job.failures()" : "nullptr",
      module.scratch_bytes > 0 ? "temporaries[0]" : "nullptr");
  out.close();
  return std::move(out).take();
}

}  // namespace

std::string print_cpu_source(const Emission& emission, const Interface& interface) {
  Needs needs;
  bool allows_vectoriser = true;
  TableSet tables;
  std::vector<KernelSet> variants = list_variants(emission);
  for (KernelSet& variant : variants) {
    std::vector<std::string> texts;
    for (const int vector_bytes : {64, 32, 16}) {
      const Kernels kernels = print_kernels(*variant.program, cpu_with(vector_bytes),
                                            emission.settings, variant.shape, needs);
      allows_vectoriser = allows_vectoriser && kernels.module.allows_vectoriser;
      texts.push_back(kernels.module.source + print_cpu_run(emission, kernels, tables));
    }
    variant.text =
        merge_texts(texts, std::array<std::string, 2>{"VECTOR_BYTES >= 64", "VECTOR_BYTES >= 32"});
  }
  share_texts(variants);

  const bool is_exact = emission.settings.math == Math::exact;
  Writer out;
  out.verbatim(fmt::format(cpu_heading, title_of(emission),
                           is_exact ? "-ffp-contract=off" : "-ffp-contract=fast"));
  if (is_exact) out.verbatim(unfused);
  if (!allows_vectoriser) out.verbatim(no_vectoriser);
  out.verbatim(machines);
  print_opening(emission, cpu_includes, out);
  print_call(emission, interface, out);
  out.line("\nconstexpr u64 cached_bytes = {};", cached_bytes);
  out.line("constexpr double cost_per_worker = {};", cost_per_worker);
  out.verbatim(cpu_job);
  print_definitions(cpu_with(16), needs, out);
  tables.print(out);
  print_variants(emission, variants, out);
  if (!emission.program.itinerary)
    out.verbatim(emission.program.pooled.empty() ? direct_call : pooled_call);
  print_entries(emission, interface, out);
  return std::move(out).take();
}

}  // namespace codegraph::detail
