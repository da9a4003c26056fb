// What CUDA and OpenCL have in common. A device does its work in the order that it was given, but
// for what is given to a `Queue`.
#pragma once

#include <functional>
#include <set>

#include "backend.hpp"
#include "device/memory_pool.hpp"
#include "device/queue.hpp"

namespace codegraph::detail {

/// One parameter of a launch: the bytes of a scalar, or of a handle.
struct Parameter {
  const void* value;
  std::size_t bytes;
};

/// One launch of one of a module's stages.
struct Dispatch {
  StageId stage;
  std::span<const Parameter> parameters;
  std::size_t blocks;
  std::size_t block;
  const Queue* queue = nullptr;  ///< Or else the device's own.
};

/// A sequence of launches that the driver knows whole, and so queues at little more than the cost
/// of one.
class Recording {
 public:
  Recording() = default;
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  virtual ~Recording() = default;

  /// Adds the next launch or, once the sequence has been replayed, changes the parameters of one.
  virtual void set(std::size_t position, const Dispatch& dispatch) = 0;
  virtual void replay() = 0;
};

/// A module's kernels, on a device.
class DeviceKernels {
 public:
  DeviceKernels() = default;
  DeviceKernels(const DeviceKernels&) = delete;
  DeviceKernels& operator=(const DeviceKernels&) = delete;
  virtual ~DeviceKernels() = default;

  /// Queues a launch. Any thread may call it.
  virtual void launch(const Dispatch& dispatch) const = 0;

  /// Has the device start on what is queued.
  virtual void submit() const {}

  /// Null if the driver has no such thing. It must not outlive the kernels.
  virtual std::unique_ptr<Recording> start_recording() const { return nullptr; }
};

/// A device has too little memory.
class NoRoom : public Error {
 public:
  using Error::Error;
};

/// Runs an action whose `NoRoom` nothing in the library will catch, and makes that a plain `Error`.
template <class Action>
auto for_a_user(Action action) {
  try {
    return action();
  } catch (const NoRoom& error) {
    throw Error(error.what());
  }
}

/// Keeps some of a device's memory between calls, only to save time.
class Keeper {
 public:
  /// Gives back all that no call is using.
  virtual void drop_spares() const = 0;

 protected:
  Keeper() = default;
  ~Keeper() = default;
};

class Device : public Backend {
 public:
  /// The most pinned memory that a call should take. A device keeps as much.
  static constexpr std::size_t most_pinned = std::size_t{512} << 20U;

  /// `capacity` is the bytes of its memory.
  Device(std::string with_name, std::string with_description, std::size_t capacity);

  std::unique_ptr<Executable> build(const Program& program, const Settings& settings,
                                    const CallShape& shape) final;
  std::size_t most_statements() const final { return most_gpu_statements; }
  Device* as_device() final { return this; }

  std::shared_ptr<Device> shared_from_this() {
    return std::static_pointer_cast<Device>(Backend::shared_from_this());
  }

  virtual bool is_gpu() const = 0;
  virtual Target target() const = 0;

  /// That it can launch, which may be more than its target would choose.
  virtual int largest_block() const = 0;

  /// Whether a handle is an address.
  virtual bool has_addresses() const = 0;

  /// Whether it is a context of the caller's, which may end at any time after a call. Nothing is
  /// kept in one.
  virtual bool is_borrowed() const { return false; }

  /// Memory from the pool, for which spares may be dropped and containers evicted. Throws `NoRoom`
  /// if there is too little even then.
  void* take(std::size_t bytes);

  /// Gives memory back. Work already queued may still use it.
  void give_back(void* handle, std::size_t bytes) noexcept;

  MemoryPool& pool() { return pool_; }

  /// A keeper must leave before it ends.
  void enlist(const Keeper& keeper);
  void dismiss(const Keeper& keeper);
  void drop_spares();

  /// The bytes that a call in pieces may count on: those that are free or, if they are few, some
  /// that containers would have to give up.
  std::size_t room() const;

  /// Memory of the host's that the device copies at the full speed of its link, from a pool.
  /// Throws `NoRoom` if there is too little.
  std::shared_ptr<std::byte> take_pinned(std::size_t bytes);

  /// An idle one. When it is given back, the device is first waited for.
  std::shared_ptr<Queue> take_queue();

  /// These two return once the host's memory is theirs no more.
  void upload(DeviceAddress to, const void* from, std::size_t bytes);
  void download(DeviceAddress from, void* to, std::size_t bytes);

  /// What those and the queues have moved, on all devices.
  static Transfers transfers();
  static void count_transfers(const Transfers& moved);

  void copy(void* to, void* from, std::size_t bytes) { own_queue().copy({to}, {from}, bytes); }
  void zero(void* handle, std::size_t bytes) { own_queue().zero(handle, bytes); }
  void synchronize() { own_queue().wait(false); }

  /// A word of the host's memory that kernels can store to; or null. Reading it after a wait is
  /// several microseconds quicker than copying a word back.
  virtual std::shared_ptr<volatile std::uint32_t> take_alarm() { return nullptr; }

  /// Memory of the host's that kernels can use in place, by the same address; or null.
  virtual std::shared_ptr<void> map_host_memory(std::size_t /*bytes*/) { return nullptr; }

  /// Its address on the bus, by which its meter is found; or empty.
  virtual std::string bus_address() const { return ""; }

  /// The seconds that the work which `queue` queues takes on the device.
  virtual double time(const std::function<void()>& queue);

 protected:
  struct Loaded {
    std::unique_ptr<DeviceKernels> kernels;
    bool from_cache;
  };

  /// Throws `Error` if the device cannot run the program with this arithmetic.
  virtual void check_arithmetic(const ProgramData& /*program*/, Math /*math*/) const {}
  virtual Loaded load(const Module& module, Math math) = 0;

  virtual void send(DeviceAddress to, const void* from, std::size_t bytes) = 0;
  virtual void receive(DeviceAddress from, void* to, std::size_t bytes) = 0;

  /// Null if there is too little.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* handle) noexcept = 0;

  /// The same for pinned memory.
  virtual void* pin(std::size_t bytes) = 0;
  virtual void unpin(void* memory) noexcept = 0;

  /// Where work goes that names no other queue. All threads share it, so none may sleep on it.
  virtual Queue& own_queue() = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;

 private:
  MemoryPool pool_;
  MemoryPool pinned_;
  std::mutex keepers_mutex_;
  std::set<const Keeper*> keepers_;
  std::mutex queues_mutex_;
  std::vector<std::unique_ptr<Queue>> idle_queues_;
};

/// An array on a device.
class DeviceMemory {
 public:
  DeviceMemory(std::shared_ptr<Device> on, std::size_t size)
      : device(std::move(on)),
        bytes(size),
        handle(size > 0 ? device->take(size) : nullptr),
        owns_(size > 0) {}

  /// The caller's.
  DeviceMemory(std::shared_ptr<Device> on, std::size_t size, void* theirs)
      : device(std::move(on)), bytes(size), handle(theirs), owns_(false) {}

  ~DeviceMemory() {
    if (owns_) device->give_back(handle, bytes);
  }
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  const std::shared_ptr<Device> device;
  const std::size_t bytes;
  void* const handle;

 private:
  bool owns_;
};

/// Throws `Error` if the back end is absent, or has no memory of its own.
std::shared_ptr<Device> open_device(std::string_view backend);

/// "cuda" for the first device, and "cuda:1" for the second.
std::string device_name(std::string_view kind, std::size_t number);

}  // namespace codegraph::detail
