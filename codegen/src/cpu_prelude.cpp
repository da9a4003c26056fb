// The definitions that CPU kernels are written in. A kernel's body is a template on its number of
// lanes, so each comes in two forms: for a `Pack` of lanes, and for a plain number.
#include <set>

#include "frames.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view packs = R"(
template <class T, int Bytes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Bytes)));
};

// N lanes, in as many registers as they fill. Each operation takes the registers in turn.
template <class T, int N, class = std::make_integer_sequence<int, N * sizeof(T) / vector_bytes>>
struct Pack;
template <class T, int N, int... P>
struct Pack<T, N, std::integer_sequence<int, P...>> {
  using Element = T;
  using Vector = typename VectorOf<T, vector_bytes>::type;
  using Signs = Pack<std::conditional_t<sizeof(T) == 4, i32, i64>, N>;
  static constexpr int lanes = N, width = vector_bytes / sizeof(T);
  Vector part[sizeof...(P)];

  Pack() = default;
  INLINE Pack(T x) : part{(void(P), x - Vector{})...} {}
  template <class U>
  INLINE explicit Pack(const Pack<U, N>& x) {
    if constexpr (sizeof(U) == sizeof(T)) {
      ((part[P] = __builtin_convertvector(x.part[P], Vector)), ...);
    } else {
      *this = of_lanes([&](int lane) { return T(x[lane]); });
    }
  }

  template <class F>
  INLINE static Pack of_parts(F f) {
    Pack result;
    ((result.part[P] = (Vector)f(P)), ...);
    return result;
  }
  template <class F>
  INLINE static Pack of_lanes(F f) {
    return of_parts([&](int p) __attribute__((always_inline)) {
      return vector(f, p * width, std::make_integer_sequence<int, width>());
    });
  }
  template <class F, int... L>
  INLINE static Vector vector(F f, int first, std::integer_sequence<int, L...>) {
    return Vector{T(f(first + L))...};
  }
  template <class F>
  INLINE static void for_parts(F f) { (f(P), ...); }
  INLINE T operator[](int lane) const { return part[lane / width][lane % width]; }

#define OPERATOR(Result, op)                                      \
  friend INLINE Result operator op(const Pack& a, const Pack& b) { \
    Result result;                                                \
    ((result.part[P] = (typename Result::Vector)(a.part[P] op b.part[P])), ...); \
    return result;                                                \
  }
  OPERATOR(Pack, +) OPERATOR(Pack, -) OPERATOR(Pack, *) OPERATOR(Pack, /) OPERATOR(Pack, %)
  OPERATOR(Pack, &) OPERATOR(Pack, |) OPERATOR(Pack, ^) OPERATOR(Pack, <<) OPERATOR(Pack, >>)
  OPERATOR(Signs, <) OPERATOR(Signs, <=) OPERATOR(Signs, ==) OPERATOR(Signs, !=)
#undef OPERATOR
  INLINE Pack operator-() const { return of_parts([&](int p) { return -part[p]; }); }
  INLINE Pack operator~() const { return of_parts([&](int p) { return ~part[p]; }); }
  INLINE Pack operator!() const { return ~*this; }
};

template <class T, int N>
using Lanes = std::conditional_t<N == 1, T, Pack<T, N>>;
)";

constexpr std::string_view truths = R"(
// In a pack, true is a lane with every bit set.
template <class T, int N>
using Truths = std::conditional_t<N == 1, bool, Pack<T, N>>;
template <class Mask, class X>
INLINE Mask truth(const X& x) {
  if constexpr (std::is_class_v<Mask> && !std::is_class_v<X>) return Mask(x ? -1 : 0);
  else return Mask(x);
}
)";

constexpr std::string_view scalar_select = R"(
template <class T>
INLINE T select(bool condition, T a, T b) { return condition ? a : b; }
)";

constexpr std::string_view vector_select = R"(template <class M, class T, int N>
INLINE Pack<T, N> select(const Pack<M, N>& condition, const Pack<T, N>& a, const Pack<T, N>& b) {
  const typename Pack<T, N>::Signs mask(condition);
  return a.of_parts([&](int p) { return mask.part[p] < 0 ? a.part[p] : b.part[p]; });
}
)";

constexpr std::string_view scalar_guards = R"(
// When one of several lanes fails a guard, they all run again, one at a time.
template <class Site>
INLINE bool fail(u32* any_failure, u32& failure, const Site& site, int lanes) {
  if constexpr (!std::is_class_v<Site>) {
    if (lanes == 1) {
      __atomic_store_n(any_failure, 1U, __ATOMIC_RELAXED);
      __atomic_store_n(&failure, site + 1, __ATOMIC_RELAXED);
    }
  }
  return false;
}
INLINE bool all(bool condition) { return condition; }
)";

constexpr std::string_view vector_guards = R"(template <class T, int N>
INLINE bool all(const Pack<T, N>& condition) {
  auto common = condition.part[0];
  condition.for_parts([&](int p) { common &= condition.part[p]; });
  const auto words = (typename VectorOf<i64, vector_bytes>::type)common;
  i64 word = -1;
#pragma GCC unroll 8
  for (int at = 0; at < vector_bytes / 8; ++at) word &= words[at];
  return word == -1;
}
)";

constexpr std::string_view adjacent = R"(
template <class V, class T>
INLINE V load(const T* from) {
  if constexpr (std::is_class_v<V>) {
    return V::of_parts([&](int p) {
      typename V::Vector part;
      __builtin_memcpy(&part, from + p * V::width, sizeof part);
      return part;
    });
  } else {
    return *from;
  }
}
template <class V, class T>
INLINE void store(T* to, const V& x) {
  if constexpr (std::is_class_v<V>) {
    x.for_parts([&](int p) {
      const auto part = x.part[p];
      __builtin_memcpy(to + p * V::width, &part, sizeof part);
    });
  } else {
    *to = x;
  }
}
)";

constexpr std::string_view scattered = R"(
template <class V>
INLINE auto lane_of(const V& x, int lane) {
  if constexpr (std::is_class_v<V>) return x[lane];
  else return x;
}
template <class V, class T, class Index>
INLINE V gather(const T* from, i64 first, i64 stride, const Index& index, i64 scale) {
  const auto get = [&](int lane) { return from[first + lane * stride + lane_of(index, lane) * scale]; };
  if constexpr (std::is_class_v<V>) return V::of_lanes(get);
  else return get(0);
}
template <class V, class T, class Index>
INLINE void scatter(T* to, i64 first, i64 stride, const Index& index, i64 scale, const V& x) {
#pragma GCC unroll 16
  for (int lane = 0; lane < int(sizeof x / sizeof lane_of(x, 0)); ++lane) {
    to[first + lane * stride + lane_of(index, lane) * scale] = T(lane_of(x, lane));
  }
}
template <class V, class T>
INLINE V gather(const T* from, i64 stride) { return gather<V>(from, 0, stride, 0, 0); }
template <class V, class T>
INLINE void scatter(T* to, i64 stride, const V& x) { scatter(to, 0, stride, 0, 0, x); }
)";

constexpr std::string_view chunks = R"(
// Lanes whose chunks of S elements lie one after another are transposed in registers. Shuffles are
// cheap within 16 bytes, so a register is taken as groups of that size, each with lanes of its own.
template <class T, int Bytes>
INLINE auto load_groups(const T* from, i64 stride) {
  typename VectorOf<T, Bytes>::type whole;
  if constexpr (Bytes == 16) {
    __builtin_memcpy(&whole, from, 16);
  } else {
    whole = join(load_groups<T, Bytes / 2>(from, stride),
                 load_groups<T, Bytes / 2>(from + Bytes / 32 * stride, stride));
  }
  return whole;
}
template <class T, class V>
INLINE void store_groups(T* to, i64 stride, V whole) {
  if constexpr (sizeof whole == 16) {
    __builtin_memcpy(to, &whole, 16);
  } else {
    constexpr int half = sizeof whole / sizeof(T) / 2;
    store_groups(to, stride, part<0>(whole, Count<half>()));
    store_groups(to + sizeof whole / 32 * stride, stride, part<half>(whole, Count<half>()));
  }
}
// In each group, output R takes for its lane j the element From(R, j) of the S inputs.
template <int From(int, int, int, int), int R, int S, class V, int... L>
INLINE V transposed(const V (&rows)[S], std::integer_sequence<int, L...>) {
  constexpr int width = sizeof...(L), q = 16 * width / sizeof(V);
  constexpr int f[4] = {From(S, q, R, 0), From(S, q, R, 1), From(S, q, R, 2 % q), From(S, q, R, 3 % q)};
  if constexpr (q == 2) {
    return SHUFFLE(rows[f[0] / 2], rows[f[1] / 2], (L % 2 * width + L / 2 * 2 + f[L % 2] % 2)...);
  } else {
    const V low = SHUFFLE(rows[f[0] / 4], rows[f[1] / 4],
                          (L % 4 / 2 * width + L / 4 * 4 + (f[L % 4 / 2] & 2) + L % 2)...);
    const V high = SHUFFLE(rows[f[2] / 4], rows[f[3] / 4],
                           (L % 4 / 2 * width + L / 4 * 4 + (f[2 + L % 4 / 2] & 2) + L % 2)...);
    return SHUFFLE(low, high, (L % 4 / 2 * width + L / 4 * 4 + L % 2 * 2 + f[L % 4] % 2)...);
  }
}
constexpr int from_memory(int s, int, int element, int lane) { return lane * s + element; }
constexpr int from_lanes(int s, int q, int row, int at) { return (row * q + at) % s * q + (row * q + at) / s; }

template <class T, class V, int S, int... E>
INLINE void load_chunks(const T* from, V (&chunk)[S], std::integer_sequence<int, E...>) {
  constexpr int q = 16 / sizeof(T);
  if constexpr (std::is_class_v<V>) {
    V::for_parts([&](int p) __attribute__((always_inline)) {
      const typename V::Vector rows[] = {load_groups<T, vector_bytes>(from + p * V::width * S + E * q, S * q)...};
      ((chunk[E].part[p] = transposed<from_memory, E>(rows, Count<V::width>())), ...);
    });
  } else {
    ((chunk[E] = from[E]), ...);
  }
}
template <class T, class V, int S, int... E>
INLINE void store_chunks(T* to, const V (&chunk)[S], std::integer_sequence<int, E...>) {
  constexpr int q = 16 / sizeof(T);
  if constexpr (std::is_class_v<V>) {
    V::for_parts([&](int p) __attribute__((always_inline)) {
      const typename V::Vector rows[] = {chunk[E].part[p]...};
      (store_groups(to + p * V::width * S + E * q, S * q, transposed<from_lanes, E>(rows, Count<V::width>())), ...);
    });
  } else {
    ((to[E] = chunk[E]), ...);
  }
}
template <int Ahead, class T, class V, int S>
INLINE void load_chunks(const T* from, V (&chunk)[S]) {
  if constexpr (Ahead > 0) {
#pragma GCC unroll 64
    for (int at = 0; at < int(sizeof chunk); at += 64) __builtin_prefetch((const char*)from + Ahead + at);
  }
  load_chunks(from, chunk, Count<S>());
}
template <class T, class V, int S>
INLINE void store_chunks(T* to, const V (&chunk)[S]) { store_chunks(to, chunk, Count<S>()); }
)";

constexpr std::string_view streams = R"(
// Writes around the cache. That is quick only if each line is finished before the next is begun.
template <class T, class V, int S>
INLINE void stream_chunks(T* to, const V (&chunk)[S]) {
#ifdef __AVX__
  using Piece = typename VectorOf<T, 16>::type;
  if constexpr (sizeof chunk % 16 == 0) {
    Piece pieces[sizeof chunk / 16];
    store_chunks((T*)pieces, chunk);
#pragma GCC unroll 64
    for (int at = 0; at < int(sizeof chunk / 16); ++at) asm("vmovntps %1, %0" : "=m"(((Piece*)to)[at]) : "x"(pieces[at]));
    return;
  }
#endif
  store_chunks(to, chunk);
}
)";

constexpr std::string_view shuffles = R"(
template <int N>
using Count = std::make_integer_sequence<int, N>;
template <int... I, class V>
INLINE auto shuffle(V a, V b) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(a, b, I...);
#else
  using T = std::decay_t<decltype(a[0])>;
  constexpr int width = sizeof a / sizeof(T);
  return typename VectorOf<T, sizeof...(I) * sizeof(T)>::type{(I < width ? a : b)[I % width]...};
#endif
}
#define SHUFFLE(a, b, ...) shuffle<__VA_ARGS__>(a, b)
template <class V, int... L>
INLINE auto join(V a, V b, std::integer_sequence<int, L...>) { return shuffle<L...>(a, b); }
template <class V>
INLINE auto join(V a, V b) { return join(a, b, Count<2 * sizeof a / sizeof a[0]>()); }
template <int First, class V, int... L>
INLINE auto part(V x, std::integer_sequence<int, L...>) { return shuffle<(First + L)...>(x, x); }
)";

constexpr std::string_view tasks = R"(
// The threads are rows of `extent`, cut into tasks of Wide lanes. This runs some of the tasks.
template <int Wide, int Narrow, class Kernel>
void run_tasks(const Kernel& shared, i64 extent, i64 begin, i64 end) {
  const Kernel kernel = shared;
  const i64 per_row = (extent + Wide - 1) / Wide;
  for (i64 row = begin / per_row; row * per_row < end; ++row) {
    i64 at = begin > row * per_row ? (begin - row * per_row) * Wide : 0;
    const i64 stop = end - row * per_row < per_row ? (end - row * per_row) * Wide : extent;
    while (at < stop) {
      if constexpr (Wide > 1) {
        while (at + Wide <= stop && kernel.template run<Wide>(row, at)) at += Wide;
      }
      const i64 rest = at + Wide < stop ? at + Wide : stop;
      if constexpr (Narrow > 1) {
        while (at + Narrow <= rest && kernel.template run<Narrow>(row, at)) at += Narrow;
      }
      for (; at < rest; ++at) kernel.template run<1>(row, at);
    }
  }
)";

constexpr std::string_view fence = R"(#ifdef __AVX__
  __builtin_ia32_sfence();  // Streamed stores are not otherwise ordered.
#endif
)";

constexpr std::string_view scheduling = R"(
#if __GNUC__ >= 12 && !defined(__clang__)
// Otherwise g++ leaves a loop's vectors in flight in the order written, and spills them.
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif
)";

constexpr std::string_view serial_launch = R"(
template <int Wide, int Narrow, class Kernel>
void launch(const Kernel& kernel, i64 rows, i64 extent, int) {
  run_tasks<Wide, Narrow>(kernel, extent, 0, rows * ((extent + Wide - 1) / Wide));
}
)";

constexpr std::string_view openmp_launch = R"(
extern "C" int omp_get_max_threads();

template <int Wide, int Narrow, class Kernel>
void launch(const Kernel& kernel, i64 rows, i64 extent, int workers) {
  const i64 tasks = rows * ((extent + Wide - 1) / Wide);
  if (workers > tasks) workers = int(tasks);
  if (workers > 1 && workers > omp_get_max_threads()) workers = omp_get_max_threads();
  if (workers <= 1) return run_tasks<Wide, Narrow>(kernel, extent, 0, tasks);

  // Several pieces each, so that a worker that is held up does not hold up the rest.
  const i64 piece = (tasks + 16 * workers - 1) / (16 * workers);
  fenv_t callers;
  fegetenv(&callers);
#pragma omp parallel num_threads(workers)
  {
    fenv_t own;
    fegetenv(&own);
    fesetenv(&callers);
#pragma omp for schedule(dynamic) nowait
    for (i64 begin = 0; begin < tasks; begin += piece) {
      run_tasks<Wide, Narrow>(kernel, extent, begin, begin + piece < tasks ? begin + piece : tasks);
    }
    fesetenv(&own);
  }
}
)";

/// `pattern` once for each operand, with `{0}` as its name.
std::string for_operands(const OpInfo& op, std::string_view pattern) {
  std::vector<std::string> texts;
  for (const char name : std::string_view("abc").substr(0, static_cast<std::size_t>(op.arity))) {
    texts.push_back(fmt::format(fmt::runtime(pattern), name));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

void print_function(const Context& context, const OpInfo& op, Type type, bool for_packs,
                    Writer& out) {
  const std::string_view number = value_type(type);
  const std::string symbol = vector_math_symbol(op.op, type, context.target.vector_bytes);
  const bool has_vector_form = context.target.vector_math.contains(symbol);
  const std::string vector = fmt::format("VectorOf<{}, vector_bytes>::type", number);

  std::string scalar;
  out.blank();
  if (has_vector_form) {
    // One number goes the same way as a vector, so a result does not depend on its lane.
    out.line("extern \"C\" [[gnu::const]] {} {}({});", vector, symbol, for_operands(op, vector));
    scalar = fmt::format("{}({})[0]", symbol, for_operands(op, "{0} - " + vector + "()"));
  } else if (op.op == Op::fmin || op.op == Op::fmax) {
    scalar = fmt::format("(b {} a) | (a != a) ? b : a", op.op == Op::fmin ? "<" : ">");
  } else {
    scalar = fmt::format("__builtin_{}{}({})", op.name, type == Type::float32 ? "f" : "",
                         for_operands(op, "{0}"));
  }
  out.line("INLINE {} {}({}) {{ return {}; }}", number, op.name,
           for_operands(op, std::string(number) + " {0}"), scalar);
  if (!for_packs) return;

  const std::string pack = fmt::format("Pack<{}, N>", number);
  out.line("template <int N>");
  out.open("INLINE {} {}({})", pack, op.name, for_operands(op, "const " + pack + "& {0}"));
  if (has_vector_form) {
    out.line("return a.of_parts([&](int p) {{ return {}({}); }});", symbol,
             for_operands(op, "{0}.part[p]"));
  } else {
    out.line("return a.of_lanes([&](int lane) {{ return {}({}); }});", op.name,
             for_operands(op, "{0}[lane]"));
  }
  out.close();
}

}  // namespace

std::string vector_math_symbol(Op op, Type type, int vector_bytes) {
  const char isa =
      std::string_view("bde")[static_cast<std::size_t>(vector_bytes / 32)];  // SSE, AVX2, AVX-512
  return fmt::format("_ZGV{}N{}{}_{}{}", isa, vector_bytes / static_cast<int>(size_of(type)),
                     std::string(static_cast<std::size_t>(info(op).arity), 'v'), info(op).name,
                     type == Type::float32 ? "f" : "");
}

std::string cpu_prelude(const Context& context, std::string_view kernels) {
  const auto uses = [&](std::string_view word) {
    return kernels.find(word) != std::string_view::npos;
  };
  const bool has_packs = uses(", N>;");
  Writer out;
  const auto add_if = [&](bool is_needed, std::string_view text) {
    if (is_needed) out.verbatim(text);
  };

  add_if(has_packs && uses("for ("), scheduling);
  out.blank();
  out.line("#define INLINE inline __attribute__((always_inline))");
  out.line("constexpr int vector_bytes = {};", context.target.vector_bytes);
  out.verbatim(has_packs ? packs : packs.substr(0, packs.find("\n// N lanes")));
  add_if(uses("Truths<"), truths);
  add_if(uses("select("), scalar_select);
  add_if(uses("select(") && has_packs, vector_select);
  add_if(uses("all("), scalar_guards);
  add_if(uses("all(") && has_packs, vector_guards);
  add_if(uses("load<") || uses("store("), adjacent);
  add_if(uses("gather<") || uses("scatter("), scattered);
  const bool has_chunks = uses("load_chunks<") || uses("_chunks(");
  add_if(has_chunks, shuffles);
  add_if(has_chunks, chunks);
  add_if(uses("stream_chunks("), streams);

  std::set<std::pair<Op, Type>> functions;
  for (const Kernel& kernel : context.program.kernels) {
    for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
      const Operation operation = compute.operation;
      if (info(operation.op()).is_function) functions.emplace(operation.op(), operation.operands());
    });
  }
  for (const auto& [op, type] : functions) print_function(context, info(op), type, has_packs, out);

  out.verbatim(tasks);
  add_if(uses("stream_chunks("), fence);
  out.line("}}");
  out.verbatim(context.target.openmp ? openmp_launch : serial_launch);
  return std::move(out).take();
}

}  // namespace codegraph::detail
