#include "family/codes.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// Each slot depends on the loop that it is in, so the builder neither moves nor merges any.
class BlankSlots : public Slots {
 public:
  BlankSlots(const Pattern& pattern, Code& code, KernelBuilder& builder)
      : pattern_(pattern), builder_(builder), open_{&code.scope} {
    list_slots(code.scope, nullptr);
  }

  std::optional<Nest> plan(const RolledLoop& /*loop*/) const override { return Nest{{2}}; }

  void enter(const RolledLoop& loop, std::span<const CounterId> counters,
             const Nest& /*nest*/) override {
    Scope& scope = open_.back()->loops.emplace_back();
    scope.counter = counters.front();
    list_slots(scope, &loop);
    open_.push_back(&scope);
  }

  void leave(std::size_t /*counters*/) override { open_.pop_back(); }

  ValueId constant(std::size_t slot) override {
    return builder_.load(pattern_.slots[slot].type, element(slot));
  }

  Access element(std::size_t slot) override {
    Index index{static_cast<std::int64_t>(slot)};
    if (open_.size() > 1) index.terms.push_back({open_.back()->counter, 1});
    return {Code::slots, index};
  }

 private:
  void list_slots(Scope& scope, const RolledLoop* loop) const {
    for (std::size_t slot = 0; slot < pattern_.slots.size(); ++slot) {
      const LoopNest& nest = *pattern_.slots[slot].nest;
      if ((nest.empty() ? nullptr : nest.back()) == loop) scope.slots.push_back(slot);
    }
  }

  const Pattern& pattern_;
  KernelBuilder& builder_;
  std::vector<Scope*> open_;
};

std::string text_of(const ProgramData& frame, const Kernel& kernel) {
  ProgramData alone{.buffers = frame.buffers};
  alone.buffers[Code::slots].name = "slot";
  return to_string(alone, kernel);
}

}  // namespace

std::size_t Codes::number_of(const Pattern& pattern) {
  const auto [known, is_new] = numbers_.try_emplace(&pattern);
  if (!is_new) return known->second;

  Code code;
  KernelBuilder builder;
  BlankSlots slots(pattern, code, builder);
  translate_pattern(analysis_, pattern, slots, tables_, builder);
  code.kernel = std::move(builder).finish();
  code.text = text_of(frame_, code.kernel);
  for (const Slot& slot : pattern.slots) code.types.push_back(slot.type);
  for_each_statement(code.kernel, code.kernel.body, [&](const Statement& one, std::int64_t depth) {
    if (const auto* store = one.as<Store>()) {
      code.stored[static_cast<std::size_t>(store->to.index.offset.fixed())] = store->value;
    } else {
      const auto* compute = one.as<Compute>();
      code.work = (code.work + static_cast<Bits>(depth)) * 0x100000001B3U +
                  (compute != nullptr ? compute->operation.code() : 1);
    }
  });

  const auto is_alike = [&](const Code& other) {
    return other.text == code.text && other.types == code.types;
  };
  known->second = static_cast<std::size_t>(std::ranges::find_if(codes_, is_alike) - codes_.begin());
  if (known->second == codes_.size()) codes_.push_back(std::move(code));
  return known->second;
}

}  // namespace codegraph::detail
