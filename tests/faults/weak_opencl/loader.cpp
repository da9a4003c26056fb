// Stands in for libOpenCL.so.1, with one GPU that has none of what OpenCL leaves optional. Its
// compiler always fails, with its flags for a log. With NO_PLATFORMS set, there is no driver.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

#include "opencl/loader.hpp"

using namespace codegraph::detail::opencl;

namespace {

std::string last_flags;

Result answer(std::string_view bytes, std::size_t room, void* to, std::size_t* needed) {
  if (needed != nullptr) *needed = bytes.size();
  if (to != nullptr) std::memcpy(to, bytes.data(), std::min(room, bytes.size()));
  return 0;
}

Result list_one(void** list, std::uint32_t* count) {
  if (list != nullptr) *list = &last_flags;
  if (count != nullptr) *count = 1;
  return 0;
}

std::uint64_t number_for(Query query) {
  if (query == Query::float32_features) return has_infinity_and_nan | rounds_to_nearest;
  if (query == Query::global_memory) return 1U << 30U;
  if (query == Query::largest_allocation) return 1U << 28U;
  return query == Query::float64_features ? 0 : 1U << 14U;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {

Result clGetPlatformIDs(std::uint32_t, void** list, std::uint32_t* count) {
  return std::getenv("NO_PLATFORMS") != nullptr ? -1001 : list_one(list, count);
}

Result clGetDeviceIDs(void*, Flags, std::uint32_t, void** list, std::uint32_t* count) {
  return list_one(list, count);
}

Result clGetDeviceInfo(void*, Query query, std::size_t room, void* to, std::size_t* needed) {
  if (query >= Query::device_name && query <= Query::device_version)
    return answer(std::string("weak") + '\0', room, to, needed);
  const std::uint64_t number = number_for(query);
  return answer({reinterpret_cast<const char*>(&number), sizeof number}, room, to, needed);
}

Result clBuildProgram(void*, std::uint32_t, void*, const char* flags) {
  last_flags = "[" + std::string(flags) + "]";
  return -11;
}

Result clGetProgramBuildInfo(void*, void*, Query, std::size_t room, void* to, std::size_t* needed) {
  return answer({last_flags.c_str(), last_flags.size() + 1}, room, to, needed);
}

// These give a null handle, or success.
#define IDLE(name) \
  void* name() { return nullptr; }
// clang-format off
IDLE(clCreateContext)
IDLE(clCreateCommandQueue)
IDLE(clReleaseCommandQueue)
IDLE(clCreateBuffer)
IDLE(clReleaseMemObject)
IDLE(clEnqueueWriteBuffer)
IDLE(clEnqueueReadBuffer)
IDLE(clEnqueueCopyBuffer)
IDLE(clEnqueueFillBuffer)
IDLE(clEnqueueMapBuffer)
IDLE(clEnqueueUnmapMemObject)
IDLE(clFlush)
IDLE(clFinish)
IDLE(clCreateProgramWithSource)
IDLE(clCreateProgramWithBinary)
IDLE(clGetProgramInfo)
IDLE(clReleaseProgram)
IDLE(clCreateKernel)
IDLE(clReleaseKernel)
IDLE(clSetKernelArg)
IDLE(clEnqueueNDRangeKernel)
// clang-format on
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
