// A program: buffers, and the stages of kernels that fill them.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include <codegraph/argument.hpp>
#include <codegraph/ir/fold.hpp>
#include <codegraph/ir/graph_data.hpp>
#include <codegraph/ir/kernel.hpp>
#include <codegraph/ir/steps.hpp>

namespace codegraph::detail {

/// Of a buffer, so that its bytes can be counted in 64 bits.
inline constexpr std::int64_t most_buffer_elements = std::int64_t{1} << 59U;

/// OpenCL promises a kernel 128 pointers. Each argument may need a copy, and tables need a few.
inline constexpr std::size_t most_kernel_arguments = 48;

/// Temporaries are laid out in whole cache lines, which have so many elements at the most.
inline constexpr std::size_t elements_of_a_line = 32;

enum class Storage : std::uint8_t {
  argument,   ///< The caller's.
  table,      ///< Indices or constants, the same in every call.
  temporary,  ///< Written by some stages of a call, and read by later ones.
  integers,  ///< No memory: each element is its own index. It makes a value of a counter or a size.
  operands,  ///< No memory either: see `Fold`.
  origin     ///< A scalar: the number of the call's first instance. See `count_from_origin`.
};

/// An array. Its role says whether it is read or written, and whether instances share it.
struct Buffer : Argument {
  Storage storage = Storage::argument;

  /// Of an argument: some element would be overwritten before it is read, were the kernels run in
  /// place.
  bool read_after_write = false;

  /// Of an argument: every element is stored.
  bool is_overwritten = false;

  /// Of a table of int32: 1 or 2 if each entry is kept in that many bytes, with its sign.
  std::uint8_t narrow_bytes = 0;

  /// Of a table.
  std::shared_ptr<const std::vector<std::byte>> contents;

  /// If this is open, `size` is only its typical value.
  Amount open_size;

  Amount length() const {
    return open_size.is_fixed() ? Amount(static_cast<std::int64_t>(size)) : open_size;
  }
  void set_length(const Amount& elements) {
    size = static_cast<std::size_t>(elements.typical_count());
    open_size = elements;
  }

  std::size_t element_bytes() const { return narrow_bytes != 0 ? narrow_bytes : size_of(type); }

  /// The bytes that it takes in a call of `count` instances.
  std::size_t bytes(std::size_t count) const {
    return size * element_bytes() * (is_shared() ? 1 : count);
  }

  /// Whether an instance that passes its guards has no use for the contents.
  bool is_replaced() const { return role == Role::out && is_overwritten; }

  bool has_memory() const { return storage != Storage::integers && storage != Storage::operands; }

  /// Whether kernels may store to it.
  bool is_writable() const { return is_written() || storage == Storage::temporary; }

  /// Of a table, or of the integers.
  Bits entry(std::int64_t at) const;
};

/// Where an argument lies in a buffer that it shares with others.
struct PoolPlace {
  std::size_t pool;
  std::size_t offset;
};

/// Kernels that may run at once, since none loads a temporary element that any of them stores.
struct Stage {
  std::vector<Kernel> kernels;

  bool per_instance() const { return kernels.front().per_instance; }
};

struct Itinerary;

/// The meaning of a program, for each instance: the steps run in order; a load from an argument
/// sees its contents from before the call; no element of one is stored twice; and those stores take
/// effect only if every guard holds. `sequence_effects` makes that so for plain memory.
struct ProgramData {
  std::vector<Argument> arguments;

  /// The arguments' buffers come first: one each, in order, unless `pooled` says otherwise.
  IdVector<BufferId, Buffer> buffers;

  /// Empty, or each argument's place. A kernel can take only so many pointers.
  std::vector<PoolPlace> pooled;

  /// None is empty, and each runs. Those that are not per instance run first.
  IdVector<StageId, Stage> stages;
  Steps steps;

  std::vector<GuardSite> sites;

  /// How many sizes its amounts may depend on. A program with any is *open*, and is a family's.
  std::size_t open_sizes = 0;

  /// Of the graph that it was lowered from, or that a trace at its sizes would be.
  std::size_t operations = 0;

  /// If the graph was cut into stages but is small: the same, uncut. A large batch has parallelism
  /// enough without the cuts, which would only send its values through memory.
  std::shared_ptr<const ProgramData> uncut;

  /// If the graph calls the host, this is what runs. The stages here are then those of its codes,
  /// one after another, and serve only to describe it.
  std::shared_ptr<const Itinerary> itinerary;

  // Only a skeleton's program has these two, and no file holds one.

  std::optional<Fold> fold;

  /// Unless it is 0, a plain call is so many instances: see `Kernel::instance` and `Fold`.
  Amount instances;

  /// Of all stages.
  auto kernels() { return stages | std::views::transform(&Stage::kernels) | std::views::join; }
  auto kernels() const {
    return stages | std::views::transform(&Stage::kernels) | std::views::join;
  }
};

BufferId add_temporary(ProgramData& program, std::string name, Type type, const Amount& length,
                       bool per_instance = true);

/// Gives the program these stages and steps, less the kernels and stages that do nothing.
void set_stages(ProgramData& program, IdVector<StageId, Stage> stages, const Steps& steps);

/// The same, from a list of runs, in which it finds the repeats.
void set_stages(ProgramData& program, IdVector<StageId, Stage> stages,
                std::span<const StageId> order);

/// Puts in place of every run of each stage a run of each stage that `replace` makes of it.
void replace_stages(ProgramData& program, const std::function<std::vector<Stage>(Stage)>& replace);

/// Puts in place of each kernel those that `replace(stage, kernel)` makes of it, to run in order.
void replace_kernels(ProgramData& program,
                     const std::function<std::vector<Kernel>(const Stage&, Kernel)>& replace);

/// The stage that is all of an instance, if one run of one stage is.
Stage* sole_stage(ProgramData& program);

/// The threads of one instance that a kernel has in one turn. Where it has conditions, an estimate.
std::int64_t threads_in_turn(const ProgramData& program, const Kernel& kernel, std::int64_t turn);

/// Throws `InternalError` if its stages serve only to describe it.
void require_runnable(const ProgramData& program);

bool has_guards(const ProgramData& program);

/// Whether any kernel has a value of this type.
bool uses_type(const ProgramData& program, Type type);

/// The length of its code, in statements, with an allowance for each kernel and step.
std::size_t length_of(const ProgramData& program);

/// Throws `InternalError` unless every value is defined before its use and has the right type.
void verify_structure(const ProgramData& program);

/// The same, and unless every index, tables included, lies inside its buffer.
void verify(const ProgramData& program);

std::string to_string(const ProgramData& program, const Kernel& kernel);

/// `sizes` has the names of an open program's.
std::string to_string(const ProgramData& program, std::span<const std::string> sizes = {});

}  // namespace codegraph::detail
