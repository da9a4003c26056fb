// Simulations that are traced at their full size.
#include "baselines/large.hpp"
#include "baselines/serial.hpp"
#include "contest/entrants.hpp"
#include "contest/referee.hpp"
#include "coupled_work.hpp"

namespace bench {
namespace {

/// The problem must outlive it.
Contest<float> contest_of(std::string workload, const Problem& problem, Rival serial) {
  return {.workload = std::move(workload),
          .title = problem.title,
          .a = problem.a,
          .b = problem.b,
          .start = problem.fresh_result(),
          .check = std::bind_front(&Problem::check, &problem),
          .compile = [program = cg::lower(problem.trace())](
                         const cg::Options& options) { return cg::compile(program, options); },
          .call = [](const cg::Function& f, const auto& a, const auto& b,
                     const auto& c) { f(a, b, c); },
          .serial = std::move(serial),
          .most_kernels = problem.most_kernels};
}

void normalize(Referee& referee) {
  constexpr int n = 4'000'000;
  const Problem problem = normalize_problem(n);
  Contest<float> contest = contest_of("normalize", problem, normalize_in_serial(n));
  contest.elements_moved = 3 * n;
  contest.entrants = [](const Arena& arena) -> Entrants {
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu())
        return {{Kind::by_hand, "hand-written CUDA", cuda_normalize(n)},
                {Kind::library, "cuBLAS", {normalize_by_cublas(n)}}};
    }
    return {{Kind::by_hand, "hand-written", normalize_by_hand(n)},
            {Kind::library, "OpenBLAS", normalize_by_openblas(n, arena.threads)}};
  };
  referee.hold(contest);
}

void multiply_sparse(Referee& referee) {
  const SparseRows rows = power_law_rows();
  const Problem problem = sparse_problem(rows);
  Contest<float> contest = contest_of("sparse_product", problem, sparse_in_serial(rows));
  contest.indices = {{"starts", rows.starts}, {"columns", rows.columns}};
  contest.entrants = [&](const Arena& arena) -> Entrants {
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu())
        return {{Kind::by_hand, "hand-written CUDA", cuda_sparse_by_hand(rows)},
                {Kind::library, "cuSPARSE", cuda_sparse(rows), 1.1}};
    }
    return {{Kind::by_hand, "hand-written", sparse_by_hand(rows)},
            {Kind::library, "Eigen", sparse_by_eigen(rows, arena.threads), 1}};
  };
  referee.hold(contest);
}

void pull_springs(Referee& referee, int reach, const std::string& kind, bool is_compared) {
  const Springs springs = random_springs(reach);
  const Problem problem = spring_problem(springs, kind);
  Contest<float> contest =
      contest_of(is_compared ? "spring_forces" : "", problem, springs_in_serial(springs));
  for (const auto& [from, to] : springs.ends) {
    contest.indices["from"].push_back(from);
    contest.indices["to"].push_back(to);
  }
  contest.entrants = [&](const Arena& arena) -> Entrants {
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu())
        return {{Kind::by_hand, "hand-written, with atomics", cuda_springs(springs), 1.2}};
    }
    return {{Kind::by_hand, "hand-written, by point", springs_by_hand(springs)},
            {Kind::by_hand, "the serial code", {contest.serial}}};
  };
  referee.hold(contest);
}

/// Turns so many planes into one array of records, or with the number of records turns that back.
Floats interleave(const Floats& values, std::size_t planes) {
  Floats records(values.size());
  for (std::size_t at = 0; at < records.size(); ++at)
    records[at] = values[at % planes * (values.size() / planes) + at / planes];
  return records;
}

void transform(Referee& referee) {
  constexpr int n = 65'536;
  const Problem problem = fft_problem(n);
  Contest<float> contest = contest_of("fft", problem, fft_in_serial(n));
  contest.entrants = [&](const Arena& arena) -> Entrants {
    const Floats numbers = interleave(problem.start, 2);
    const auto to_planes = [](const Floats& result) { return interleave(result, n); };
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu()) return {{Kind::library, "cuFFT", {cuda_fft(numbers)}, 0, to_planes}};
    }
    return {{Kind::by_hand, "serial, with its twiddles precomputed", fft_by_hand(n), 1},
            {Kind::library, "FFTW", fft_by_fftw(numbers, arena.threads), 0, to_planes}};
  };
  referee.hold(contest);
}

/// Its family is in the comparison, at a larger size.
void hold_aside(Referee& referee, const Problem& problem,
                const std::function<Entrants(const Arena&)>& entrants) {
  Contest<float> contest = contest_of("", problem, nullptr);
  contest.entrants = entrants;
  referee.hold(contest);
}

}  // namespace

void hold_connected(Referee& referee) {
  if (referee.wants("normalize")) normalize(referee);
  if (referee.wants("sparse_product")) multiply_sparse(referee);
  for (const auto& [reach, kind] : spring_meshes) {
    if (referee.wants("spring_forces"))
      pull_springs(referee, reach, kind, reach == spring_meshes[0].first);
  }
  if (referee.wants("fft")) transform(referee);
  if (referee.wants("heat, traced"))
    hold_aside(referee, heat_problem(256, 50),
               [](const Arena& arena) { return heat_entrants(arena, 256, 50); });
  if (referee.wants("gravity, traced"))
    hold_aside(referee, gravity_problem(1024),
               [](const Arena& arena) { return gravity_entrants(arena, 1024); });
  if (referee.wants("normal_product, traced"))
    hold_aside(referee, normal_product_problem(2048),
               [](const Arena& arena) { return normal_product_entrants(arena, 2048); });
}

}  // namespace bench
