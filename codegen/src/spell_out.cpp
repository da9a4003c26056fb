#include "spell_out.hpp"

#include <cmath>

#include <codegraph/ir/rewriter.hpp>

namespace codegraph::detail {
namespace {

class SpellOut : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  ValueId compute(Operation operation, std::span<const ValueId> operands) override {
    const Op op = operation.op();
    const Type type = operation.operands();
    if (operation.divides_integers()) return divide(op, type, operands[0], operands[1]);
    if (op == Op::shl || op == Op::shr) {
      const ValueId largest = number(type, 8.0 * static_cast<double>(size_of(type)) - 1);
      return apply(op, {operands[0], apply(Op::bit_and, {operands[1], largest})});
    }
    if (op == Op::confine) return confine(type, operands[0], operands[1]);
    if (op == Op::convert) {
      const Type to = operation.result();
      if (to == Type::boolean) return apply(Op::ne, {operands[0], number(type, 0)});
      if (type == Type::boolean)
        return apply(Op::select, {operands[0], number(to, 1), number(to, 0)});
      if (is_real(type) && is_integer(to)) return saturate(operation, operands[0]);
    }
    return Rewriter::compute(operation, operands);
  }

  ValueId divide(Op op, Type type, ValueId dividend, ValueId divisor) {
    // A guard has seen to the result of a division by 0. The least integer over -1 also traps.
    const ValueId by_minus_one = is_signed_integer(type)
                                     ? apply(Op::eq, {divisor, number(type, -1)})
                                     : builder().constant(Type::boolean, 0);
    const ValueId may_trap =
        apply(Op::bit_or, {apply(Op::eq, {divisor, number(type, 0)}), by_minus_one});
    const ValueId result =
        apply(op, {dividend, apply(Op::select, {may_trap, number(type, 1), divisor})});
    if (op == Op::rem) return result;
    return apply(Op::select, {by_minus_one, apply(Op::neg, {dividend}), result});
  }

  ValueId confine(Type type, ValueId index, ValueId last) {
    const Operation to_unsigned(Op::convert, type, word_for(type));
    const ValueId is_inside = apply(Op::lt, {builder().compute(to_unsigned, {&index, 1}),
                                             builder().compute(to_unsigned, {&last, 1})});
    return apply(Op::select, {is_inside, index, last});
  }

  ValueId saturate(Operation conversion, ValueId real) {
    const Type from = conversion.operands();
    const Type to = conversion.result();
    const int bits = 8 * static_cast<int>(size_of(to)) - (is_signed_integer(to) ? 1 : 0);
    const double above = std::ldexp(1, bits);
    const double least = is_signed_integer(to) ? -above : 0;

    // What is less than 1 becomes 0, as NaN does. With -fno-trapping-math, g++ 12 takes a
    // conversion there and back for `trunc`, which would give -0.
    const ValueId size = is_signed_integer(to) ? apply(Op::fabs, {real}) : real;
    const ValueId counts = apply(Op::le, {number(from, 1), size});
    const auto bounded = [&](ValueId value, ValueId is_inside, double otherwise) {
      return apply(Op::select, {is_inside, value, number(from, otherwise)});
    };

    if (size_of(to) < size_of(from)) {
      // The greatest integer is then a real too.
      ValueId safe = bounded(real, counts, 0);
      if (least < 0) safe = bounded(safe, apply(Op::lt, {number(from, least), safe}), least);
      safe = bounded(safe, apply(Op::lt, {safe, number(from, above - 1)}), above - 1);
      return builder().compute(conversion, {&safe, 1});
    }
    ValueId safe =
        bounded(real, apply(Op::bit_and, {counts, apply(Op::lt, {real, number(from, above)})}), 0);
    if (least < 0) safe = bounded(safe, apply(Op::lt, {number(from, least), safe}), least);
    const ValueId converted = builder().compute(conversion, {&safe, 1});
    return apply(Op::select,
                 {apply(Op::le, {number(from, above), real}), number(to, above), converted});
  }

  ValueId apply(Op op, std::initializer_list<ValueId> operands) {
    return builder().apply(op, operands);
  }

  ValueId number(Type type, double value) { return builder().constant(type, bits_of(type, value)); }
};

}  // namespace

Kernel spell_out(const Kernel& kernel) { return rewrite<SpellOut>(kernel); }

}  // namespace codegraph::detail
