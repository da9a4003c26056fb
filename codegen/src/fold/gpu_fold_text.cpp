#include "fold/gpu_fold_text.hpp"

namespace codegraph::detail::gpu_fold_text {

constexpr std::string_view levels = R"(
// Level 0 is the terms. Each later one is the totals of the pieces of the one before.
typedef struct {
  i64 inputs, pieces;  // In a row.
  i64 inputs_start, pieces_start;
} Level;

INLINE Level level_at(int number, i64 length) {
  Level level = {length, (length + FIRST_SPAN - 1) / FIRST_SPAN, 0, 0};
  for (; number > 0; --number) {
    level.inputs = level.pieces;
    level.inputs_start = level.pieces_start;
    level.pieces_start += level.inputs;
    level.pieces = (level.inputs + SPAN - 1) / SPAN;
  }
  return level;
}

#define KEPT(start, size, row, at) \
  ((GLOBAL Term*)PIECES)[ROWS * (start) + (LANES_ARE_ROWS ? (at) * ROWS + (row) : (row) * (size) + (at))]
#define INPUT(at) (is_first ? TERM(row, at) : KEPT(level.inputs_start, level.inputs, row, at))

INLINE void finish_piece(Level level, i64 row, i64 piece, Term total, PARAMETERS) {
  if (level.pieces > 1) KEPT(level.pieces_start, level.pieces, row, piece) = total;
  else if (!IS_SCAN) PUT(row, 0, HAS_INITIAL ? COMBINE(INITIAL, total) : total);
}
)";

constexpr std::string_view total_by_threads = R"(
// A stack holds the totals of the blocks so far. They merge as the bits of a counter carry.
INLINE void total_level(i64 thread, const bool is_first, Level level, PARAMETERS) {
  if (thread >= ROWS * level.pieces) return;
  const i64 row = level.pieces == 1 ? thread : LANES_ARE_ROWS ? thread % ROWS : thread / level.pieces;
  const i64 piece = level.pieces == 1 ? 0 : LANES_ARE_ROWS ? thread / ROWS : thread % level.pieces;
  const int span = is_first ? FIRST_SPAN : SPAN;
  const i64 first = piece * span;
  const int present = level.inputs - first < span ? level.inputs - first : span;

  Term stack[10];
  int depth = 0, at = 0;
  for (; UNROLLED > 1 && at + UNROLLED <= present; at += UNROLLED) {
    Term run[UNROLLED];
    #pragma unroll
    for (int k = 0; k < UNROLLED; ++k) run[k] = INPUT(first + at + k);
    #pragma unroll
    for (int bit = 0; bit < UNROLLED_BITS; ++bit) {
      #pragma unroll
      for (int k = 0; k < UNROLLED; k += 2 << bit) run[k] = COMBINE(run[k], run[k + (1 << bit)]);
    }
    for (int number = at / UNROLLED; number & 1; number >>= 1) run[0] = COMBINE(stack[--depth], run[0]);
    stack[depth++] = run[0];
  }
  #pragma unroll 1
  for (; at < present; ++at) {
    Term total = INPUT(first + at);
    for (int number = at; number & 1; number >>= 1) total = COMBINE(stack[--depth], total);
    stack[depth++] = total;
  }
  Term total = stack[--depth];
  while (depth > 0) total = COMBINE(stack[--depth], total);
  finish_piece(level, row, piece, total, ARGUMENTS);
}
)";

constexpr std::string_view scan_by_threads = R"(
// The number of the level that is one piece.
INLINE int top_level(i64 length) {
  int number = 0;
  while (level_at(number, length).pieces > 1) ++number;
  return number;
}

// From the top level down, each total is replaced by its prefix.
INLINE void scan_level(i64 thread, const bool is_first, Level level, PARAMETERS) {
  const i64 row = 0, piece = thread;
  if (piece >= level.pieces) return;
  const int span = is_first ? FIRST_SPAN : SPAN;
  const i64 first = piece * span;
  const int present = level.inputs - first < span ? level.inputs - first : span;
  const bool has_start = HAS_INITIAL || piece > 0;

  Term totals[10], prefixes[10];  // Of each block so far, and before it.
  int depth = 0;
  prefixes[0] = piece > 0 ? KEPT(level.pieces_start, level.pieces, row, piece) : INITIAL;
  #pragma unroll SCAN_UNROLLED
  for (int at = 0; at < span; ++at) {
    Term next = INPUT(first + at);
    if (!is_first) KEPT(level.inputs_start, level.inputs, row, first + at) = prefixes[depth];
    else if (!IS_INCLUSIVE) PUT(row, first + at, prefixes[depth]);
    else PUT(row, first + at, has_start || at > 0 ? COMBINE(prefixes[depth], next) : next);
    if (at + 1 == present) break;
    for (int number = at; number & 1; number >>= 1) next = COMBINE(totals[--depth], next);
    totals[depth] = next;
    prefixes[depth + 1] = has_start || depth > 0 ? COMBINE(prefixes[depth], next) : next;
    ++depth;
  }
}
)";

constexpr std::string_view total_by_warps = R"(
// In each round, a warp takes a run of 128 terms, four to a lane. Lane 0 ends with the total.
INLINE Term total_of_piece(const bool is_first, const bool is_whole, Level level, i64 row, i64 first,
                           int present, PARAMETERS) {
  const int lane = threadIdx.x % 32;
  Term terms[ROUNDS][4] = {};
  #pragma unroll
  for (int round = 0; round < ROUNDS; ++round) {
    if (!is_whole && 128 * round >= present) break;
    #pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (is_whole || 128 * round + 4 * lane + k < present)
        terms[round][k] = INPUT(first + 4 * lane + (128 * round + k));
    }
  }
  Term runs[ROUNDS] = {};
  #pragma unroll
  for (int round = 0; round < ROUNDS; ++round) {
    if (!is_whole && 128 * round >= present) break;
    const int left = is_whole ? 128 : present - 128 * round - 4 * lane;
    Term total = terms[round][0], second = terms[round][2];
    if (left > 1) total = COMBINE(total, terms[round][1]);
    if (left > 3) second = COMBINE(second, terms[round][3]);
    if (left > 2) total = COMBINE(total, second);
    #pragma unroll
    for (int apart = 1; apart < 32; apart *= 2) {
      const Term other = from_lane(total, lane + apart);
      if (lane % (2 * apart) == 0 && left > 4 * apart) total = COMBINE(total, other);
    }
    runs[round] = total;
  }
  #pragma unroll
  for (int apart = 1; apart < ROUNDS; apart *= 2) {
    #pragma unroll
    for (int round = 0; round < ROUNDS; ++round) {
      if (round % (2 * apart) == 0 && lane == 0 && (is_whole || present > 128 * (round + apart)))
        runs[round] = COMBINE(runs[round], runs[(round + apart) % ROUNDS]);
    }
  }
  return runs[0];
}

INLINE void total_level(i64 thread, const bool is_first, Level level, PARAMETERS) {
  const i64 warp = thread / 32;
  if (warp >= ROWS * level.pieces) return;
  const i64 row = ROWS == 1 ? 0 : warp / level.pieces, piece = warp - row * level.pieces;
  const i64 first = piece * SPAN;
  const int present = level.inputs - first < SPAN ? level.inputs - first : SPAN;
  const Term total = is_first && present == SPAN
                         ? total_of_piece(true, true, level, row, first, SPAN, ARGUMENTS)
                         : total_of_piece(is_first, false, level, row, first, present, ARGUMENTS);
  if (threadIdx.x % 32 == 0) finish_piece(level, row, piece, total, ARGUMENTS);
}
)";

constexpr std::string_view scan_by_look_back = R"(
struct Prefix {
  Term term;
  bool exists;
};

INLINE Prefix extend(Prefix prefix, Term next, PARAMETERS) {
  return {prefix.exists ? COMBINE(prefix.term, next) : next, true};
}

// Each of the first `present` lanes comes to have the total of the longest block that ends with it.
INLINE Term climb(Term node, int present, PARAMETERS) {
  const int lane = threadIdx.x % 32;
  #pragma unroll
  for (int apart = 1; apart < 32; apart *= 2) {
    const Term other = from_lane(node, lane - apart);
    if ((lane + 1) % (2 * apart) == 0 && lane < present) node = COMBINE(other, node);
  }
  return node;
}

// From those totals and the prefix of lane 0, that of each lane up to `last`.
INLINE Prefix descend(Prefix prefix, Term node, int last, PARAMETERS) {
  const int lane = threadIdx.x % 32;
  #pragma unroll
  for (int apart = 16; apart > 0; apart /= 2) {
    const Term block = from_lane(node, (lane & -apart) - 1);
    if ((lane & apart) != 0 && lane <= last) prefix = extend(prefix, block, ARGUMENTS);
  }
  return prefix;
}

// The board has the total of each tile, then that of each 32 tiles, and so on. Every word says
// whether it has been written, so no fence is needed.
constexpr int words = sizeof(Term) / 4;

INLINE volatile u64* place_on_board(int level, i64 node, PARAMETERS) {
  for (i64 nodes = LENGTH / FIRST_SPAN; level > 0; --level, nodes /= 32) node += nodes;
  return PIECES + node * words;
}

INLINE void post(volatile u64* place, Term total) {
  u32 halves[words];
  memcpy(halves, &total, sizeof total);
  #pragma unroll
  for (int at = 0; at < words; ++at) place[at] = 1UL << 32 | halves[at];
}

// Blocks start in order, so a tile waits only for those that are running or done.
INLINE Term await(volatile u64* place) {
  u32 halves[words];
  for (bool is_posted = false; !is_posted;) {
    is_posted = true;
    #pragma unroll
    for (int at = 0; at < words; ++at) {
      const u64 word = place[at];
      halves[at] = (u32)word;
      is_posted &= word >> 32 != 0;
    }
#if __CUDA_ARCH__ >= 700
    if (!is_posted) __nanosleep(200);  // Or the reads would hold up the write that they wait for.
#endif
  }
  Term total;
  memcpy(&total, halves, sizeof total);
  return total;
}

// The last of 32 nodes also posts their total. That waits for no higher level, so no chain of
// waits is longer than the board is high.
INLINE void post_totals(Term total, PARAMETERS) {
  const int lane = threadIdx.x % 32;
  for (u32 level = 0, node = blockIdx.x;; ++level, node /= 32) {
    if (lane == 0) post(place_on_board(level, node, ARGUMENTS), total);
    if (node % 32 != 31) return;
    if (lane < 31) total = await(place_on_board(level, node - 31 + lane, ARGUMENTS));
    total = from_lane(climb(total, 32, ARGUMENTS), 31);
  }
}

// For each of a level's five bits that is set in the tile's number, the total of its block.
INLINE void look_back(int level, Term* blocks, PARAMETERS) {
  const int lane = threadIdx.x % 32, node = blockIdx.x >> 5 * level, before = node % 32;
  Term total = {};
  if (lane < before) total = await(place_on_board(level, node - before + lane, ARGUMENTS));
  total = climb(total, before, ARGUMENTS);
  const int bit = __ffs(lane + 1) - 1;
  if (lane + 1 == (before & -(1 << bit))) blocks[5 * level + bit] = total;
}

// In each round, a warp takes a run of 128 terms, four to a lane. An inner tile is whole, and is
// not the first.
INLINE void scan_tile(const bool is_inner, int present, Term* runs, Term* blocks, PARAMETERS) {
  constexpr int warps = FIRST_SPAN / 128 / ROUNDS;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, start = 128 * ROUNDS * warp + 4 * lane;
  const i64 first = (i64)blockIdx.x * FIRST_SPAN + start;

  Term terms[ROUNDS][4] = {}, nodes[ROUNDS] = {};
  #pragma unroll
  for (int round = 0; round < ROUNDS; ++round) {
    #pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (is_inner || start + 128 * round + k < present) terms[round][k] = TERM(0, first + (128 * round + k));
    }
  }
  #pragma unroll
  for (int round = 0; round < ROUNDS; ++round) {
    const Term* four = terms[round];
    const int whole_lanes = is_inner ? 32 : present / 4 - 32 * (ROUNDS * warp + round);
    if (lane < whole_lanes) nodes[round] = COMBINE(COMBINE(four[0], four[1]), COMBINE(four[2], four[3]));
    nodes[round] = climb(nodes[round], whole_lanes, ARGUMENTS);
    if (lane == 31) runs[ROUNDS * warp + round] = nodes[round];
  }
  __syncthreads();

  const Term run = climb(runs[lane % (warps * ROUNDS)], present / 128, ARGUMENTS);
  if (warp < warps - 1) {
    for (int level = warp; level < 7 && blockIdx.x >> 5 * level != 0; level += warps - 1)
      look_back(level, blocks, ARGUMENTS);
  } else if (present == FIRST_SPAN) {
    post_totals(from_lane(run, warps * ROUNDS - 1), ARGUMENTS);
  }
  __syncthreads();

  Prefix of_run = {INITIAL, HAS_INITIAL};
  for (u32 bits = blockIdx.x; bits != 0; bits ^= 0x80000000U >> __clz(bits))
    of_run = extend(of_run, blocks[31 - __clz(bits)], ARGUMENTS);
  of_run.exists |= is_inner;
  of_run = descend(of_run, run, (present - 1) / 128, ARGUMENTS);

  #pragma unroll
  for (int round = 0; round < ROUNDS; ++round) {
    const Term* four = terms[round];
    const int number = ROUNDS * warp + round;
    const int left = is_inner ? 4 : present - start - 128 * round;
    Prefix prefix = {from_lane(of_run.term, number), is_inner || HAS_INITIAL || blockIdx.x > 0 || number > 0};
    prefix = descend(prefix, nodes[round], left > 0 ? 31 : -1, ARGUMENTS);

    Term before[4] = {prefix.term};
    if (left > 0) before[1] = extend(prefix, four[0], ARGUMENTS).term;
    if (left > 2) before[2] = extend(prefix, COMBINE(four[0], four[1]), ARGUMENTS).term;
    if (left > 2) before[3] = COMBINE(before[2], four[2]);
    #pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (k >= left) break;
      const Term result = !IS_INCLUSIVE ? before[k] : k % 2 == 0 ? before[k | 1] : COMBINE(before[k], four[k]);
      PUT(0, first + (128 * round + k), result);
    }
  }
}

INLINE void scan(PARAMETERS) {
  __shared__ Term runs[32], blocks[32];
  const i64 first = (i64)blockIdx.x * FIRST_SPAN, left = LENGTH - first;
  prefetch(first, ARGUMENTS);
  if (left >= FIRST_SPAN && blockIdx.x > 0) scan_tile(true, FIRST_SPAN, runs, blocks, ARGUMENTS);
  else scan_tile(false, left < FIRST_SPAN ? left : FIRST_SPAN, runs, blocks, ARGUMENTS);
}
)";

}  // namespace codegraph::detail::gpu_fold_text
