#include <algorithm>
#include <map>
#include <unordered_map>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/rounding.hpp>
#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

/// Where each load of an argument finds its element once packed, by the value that it loads.
using Places = std::unordered_map<ValueId, Access>;

bool is_packed(const ProgramData& program, const Load& load) {
  const Buffer& buffer = program.buffers[load.from.buffer];
  return buffer.storage == Storage::argument && buffer.role != Role::scalar;
}

/// Lays out the loads of one type in the order that a thread makes them.
class ChunkLayout {
 public:
  ChunkLayout(const ProgramData& program, const Kernel& kernel, Type type)
      : program_(program), kernel_(kernel), type_(type) {}

  std::int64_t length(std::span<const Statement> block) const {
    std::int64_t total = 0;
    for_each_statement(kernel_, block, [&](const Statement& statement, std::int64_t runs) {
      if (belongs(statement)) total += runs;
    });
    return total;
  }

  void place(const Block& block, Access next, Places& places) const {
    for (const Statement& statement : block) {
      if (belongs(statement)) places.emplace(statement.as<Load>()->result, next);
      if (const auto* loop = statement.as<Loop>()) {
        Access inner = next;
        inner.index.terms.push_back({loop->counter, length(loop->body)});
        place(loop->body, inner, places);
      }
      next.index.offset += length({&statement, 1});
    }
  }

 private:
  bool belongs(const Statement& statement) const {
    const auto* load = statement.as<Load>();
    return load && is_packed(program_, *load) && kernel_.values[load->result].type == type_;
  }

  const ProgramData& program_;
  const Kernel& kernel_;
  Type type_;
};

/// Adds a buffer of chunks for each type that the kernel loads.
Places place_inputs(ProgramData& program, const Kernel& kernel) {
  std::map<Type, ChunkLayout> layouts;
  for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
    const Type type = kernel.values[load.result].type;
    if (is_packed(program, load)) layouts.try_emplace(type, program, kernel, type);
  });

  Places places;
  for (const auto& [type, layout] : layouts) {
    constexpr std::size_t sector_bytes = 32;
    const auto alignment = static_cast<std::int64_t>(sector_bytes / size_of(type));
    const std::int64_t stride = round_up(layout.length(kernel.body), alignment);
    Index first;
    first.add(kernel.thread_number(), stride);
    const BufferId chunks = add_temporary(program, "chunks", type, kernel.points() * stride);
    layout.place(kernel.body, {chunks, first}, places);
  }
  return places;
}

class Unpacker : public Rewriter {
 public:
  Unpacker(const Kernel& kernel, KernelBuilder& builder, const Places& places)
      : Rewriter(kernel, builder), places_(places) {}

 protected:
  std::optional<Access> place_of(const Load& load) {
    const auto found = places_.find(load.result);
    if (found == places_.end()) return std::nullopt;
    return Access{found->second.buffer, translate(found->second.index)};
  }

 private:
  ValueId load(const Load& original, Access from) override {
    return Rewriter::load(original, place_of(original).value_or(std::move(from)));
  }

  const Places& places_;
};

class Packer : public Unpacker {
 public:
  using Unpacker::Unpacker;

 private:
  ValueId load(const Load& original, Access from) override {
    const ValueId value = builder().load(type_of(original), std::move(from));
    if (const std::optional<Access> place = place_of(original)) builder().store(*place, value);
    return value;
  }
  void store(Access /*to*/, ValueId /*value*/) override {}
  void guard(ValueId /*condition*/, ValueId /*site*/) override {}
};

}  // namespace

ProgramData pack_inputs(ProgramData program) {
  bool packs_all = std::ranges::count_if(program.stages, &Stage::per_instance) == 1;
  replace_stages(program, [&](Stage stage) {
    Stage packing;
    for (Kernel& kernel : stage.kernels) {
      const bool is_regular = !kernel.turn && kernel.is_box() && !has_varying_loops(kernel) &&
                              !is_steered_by_data(kernel);
      packs_all = packs_all && is_regular;
      const Places places =
          kernel.per_instance && is_regular ? place_inputs(program, kernel) : Places();
      if (places.empty()) continue;
      packing.kernels.push_back(rewrite<Packer>(kernel, places));
      kernel = rewrite<Unpacker>(kernel, places);
    }
    return std::vector{std::move(packing), std::move(stage)};
  });
  if (packs_all) {
    // Every argument has now been read before the first store to any.
    for (Buffer& buffer : program.buffers) buffer.read_after_write = false;
  }
  return program;
}

}  // namespace codegraph::detail
