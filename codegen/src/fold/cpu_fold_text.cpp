#include "fold/cpu_fold_text.hpp"

namespace codegraph::detail::cpu_fold_text {

constexpr std::string_view trees = R"(
// A shuffle of two vectors of 32 bytes is cheap only within their halves, which leaves the middle
// quarters of the nodes swapped. That is put right once, after they have been combined.
template <int N>
constexpr bool swaps_quarters = N > 1 && vector_bytes == 32 && sizeof(Terms<N>) == 32;
template <int Width, bool Swaps>
constexpr int place_of(int lane) {
  constexpr int quarter = Swaps ? Width / 4 : Width;
  return lane / quarter == 1 ? lane + quarter : lane / quarter == 2 ? lane - quarter : lane;
}
template <int N>
INLINE Terms<N> reordered(const Terms<N>& terms) {
  if constexpr (!swaps_quarters<N>) return terms;
  else return each<N>([](const auto& x) __attribute__((always_inline)) {
    return x.of_parts([&](int) __attribute__((always_inline)) {
      using Quarters = typename VectorOf<double, 32>::type;
      return (std::decay_t<decltype(x.part[0])>)shuffle<0, 2, 1, 3>((Quarters)x.part[0], (Quarters)x.part[0]);
    });
  }, terms);
}

// Of two vectors' lanes in a row, every other one from `First`. They are still to be reordered.
template <int First, bool Swaps, class V, int... L>
INLINE V every_other(V a, V b, std::integer_sequence<int, L...>) {
  return shuffle<(First + 2 * place_of<sizeof...(L), Swaps>(L))...>(a, b);
}
template <int First, int N>
INLINE Terms<N> every_other(const Terms<N>& a, const Terms<N>& b) {
  if constexpr (N == 1) return First == 0 ? a : b;
  else return each<N>([](const auto& x, const auto& y) __attribute__((always_inline)) {
    using P = std::decay_t<decltype(x)>;
    constexpr int parts = N / P::width;
    return P::of_parts([&](int p) __attribute__((always_inline)) {
      return every_other<First, swaps_quarters<N>>((2 * p < parts ? x : y).part[2 * p % parts],
                                                   (2 * p + 1 < parts ? x : y).part[(2 * p + 1) % parts], Count<P::width>());
    });
  }, a, b);
}
template <int N>
INLINE Terms<1> term_in_lane(const Terms<N>& terms, int lane) {
  if constexpr (N == 1) return terms;
  else return each<1>([&](const auto& x) { return x[lane]; }, terms);
}

// Otherwise each of a vector's two shuffles loads it from memory.
template <int N>
INLINE Terms<N> in_registers(const Terms<N>& terms) {
#ifdef __AVX__
  if constexpr (N > 1) return each<N>([](const auto& x) __attribute__((always_inline)) {
    return x.of_parts([&](int p) __attribute__((always_inline)) {
      auto part = x.part[p];
      asm("" : "+v"(part));
      return part;
    });
  }, terms);
#endif
  return terms;
}

// The totals of the blocks so far, longest first. They merge as the bits of a counter carry.
template <class T>
struct Tree {
  T totals[deepest_tree];
  int depth = 0;

  template <class Merge>
  INLINE void push(T total, i64 number, Merge merge) {
    for (; number & 1; number >>= 1) total = merge(totals[--depth], total);
    totals[depth++] = total;
  }
  template <class Merge>
  INLINE T finish(Merge merge) {
    T total = totals[--depth];
    while (depth > 0) total = merge(totals[--depth], total);
    return total;
  }
};

// The total of `Length` items from `first`, which is a power of two.
template <int Length, class Get, class Merge>
INLINE auto total_of_block(i64 first, const Get& get, const Merge& merge) {
  if constexpr (Length == 1) return get(first);
  else {
    const auto left = total_of_block<Length / 2>(first, get, merge);
    return merge(left, total_of_block<Length / 2>(first + Length / 2, get, merge));
  }
}

template <int N, class Kernel>
INLINE auto combiner(const Kernel& kernel) {
  return [&](const Terms<N>& a, const Terms<N>& b) __attribute__((always_inline)) {
    return kernel.template combine<N>(a, b);
  };
}

// A vector holds N neighbouring nodes of one height. Two such merge into the N above them.
template <class Kernel>
OPAQUE Terms<1> total_along(const Kernel& shared, i64 row, i64 first, i64 present) {
  constexpr int N = Kernel::lanes, unrolled = Kernel::unrolled, streams = Kernel::streams;
  const Kernel kernel = shared;
  const auto get = [&](i64 vector) __attribute__((always_inline)) {
    kernel.template prefetch<N>(row, first + vector * N + Kernel::ahead);
    return in_registers(kernel.template term<N>(row, first + vector * N));
  };
  const auto merge = [&](const Terms<N>& a, const Terms<N>& b) __attribute__((always_inline)) {
    return reordered(kernel.template combine<N>(every_other<0>(a, b), every_other<1>(a, b)));
  };
  Tree<Terms<N>> vectors;
  const i64 whole = present / N;
  i64 at = 0;
  // Where a core reads memory faster in several streams, each takes a part of a block.
  while (streams > 1 && whole - at >= streams * unrolled) {
    const i64 part = (i64(1) << (63 - __builtin_clzll(whole - at))) / streams;
    Tree<Terms<N>> parts[streams];
    for (i64 step = 0; step < part; step += unrolled) {
      for (int one = 0; one < streams; ++one)
        parts[one].push(total_of_block<unrolled>(at + one * part + step, get, merge), step / unrolled, merge);
    }
    for (int one = 0; one < streams; ++one, at += part) vectors.push(parts[one].totals[0], at / part, merge);
  }
  for (; at + unrolled <= whole; at += unrolled) vectors.push(total_of_block<unrolled>(at, get, merge), at / unrolled, merge);
  for (; unrolled > 1 && at < whole; ++at) vectors.push(get(at), at, merge);

  Tree<Terms<1>> tree;
  for (; tree.depth < vectors.depth; ++tree.depth) {
    Terms<N> nodes = vectors.totals[tree.depth];
    for (int left = N; left > 1; left /= 2) nodes = merge(nodes, nodes);
    tree.totals[tree.depth] = term_in_lane(nodes, 0);
  }
  for (at = whole * N; at < present; ++at) tree.push(kernel.template term<1>(row, first + at), at, combiner<1>(kernel));
  return tree.finish(combiner<1>(kernel));
}
)";

constexpr std::string_view total_along_a_row = R"(
template <class Kernel>
constexpr i64 rows_of_a_task = 1;

template <class Kernel, class Take>
void total_of_piece(const Kernel& kernel, i64 row, i64, i64 first, i64 present, char*, Take take) {
  take(row, total_along(kernel, row, first, present));
}
)";

constexpr std::string_view total_across_rows = R"(
template <class Kernel>
constexpr i64 rows_of_a_task = Kernel::lanes * Kernel::strip;

// A strip of vectors goes down the terms together, so that memory is read in long stretches. They
// share the depth of their trees.
template <int N, class Kernel, class Take>
OPAQUE void total_of_strip(const Kernel& shared, i64 row, i64 vectors, i64 first, i64 present, char* scratch, Take take) {
  constexpr int strip = Kernel::lanes / N > Kernel::strip ? Kernel::lanes / N : Kernel::strip;
  const Kernel kernel = shared;
  const auto merge = combiner<N>(kernel);
  Terms<N>* const totals = (Terms<N>*)scratch;
  int depth = 0;
  const auto push = [&](auto length, i64 at) __attribute__((always_inline)) {
    const int merges = __builtin_ctzll(~(at / length));
    depth -= merges;
    for (i64 vector = 0; vector < vectors; ++vector) {
      const auto get = [&](i64 term) __attribute__((always_inline)) {
        return kernel.template term<N>(row + vector * N, term);
      };
      Terms<N> total = total_of_block<decltype(length)::value>(first + at, get, merge);
      for (int above = merges; above-- > 0;) total = merge(totals[(depth + above) * strip + vector], total);
      totals[depth * strip + vector] = total;
    }
    ++depth;
  };
  constexpr int unrolled = Kernel::unrolled;
  i64 at = 0;
  for (; at + unrolled <= present; at += unrolled) push(std::integral_constant<int, unrolled>(), at);
  for (; unrolled > 1 && at < present; ++at) push(std::integral_constant<int, 1>(), at);

  for (i64 vector = 0; vector < vectors; ++vector) {
    Terms<N> total = totals[(depth - 1) * strip + vector];
    for (int above = depth - 1; above-- > 0;) total = merge(totals[above * strip + vector], total);
    for (int lane = 0; lane < N; ++lane) take(row + vector * N + lane, term_in_lane(total, lane));
  }
}

template <class Kernel, class Take>
void total_of_piece(const Kernel& kernel, i64 row, i64 rows, i64 first, i64 present, char* scratch, Take take) {
  constexpr int N = Kernel::lanes;
  if (rows >= N) total_of_strip<N>(kernel, row, rows / N, first, present, scratch, take);
  if (rows % N > 0) total_of_strip<1>(kernel, row + rows / N * N, rows % N, first, present, scratch, take);
}
)";

constexpr std::string_view share_totals = R"(
// Rows are cut into pieces only as far as is needed to give the threads even shares.
template <class Kernel>
void fold(Team& team, const Kernel& kernel) {
  const i64 rows = kernel.rows(), length = kernel.length();
  const i64 height = rows_of_a_task<Kernel>, bands = (rows + height - 1) / height;
  const auto pieces_of = [&](i64 span) { return (length + span - 1) / span; };
  const auto is_even = [&](i64 span) {
    const i64 most = (bands * pieces_of(span) + team.size - 1) / team.size * (span < length ? span : length);
    return team.size == 1 || most * team.size <= bands * length * 33 / 32;
  };
  i64 span = Kernel::shortest_span;
  while (span < length) span *= 2;
  while (span > Kernel::shortest_span && !is_even(span) && rows * pieces_of(span / 2) <= Kernel::most_pieces) span /= 2;
  const i64 pieces = pieces_of(span), tasks = bands * pieces;
  const auto finish = [&](i64 row, const Terms<1>& total) {
    kernel.template put<1>(row, 0, Kernel::has_initial ? kernel.template combine<1>(kernel.initial(), total) : total);
  };

  Terms<1>* const totals = kernel.pieces();
  const bool is_idle = team.rank >= team.size;
  const i64 end = is_idle ? 0 : tasks * (team.rank + 1) / team.size;
  for (i64 task = tasks * team.rank / team.size; task < end; ++task) {
    const i64 row = task / pieces * height, piece = task % pieces, first = piece * span;
    total_of_piece(kernel, row, rows - row < height ? rows - row : height, first,
                   length - first < span ? length - first : span, team.scratch, [&](i64 of_row, const Terms<1>& total) {
      if (pieces == 1) finish(of_row, total);
      else totals[piece * rows + of_row] = total;
    });
  }
  if (pieces == 1) return;
  // One thread combines a few totals sooner than all could meet.
  const bool are_few = rows * pieces <= 2048;
  if (team.size > 1 && !are_few) team.wait();
  if (is_idle) return;
  // The last to arrive sees what the others have written.
  if (team.size > 1 && are_few && __atomic_add_fetch(team.arrivals, 1, __ATOMIC_ACQ_REL) < team.size) return;
  const int rank = are_few ? 0 : team.rank, size = are_few ? 1 : team.size;
  for (i64 row = rows * rank / size; row < rows * (rank + 1) / size; ++row) {
    Tree<Terms<1>> tree;
    for (i64 piece = 0; piece < pieces; ++piece) tree.push(totals[piece * rows + row], piece, combiner<1>(kernel));
    finish(row, tree.finish(combiner<1>(kernel)));
  }
}
)";

constexpr std::string_view scan = R"(
// The lanes of two vectors in turn: the first half of them, or the second. It undoes `every_other`.
template <int First, bool Swaps, class V, int... L>
INLINE V interleaved(V a, V b, std::integer_sequence<int, L...>) {
  constexpr int width = sizeof...(L);
  return shuffle<(place_of<width, Swaps>(First + L / 2) + L % 2 * width)...>(a, b);
}
template <int Half, int N>
INLINE Terms<N> interleaved(const Terms<N>& a, const Terms<N>& b) {
  if constexpr (N == 1) return Half == 0 ? a : b;
  else return each<N>([](const auto& x, const auto& y) __attribute__((always_inline)) {
    using P = std::decay_t<decltype(x)>;
    return P::of_parts([&](int p) __attribute__((always_inline)) {
      const int at = Half * N / P::width + p;
      const auto low = x.part[at / 2], high = y.part[at / 2];
      return at % 2 == 0 ? interleaved<0, swaps_quarters<N>>(low, high, Count<P::width>())
                         : interleaved<P::width / 2, swaps_quarters<N>>(low, high, Count<P::width>());
    });
  }, a, b);
}

template <int N>
INLINE Terms<N> in_every_lane(const Terms<1>& term) {
  return each<N>([](auto x) __attribute__((always_inline)) { return Lanes<decltype(x), N>(x); }, term);
}

// A tree that also knows the prefix of each of its blocks.
template <class Kernel>
struct Prefixes {
  Terms<1> totals[deepest_tree], before[deepest_tree + 1];
  int depth = 0;
  bool has_start;

  Prefixes(const Terms<1>& start, bool exists) : has_start(exists) { before[0] = start; }
  bool exists() const { return has_start || depth > 0; }
  const Terms<1>& prefix() const { return before[depth]; }
  INLINE Terms<1> after_prefix(const Kernel& kernel, const Terms<1>& term) const {
    return exists() ? kernel.template combine<1>(prefix(), term) : term;
  }
  INLINE void push(const Kernel& kernel, Terms<1> total, i64 number) {
    for (; number & 1; number >>= 1) total = kernel.template combine<1>(totals[--depth], total);
    before[depth + 1] = after_prefix(kernel, total);
    totals[depth++] = total;
  }
};

// Some vectors, which are merged up to one. Prefixes are then handed down: a left child has its
// parent's, and a right child that and its sibling's total.
template <int Vectors, class Kernel>
struct Subtree {
  static constexpr int N = Kernel::lanes;
  Subtree<Vectors / 2, Kernel> low, high;
  Terms<N> left;

  INLINE Terms<N> go_up(const Kernel& kernel, i64 first, i64 ahead) {
    const Terms<N> a = low.go_up(kernel, first, ahead), b = high.go_up(kernel, first + Vectors / 2 * N, ahead);
    left = every_other<0>(a, b);
    return reordered(kernel.template combine<N>(left, every_other<1>(a, b)));
  }
  INLINE void go_down(const Kernel& kernel, i64 first, const Terms<N>& prefixes) const {
    const Terms<N> prefix = reordered(prefixes), right = kernel.template combine<N>(prefix, left);
    low.go_down(kernel, first, interleaved<0>(prefix, right));
    high.go_down(kernel, first + Vectors / 2 * N, interleaved<1>(prefix, right));
  }
};
template <class Kernel>
struct Subtree<1, Kernel> {
  static constexpr int N = Kernel::lanes;
  Terms<N> terms;

  INLINE Terms<N> go_up(const Kernel& kernel, i64 first, i64 ahead) {
    kernel.template prefetch<N>(0, first + ahead);
    return terms = in_registers(kernel.template term<N>(0, first));
  }
  INLINE void go_down(const Kernel& kernel, i64 first, const Terms<N>& prefix) const {
    kernel.template put<N>(0, first, Kernel::is_inclusive ? kernel.template combine<N>(prefix, terms) : prefix);
  }
};

// The same above one vector, whose lanes repeat every `Nodes`. It returns their prefixes.
template <int Nodes, class Kernel, int N>
INLINE Terms<N> scan_lanes(const Kernel& kernel, const Terms<N>& nodes, i64 number, Prefixes<Kernel>& tree) {
  if constexpr (Nodes == 1) {
    const Terms<N> prefix = in_every_lane<N>(tree.prefix());
    tree.push(kernel, term_in_lane(nodes, 0), number);
    return prefix;
  } else {
    const Terms<N> left = every_other<0>(nodes, nodes);
    const Terms<N> above = reordered(kernel.template combine<N>(left, every_other<1>(nodes, nodes)));
    const Terms<N> prefix = reordered(scan_lanes<Nodes / 2>(kernel, above, number, tree));
    return interleaved<0>(prefix, kernel.template combine<N>(prefix, left));
  }
}

template <class Kernel>
OPAQUE void scan_piece(const Kernel& shared, i64 first, i64 present, i64 ahead, const Terms<1>& start, bool has_start) {
  constexpr i64 block = Kernel::lanes * Kernel::vectors_of_a_block;
  const Kernel kernel = shared;
  Prefixes<Kernel> tree(start, has_start);
  for (i64 at = 0; at < present;) {
    if (at + block <= present && tree.exists()) {
      Subtree<Kernel::vectors_of_a_block, Kernel> vectors;
      const auto nodes = vectors.go_up(kernel, first + at, ahead);
      vectors.go_down(kernel, first + at, scan_lanes<Kernel::lanes>(kernel, nodes, at / block, tree));
      at += block;
      continue;
    }
    for (const i64 end = at + block < present ? at + block : present; at < end; ++at) {
      const Terms<1> term = kernel.template term<1>(0, first + at);
      kernel.template put<1>(0, first + at, Kernel::is_inclusive ? tree.after_prefix(kernel, term) : tree.prefix());
      if (at + 1 < present) tree.push(kernel, term, at);
    }
  }
}

// In each round, every thread totals a piece that its cache can hold. It then scans it from there,
// while it asks for its next.
template <class Kernel>
void fold(Team& team, const Kernel& kernel) {
  const i64 length = kernel.length();
  if (team.size == 1) return scan_piece(kernel, 0, length, Kernel::ahead, kernel.initial(), Kernel::has_initial);
  i64 span = Kernel::longest_span;
  while (span > Kernel::shortest_span && span * team.size > length) span /= 2;
  const i64 last = (length - 1) / span;
  const bool is_idle = team.rank >= team.size;

  Prefixes<Kernel> tree(kernel.initial(), Kernel::has_initial);
  for (i64 round = 0, first = 0; first <= last; ++round, first += team.size) {
    Terms<1>* const totals = kernel.pieces() + round % 2 * team.size;
    const i64 own = is_idle ? last + 1 : first + team.rank;
    if (own < last) totals[team.rank] = total_along(kernel, 0, own * span, span);
    team.wait();
    for (i64 piece = first; !is_idle && piece < first + team.size && piece <= last; ++piece) {
      if (piece == own)
        scan_piece(kernel, own * span, own < last ? span : length - own * span, team.size * span, tree.prefix(), tree.exists());
      if (piece < last) tree.push(kernel, totals[piece - first], piece);
    }
  }
}
)";

}  // namespace codegraph::detail::cpu_fold_text
