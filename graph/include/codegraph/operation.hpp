// The table of operations. Their enumeration, properties, evaluators, traced overloads and
// spellings in kernels all derive from it.
#pragma once

#include <cstdint>

#include <codegraph/type.hpp>

// clang-format off

// What the languages spell with an operator or a cast. `domain` is what the operands may be, and
// `cost` is a rough count of cycles, by which passes weigh one choice against another.
//
//  name     arity domain   symbol cost
#define CODEGRAPH_PRIMITIVES(X)     \
  X(add,     2,    number,  "+",   1) \
  X(sub,     2,    number,  "-",   1) \
  X(mul,     2,    number,  "*",   1) \
  X(div,     2,    number,  "/",   8) \
  X(rem,     2,    integer, "%",   8) \
  X(neg,     1,    number,  "-",   1) \
  X(lt,      2,    number,  "<",   1) \
  X(le,      2,    number,  "<=",  1) \
  X(eq,      2,    any,     "==",  1) \
  X(ne,      2,    any,     "!=",  1) \
  X(bit_and, 2,    logical, "&",   1) \
  X(bit_or,  2,    logical, "|",   1) \
  X(bit_xor, 2,    logical, "^",   1) \
  X(bit_not, 1,    logical, "~",   1) \
  X(shl,     2,    integer, "<<",  1) \
  X(shr,     2,    integer, ">>",  1) \
  X(select,  3,    any,     "",    1) \
  X(convert, 1,    any,     "",    1) \
  X(recast,  1,    number,  "",    1) \
  X(confine, 2,    integer, "",    1)

// What is not a function of its operands alone. `GraphData` says what each means.
//
//  name      arity
#define CODEGRAPH_SPECIALS(X) \
  X(guard,    3)              \
  X(require,  2)              \
  X(instance, 0)              \
  X(gather,   3)              \
  X(look_up,  3)              \
  X(carry,    1)              \
  X(loop,     1)              \
  X(branch,   1)              \
  X(next,     3)              \
  X(end,      2)              \
  X(result,   2)              \
  X(pass,     2)              \
  X(call,     3)              \
  X(reply,    2)

// Functions of reals, under their names in <cmath>. `ulp` bounds the error on every back end;
// 0 means that all give the same value.
//
//  name      arity cost ulp
#define CODEGRAPH_FUNCTIONS(X) \
  X(fabs,     1,    1,   0)    \
  X(copysign, 2,    1,   0)    \
  X(fmin,     2,    1,   0)    \
  X(fmax,     2,    1,   0)    \
  X(fma,      3,    1,   0)    \
  X(sqrt,     1,    8,   0)    \
  X(floor,    1,    1,   0)    \
  X(ceil,     1,    1,   0)    \
  X(trunc,    1,    1,   0)    \
  X(round,    1,    4,   0)    \
  X(rint,     1,    1,   0)    \
  X(fmod,     2,    40,  0)    \
  X(remainder, 2,   40,  0)    \
  X(nextafter, 2,   10,  0)    \
  X(logb,     1,    10,  0)    \
  X(exp,      1,    20,  4)    \
  X(exp2,     1,    20,  4)    \
  X(expm1,    1,    25,  4)    \
  X(log,      1,    20,  4)    \
  X(log2,     1,    20,  4)    \
  X(log10,    1,    20,  4)    \
  X(log1p,    1,    25,  4)    \
  X(pow,      2,    60,  16)   \
  X(cbrt,     1,    30,  4)    \
  X(hypot,    2,    20,  4)    \
  X(sin,      1,    25,  4)    \
  X(cos,      1,    25,  4)    \
  X(tan,      1,    35,  5)    \
  X(asin,     1,    30,  4)    \
  X(acos,     1,    30,  4)    \
  X(atan,     1,    30,  5)    \
  X(atan2,    2,    40,  6)    \
  X(sinh,     1,    30,  4)    \
  X(cosh,     1,    30,  4)    \
  X(tanh,     1,    30,  5)    \
  X(asinh,    1,    40,  4)    \
  X(acosh,    1,    40,  4)    \
  X(atanh,    1,    40,  5)    \
  X(erf,      1,    30,  16)   \
  X(erfc,     1,    40,  16)   \
  X(tgamma,   1,    80,  16)   \
  X(lgamma,   1,    80,  16)

// clang-format on

namespace codegraph::detail {

/// `select(condition, a, b)` chooses. `recast` takes a real's bits for an unsigned integer, or the
/// reverse. `confine(index, last)` is the lesser of the two, taken as unsigned.
enum class Op : std::uint8_t {
#define CODEGRAPH_ENUMERATE(name, ...) name,
  CODEGRAPH_PRIMITIVES(CODEGRAPH_ENUMERATE) CODEGRAPH_SPECIALS(CODEGRAPH_ENUMERATE)
      CODEGRAPH_FUNCTIONS(CODEGRAPH_ENUMERATE)
#undef CODEGRAPH_ENUMERATE
};

/// An `Op` at particular types, in two bytes. Operands share one type, apart from conditions,
/// indices and the like.
class Operation {
 public:
  constexpr Operation() = default;

  constexpr Operation(Op op, Type operands, Type result)
      : code_(static_cast<std::uint16_t>(static_cast<unsigned>(op) << 6U |
                                         static_cast<unsigned>(operands) << 3U |
                                         static_cast<unsigned>(result))) {}

  /// Any operation but `convert` and `recast`, whose results' types do not follow.
  constexpr Operation(Op op, Type operands)
      : Operation(op, operands,
                  compares(op) || op == Op::guard || op == Op::next || op == Op::pass
                      ? Type::boolean
                      : operands) {}

  constexpr Op op() const { return static_cast<Op>(code_ >> 6U); }
  constexpr Type operands() const { return static_cast<Type>(code_ >> 3U & 7U); }
  constexpr Type result() const { return static_cast<Type>(code_ & 7U); }

  constexpr Type operand(int position) const {
    switch (op()) {
      case Op::select:
      case Op::next:
      case Op::result:
        return position == 0 ? Type::boolean : operands();
      case Op::guard:
        return position == 2 ? Type::uint32 : operands();
      case Op::require:
      case Op::pass:
        return position == 1 ? Type::boolean : operands();
      case Op::call:
      case Op::reply:
        return position == 1 ? Type::int32 : Type::boolean;
      case Op::gather:
        return position == 0 ? operands() : Type::int32;
      case Op::look_up:
        return Type::int32;
      default:
        return operands();
    }
  }

  /// A small number that differs between any two operations.
  constexpr std::uint16_t code() const { return code_; }

  /// Whether it has no value when its second operand is zero.
  constexpr bool divides_integers() const {
    return (op() == Op::div || op() == Op::rem) && is_integer(operands());
  }

  /// Whether it is one of the marks that make a graph's loops and branches.
  constexpr bool is_mark() const { return op() >= Op::carry && op() <= Op::result; }

  constexpr bool opens_a_region() const { return op() == Op::loop || op() == Op::branch; }

  /// Whether it is part of a request to the host.
  constexpr bool is_for_the_host() const { return op() >= Op::pass && op() <= Op::reply; }

  /// Whether an operand says what the operation reads or calls, and so cannot be computed.
  constexpr bool is_fixed(int position) const {
    if (op() == Op::call || op() == Op::reply) return position == 1;
    return (op() == Op::gather || op() == Op::look_up) && position != 1;
  }

  constexpr bool compares_numbers() const { return compares(op()) && operands() != Type::boolean; }

  static constexpr bool compares(Op op) {
    return op == Op::lt || op == Op::le || op == Op::eq || op == Op::ne;
  }

  friend constexpr bool operator==(Operation, Operation) = default;

 private:
  std::uint16_t code_ = 0;
};

}  // namespace codegraph::detail
