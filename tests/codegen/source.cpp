// The text that is generated. The conformance suite checks what it computes.
#include <locale>
#include <sstream>

#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/family_data.hpp>

#include "support/scalable.hpp"
#include "support/support.hpp"
#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

using namespace cg::detail;
using Floats = std::vector<float>;

namespace {

constexpr std::array languages{Language::cpp, Language::cuda, Language::opencl};

cg::Program matmul(int n) {
  const Floats a(static_cast<std::size_t>(n) * static_cast<std::size_t>(n));
  const auto body = [n](auto x, auto y, auto z) {
    workloads::matmul(x.data(), y.data(), z.data(), n);
  };
  return cg::lower(cg::trace(body, cg::in("left", a), cg::in("right", a), cg::out("product", a)));
}

cg::Program black_scholes() {
  const auto body = [](auto option, auto rate, auto price) {
    workloads::black_scholes(option.data(), rate, decltype(rate)(1234.5F), price.data());
  };
  return cg::lower(cg::trace(body, cg::in("option", Floats(3, 1)), cg::param("rate", 1.0F),
                             cg::out("price", Floats(2))));
}

std::string source_of(const cg::Program& program, const Target& target,
                      const CallShape& shape = {}) {
  return generate(program.data(), target, {}, shape).source;
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\1"; }
};

}  // namespace

TEST_CASE(
    "source follows a program's structure, and has the user's names and no includes of ours") {
  for (const Language language : languages) {
    const std::string small = source_of(matmul(64), {.language = language});
    const std::string large = source_of(matmul(96), {.language = language});
    CHECK(std::abs(std::ssize(large) - std::ssize(small)) < 100);
    CHECK(test::contains(large,
                         "// kernel0: 96 x 96 threads with loops of 96; reads in_left, in_right; "
                         "writes out_product"));
    CHECK_FALSE(test::contains(large, "<codegraph"));
  }
}

TEST_CASE("a locale with a decimal comma changes neither source nor reports") {
  const auto texts = [] {
    std::ostringstream text;
    for (const Language language : languages)
      text << source_of(black_scholes(), {.language = language});
    text << black_scholes() << cg::compile(matmul(12), {.backend = "interpreter"}).report();
    return text.str();
  };
  const std::string plain = texts();
  const std::locale before =
      std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  CHECK(texts() == plain);
  std::locale::global(before);
  CHECK(test::contains(plain, "1234.5f"));
}

TEST_CASE("a GPU stages each thread's chunk through shared memory") {
  CHECK(test::contains(source_of(matmul(4), {.language = Language::cuda}, {.batched = true}),
                       "__shared__"));
  CHECK(test::contains(source_of(matmul(4), {.language = Language::opencl}, {.batched = true}),
                       "__local"));
}

TEST_CASE("planar arrays move in 16-byte pieces, if they are aligned") {
  const Target cuda{.language = Language::cuda};
  const std::string aligned = source_of(black_scholes(), cuda, {.batched = true, .planar = 0b101});
  CHECK(test::contains(aligned, "float4"));
  CHECK(test::contains(aligned, "__isGlobal(place)"));
  CHECK_FALSE(test::contains(aligned, "__shared__"));
  CHECK_FALSE(test::contains(
      source_of(black_scholes(), cuda, {.batched = true, .aligned = false, .planar = 0b101}),
      "float4"));
}

TEST_CASE("a CPU calls the vector maths that it has, and OpenMP only if asked") {
  Target target{.vector_bytes = 32, .vector_math = {"_ZGVdN8v_expf"}};
  const std::string serial = source_of(black_scholes(), target, {.batched = true});
  CHECK(test::contains(serial, "_ZGVdN8v_expf("));
  CHECK(test::contains(serial, "__builtin_erfcf("));
  CHECK_FALSE(test::contains(serial, "pragma omp"));
  target.openmp = true;
  CHECK(
      test::contains(source_of(black_scholes(), target, {.batched = true}), "pragma omp parallel"));
}

TEST_CASE("a CPU asks ahead for a stencil's next row, unless its cache holds the grid") {
  const cg::Family& heat = test::scalable_named("heat").family();
  CHECK(test::contains(source_of(heat.at(2048, 10), {}), "prefetch_lanes<N>("));
  CHECK_FALSE(test::contains(source_of(heat.at(128, 10), {}), "prefetch_lanes"));
}

TEST_CASE("a CPU's lanes are a batch's instances only while its cache could hold several") {
  constexpr int rows = 300;
  std::vector<int> starts{0};
  std::vector<int> columns;
  for (int row = 0; row < rows; ++row) {
    for (int entry = 0; entry < 10 + row * row % 13; ++entry)
      columns.push_back((row * 31 + entry * entry * 7) % rows);
    starts.push_back(static_cast<int>(columns.size()));
  }
  const Floats values = test::random_values<float>(columns.size());
  const auto body = [&](auto x, auto y) {
    const std::vector<typename decltype(y)::value_type> traced(values.begin(), values.end());
    workloads::sparse_product(starts.data(), columns.data(), traced.data(), x.data(), y.data(),
                              rows);
  };
  const cg::Program program =
      cg::lower(cg::trace(body, cg::in("x", Floats(rows)), cg::out("y", Floats(rows))));
  const auto lanes_are_instances = [&](int cache_bytes) {
    return test::contains(source_of(program, {.cache_bytes = cache_bytes}, {.batched = true}),
                          "extent() const { return i64(count); }");
  };
  CHECK(lanes_are_instances(1 << 20));
  CHECK_FALSE(lanes_are_instances(256));
}

TEST_CASE("with open sizes, a split sum takes no memory where its loop is short") {
  const cg::detail::ProgramData& program =
      test::scalable_named("normal_product").family().data().program;
  for (const Language language : languages) {
    const cg::detail::Module module =
        generate(program, {.language = language}, {cg::Math::fast}, {});
    const auto temporaries_at = [&](std::int64_t n) {
      std::size_t elements = 0;
      for (const cg::detail::Module sized = module.at(std::array{n});
           const cg::detail::Buffer& buffer : sized.buffers)
        elements += buffer.storage == cg::detail::Storage::temporary ? buffer.size : 0;
      return elements;
    };
    CHECK(temporaries_at(4) == 4);
    CHECK(temporaries_at(16'384) > 16'384);
    CHECK(module.serves(std::array<std::int64_t, 1>{10'000}));
    CHECK(module.serves(std::array<std::int64_t, 1>{50'000}) == (language == Language::cpp));
  }
}
