#include "fuzz/programs/traced_run.hpp"

#include "fuzz/programs/walker.hpp"

namespace fuzz {
namespace {

class TracedMachine {
 public:
  using Cell = cg::detail::Traced;
  using Value = Typed<Cell>;
  using Step = std::function<Value(Value, Value)>;

  static Value instance() { return erased(cg::instance_index()); }

  static Value convert(Value a, cg::Type type) {
    return with_type(type, [&]<class To>(To) {
      return typed(a, [](auto x) { return erased(static_cast<Of<To>>(x)); });
    });
  }

  static Value unary(Word word, Value a) {
    return typed(a, [&]<class T>(T x) {
      if (word == Word::invert_) return erased(!x);
      if constexpr (cg::detail::Whole<T>) {
        if (word == Word::flip_) return erased(~x);
      }
      return word == Word::neg_ ? erased(-x) : erased(abs(+x));
    });
  }

  static Value binary(Word word, Value a, Value b) {
    return typed(a, [&](auto x) { return typed(b, [&](auto y) { return operate(word, x, y); }); });
  }

  static Value function(Word word, const std::array<Value, 3>& x) {
    const auto apply = [&]<class T>(T) {
      return erased(apply_function(word, as<T>(x[0]), as<T>(x[1]), as<T>(x[2])));
    };
    return x[0].type == cg::Type::float32 ? apply(0.0F) : apply(0.0);
  }

  static Value select(Value condition, Value a, Value b) {
    return with_type(a.type, [&]<class T>(T) {
      return erased(cg::select(as<bool>(condition), as<T>(a), as<T>(b)));
    });
  }

  static bool holds(Value condition) { return as<bool>(condition); }

  static Value pin(Value a) {
    return typed(a, []<class T>(T x) { return erased(T(cg::value(x))); });
  }

  static Value gather(cg::Type type, std::span<Cell> cells, Value index) {
    return with_type(type, [&]<class T>(T) {
      return typed(index, [&]<class Index>(Index at) {
        if constexpr (cg::detail::Whole<Index>) return erased(cg::gather(view<T>(cells), at));
        return Value();
      });
    });
  }

  static Value branch(cg::Type type, Value condition, const std::function<Value()>& first,
                      const std::function<Value()>& second) {
    return with_type(type, [&]<class T>(T) {
      return erased(cg::branch(
          as<bool>(condition), [&] { return as<T>(first()); }, [&] { return as<T>(second()); }));
    });
  }

  static Value iterate(Value initial, int most, const Step& goes_on, const Step& next) {
    return with_type(initial.type, [&]<class T>(T) {
      return erased(std::get<0>(cg::while_loop(
          [&](Of<T> now, cg::Int trip) {
            return as<bool>(goes_on(erased(now), erased(trip))) & (trip < most);
          },
          [&](Of<T> now, cg::Int trip) {
            return std::tuple(as<T>(next(erased(now), erased(trip))), trip + 1);
          },
          as<T>(initial), 0)));
    });
  }

  static void fill(cg::Type type, std::span<Cell> cells,
                   const std::function<Value(Value)>& element) {
    with_type(type, [&]<class T>(T) {
      cg::parallel_for(cells.size(), [&](cg::Int at) {
        cg::scatter(view<T>(cells), at, as<T>(element(erased(at))));
      });
    });
  }

 private:
  template <class T>
  using Of = cg::detail::TracedOf<T>;

  template <class T>
  static Of<T> as(Value a) {
    return cg::detail::Inside::wrap<T>(a.cell);
  }

  template <class T>
  static std::span<Of<T>> view(std::span<Cell> cells) {
    return cg::detail::Declared<T, cg::Role::inout>::view(cells);
  }

  template <class T>
  static Value erased(const T& number) {
    return {cg::type_of<cg::detail::PlainOf<T>>, cg::detail::Inside::of(number)};
  }

  template <class Visit>
  static Value typed(Value a, Visit visit) {
    return with_type(a.type, [&]<class T>(T) { return visit(as<T>(a)); });
  }

  template <class A, class B>
  static Value operate(Word word, A a, B b) {
    if constexpr (cg::detail::Whole<A> && cg::detail::Whole<B>) {
      if (word == Word::rem_) return erased(a % b);
      if (word == Word::both_) return erased(a & b);
      if (word == Word::either_) return erased(a | b);
      if (word == Word::differ_) return erased(a ^ b);
      if (word == Word::shl_) return erased(a << b);
      if (word == Word::shr_) return erased(a >> b);
    }
    if (word == Word::add_) return erased(a + b);
    if (word == Word::sub_) return erased(a - b);
    if (word == Word::mul_) return erased(a * b);
    if (word == Word::div_) return erased(a / b);
    if (word == Word::lt_) return erased(a < b);
    if (word == Word::le_) return erased(a <= b);
    if (word == Word::eq_) return erased(a == b);
    if (word == Word::ne_) return erased(a != b);
    return word == Word::min_ ? erased(min(a, b)) : erased(max(a, b));
  }
};

}  // namespace

cg::detail::ErasedBody body_of(const Node& script, const Layout& layout) {
  return [&script, layout](std::span<const std::span<cg::detail::Traced>> arguments) {
    TracedMachine machine;
    Walker(machine, layout, arguments).run(script);
  };
}

}  // namespace fuzz
