#include "fuzz/programs/serial_run.hpp"

#include <cstring>
#include <limits>

#include "fuzz/programs/walker.hpp"

namespace fuzz {
namespace {

using cg::detail::from_bits;
using cg::detail::to_bits;

/// As C++ converts, but a real that is too large gives the nearest integer, and NaN gives 0.
template <class To, class From>
To converted(From x) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (static_cast<long double>(x) <= Limits::min()) return Limits::min();
    if (static_cast<long double>(x) >= Limits::max()) return Limits::max();
  }
  return static_cast<To>(x);
}

template <std::floating_point T>
T arithmetic(Word word, T a, T b) {
  if (word == Word::add_) return a + b;
  if (word == Word::sub_) return a - b;
  return word == Word::mul_ ? a * b : a / b;
}

template <std::integral T>
T arithmetic(Word word, T a, T b) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto x = static_cast<Unsigned>(a);
  const auto y = static_cast<Unsigned>(b);
  const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
  switch (word) {
    case Word::add_:
      return static_cast<T>(x + y);
    case Word::sub_:
      return static_cast<T>(x - y);
    case Word::mul_:
      return static_cast<T>(x * y);
    case Word::div_:
      return negates || b == 0 ? static_cast<T>(0 - x) : a / b;
    case Word::rem_:
      return negates || b == 0 ? 0 : a % b;
    case Word::both_:
      return a & b;
    case Word::either_:
      return a | b;
    case Word::differ_:
      return a ^ b;
    case Word::shl_:
      return static_cast<T>(x << y % (8 * sizeof(T)));
    default:
      return a >> y % (8 * sizeof(T));
  }
}

class SerialMachine {
 public:
  struct Cell {
    cg::detail::Bits bits = 0;
    bool is_undefined = false;
  };
  using Value = Typed<Cell>;
  using Step = std::function<Value(Value, Value)>;

  SerialMachine(std::size_t instance, bool is_fast) : instance_(instance), is_fast_(is_fast) {}

  Value instance() { return made(static_cast<std::int64_t>(instance_), false); }

  Value convert(Value a, cg::Type type) {
    return with_type(type,
                     [&]<class To>(To) { return this->made(read<To>(a), a.cell.is_undefined); });
  }

  Value unary(Word word, Value a) {
    if (word == Word::invert_) return made(!read<bool>(a), a.cell.is_undefined);
    return promoted(a.type, a.type, [&]<class T>(T) {
      const T x = read<T>(a);
      if constexpr (std::floating_point<T>) {
        return made(word == Word::neg_ ? -x : std::fabs(x), a.cell.is_undefined);
      } else {
        if (word == Word::flip_) return made(~x, a.cell.is_undefined);
        const bool negates = word == Word::neg_ || std::cmp_less(x, 0);
        return made(negates ? arithmetic(Word::sub_, T(), x) : x, a.cell.is_undefined);
      }
    });
  }

  Value binary(Word word, Value a, Value b) {
    const bool is_shift = word == Word::shl_ || word == Word::shr_;
    const bool is_undefined = a.cell.is_undefined || b.cell.is_undefined;
    const Value result = promoted(a.type, is_shift ? a.type : b.type, [&]<class T>(T) {
      const T x = read<T>(a);
      const T y = read<T>(b);
      if (word == Word::lt_) return made(x < y, is_undefined);
      if (word == Word::le_) return made(x <= y, is_undefined);
      if (word == Word::eq_) return made(x == y, is_undefined);
      if (word == Word::ne_) return made(x != y, is_undefined);
      if (word == Word::min_) return made(std::min(x, y), is_undefined);
      if (word == Word::max_) return made(std::max(x, y), is_undefined);
      const bool divides = std::integral<T> && (word == Word::div_ || word == Word::rem_);
      return made(arithmetic(word, x, y), is_undefined || (divides && y == 0));
    });
    const bool keeps_truth =
        word == Word::min_ || word == Word::max_ || (word >= Word::both_ && word <= Word::differ_);
    return keeps_truth && std::max(a.type, b.type) == cg::Type::boolean
               ? convert(result, cg::Type::boolean)
               : result;
  }

  Value function(Word word, const std::array<Value, 3>& x) {
    const auto apply = [&]<class T>(T a, T b, T c) {
      const bool is_tie = a == 0 && b == 0 && std::signbit(a) != std::signbit(b);
      promise.is_void |= (word == Word::copysign_ && std::isnan(b)) ||
                         ((word == Word::fmin_ || word == Word::fmax_) && is_tie);
      return made(apply_function(word, a, b, c),
                  x[0].cell.is_undefined || x[1].cell.is_undefined || x[2].cell.is_undefined);
    };
    return x[0].type == cg::Type::float32
               ? apply(read<float>(x[0]), read<float>(x[1]), read<float>(x[2]))
               : apply(read<double>(x[0]), read<double>(x[1]), read<double>(x[2]));
  }

  static Value select(Value condition, Value a, Value b) {
    return tainted(read<bool>(condition) ? a : b, condition);
  }

  bool holds(Value condition) { return read<bool>(pin(condition)); }

  Value pin(Value a) {
    promise.must_fail |= a.cell.is_undefined;
    promise.may_fail |= std::isnan(read<double>(a));  // Its very bits are guarded.
    promise.path.push_back(a.cell.bits);
    return a;
  }

  static Value gather(cg::Type type, std::span<const Cell> cells, Value index) {
    const auto at = read<std::uint64_t>(index);
    return tainted({type, at < cells.size() ? cells[at] : Cell{0, true}}, index);
  }

  Value branch(cg::Type /*type*/, Value condition, const std::function<Value()>& first,
               const std::function<Value()>& second) {
    return tainted(steer(condition) ? first() : second(), condition);
  }

  Value iterate(Value now, int most, const Step& goes_on, const Step& next) {
    for (int trip = 0;; ++trip) {
      const Value condition = goes_on(now, made(trip, false));
      if (!steer(condition) || trip >= most || condition.cell.is_undefined)
        return tainted(now, condition);
      now = next(now, made(trip, false));
      promise.may_fail |= now.cell.is_undefined;
    }
  }

  void fill(cg::Type /*type*/, std::span<Cell> cells, const std::function<Value(Value)>& element) {
    for (std::size_t at = 0; at < cells.size(); ++at)
      cells[at] = element(made(static_cast<int>(at), false)).cell;
  }

  Promise promise;

 private:
  template <class T>
  static T read(Value a) {
    return with_type(a.type,
                     [&]<class From>(From) { return converted<T>(from_bits<From>(a.cell.bits)); });
  }

  /// Calls `visit` with a zero of the type that C++ computes these in.
  template <class Visit>
  static Value promoted(cg::Type a, cg::Type b, Visit visit) {
    return with_type(std::max(a, b), [&](auto zero) { return visit(+zero); });
  }

  template <class T>
  Value made(T number, bool is_undefined) {
    if constexpr (std::floating_point<T>) {
      // Sums of a few thousand such are exact in any order.
      const double most = std::same_as<T, float> ? 0x1p10 : 0x1p36;
      promise.is_void |= is_fast_ && !(std::fabs(number) < most && number == std::rint(number));
    }
    return {cg::type_of<T>, {to_bits(number), is_undefined}};
  }

  static Value tainted(Value a, Value by) {
    a.cell.is_undefined |= by.cell.is_undefined;
    return a;
  }

  bool steer(Value condition) {
    promise.may_fail |= condition.cell.is_undefined;
    return read<bool>(condition);
  }

  std::size_t instance_;
  bool is_fast_;
};

}  // namespace

Promise run_serially(const Node& script, const Layout& layout, std::span<cg::DynamicArray> batch,
                     std::size_t instance) {
  using Cell = SerialMachine::Cell;
  const std::vector<cg::Argument>& arguments = layout.arguments();
  const auto bytes_of = [&](std::size_t at, std::size_t element) {
    const std::size_t first = arguments[at].is_shared() ? 0 : instance * arguments[at].size;
    return &batch[at].bytes()[(first + element) * size_of(arguments[at].type)];
  };
  std::vector<std::vector<Cell>> cells;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    for (std::size_t element = 0; Cell & cell : cells.emplace_back(arguments[at].size))
      std::memcpy(&cell.bits, bytes_of(at, element++), size_of(arguments[at].type));
  }

  SerialMachine machine(instance, script.find(Word::fast_) != nullptr);
  const std::vector<std::span<Cell>> spans(cells.begin(), cells.end());
  Walker(machine, layout, spans).run(script);

  for (std::size_t at = 0; at < arguments.size(); ++at) {
    for (std::size_t element = 0; const Cell& cell : cells[at]) {
      machine.promise.must_fail |= cell.is_undefined;
      std::memcpy(bytes_of(at, element++), &cell.bits, size_of(arguments[at].type));
    }
  }
  return machine.promise;
}

}  // namespace fuzz
