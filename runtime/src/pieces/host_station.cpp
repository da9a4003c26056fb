#include <cstring>

#include "pieces/station.hpp"

namespace codegraph::detail {
namespace {

class HostStation : public Station {
 public:
  HostStation(const Course& course, const Call& call, bool is_alone, std::size_t capacity)
      : course_(course), call_(call), is_alone_(is_alone), arrays_(call, course.module()) {
    for (const auto array : {Itinerary::parked, Itinerary::answers, Itinerary::requests})
      words_[array].resize(capacity * course.most_words(array));
  }

  void load(const BatchPiece& piece) override {
    piece_ = &piece;
    arrays_.load(piece);
    arrays_.arguments.resize(call_.arguments.size() + Itinerary::extras);
  }

  void run(const Leg& leg) override {
    const Executable& code = *course_.codes[leg.code];
    const std::size_t first = call_.arguments.size();
    const std::size_t count = piece_->count;
    for (std::size_t at = 0; at < words_.size(); ++at) {
      arrays_.arguments[first + at] = {
          .data = words_[at].data(),
          .size = count * code.module.buffers[static_cast<BufferId>(first + at)].size,
          .type = Type::uint64,
          .is_planar = at == Itinerary::parked};
    }
    arrays_.arguments[first + Itinerary::turn] = {.data = const_cast<std::int32_t*>(&leg.turn),
                                                  .size = 1,
                                                  .type = Type::int32,
                                                  .is_scalar = true};
    Call call = piece_->call_on(call_, arrays_.arguments);
    if (!is_alone_) call.threads = 1;
    failures_ = code.run(call);

    Bits* parked = words_[Itinerary::parked].data();
    for (const auto [from, to, words] : leg.moves)
      std::memcpy(parked + to * count, parked + from * count, words * count * sizeof(Bits));
  }

  std::vector<Failure> unload() override {
    arrays_.unload(*piece_, failures_);
    return std::move(failures_);
  }

  const Bits* requests() const override { return words_[Itinerary::requests].data(); }
  Bits* answers() override { return words_[Itinerary::answers].data(); }

 private:
  const Course& course_;
  const Call& call_;
  bool is_alone_;
  HostPiece arrays_;
  std::array<LargeArray<Bits>, Itinerary::turn> words_;
  const BatchPiece* piece_ = nullptr;
  std::vector<Failure> failures_;
};

}  // namespace

StationMaker host_stations(const Course& course, const Call& call, std::size_t threads) {
  return [&course, &call, threads](std::size_t capacity) {
    return std::make_unique<HostStation>(course, call, threads == 1, capacity);
  };
}

}  // namespace codegraph::detail
