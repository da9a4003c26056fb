#pragma once

#include <functional>

#include "pieces/course.hpp"
#include "pieces/piece.hpp"

namespace codegraph::detail {

/// The memory for one piece at a time, and the way to run it there. One thread at a time may use
/// it.
class Station {
 public:
  Station() = default;
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  virtual ~Station() = default;

  /// The piece must stay where it is until it is unloaded.
  virtual void load(const BatchPiece& piece) = 0;

  /// Takes `answers`, if the last leg had any. If this one has request words, it waits for them.
  virtual void run(const Leg& leg) = 0;

  /// Follows the last leg. Gives the caller the results, and returns the instances that failed.
  virtual std::vector<Failure> unload() = 0;

  // On the host, with the words of one instance after those of another.
  virtual const Bits* requests() const = 0;
  virtual Bits* answers() = 0;
};

/// Makes a station for so many instances. Throws `NoRoom` if a device has too little memory. It
/// must outlive its stations.
using StationMaker = std::function<std::unique_ptr<Station>(std::size_t capacity)>;

/// `threads` are those that will run the call's pieces.
StationMaker host_stations(const Course& course, const Call& call, std::size_t threads);
StationMaker device_stations(const Course& course, const Call& call, std::size_t threads);

}  // namespace codegraph::detail
