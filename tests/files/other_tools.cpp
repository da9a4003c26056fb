// Files that have been through the tools that users have.
#include <numeric>

#include "files/folder.hpp"
#include "files/stored/body.hpp"
#include "system/subprocess.hpp"

namespace {

struct OtherTools : test::Folder {
  /// Runs it in the folder, with the first Python that has the module.
  void run_python(const std::string& module, const std::string& script) const {
    for (const char* name : {"python3", "/usr/bin/python3"}) {
      const std::optional<std::string> python = cg::detail::find_program(name);
      if (!python || !cg::detail::run_program({*python, "-c", "import " + module}).succeeded)
        continue;
      const std::string opening = "import os, sys, " + module + "\nos.chdir(sys.argv[1])\n";
      const cg::detail::Finished result =
          cg::detail::run_program({*python, "-c", opening + script, path()});
      REQUIRE_MESSAGE(result.succeeded, result.output);
      return;
    }
    test::skip_run("no Python has " + module);
  }

  const cg::Graph graph = test::trace_stored_body(test::StoredBatch::seen);
};

}  // namespace

TEST_CASE_FIXTURE(OtherTools,
                  "a graph that Graphviz has laid out loads" * doctest::test_suite("graphviz")) {
  const std::string dot = cg::detail::find_program("dot").value_or("");
  if (dot.empty()) test::skip_run("there is no dot");
  cg::save(graph, at("g.dot"));
  for (const char* format : {"-Tcanon", "-Tdot", "-Txdot"}) {
    REQUIRE(cg::detail::run_program({dot, format, "-o", at("laid.gv"), at("g.dot")}).succeeded);
    test::check_equivalent(cg::load(at("laid.gv")), graph);
  }
}

TEST_CASE_FIXTURE(OtherTools, "a graph that networkx has read, or made, loads" *
                                  doctest::test_suite("networkx")) {
  cg::save(graph, at("g.graphml"));
  run_python("networkx", R"(
networkx.write_graphml(networkx.read_graphml("g.graphml"), "again.graphml")
made = networkx.MultiDiGraph()
made.add_node("half", const=0.5)
made.add_node("y", op="-", output=True)
made.add_edges_from([("x", "square"), ("x", "square")], label="*")
made.add_edge("half", "y", arg=1)
made.add_edge("square", "y", arg=0)
networkx.write_graphml(made, "made.graphml")
)");
  test::check_equivalent(cg::load(at("again.graphml")), graph);
  const std::array one{1.0};
  test::check_equivalent(cg::load(at("made.graphml")),
                         cg::trace([](auto x, auto y) { y[0] = x[0] * x[0] - 0.5; },
                                   cg::in("x", one), cg::out("y", one)));
}

TEST_CASE_FIXTURE(OtherTools, "arrays pass to and from NumPy" * doctest::test_suite("numpy")) {
  const cg::Argument argument{"x", cg::Role::in, cg::Type::float64, 6};
  cg::DynamicArray array(cg::Type::float64, 2, 6);
  std::iota(array.as<double>().begin(), array.as<double>().end(), -4);
  cg::save_arrays(std::array<cg::ArrayFile, 2>{{{at("x.npy"), array}, {at("x.csv"), array}}});
  run_python("numpy", R"(
x = numpy.load("x.npy")
assert (x == numpy.arange(-4, 8).reshape(2, 6)).all() and (x == numpy.loadtxt("x.csv", delimiter=",")).all()
os.mkdir("all")
for kind in ["<f8", ">f8", "<f4", ">f2", "i1", ">i2", "<i4", "<i8"]:
    numpy.save("all/" + kind, x.astype(kind))
numpy.save("all/fortran", numpy.asfortranarray(x.reshape(2, 2, 3)))
for version in [2, 3]:
    with open(f"all/{version}.NPY", "wb") as file:
        numpy.lib.format.write_array(file, x, (version, 0))
numpy.savetxt("all/plain.txt", x, header="a title")
numpy.savetxt("all/named.csv", x, delimiter=",", header="a,b,c,d,e,f", comments="")
)");
  std::size_t files = 0;
  for (const std::filesystem::directory_entry& file :
       std::filesystem::directory_iterator(at("all"))) {
    CHECK_MESSAGE(std::ranges::equal(cg::load_array(file, argument).bytes(), array.bytes()),
                  file.path());
    ++files;
  }
  CHECK(files == 13);
}
