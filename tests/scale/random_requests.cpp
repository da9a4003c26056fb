// Random bodies with requests in plain and recorded loops and branches, against their plain runs.
#include "properties/seeds.hpp"
#include "scale/common.hpp"

namespace {

/// One of a body's statements, on a few whole numbers.
struct Statement {
  enum Kind : std::uint8_t { mix, ask, tell, choose, branch, count, repeat, loop };

  Kind kind;
  std::size_t to;
  std::size_t from;
  double number;
  std::vector<Statement> first;
  std::vector<Statement> second;
};

constexpr std::size_t variables = 3;

std::vector<Statement> random_block(std::mt19937& engine, int depth, bool has_guards) {
  constexpr std::array kinds{Statement::mix,  Statement::ask,    Statement::ask,
                             Statement::tell, Statement::branch, Statement::count,
                             Statement::loop, Statement::choose, Statement::repeat};
  std::vector<Statement> block(1 + engine() % 3);
  for (Statement& one : block) {
    const std::size_t choices = depth == 0 ? 4 : kinds.size() - (has_guards ? 0 : 2);
    one = {kinds[engine() % choices], engine() % variables, engine() % variables,
           static_cast<double>(engine() % 16)};
    if (one.kind < Statement::choose) continue;
    one.first = random_block(engine, depth - 1, has_guards);
    one.second = random_block(engine, depth - 1, has_guards);
  }
  return block;
}

struct RandomBody {
  template <class T>
  using State = std::array<T, variables>;

  template <class T>
  State<T> run(const std::vector<Statement>& block, State<T> state) const {
    for (const Statement& one : block) state = run(one, state);
    return state;
  }

  template <class T>
  State<T> run(const Statement& one, State<T> state) const {
    const T from = state[one.from];
    const auto first = [&] { return run(one.first, state); };
    switch (one.kind) {
      case Statement::mix:
        state[one.to] = floor((state[one.to] + from + one.number) / 3);
        return state;
      case Statement::ask:
        state[one.to] = ask(from, one.number);
        return state;
      case Statement::tell:
        tell(from + 1000);
        return state;
      case Statement::choose:
        return from < one.number ? first() : run(one.second, state);
      case Statement::branch:
        return cg::branch(from < one.number, first, [&] { return run(one.second, state); });
      case Statement::count:
        for (std::size_t trip = 0; trip < 2 + one.to; ++trip) state = first();
        return state;
      case Statement::repeat:
        for (T left = from; left > 4; left = left - 3) state = first();
        return state;
      default:
        return std::get<1>(cg::while_loop(
            [](auto left, const auto&) { return left > 4; },
            [&](auto left, const auto& now) { return std::tuple(left - 5, run(one.first, now)); },
            from, state));
    }
  }

  void operator()(auto x, auto y) const {
    std::ranges::copy(run(statements, std::array{x[0], x[1], x[2]}), y.begin());
  }

  std::vector<Statement> statements;
  cg::HostFunction<double(double, double)> ask;
  cg::HostFunction<void(double)> tell;
};

}  // namespace

TEST_CASE("random bodies give the plain results, and make the plain requests") {
  test::RequestLog log;
  const auto ask = cg::host_function<double(double, double)>("ask", [&](double x, double salt) {
    log.add(16 * x + salt);
    return std::fmod(7 * x + salt, 16);
  });
  const auto tell = cg::host_function<void(double)>("tell", [&](double x) { log.add(x); });
  for (const std::uint64_t seed : test::seeds(150, 2)) {
    CAPTURE(seed);
    std::mt19937 engine(seed);
    const RandomBody body{random_block(engine, 2, seed % 2 == 0), ask, tell};
    std::vector<double> x(variables * 301);
    for (double& value : x) value = static_cast<double>(engine() % 16);
    const std::span<const double> example(x.data(), variables);
    const cg::Function f = test::jit(body, cg::in("x", example), cg::out("y", example));
    for (int call = 0; call < 2; ++call) test::check_requests(f, body, log, x);
  }
}
