// OpenCL kernels, and a source for their host that has them in it and needs nothing else to build.
#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view opencl_heading = R"(// {0}
//
// It builds with g++ or clang++, and needs no flags, headers or libraries but -ldl before glibc 2.34.
// For its full speed:
//
//   -O2
//
// It opens the OpenCL loader when it is first called. It has the text of {1}.cl in it, and does not
// read that file.

// All such sources in a program share one context, which on a GPU takes hundreds of megabytes.
#ifndef CODEGRAPH_OPENCL_CONTEXT
#define CODEGRAPH_OPENCL_CONTEXT
inline void* codegraph_opencl_context(void* (*open)()) {{
  static void* const context = open();
  return context;
}}
#endif

// Not every set of kernels uses all that it is given.
)";

constexpr std::string_view opencl_device = R"(
using Queue = _cl_command_queue*;
using Handle = _cl_mem*;
template <class T>
using Pointer = Handle;

// Calls a function of OpenCL 1.2. The arguments must have exactly the types that it takes.
template <class Result, class... Arguments>
Result call_at(void* function, Arguments... values) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(values...);
}
void* find_function(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  void* function = loader != nullptr ? dlsym(loader, name) : nullptr;
  if (function == nullptr) throw Failure{failed, std::string("no OpenCL loader (libOpenCL.so.1) has ") + name};
  return function;
}
void check(i32 result, const char* function) {
  if (result != 0) throw Failure{failed, std::string(function) + " failed with OpenCL error " + std::to_string(result)};
}
#define FUNCTION(name) [] { static void* const function = find_function(#name); return function; }()
#define TRY(name, ...) call_at<i32>(FUNCTION(name), __VA_ARGS__)
#define CALL(name, ...) check(TRY(name, __VA_ARGS__), #name)
#define MAKE(name, ...) [&] { \
    i32 result = 0; \
    void* made = call_at<void*>(FUNCTION(name), __VA_ARGS__, &result); \
    return check(result, #name), made; \
  }()
#define ASK(Type, name, ...) [&] { \
    Type answer{}; \
    CALL(name, __VA_ARGS__, sizeof answer, &answer, nullptr); \
    return answer; \
  }()

enum : u32 {
  CL_DEVICE_TYPE = 0x1000, CL_DEVICE_SINGLE_FP_CONFIG = 0x101B, CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
  CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032, CL_CONTEXT_DEVICES = 0x1081, CL_QUEUE_CONTEXT = 0x1090,
  CL_QUEUE_DEVICE = 0x1091, CL_QUEUE_PROPERTIES = 0x1093, CL_MEM_SIZE = 0x1102,
  CL_PROGRAM_BUILD_LOG = 0x1183,
};
enum : u64 {
  CL_DEVICE_TYPE_CPU = 2, CL_DEVICE_TYPE_GPU = 4, CL_DEVICE_TYPE_ALL = 0xFFFFFFFF, CL_MEM_READ_WRITE = 1,
  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1, CL_FP_DENORM = 1, CL_FP_INF_NAN = 2,
  CL_FP_ROUND_TO_NEAREST = 4, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 128,
};

// On the first GPU, or else on the first device.
void* open_context() {
  void* platforms[16];
  u32 count = 0;
  if (TRY(clGetPlatformIDs, 16U, platforms, &count) != 0) count = 0;
  for (const u64 type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL}) {
    for (u32 at = 0; at < count && at < 16; ++at) {
      void* device = nullptr;
      if (TRY(clGetDeviceIDs, platforms[at], type, 1U, &device, nullptr) != 0) continue;
      return MAKE(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
    }
  }
  throw Failure{failed, "there is no OpenCL device"};
}

Queue default_queue() {
  static void* const context = codegraph_opencl_context(open_context);
  static void* const device = ASK(void*, clGetContextInfo, context, CL_CONTEXT_DEVICES);
  static const Queue queue = Queue(MAKE(clCreateCommandQueue, context, device, u64(0)));
  return queue;
}

struct Device {
  explicit Device(Queue on) : queue(on) { require(on != nullptr, "the queue is null"); }

  void* context() const { return ASK(void*, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT); }
  Handle allocate(u64 bytes) const { return Handle(MAKE(clCreateBuffer, context(), CL_MEM_READ_WRITE, bytes, nullptr)); }
  static void release(Handle handle) {
    if (handle != nullptr) TRY(clReleaseMemObject, handle);
  }
  bool can_use(const Array& array, u64 bytes) const {
    const u64 size = ASK(u64, clGetMemObjectInfo, array.data, CL_MEM_SIZE);
    if (size < bytes) refuse(array, "has " + std::to_string(size) + " bytes, but needs " + std::to_string(bytes));
    return true;
  }
  void upload(Handle to, u64 offset, const void* from, u64 bytes) const {
    CALL(clEnqueueWriteBuffer, queue, to, 1U, offset, bytes, from, 0U, nullptr, nullptr);
  }
  void download(Handle from, void* to, u64 bytes) const {
    CALL(clEnqueueReadBuffer, queue, from, 1U, u64(0), bytes, to, 0U, nullptr, nullptr);
  }
  void wait() const { CALL(clFinish, queue); }

  Queue queue;
};
)";

constexpr std::string_view opencl_launcher = R"(
// A set of kernels, as built for one device.
struct Library {
  Library() = default;
  Library(const Library&) = delete;
  ~Library() {
    for (const auto& kernel : kernels) {
      if (kernel.second != nullptr) TRY(clReleaseKernel, kernel.second);
    }
    if (program != nullptr) TRY(clReleaseProgram, program);
  }

  void* program = nullptr;
  bool is_built = false;
  std::map<const char*, void*> kernels;
};

struct Workspace : Kept {
  explicit Workspace(Queue queue) : key(queue), id(ASK(void*, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)) {
    const u64 properties = ASK(u64, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
    require((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0, "the queue does not keep its order");
    const u64 features = ask(CL_DEVICE_SINGLE_FP_CONFIG);
    if ((features & float32_features) != float32_features) throw Failure{failed, "the device lacks the float32 arithmetic that these kernels need"};
    if (needs_float64 && ask(CL_DEVICE_DOUBLE_FP_CONFIG) == 0) throw Failure{failed, "the device has no float64"};
    divides_exactly = (features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    is_roomy = (ask(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0 && ask(CL_DEVICE_LOCAL_MEM_SIZE) >= 48 * 1024;
    CALL(clRetainCommandQueue, key);  // So that no other can come to have its address.
  }
  ~Workspace() { TRY(clFinish, key), TRY(clReleaseCommandQueue, key); }

  u64 ask(u32 question) const { return ASK(u64, clGetDeviceInfo, id, question); }

  Library& build(const Device& device, int variant) {
    Library& library = libraries[variant];
    if (library.is_built) return library;
    if (library.program == nullptr)
      library.program = MAKE(clCreateProgramWithSource, device.context(), u32(sizeof source / sizeof *source), source, nullptr);
    const std::string flags = "-w -DVARIANT=" + std::to_string(variant) + (divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    library.is_built = TRY(clBuildProgram, library.program, 1U, &id, flags.c_str(), nullptr, nullptr) == 0;
    if (library.is_built) return library;
    std::string log(1 << 20, '\0');
    TRY(clGetProgramBuildInfo, library.program, id, CL_PROGRAM_BUILD_LOG, log.size() - 1, &log[0], nullptr);
    throw Failure{failed, std::string("the OpenCL compiler failed:\n") + log.c_str()};
  }

  void clear_marks(const Device& device, Handle handle, u64 bytes) const {
    const u32 zero = 0;
    CALL(clEnqueueFillBuffer, device.queue, handle, &zero, sizeof zero, u64(0), bytes, 0U, nullptr, nullptr);
  }
  bool has_failures(const Device& device, Handle handle) const {
    u32 any = 0;
    device.download(handle, &any, sizeof any);
    return any != 0;
  }

  const Queue key;
  void* const id;
  bool divides_exactly, is_roomy;
  std::map<int, Library> libraries;
};

using Memory = std::list<Workspace>;

class Launcher {
 public:
  explicit Launcher(Queue queue) : device(queue), workspace_(find_workspace(of_this_thread<Memory>(), queue)) {}

  // Whether it is a GPU with 48 KiB of local memory.
  bool is_roomy() const { return workspace_.is_roomy; }
  void choose(int variant) { variant_ = variant; }

  template <class... Values>
  void launch(const char* name, i64 blocks, u64 block, const Values&... values) {
    if (blocks == 0) return;
    Library& library = workspace_.build(device, variant_);
    void*& kernel = library.kernels[name];
    if (kernel == nullptr) kernel = MAKE(clCreateKernel, library.program, name);
    const std::pair<u64, const void*> all[] = {{sizeof values, &values}...};
    for (u32 at = 0; at < sizeof...(values); ++at) CALL(clSetKernelArg, kernel, at, all[at].first, all[at].second);
    const u64 threads = blocks * block;
    CALL(clEnqueueNDRangeKernel, device.queue, kernel, 1U, nullptr, &threads, &block, 0U, nullptr, nullptr);
  }

  template <class Launches>
  void record(i64, Launches launches) const {
    launches();
    CALL(clFlush, device.queue);
  }

 protected:
  Workspace& workspace() { return workspace_; }
  template <class T>
  static T note(T value) { return value; }

  const Device device;

 private:
  Workspace& workspace_;
  int variant_ = 0;
};
)";

/// A large GPU, and any other device of OpenCL 1.2.
Target opencl_device_that(bool is_roomy) {
  Target target = is_roomy
                      ? opencl_target(true, std::uint64_t{48} * 1024, 256, usual_multiprocessors)
                      : opencl_target(false, std::uint64_t{32} * 1024, 256, 8);
  target.is_standalone = true;
  return target;
}

std::string print_kernel_file(const Emission& emission, const Needs& needs,
                              std::span<const KernelSet> sections) {
  Writer out;
  out.line("// {}", title_of(emission));
  out.line(
      "//\n// Build it with -cl-fp32-correctly-rounded-divide-sqrt, and with -DVARIANT= one "
      "of:\n//");
  for (const KernelSet& section : sections)
    out.line("//   {}  for {}", &section - sections.data(), section.purpose);
  out.line("\n#ifndef VARIANT\n#define VARIANT 0\n#endif\n");
  out.line("#pragma OPENCL FP_CONTRACT {}\n", emission.settings.math == Math::exact ? "OFF" : "ON");
  print_types(needs, out);
  print_definitions(opencl_device_that(false), needs, out);
  for (const KernelSet& section : sections) {
    out.line("\n#if VARIANT == {}", &section - sections.data());
    out.verbatim(section.text);
    out.line("\n#endif");
  }
  return std::move(out).take();
}

/// In pieces, since a compiler need take no longer string than 64 KiB.
void print_embedded(std::string_view text, Writer& out) {
  constexpr std::size_t piece = 30'000;
  out.line("\nconst char* const source[] = {{");
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n', piece), text.size() - 1) + 1;
    out.line("R\"cl({})cl\",", text.substr(0, end));
    text.remove_prefix(end);
  }
  out.line("}};");
}

void print_features(const Emission& emission, const Needs& needs, Writer& out) {
  std::string features = "0";
  if (uses_type(emission.program, Type::float32)) {
    features = "CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST";
    if (emission.settings.math == Math::exact)
      features += " | CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT";
  }
  out.line("\nconstexpr u64 float32_features = {};", features);
  out.line("constexpr bool needs_float64 = {};", needs.has_float64);
}

}  // namespace

std::array<std::string, 2> print_opencl_sources(const Emission& emission,
                                                const Interface& interface) {
  Needs needs;
  TableSet tables;
  std::vector<Amount> narrow_amounts;
  std::vector<KernelSet> sections;
  std::vector<KernelSet> variants;
  for (const std::vector<KernelSet> shapes = list_variants(emission);
       const KernelSet& shape : shapes | std::views::reverse) {
    for (const bool is_roomy : {false, true}) {
      const Kernels kernels = print_kernels(*shape.program, opencl_device_that(is_roomy),
                                            emission.settings, shape.shape, needs);
      const Module& module = kernels.module;
      std::ranges::copy(module.narrow_amounts, std::back_inserter(narrow_amounts));
      KernelSet variant = shape;
      if (is_roomy) {
        variant.name += "_on_gpu";
        variant.purpose += ", on a GPU with 48 KiB of local memory";
        variant.condition += variant.condition.empty() ? "job.is_roomy()" : " && job.is_roomy()";
      }
      const auto section =
          std::ranges::find(sections, module.source, &KernelSet::text) - sections.begin();
      if (section == std::ssize(sections))
        sections.push_back({.purpose = variant.purpose, .text = module.source});
      variant.text =
          print_gpu_run(emission, kernels, tables, fmt::format("job.choose({});", section));
      variants.insert(variants.begin(), std::move(variant));
    }
  }
  share_texts(variants);
  const std::string kernel_file = print_kernel_file(emission, needs, sections);

  Writer out;
  out.verbatim(fmt::format(opencl_heading, title_of(emission), emission.name));
  print_gpu_opening(emission, "dlfcn.h", out);
  print_call(emission, interface, out);
  print_embedded(kernel_file, out);
  out.verbatim(opencl_device);
  out.verbatim(kept_on_device);
  print_features(emission, needs, out);
  out.verbatim(opencl_launcher);
  print_gpu_job(emission, out);
  print_narrowness(emission, narrow_amounts, out);
  tables.print(out);
  print_variants(emission, variants, out);
  print_entries(emission, interface, out);
  return {std::move(out).take(), kernel_file};
}

}  // namespace codegraph::detail
