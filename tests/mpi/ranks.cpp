// Batches and skeletons over a communicator. It runs under mpirun, with any number of ranks.
#define DOCTEST_CONFIG_IMPLEMENT
#include <codegraph/mpi.hpp>

#include "scale/common.hpp"

namespace {

struct World {
  /// Uneven, and of three ranks the middle one has nothing.
  cg::Instances own_part(std::size_t count) const {
    const std::size_t cut = world.size() == 1 ? count : count / 3 + 1;
    if (world.rank() == 0) return {0, cut};
    return {cut, is_last() ? count - cut : 0};
  }

  std::vector<double> own_of(const std::vector<double>& all) const {
    const auto [first, count] = own_part(all.size());
    return {all.data() + first, all.data() + first + count};
  }

  bool is_last() const { return world.rank() + 1 == world.size(); }

  cg::mpi::Communicator world;
  const cg::Options options{.backend = world.backend("openmp")};
  const std::vector<double> x = test::random_values(10'007, 0.1, 1);
};

constexpr auto numbered = [](auto x, auto y) {
  if (x[0] > 0) y[0] = x[0] / 3 + cg::instance_index();
};

cg::Function compile_numbered(const cg::Options& options) {
  return cg::compile(
      cg::trace(numbered, cg::in("x", std::array{1.0}), cg::out("y", std::array{1.0})), options);
}

}  // namespace

TEST_CASE_FIXTURE(World, "a batch over the ranks has one rank's bits") {
  const cg::Function f = compile_numbered(options);
  std::vector<double> expected(x.size());
  f.batch(x.size(), x, expected);
  for (const std::vector<double>& own : {own_of(x), world.scatter(x)}) {
    std::vector<double> y(own.size());
    world.batch(f, own.size(), own, y);
    test::check_same(world.gather(y), world.rank() == 0 ? expected : std::vector<double>());
  }
  CHECK(world.scatter(test::counting(2), 2).size() == (world.rank() == 0 ? 2 : 0));
}

TEST_CASE_FIXTURE(World, "totals and scans over the ranks have one rank's bits") {
  const cg::MapReduce dot([](auto a, auto at) { return a * at; }, std::plus{}, options);
  const std::vector<double> own = own_of(x);
  CHECK(world.reduce(dot, own, cg::element_index) == dot(x, cg::element_index));
  CHECK(world.reduce(dot, std::span(own).first(0), cg::element_index, cg::initial(4.0)) == 4);
  test::check_error([&] { world.reduce(dot, std::span(own).first(0), cg::element_index); },
                    {"nothing to reduce"});

  const cg::Scan prefix(std::plus{}, options);
  std::vector<double> all(x.size());
  std::vector<double> some(own.size());
  prefix(all, x);
  world.across([&] { prefix(some, own); });
  test::check_same(some, own_of(all));
}

TEST_CASE_FIXTURE(World, "every skeleton of a step is shared, and knows its place from the first") {
  const std::vector<double> own = own_of(x);
  const cg::Map pick([](auto at, auto first, auto table) { return table[at - first]; }, options);
  const cg::Reduce sum(std::plus{}, options);
  const cg::MapReduce picked_sum([](auto at, auto first, auto table) { return table[at - first]; },
                                 std::plus{}, options);
  const auto first = static_cast<int>(own_part(x.size()).first);
  std::vector<double> picked(own.size());
  const double total = world.across([&] {
    pick(picked, cg::element_index, first, cg::whole(own));
    return sum(picked);
  });
  CHECK(total == sum(x));
  CHECK(world.reduce(picked_sum, cg::indices(own.size()), first, cg::whole(own)) == total);
}

TEST_CASE_FIXTURE(World, "ranks that disagree are all told so") {
  test::check_error([&] { world.gather(x, 7); }, {"the root is 7"});
  if (world.size() == 1) return;
  const cg::Reduce sum(std::plus{}, options);
  test::check_error([&] { world.reduce(sum, x, 1.0 * world.rank()); }, {"initial values"});
  test::check_error([&] { world.scatter(test::counting(6), is_last() ? 2 : 3); },
                    {"size of instance"});
}

TEST_CASE_FIXTURE(World, "a rank may fail in a step before a call that all were to make") {
  const auto step = [&] {
    world.together([&] {
      if (is_last()) throw cg::Error("too early");
      world.gather(x);
    });
  };
  is_last() ? test::check_error(step, {"too early"})
            : test::check_error<cg::PeerError>(step, {"too early"});
  CHECK(world.scatter(test::counting(6)).size() == world.share_of(6).count);
}

TEST_CASE_FIXTURE(World, "an error on one rank reaches all, and they go on afterwards") {
  const cg::Function f = compile_numbered(options);
  std::vector<double> own = own_of(x);
  std::vector<double> y(own.size() + (is_last() ? 1 : 0));
  const auto batch = [&] { world.batch(f, own.size(), own, y); };
  const cg::MapReduce dot(std::multiplies{}, std::plus{}, options);
  const auto total = [&] { world.reduce(dot, own, y); };
  if (is_last()) {
    test::check_error(batch, {"argument 'y' has"});
    test::check_error(total, {"the sizes differ"});
  } else {
    const std::string culprit = "rank " + std::to_string(world.size() - 1) + " failed";
    test::check_error<cg::PeerError>(batch, {culprit, "argument 'y' has"});
    test::check_error<cg::PeerError>(total, {culprit, "the sizes differ"});
  }

  y.resize(own.size());
  if (world.rank() == 0) own.front() = -1;
  if (is_last()) own.back() = -1;
  CHECK(test::failed_instances(batch) == std::vector<std::size_t>{0, x.size() - 1});
  if (world.size() == 1) return;
  test::check_error<cg::PeerError>([&] { is_last() ? total() : batch(); },
                                   {"do not make the same calls"});
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = doctest::Context(argc, argv).run();
  MPI_Finalize();
  return status;
}
