#pragma once

#include <functional>
#include <memory>

#include "emitter.hpp"
#include "teams.hpp"
#include "tile_shapes.hpp"

namespace codegraph::detail {

/// Where a kernel is in its launch.
struct GpuPlace {
  std::size_t part;
  int block;                  ///< The GPU threads in a block.
  std::int64_t shared_bytes;  ///< That it may take.
  std::string block_number;   ///< Among its own blocks.
};

/// Prints one kernel of a launch. As it stands, a GPU thread runs one of the kernel's threads, and
/// each access goes straight to memory.
class GpuFrame : public Emitter {
 public:
  GpuFrame(const Context& context, const Launch& launch, const Kernel& kernel, Schedule schedule,
           GpuPlace place, Writer& out);

  /// A block runs `tile` of an instance's `units`, which as it stands are its threads.
  virtual Amount units() const { return kernel().points(); }
  virtual int tile() const { return place_.block; }

  /// What is unusual about its schedule, for people; or nothing.
  virtual std::string remark() const { return ""; }

  /// OpenCL wants these at the top of the function.
  virtual void declare_shared_arrays() {}

  virtual void print_threads();

  /// How few blocks on a multiprocessor it would accept for the sake of registers; or 0, to leave
  /// that to the compiler.
  virtual int blocks_at_once() const;

  /// An expression for the blocks that it needs.
  std::string blocks() const;

 protected:
  std::string load(const Load& load) override;
  void store(const Store& store) override;
  void guard(const Guard& guard) override;
  void introduce(const Loop& loop) override;

  /// Leaves a thread that has failed a guard.
  virtual void give_up() { out().line("{}", context().leave_block()); }

  /// No barrier may follow, unless the condition is the same for the whole block.
  void leave_if(std::string_view condition) {
    out().line("if ({}) {}", condition, context().leave_block());
  }

  /// An element, as something to read or assign to.
  virtual std::string locate(const Access& access) const { return element(access); }

  /// Runs the thread at `position`, which counts over all the axes.
  void print_thread(std::string_view position);

  std::string_view position_type() const;
  std::string first_of_block(int size) const;
  std::string total_threads() const;

  /// The type of so many elements that move together.
  static std::string piece_type(Type type, int length);

  const Dialect& words() const { return context().dialect; }
  const GpuPlace& place() const { return place_; }

 private:
  GpuPlace place_;
};

/// The declaration of each of a launch's parameters.
std::vector<std::string> gpu_parameters(const Context& context, const Launch& launch);

/// Opens a launch's function. `blocks_at_once` is as a frame gives it.
void print_gpu_signature(const Context& context, const Launch& launch, int blocks_at_once,
                         Writer& out);

/// Calls `print` for what one of a launch's `blocks` does, in a loop if the grid is limited.
void print_gpu_blocks(const Context& context, std::string_view blocks, bool shares_memory,
                      const std::function<void()>& print, Writer& out);

/// A frame that moves its threads' chunks in wide pieces, through registers or shared memory; or
/// null if it has none worth moving.
std::unique_ptr<GpuFrame> make_chunked_frame(const Context& context, const Launch& launch,
                                             const Kernel& kernel, const GpuPlace& place,
                                             Writer& out);

/// The largest block, up to `block`, at which such a frame fits in shared memory.
int block_for_chunks(const Context& context, const Kernel& kernel, int block);

/// A frame that keeps more of a large array on its way from memory; or null if the kernel is not
/// light and regular enough.
std::unique_ptr<GpuFrame> make_sweeping_frame(const Context& context, const Launch& launch,
                                              const Kernel& kernel, const GpuPlace& place,
                                              Writer& out);

/// How far ahead a kernel asks for memory: about what a GPU reads while one request is answered.
std::int64_t bytes_ahead(const Target& target);

std::unique_ptr<GpuFrame> make_tile_frame(const Context& context, const Launch& launch,
                                          const Kernel& kernel, Reuse reuse, TileShape shape,
                                          const GpuPlace& place, Writer& out);

/// For the loops that `find_loops_of_a_block` gives.
std::unique_ptr<GpuFrame> make_block_frame(const Context& context, const Launch& launch,
                                           const Kernel& kernel, std::vector<const Loop*> loops,
                                           const GpuPlace& place, Writer& out);

std::unique_ptr<GpuFrame> make_team_frame(const Context& context, const Launch& launch,
                                          const Kernel& kernel, Team team, const GpuPlace& place,
                                          Writer& out);

}  // namespace codegraph::detail
