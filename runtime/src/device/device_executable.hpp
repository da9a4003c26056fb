#pragma once

#include <boost/container/small_vector.hpp>

#include <list>

#include "device/device_marks.hpp"
#include "marks.hpp"

namespace codegraph::detail {

inline Bits word_of(void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

/// Runs a call on a device: copies in the arrays that are on the host, launches, and copies back.
/// A batch that is large, or does not fit, goes in pieces.
class DeviceExecutable final : public Executable, Keeper {
 public:
  DeviceExecutable(std::shared_ptr<Device> device, Module generated,
                   std::shared_ptr<const DeviceKernels> kernels, bool was_cached);
  ~DeviceExecutable() override { device_->dismiss(*this); }
  DeviceExecutable(const DeviceExecutable&) = delete;
  DeviceExecutable& operator=(const DeviceExecutable&) = delete;

  std::vector<Failure> run(const Call& call) const override;
  std::unique_ptr<Executable> at(std::span<const std::int64_t> sizes) const override;

  /// Queues the launches for one piece of a batch. `words` has each argument's handle or value,
  /// and `temporaries` the handle of each of `temporaries()`.
  void queue(const Queue& queue, std::span<const Bits> words, std::span<void* const> temporaries,
             std::size_t first, std::size_t count, void* failures) const;

  std::span<const BufferId> temporaries() const { return temporaries_; }

 private:
  /// All that a call's launches depend on. Each buffer has a word: its handle, or a scalar's value.
  struct Bindings {
    boost::container::small_vector<Bits, 48> words;
    std::int64_t count = 0;
    void* failures = nullptr;

    friend bool operator==(const Bindings&, const Bindings&) = default;
  };

  struct Recorded {
    Bindings bindings;
    std::unique_ptr<Recording> recording;
  };

  Bindings bind(std::size_t first, std::size_t count) const;
  std::vector<Failure> run_whole(const Call& call) const;
  void launch_all(const Bindings& bindings, std::vector<double>* seconds) const;
  bool replay(const Bindings& bindings) const;

  template <class Visit>
  void for_each_dispatch(const Bindings& bindings, Visit visit) const;

  using Temporaries = std::list<DeviceMemory>;
  Temporaries take_temporaries(std::size_t count) const;
  void keep(Temporaries temporaries) const;
  void drop_spares() const override;

  std::unique_ptr<DeviceMarks> make_marks(const Call& call) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<const DeviceKernels> kernels_;
  std::list<DeviceMemory> tables_;
  std::vector<Bits> table_handles_;  ///< By buffer; 0 for the others.
  std::vector<BufferId> temporaries_;
  std::optional<BufferId> origin_;
  std::size_t runs_;  ///< Of stages, in a call.
  mutable CleanMarks<DeviceMarks> clean_marks_;

  mutable std::mutex temporaries_mutex_;
  mutable Temporaries kept_temporaries_;

  mutable std::mutex recordings_mutex_;
  mutable std::list<Recorded> recordings_;  ///< The most recently used first.
};

}  // namespace codegraph::detail
