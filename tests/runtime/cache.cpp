#include <future>

#include "kernel_cache.hpp"
#include "runtime/compilers.hpp"
#include "system/subprocess.hpp"

namespace fs = std::filesystem;

namespace {

constexpr const char* pass_through = "exec c++ \"$@\"";

}  // namespace

TEST_CASE("the cache hits only when the source, the flags and the compiler are all the same") {
  const test::FakeCompiler compiler(pass_through);
  CHECK_FALSE(test::check_product(2).from_cache);
  CHECK(test::check_product(2).from_cache);
  CHECK_FALSE(test::check_product(2.0000000000000004).from_cache);
  CHECK_FALSE(test::check_product(2, {.backend = "serial", .math = cg::Math::fast}).from_cache);
  compiler.write("exec c++ -g \"$@\"");
  CHECK_FALSE(test::check_product(2).from_cache);
}

TEST_CASE("the toolchain, which names the processor, is part of the key") {
  const auto compiled_for = [](const std::string& machine) {
    return cg::detail::compile_with_cache(machine, "source", [&] { return machine; });
  };
  CHECK_FALSE(compiled_for("one CPU").from_cache);
  CHECK(compiled_for("another CPU").binary == "another CPU");
  CHECK(compiled_for("one CPU").from_cache);
}

TEST_CASE("a damaged entry is a miss, and is mended") {
  const test::FakeCompiler compiler(pass_through);
  test::check_product(2);
  const fs::path entry = *fs::directory_iterator(compiler.cache());
  const std::string whole = cg::detail::read_file(entry).value_or("");
  std::string flipped = whole;
  flipped[flipped.size() - 100] ^= 1;
  for (const std::string& damaged :
       {whole.substr(0, whole.size() - 1), whole.substr(0, 40), std::string(), flipped}) {
    REQUIRE(cg::detail::replace_file(entry, damaged));
    CHECK_FALSE(test::check_product(2).from_cache);
    CHECK(test::check_product(2).from_cache);
  }
}

TEST_CASE("16 processes share a cold cache, and generate the same bytes") {
  const test::FakeCompiler compiler(pass_through);
  std::vector<std::future<cg::detail::Finished>> runs(16);
  for (auto& run : runs) {
    run = std::async(std::launch::async,
                     [] { return cg::detail::run_program({HOST_PROCESS, "source", "serial"}); });
  }
  std::string first;
  for (auto& run : runs) {
    const cg::detail::Finished finished = run.get();
    if (first.empty()) first = finished.output;
    CHECK(finished.succeeded);
    CHECK(finished.output == first);
  }
  CHECK(test::contains(first, "kernel0"));
  // One entry for the plain call and one for the batch, and nothing half written.
  CHECK(std::distance(fs::directory_iterator(compiler.cache()), fs::directory_iterator()) == 2);
}

TEST_CASE("with no home, or one that cannot be written, there is only no cache") {
  const test::Variable cache("XDG_CACHE_HOME", std::nullopt);
  for (const std::optional<std::string>& home :
       {std::optional<std::string>(), {"/nonexistent"}, {"/proc"}}) {
    const test::Variable variable("HOME", home);
    test::check_product(2);
    CHECK_FALSE(test::check_product(2).from_cache);
  }
}

TEST_CASE("a cache that others could write to is not trusted") {
  const test::FakeCompiler compiler(pass_through);
  test::check_product(2);
  CHECK(fs::status(compiler.cache()).permissions() == fs::perms::owner_all);
  fs::permissions(compiler.cache(), fs::perms::all);
  CHECK_FALSE(test::check_product(2).from_cache);
}

TEST_CASE("the cache keeps within its limit, by removing what has gone longest unused") {
  const test::FakeCompiler compiler(pass_through);
  const test::Variable limit("CODEGRAPH_CACHE_LIMIT", "35000");
  const auto is_kept = [](const char* source, std::size_t bytes = 10'000) {
    return cg::detail::compile_with_cache("", source, [=] { return std::string(bytes, 0); })
        .from_cache;
  };
  for (const char* source : {"a", "b", "c", "a", "d"}) is_kept(source);
  CHECK(cg::cache_status().entries == 3);
  CHECK(cg::cache_status().bytes <= cg::cache_status().limit);
  CHECK_FALSE(is_kept("too large", 40'000));
  for (const char* source : {"a", "c", "d"}) CHECK(is_kept(source));
  CHECK_FALSE(is_kept("b"));
  for (const fs::directory_entry& entry : fs::directory_iterator(compiler.cache()))
    CHECK(entry.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  const test::Variable wrong("CODEGRAPH_CACHE_LIMIT", "plenty");
  test::check_error([] { test::check_product(2); }, {"CODEGRAPH_CACHE_LIMIT is 'plenty'"});
}
