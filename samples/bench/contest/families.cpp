// Plain loops that are traced small and run large.
#include "baselines/kernels.hpp"
#include "baselines/large.hpp"
#include "baselines/serial.hpp"
#include "contest/entrants.hpp"
#include "contest/referee.hpp"
#include "family_work.hpp"
#include "peak_memory.hpp"

namespace bench {
namespace {

/// The serial code does so many of its outermost loop's trips.
constexpr int serial_rows = 32;

/// Times the way to the first result, and gives a contest with all but its rivals. The work must
/// outlive it.
template <class T>
Contest<T> contest_of(Referee& referee, const std::string& workload, const LargeWork<T>& work) {
  const auto call = [](const cg::Function& f, const auto& a, const auto& b, const auto& c) {
    f(a, b, c, gemm_alpha, gemm_beta);
  };
  const std::string backend = referee.is_on_gpu() ? "cuda" : "openmp";
  referee.results.begin(work.title + ", from a cold cache");
  const PeakMemory memory;
  std::vector<cg::Family> made;
  const double to_fit = seconds([&] { made.push_back(work.generalize()); });
  const cg::Family& family = made.front();
  const double to_compile =
      seconds([&] { cg::compile(family.at(work.sizes), {backend, cg::Math::fast}); });
  referee.results.add_time("generalize", to_fit);
  referee.results.add_time("generalize and compile", to_fit + to_compile, {.at_most = 3});
  referee.results.add(memory.describe("memory"), 1e-6 * memory.bytes(), "MB", {.at_most = 1000});

  Contest<T> contest{
      .workload = workload,
      .title = work.title,
      .a = work.a,
      .b = work.b,
      .start = work.start,
      .check = std::bind_front(&LargeWork<T>::check, &work),
      .compile = [program = family.at(work.sizes)](
                     const cg::Options& options) { return cg::compile(program, options); },
      .call = call,
      .serial_share = static_cast<double>(serial_rows) / static_cast<double>(work.sizes[0])};
  contest.variants["with the sizes open"] = [family, &work](const cg::Options& options) {
    return cg::compile(family, options).at(work.sizes);
  };
  for (const std::int64_t size : work.sizes) contest.sizes.push_back(static_cast<int>(size));
  return contest;
}

/// `goal` is on a GPU. Only float32 has goals.
template <class T>
std::vector<Entrant<T>> product_entrants(const Arena& arena, const Product& product, double goal) {
  if constexpr (has_cuda_baselines) {
    if (arena.is_gpu()) {
      return {
          {Kind::by_hand, "hand-tiled", cuda_tiled_product<T>(product)},
          {Kind::library, "cuBLAS", {product_by_cublas<T>(product)}, sizeof(T) == 4 ? goal : 0}};
    }
  }
  return {{Kind::by_hand, "hand-blocked", product_by_hand<T>(product)},
          {Kind::library, "OpenBLAS", product_by_openblas<T>(product, arena.threads),
           sizeof(T) == 4 ? 1 / 0.75 : 0}};
}

template <class T>
void multiply(Referee& referee, int n) {
  if (!referee.wants("matmul, " + std::string(name_of(cg::type_of<T>)))) return;
  const LargeWork<T> work = matmul_work<T>(n);
  Contest<T> contest = contest_of(referee, "matmul", work);
  contest.serial = matmul_in_serial<T>(n, serial_rows);
  contest.entrants = [n](const Arena& arena) {
    return product_entrants<T>(arena, {n, n, n}, 1 / 0.85);
  };
  referee.hold(contest);
}

void beat_the_naive_kernel(Referee& referee) {
  if constexpr (has_cuda_baselines) {
    constexpr int n = 1024;
    const LargeWork<float> work = matmul_work<float>(n);
    Contest<float> contest = contest_of(referee, "", work);
    contest.entrants = [](const Arena& arena) {
      Entrants all = product_entrants<float>(arena, {n, n, n}, 0);
      const Rival naive = [](const float* a, const float* b, float* c) {
        cuda_naive_product(a, b, c, n);
      };
      all.push_back({Kind::aside, "the naive kernel", {naive}, 0.25});
      return all;
    };
    referee.hold(contest);
  }
}

void accumulate(Referee& referee) {
  const Product product{3001, 2047, 1500, gemm_alpha, gemm_beta};
  const LargeWork<float> work = gemm_work<float>(product.rows, product.columns, product.depth);
  Contest<float> contest = contest_of(referee, "gemm", work);
  contest.serial = gemm_in_serial(product, serial_rows);
  contest.entrants = [&](const Arena& arena) {
    return product_entrants<float>(arena, product, 1 / 0.7);
  };
  referee.hold(contest);
}

void measure_distances(Referee& referee) {
  const Product product{.rows = 8192, .columns = 8192, .depth = 256, .is_of_distances = true};
  const LargeWork<float> work = distance_work<float>(product.rows, product.depth);
  Contest<float> contest = contest_of(referee, "pairwise_distance", work);
  contest.serial = distances_in_serial(product.rows, product.depth, serial_rows);
  contest.entrants = [&](const Arena& arena) -> Entrants {
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu())
        return {{Kind::by_hand, "hand-tiled", cuda_tiled_product<float>(product)}};
    }
    return {{Kind::by_hand, "hand-blocked", product_by_hand<float>(product)}};
  };
  referee.hold(contest);
}

void multiply_twice(Referee& referee, int n) {
  const LargeWork<float> work = normal_product_work<float>(n);
  Contest<float> contest = contest_of(referee, "normal_product", work);
  contest.serial = normal_product_in_serial(n);
  contest.serial_share = 1;
  contest.elements_moved = 2.0 * n * n;
  contest.entrants = [n](const Arena& arena) { return normal_product_entrants(arena, n); };
  referee.hold(contest);
}

void sweep(Referee& referee, int n) {
  constexpr int sweeps = 100;
  const LargeWork<float> work = heat_work<float>(n, sweeps);
  Contest<float> contest = contest_of(referee, "heat", work);
  contest.serial = heat_in_serial(n, sweeps);
  contest.serial_share = 1;
  contest.elements_moved = 2.0 * n * n * sweeps;
  contest.entrants = [n](const Arena& arena) { return heat_entrants(arena, n, sweeps); };
  referee.hold(contest);
}

void attract(Referee& referee, int n) {
  const LargeWork<float> work = gravity_work<float>(n);
  Contest<float> contest = contest_of(referee, "gravity", work);
  contest.serial = gravity_in_serial(n / 8);
  contest.serial_share = 1.0 / 64;
  contest.entrants = [n](const Arena& arena) { return gravity_entrants(arena, n); };
  referee.hold(contest);
}

}  // namespace

void hold_families(Referee& referee) {
  const bool on_gpu = referee.is_on_gpu();
  multiply<float>(referee, on_gpu ? 4096 : 2048);
  multiply<double>(referee, on_gpu ? 4096 : 2048);
  if (on_gpu && referee.wants("matmul, naive")) beat_the_naive_kernel(referee);
  if (referee.wants("gemm")) accumulate(referee);
  if (referee.wants("pairwise_distance")) measure_distances(referee);
  if (referee.wants("normal_product")) multiply_twice(referee, on_gpu ? 16'384 : 8192);
  if (referee.wants("heat")) sweep(referee, on_gpu ? 8192 : 2048);
  if (referee.wants("gravity")) attract(referee, on_gpu ? 65'536 : 8192);
}

}  // namespace bench
