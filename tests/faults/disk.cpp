// A disk that fills, a process that is killed, and paths that a shell would act on.
#include <sys/wait.h>

#include <csignal>
#include <map>

#include "files/folder.hpp"
#include "runtime/compilers.hpp"
#include "support/resource_limit.hpp"

namespace fs = std::filesystem;

namespace {

/// No file can then grow past so many bytes.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes, sighandler_t on_write = SIG_IGN)
      : handler_(std::signal(SIGXFSZ, on_write)), limit_(RLIMIT_FSIZE, bytes) {}
  ~FullDisk() { std::signal(SIGXFSZ, handler_); }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;

 private:
  sighandler_t handler_;
  test::ResourceLimit limit_;
};

cg::Graph doubling() {
  return cg::trace([](auto x) { x[0] *= 2; }, cg::inout("x", std::vector<double>(1)));
}

/// Each thing that writes a user's file, by the name of the file.
std::map<std::string, std::function<void(const fs::path&)>> writers() {
  const auto save_graph = [](const fs::path& path) { cg::save(doubling(), path); };
  const auto save_array = [](const fs::path& path) {
    const cg::DynamicArray array(cg::Type::float64, 100, 3);
    cg::save_arrays(std::array{cg::ArrayFile{path, array}});
  };
  return {{"graph.cgraph", save_graph},
          {"graph.dot", save_graph},
          {"graph.graphml", save_graph},
          {"program.cgraph", [](const fs::path& path) { cg::save(cg::lower(doubling()), path); }},
          {"array.npy", save_array},
          {"array.csv", save_array},
          {"plan.json", [](const fs::path& path) { cg::Plan().add(1, 9, "serial").save(path); }},
          {"profile.json", [](const fs::path& path) { cg::Profile::shipped("h100").save(path); }},
          {"kernels.cpp",
           [](const fs::path& path) { cg::emit(doubling()).write(path.parent_path()); }}};
}

std::ptrdiff_t count_files(const fs::path& directory) {
  return std::distance(fs::directory_iterator(directory), fs::directory_iterator());
}

}  // namespace

TEST_CASE("on a full disk a write names its file and the cause, and the old file stays") {
  for (const auto& writer : writers()) {
    const test::Folder folder;
    const fs::path path = folder.write(writer.first, "old");
    test::check_error(
        [&] {
          const FullDisk disk(40);
          writer.second(path);
        },
        {"cannot write '" + path.string(), "File too large"});
    CHECK(folder.read(writer.first) == "old");
    CHECK(count_files(folder.path()) == 1);
  }
}

TEST_CASE("a process that is killed in the middle of a write leaves the old file") {
  for (const auto& writer : writers()) {
    CAPTURE(writer.first);
    const test::Folder folder;
    const fs::path path = folder.write(writer.first, "old");
    const pid_t child = fork();
    if (child == 0) {
      const FullDisk disk(40, [](int) { std::raise(SIGKILL); });
      writer.second(path);
      _exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(WTERMSIG(status) == SIGKILL);
    CHECK(folder.read(writer.first) == "old");
    writer.second(path);
    CHECK(folder.read(writer.first).size() > 40);
  }
}

TEST_CASE("with no room to compile, a named back end says why, and auto still answers") {
  const test::FakeCompiler compiler("exec c++ \"$@\"");
  const auto on_a_full_disk = [](const std::string& backend) {
    const FullDisk disk(40);
    std::vector<double> x(100'000, 3);
    cg::compile(doubling(), {.backend = backend}).batch(x.size(), x);
    return x.back();
  };
  test::check_error([&] { on_a_full_disk("serial"); }, {"cannot write", "File too large"});
  CHECK(on_a_full_disk("auto") == 6);
  CHECK_FALSE(test::check_product(2).from_cache);
}

TEST_CASE("no path meets a shell") {
  const test::Folder folder;
  const test::Variable marker("MARKER", folder.at("marker"));
  const fs::path odd = folder.at(R"(a b 'c' "d" $(touch $MARKER) `touch $MARKER`; é\ -x,%s{})");
  fs::create_directory(odd);
  const test::Variable temporaries("TMPDIR", odd);
  const test::FakeCompiler compiler("exec c++ \"$@\"");
  REQUIRE(compiler.cache().string().starts_with(odd.string()));

  CHECK_FALSE(test::check_product(2).from_cache);
  CHECK(test::check_product(2).from_cache);
  for (const auto& [name, write] : writers()) write(odd / name);
  for (const char* name : {"graph.cgraph", "graph.dot", "graph.graphml"})
    test::check_equivalent(cg::load(odd / name), doubling());
  CHECK(cg::Plan::load(odd / "plan.json").at(9).backend == "serial");
  CHECK(cg::emit(doubling()).stale_in(odd).empty());
  CHECK_FALSE(fs::exists(folder.at("marker")));
}
