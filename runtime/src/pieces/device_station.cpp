#include <codegraph/ir/rounding.hpp>

#include "device/device_executable.hpp"
#include "pieces/station.hpp"
#include "system/stopwatch.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

/// The arguments that all of a call's pieces share.
struct SharedArguments {
  SharedArguments(Device& device, const Module& module, const Call& call)
      : words(call.arguments.size(), 0) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const Passed& passed = call.arguments[at];
      if (passed.is_scalar) {
        words[at] = read_element(passed.type, passed.data, 0);
      } else if (passed.memory != nullptr) {
        words[at] = word_of(passed.memory->handle);
      } else if (module.buffers[static_cast<BufferId>(at)].is_shared() && passed.size > 0) {
        const DeviceMemory& copy =
            copies.emplace_back(device.shared_from_this(), passed.size * size_of(passed.type));
        device.upload({copy.handle}, passed.data, copy.bytes);
        words[at] = word_of(copy.handle);
      }
    }
  }

  std::vector<Bits> words;
  std::list<DeviceMemory> copies;
};

/// A thread that sleeps is slow to wake, and one that does not keeps a core from other work. So a
/// call's threads sleep if they lack cores, or until the device has proved quick.
class Patience {
 public:
  explicit Patience(std::size_t threads)
      : has_cores_(threads <= available_threads()), sleeps_(threads > 1) {}

  void wait_for(Queue& queue) {
    constexpr double long_wait = 4e-3;
    const double seconds =
        time_on_host([&] { queue.wait(sleeps_.load(std::memory_order_relaxed)); });
    sleeps_.store(!has_cores_ || seconds > long_wait, std::memory_order_relaxed);
  }

 private:
  bool has_cores_;
  std::atomic<bool> sleeps_;
};

class DeviceStation : public Station {
 public:
  DeviceStation(const Course& course, const Call& call, const SharedArguments& shared,
                Patience& patience, std::size_t capacity)
      : course_(course),
        call_(call),
        device_(*course.backend.as_device()),
        patience_(patience),
        words_(shared.words) {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      if (course.module().buffers[static_cast<BufferId>(at)].is_shared()) continue;
      const std::size_t bytes = capacity * bytes_of_one(call, at);
      if (bytes == 0) continue;
      arguments_.push_back({at, make_array(bytes, call.arguments[at].memory == nullptr)});
      words_[at] = word_of(arguments_.back().array.handle);
    }
    if (course.itinerary != nullptr) add_extras(capacity);
    for (const Executable* code : course.codes) {
      std::vector<void*>& handles = temporaries_.emplace_back();
      for (const BufferId id : as_on_device(code).temporaries())
        handles.push_back(make_array(code->module.buffers[id].bytes(capacity), false).handle);
    }
    if (std::ranges::any_of(course.codes, [](auto* code) { return code->module.guarded; }))
      marks_ = make_array(DeviceMarks::bytes_for(capacity), true);
    if (pinned_bytes_ > 0) pinned_ = device_.take_pinned(pinned_bytes_);
    device_.synchronize();  // Its own queue may still be at work on this memory, or on the views.
  }

  void load(const BatchPiece& piece) override {
    piece_ = &piece;
    answer_words_ = 0;
    for (const auto& [at, array] : arguments_) {
      const bool is_replaced = buffer_of(at).is_replaced();
      if (const DeviceMemory* view = call_.arguments[at].memory) {
        if (!is_replaced || course_.module().guarded) copy_view(at, array, view->handle, true);
      } else if (!is_replaced) {
        copy_piece_in(call_, at, piece, pinned(array));
        send(array, piece.count * bytes_of_one(call_, at));
      }
    }
  }

  void run(const Leg& leg) override {
    const std::size_t count = piece_->count;
    const std::size_t plane = count * sizeof(Bits);
    const DeviceExecutable& code = as_on_device(course_.codes[leg.code]);
    send(extras_[Itinerary::answers], std::exchange(answer_words_, leg.answer_words) * plane);
    if (code.module.guarded) clear_marks();
    if (course_.itinerary != nullptr) words_.back() = to_bits(leg.turn);
    code.queue(queue(), words_, temporaries_[leg.code], call_.context.first + piece_->first, count,
               marks_.handle);

    void* parked = extras_[Itinerary::parked].handle;
    for (const auto [from, to, words] : leg.moves)
      queue().copy({parked, to * plane}, {parked, from * plane}, words * plane);
    if (leg.request_words == 0 && leg.requests.empty()) return;
    receive(extras_[Itinerary::requests], leg.request_words * plane);
    wait();
  }

  std::vector<Failure> unload() override {
    for (const auto& [at, array] : arguments_) {
      if (!buffer_of(at).is_written()) continue;
      if (const DeviceMemory* view = call_.arguments[at].memory) {
        copy_view(at, array, view->handle, false);
      } else {
        receive(array, piece_->count * bytes_of_one(call_, at));
      }
    }
    const bool is_guarded = course_.module().guarded;
    if (is_guarded) receive(marks_, sizeof(std::uint32_t));
    wait();

    std::vector<Failure> failures;
    if (is_guarded && marks().front() != 0) {
      receive(marks_, marks().size_bytes());
      wait();
      failures = read_failures(marks());
    }
    for (const auto& [at, array] : arguments_) {
      if (buffer_of(at).is_written() && call_.arguments[at].memory == nullptr)
        copy_piece_out(call_, at, *piece_, failures, pinned(array));
    }
    return failures;
  }

  const Bits* requests() const override {
    return reinterpret_cast<const Bits*>(pinned(extras_[Itinerary::requests]));
  }

  Bits* answers() override { return reinterpret_cast<Bits*>(pinned(extras_[Itinerary::answers])); }

 private:
  /// On the device, with perhaps a place in the pinned memory.
  struct Array {
    void* handle = nullptr;
    std::size_t place = 0;
  };

  struct OwnArgument {
    std::size_t number;
    Array array;
  };

  static const DeviceExecutable& as_on_device(const Executable* code) {
    return static_cast<const DeviceExecutable&>(*code);
  }

  const Buffer& buffer_of(std::size_t argument) const {
    return course_.module().buffers[static_cast<BufferId>(argument)];
  }

  Array make_array(std::size_t bytes, bool is_copied) {
    constexpr std::size_t alignment = 256;
    const Array array{memory_.emplace_back(device_.shared_from_this(), bytes).handle,
                      pinned_bytes_};
    if (is_copied) pinned_bytes_ += round_up(bytes, alignment);
    return array;
  }

  void add_extras(std::size_t capacity) {
    for (const auto array : {Itinerary::parked, Itinerary::answers, Itinerary::requests}) {
      extras_[array] = make_array(capacity * course_.most_words(array) * sizeof(Bits),
                                  array != Itinerary::parked);
      words_.push_back(word_of(extras_[array].handle));
    }
    words_.push_back(0);
  }

  std::byte* pinned(const Array& array) const { return pinned_.get() + array.place; }

  std::span<std::uint32_t> marks() const {
    return {reinterpret_cast<std::uint32_t*>(pinned(marks_)), 1 + piece_->count};
  }

  /// A tile that is parked has none.
  Queue& queue() {
    if (!queue_) queue_ = device_.take_queue();
    return *queue_;
  }

  void wait() {
    patience_.wait_for(queue());
    queue_.reset();
  }

  void send(const Array& array, std::size_t bytes) {
    if (bytes == 0) return;
    queue().send({array.handle}, pinned(array), bytes);
    Device::count_transfers({.to_device = bytes});
  }

  void receive(const Array& array, std::size_t bytes) {
    if (bytes == 0) return;
    queue().receive({array.handle}, pinned(array), bytes);
    Device::count_transfers({.to_host = bytes});
  }

  /// OpenCL cannot point a kernel into the middle of an array.
  void copy_view(std::size_t argument, const Array& array, void* view, bool is_inward) {
    for_each_stretch(call_, argument, *piece_, 0, piece_->count,
                     [&](std::size_t in_batch, std::size_t in_piece, std::size_t bytes) {
                       const DeviceAddress theirs{view, in_batch};
                       const DeviceAddress ours{array.handle, in_piece};
                       queue().copy(is_inward ? ours : theirs, is_inward ? theirs : ours, bytes);
                     });
  }

  void clear_marks() {
    queue().zero(marks_.handle, DeviceMarks::bytes_for(piece_->count));
    if (piece_->only.empty()) return;
    wait();  // An earlier leg's marks may still be on their way.
    mark_all_but(piece_->only, marks());
    send(marks_, marks().size_bytes());
  }

  const Course& course_;
  const Call& call_;
  Device& device_;
  Patience& patience_;
  std::vector<Bits> words_;  ///< Of all the arguments.

  std::list<DeviceMemory> memory_;
  std::size_t pinned_bytes_ = 0;
  std::shared_ptr<std::byte> pinned_;
  std::vector<OwnArgument> arguments_;
  std::array<Array, Itinerary::turn> extras_;
  std::vector<std::vector<void*>> temporaries_;  ///< Of each code.
  Array marks_;

  const BatchPiece* piece_ = nullptr;
  std::size_t answer_words_ = 0;
  std::shared_ptr<Queue> queue_;  ///< Last, so that its work ends before the memory goes.
};

}  // namespace

StationMaker device_stations(const Course& course, const Call& call, std::size_t threads) {
  auto shared =
      std::make_shared<SharedArguments>(*course.backend.as_device(), course.module(), call);
  auto patience = std::make_shared<Patience>(threads);
  return [&course, &call, shared, patience](std::size_t capacity) {
    return std::make_unique<DeviceStation>(course, call, *shared, *patience, capacity);
  };
}

}  // namespace codegraph::detail
