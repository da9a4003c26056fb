#pragma once

#include <algorithm>
#include <sstream>

#include "support/support.hpp"

namespace test {

/// A body with one array in and one out, beside its serial self.
template <class Body>
class Learned {
 public:
  using Doubles = std::vector<double>;

  Learned(Body body, const Doubles& example, std::size_t outputs = 1)
      : f(test::jit(body, cg::in("x", example), cg::out("y", Doubles(outputs)))),
        body_(body),
        inputs_(example.size()),
        outputs_(outputs) {}

  Doubles serial(const Doubles& x) const { return run_plainly(body_, x, inputs_, outputs_, -7.0); }

  /// Checks a batch, and returns how many of its instances ran on the host.
  std::size_t run(const Doubles& x, double tolerance = 0) const {
    Doubles y(x.size() / inputs_ * outputs_, -7);
    f.batch(x.size() / inputs_, x, y);
    if (tolerance == 0) {
      check_same(y, serial(x));
    } else {
      check_close(y, serial(x), tolerance);
    }
    return f.report().host_instances;
  }

  bool has_a_loop() const {
    std::ostringstream text;
    text << cg::lower(f.graph());
    return contains(text.str(), "while ");
  }

  bool has_note(const std::string& part) const {
    return std::ranges::any_of(f.report().notes,
                               [&](const std::string& note) { return contains(note, part); });
  }

  cg::Function f;

 private:
  Body body_;
  std::size_t inputs_;
  std::size_t outputs_;
};

/// Halves its input until that is small, and gives the number of steps, except for 7 of them.
inline constexpr auto count_halvings = [](auto x, auto y) {
  auto left = x[0];
  int steps = 0;
  for (; left > 1; ++steps) left = left / 2;
  y[0] = steps == 7 ? -left : left + steps;
};

}  // namespace test
