#include "host_calls/itinerant.hpp"

#include "host_calls/pace.hpp"
#include "host_mirror.hpp"
#include "pieces/pipeline.hpp"

namespace codegraph::detail {
namespace {

using Codes = std::vector<std::unique_ptr<Executable>>;

/// One that describes them all, and runs nothing.
Module join_modules(const Itinerary& itinerary, const Codes& codes) {
  Module joined = codes[itinerary.legs.back().code]->module;
  joined.source.clear();
  joined.launches = {};
  std::vector<std::vector<StageId>> runs;
  for (const std::unique_ptr<Executable>& code : codes) {
    const Module& module = code->module;
    joined.source += module.source;
    for (StageId& id : runs.emplace_back(flatten(module.steps)))
      id = static_cast<StageId>(joined.launches.size() + index_of(id));
    for (const Launch& launch : module.launches) joined.launches.add(launch);
    if (code == codes[itinerary.legs.back().code]) continue;
    for (const Buffer& buffer : module.buffers) {
      if (buffer.storage != Storage::argument) joined.buffers.add(buffer);
    }
  }
  joined.steps = itinerary.describe_legs(runs, [](const Leg&) { return true; });
  Buffer parked{{"parked", Role::inout, Type::uint64, itinerary.parked_words}, Storage::temporary};
  joined.buffers.add(std::move(parked));
  return joined;
}

class Itinerant : public Executable {
 public:
  Itinerant(Backend& backend, std::shared_ptr<const Itinerary> itinerary, Codes codes)
      : Executable(join_modules(*itinerary, codes),
                   std::ranges::all_of(codes, [](const auto& code) { return code->from_cache; })),
        backend_(backend.shared_from_this()),
        itinerary_(std::move(itinerary)),
        owned_(std::move(codes)),
        paces_(itinerary_->functions.size()) {
    for (const std::unique_ptr<Executable>& code : owned_) codes_.push_back(code.get());
  }

  std::vector<Failure> run(const Call& call) const override {
    const Course course{*backend_, codes_, itinerary_.get(), paces_};
    const auto is_on_host = [](const Passed& one) { return one.memory == nullptr; };
    if (backend_->as_device() != nullptr || std::ranges::all_of(call.arguments, is_on_host))
      return run_in_pieces(course, call);

    // The interpreter stands in for a device.
    const std::vector<Argument> arguments(module.buffers.begin(),
                                          module.buffers.begin() + std::ssize(call.arguments));
    const HostMirror mirror(arguments, call.arguments, call.count);
    const std::vector<Passed> mirrored = mirror.in_place_of(call.arguments);
    Call on_host = call;
    on_host.arguments = mirrored;
    std::vector<Failure> failures = run_in_pieces(course, on_host);
    mirror.write_back();
    return failures;
  }

  std::unique_ptr<Executable> at(std::span<const std::int64_t> /*sizes*/) const override {
    throw InternalError("an open program calls the host");
  }

 private:
  std::shared_ptr<Backend> backend_;
  std::shared_ptr<const Itinerary> itinerary_;
  Codes owned_;
  std::vector<const Executable*> codes_;
  mutable std::vector<Pace> paces_;
};

}  // namespace

std::unique_ptr<Executable> build_itinerary(Backend& backend, const Program& program,
                                            const Settings& settings, const CallShape& shape) {
  const std::shared_ptr<const Itinerary>& itinerary = program.data().itinerary;
  CallShape of_a_tile = shape;
  of_a_tile.exceeds_cache = false;
  of_a_tile.aligned = backend.as_device() == nullptr || (shape.aligned && !shape.batched);
  if (shape.batched) {
    const std::size_t arguments = itinerary->codes.front().arguments().size() - Itinerary::extras;
    of_a_tile.planar |= std::uint64_t{1} << (arguments + Itinerary::parked);
  }
  Codes codes(itinerary->codes.size());
  for (std::size_t at = 0; at < codes.size(); ++at)
    codes[at] = backend.build(itinerary->codes[at], settings, of_a_tile);
  return std::make_unique<Itinerant>(backend, itinerary, std::move(codes));
}

Program with_host_functions(const Program& program, std::span<const AnyHostFunction> given) {
  if (!program.data().itinerary) return program;
  Itinerary itinerary = *program.data().itinerary;
  bind_functions(itinerary.functions, given);
  ProgramData data = program.data();
  data.itinerary = std::make_shared<Itinerary>(std::move(itinerary));
  return Program(std::move(data));
}

bool needs_one_thread(const ProgramData& program) {
  return program.itinerary &&
         std::ranges::any_of(program.itinerary->functions, [](const HostCallee& callee) {
           return !callee.bound().options.thread_safe;
         });
}

}  // namespace codegraph::detail
