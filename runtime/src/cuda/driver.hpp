// The part of the CUDA driver's interface that we use. It is opened at run time, so neither
// building nor starting codegraph needs CUDA.
#pragma once

#include <array>
#include <cstddef>

#include <codegraph/error.hpp>

#include "system/process_state.hpp"

namespace codegraph::detail::cuda {

using Result = int;
using Context = struct OpaqueCudaContext*;
using Library = struct OpaqueModule*;
using Entry = struct OpaqueFunction*;
using Event = struct OpaqueEvent*;
using Stream = struct OpaqueStream*;
using LaunchGraph = struct OpaqueGraph*;
using GraphNode = struct OpaqueGraphNode*;
using GraphInstance = struct OpaqueGraphExec*;

/// The first version of `CUDA_KERNEL_NODE_PARAMS`, which the names without `_v2` take.
struct KernelNode {
  Entry entry;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  const void* const* parameters;
  void** extra;
};

/// `CUgraphEdgeData` for a kernel that may start once the one before allows it.
inline constexpr std::array<unsigned char, 8> programmatic_edge{1, 0, 1};

inline constexpr Result out_of_memory = 2;

// NOLINTBEGIN(performance-enum-size): the driver's are ints.
enum class DeviceAttribute : int {
  multiprocessors = 16,
  capability_major = 75,
  capability_minor = 76
};
enum class PointerAttribute : int {
  context = 1,
  memory_type = 2,
  device = 9,
  range_start = 11,
  range_size = 12
};
// NOLINTEND(performance-enum-size)

/// A device pointer is a 64-bit integer, which is passed as `void*` is.
struct Driver {
  Result (*init)(unsigned);
  Result (*version)(int*);
  Result (*error_text)(Result, const char**);
  Result (*device_count)(int*);
  Result (*device)(int*, int);
  Result (*device_name)(char*, int, int);
  Result (*device_attribute)(int*, DeviceAttribute, int);
  Result (*device_bytes)(std::size_t*, int);
  Result (*bus_address)(char*, int, int);
  Result (*retain_primary_context)(Context*, int);
  Result (*current_context)(Context*);
  Result (*push_context)(Context);
  Result (*pop_context)(Context*);
  Result (*pointer_attributes)(unsigned, const PointerAttribute*, void* const*, const void*);
  Result (*allocate)(void**, std::size_t);
  Result (*allocate_on_host)(void**, std::size_t, unsigned);
  Result (*release)(void*);
  Result (*release_on_host)(void*);
  Result (*upload)(void*, const void*, std::size_t);
  Result (*download)(void*, const void*, std::size_t);
  Result (*queue_upload)(void*, const void*, std::size_t, Stream);
  Result (*queue_download)(void*, const void*, std::size_t, Stream);
  Result (*copy)(void*, const void*, std::size_t, Stream);
  Result (*fill)(void*, unsigned char, std::size_t, Stream);
  Result (*create_stream)(Stream*, unsigned);
  Result (*destroy_stream)(Stream);
  Result (*synchronize)(Stream);
  Result (*load_module)(Library*, const void*);
  Result (*unload_module)(Library);
  Result (*find_entry)(Entry*, Library, const char*);
  Result (*launch)(Entry, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   Stream, const void* const*, void**);
  Result (*create_graph)(LaunchGraph*, unsigned);
  Result (*destroy_graph)(LaunchGraph);
  Result (*add_kernel_node)(GraphNode*, LaunchGraph, const GraphNode*, std::size_t,
                            const KernelNode*);
  /// Null before CUDA 12.3.
  Result (*add_edges)(LaunchGraph, const GraphNode*, const GraphNode*, const void*, std::size_t);
  Result (*instantiate)(GraphInstance*, LaunchGraph, unsigned long long);
  Result (*destroy_instance)(GraphInstance);
  Result (*change_kernel_node)(GraphInstance, GraphNode, const KernelNode*);
  Result (*launch_graph)(GraphInstance, Stream);
  Result (*create_event)(Event*, unsigned);
  Result (*destroy_event)(Event);
  Result (*record_event)(Event, Stream);
  Result (*wait_for_event)(Event);
  Result (*milliseconds_between)(float*, Event, Event);

  const DriverLife* life;

  /// Throws an `Error` that names what was being done, unless `result` is success.
  void check(Result result, const char* doing) const {
    if (result != 0) fail(result, doing);
  }
  [[noreturn]] void fail(Result result, const char* doing) const;
};

/// Starts the driver, or throws an `Error` that says why it cannot.
const Driver& driver();

/// Makes a context current, and then puts back the caller's.
class ContextScope {
 public:
  explicit ContextScope(Context context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  bool pushed_ = false;
};

/// Frees something of a context's, unless the driver or the context has already gone.
template <class Free>
void free_in(Context context, Free free) noexcept {
  try {
    const ContextScope scope(context);
    free();
  } catch (const Error&) {
    return;
  }
}

}  // namespace codegraph::detail::cuda
