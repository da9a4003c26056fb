// What each operation is, and what it computes. Tracing, folding and both evaluators share these
// definitions, and every back end is tested against them.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include <codegraph/operation.hpp>

namespace codegraph::detail {

/// The types that an operation takes.
enum class Domain : std::uint8_t { any, number, real, integer, logical };

/// A row of the table of operations.
struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  Domain domain;
  std::string_view symbol;
  int cost;
  int ulp;
  bool is_function;
  bool is_pure;  ///< Whether its operands alone give its value.
};

inline constexpr std::array op_table{
#define CODEGRAPH_PRIMITIVE_ROW(name, arity, domain, symbol, cost) \
  OpInfo{Op::name, #name, arity, Domain::domain, symbol, cost, 0, false, true},
#define CODEGRAPH_SPECIAL_ROW(name, arity) \
  OpInfo{Op::name, #name, arity, Domain::any, "", 1, 0, false, false},
#define CODEGRAPH_FUNCTION_ROW(name, arity, cost, ulp) \
  OpInfo{Op::name, #name, arity, Domain::real, "", cost, ulp, true, true},
    CODEGRAPH_PRIMITIVES(CODEGRAPH_PRIMITIVE_ROW) CODEGRAPH_SPECIALS(CODEGRAPH_SPECIAL_ROW)
        CODEGRAPH_FUNCTIONS(CODEGRAPH_FUNCTION_ROW)
#undef CODEGRAPH_PRIMITIVE_ROW
#undef CODEGRAPH_SPECIAL_ROW
#undef CODEGRAPH_FUNCTION_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }
constexpr int arity(Operation operation) { return info(operation.op()).arity; }

/// Null if no operation has this name.
const OpInfo* find_op(std::string_view name);

/// Whether these are the bits of a value of the type, with zeros above.
constexpr bool fits(Bits value, Type type) {
  if (type == Type::boolean) return value <= 1;
  return size_of(type) == sizeof value || value >> 32U == 0;
}

/// The unsigned integer as wide as a number.
constexpr Type word_for(Type type) { return size_of(type) == 4 ? Type::uint32 : Type::uint64; }

/// Computes an operation, ignoring the operands past its arity. All are total: integers wrap, a
/// shift takes its count modulo the width, a real saturates as it becomes an integer (NaN gives
/// 0), and an integer division by zero gives 0. A guard gives whether it holds, and any other
/// operation that is not pure gives its first operand.
using Evaluator = Bits (*)(Bits, Bits, Bits);

/// By `Operation::code`; null where the types do not suit the operation.
extern const std::array<Evaluator, op_table.size() * 64> evaluators;

inline bool is_valid(Operation operation) {
  return operation.code() < evaluators.size() && evaluators[operation.code()] != nullptr;
}

inline Bits evaluate(Operation operation, Bits a, Bits b = 0, Bits c = 0) {
  return evaluators[operation.code()](a, b, c);
}

inline Bits convert(Bits value, Type from, Type to) {
  return from == to ? value : evaluate(Operation(Op::convert, from, to), value);
}

/// The value of `type` nearest to `number`.
inline Bits bits_of(Type type, double number) {
  return convert(to_bits(number), Type::float64, type);
}

/// Whether it may be computed beforehand. An approximate function is left to the back end, so that
/// its result does not depend on whether an operand happened to be known.
constexpr bool can_fold(Operation operation) {
  return info(operation.op()).ulp == 0 && info(operation.op()).is_pure;
}

/// Whether an operation of two operands, with this for one, gives the other whatever that is. Not
/// so `x + 0`, which turns -0 to 0.
bool is_identity(Operation operation, Bits constant, bool constant_is_first);

/// Its low bits are as good as its high ones, though round numbers differ only in their high bits.
constexpr std::uint32_t hash_of(Bits value) {
  return static_cast<std::uint32_t>((value ^ value >> 32U) * 0x9E3779B97F4A7C15U >> 32U);
}

/// An operation's code and the numbers of its operands, by which passes find equal computations.
using ComputationKey = std::array<std::uint32_t, 4>;

struct ComputationHash {
  std::size_t operator()(const ComputationKey& key) const {
    return hash_of(hash_of(Bits{key[0]} << 32U | key[1]) ^ (Bits{key[2]} << 32U | key[3]));
  }
};

/// The shortest text that reads back as the same value, whatever the locale.
std::string format_value(Type type, Bits value);

/// The value that some text means, whatever the locale. None if the type has no such value, apart
/// from rounding to a real. An integer may be written as a real: `2.0`, `1e3`.
std::optional<Bits> parse_value(Type type, std::string_view text);

/// The same for a real that holds a value of any type exactly.
std::optional<long double> parse_widest(std::string_view text);

inline Bits read_element(Type type, const void* array, std::size_t at) {
  const auto read = [&]<class Word>(Word word) -> Bits {
    std::memcpy(&word, static_cast<const std::byte*>(array) + at * sizeof word, sizeof word);
    return word;
  };
  if (type == Type::boolean) return to_bits(read(std::uint8_t{}) != 0);
  return size_of(type) == 4 ? read(std::uint32_t{}) : read(std::uint64_t{});
}

inline void write_element(Type type, void* array, std::size_t at, Bits value) {
  const auto write = [&](auto word) {
    std::memcpy(static_cast<std::byte*>(array) + at * sizeof word, &word, sizeof word);
  };
  if (type == Type::boolean) {
    write(static_cast<std::uint8_t>(value));
  } else if (size_of(type) == 4) {
    write(static_cast<std::uint32_t>(value));
  } else {
    write(value);
  }
}

/// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps nothing,
/// whatever the caller had set. Linking with -ffast-math is enough to change those.
class StandardArithmetic {
 public:
  StandardArithmetic();
  ~StandardArithmetic();
  StandardArithmetic(const StandardArithmetic&) = delete;
  StandardArithmetic& operator=(const StandardArithmetic&) = delete;

 private:
  std::uint64_t saved_;
};

}  // namespace codegraph::detail
