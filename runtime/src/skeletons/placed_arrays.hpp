// Where a skeleton's arrays are while it runs.
#pragma once

#include <list>

#include "containers/residence.hpp"
#include "skeletons/stand.hpp"

namespace codegraph::detail {

/// What a call does with each of `SkeletonArrays::all`.
using Usages = boost::container::small_vector<Usage, 12>;
Usages usages_of(const CheckedCall& call);

/// A call's arrays, with its containers brought to a device, or to the host if that is null.
class PlacedArrays {
 public:
  /// With `may_fail`, the outputs are not sure to be written.
  PlacedArrays(const SkeletonArrays& given, Usages usages, Device* device, bool may_fail);

  /// None is a container.
  const SkeletonArrays& arrays() const { return arrays_; }

  void finish() { residence_.finish(); }

 private:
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
