#include "cuda/driver.hpp"

#include <fmt/format.h>

#include <array>

#include <codegraph/error.hpp>

#include "system/shared_library.hpp"

namespace codegraph::detail::cuda {
namespace {

SharedLibrary open_library() {
  try {
    return {std::array<std::string, 1>{"libcuda.so.1"}, SharedLibrary::Lifetime::permanent};
  } catch (const Error& error) {
    throw Error(fmt::format("no NVIDIA driver was found ({})", error.what()));
  }
}

Driver start() {
  const SharedLibrary library = open_library();
  Driver api{};
  library.bind(api.init, "cuInit");
  library.bind(api.version, "cuDriverGetVersion");
  library.bind(api.error_text, "cuGetErrorString");
  library.bind(api.device_count, "cuDeviceGetCount");
  library.bind(api.device, "cuDeviceGet");
  library.bind(api.device_name, "cuDeviceGetName");
  library.bind(api.device_attribute, "cuDeviceGetAttribute");
  library.bind(api.device_bytes, "cuDeviceTotalMem_v2");
  library.bind(api.bus_address, "cuDeviceGetPCIBusId");
  library.bind(api.retain_primary_context, "cuDevicePrimaryCtxRetain");
  library.bind(api.current_context, "cuCtxGetCurrent");
  library.bind(api.push_context, "cuCtxPushCurrent_v2");
  library.bind(api.pop_context, "cuCtxPopCurrent_v2");
  library.bind(api.pointer_attributes, "cuPointerGetAttributes");
  library.bind(api.allocate, "cuMemAlloc_v2");
  library.bind(api.allocate_on_host, "cuMemHostAlloc");
  library.bind(api.release_on_host, "cuMemFreeHost");
  library.bind(api.release, "cuMemFree_v2");
  library.bind(api.upload, "cuMemcpyHtoD_v2");
  library.bind(api.download, "cuMemcpyDtoH_v2");
  library.bind(api.queue_upload, "cuMemcpyHtoDAsync_v2");
  library.bind(api.queue_download, "cuMemcpyDtoHAsync_v2");
  library.bind(api.copy, "cuMemcpyDtoDAsync_v2");
  library.bind(api.fill, "cuMemsetD8Async");
  library.bind(api.create_stream, "cuStreamCreate");
  library.bind(api.destroy_stream, "cuStreamDestroy_v2");
  library.bind(api.synchronize, "cuStreamSynchronize");
  library.bind(api.load_module, "cuModuleLoadData");
  library.bind(api.unload_module, "cuModuleUnload");
  library.bind(api.find_entry, "cuModuleGetFunction");
  library.bind(api.launch, "cuLaunchKernel");
  library.bind(api.create_graph, "cuGraphCreate");
  library.bind(api.destroy_graph, "cuGraphDestroy");
  library.bind(api.add_kernel_node, "cuGraphAddKernelNode");
  if (const char* name = "cuGraphAddDependencies_v2"; library.find(name) != nullptr)
    library.bind(api.add_edges, name);
  library.bind(api.instantiate, "cuGraphInstantiateWithFlags");
  library.bind(api.destroy_instance, "cuGraphExecDestroy");
  library.bind(api.change_kernel_node, "cuGraphExecKernelNodeSetParams");
  library.bind(api.launch_graph, "cuGraphLaunch");
  library.bind(api.create_event, "cuEventCreate");
  library.bind(api.destroy_event, "cuEventDestroy_v2");
  library.bind(api.record_event, "cuEventRecord");
  library.bind(api.wait_for_event, "cuEventSynchronize");
  library.bind(api.milliseconds_between, "cuEventElapsedTime");
  api.check(api.init(0), "starting the driver");
  static const DriverLife life;
  api.life = &life;
  return api;
}

}  // namespace

void Driver::fail(Result result, const char* doing) const {
  const char* text = nullptr;
  error_text(result, &text);
  throw Error(
      fmt::format("CUDA error {} while {}: {}", result, doing, text != nullptr ? text : "unknown"));
}

const Driver& driver() {
  static const Driver api = start();
  return api;
}

ContextScope::ContextScope(Context context) {
  const Driver& api = driver();
  api.life->require("CUDA");
  Context current = nullptr;
  api.check(api.current_context(&current), "asking for the current context");
  if (current == context) return;
  api.check(api.push_context(context), "making a context current");
  pushed_ = true;
}

ContextScope::~ContextScope() {
  Context ours = nullptr;
  if (pushed_) driver().pop_context(&ours);
}

}  // namespace codegraph::detail::cuda
