// A program: buffers, and the kernels that fill them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <codegraph/argument.hpp>
#include <codegraph/ir/graph_data.hpp>
#include <codegraph/ir/kernel.hpp>

namespace codegraph::detail {

enum class Storage : std::uint8_t {
  argument,  ///< The caller's.
  table,     ///< Indices or constants, the same in every call.
  temporary  ///< Written by some kernels of a call, and read by later ones.
};

/// An array. Its role says whether it is read or written, and whether instances share it.
struct Buffer : Argument {
  Storage storage = Storage::argument;

  /// Of an argument: some element would be overwritten before it is read, were the kernels run in
  /// place.
  bool read_after_write = false;

  /// Of a table.
  std::shared_ptr<const std::vector<std::byte>> contents;

  /// The bytes that it takes in a call of `count` instances.
  std::size_t bytes(std::size_t count) const {
    return size * size_of(type) * (is_shared() ? 1 : count);
  }
};

/// Where an argument lies in a buffer that it shares with others.
struct PoolPlace {
  std::size_t pool;
  std::size_t offset;
};

/// The meaning of a program, for each instance: the kernels run in order; a load from an argument
/// sees its contents from before the call; no element is stored twice; and the stores to arguments
/// take effect only if every guard holds. `sequence_effects` makes that so for plain memory.
struct ProgramData {
  std::vector<Argument> arguments;

  /// The arguments' buffers come first: one each, in order, unless `pooled` says otherwise.
  IdVector<BufferId, Buffer> buffers;

  /// Empty, or each argument's place. A kernel can take only so many pointers.
  std::vector<PoolPlace> pooled;

  std::vector<Kernel> kernels;
  std::vector<GuardSite> sites;

  /// Of the graph that it was lowered from.
  std::size_t operations = 0;
};

BufferId add_temporary(ProgramData& program, std::string name, Type type, std::size_t size);

bool has_guards(const ProgramData& program);

/// Whether any kernel has a value of this type.
bool uses_type(const ProgramData& program, Type type);

/// How many elements of each buffer one instance stores.
IdVector<BufferId, std::int64_t> count_stores(const ProgramData& program);

/// Throws `InternalError` unless every value is defined before its use and has the right type, and
/// every index, tables included, lies inside its buffer.
void verify(const ProgramData& program);

std::string to_string(const ProgramData& program);

}  // namespace codegraph::detail
