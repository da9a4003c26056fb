// GLM, with the core header alone.
#include "libraries/compare.hpp"

#if __has_include(<glm/glm.hpp>)

#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>

TEST_CASE("GLM's vectors and matrices trace" * doctest::test_suite("glm")) {
  const auto body = [](auto x, auto y) {
    using T = test::NumberOf<decltype(x)>;
    using Vector = glm::vec<3, T>;
    const Vector a(x[0], x[1], x[2]);
    const Vector b(x[3], x[4], x[5]);
    const glm::mat<4, 4, T> moved =
        glm::rotate(glm::translate(glm::mat<4, 4, T>(T(1)), a), x[0], b);
    const glm::vec<4, T> point = glm::inverse(moved * glm::transpose(moved)) *
                                 glm::vec<4, T>(glm::normalize(glm::cross(a, b)), glm::dot(a, b));
    for (int at = 0; at < 4; ++at) y[static_cast<std::size_t>(at)] = point[at];
  };
  CHECK(test::compare_with_plain(body, test::random_values(600), 6, 4, 1e-11).branches.empty());
}

#else

TEST_CASE("GLM's vectors and matrices trace" * doctest::test_suite("glm")) {
  test::skip_run("GLM is not installed");
}

#endif
