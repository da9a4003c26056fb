// A graph that calls the host, as programs that do not.
#pragma once

#include <optional>
#include <vector>

#include <codegraph/ir/program_data.hpp>
#include <codegraph/program.hpp>

namespace codegraph::detail {

/// Some requests to one function that each instance has, one after another. Each takes a word for
/// each argument, after one that says whether it is made, if that is in doubt. Each gets a word for
/// each result.
struct Requests {
  std::size_t function = 0;
  std::size_t count = 1;
  bool are_conditional = false;
};

/// Copies some of each instance's parked words.
struct Move {
  std::size_t from = 0;
  std::size_t to = 0;
  std::size_t words = 1;
};

/// From one round of requests to the next: a continuation.
struct Leg {
  std::size_t code = 0;
  std::int32_t turn = 0;           ///< Tells apart the legs that share that code.
  std::vector<Move> moves;         ///< That follow it.
  std::vector<Requests> requests;  ///< To be served in this order.

  /// If set, it has no requests but one word. Unless that is 0 in all of a tile's instances, the
  /// tile goes back to this leg.
  std::optional<std::size_t> repeats_from;

  std::size_t request_words = 0;
  std::size_t answer_words = 0;
};

/// Each *tile* of instances runs the legs in order. Only the last has guards, or stores to the
/// caller's arguments.
struct Itinerary {
  /// The arguments that each code has after the caller's. The first three are of words.
  enum Extra : std::uint8_t {
    parked,    ///< What later legs need. It is planar, so that a move is one copy.
    answers,   ///< To the last leg's requests.
    requests,  ///< Of this one.
    turn,      ///< An int32 scalar.
    extras
  };

  std::vector<HostCallee> functions;
  std::vector<Program> codes;
  std::vector<Leg> legs;
  std::size_t parked_words = 0;

  /// The most words of each instance that `parked`, `answers` or `requests` ever has.
  std::size_t most_words(Extra array) const;

  /// Steps that describe the legs that `counts`, given the stages that each code runs.
  Steps describe_legs(std::span<const std::vector<StageId>> runs,
                      const std::function<bool(const Leg&)>& counts) const;
};

}  // namespace codegraph::detail
