#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include <codegraph/ir/checksum.hpp>
#include <codegraph/ir/graph_data.hpp>

#include "files/stored/body.hpp"
#include "support/learned.hpp"
#include "system/files.hpp"
#include "workloads/dense.hpp"

namespace fs = std::filesystem;

namespace {

using test::StoredBatch;

fs::path stored(const std::string& name) {
  return fs::path(STORED_FILES) / ("version_" + name + ".cgraph");
}

const fs::path stored_paths = stored("2_merged");
const fs::path stored_trace = stored("1_traced");

std::string contents_of(const fs::path& path) { return cg::detail::read_file(path).value_or(""); }

/// Gives an edited file the checksum that it needs to be believed.
std::string resealed(std::string file) {
  const std::size_t end = file.size() - sizeof(std::uint64_t);
  const std::uint64_t sum = cg::detail::checksum(std::string_view(file).substr(0, end));
  for (std::size_t at = 0; at < sizeof sum; ++at) file[end + at] = static_cast<char>(sum >> 8 * at);
  return file;
}

std::string cause_of_damage(std::size_t byte) {
  const std::size_t word = byte / sizeof(std::uint64_t);
  if (word == 0) return "it is not a .cgraph file";
  return word == 2 ? "bytes, and should have" : "its checksum does not match";
}

/// The instances that a graph of `stored_body` has no path for are listed, and left untouched.
template <class Form>
void check_stored_body(const Form& graph, std::size_t passing) {
  const std::size_t count = passing + 1;
  StoredBatch batch(count);
  StoredBatch expected(count);
  for (std::size_t at = 0; at < passing; ++at) {
    test::stored_body(std::span(&expected.x[3 * at], 3), expected.table, expected.scale,
                      std::span(&expected.count[at], 1), std::span(&expected.y[3 * at], 3));
  }
  const cg::Function f = cg::compile(graph, {.backend = "interpreter"});
  const auto call = [&] {
    f.batch(count, batch.x, batch.table, batch.scale, batch.count, batch.y);
  };
  test::check_error<cg::GuardError>(
      call, {"1 of " + std::to_string(count), "instance " + std::to_string(passing), "body.hpp:"});
  test::check_same(batch.y, expected.y);
  CHECK(batch.count == expected.count);
  CHECK(graph.arguments()[1].name == "a table, é");

  batch = StoredBatch(count);
  batch.x[2] = 8;
  test::check_error<cg::GuardError>(call, {"instance 0: an integer division by zero, or gather"});
}

void check_stored_sweeps(const cg::Program& program, int n, int sweeps) {
  std::vector<double> u = test::random_values(n, 1, 2);
  std::vector<double> expected = u;
  test::stored_sweeps(expected.data(), n, sweeps);
  cg::compile(program, {.backend = "interpreter"})(u);
  test::check_same(u, expected);
}

struct GraphFile {
  void check_refused(std::string_view contents, const std::string& cause) const {
    const fs::path bad = directory.write("bad.cgraph", contents);
    test::check_error([&] { cg::load(bad); }, {"cannot load '" + bad.string(), cause});
  }

  std::ptrdiff_t entries() const {
    return std::distance(fs::directory_iterator(directory.path()), {});
  }

  cg::detail::ScratchDirectory directory;
  fs::path path = directory.path() / "a graph.cgraph";
  cg::Graph example = cg::load(stored_paths);
};

}  // namespace

TEST_CASE_FIXTURE(GraphFile, "what jit learned can be saved, and gives the same source again") {
  const test::Learned learned(test::count_halvings, {1});
  const std::vector<double> x = test::random_values(2000, 0, 200);
  CHECK(learned.run(x) == 0);
  cg::save(learned.f.graph(), path);

  const cg::Function loaded = cg::compile(cg::load(path), {.backend = "serial"});
  CHECK(loaded.source() == cg::compile(learned.f.graph(), {.backend = "serial"}).source());
  std::vector<double> y(x.size());
  loaded.batch(x.size(), x, y);
  test::check_same(y, learned.serial(x));
  test::check_error<cg::GuardError>([&] { loaded(std::array{1e9}, std::span(y).first(1)); },
                                    {"learned.hpp:"});
  CHECK(test::contains(loaded.report().branches.at(0).location, "learned.hpp:"));
}

TEST_CASE_FIXTURE(GraphFile, "a graph loads whole, and saves again as the same bytes") {
  for (const std::size_t examples : {std::size_t{1}, StoredBatch::seen}) {
    cg::save(test::trace_stored_body(examples), path);
    const std::string first = contents_of(path);
    const cg::Graph loaded = cg::load(path);
    check_stored_body(loaded, examples);
    cg::save(loaded, path);
    CHECK(contents_of(path) == first);
  }
  cg::save(cg::trace([] {}), path);
  CHECK(cg::load(path).arguments().empty());
}

TEST_CASE_FIXTURE(GraphFile, "a long graph with no repeats loads whole") {
  const std::vector<double> weights = test::random_values(1'200'000);
  const auto body = [&](auto x, auto y) {
    std::minstd_rand engine(1);
    for (const double weight : weights) y[engine() % y.size()] += weight * x[engine() % x.size()];
  };
  const std::vector<double> x = test::random_values(1000);
  std::vector<double> y(1000);
  std::vector<double> expected = y;
  body(std::span(x), std::span(expected));

  cg::save(cg::trace(body, cg::in("x", x), cg::inout("y", y)), path);
  CHECK(fs::file_size(path) > 16'000'000);
  cg::compile(cg::load(path), {.backend = "interpreter"})(x, y);
  test::check_same(y, expected);
}

TEST_CASE("files of version 1 load") {
  check_stored_body(cg::load(stored_trace), 1);
  check_stored_body(cg::load(stored("1_merged")), StoredBatch::seen);
}

TEST_CASE("files of version 2 load") {
  check_stored_body(cg::load(stored_paths), StoredBatch::seen);
  check_stored_body(cg::load<cg::Program>(stored("2_guarded_program")), StoredBatch::seen);
  check_stored_sweeps(cg::lower(cg::load(stored("2_repeats"))), 300, 12);
  check_stored_sweeps(cg::load<cg::Program>(stored("2_staged_program")), 300, 12);
  const auto family = cg::load<cg::Family>(stored("2_family"));
  CHECK(family.size_names() == std::vector<std::string>{"n", "sweeps"});
  check_stored_sweeps(family.at(1001, 17), 1001, 17);
}

TEST_CASE_FIXTURE(GraphFile, "a file says whether it holds a graph, a program or a family") {
  cg::save(test::generalize_stored_sweeps(), path);
  check_stored_sweeps(std::get<cg::Family>(cg::load<cg::Saved>(path)).at(77, 9), 77, 9);
  test::check_error([&] { cg::load(path); }, {path.string(), "it holds a family, not a graph"});
  cg::save(cg::lower(example), path);
  test::check_error([&] { cg::load<cg::Family>(path); }, {"it holds a program, not a family"});
  test::check_error([&] { cg::save(cg::lower(example), directory.path() / "g.dot"); },
                    {"g.dot", "DOT and GraphML hold only graphs"});
}

TEST_CASE_FIXTURE(GraphFile,
                  "a wrong program with a right checksum is refused, or can be inspected") {
  std::size_t refused = 0;
  for (const char* name : {"2_guarded_program", "2_family"}) {
    const std::string file = contents_of(stored(name));
    for (std::size_t at = 24; at < file.size() - 8; ++at) {
      std::string wrong = file;
      wrong[at] = static_cast<char>(wrong[at] ^ 1 << at % 8);
      CAPTURE(at);
      try {
        const auto saved = cg::load<cg::Saved>(directory.write("wrong.cgraph", resealed(wrong)));
        const auto* family = std::get_if<cg::Family>(&saved);
        cg::inspect(family != nullptr ? family->at(cg::Sizes(family->size_names().size(), 40))
                                      : std::get<cg::Program>(saved));
      } catch (const cg::Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 500);
}

TEST_CASE_FIXTURE(GraphFile, "a matrix product takes under a byte an operation") {
  constexpr int n = 32;
  const std::vector<double> matrix(n * n);
  const cg::Graph graph =
      cg::trace([](auto a, auto b, auto c) { workloads::matmul(a.data(), b.data(), c.data(), n); },
                cg::in("a", matrix), cg::in("b", matrix), cg::out("c", matrix));
  cg::save(graph, path);
  CHECK(fs::file_size(path) < graph.operations());
}

TEST_CASE_FIXTURE(GraphFile, "a file that cannot be loaded is named, with the cause") {
  test::check_error([&] { cg::load(path); }, {path.string(), "No such file"});
  test::check_error([&] { cg::load(directory.path()); }, {"Is a directory"});
  check_refused("", "it is empty");
  check_refused("digraph { a -> b }", "it is not a .cgraph file");

  const std::string file = contents_of(stored_trace);
  check_refused(file + '\n', "it is damaged");
  for (std::size_t at = 1; at < file.size(); ++at) {
    check_refused(file.substr(0, at), "it is cut short");
    std::string damaged = file;
    damaged[at] ^= 4;
    check_refused(damaged, cause_of_damage(at));
  }

  const auto edited = [&](std::string_view from, std::string_view to) {
    return resealed(std::string(file).replace(file.find(from), to.size(), to));
  };
  check_refused(edited("\n\1", "\n\4"), "is version 4, and this codegraph reads up to version 3");
  check_refused(edited("\5graph", "\5plans"), "it holds a 'plans', not a graph");
  check_refused(edited("\5graph", "\5graph\1"), "has a fault that no guard sees to");
  check_refused(edited("\3div", "\3fdv"), "the operation 'fdv'");
  check_refused(edited("*/", "*/\11"), "there is no role numbered 9");
  check_refused(edited("*/", "*/\4\6\2"), "the scalar '*/' has 2 elements");
  check_refused(edited("\1y\1\6", "\1y\1\6\xFF\xFF\xFF\x7F"), "it counts more than it holds");
}

TEST_CASE_FIXTURE(GraphFile, "a wrong file with a right checksum is refused, or lowers") {
  std::size_t refused = 0;
  std::size_t lowered = 0;
  for (const std::string& file : {contents_of(stored_trace), contents_of(stored_paths)}) {
    for (std::size_t at = 24; at < file.size() - 8; ++at) {
      std::string wrong = file;
      wrong[at] = static_cast<char>(wrong[at] ^ 1 << at % 8);
      std::optional<cg::Graph> graph;
      try {
        graph = cg::load(directory.write("wrong.cgraph", resealed(wrong)));
      } catch (const cg::Error&) {
        ++refused;
      }
      if (!graph) continue;
      CAPTURE(at);
      CHECK_NOTHROW(cg::lower(*graph));
      ++lowered;
    }
  }
  CHECK(refused > 0);
  CHECK(lowered > 0);
}

TEST_CASE_FIXTURE(GraphFile, "a guard that works out a site which its file lacks is an error") {
  using namespace cg::detail;
  GraphData graph;
  graph.add_argument({"x", cg::Role::in, cg::Type::uint32, 1});
  const Ref x = graph.input(0, 0);
  const Ref site = graph.add_node(Operation(Op::add, cg::Type::uint32), {x, x});
  graph.add_node(Operation(Op::guard, cg::Type::uint32), {x, graph.add_constant(0), site});
  const cg::Function f =
      cg::compile(test::reloaded(cg::Graph(std::move(graph))), {.backend = "interpreter"});
  test::check_error([&] { f(std::array{21U}); }, {"malformed: it has no guard site 42"});
}

TEST_CASE_FIXTURE(GraphFile, "a save to what is no file says why, and leaves nothing") {
  const fs::path pipe = directory.path() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), S_IRWXU) == 0);
  const fs::path cycle = directory.path() / "cycle";
  fs::create_symlink("cycle", cycle);
  test::check_error([&] { cg::save(example, pipe); }, {"not a regular file"});
  test::check_error([&] { cg::save(example, cycle); }, {"symbolic links"});
  test::check_error([&] { cg::save(example, directory.path()); }, {"not a regular file"});
  test::check_error([&] { cg::save(example, directory.path() / "no/such"); }, {"No such file"});
  test::check_error([&] { cg::save(example, ""); }, {"the name is empty"});
  CHECK(entries() == 2);
}

TEST_CASE_FIXTURE(GraphFile, "saving writes through a link, and keeps permissions") {
  const fs::path link = directory.path() / "link";
  fs::create_symlink(path.filename(), link);
  const mode_t mask = umask(S_IWGRP | S_IRWXO);
  cg::save(example, link);
  umask(mask);
  CHECK(fs::status(path).permissions() == fs::perms{S_IRUSR | S_IWUSR | S_IRGRP});

  fs::permissions(path, fs::perms::owner_all);
  cg::save(cg::load(stored_trace), link);
  CHECK(fs::is_symlink(link));
  CHECK(fs::status(path).permissions() == fs::perms::owner_all);
  check_stored_body(cg::load(path), 1);
  CHECK(entries() == 2);
}
