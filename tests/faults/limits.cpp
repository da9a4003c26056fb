// Past each limit of docs/limits.md, the refusal is an `Error` that names it.
#include <fmt/format.h>

#include <codegraph/ir/checksum.hpp>
#include <codegraph/ir/graph_file.hpp>

#include "files/folder.hpp"
#include "support/resource_limit.hpp"

using Doubles = std::vector<double>;

namespace {

struct UnderACap : test::Folder {
  test::ResourceLimit cap{RLIMIT_AS, 4'000'000'000};
};

cg::Real<double> ladder(const cg::Real<double>& x, int rung) {
  if (rung == 0) return x;
  return cg::branch(x < rung, [&] { return ladder(x, rung - 1); }, [&] { return x * rung; });
}

cg::Graph nested_branches(int depth) {
  return cg::trace([=](auto x) { x[0] = ladder(x[0], depth); }, cg::inout("x", Doubles(1)));
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int at = 0; at < times; ++at) all += text;
  return all;
}

std::string number(std::uint64_t value) {
  return value < 0x80 ? std::string(1, static_cast<char>(value))
                      : static_cast<char>(value | 0x80U) + number(value >> 7U);
}

/// Some kilobytes that stand for `x = -x` so many times 32,768, as docs/formats.md lays them out.
std::string chain_of_negations(int repeats) {
  using namespace std::string_literals;
  const std::string arguments = "\1\1x\2\6\1\0"s;
  const std::string nodes = "\1\3neg\6\6" + number(3 + 32'768ULL * repeats) + "\1\1\1\4\1\4" +
                            repeated("\0\1"s + number(32'768), repeats);
  const std::string contents = "\5graph\0"s + arguments + std::string(10, 0) + nodes;
  const auto word = [](std::uint64_t value) {
    return std::string(reinterpret_cast<char*>(&value), 8);
  };
  const std::string file = "\211CGRAPH\n" + word(3) + word(32 + contents.size()) + contents;
  return file + word(cg::detail::checksum(file));
}

/// It keeps a square of values between its two stages.
cg::Graph squares_in_between(int n) {
  const auto body = [n](auto x) {
    std::vector<cg::Real<double>> all(static_cast<std::size_t>(n * n));
    for (int at = 0; at < n * n; ++at) all[at] = x[at / n] / x[at % n];
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) x[i] += all[i * n + j] * all[j * n + i];
    }
  };
  return cg::trace(body, cg::inout("x", Doubles(n, 1)));
}

}  // namespace

TEST_CASE_FIXTURE(test::Folder, "branches may nest 200 deep, in a file and in a kernel too") {
  cg::save(cg::lower(nested_branches(200)), at("deep.cgraph"));
  Doubles x(100, 3.5);
  cg::compile(cg::load<cg::Program>(at("deep.cgraph")), {.backend = "serial"}).batch(100, x);
  CHECK(x == Doubles(100, 10.5));
  test::check_error([] { cg::lower(nested_branches(201)); }, {"nest more than 200 deep"});
}

TEST_CASE_FIXTURE(test::Folder, "a file that nests or lists without end is refused") {
  const auto load = [&](const std::string& text) { cg::load(write("graph", text)); };
  test::check_error([&] { load("digraph " + repeated("{", 1'000'000)); }, {"more than 100 deep"});
  test::check_error([&] { load("<graphml><graph>" + repeated("<node id='a'><graph>", 100'000)); },
                    {"cannot load"});
  test::check_error([&] { load("digraph { \"x[134217728]\" -> y [label=neg] }"); },
                    {"outside 0 to 134217727"});
  std::string many;
  for (int node = 0; node < 20'000; ++node) many += fmt::format("n{} ", node);
  test::check_error([&] { load(fmt::format("digraph {{ {{{0}}} -> {{{0}}} }}", many)); },
                    {"more edges than it has bytes"});
  test::check_error([] { cg::Plan::from_json(repeated("[", 1'000'000)); }, {"more than 32 deep"});
  test::check_error([] { cg::Plan::from_json('[' + repeated("{},", 1'000'000)); },
                    {"more than 20000 objects"});
}

TEST_CASE_FIXTURE(test::Folder, "entities that multiply are not expanded") {
  std::string entities = "<!ENTITY e0 'x'>";
  for (int level = 1; level < 12; ++level)
    entities +=
        fmt::format("<!ENTITY e{} '{}'>", level, repeated(fmt::format("&e{};", level - 1), 10));
  const auto path =
      write("laughs.graphml", "<!DOCTYPE graphml [" + entities +
                                  "]><graphml><graph><node id='&e11;'/></graph></graphml>");
  test::check_error([&] { cg::load(path); }, {"cannot load", "laughs.graphml"});
}

TEST_SUITE("capped") {
  TEST_CASE_FIXTURE(UnderACap,
                    "a small file whose graph would not fit is refused before it is made") {
    const auto load = [&](int repeats) {
      return cg::load(write("chain.cgraph", chain_of_negations(repeats)));
    };
    CHECK(cg::compile(load(2), {.backend = "interpreter"}).report().operations == 65'539);
    test::check_error([&] { load(30'000); },
                      {"too little memory for its operations: 14745 MB are needed"});
    test::check_error([&] { cg::lower(load(3000)); },
                      {"too little memory for lowering the graph: 3145 MB"});
    test::check_error([&] { load(40'000); }, {"1073741824"});
  }

  TEST_CASE_FIXTURE(UnderACap, "so is a file, a stream or an array that would not") {
    const cg::Argument x{"x", cg::Role::in, cg::Type::float64, 1};
    std::filesystem::resize_file(write("sparse.csv", ""), 5'000'000'000);
    test::check_error([&] { cg::load_array(at("sparse.csv"), x); },
                      {"too little memory for its contents: 5000 MB"});
    test::check_error([] { cg::load("/dev/zero"); }, {"too little memory for its contents"});
    test::check_error([] { cg::DynamicArray(cg::Type::float64, 1'000'000'000, 1); },
                      {"too little memory for an array: 8000 MB"});
  }

  TEST_CASE_FIXTURE(UnderACap, "so is a call whose temporaries would not, and nothing is written") {
    const cg::Family family =
        cg::generalize(squares_in_between, {.confirming_operations = 100'000});
    for (const char* backend : {"interpreter", "serial"}) {
      const cg::FamilyFunction f = cg::compile(family, {.backend = backend});
      Doubles x(100'000, 1);
      test::check_error([&] { f.at(x.size())(x); },
                        {"too little memory for the call's temporaries: 80000 MB"});
      CHECK(x == Doubles(x.size(), 1));
      f.at(10)(std::span(x).first(10));
      CHECK(x[0] == 11);
    }
    test::check_error([&] { family.at(std::int64_t{1} << 40U); }, {"size0"});
  }
}
