// A serial program as a tree, which can be made at random, shrunk, and kept as text:
//
//   (script (way jit) (count 3) (sizes 5 4)
//     (array 0 in float64 n) (array 1 inout float32 n)
//     (for 0 1 n (store 1 (add (load 0 (counter 0)) (load 1 (plus (counter 0) -1))) (counter 0))))
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <codegraph/argument.hpp>

namespace fuzz {

namespace cg = codegraph;

// clang-format off
#define FUZZ_WORDS(X)                                                                              \
  X(whole) X(real) X(script)                                                                       \
  /* Settings: see trial.hpp. */                                                                   \
  X(way) X(compile) X(jit) X(emit) X(form) X(graph) X(program) X(fixed) X(open)                    \
  X(file) X(cgraph) X(dot) X(graphml) X(count) X(sizes) X(data) X(specials) X(width)               \
  X(planar) X(packed) X(tiled) X(fast)                                                             \
  /* (array NAME ROLE TYPE EXTENT...), in the order of `Role` and of `Type`. */                    \
  X(array) X(in) X(out) X(inout) X(param) X(scalar) X(local)                                       \
  X(boolean) X(int32) X(uint32) X(int64) X(uint64) X(float32) X(float64)                           \
  /* Indices, which are plain numbers. A subscript wraps around its extent. */                     \
  X(n) X(m) X(counter) X(plus) X(minus) X(times) X(least) X(most) X(scramble)                      \
  /* Statements: see walker.hpp. */                                                                \
  X(store) X(for) X(down) X(when) X(if) X(leave) X(parallel)                                       \
  /* Expressions with forms of their own, which are there too. */                                  \
  X(constant) X(index) X(load) X(gather) X(cast) X(instance) X(select) X(choose) X(pin)            \
  X(branch) X(iterate) X(carried) X(trip)                                                          \
  /* Operators, on any numbers and then on whole ones. */                                          \
  X(add) X(sub) X(mul) X(div) X(lt) X(le) X(eq) X(ne) X(min) X(max) X(neg) X(abs) X(invert)        \
  X(rem) X(both) X(either) X(differ) X(shl) X(shr) X(flip)                                         \
  /* The exact functions of <cmath>. */                                                            \
  X(sqrt) X(floor) X(ceil) X(trunc) X(round) X(rint) X(logb)                                       \
  X(copysign) X(fmin) X(fmax) X(fmod) X(remainder) X(nextafter) X(fma)
// clang-format on

enum class Word : std::uint8_t {
#define FUZZ_ENUMERATE(name) name##_,
  FUZZ_WORDS(FUZZ_ENUMERATE)
#undef FUZZ_ENUMERATE
};

/// The tree is no script. The shrinker makes many such.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Node {
  Node(Word with_word, std::vector<Node> with_parts = {})
      : word(with_word), parts(std::move(with_parts)) {}
  Node(std::integral auto number) : word(Word::whole_), whole(static_cast<std::int64_t>(number)) {}
  Node(double number) : word(Word::real_), real(number) {}
  Node(cg::Type type);

  // These throw `Malformed`.
  const Node& operator[](std::size_t at) const;
  std::int64_t as_whole() const;
  cg::Type as_type() const;

  /// The first part with this word, or null.
  const Node* find(Word wanted) const;

  Word word;
  std::vector<Node> parts;
  std::int64_t whole = 0;
  double real = 0;
};

/// The word so many places after another.
constexpr Word operator+(Word word, std::size_t places) {
  return static_cast<Word>(static_cast<std::size_t>(word) + places);
}

std::string_view name_of(Word word);

std::string print(const Node& script);

/// A `;` starts a comment.
Node parse(std::string_view text);

}  // namespace fuzz
