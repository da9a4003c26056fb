#pragma once

#include <memory>

#include "cpu_lanes.hpp"
#include "cpu_strips.hpp"
#include "emitter.hpp"
#include "reuse.hpp"

namespace codegraph::detail {

/// The type that holds what all the kernels of a stage are given.
std::string arguments_type(const Launch& launch);

/// Whether a store of whole vectors is better made around the cache, and is aligned for that.
bool is_streamed(const Context& context, const Schedule& schedule, const Access& store);

/// Prints one kernel of a stage, as a type whose `run` is a template on its number of lanes.
class CpuFrame : public Emitter {
 public:
  CpuFrame(const Context& context, const Launch& launch, const Kernel& kernel, Schedule schedule,
           Lanes lanes, Writer& out);

  /// What is unusual about its schedule, for people; or nothing.
  virtual std::string remark() const;

  /// That each worker needs.
  virtual std::size_t scratch_bytes() const { return 0; }

  virtual void print_type(std::string_view name);

 protected:
  void open_type(std::string_view name);

  /// A member function that gives the product of some extents.
  void print_product(std::string_view name, std::span<const Axis> axes);

  // These are for a function that has `N` lanes, and returns whether it has run them.
  void print_vector_types(std::span<const ValueId> broadcast = {});
  void check_conditions();

  /// The function `run`, and the most threads that it is given at a time.
  virtual void print_threads();
  virtual int threads_of_a_task() const { return lanes_.wide; }

  /// What the lanes do, once every axis is declared.
  void print_lanes();

  std::span<const Axis> outer_axes() const;
  std::string load(const Load& load) override;
  void store(const Store& store) override;

 private:
  void guard(const Guard& guard) override;
  void print_loop(const Loop& loop) override;
  void introduce(const Loop& loop) override;
  std::string goes_on(const Loop& loop) const override;
  std::string advanced(const Loop& loop, ValueId variable, std::string next) const override;

  bool is_vectorised() const { return lanes_.has_lanes; }
  std::string read_failures() const;
  void move_chunks(bool outwards);
  std::string mover_of(const Chunk& chunk) const;
  std::string chunk_element(const ChunkPlace& place) const;
  std::pair<std::string, bool> locate(const Access& access) const;
  void print_in_strips(const Loop& loop, const Strips& strips);
  void prefetch_through(const Load& entry);
  bool can_run_on(const Loop& loop, ValueId variable) const;

  Lanes lanes_;
  std::vector<ValueId> conditions_;  ///< Of the loops and branches that are open.
  Strips strips_;                    ///< While their trips are being printed.
};

/// A frame for a kernel whose streams crowd one set of the first cache; or null.
std::unique_ptr<CpuFrame> make_relay_frame(const Context& context, const Launch& launch,
                                           const Kernel& kernel, const Schedule& schedule,
                                           Lanes lanes, Writer& out);

std::unique_ptr<CpuFrame> make_tile_frame(const Context& context, const Launch& launch,
                                          const Kernel& kernel, const Reuse& reuse, Writer& out);

}  // namespace codegraph::detail
