#include "cuda/cuda_kernels.hpp"

#include <fmt/format.h>
#include <boost/container/small_vector.hpp>

#include <limits>

namespace codegraph::detail {
namespace {

using cuda::ContextScope;
using cuda::driver;

struct Entry {
  cuda::Entry function;
  bool starts_early;
};
using Entries = IdVector<StageId, Entry>;

/// Calls `use` with a launch as the driver describes one.
template <class Use>
void with_node(const Entries& entries, const Dispatch& dispatch, Use use) {
  if (dispatch.blocks > std::numeric_limits<std::int32_t>::max()) {
    throw Error(fmt::format("{} blocks are more than CUDA can launch: use smaller batches",
                            dispatch.blocks));
  }
  boost::container::small_vector<const void*, 32> values;
  for (const Parameter& parameter : dispatch.parameters) values.push_back(parameter.value);
  use(cuda::KernelNode{entries[dispatch.stage].function,
                       {static_cast<unsigned>(dispatch.blocks), 1, 1},
                       {static_cast<unsigned>(dispatch.block), 1, 1},
                       0,
                       values.data(),
                       nullptr});
}

class CudaGraph : public Recording {
 public:
  CudaGraph(cuda::Context context, const Entries& entries) : context_(context), entries_(entries) {
    const ContextScope scope(context_);
    driver().check(driver().create_graph(&graph_, 0), "making a graph of launches");
  }

  /// The driver keeps an instance until its launches are done.
  ~CudaGraph() override {
    cuda::free_in(context_, [&] {
      if (instance_ != nullptr) driver().destroy_instance(instance_);
      driver().destroy_graph(graph_);
    });
  }
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;

  /// A change affects only the replays that follow it.
  void set(std::size_t position, const Dispatch& dispatch) override {
    const ContextScope scope(context_);
    with_node(entries_, dispatch, [&](const cuda::KernelNode& launch) {
      if (instance_ != nullptr) {
        driver().check(driver().change_kernel_node(instance_, nodes_[position], &launch),
                       "changing a graph of launches");
        return;
      }
      cuda::GraphNode node = nullptr;
      const cuda::GraphNode* last = nodes_.empty() ? nullptr : &nodes_.back();
      const bool is_early = last != nullptr && entries_[dispatch.stage].starts_early;
      const cuda::GraphNode* awaited = is_early ? nullptr : last;
      driver().check(driver().add_kernel_node(&node, graph_, awaited, awaited ? 1 : 0, &launch),
                     "making a graph of launches");
      if (is_early) {
        driver().check(driver().add_edges(graph_, last, &node, &cuda::programmatic_edge, 1),
                       "making a graph of launches");
      }
      nodes_.push_back(node);
    });
  }

  void replay() override {
    const ContextScope scope(context_);
    if (instance_ == nullptr)
      driver().check(driver().instantiate(&instance_, graph_, 0), "making a graph of launches");
    driver().check(driver().launch_graph(instance_, nullptr), "launching kernels");
  }

 private:
  cuda::Context context_;
  const Entries& entries_;
  cuda::LaunchGraph graph_ = nullptr;
  cuda::GraphInstance instance_ = nullptr;
  std::vector<cuda::GraphNode> nodes_;
};

class CudaKernels : public DeviceKernels {
 public:
  CudaKernels(cuda::Context context, const std::string& binary) : context_(context) {
    const ContextScope scope(context_);
    driver().check(driver().load_module(&library_, binary.data()), "loading kernels");
  }

  ~CudaKernels() override {
    cuda::free_in(context_, [&] {
      driver().synchronize(nullptr);
      driver().unload_module(library_);
    });
  }
  CudaKernels(const CudaKernels&) = delete;
  CudaKernels& operator=(const CudaKernels&) = delete;

  void add(const std::string& name, bool starts_early) {
    const ContextScope scope(context_);
    cuda::Entry entry = nullptr;
    driver().check(driver().find_entry(&entry, library_, name.c_str()), "finding a kernel");
    entries_.add({entry, starts_early});
  }

  void launch(const Dispatch& dispatch) const override {
    const ContextScope scope(context_);
    auto* stream = static_cast<cuda::Stream>(dispatch.queue ? dispatch.queue->handle() : nullptr);
    with_node(entries_, dispatch, [&](const cuda::KernelNode& node) {
      driver().check(driver().launch(node.entry, node.grid[0], 1, 1, node.block[0], 1, 1, 0, stream,
                                     node.parameters, nullptr),
                     "launching a kernel");
    });
  }

  std::unique_ptr<Recording> start_recording() const override {
    return std::make_unique<CudaGraph>(context_, entries_);
  }

 private:
  cuda::Context context_;
  cuda::Library library_ = nullptr;
  Entries entries_;
};

}  // namespace

std::unique_ptr<DeviceKernels> load_cuda_kernels(cuda::Context context, const std::string& binary,
                                                 const Module& module, int capability) {
  auto kernels = std::make_unique<CudaKernels>(context, binary);
  const bool can_overlap = capability >= 90 && driver().add_edges != nullptr;
  for (const Launch& launch : module.launches)
    kernels->add(launch.name, can_overlap && launch.starts_early);
  return kernels;
}

}  // namespace codegraph::detail
