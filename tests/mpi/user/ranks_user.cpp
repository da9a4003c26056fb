// Squares five numbers over all the ranks. The first prints them.
#include <iostream>
#include <vector>

#include <codegraph/codegraph.hpp>
#include <codegraph/mpi.hpp>

namespace cg = codegraph;

int main() try {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  {
    const cg::mpi::Communicator world(MPI_COMM_WORLD);
    const cg::Function square = cg::jit(
        {.backend = "serial"}, [](auto x) { x[0] *= x[0]; }, cg::inout("x", std::vector{1.0}));
    std::vector<double> own = world.scatter(std::vector<double>{1, 2, 3, 4, 5}, 1);
    world.batch(square, own.size(), own);
    for (const double value : world.gather(own)) std::cout << value << ' ';
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
