#pragma once

#include <atomic>
#include <mutex>

#include "open_kernels.hpp"

namespace codegraph::detail {

/// A program, built for one back end, one shape of call and one set of launch options.
struct Variant {
  Program program;
  std::shared_ptr<Backend> asked;  ///< Who was to run it.
  CallShape shape;
  Settings settings;
  std::shared_ptr<Backend> backend;  ///< Who does.
  std::unique_ptr<Executable> executable;
  std::optional<std::string> note;  ///< Why they differ.
  std::unique_ptr<const Variant> next;
};

/// The variants of one program, each built when a call first needs it.
class Variants {
 public:
  explicit Variants(Program program, std::optional<Membership> membership = std::nullopt)
      : program_(std::move(program)), membership_(std::move(membership)) {}

  const Program& program() const { return program_; }

  /// The variant for a call. Finding one that exists takes no lock. One that is not to be kept is
  /// put in `transient`.
  const Variant& choose(const Call& call, Backend& backend, const Settings& settings,
                        std::unique_ptr<Variant>& transient) const;

 private:
  const Variant* find(const Backend& backend, const CallShape& shape,
                      const Settings& settings) const;
  std::unique_ptr<Variant> build(Backend& backend, const CallShape& shape,
                                 const Settings& settings) const;

  Program program_;
  std::optional<Membership> membership_;

  mutable std::mutex building_;
  mutable std::unique_ptr<const Variant> owner_;
  mutable std::atomic<const Variant*> newest_ = nullptr;
};

}  // namespace codegraph::detail
