// run, verify, bench and the cache.
#include "command/shell.hpp"
#include "files/stored/body.hpp"
#include "runtime/compilers.hpp"

using test::contains;
using test::Shell;

namespace {

cg::Graph graph_guarded_by(double least) {
  const std::array x{least + 1};
  return cg::trace([least](auto in, auto out) { out[0] = in[0] > least ? 2 * in[0] : in[0]; },
                   cg::in("x", x), cg::out("y", x));
}

}  // namespace

TEST_CASE_FIXTURE(Shell, "run takes files and values, and writes files or prints") {
  const Outcome quiet = run("run g.dot --in x=x.csv --param k=2 --out c=c.npy --out c=c.csv");
  CHECK(quiet.status == 0);
  CHECK(quiet.out + quiet.errors == "");
  CHECK(read("c.csv") == "0\n5.5\n");
  CHECK(cg::load_array(at("c.npy"), {.size = 1}).as<double>()[1] == 5.5);
  CHECK(output_of("run --in x=- --param k=-1 g.dot <x.csv") == "c\n-3\n-3.5\n");
  write("k.csv", "4\n");
  CHECK(output_of(
            "run g.dot --param x=1,1 --param k=k.csv --count 2 --out c=- --backend interpreter") ==
        "3\n3\n");
  CHECK(contains(
      run("run g.dot --in x=x.csv --in k=k.csv --math fast --backend serial --report").errors,
      "back end: serial"));
}

TEST_CASE_FIXTURE(Shell, "run takes a family at its sizes") {
  cg::save(test::generalize_stored_sweeps(), at("f.cgraph"));
  std::vector<double> u = test::random_values(101, 1, 2);
  cg::DynamicArray array(cg::Type::float64, 1, u.size());
  std::ranges::copy(u, array.as<double>().begin());
  cg::save_arrays(std::array{cg::ArrayFile{at("u.npy"), array}});
  test::stored_sweeps(u.data(), 101, 13);
  output_of("run f.cgraph --size sweeps=13 --size n=101 --in u=u.npy --out u=u.npy");
  CHECK(std::ranges::equal(cg::load_array(at("u.npy"), {.size = 101}).as<double>(), u));

  check_fails("run f.cgraph --size n=101 --in u=u.npy", 2, "the size 'sweeps' is missing");
  check_fails("run f.cgraph --size m=101", 2, "there is no size for 'm=101'");
  check_fails("run f.cgraph --size n=x", 2, "'x' is not a whole number");
  check_fails("run f.cgraph --size n=1 --size sweeps=9", 1, "at least");
  output_of("convert f.cgraph p.cgraph --size n=101 --size sweeps=13");
  CHECK(cg::load<cg::Program>(at("p.cgraph")).arguments()[0].size == 101);
}

TEST_CASE_FIXTURE(Shell, "a wrong call exits with 2, and a failure with 1") {
  check_fails("", 2, "Usage");
  check_fails("frobnicate", 2, "frobnicate");
  check_fails("run", 2, "FILE is required");
  check_fails("run g.dot --in x=x.csv", 2, "the input 'k' is missing: give it with --param");
  check_fails("run g.dot --in z=x.csv", 2, "there is no argument 'z'. The arguments are k, x, c");
  check_fails("run g.dot --in x.csv", 2, "--in takes NAME=VALUE");
  check_fails("run g.dot --in x=x.csv --in x=x.csv", 2, "'x' is given twice");
  check_fails("run g.dot --in c=x.csv", 2, "'c' is an output");
  check_fails("run g.dot --out x=x.csv", 2, "'x' is not an output");
  check_fails("run g.dot --param k=two", 2, "'two' is no float64");
  check_fails("run g.dot --size n=2", 2, "holds none");
  check_fails("run g.dot --backend gpu", 2, "there is no back end 'gpu'");
  check_fails("run g.dot --math quick", 2, "quick");
  check_fails("run g.dot --count -1", 2, "'-1' is not a whole number");
  check_fails("convert g.dot g.png", 2, "must end in .cgraph");

  const std::string call = "run g.dot --param k=2 ";
  check_fails("run none.cgraph", 1, "cannot load 'none.cgraph': No such file");
  check_fails(call + "--in x=none.csv", 1, "cannot read 'none.csv': No such file");
  check_fails(call + "--in x=x.csv --count 3", 1,
              "'x.csv' has 2 instances of 'x', but --count has 3");
  check_fails(call + "--in x=x.csv --out c=no/c.csv", 1, "cannot write 'no/c.csv'");
  check_fails(call + "--in x=x.csv --backend cuda:99", 1, "is not available");
  check_fails(call + "--in x=x.csv >/dev/full", 1, "cannot write to the standard output");
}

TEST_CASE_FIXTURE(Shell, "a guard that fails is named, and nothing is written") {
  cg::save(graph_guarded_by(0), at("guarded.cgraph"));
  write("x.csv", "1\n-1\n");
  write("y.csv", "old");
  check_fails("run guarded.cgraph --in x=x.csv --out y=y.csv", 1,
              "instance 1: the branch or conversion at");
  CHECK(read("y.csv") == "old");
}

TEST_CASE_FIXTURE(Shell, "verify compares every back end, and counts only instances that pass") {
  cg::save(test::trace_stored_body(test::StoredBatch::seen), at("paths.cgraph"));
  const std::string table = output_of("verify paths.cgraph");
  CHECK(contains(table, "pass the guards; no tolerance"));
  for (const cg::BackendStatus& backend : cg::backends()) {
    const std::string row = table.substr(table.find('\n' + backend.name) + 1);
    CHECK(
        contains(row.substr(0, row.find('\n')), backend.available ? "every bit agrees" : "absent"));
  }
  cg::save(graph_guarded_by(1000), at("narrow.cgraph"));
  check_fails("verify narrow.cgraph", 1, "there is nothing to compare");
  CHECK(contains(output_of("verify narrow.cgraph --param x=1234 --backend interpreter"), "ok"));
}

TEST_CASE_FIXTURE(Shell, "verify finds a compiler that is wrong") {
  const test::FakeCompiler wrong(
      R"(for word; do case $word in *.cpp) sed -i 's/0[.]75/0.76/' "$word";; esac; done; exec c++ "$@")");
  write("scale.dot", "digraph { k [const=0.75]; {x k} -> y [label=mul] }");
  const Outcome outcome = run("verify scale.dot --backend interpreter --backend serial");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "FAILED  1001 of 1001 elements differ"));
  CHECK(contains(outcome.errors, "'scale.dot' failed on serial"));
  CHECK(contains(output_of("verify scale.dot --backend serial --tolerance 0.1"), "within 0.013"));
}

TEST_CASE_FIXTURE(Shell,
                  "bench has a row for each back end, and the cache keeps what it compiled") {
  const test::Variable cache("XDG_CACHE_HOME", path());
  const std::string table =
      output_of("bench g.dot --count 100 --backend interpreter --backend serial");
  CHECK(contains(table, "100 instances of 2 operations"));
  CHECK(contains(table, "\ninterpreter "));
  CHECK(contains(table, "\nserial "));
  CHECK(contains(output_of("cache info"), "entries    2\n"));
  write("codegraph/mine.txt", "kept");
  CHECK(contains(output_of("cache clear"), "removed 2 compiled modules"));
  CHECK(contains(output_of("cache info"), "entries    0\n"));
  CHECK(read("codegraph/mine.txt") == "kept");
}
