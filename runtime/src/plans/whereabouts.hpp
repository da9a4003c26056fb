#pragma once

#include <codegraph/plan.hpp>

#include "model/profile_data.hpp"
#include "plans/job.hpp"

namespace codegraph::detail {

/// Where a call's arrays are now, and so what running it in each place would move.
class Whereabouts {
 public:
  explicit Whereabouts(const Job& job);

  /// The device that has the most of the containers that the call reads, or null. One that is no
  /// GPU counts only what the host lacks.
  Device* holder() const { return holder_; }

  Data data() const {
    return holder_ != nullptr && 2 * held_ >= needed_ ? Data::on_device : Data::on_host;
  }

  /// Of all the arrays.
  double bytes() const;

  /// The time of the copies, were the call to run on the holder, or on any device if there is none.
  /// Results count as going back to where the data was.
  double seconds_to_use(const DeviceProfile& device) const;

  /// The same for the host. `holder` is the holder's profile.
  double seconds_to_leave(const DeviceProfile& holder) const;

 private:
  struct Array {
    double bytes;
    bool is_needed;  ///< Its contents.
    bool is_written;
    bool is_container;
    bool is_on_host;
    Device* device;  ///< That has it too, or alone.
  };

  boost::container::small_vector<Array, 12> arrays_;
  Device* holder_ = nullptr;
  double held_ = 0;
  double needed_ = 0;
};

}  // namespace codegraph::detail
