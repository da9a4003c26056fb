// Emitted sources under other compilers and flags than their heading's.
#include "emitted/built.hpp"
#include "system/subprocess.hpp"

namespace {

/// Its products would be fused if they could be. Its names would end a comment or a string.
cg::Graph graph_to_contract() {
  const std::vector<double> x(40, 1.5);
  const std::vector<float> z(40, 1.5F);
  const auto body = [](auto in, auto single, auto scale, auto out, auto other) {
    for (std::size_t at = 0; at < out.size(); ++at) {
      out[at] = in[at] * in[39 - at] - scale * sqrt(in[at * at % 40]) + 1 / in[at];
      other[at] = single[at] * other[at] + single[39 - at] / other[at];
    }
  };
  return cg::trace(body, cg::in("*/ x \" \\", x), cg::in("int\n#error )cl\"", z),
                   cg::param("count", 2.0), cg::out("?\?/", x), cg::inout("queue", z));
}

/// What a vectoriser would rewrite, and the functions that have a form for each processor.
cg::Graph graph_to_vectorise() {
  const auto body = [](auto x, auto product, auto narrowed, auto y) {
    product[0] = x[0] * x[2] - x[1] * x[3];
    product[1] = x[0] * x[3] + x[1] * x[2];
    for (std::size_t at = 0; at < 2; ++at) narrowed[at] = cg::Real<double>(cg::Real<float>(x[at]));
    y[0] = fma(floor(9 * x[0]), ceil(-9 * x[1]), sqrt(fabs(x[2] - 1)));
    y[1] = copysign(fmin(trunc(9 * x[0]), x[1]) + fmax(rint(9 * x[2]), x[3]), x[0] - x[1]);
  };
  const std::vector<double> pair(2);
  return cg::trace(body, cg::in("x", std::vector<double>(4, 1)), cg::out("product", pair),
                   cg::out("narrowed", pair), cg::out("y", pair));
}

void check_under(const test::Words& compiler) {
  CAPTURE(compiler.back());
  for (const cg::Graph& graph : {graph_to_contract(), graph_to_vectorise()}) {
    const test::Built built(graph, {}, compiler);
    for (const std::size_t count : {1, 7, 33}) built.check(count);
  }
}

}  // namespace

TEST_CASE("emitted sources are exact with the plain compiler, whatever it would contract") {
  test::Words compiler = test::plain_compiler(test::target());
  check_under(compiler);
  if (test::target() != "openmp") return;
  compiler.insert(compiler.end(), {"-O2", "-fopenmp"});
  check_under(compiler);
  compiler.insert(compiler.end(), {"-O3", "-march=native", "-std=c++20", "-ffp-contract=fast"});
  check_under(compiler);
#ifdef __x86_64__
  compiler.emplace_back("-mno-avx512f");
  check_under(compiler);
#endif
}

TEST_CASE("short launches keep their order, whether or not they are built to overlap" *
          doctest::test_suite("devices")) {
  const auto body = [](auto x) {
    for (int pass = 0; pass < 12; ++pass) {
      const std::vector before(x.begin(), x.end());
      for (std::size_t at = 0; at < x.size(); ++at)
        x[at] = before[at] / 2 + before[(at * at + 1) % 4099] / 3 + before[4098 - at] / 7;
    }
  };
  const cg::Graph graph = cg::trace(body, cg::inout("x", std::vector<double>(4099)));
  for (const test::Words& compiler : {test::Words(), test::plain_compiler(test::target())}) {
    const test::Built built(graph, {}, compiler);
    if (test::target() == "cuda")
      CHECK(test::contains(built.sources.files.at(built.name + ".cu"), "<Start::early>"));
    for (int call = 0; call < 20; ++call) built.check(1);
  }
}

TEST_CASE("emitted sources are exact with clang++" * doctest::test_suite("clang")) {
  if (!cg::detail::find_program("clang++")) test::skip_run("there is no clang++");
  test::Words compiler{"clang++", "-Wall", "-Wextra", "-fPIC"};
  check_under(compiler);
  compiler.insert(compiler.end(), {"-O2", "-march=native", "-ffp-contract=fast"});
  check_under(compiler);
}

TEST_CASE("a source for CPUs refuses -ffast-math" * doctest::test_suite("cpu")) {
  for (const char* flag : {"-ffast-math", "-funsafe-math-optimizations"}) {
    test::check_error<std::runtime_error>(
        [&] { test::Built(graph_to_contract(), {}, {"g++", flag, "-E"}); },
        {"-ffast-math would change these kernels' results"});
  }
}

TEST_CASE("the same graph emits the same sources, which mention nothing of codegraph's" *
          doctest::test_suite("cpu")) {
  for (const char* target : {"openmp", "cuda", "opencl"}) {
    const cg::EmitOptions options{.target = target, .name = "step"};
    const cg::Sources sources = cg::emit(graph_to_contract(), options);
    CHECK(sources.files == cg::emit(test::reloaded(graph_to_contract()), options).files);
    CHECK(sources.files.size() == (options.target == "opencl" ? 3 : 2));
    for (const auto& [name, text] : sources.files) CHECK_FALSE(test::contains(text, "<codegraph"));
  }
}

TEST_CASE("emit refuses a target or a name that it cannot have" * doctest::test_suite("cpu")) {
  const cg::Graph graph = graph_to_contract();
  test::check_error([&] { cg::emit(graph, {.target = "metal"}); }, {"there is no target 'metal'"});
  test::check_error([&] { cg::emit(graph, {.name = "../f"}); },
                    {"'../f' cannot be the name", "letters"});
  test::check_error([&] { cg::emit(graph, {.name = "class"}); }, {"reserves it"});
  test::check_error([&] { cg::emit(graph, {.name = "features"}); }, {"its header would hide"});
  test::check_error([&] { cg::emit(graph, {.name = "sqrt"}); }, {"the C library has one"});
}
