#include "cpu_chunk_text.hpp"

namespace codegraph::detail::cpu_chunk_text {

constexpr std::string_view transposing = R"(
// Lanes whose elements lie one after another in memory are transposed in registers. Shuffles are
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
    constexpr int length = sizeof whole / sizeof(T) / 2;
    store_groups(to, stride, half<0>(whole, Count<length>()));
    store_groups(to + sizeof whole / 32 * stride, stride, half<length>(whole, Count<length>()));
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
)";

constexpr std::string_view chunks = R"(
// Each lane has a chunk of S elements, straight after that of the lane before.
template <class T, class V, int S, int... E>
INLINE void load_chunks(const T* from, V (&chunk)[S], std::integer_sequence<int, E...>) {
  constexpr int q = 16 / sizeof(T);
  if constexpr (is_pack<V>) {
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
  if constexpr (is_pack<V>) {
    V::for_parts([&](int p) __attribute__((always_inline)) {
      const typename V::Vector rows[] = {chunk[E].part[p]...};
      (store_groups(to + p * V::width * S + E * q, S * q, transposed<from_lanes, E>(rows, Count<V::width>())), ...);
    });
  } else {
    ((to[E] = chunk[E]), ...);
  }
}
// A long chunk goes a square at a time, in a loop, since unrolled it would take minutes to compile.
// The last square may overlap the one before.
template <class T, class V, int S, int... E>
INLINE void load_squares(const T* from, V (&chunk)[S], std::integer_sequence<int, E...>) {
  constexpr int q = sizeof...(E);
#pragma GCC unroll 1
  for (int next = 0; next < S; next += q) {
    const int at = next + q <= S ? next : S - q;
    V::for_parts([&](int p) __attribute__((always_inline)) {
      const typename V::Vector rows[] = {load_groups<T, vector_bytes>(from + (p * V::width + E) * S + at, S * q)...};
      ((chunk[at + E].part[p] = transposed<from_memory, E>(rows, Count<V::width>())), ...);
    });
  }
}
template <class T, class V, int S, int... E>
INLINE void store_squares(T* to, const V (&chunk)[S], std::integer_sequence<int, E...>) {
  constexpr int q = sizeof...(E);
#pragma GCC unroll 1
  for (int next = 0; next < S; next += q) {
    const int at = next + q <= S ? next : S - q;
    V::for_parts([&](int p) __attribute__((always_inline)) {
      const typename V::Vector rows[] = {chunk[at + E].part[p]...};
      (store_groups(to + (p * V::width + E) * S + at, S * q, transposed<from_lanes, E>(rows, Count<V::width>())), ...);
    });
  }
}
template <int Ahead, class T, class V, int S>
INLINE void load_chunks(const T* from, V (&chunk)[S]) {
  if constexpr (Ahead > 0) {
#pragma GCC unroll 64
    for (int at = 0; at < int(sizeof chunk); at += 64) __builtin_prefetch((const char*)from + Ahead + at);
  }
  if constexpr (S > 16 && is_pack<V>) load_squares(from, chunk, Count<16 / sizeof(T)>());
  else load_chunks(from, chunk, Count<S>());
}
template <class T, class V, int S>
INLINE void store_chunks(T* to, const V (&chunk)[S]) {
  if constexpr (S > 16 && is_pack<V>) store_squares(to, chunk, Count<16 / sizeof(T)>());
  else store_chunks(to, chunk, Count<S>());
}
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

constexpr std::string_view streamed_lanes = R"(
// Writes around the cache, to an address that is on 16 bytes.
template <class V, class T>
INLINE void stream(T* to, const V& x) {
#ifdef __AVX__
  if constexpr (is_pack<V>) {
    using Piece = typename VectorOf<T, 16>::type;
    Piece pieces[sizeof x / 16];
    store((T*)pieces, x);
#pragma GCC unroll 64
    for (int at = 0; at < int(sizeof x / 16); ++at) asm("vmovntps %1, %0" : "=m"(((Piece*)to)[at]) : "x"(pieces[at]));
    return;
  }
#endif
  store(to, x);
}
)";

}  // namespace codegraph::detail::cpu_chunk_text
