// A user's program, built without optimisation against the installed package.
#include <iostream>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

#ifdef BOOST_CONFIG_HPP
#error "including codegraph must not pull in Boost"
#endif

namespace cg = codegraph;

int main() {
  std::vector<double> x{1};
  std::vector<double> y{0};
  const int line = __LINE__ + 1;
  const auto body = [](auto in, auto out) { out[0] = in[0] > 0 ? in[0] : -2 * in[0]; };
  const cg::Function always = cg::jit(body, cg::in("x", x), cg::out("y", y));
  cg::save(cg::trace(body, cg::in("x", x), cg::out("y", y)), "user.cgraph");
  const cg::Function guarded = cg::compile(cg::load("user.cgraph"));

  x[0] = -3;
  always(x, y);
  std::string message;
  try {
    guarded(x, y);
  } catch (const cg::GuardError& error) {
    message = error.what();
  }
  std::cout << always.report() << message << '\n';
  const bool names_line = message.find("user.cpp:" + std::to_string(line)) != std::string::npos;
  return y[0] == 6 && names_line ? 0 : 1;
}
