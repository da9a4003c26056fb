// Every operation of the table, at every type, over special values and random ones.
#include <fmt/format.h>

#include <codegraph/ir/graph_data.hpp>

#include "support/support.hpp"
#include "support/ulp.hpp"

namespace {

using namespace cg::detail;
using cg::Type;

std::vector<Bits> special_values(Type type) {
  if (type == Type::boolean) return {0, 1};
  std::vector<Bits> values;
  for (const double number : {0.0, 1.0, 2.0, 3.0, 7.0, 31.0, 32.0, 64.0, 100.0, 0x1p24 + 1, 0x1p31,
                              0x1p32, 0x1p53 + 2, 0x1p63, 0x1p64, test::infinity}) {
    values.push_back(bits_of(type, number));
    values.push_back(evaluate({Op::neg, type}, values.back()));
  }
  if (is_integer(type)) return values;
  for (const double number : {0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, 1e-20, 88.5, -104.0,
                              709.5, -745.0, 1e22, test::nan}) {
    values.push_back(bits_of(type, number));
  }
  const Bits largest = bits_of(type, test::infinity) - 1;
  const Bits least_normal = type == Type::float32 ? Bits{1} << 23U : Bits{1} << 52U;
  values.insert(values.end(),
                {1, least_normal - 1, least_normal, largest, evaluate({Op::neg, type}, largest)});
  return values;
}

/// Three operands for each case: every pair of special values, and then random ones.
std::vector<Bits> make_cases(Type type) {
  const std::vector<Bits> specials = special_values(type);
  std::mt19937_64 engine(1);
  std::vector<Bits> cases;
  for (const Bits a : specials) {
    for (const Bits b : specials)
      cases.insert(cases.end(), {a, b, specials[engine() % specials.size()]});
  }
  for (const double scale : {1.0, 10.0, 1e4}) {
    for (const double number : test::random_values(1500, -scale, scale))
      cases.push_back(bits_of(type, number));
  }
  for (int left = 1500; left > 0; --left) {
    cases.push_back(type == Type::boolean ? engine() % 2 : engine() >> (64 - 8 * size_of(type)));
  }
  return cases;
}

double as_double(Type type, Bits bits) {
  return from_bits<double>(convert(bits, type, Type::float64));
}

bool is_right(Operation operation, std::array<Bits, 3> operands, Bits actual) {
  const Op op = operation.op();
  const Type type = operation.result();
  auto [a, b, c] = operands;
  if (op == Op::select) a = convert(a, operation.operands(), Type::boolean);
  if (operation.divides_integers() && b == 0) b = 1;
  if (info(op).ulp > 0) return test::ulp_error(operation, a, b, actual) <= info(op).ulp;
  const Bits expected = evaluate(operation, a, b, c);
  if (actual == expected || !is_real(type)) return actual == expected;
  // C leaves open which of two zeros is the lesser.
  const bool ignores_sign = op == Op::fmin || op == Op::fmax;
  return (std::isnan(as_double(type, actual)) && std::isnan(as_double(type, expected))) ||
         (ignores_sign && as_double(type, actual) == as_double(type, expected));
}

/// A graph that applies every operation on one type to its three inputs. It has an output array for
/// each type of result.
struct EveryOperation {
  explicit EveryOperation(Type type) {
    for (const OpInfo& op : op_table) {
      for (std::size_t result = 0; result < type_count; ++result) {
        const Operation operation(op.op, type, static_cast<Type>(result));
        if (op.is_pure && is_valid(operation)) by_result[result].push_back(operation);
      }
    }
    graph.add_argument({"operands", cg::Role::in, type, 3});
    for (std::size_t result = 0; result < type_count; ++result) {
      const auto result_type = static_cast<Type>(result);
      graph.add_argument({std::string(name_of(result_type)), cg::Role::out, result_type,
                          by_result[result].size()});
      for (std::size_t at = 0; at < by_result[result].size(); ++at) {
        const Ref node = add(by_result[result][at]);
        graph.outputs.back()[at] = node;
      }
    }
    verify(graph);
  }

  Ref add(Operation operation) {
    const Type type = operation.operands();
    Operands operands;
    for (int at = 0; at < arity(operation); ++at)
      operands[at] = graph.input(0, static_cast<std::size_t>(at));
    if (operation.op() == Op::select)
      operands[0] = graph.add_node({Op::convert, type, Type::boolean}, {operands[0]});
    if (operation.divides_integers()) {
      const Ref is_zero = graph.add_node({Op::eq, type}, {operands[1], graph.add_constant(0)});
      operands[1] =
          graph.add_node({Op::select, type}, {is_zero, graph.add_constant(1), operands[1]});
    }
    return graph.add_node(operation, operands);
  }

  std::array<std::vector<Operation>, type_count> by_result;
  GraphData graph;
};

/// Runs the cases as one batch, and checks every result.
void check_cases(const cg::Function& function, const EveryOperation& every,
                 std::span<const Bits> cases, bool is_planar) {
  const std::size_t count = cases.size() / 3;
  std::vector<std::vector<Bits>> memory;
  std::vector<Passed> passed;
  for (const cg::Argument& argument : function.arguments()) {
    passed.push_back({.data = memory.emplace_back(argument.size * count).data(),
                      .size = argument.size * count,
                      .type = argument.type,
                      .is_planar = is_planar});
  }
  const auto position = [&](std::size_t instance, std::size_t element, std::size_t size) {
    return is_planar ? element * count + instance : instance * size + element;
  };
  const Type type = passed[0].type;
  for (std::size_t at = 0; at < cases.size(); ++at)
    write_element(type, passed[0].data, position(at / 3, at % 3, 3), cases[at]);
  call(function.state(), {0, count}, passed);

  for (std::size_t result = 0; result < type_count; ++result) {
    const std::vector<Operation>& operations = every.by_result[result];
    for (std::size_t at = 0; at < operations.size(); ++at) {
      const Operation operation = operations[at];
      std::string first_wrong;
      for (std::size_t instance = count; instance-- > 0;) {
        const std::array operands{cases[3 * instance], cases[3 * instance + 1],
                                  cases[3 * instance + 2]};
        const Bits actual = read_element(operation.result(), passed[1 + result].data,
                                         position(instance, at, operations.size()));
        if (is_right(operation, operands, actual)) continue;
        first_wrong =
            fmt::format("{}({}, {}, {}) on {} gave the {} {}", info(operation.op()).name,
                        format_value(type, operands[0]), format_value(type, operands[1]),
                        format_value(type, operands[2]), name_of(type), name_of(operation.result()),
                        format_value(operation.result(), actual));
      }
      CHECK_MESSAGE(first_wrong.empty(), first_wrong);
    }
  }
}

}  // namespace

TEST_CASE("every operation is exact, or within its bound") {
  for (std::size_t at = 0; at < type_count; ++at) {
    const auto type = static_cast<Type>(at);
    const EveryOperation every(type);
    const std::vector<Bits> cases = make_cases(type);
    const cg::Function function = test::compile(cg::Graph(every.graph));
    check_cases(function, every, cases, at % 2 == 0);
    CHECK(function.report().backend == test::backend());
    for (std::size_t first = 0; first < cases.size(); first += std::size_t{3} * 199) {
      check_cases(function, every, std::span(cases).subspan(first, 3), false);
    }
  }
}

TEST_CASE("fast arithmetic keeps NaN, infinity and the bounds of functions") {
  for (const Type type : {Type::float32, Type::float64}) {
    const EveryOperation every(type);
    const cg::Function function = test::compile(cg::Graph(every.graph), cg::Math::fast);
    check_cases(function, every, make_cases(type), false);
  }
}

TEST_CASE_TEMPLATE("a sine and a cosine of one angle keep their places, from trip to trip too", T,
                   float, double) {
  const auto body = [](auto x, auto y) {
    using std::cos, std::sin;
    auto angle = x[0];
    auto height = sin(angle);
    for (int step = 0; step < 9; ++step) {
      angle = angle / 2 + height * cos(angle) / 4 + x[0];
      height = sin(angle);
    }
    y[0] = height;
    y[1] = cos(x[1]) - 2 * sin(x[1]);
  };
  const auto [f, actual, expected] =
      test::run_both_ways(body, test::random_values<T>(200, -9, 9), 2, 2);
  test::check_close(actual, expected, 200 * std::numeric_limits<T>::epsilon());
  CHECK(test::contains(f.source(), "sincos") == (test::backend() == "cuda"));
}
