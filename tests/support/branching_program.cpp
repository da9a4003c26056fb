#include "support/branching_program.hpp"

#include <iterator>
#include <random>

namespace test {

class BranchingProgram::Generator {
 public:
  explicit Generator(std::uint64_t seed)
      : engine_(seed), guards_left_(1 + static_cast<int>(below(5))) {}

  /// Inside a `branch` or a `while_loop` there are no writes, and rarely a guard.
  Block block(int depth, bool is_pure) {
    Block statements(1 + below(depth == 0 ? 8 : 5));
    for (Statement& one : statements) one = statement(depth, is_pure);
    return statements;
  }

  Statement write() { return {Kind::write, {below(6), below(6), 0}, 0}; }

 private:
  std::size_t below(std::size_t bound) { return engine_() % bound; }

  Kind kind(int depth, bool is_pure) {
    if (below(is_pure ? 30 : 3) == 0 && guards_left_-- > 0) {
      constexpr std::array nested{Kind::choose, Kind::choose, Kind::loop, Kind::loop};
      constexpr std::array flat{Kind::minimum, Kind::index, Kind::pin,
                                Kind::leave,   Kind::leave, Kind::finish};
      if (depth < 2 && below(depth == 0 ? 4 : 2) > 0) return nested[below(nested.size())];
      return flat[below(depth == 0 ? 3 : flat.size())];
    }
    if (!is_pure && below(8) == 0) return Kind::write;
    return static_cast<Kind>(
        below(static_cast<std::size_t>(depth < 2 && below(2) == 0 ? Kind::minimum : Kind::divide)));
  }

  Statement statement(int depth, bool is_pure) {
    Statement s{kind(depth, is_pure),
                {below(6), below(6), below(6)},
                static_cast<double>(below(9)) / 4 - 1,
                1 + static_cast<int>(below(30))};
    const bool is_construct = s.kind == Kind::branch || s.kind == Kind::while_loop;
    if (is_construct || s.kind == Kind::choose || s.kind == Kind::loop)
      s.first = block(depth + 1, is_pure || is_construct);
    if (s.kind == Kind::branch || s.kind == Kind::choose)
      s.second = block(depth + 1, is_pure || is_construct);
    return s;
  }

  std::mt19937_64 engine_;
  int guards_left_;
};

BranchingProgram::BranchingProgram(std::uint64_t seed) {
  Generator generator(seed);
  for (int part = 0; part < 2; ++part) {
    std::ranges::move(generator.block(0, false), std::back_inserter(body_));
    body_.push_back(generator.write());
    body_.push_back(generator.write());
  }
}

}  // namespace test
