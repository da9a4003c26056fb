#pragma once

#include <codegraph/ir/itinerary.hpp>

#include "backend.hpp"

namespace codegraph::detail {

class Pace;

/// What each piece of a call goes through: one executable, or the legs of an itinerary.
struct Course {
  Backend& backend;
  std::span<const Executable* const> codes;
  const Itinerary* itinerary = nullptr;
  std::span<Pace> paces;  ///< Of its functions.

  std::span<const Leg> legs() const {
    static const Leg whole;
    return itinerary != nullptr ? std::span(itinerary->legs) : std::span(&whole, 1);
  }

  /// That of the last leg, which alone has guards and writes the caller's arguments.
  const Module& module() const { return codes[legs().back().code]->module; }

  std::size_t most_words(Itinerary::Extra array) const {
    return itinerary != nullptr ? itinerary->most_words(array) : 0;
  }
};

}  // namespace codegraph::detail
