#include <algorithm>
#include <deque>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

/// Copies a kernel once for each point of an axis, a statement at a time.
class Jammer {
 public:
  Jammer(const Kernel& kernel, KernelBuilder& builder, CounterId jammed)
      : kernel_(kernel), builder_(builder) {
    for (std::int64_t point = 0; point < kernel.extents[jammed].fixed(); ++point) {
      copies_.emplace_back(kernel, builder).bind(jammed, {.offset = point});
    }
    for (const CounterId axis : kernel.axes) {
      if (axis != jammed) bind(axis, builder.add_axis(kernel.extents[axis]));
    }
  }

  void copy(const Block& block) {
    for (const Statement& statement : block) {
      if (const auto* loop = statement.as<Loop>()) {
        copy(*loop);
      } else {
        for (Rewriter& one : copies_) one.copy({&statement, 1});
      }
    }
  }

 private:
  void bind(CounterId original, CounterId counter) {
    for (Rewriter& one : copies_) one.bind(original, along(counter));
  }

  void copy(const Loop& loop) {
    std::vector<ValueId> all;
    const auto take = [&](ValueId Carried::* member) {
      all.clear();
      for (Rewriter& one : copies_) {
        for (const Carried& carried : loop.carried) all.push_back(one.translate(carried.*member));
      }
    };
    const auto hand_out = [&] {
      const std::size_t each = loop.carried.size();
      for (std::size_t at = 0; at < copies_.size(); ++at) {
        copies_[at].bind(loop, std::span(all).subspan(at * each, each));
      }
    };

    take(&Carried::initial);
    bind(loop.counter, builder_.begin_loop(kernel_.extents[loop.counter], all,
                                           copies_.front().translate(loop.varying)));
    hand_out();
    copy(loop.body);
    take(&Carried::next);
    builder_.end_loop(all);
    hand_out();
  }

  const Kernel& kernel_;
  KernelBuilder& builder_;
  std::deque<Rewriter> copies_;
};

}  // namespace

Kernel jam_axis(const Kernel& kernel, CounterId axis) {
  KernelBuilder builder(kernel);
  Jammer(kernel, builder, axis).copy(kernel.body);
  return std::move(builder).finish();
}

}  // namespace codegraph::detail
