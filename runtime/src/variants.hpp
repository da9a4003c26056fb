#pragma once

#include <atomic>
#include <mutex>

#include "containers/residence.hpp"
#include "open_kernels.hpp"

namespace codegraph::detail {

/// A program, built for one shape of call.
struct Variant {
  Program program;
  std::shared_ptr<Backend> asked;  ///< Who was to run it.
  CallShape shape;
  std::shared_ptr<Backend> backend;  ///< Who does.
  std::unique_ptr<Executable> executable;
  std::vector<std::string> notes;  ///< Why they differ.
  std::unique_ptr<const Variant> next;
};

/// The variants of one program, each built when a call first needs it.
class Variants {
 public:
  /// Builds the one for a plain call, unless this program takes over from an `earlier` one, which
  /// must outlive it. It then runs where that does.
  Variants(Program program, Options options, const Variants* earlier = nullptr,
           std::optional<Membership> membership = std::nullopt);

  const Program& program() const { return program_; }

  /// The variant for a call. Finding one that exists takes no lock. One that is not to be kept is
  /// put in `transient`.
  const Variant& choose(const Call& call, std::unique_ptr<Variant>& transient) const;

  /// Where a call is to run, and so where its containers are to go.
  std::shared_ptr<Backend> backend_for_containers(const Call& call,
                                                  std::span<const Usage> usages) const;

  /// The earliest program's, for a plain call with arrays on the host.
  const Variant& first() const { return *first_; }

 private:
  bool is_automatic() const { return options_.backend == "auto"; }
  const Variant* find(const Backend& backend, const CallShape& shape) const;
  const Variant& keep(std::unique_ptr<Variant> variant) const;
  std::unique_ptr<Variant> build(const std::shared_ptr<Backend>& backend,
                                 const CallShape& shape) const;
  std::unique_ptr<Variant> build_first_that_can(std::span<const std::string_view> names,
                                                const CallShape& shape) const;
  std::shared_ptr<Backend> device_holding(const Call& call) const;
  const std::shared_ptr<Backend>& backend_for_host_arrays(std::size_t count) const;

  Program program_;
  Options options_;
  std::optional<Membership> membership_;
  double cost_ = 0;         ///< Of one instance.
  double bytes_ = 0;        ///< Of one instance.
  double parallelism_ = 1;  ///< Of one instance.
  const Variant* first_ = nullptr;

  mutable std::mutex building_;
  mutable std::unique_ptr<const Variant> owner_;
  mutable std::atomic<const Variant*> newest_ = nullptr;
};

}  // namespace codegraph::detail
