// mpirun -n RANKS bench_mpi [FILE.json]: a batch over the ranks, one core each, beside one rank
// alone.
#include <fmt/format.h>

#include <codegraph/codegraph.hpp>
#include <codegraph/mpi.hpp>

#include "baselines/baselines.hpp"
#include "results.hpp"
#include "workloads/instances.hpp"

namespace {

namespace cg = codegraph;

void measure(const cg::mpi::Communicator& world, const std::string& json) {
  constexpr std::size_t count = std::size_t{1} << 20U;
  const auto body = [](auto from, auto to) {
    std::ranges::copy(from, to.begin());
    workloads::lorenz(to.data(), cg::Real<double>(bench::lorenz_dt), bench::lorenz_steps);
  };
  const std::array example{1.0, 1.0, 1.0};
  const cg::Function f = cg::compile(
      cg::trace(body, cg::in("from", example), cg::out("to", example)), {.backend = "serial"});

  std::vector<double> all(world.rank() == 0 ? 3 * count : 0);
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = 1 + 1e-7 * static_cast<double>(at);
  std::vector<double> alone(all.size());
  const std::vector<double> own = world.scatter(all, 3);
  std::vector<double> shared(own.size());
  const std::vector<double> times =
      bench::race({[&] { world.batch(f, all.size() / 3, all, alone); },
                   [&] { world.batch(f, own.size() / 3, own, shared); }},
                  5);
  const std::vector<double> gathered = world.gather(shared);
  if (world.rank() != 0) return;

  std::size_t differing = 0;
  for (std::size_t at = 0; at < all.size(); ++at) differing += gathered[at] != alone[at] ? 1 : 0;
  bench::Results results;
  results.begin(fmt::format("lorenz, {} trajectories on {} ranks, exact", count, world.size()));
  results.add_time("one rank", times[0]);
  results.add_time("all", times[1]);
  results.add("parallel efficiency", times[0] / times[1] / world.size(), "", {.at_least = 0.85});
  results.add("values that differ from one rank's", static_cast<double>(differing), "",
              {.at_most = 0});
  if (!json.empty()) results.write_json(json);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    measure(cg::mpi::Communicator(), argc > 1 ? argv[1] : "");
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_mpi: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
