// The subcommands that run no kernel.
#include <expat.h>

#include <set>

#include <nlohmann/json.hpp>

#include "command/shell.hpp"
#include "files/stored/body.hpp"
#include "workloads/dense.hpp"

using test::contains;
using test::Shell;

namespace {

/// The colours of a picture's boxes of one class. It must be well-formed XML.
std::multiset<std::string> colours_in(const std::string& svg, const std::string& kind) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  CHECK(XML_Parse(parser.get(), svg.data(), static_cast<int>(svg.size()), 1) == XML_STATUS_OK);
  std::multiset<std::string> colours;
  for (std::size_t at = 0;
       (at = svg.find("<rect class=\"" + kind + '"', at + 1)) != std::string::npos;)
    colours.insert(svg.substr(svg.find("fill=", at) + 6, 7));
  return colours;
}

}  // namespace

TEST_CASE_FIXTURE(Shell, "help has examples, and the man page has every option") {
  CHECK(output_of("--version").starts_with("codegraph 0."));
  const std::string page = output_of("--man");
  for (const std::string name : {"inspect", "draw", "convert", "run", "verify", "bench", "tune",
                                 "calibrate", "advise", "emit", "devices", "cache"}) {
    CHECK(contains(output_of(name + " --help"), "Examples:\n  codegraph " + name));
    CHECK(contains(page, ".SS \\&" + name));
  }
  CHECK(contains(page, "\\-\\-param NAME=VALUE"));
}

TEST_CASE_FIXTURE(Shell, "inspect gives the threads, the groups and the layouts") {
  const std::vector<double> matrix(144);
  cg::save(
      cg::trace([](auto a, auto b, auto c) { workloads::matmul(a.data(), b.data(), c.data(), 12); },
                cg::in("a", matrix), cg::in("b\033\xFF\"", matrix), cg::out("c", matrix)),
      at("product.cgraph"));
  const std::string text = output_of("inspect product.cgraph");
  CHECK(contains(text, "144 threads (12 x 12) of 24 operations, a loop of 12"));
  CHECK_FALSE(contains(text, "\033"));

  const auto found = nlohmann::json::parse(output_of("inspect product.cgraph --json"));
  CHECK(found["arguments"][2] ==
        nlohmann::json{{"name", "c"}, {"role", "out"}, {"type", "float64"}, {"size", 144}});
  CHECK(found["threads"] == 144);
  CHECK(found["stages"].size() == 1);
  CHECK(found["groups"][0]["layouts"][0]["layout"] == "reused");
  CHECK(found["groups"][0]["layouts"][2]["layout"] == "contiguous");
  CHECK(found["guards"].empty());
}

TEST_CASE_FIXTURE(Shell, "inspect gives guards' lines, and a family's sizes") {
  cg::save(test::trace_stored_body(1), at("guarded.cgraph"));
  CHECK(contains(output_of("inspect guarded.cgraph"), "body.hpp:20"));
  cg::save(test::generalize_stored_sweeps(), at("f.cgraph"));
  CHECK(contains(run("inspect f.cgraph").errors, "taking the family at --size n="));
  const auto found =
      nlohmann::json::parse(output_of("inspect f.cgraph --size n=5000 --size sweeps=50 --json"));
  CHECK(found["sizes"]["sweeps"] == 50);
  CHECK(found["threads"] == 4999);
}

TEST_CASE_FIXTURE(Shell, "draw colours threads by kernel, and gives a large graph's stages") {
  write("small.dot",
        R"(digraph { "x[0]" -> "</text>&[0]" [label=neg]; "x[1]" -> "</text>&[1]" [label=neg]
                                  "x[0]" -> root [label=sqrt] })");
  output_of("draw small.dot -o small.svg");
  const std::multiset<std::string> threads = colours_in(read("small.svg"), "thread");
  CHECK(threads.size() == 3);
  CHECK(std::set(threads.begin(), threads.end()).size() == 2);

  cg::save(test::trace_stored_sweeps(2000, 30), at("large.cgraph"));
  output_of("draw large.cgraph -o large.svg");
  CHECK(colours_in(read("large.svg"), "group").size() > 2);
  CHECK(colours_in(read("large.svg"), "repeat").size() == 1);
  CHECK(read("large.svg").size() < 10'000);
}

TEST_CASE_FIXTURE(Shell, "convert goes among the formats, and leaves a file alone if it cannot") {
  output_of("convert g.dot g.CGRAPH");
  output_of("convert g.CGRAPH g.graphml");
  output_of("convert g.graphml again.gv");
  test::check_equivalent(cg::load(at("again.gv")), cg::load(at("g.dot")));
  const std::string before = read("again.gv");
  write("bad.dot", "digraph {\n x -> y [label=frob] }");
  check_fails("convert bad.dot again.gv", 1,
              "cannot load 'bad.dot': line 2: node 'y' has the unknown operation 'frob'");
  CHECK(read("again.gv") == before);
}

TEST_CASE_FIXTURE(Shell, "emit writes what cg::emit gives, and --check only compares") {
  const std::string emit = "emit g.dot --target opencl --name step -o deep/kernels";
  check_fails(emit + " --check", 1, "missing or out of date");
  CHECK_FALSE(std::filesystem::exists(at("deep")));
  output_of(emit);
  for (const auto& [name, text] :
       cg::emit(cg::load(at("g.dot")), {.target = "opencl", .name = "step"}).files)
    CHECK(read("deep/kernels/" + name) == text);
  CHECK(contains(read("deep/kernels/step.h"),
                 "int step(size_t count, double param_k, const double* in_x, double* out_c);"));
  output_of(emit + " --check");
  check_fails(emit + " --check --math fast", 1, "step.cl and step.cpp and step.h are");
  write("deep/kernels/step.cl", "edited");
  check_fails(emit + " --check", 1, "step.cl is missing or out of date");
  CHECK(read("deep/kernels/step.cl") == "edited");
  check_fails("emit g.dot --target cuda --name 'a b' -o k", 2, "'a b' cannot be the name");
}

TEST_CASE_FIXTURE(Shell, "devices says why a back end is absent") {
  const test::Variable compiler("CODEGRAPH_CXX", "no-such-compiler");
  CHECK(contains(output_of("devices"), "interpreter  available"));
  const auto serial = nlohmann::json::parse(output_of("devices --json"))[1];
  CHECK(serial["available"] == false);
  CHECK(contains(serial["reason"], "no-such-compiler"));
}
