// The traced types. Their namespace has only operators and maths, so that argument-dependent lookup
// cannot capture a call to a user's own `trace` or `value`.
#pragma once

#include <concepts>
#include <type_traits>

#include <codegraph/traced/record.hpp>

namespace codegraph {
namespace traced {

template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
class Real;

template <std::integral T>
  requires(sizeof(T) == 4 || sizeof(T) == 8)
class Integer;

class Bool;

}  // namespace traced

namespace detail {

/// Relates a traced type to its plain one. A plain number stands for its `Element`.
template <class T>
struct NumberTraits {};

template <class T>
  requires std::is_arithmetic_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>)
struct NumberTraits<T> {
  using Plain = std::conditional_t<std::is_enum_v<T>, decltype(+T()), T>;
  static constexpr bool is_traced = false;
};

template <class T>
struct TracedTraits {
  using Plain = T;
  static constexpr bool is_traced = true;
};

template <class T>
struct NumberTraits<traced::Real<T>> : TracedTraits<T> {};
template <class T>
struct NumberTraits<traced::Integer<T>> : TracedTraits<T> {};
template <>
struct NumberTraits<traced::Bool> : TracedTraits<bool> {};

/// A plain number or a traced one.
template <class T>
concept Number = requires { typename NumberTraits<T>::Plain; };

template <class T>
concept TracedNumber = Number<T> && NumberTraits<T>::is_traced;

template <class T>
concept PlainNumber = Number<T> && !TracedNumber<T>;

template <Number T>
using PlainOf = ElementFor<typename NumberTraits<T>::Plain>;

template <class T>
concept Whole = Number<T> && std::integral<PlainOf<T>>;

template <class T>
concept Truth = Number<T> && std::same_as<PlainOf<T>, bool>;

/// Numbers, of which at least one is traced.
template <class... T>
concept Mixed = (Number<T> && ...) && (TracedNumber<T> || ...);

template <class T>
struct TracedTypeOf {
  using type = traced::Integer<T>;
};
template <std::floating_point T>
struct TracedTypeOf<T> {
  using type = traced::Real<T>;
};
template <>
struct TracedTypeOf<bool> {
  using type = traced::Bool;
};

/// The traced type for an `Element`.
template <Element T>
using TracedOf = typename TracedTypeOf<T>::type;

/// The only way in and out of a traced type.
struct Inside {
  template <TracedNumber T>
  static constexpr Traced of(const T& number) {
    return number.traced_;
  }

  template <Element T>
  static constexpr TracedOf<T> wrap(Traced traced) {
    TracedOf<T> number;
    number.traced_ = traced;
    return number;
  }
};

/// Any number, converted to `T`.
template <Element T, Number From>
constexpr Traced operand(const From& number) {
  if constexpr (PlainNumber<From>) {
    return {to_bits(static_cast<T>(number)), 0};
  } else if constexpr (type_of<PlainOf<From>> == type_of<T>) {
    return Inside::of(number);
  } else {
    return apply(Operation(Op::convert, type_of<PlainOf<From>>, type_of<T>), Inside::of(number));
  }
}

/// For constants such as `constexpr T third = T(1) / 3`.
template <Op op, class T>
constexpr T constant_arithmetic(T a, T b = {}) {
  if (op == Op::add) return a + b;
  if (op == Op::sub) return a - b;
  if (op == Op::mul) return a * b;
  return op == Op::div ? a / b : -a;
}

/// Converts each operand to `T`, and applies `op`.
template <Op op, Element T, Number A, Number... Others>
constexpr auto compute(const A& a, const Others&... others) {
  using Result = std::conditional_t<Operation::compares(op), bool, T>;
  const Traced first = operand<T>(a);
  if constexpr (op == Op::add || op == Op::sub || op == Op::mul || op == Op::div || op == Op::neg) {
    if (std::is_constant_evaluated()) {
      return Inside::wrap<T>(
          {to_bits(constant_arithmetic<op>(from_bits<T>(first.bits),
                                           from_bits<T>(operand<T>(others).bits)...)),
           0});
    }
  }
  return Inside::wrap<Result>(apply(Operation(op, type_of<T>), first, operand<T>(others)...));
}

/// A traced number as a plain `T`. The guard comes after the conversion, so it holds for every
/// input that converts to the same `T`.
template <class T, TracedNumber From>
CODEGRAPH_GUARDS T guarded(const From& number) {
  using Wide = ElementFor<T>;
  const Traced converted = operand<Wide>(number);
  guard(type_of<Wide>, converted);
  return static_cast<T>(from_bits<Wide>(converted.bits));
}

}  // namespace detail

namespace traced {

/// A traced `float` or `double`. Numbers convert to it implicitly; it converts to them only
/// explicitly, as a guard, so that no operation drops out of a trace unseen.
template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
class Real {
 public:
  Real() = default;

  template <detail::Number From>
  constexpr Real(const From& number) : traced_(detail::operand<T>(number)) {}

  template <class To>
    requires std::is_arithmetic_v<To>
  CODEGRAPH_GUARDS explicit operator To() const {
    return detail::guarded<To>(*this);
  }

 private:
  friend detail::Inside;
  detail::Traced traced_;
};

/// A traced integer of 32 or 64 bits, signed or not. It wraps on overflow.
template <std::integral T>
  requires(sizeof(T) == 4 || sizeof(T) == 8)
class Integer {
 public:
  Integer() = default;

  template <detail::Number From>
  constexpr explicit(!detail::Whole<From>) Integer(const From& number)
      : traced_(detail::operand<T>(number)) {}

  template <class To>
    requires std::is_arithmetic_v<To>
  CODEGRAPH_GUARDS explicit operator To() const {
    return detail::guarded<To>(*this);
  }

 private:
  friend detail::Inside;
  detail::Traced traced_;
};

/// A traced `bool`. It converts to one implicitly, so `if`, `?:`, `&&` and `||` compile, as guards.
class Bool {
 public:
  Bool() = default;

  template <detail::Number From>
  constexpr explicit(!detail::Truth<From>) Bool(const From& number)
      : traced_(detail::operand<bool>(number)) {}

  CODEGRAPH_GUARDS operator bool() const { return detail::guarded<bool>(*this); }

 private:
  friend detail::Inside;
  detail::Traced traced_;
};

}  // namespace traced

using traced::Bool;
using traced::Integer;
using traced::Real;

/// A traced `int`.
using Int = Integer<std::int32_t>;

/// `T`, traced if `Model` is: `Like<Real<float>, int>` is `Int`, and `Like<float, int>` is `int`.
template <class Model, Element T>
using Like =
    std::conditional_t<detail::TracedNumber<std::remove_cvref_t<Model>>, detail::TracedOf<T>, T>;

/// The place in its batch of the instance that the body is running for. It is 0 in a plain call,
/// and outside any.
inline Integer<std::int64_t> instance_index() {
  return detail::Inside::wrap<std::int64_t>(detail::instance_number());
}

/// The concrete value, as a guard: the trace holds only for inputs that give the same one.
template <detail::Number T>
CODEGRAPH_GUARDS auto value(const T& number) {
  if constexpr (detail::TracedNumber<T>) {
    return detail::guarded<detail::PlainOf<T>>(number);
  } else {
    return number;
  }
}

/// The concrete value, with no guard. For logging only: a result that depends on it is wrong.
template <detail::Number T>
constexpr auto peek(const T& number) {
  if constexpr (detail::TracedNumber<T>) {
    return detail::from_bits<detail::PlainOf<T>>(detail::Inside::of(number).bits);
  } else {
    return number;
  }
}

/// `a` if the condition holds, else `b`, recorded as data and not as a guard. Both are computed,
/// but nothing of the one not chosen reaches the result.
template <detail::Number Condition, detail::Number A, detail::Number B>
auto select(const Condition& condition, const A& a, const B& b) {
  if constexpr (detail::Mixed<Condition, A, B>) {
    using T = std::common_type_t<detail::PlainOf<A>, detail::PlainOf<B>>;
    const detail::Traced which = detail::operand<bool>(condition);
    const detail::Traced first = detail::operand<T>(a);
    const detail::Traced second = detail::operand<T>(b);
    return detail::Inside::wrap<T>(apply({detail::Op::select, type_of<T>}, which, first, second));
  } else {
    return condition ? a : b;
  }
}

}  // namespace codegraph
