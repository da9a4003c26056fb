// Where a skeleton's arrays are while it runs.
#pragma once

#include <list>

#include "containers/residence.hpp"
#include "skeletons/stand.hpp"

namespace codegraph::detail {

/// All of a call's arrays in one list, and what it does with each.
struct ArrayUses {
  ArrayUses(const CheckedCall& call, Usage of_outputs);

  boost::container::small_vector<Passed, 12> passed;
  boost::container::small_vector<Usage, 12> usages;
};

/// A call's arrays, with its containers brought to a device, or to the host if that is null.
class PlacedArrays {
 public:
  /// With `may_fail`, the outputs are not sure to be written.
  PlacedArrays(const CheckedCall& call, Device* device, bool may_fail);

  /// None is a container.
  const SkeletonArrays& arrays() const { return arrays_; }

  void finish() { residence_.finish(); }

 private:
  PlacedArrays(const CheckedCall& call, Device* device, ArrayUses uses);

  SkeletonArrays arrays_;
  Residence residence_;
};

/// The device that has a call's views, or null.
Device* device_of_views(const CheckedCall& call);

/// The same arrays with other memory for the outputs, which stay as they are until `commit`.
class DraftOutputs {
 public:
  explicit DraftOutputs(const SkeletonArrays& arrays);

  const SkeletonArrays& arrays() const { return drafts_; }
  void commit() const;

 private:
  const SkeletonArrays& finals_;
  SkeletonArrays drafts_;
  std::list<DeviceMemory> on_device_;
  std::list<LargeArray<std::byte>> on_host_;
};

}  // namespace codegraph::detail
