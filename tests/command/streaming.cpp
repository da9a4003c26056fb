// run on files that it takes a few rows at a time, alone and under mpirun.
#include "command/shell.hpp"

using test::contains;

namespace {

/// With a graph of `y = x / 3 + instance`, which needs `x > 0`, and 1,000 rows of data.
struct StreamShell : test::Shell {
  StreamShell() {
    const auto body = [](auto x, auto y) {
      if (x[0] > 0) y[0] = x[0] / 3 + cg::instance_index();
    };
    cg::save(cg::trace(body, cg::in("x", std::array{1.0}), cg::out("y", std::array{1.0})),
             at("n.cgraph"));
    save("x.npy", test::random_values(1000, 1, 2));
    output_of(
        "run n.cgraph --backend interpreter --in x=x.npy --out y=whole.npy --out y=whole.csv");
  }

  void save(const std::string& name, const std::vector<double>& values) const {
    cg::DynamicArray array(cg::Type::float64, values.size(), 1);
    std::ranges::copy(values, array.as<double>().begin());
    cg::save_arrays(std::array{cg::ArrayFile{at(name), array}});
  }

  void check_as_whole(const std::string& launcher) const {
    const Outcome outcome =
        run(in_rounds + "--in x=x.npy --out y=y.npy --out y=y.csv --out y=-", launcher);
    CHECK_MESSAGE(outcome.status == 0, outcome.errors);
    CHECK(read("y.npy") == read("whole.npy"));
    CHECK(read("y.csv") == read("whole.csv"));
    CHECK(outcome.out == read("whole.csv"));
  }

  void check_late_failure(const std::string& launcher) const {
    std::vector<double> x(1000, 1);
    x[998] = -1;
    save("bad.npy", x);
    write("y.npy", "as it was");
    const auto files = [&] {
      return std::distance(std::filesystem::directory_iterator(path()), {});
    };
    const auto before = files();
    const Outcome outcome =
        run(in_rounds + "--in x=bad.npy --out y=y.npy --out y=new.csv --out y=-", launcher);
    CHECK(outcome.status == 1);
    CHECK_MESSAGE(contains(outcome.errors, "instance 998: the branch"), outcome.errors);
    CHECK(outcome.out.empty());
    CHECK(read("y.npy") == "as it was");
    CHECK(files() == before);
  }

  const std::string in_rounds = "run n.cgraph --backend interpreter --buffer 3k ";
};

std::string mpirun(int ranks) {
  if (!cg::detail::find_program("mpirun")) test::skip_run("there is no mpirun");
  return "mpirun --allow-run-as-root --oversubscribe --timeout 120 -n " + std::to_string(ranks);
}

}  // namespace

TEST_CASE_FIXTURE(StreamShell, "run in rounds writes what one round does, or else nothing") {
  check_as_whole("");
  check_late_failure("");
  CHECK(contains(run(in_rounds + "--in x=x.npy", "env TMPDIR=none").errors, "temporary file"));
  check_fails("run n.cgraph --in x=x.npy --buffer 3q", 2, "--buffer");
}

TEST_CASE_FIXTURE(StreamShell, "run takes a file that is larger than the memory it may have" *
                                   doctest::test_suite("capped")) {
  constexpr std::size_t rows = 12'000'000;
  save("large.npy", std::vector<double>(rows, 3));
  const Outcome outcome =
      run("run n.cgraph --backend interpreter --buffer 2M --in x=large.npy --out y=y.npy",
          "prlimit --data=80000000");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK(cg::ArrayReader(at("y.npy"), {.size = 1}).read(rows - 1, 1).as<double>()[0] == rows);
}

TEST_CASE_FIXTURE(StreamShell, "ranks share the files of a run" * doctest::test_suite("mpirun")) {
  for (const int ranks : {1, 2, 3}) check_as_whole(mpirun(ranks));
  save("two.npy", {3, 6});
  CHECK(run(in_rounds + "--in x=two.npy", mpirun(3)).out == "y\n1\n3\n");
  CHECK(run(in_rounds + "--in x=two.npy --alone", mpirun(2)).out.size() == 12);
}

TEST_CASE_FIXTURE(StreamShell, "an error on one rank ends them all, and leaves no file" *
                                   doctest::test_suite("mpirun")) {
  check_late_failure(mpirun(3));
  CHECK(
      contains(run(in_rounds + "--in x=/dev/null", mpirun(2)).errors, "only one rank could read"));
  const Outcome outcome =
      run(in_rounds + "--in x=x.npy : -n 1 \"$0\" " + in_rounds + "--in x=none.npy", mpirun(1));
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.errors, "cannot read 'none.npy'"));
  CHECK(contains(outcome.errors, "rank 1 failed"));
}
