// A source for nvcc, whose host side uses the CUDA runtime.
#include <codegraph/ir/itinerary.hpp>

#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view cuda_heading = R"(// {}
//
// It builds with nvcc 12 or later, and needs no flags. For its full speed:
//
//   -O2 -arch=native
//
// --use_fast_math, and the flags that it stands for, would change its results.

// Not every kernel uses all that it is given, and a choice of the body's may be a foregone one.
#pragma nv_diag_suppress 177, 186, 550
// A body may divide by zero, for an infinity.
#pragma nv_diag_suppress 39
)";

constexpr std::string_view cuda_device = R"(
using Queue = cudaStream_t;
using Handle = void*;
template <class T>
using Pointer = T*;

void check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // It is reported here, and not to the caller's next check.
  throw Failure{failed, std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(result)};
}

Queue default_queue() { return cudaStreamPerThread; }

struct Device {
  explicit Device(Queue on) : queue(on) {}

  Handle allocate(u64 bytes) const {
    Handle handle = nullptr;
    check(cudaMalloc(&handle, bytes), "allocating memory");
    return handle;
  }
  static void release(Handle handle) {
    if (handle != nullptr) cudaFree(handle);
  }
  bool can_use(const Array& array, u64) const { return u64(array.data) % 16 == 0; }

  // The other array may be the device's too.
  void upload(Handle to, u64 offset, const void* from, u64 bytes) const {
    check(cudaMemcpyAsync(static_cast<char*>(to) + offset, from, bytes, cudaMemcpyDefault, queue), "copying an array");
  }
  void download(Handle from, void* to, u64 bytes) const { upload(to, 0, from, bytes); }
  void wait() const { check(cudaStreamSynchronize(queue), "running kernels"); }

  Queue queue;
};
)";

constexpr std::string_view cuda_launcher = R"(
template <class Type, cudaError_t (*destroy)(Type)>
struct Destroy {
  void operator()(Type handle) const { destroy(handle); }
};
template <class Type, cudaError_t (*destroy)(Type)>
using Owned = std::unique_ptr<std::remove_pointer_t<Type>, Destroy<Type, destroy>>;

// A call's launches, which the driver knows whole, and all that they depend on.
struct Recording {
  std::vector<u64> words;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph;
};

struct Workspace : Kept {
  explicit Workspace(unsigned long long stream) : key(stream) {}

  // A kernel that fails a guard also sets a word of the host's memory, which is quicker to read.
  void clear_marks(const Device& device, Handle handle, u64 bytes) {
    void* word = alarm.get();
    if (word == nullptr) {
      check(cudaHostAlloc(&word, sizeof(u32), cudaHostAllocMapped), "allocating memory");
      alarm.reset(word);
    }
    *static_cast<volatile u32*>(word) = 0;
    check(cudaMemsetAsync(handle, 0, bytes, device.queue), "clearing memory");
    device.upload(handle, bytes - sizeof word, &word, sizeof word);
  }
  bool has_failures(const Device& device, Handle) const {
    device.wait();
    return *static_cast<volatile u32*>(alarm.get()) != 0;
  }

  const unsigned long long key;
  Owned<void*, cudaFreeHost> alarm;
  Owned<cudaStream_t, cudaStreamDestroy> recorder;
  std::list<Recording> recordings;  // The latest first.
};

using Memory = std::list<Workspace>;

// A kernel that starts early waits by itself for the one before, if it is built for compute capability 9.0 or later.
enum class Start { late, early };

bool can_start_early(const void* kernel) {
  int driver = 0;
  cudaFuncAttributes built;
  check(cudaDriverGetVersion(&driver), "asking about the driver");
  check(cudaFuncGetAttributes(&built, kernel), "asking about a kernel");
  return std::min(driver, CUDART_VERSION) >= 12030 && built.ptxVersion >= 90;  // Earlier graphs cannot say so.
}

class Launcher {
 public:
  explicit Launcher(Queue queue) : device(queue), target_(queue) {}

  template <Start start = Start::late, class... Parameters>
  void launch(void (*kernel)(Parameters...), i64 blocks, int block, std::decay_t<Parameters>... values) const {
    if (blocks == 0) return;
    require(blocks <= 0x7FFFFFFF, "there are more blocks than CUDA can launch: use smaller batches");
    void* pointers[] = {&values...};
    const void* entry = reinterpret_cast<const void*>(kernel);
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const bool overlaps = start == Start::early && target_ != device.queue && can_start_early(entry);
    const cudaLaunchConfig_t shape{dim3(unsigned(blocks)), dim3(block), 0, target_, &overlap, overlaps ? 1U : 0U};
    check(cudaLaunchKernelExC(&shape, entry, pointers), "launching a kernel");
  }

  // Several launches are quicker as a graph. A caller may go back and forth among a few sets of arrays.
  template <class Launches>
  void record(i64 count, Launches launches) {
    if (count < fewest_to_record || count > most_to_record || is_captured()) return launches();
    std::list<Recording>& known = workspace().recordings;
    const std::vector<u64> words(words_.begin(), words_.begin() + noted_);
    auto found = std::find_if(known.begin(), known.end(), [&](const Recording& one) { return one.words == words; });
    if (found == known.end()) {
      if (known.size() < 4) known.emplace_back();
      found = std::prev(known.end());
      found->words.clear();
      capture(found->graph, launches);
      found->words = words;
    }
    known.splice(known.begin(), known, found);
    check(cudaGraphLaunch(found->graph.get(), device.queue), "launching kernels");
  }

 protected:
  // A caller's own graph would go on using memory that is not its own.
  Workspace& workspace() {
    if (workspace_ != nullptr) return *workspace_;
    require(!is_captured(), "these kernels need memory of their own, and so their stream cannot be captured");
    unsigned long long stream = 0;
    check(cudaStreamGetId(device.queue, &stream), "asking about the stream");
    return *(workspace_ = &find_workspace(of_this_thread<Memory>(), stream));
  }

  template <class T>
  T note(T value) {
    u64 word = 0;
    std::memcpy(&word, &value, sizeof value);
    words_.at(noted_++) = word;
    return value;
  }

  const Device device;

 private:
  bool is_captured() const {
    if (workspace_ != nullptr) return false;
    cudaStreamCaptureStatus status;
    check(cudaStreamIsCapturing(device.queue, &status), "asking about the stream");
    return status != cudaStreamCaptureStatusNone;
  }

  template <class Instance, class Launches>
  void capture(Instance& instance, Launches launches) {
    auto& recorder = workspace().recorder;
    if (!recorder) {
      check(cudaStreamCreateWithFlags(&target_, cudaStreamNonBlocking), "making a stream");
      recorder.reset(target_);
    }
    check(cudaStreamBeginCapture(target_ = recorder.get(), cudaStreamCaptureModeThreadLocal), "recording launches");
    cudaGraph_t graph = nullptr;
    try {
      launches();
    } catch (...) {
      if (cudaStreamEndCapture(target_, &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    check(cudaStreamEndCapture(target_, &graph), "recording launches");
    const Owned<cudaGraph_t, cudaGraphDestroy> owner(graph);
    cudaGraphExecUpdateResultInfo outcome;
    if (instance && cudaGraphExecUpdate(instance.get(), graph, &outcome) == cudaSuccess) return;
    if (instance) cudaGetLastError();  // Its launches differ by more than their parameters.
    cudaGraphExec_t fresh = nullptr;
    check(cudaGraphInstantiateWithFlags(&fresh, graph, 0), "recording launches");
    instance.reset(fresh);
  }

  Queue target_;
  Workspace* workspace_ = nullptr;
  std::array<u64, most_words> words_;
  u64 noted_ = 0;
};
)";

}  // namespace

std::string print_cuda_source(const Emission& emission, const Interface& interface) {
  Target target = cuda_target(usual_multiprocessors);
  target.is_standalone = true;
  Needs needs;
  TableSet tables;
  std::vector<Amount> narrow_amounts;
  std::size_t most_buffers = 0;
  std::vector<KernelSet> variants = list_variants(emission);
  // A recording of one code's launches must not pass for another's.
  const std::string naming_of_code =
      emission.program.itinerary
          ? fmt::format("job.value<i32>({});", interface.arguments.size() + Itinerary::extras)
          : "";
  for (KernelSet& variant : variants) {
    const Kernels kernels =
        print_kernels(*variant.program, target, emission.settings, variant.shape, needs);
    const Module& module = kernels.module;
    variant.text = module.source + print_gpu_run(emission, kernels, tables, naming_of_code);
    std::ranges::copy(module.narrow_amounts, std::back_inserter(narrow_amounts));
    most_buffers = std::max(most_buffers, module.buffers.size() + (naming_of_code.empty() ? 0 : 1));
  }
  share_texts(variants);

  Writer out;
  out.verbatim(fmt::format(cuda_heading, title_of(emission)));
  print_gpu_opening(emission, "cuda_runtime.h", out);
  print_call(emission, interface, out);
  out.verbatim(cuda_device);
  out.verbatim(kept_on_device);
  out.line("\nconstexpr i64 fewest_to_record = {}, most_to_record = {};", fewest_to_record,
           most_to_record);
  out.line("constexpr u64 most_words = {};  // The count, the sizes, the buffers and the marks.",
           2 + interface.sizes.size() + most_buffers);
  out.verbatim(cuda_launcher);
  print_gpu_job(emission, out);
  print_narrowness(emission, narrow_amounts, out);
  print_definitions(target, needs, out);
  tables.print(out);
  print_variants(emission, variants, out);
  print_entries(emission, interface, out);
  return std::move(out).take();
}

}  // namespace codegraph::detail
