// The definitions that CPU kernels are written in. A kernel's body is a template on its number of
// lanes, so each comes in two forms: for a `Pack` of lanes, and for a plain number.
#include "cpu_chunk_text.hpp"
#include "cpu_functions.hpp"
#include "cpu_strips.hpp"
#include "frames.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view vectors = R"(
template <class T, int Bytes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Bytes)));
};
template <class T>
constexpr bool is_pack = std::is_class<T>::value;
)";

constexpr std::string_view packs = R"(
template <class T, int N>
struct Registers {
  using Numbers = Count<N * sizeof(T) / vector_bytes>;
};
// N lanes, in as many registers as they fill. Each operation takes the registers in turn.
template <class T, int N, class = typename Registers<T, N>::Numbers>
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
    } else if constexpr (std::is_integral<U>::value && std::is_integral<T>::value && sizeof(U) < sizeof(T)) {
      *this = of_halves(x, std::is_signed<U>::value ? x >> 31 : 0);
    } else if constexpr (std::is_integral<U>::value && std::is_integral<T>::value) {
      ((part[P] = even_lanes((Vector)x.part[2 * P], (Vector)x.part[2 * P + 1], Count<width>())), ...);
    } else if constexpr (sizeof(U) < sizeof(T)) {
      ((part[P] = __builtin_convertvector(half<P % 2 * width>(x.part[P / 2], Count<width>()), Vector)), ...);
    } else {
      using Half = typename VectorOf<T, vector_bytes / 2>::type;
      ((part[P] = join(__builtin_convertvector(x.part[2 * P], Half), __builtin_convertvector(x.part[2 * P + 1], Half))), ...);
    }
  }

  template <class Half>
  INLINE static Pack of_halves(const Half& low, const Half& high) {
    Pack result;
    ((result.part[P] = (Vector)zip<P % 2 * width>(low.part[P / 2], high.part[P / 2], Count<2 * width>())), ...);
    return result;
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
  if constexpr (is_pack<Mask> && !is_pack<X>) return Mask(x ? -1 : 0);
  else if constexpr (is_pack<Mask> && sizeof(X) < sizeof(Mask)) return Mask::of_halves(x, x);
  else return Mask(x);
}
)";

constexpr std::string_view scalar_select = R"(
template <class T>
INLINE T select(bool condition, T a, T b) { return condition ? a : b; }
)";

constexpr std::string_view vector_select = R"(template <class M, class T, int N>
INLINE Pack<T, N> select(const Pack<M, N>& condition, const Pack<T, N>& a, const Pack<T, N>& b) {
  const auto mask = truth<typename Pack<T, N>::Signs>(condition);
  return a.of_parts([&](int p) {
    using Bits = std::decay_t<decltype(mask.part[p])>;
    if constexpr (vector_bytes == 64) return (mask.part[p] & (Bits)a.part[p]) | (~mask.part[p] & (Bits)b.part[p]);
    else return mask.part[p] < 0 ? a.part[p] : b.part[p];
  });
}
)";

constexpr std::string_view scalar_guards = R"(
// When one of several lanes fails a guard, they all run again, one at a time.
template <class Site>
INLINE bool fail(u32* any_failure, u32& failure, const Site& site, int lanes) {
  if constexpr (!is_pack<Site>) {
    if (lanes == 1) {
      __atomic_store_n(any_failure, 1U, __ATOMIC_RELAXED);
      __atomic_store_n(&failure, site + 1, __ATOMIC_RELAXED);
    }
  }
  return false;
}
INLINE bool all(bool condition) { return condition; }
INLINE bool any(bool condition) { return condition; }
)";

constexpr std::string_view vector_guards = R"(template <class T, int N>
INLINE bool any(const Pack<T, N>& condition) {
  auto some = condition.part[0];
  condition.for_parts([&](int p) { some |= condition.part[p]; });
  const auto words = (typename VectorOf<long long, sizeof some>::type)some;
#ifdef __AVX512F__
  if constexpr (vector_bytes == 64) return __builtin_ia32_cmpq512_mask(words, words ^ words, 4, -1) != 0;
#endif
#ifdef __AVX__
  if constexpr (vector_bytes == 32) return !__builtin_ia32_ptestz256(words, words);
#endif
  i64 word = 0;
  for (int at = 0; at < vector_bytes / 8; ++at) word |= words[at];
  return word != 0;
}
template <class T, int N>
INLINE bool all(const Pack<T, N>& condition) { return !any(!condition); }
)";

constexpr std::string_view counting = R"(
template <class V>
INLINE V count_from(i64 first, i64 step = 1) {
  if constexpr (is_pack<V>) return V(first) + V::of_lanes([&](int lane) { return lane * step; });
  else return first;
}
)";

constexpr std::string_view adjacent = R"(
template <class V, class T>
INLINE V load(const T* from) {
  if constexpr (is_pack<V>) {
    return V::of_parts([&](int p) {
      typename VectorOf<T, V::width * sizeof(T)>::type part;
      __builtin_memcpy(&part, from + p * V::width, sizeof part);
      return __builtin_convertvector(part, typename V::Vector);
    });
  } else {
    return *from;
  }
}
template <class V, class T>
INLINE void store(T* to, const V& x) {
  if constexpr (is_pack<V>) {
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
  if constexpr (is_pack<V>) return x[lane];
  else return x;
}
template <class V, class T, class Index>
INLINE V gather(const T* from, i64 first, i64 stride, const Index& index, i64 scale) {
#ifdef __AVX512F__
  // Taking lanes out of so wide a register one by one costs more than the loads.
  if constexpr (is_pack<V> && is_pack<Index> && std::is_floating_point<T>::value && vector_bytes == 64) {
    if (stride == 0 && scale == 1) {
      return V::of_parts([&](int p) __attribute__((always_inline)) {
        typename VectorOf<i32, 4 * V::width>::type at;
        __builtin_memcpy(&at, (const i32*)&index + p * V::width, sizeof at);
        if constexpr (sizeof(T) == 4) return __builtin_ia32_gathersiv16sf(typename V::Vector{}, from + first, at, -1, 4);
        else return __builtin_ia32_gathersiv8df(typename V::Vector{}, from + first, at, -1, 8);
      });
    }
  }
#endif
  const auto get = [&](int lane) { return from[first + lane * stride + lane_of(index, lane) * scale]; };
  if constexpr (is_pack<V>) return V::of_lanes(get);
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
template <class V, int... L>
INLINE V even_lanes(V a, V b, std::integer_sequence<int, L...>) {
  if constexpr (sizeof a == 32) {
    // Crossing between the halves is slow, and so is done once.
    using Reals = typename VectorOf<f32, sizeof a>::type;
    const auto pairs = (typename VectorOf<double, sizeof a>::type)shuffle<0, 2, 8, 10, 4, 6, 12, 14>((Reals)a, (Reals)b);
    return (V)shuffle<0, 2, 1, 3>(pairs, pairs);
  } else {
    return shuffle<(2 * L)...>(a, b);
  }
}
template <int First, class V, int... L>
INLINE V zip(V a, V b, std::integer_sequence<int, L...>) { return shuffle<(First + L / 2 + L % 2 * int(sizeof...(L)))...>(a, b); }
template <int First, class V, int... L>
INLINE auto half(V x, std::integer_sequence<int, L...>) { return shuffle<(First + L)...>(x, x); }
)";

constexpr std::string_view equal_lengths = R"(
// Lanes run together only if their loops have one length.
template <int N, class T>
INLINE bool are_equal(const T* lengths) {
  bool equal = true;
  for (int lane = 1; lane < N; ++lane) equal &= lengths[lane] == lengths[0];
  return equal;
}
)";

constexpr std::string_view prefetching = R"(
// Past its own end a table gives some other index, and asking for a wrong address does no harm.
template <class T, class Entry>
INLINE void prefetch(const T* array, i64 offset, const Entry* table, i64 at, i64 size) {
  __builtin_prefetch((const void*)(u64(array) + (offset + table[at < size ? at : 0]) * sizeof(T)));
}
)";

constexpr std::string_view prefetching_lanes = R"(
// Into that level of cache. Past the array's end the address is wrong, which does no harm.
template <int N, int Level = 2, class T>
INLINE void prefetch_lanes(const T* array, i64 at) {
  for (u64 byte = 0; byte < N * sizeof(T); byte += 64)
    __builtin_prefetch((const void*)(u64(array) + at * sizeof(T) + byte), 0, 4 - Level);
}
)";

constexpr std::string_view scheduling = R"(
#if __GNUC__ >= 12 && !defined(__clang__)
// Otherwise g++ leaves a loop's vectors in flight in the order written, and spills them.
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif
)";

}  // namespace

void print_cpu_prelude(const Target& target, const Needs& needs, Writer& out) {
  const auto uses = [&](std::string_view word) { return needs.uses(word); };
  const bool has_packs = uses(", N>;");
  const auto add_if = [&](bool is_needed, std::string_view text) {
    if (is_needed) out.verbatim(text);
  };

  add_if(has_packs && uses("for (") && !needs.has_tiles, scheduling);
  out.blank();
  out.line("#define INLINE inline __attribute__((always_inline))");
  out.line("constexpr int vector_bytes = {};",
           target.is_standalone ? "VECTOR_BYTES" : fmt::to_string(target.vector_bytes));
  out.verbatim(vectors);
  add_if(has_packs, shuffles);
  add_if(has_packs, packs);
  add_if(has_packs, truths);
  add_if(uses("select("), scalar_select);
  add_if(uses("select(") && has_packs, vector_select);
  const bool tests_lanes = uses("all(") || uses("any(");
  add_if(tests_lanes, scalar_guards);
  add_if(tests_lanes && has_packs, vector_guards);
  add_if(uses("count_from<"), counting);
  add_if(uses("load<") || uses("store(") || uses(" stream("), adjacent);
  add_if(uses(" stream("), cpu_chunk_text::streamed_lanes);
  add_if(uses("gather<") || uses("scatter("), scattered);
  const bool has_chunks = has_packs && (uses("load_chunks<") || uses("_chunks("));
  add_if(has_chunks || uses("_strip("), cpu_chunk_text::transposing);
  add_if(has_chunks, cpu_chunk_text::chunks);
  add_if(uses("_strip("), cpu_strip_movers());
  add_if(uses("stream_chunks("), cpu_chunk_text::streams);

  print_cpu_functions(target, needs, has_packs, out);
  add_if(uses("  prefetch("), prefetching);
  add_if(uses("prefetch_lanes<"), prefetching_lanes);
  add_if(uses("are_equal<"), equal_lengths);
  print_cpu_teams(target, needs, out);
}

}  // namespace codegraph::detail
