#include "opencl/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <codegraph/error.hpp>

#include "system/shared_library.hpp"

namespace codegraph::detail::opencl {
namespace {

SharedLibrary open_library() {
  try {
    return {std::array<std::string, 1>{"libOpenCL.so.1"}, SharedLibrary::Lifetime::permanent};
  } catch (const Error& error) {
    throw Error(fmt::format("no OpenCL loader was found ({})", error.what()));
  }
}

Loader start() {
  const SharedLibrary library = open_library();
  Loader api{};
  library.bind(api.platforms, "clGetPlatformIDs");
  library.bind(api.devices, "clGetDeviceIDs");
  library.bind(api.device_info, "clGetDeviceInfo");
  library.bind(api.create_context, "clCreateContext");
  library.bind(api.create_queue, "clCreateCommandQueue");
  library.bind(api.release_queue, "clReleaseCommandQueue");
  library.bind(api.allocate, "clCreateBuffer");
  library.bind(api.release, "clReleaseMemObject");
  library.bind(api.upload, "clEnqueueWriteBuffer");
  library.bind(api.download, "clEnqueueReadBuffer");
  library.bind(api.copy, "clEnqueueCopyBuffer");
  library.bind(api.fill, "clEnqueueFillBuffer");
  library.bind(api.map, "clEnqueueMapBuffer");
  library.bind(api.unmap, "clEnqueueUnmapMemObject");
  library.bind(api.flush, "clFlush");
  library.bind(api.finish, "clFinish");
  library.bind(api.from_source, "clCreateProgramWithSource");
  library.bind(api.from_binary, "clCreateProgramWithBinary");
  library.bind(api.build, "clBuildProgram");
  library.bind(api.build_info, "clGetProgramBuildInfo");
  library.bind(api.library_info, "clGetProgramInfo");
  library.bind(api.release_library, "clReleaseProgram");
  library.bind(api.create_entry, "clCreateKernel");
  library.bind(api.release_entry, "clReleaseKernel");
  library.bind(api.set_parameter, "clSetKernelArg");
  library.bind(api.launch, "clEnqueueNDRangeKernel");

  // Asking loads the drivers. With none installed the answer is error -1001, and no platforms.
  std::uint32_t count = 0;
  if (api.platforms(0, nullptr, &count) != 0 || count == 0) {
    throw Error("no OpenCL platform was found: install a driver, or PoCL (pocl-opencl-icd)");
  }
  static const DriverLife life;
  api.life = &life;
  return api;
}

}  // namespace

const Loader& loader() {
  static const Loader api = start();
  return api;
}

const Loader& live_loader() {
  loader().life->require("OpenCL");
  return loader();
}

void check(Result result, const char* doing) {
  if (result == 0) return;
  throw Error(fmt::format("OpenCL error {} while {}{}", result, doing,
                          result == allocation_failure ? ": the device is out of memory" : ""));
}

std::vector<DeviceId> list_devices() {
  const Loader& api = live_loader();
  std::uint32_t count = 0;
  check(api.platforms(0, nullptr, &count), "listing platforms");
  std::vector<Platform> platforms(count);
  check(api.platforms(count, platforms.data(), nullptr), "listing platforms");

  constexpr Flags every_type = 0xFFFFFFFF;
  std::vector<DeviceId> devices;
  for (Platform platform : platforms) {
    if (api.devices(platform, every_type, 0, nullptr, &count) != 0) continue;
    devices.resize(devices.size() + count);
    check(api.devices(platform, every_type, count, &devices[devices.size() - count], nullptr),
          "listing devices");
  }
  std::vector<DeviceId> cpus;
  const auto is_cpu = [](DeviceId device) {
    return (number_of(device, Query::device_type) & cpu_device) != 0;
  };
  std::ranges::copy_if(devices, std::back_inserter(cpus), is_cpu);
  std::erase_if(devices, is_cpu);
  devices.insert(devices.end(), cpus.begin(), cpus.end());
  return devices;
}

std::uint64_t number_of(DeviceId device, Query query) {
  std::uint64_t number = 0;
  return loader().device_info(device, query, sizeof number, &number, nullptr) == 0 ? number : 0;
}

std::string text_of(DeviceId device, Query query) {
  return fetch_text([&](std::size_t size, void* buffer, std::size_t* needed) {
    loader().device_info(device, query, size, buffer, needed);
  });
}

}  // namespace codegraph::detail::opencl
