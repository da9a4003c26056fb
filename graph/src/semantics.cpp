#include <codegraph/ir/semantics.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace codegraph {

std::string_view name_of(Type type) {
  constexpr std::array<std::string_view, 7> names{"bool",   "int32",   "uint32", "int64",
                                                  "uint64", "float32", "float64"};
  return names[static_cast<std::size_t>(type)];
}

namespace detail {
namespace {

template <class Visit>
constexpr void for_each_type(Visit visit) {
  visit(bool{});
  visit(std::int32_t{});
  visit(std::uint32_t{});
  visit(std::int64_t{});
  visit(std::uint64_t{});
  visit(float{});
  visit(double{});
}

constexpr bool accepts(Domain domain, Type type) {
  switch (domain) {
    case Domain::number:
      return type != Type::boolean;
    case Domain::real:
      return is_real(type);
    case Domain::integer:
      return is_integer(type);
    case Domain::logical:
      return !is_real(type);
    default:
      return true;
  }
}

template <class From, class To>
Bits converted(Bits bits, Bits /*unused*/, Bits /*unused*/) {
  const From value = from_bits<From>(bits);
  if constexpr (is_real(type_of<From>) && is_integer(type_of<To>)) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return to_bits(Limits::min());
    if (value >= static_cast<From>(Limits::max())) return to_bits(Limits::max());
  }
  return to_bits(static_cast<To>(value));
}

template <Op op, class T>
T arithmetic(T a, T b) {
  if constexpr (op == Op::add) return a + b;
  if constexpr (op == Op::sub) return a - b;
  if constexpr (op == Op::mul) return a * b;
  if constexpr (op == Op::div) return a / b;
  if constexpr (op == Op::neg) return -a;
}

template <Op op, class T>
T integer_arithmetic(T a, T b) {
  using Unsigned = std::make_unsigned_t<T>;
  const Unsigned shift = static_cast<Unsigned>(b) % (8 * sizeof(T));
  if constexpr (op == Op::div || op == Op::rem) {
    if (b == 0) return 0;
    if (std::cmp_equal(b, -1)) return op == Op::div ? integer_arithmetic<Op::neg>(a, b) : 0;
    return op == Op::div ? a / b : a % b;
  } else if constexpr (op == Op::shl) {
    return static_cast<T>(static_cast<Unsigned>(a) << shift);
  } else if constexpr (op == Op::shr) {
    return a >> shift;
  } else {
    return static_cast<T>(arithmetic<op>(static_cast<Unsigned>(a), static_cast<Unsigned>(b)));
  }
}

template <Op op, class T>
Bits primitive(Bits x, Bits y, Bits z) {
  const T a = from_bits<T>(x);
  const T b = from_bits<T>(y);
  if constexpr (op == Op::select) {
    return x != 0 ? y : z;
  } else if constexpr (op == Op::eq || op == Op::guard) {
    return to_bits(a == b);
  } else if constexpr (!info(op).is_pure) {
    return x;
  } else if constexpr (op == Op::confine) {
    return std::min(x, y);
  } else if constexpr (op == Op::ne) {
    return to_bits(a != b);
  } else if constexpr (op == Op::lt) {
    return to_bits(a < b);
  } else if constexpr (op == Op::le) {
    return to_bits(a <= b);
  } else if constexpr (op == Op::bit_and) {
    return x & y;
  } else if constexpr (op == Op::bit_or) {
    return x | y;
  } else if constexpr (op == Op::bit_xor) {
    return x ^ y;
  } else if constexpr (op == Op::bit_not) {
    return x ^ to_bits(static_cast<T>(-1));
  } else if constexpr (std::integral<T>) {
    return to_bits(integer_arithmetic<op>(a, b));
  } else {
    return to_bits(arithmetic<op>(a, b));
  }
}

/// Any NaN is as good as any other, but the C library tells a signalling one from a quiet one.
template <class T>
T quieted(Bits bits) {
  const T value = from_bits<T>(bits);
  return std::isnan(value) ? std::copysign(std::numeric_limits<T>::quiet_NaN(), value) : value;
}

template <class T, int arity, class Function>
Bits function(Bits x, Bits y, Bits z) {
  if constexpr (arity == 1) return to_bits(Function{}(quieted<T>(x)));
  if constexpr (arity == 2) return to_bits(Function{}(quieted<T>(x), quieted<T>(y)));
  if constexpr (arity == 3) return to_bits(Function{}(quieted<T>(x), quieted<T>(y), quieted<T>(z)));
}

using Evaluators = std::array<Evaluator, op_table.size() * 64>;

template <Op op>
constexpr void add_primitive(Evaluators& table) {
  for_each_type([&]<class T>(T) {
    if constexpr (op == Op::convert) {
      for_each_type([&]<class To>(To) {
        table[Operation(op, type_of<T>, type_of<To>).code()] = converted<T, To>;
      });
    } else if constexpr (op == Op::recast) {
      if (!is_real(type_of<T>)) return;
      constexpr Type word = word_for(type_of<T>);
      table[Operation(op, type_of<T>, word).code()] = converted<Bits, Bits>;
      table[Operation(op, word, type_of<T>).code()] = converted<Bits, Bits>;
    } else if constexpr (accepts(info(op).domain, type_of<T>)) {
      table[Operation(op, type_of<T>).code()] = primitive<op, T>;
    }
  });
}

template <Op op, class Function>
constexpr void add_function(Evaluators& table, Function /*stateless*/) {
  table[Operation(op, Type::float32).code()] = function<float, info(op).arity, Function>;
  table[Operation(op, Type::float64).code()] = function<double, info(op).arity, Function>;
}

constexpr Evaluators make_evaluators() {
  Evaluators table{};
#define CODEGRAPH_ADD_PRIMITIVE(name, ...) add_primitive<Op::name>(table);
#define CODEGRAPH_ADD_FUNCTION(name, ...) \
  add_function<Op::name>(table, [](auto... operands) { return std::name(operands...); });
  CODEGRAPH_PRIMITIVES(CODEGRAPH_ADD_PRIMITIVE)
  CODEGRAPH_SPECIALS(CODEGRAPH_ADD_PRIMITIVE)
  CODEGRAPH_FUNCTIONS(CODEGRAPH_ADD_FUNCTION)
#undef CODEGRAPH_ADD_PRIMITIVE
#undef CODEGRAPH_ADD_FUNCTION
  return table;
}

}  // namespace

constinit const Evaluators evaluators = make_evaluators();

const OpInfo* find_op(std::string_view name) {
  const auto* const row = std::ranges::find(op_table, name, &OpInfo::name);
  return row == op_table.end() ? nullptr : row;
}

bool is_identity(Operation operation, Bits constant, bool constant_is_first) {
  const Type type = operation.operands();
  switch (operation.op()) {
    case Op::add:
      return constant == bits_of(type, -0.0);
    case Op::sub:
      return !constant_is_first && constant == 0;
    case Op::mul:
      return constant == bits_of(type, 1);
    case Op::div:
      return !constant_is_first && constant == bits_of(type, 1);
    case Op::bit_or:
      return constant == 0;
    case Op::bit_and:
    case Op::eq:
      return type == Type::boolean && constant != 0;
    default:
      return false;
  }
}

std::string format_value(Type type, Bits value) {
  std::string text;
  for_each_type([&]<class T>(T) {
    if (type_of<T> == type) text = fmt::format("{}", from_bits<T>(value));
  });
  return text;
}

}  // namespace detail
}  // namespace codegraph
