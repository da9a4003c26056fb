// A caller with CUDA contexts and memory of its own.
#include "cuda/driver.hpp"
#include "support/support.hpp"
#include "system/shared_library.hpp"

using Floats = std::vector<float>;

namespace {

namespace cuda = cg::detail::cuda;

cuda::Context current_context() {
  cuda::Context context = nullptr;
  REQUIRE(cuda::driver().current_context(&context) == 0);
  return context;
}

cg::Function make_function() {
  const auto body = [](auto x, auto y) {
    y[0] = x[0] + x[1];
    y[1] = x[0] * x[1];
  };
  return test::build(body, cg::in("x", Floats(2)), cg::out("y", Floats(2)));
}

/// Runs on memory from the current context, at addresses that are and are not multiples of 16.
void check_own_memory(const cg::Function& f) {
  constexpr std::size_t count = 1000;
  const Floats threes(5 * count, 3);
  void* memory = nullptr;
  REQUIRE(cuda::driver().allocate(&memory, threes.size() * sizeof(float)) == 0);
  for (const std::size_t offset : {0, 1}) {
    REQUIRE(cuda::driver().upload(memory, threes.data(), threes.size() * sizeof(float)) == 0);
    float* first = static_cast<float*>(memory) + offset;
    const auto x = cg::cuda_view<const float>(first, 2 * count);
    const auto y = cg::cuda_view(first + 2 * count, 2 * count);
    f.batch(count, x, y);
    CHECK(y.to_host()[1] == 9);
    f.batch(count, cg::planar(x), cg::planar(y));
    Floats expected(count, 6);
    expected.resize(2 * count, 9);
    CHECK(y.to_host() == expected);
    test::check_error([&] { f.batch(count, x, cg::cuda_view(first + 1, 2 * count)); }, {"overlap"});
  }
  test::check_error([&] { cg::cuda_view(static_cast<float*>(memory), std::size_t{1} << 30U); },
                    {"the allocation ends"});
  REQUIRE(cuda::driver().release(memory) == 0);
}

}  // namespace

TEST_SUITE_BEGIN("cuda");

TEST_CASE("a thread with no context is left with none") {
  Floats y(2);
  make_function()(Floats{2, 5}, y);
  CHECK(y == Floats{7, 10});
  CHECK(current_context() == nullptr);
  test::check_error([&] { cg::cuda_view(y.data(), y.size()); }, {"not CUDA memory"});
}

TEST_CASE("memory from the primary context is used in place") {
  cuda::Context primary = nullptr;
  REQUIRE(cuda::driver().retain_primary_context(&primary, 0) == 0);
  const cuda::ContextScope scope(primary);
  check_own_memory(make_function());
  CHECK(current_context() == primary);
}

TEST_CASE("so is memory from a context that the caller made, which may end before the function") {
  const cg::detail::SharedLibrary library(std::array<std::string, 1>{"libcuda.so.1"},
                                          cg::detail::SharedLibrary::Lifetime::permanent);
  cuda::Result (*create)(cuda::Context*, unsigned, int) = nullptr;
  cuda::Result (*destroy)(cuda::Context) = nullptr;
  library.bind(create, "cuCtxCreate_v2");
  library.bind(destroy, "cuCtxDestroy_v2");

  const cg::Function f = make_function();
  for (int round = 0; round < 2; ++round) {
    cuda::Context own = nullptr;
    REQUIRE(create(&own, 0, 0) == 0);
    check_own_memory(f);
    Floats y(2);
    f(Floats{2, 5}, y);
    CHECK(y == Floats{7, 10});
    CHECK(current_context() == own);
    REQUIRE(destroy(own) == 0);
  }
}

TEST_SUITE_END();
