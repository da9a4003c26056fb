// DOT and GraphML.
#include <fmt/format.h>

#include "files/folder.hpp"
#include "files/stored/body.hpp"
#include "support/simulations.hpp"

namespace {

struct Exchange : test::Folder {
  cg::Graph import(const std::string& text) const { return cg::load(write("g.dot", text)); }

  /// The one output of a graph of `a` and `b`, when those are 7 and 2.
  double result_of(const std::string& statements) const {
    std::array<double, 1> y{};
    cg::compile(import("digraph { a; b; " + statements + " }"), {.backend = "interpreter"})(
        std::array{7.0}, std::array{2.0}, y);
    return y[0];
  }

  void check_refused(const std::string& text, const std::string& place,
                     const std::string& cause) const {
    test::check_error([&] { import(text); },
                      {"cannot load '" + at("g.dot").string(), place, cause});
  }
};

}  // namespace

TEST_CASE_FIXTURE(Exchange, "an operation is a node's op, or its edges' label or method") {
  CHECK(result_of("y [op=mul]; a -> y; b -> y") == 14);
  CHECK(result_of(R"(a -> y [label="*"]; b -> y [label=mul])") == 14);
  CHECK(result_of("{a b} -> y [method=add]") == 9);
  CHECK(result_of(R"(edge [label="-"]; a -> y [arg=1]; b -> y [arg=0])") == -5);
  CHECK(result_of(R"(k [const=2.5]; y [op="/"]; a -> y [arg=0]; k -> y [arg=1])") == 7 / 2.5);
  CHECK(result_of("y [op=mul]; a -> y; a -> y") == 49);
  CHECK(result_of(R"(b -> s -> y [label="-"])") == 2);
  CHECK(result_of("s [op=add, output=true]; y [op=neg]; {a b} -> s -> y") == 9);
}

TEST_CASE_FIXTURE(Exchange,
                  "arguments are inputs by name and then outputs by name, of the types said") {
  const cg::Graph graph = import(R"(/* Any comment. */ strict digraph "a name" {
    "z[2]" [type=float32]; k [type=int32, role=param]
    node [op=add]
    "z[2]" -> b:n; k -> b  // Ports mean nothing.
    subgraph cluster { "a[1]" }
    { "z[2]" b } -> "a[1]"
    b [output=true]; "a[1]" [output=true]
  })");
  CHECK(test::signature_of(graph) ==
        "k scalar int32[1], z in float32[3], a out float32[2], b out float32[1]");
}

TEST_CASE_FIXTURE(Exchange, "arithmetic is on whole numbers only where a file asks for them") {
  const std::string halve = "y [op=div]; n -> y [arg=0]; k -> y [arg=1]; ";
  const std::string whole = "n [op=copy, type=int32]; a -> n; ";
  CHECK(result_of(halve + "n [op=gt]; a -> n [arg=0]; b -> n [arg=1]; k [const=2]") == 0.5);
  CHECK(result_of(halve + whole + "k [const=2.0]") == 3.5);
  CHECK(result_of(halve + whole + "k [const=2]; y [type=float64]") == 3.5);
  CHECK(result_of(halve + whole + "k [const=2]; z [op=copy, type=float64]; y -> z") == 3);
  CHECK(result_of("n [op=copy, type=float32]; a -> n; k [const=1e-50]; {n k} -> y [label=mul]") ==
        7 * 1e-50);
}

TEST_CASE_FIXTURE(Exchange, "an output's element is written though another is made from it") {
  const cg::Graph graph =
      import(R"(digraph { edge [label=exp]; x -> "t[0]" -> "y[0]" -> "y[1]" })");
  const auto body = [](auto x, auto y) {
    y[0] = exp(exp(x[0]));
    y[1] = exp(y[0]);
  };
  test::check_equivalent(
      graph, cg::trace(body, cg::in("x", std::array{1.0}), cg::out("y", std::array{0.0, 0.0})));
}

TEST_CASE_FIXTURE(Exchange, "parallel edges are two operands, even with one id") {
  const cg::Graph graph = cg::load(write("square.graphml", R"(
    <graphml><key id="m" for="edge" attr.name="method"/><graph edgedefault="directed">
      <node id="x"/><node id="y"/>
      <edge id="0" source="x" target="y"><data key="m">*</data></edge>
      <edge id="0" source="x" target="y"><data key="m">*</data></edge>
    </graph></graphml>)"));
  const std::array one{1.0};
  test::check_equivalent(graph, cg::trace([](auto x, auto y) { y[0] = x[0] * x[0]; },
                                          cg::in("x", one), cg::out("y", one)));
}

TEST_CASE_FIXTURE(Exchange, "GraphML has its attributes by their keys' names, with defaults") {
  const cg::Graph graph = cg::load(write("G.GraphML", R"(<?xml version="1.0"?>
    <graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="d0" for="edge" attr.name="method" attr.type="string"><default>-</default></key>
      <key id="d1" for="edge" attr.name="arg" attr.type="long"/>
      <key id="d2" for="node" attr.name="const" attr.type="double"/>
      <graph edgedefault="directed">
        <edge source="x[0]" target="a &amp; b"><data key="d1">1</data></edge>
        <edge source="k" target="a &amp; b"><data key="d1">0</data></edge>
        <node id="x[0]"/><node id="a &amp; b"/><node id="k"><data key="d2">0.5</data></node>
      </graph>
    </graphml>)"));
  const std::array one{1.0};
  test::check_equivalent(graph, cg::trace([](auto x, auto y) { y[0] = 0.5 - x[0]; },
                                          cg::in("x", one), cg::out("a & b", one)));
}

TEST_CASE_FIXTURE(Exchange,
                  "an error in a graph names the file, the line, the node and the cause") {
  check_refused("digraph {\n y [op=frob]\n x -> y }", "line 2: node 'y'",
                "unknown operation 'frob'");
  check_refused("digraph { node [op=neg]\n a -> b -> c -> a }", "line 2",
                "cycle: 'a' -> 'b' -> 'c' -> 'a'");
  check_refused("digraph { y [op=div]; x -> y }", "node 'y'", "a missing operand: div takes 2");
  check_refused("digraph { y [op=sqrt]; {a b} -> y }", "node 'y'", "too many operands");
  check_refused("digraph { y [op=sub]; {a b} -> y }", "node 'y'", "needs arg=0, arg=1");
  check_refused("digraph { y [op=sub]\n\n {a b} -> y [arg=0] }", "line 3", "once each");
  check_refused("digraph { a -> y [label=add]; b -> y [label=mul] }", "node 'y'", "disagree");
  check_refused("digraph { t [role=in]; a -> t -> y [label=neg] }", "node 't'", "but is computed");
  check_refused("digraph { a -> y }", "node 'y'", "has no operation");
  check_refused("digraph { k [const=two] }", "node 'k'", "'two'");
  check_refused("digraph { k [type=quad] }", "node 'k'", "'quad'");
  check_refused(R"(digraph { "x[-1]" })", "node 'x[-1]'", "index outside");
  check_refused("graph { a -- b }", "line 1", "directed");
  check_refused("digraph {\n a -> }", "line 2", "'}'");
  check_refused("<graphml>\n<graph></graphml>", "line 2", "mismatched tag");
  test::check_error([&] { cg::load(write("notes", "1,2")); },
                    {"not a .cgraph, DOT or GraphML file"});
}

TEST_CASE_FIXTURE(Exchange,
                  "a graph comes back from DOT and GraphML with its results and its kernels") {
  std::vector<cg::Graph> graphs{test::trace_stored_body(1),
                                test::trace_stored_body(test::StoredBatch::seen)};
  for (const test::Simulation& simulation : test::all_simulations(8, 3))
    graphs.push_back(simulation.trace());
  for (const cg::Graph& graph : graphs) {
    for (const char* name : {"g.dot", "g.graphml"}) {
      cg::save(graph, at(name));
      const cg::Graph loaded = cg::load(at(name));
      test::check_equivalent(loaded, graph);
      const cg::Structure found = cg::inspect(cg::lower(loaded));
      const cg::Structure expected = cg::inspect(cg::lower(graph));
      CHECK(found.threads == expected.threads);
      CHECK(found.guards == expected.guards);
    }
  }
}

TEST_CASE_FIXTURE(Exchange, "a long chain written backwards loads, and is rolled into a loop") {
  constexpr int length = 100'000;
  std::string text = "digraph { edge [label=add]\n";
  for (int at = length; at > 0; --at)
    text += fmt::format("{{ s{} \"x[{}]\" }} -> s{}\n", at - 1, at - 1, at);
  const cg::Structure found = cg::inspect(cg::lower(import(text + '}')));
  CHECK(found.operations == length);
  CHECK(found.stages.at(0).groups.at(0).loops.at(0) >= length - 1);
}
