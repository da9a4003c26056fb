#include "splits/split.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/device.hpp"
#include "host_calls/itinerant.hpp"
#include "pieces/piece.hpp"
#include "splits/sharer.hpp"

namespace codegraph::detail {
namespace {

using Executables = std::vector<std::unique_ptr<Executable>>;

/// The first member's, which describes them all. It serves only the sizes that they all do.
Module stand_in_for(const Executables& members) {
  Module module = members.front()->module;
  for (const std::unique_ptr<Executable>& member : std::span(members).subspan(1))
    std::ranges::copy(member->module.narrow_amounts, std::back_inserter(module.narrow_amounts));
  return module;
}

class SplitExecutable : public Executable {
 public:
  SplitExecutable(std::shared_ptr<const Backend> split, Executables members, bool is_divisible)
      : Executable(stand_in_for(members),
                   std::ranges::all_of(members, [](const auto& one) { return one->from_cache; })),
        split_(std::move(split)),
        members_(std::move(members)),
        is_divisible_(is_divisible),
        sharer_(*split_) {}

  std::vector<Failure> run(const Call& call) const override {
    if (call.launch_seconds != nullptr) call.launch_seconds->clear();
    std::vector<std::vector<Failure>> found(members_.size());
    const auto run_part = [&](std::size_t member, std::size_t first, std::size_t count) {
      const BatchPiece piece(call, first, count);
      if (piece.is_wanted) piece.report(run_piece(*members_[member], call, piece), found[member]);
    };
    std::vector<std::size_t> shares;
    try {
      shares = sharer_.share({call.count, granule_of(call, module), is_divisible_}, run_part);
    } catch (const NoRoom& error) {
      throw Error(error.what());  // Another member may have written its part.
    }
    if (call.tally != nullptr && call.only.empty())
      call.tally->shares = name_shares(*split_, shares);

    std::vector<Failure> failures;
    for (const std::vector<Failure>& some : found)
      failures.insert(failures.end(), some.begin(), some.end());
    std::ranges::sort(failures, {}, &Failure::instance);
    return failures;
  }

  std::unique_ptr<Executable> at(std::span<const std::int64_t> sizes) const override {
    Executables sized;
    for (const std::unique_ptr<Executable>& member : members_) sized.push_back(member->at(sizes));
    return std::make_unique<SplitExecutable>(split_, std::move(sized), is_divisible_);
  }

 private:
  std::vector<Failure> run_piece(const Executable& member, const Call& call,
                                 const BatchPiece& piece) const {
    if (piece.count == call.count) return member.run(piece.call_on(call, call.arguments));
    HostPiece arrays(call, module);
    arrays.load(piece);
    std::vector<Failure> failures = member.run(piece.call_on(call, arrays.arguments));
    arrays.unload(piece, failures);
    return failures;
  }

  std::shared_ptr<const Backend> split_;
  Executables members_;
  bool is_divisible_;
  mutable Sharer sharer_;
};

std::string describe_all(std::span<const std::shared_ptr<Backend>> members) {
  std::vector<std::string_view> descriptions;
  for (const std::shared_ptr<Backend>& member : members)
    descriptions.push_back(member->description);
  return fmt::format("{}", fmt::join(descriptions, " + "));
}

class Split : public Backend {
 public:
  Split(std::string with_name, std::vector<std::shared_ptr<Backend>> members)
      : Backend(std::move(with_name), describe_all(members)), members_(std::move(members)) {}

  std::unique_ptr<Executable> build(const Program& program, const Settings& settings,
                                    const CallShape& shape) override {
    CallShape on_a_device = shape;
    on_a_device.exceeds_cache = false;
    on_a_device.aligned = shape.planar == 0;
    Executables built;
    for (const std::shared_ptr<Backend>& member : members_)
      built.push_back(
          build_on(*member, program, settings, member->as_device() ? on_a_device : shape));
    return std::make_unique<SplitExecutable>(shared_from_this(), std::move(built),
                                             !needs_one_thread(program.data()));
  }

  std::size_t most_statements() const override {
    std::size_t most = members_.front()->most_statements();
    for (const std::shared_ptr<Backend>& member : members_)
      most = std::min(most, member->most_statements());
    return most;
  }

  std::span<const std::shared_ptr<Backend>> members() const override { return members_; }

 private:
  std::vector<std::shared_ptr<Backend>> members_;
};

}  // namespace

std::shared_ptr<Backend> make_split(std::string name,
                                    std::vector<std::shared_ptr<Backend>> members) {
  return std::make_shared<Split>(std::move(name), std::move(members));
}

std::vector<Share> name_shares(const Backend& split, std::span<const std::size_t> shares,
                               std::size_t times) {
  std::vector<Share> named;
  for (const std::shared_ptr<Backend>& member : split.members())
    named.push_back({member->name, times * shares[named.size()]});
  return named;
}

}  // namespace codegraph::detail
