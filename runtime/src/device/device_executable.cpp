#include "device/device_executable.hpp"

#include <algorithm>
#include <bit>

#include "pieces/pipeline.hpp"

namespace codegraph::detail {
namespace {

static_assert(std::endian::native == std::endian::little,
              "a parameter is the first bytes of its word");

/// A caller may go back and forth among a few sets of arrays.
constexpr std::size_t most_recordings = 4;

}  // namespace

DeviceExecutable::DeviceExecutable(std::shared_ptr<Device> device, Module generated,
                                   std::shared_ptr<const DeviceKernels> kernels, bool was_cached)
    : Executable(std::move(generated), was_cached),
      device_(std::move(device)),
      kernels_(std::move(kernels)),
      table_handles_(module.buffers.size()),
      runs_(count_all_runs(module.steps)) {
  for (const BufferId id : module.buffers.ids()) {
    const Buffer& buffer = module.buffers[id];
    if (buffer.size == 0) continue;
    if (buffer.storage == Storage::temporary) temporaries_.push_back(id);
    if (buffer.storage == Storage::origin) origin_ = id;
    if (buffer.storage == Storage::table) {
      const DeviceMemory& table = tables_.emplace_back(device_, buffer.bytes(1));
      device_->upload({table.handle}, buffer.contents->data(), table.bytes);
      table_handles_[index_of(id)] = word_of(table.handle);
    }
  }
  device_->enlist(*this);
}

std::vector<Failure> DeviceExecutable::run(const Call& call) const {
  if (call.count == 1) return run_whole(call);
  const std::array<const Executable*, 1> self{this};
  const Course course{*device_, self};
  if (is_worth_streaming(course, call)) return run_in_pieces(course, call);
  try {
    return run_whole(call);
  } catch (const NoRoom&) {
    return run_in_pieces(course, call);
  }
}

void DeviceExecutable::queue(const Queue& queue, std::span<const Bits> words,
                             std::span<void* const> temporaries, std::size_t first,
                             std::size_t count, void* failures) const {
  Bindings bindings = bind(first, count);
  std::ranges::copy(words, bindings.words.begin());
  for (std::size_t at = 0; at < temporaries.size(); ++at)
    bindings.words[index_of(temporaries_[at])] = word_of(temporaries[at]);
  bindings.failures = failures;
  for_each_dispatch(bindings, [&](Dispatch dispatch) {
    dispatch.queue = &queue;
    kernels_->launch(dispatch);
  });
}

DeviceExecutable::Bindings DeviceExecutable::bind(std::size_t first, std::size_t count) const {
  Bindings bindings{{table_handles_.begin(), table_handles_.end()},
                    static_cast<std::int64_t>(count)};
  if (origin_) bindings.words[index_of(*origin_)] = first;
  return bindings;
}

/// If it throws `NoRoom`, it has written nothing.
std::vector<Failure> DeviceExecutable::run_whole(const Call& call) const {
  Bindings bindings = bind(call.context.first, call.count);
  std::list<DeviceMemory> scratch;
  const auto allocate = [&](std::size_t bytes) {
    return scratch.emplace_back(device_, bytes).handle;
  };

  boost::container::small_vector<std::pair<void*, const Passed*>, 8> results;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const Passed& passed = call.arguments[at];
    const Buffer& buffer = module.buffers[static_cast<BufferId>(at)];
    if (passed.is_scalar) {
      bindings.words[at] = read_element(buffer.type, passed.data, 0);
    } else if (passed.memory != nullptr) {
      bindings.words[at] = word_of(passed.memory->handle);
    } else if (passed.size > 0) {
      void* copy = allocate(buffer.bytes(call.count));
      bindings.words[at] = word_of(copy);
      const bool is_replaced = buffer.is_replaced() && !module.guarded;
      if (!is_replaced) device_->upload({copy}, passed.data, buffer.bytes(call.count));
      if (buffer.is_written()) results.emplace_back(copy, &passed);
    }
  }
  Temporaries temporaries = take_temporaries(call.count);
  auto temporary = temporaries.begin();
  for (const BufferId id : temporaries_)
    bindings.words[index_of(id)] = word_of(temporary++->handle);
  std::unique_ptr<DeviceMarks> marks = module.guarded ? make_marks(call) : nullptr;
  if (marks) bindings.failures = marks->handle();

  if (call.launch_seconds != nullptr || !replay(bindings))
    launch_all(bindings, call.launch_seconds);
  keep(std::move(temporaries));

  // A launch that went wrong shows here, before anything of the caller's is overwritten.
  if (!results.empty() || device_->is_borrowed()) device_->synchronize();
  std::vector<Failure> failed = marks ? marks->fetch() : std::vector<Failure>();
  if (marks && failed.empty() && call.only.empty() && !device_->is_borrowed())
    clean_marks_.keep(std::move(marks), module.count_marks(call.count));
  for (const auto& [copy, passed] : results)
    device_->download({copy}, passed->data, passed->size * size_of(passed->type));
  return failed;
}

std::unique_ptr<Executable> DeviceExecutable::at(std::span<const std::int64_t> sizes) const {
  return std::make_unique<DeviceExecutable>(device_, module.at(sizes), kernels_, from_cache);
}

DeviceExecutable::Temporaries DeviceExecutable::take_temporaries(std::size_t count) const {
  Temporaries taken;
  if (temporaries_.empty()) return taken;
  {
    const std::scoped_lock lock(temporaries_mutex_);
    taken.swap(kept_temporaries_);
  }
  const auto bytes_of = [&](BufferId id) { return module.buffers[id].bytes(count); };
  if (std::ranges::equal(taken, temporaries_, {}, &DeviceMemory::bytes, bytes_of)) return taken;
  taken.clear();
  for (const BufferId id : temporaries_) taken.emplace_back(device_, bytes_of(id));
  return taken;
}

/// A driver takes as long to allocate and free a large array as a kernel does to fill it many
/// times.
void DeviceExecutable::keep(Temporaries temporaries) const {
  constexpr std::size_t most_kept_bytes = std::size_t{4} << 30U;
  std::size_t bytes = 0;
  for (const DeviceMemory& memory : temporaries) bytes += memory.bytes;
  if (bytes == 0 || bytes > most_kept_bytes || device_->is_borrowed()) return;
  const std::scoped_lock lock(temporaries_mutex_);
  kept_temporaries_.swap(temporaries);
}

void DeviceExecutable::drop_spares() const {
  clean_marks_.take();
  const std::scoped_lock lock(temporaries_mutex_);
  kept_temporaries_.clear();
}

template <class Visit>
void DeviceExecutable::for_each_dispatch(const Bindings& bindings, Visit visit) const {
  boost::container::small_vector<std::int32_t, 16> turns(module.launches.size(), 0);
  boost::container::small_vector<Parameter, 32> parameters;
  boost::container::small_vector<Bits, 24> turn_values;
  auto words = bindings.words;
  const auto run = [&](StageId stage) {
    const Launch& launch = module.launches[stage];
    const std::int32_t turn = turns[index_of(stage)]++;
    parameters.clear();
    for (const BufferId id : launch.buffers) {
      const Buffer& buffer = module.buffers[id];
      parameters.push_back({&words[index_of(id)],
                            buffer.role == Role::scalar ? size_of(buffer.type) : sizeof(void*)});
    }
    parameters.push_back({&bindings.count, sizeof bindings.count});
    for (const std::int64_t& size : module.sizes) parameters.push_back({&size, module.size_bytes});
    if (launch.has_turns) parameters.push_back({&turn, sizeof turn});
    turn_values.resize(launch.turn_values.size());
    for (std::size_t at = 0; at < turn_values.size(); ++at) {
      turn_values[at] = module.entry_in_turn(launch.turn_values[at], turn);
      parameters.push_back(
          {&turn_values[at], size_of(module.buffers[launch.turn_values[at].buffer].type)});
    }
    if (launch.guarded)
      parameters.push_back({static_cast<const void*>(&bindings.failures), sizeof(void*)});

    // A turn may have no threads in the kernels that are left of its stage.
    const std::int64_t blocks =
        module.blocks(launch, static_cast<std::size_t>(bindings.count), turn);
    if (blocks == 0) return;
    visit(Dispatch{stage,
                   {parameters.data(), parameters.size()},
                   static_cast<std::size_t>(blocks),
                   static_cast<std::size_t>(launch.block)});
  };
  for_each_run(module.steps, run, [&](const Rotation& rotation) { rotation.apply(words); });
}

void DeviceExecutable::launch_all(const Bindings& bindings, std::vector<double>* seconds) const {
  for_each_dispatch(bindings, [&](const Dispatch& dispatch) {
    if (seconds != nullptr) {
      (*seconds)[index_of(dispatch.stage)] += device_->time([&] { kernels_->launch(dispatch); });
    } else {
      kernels_->launch(dispatch);
    }
  });
  kernels_->submit();
}

/// Returns false, having done nothing, if the launches are better made one by one.
bool DeviceExecutable::replay(const Bindings& bindings) const {
  if (runs_ < fewest_to_record || runs_ > most_to_record || device_->is_borrowed()) return false;
  const std::scoped_lock lock(recordings_mutex_);
  auto found = std::ranges::find(recordings_, bindings, &Recorded::bindings);
  const bool is_known = found != recordings_.end();
  if (!is_known && recordings_.size() < most_recordings) {
    std::unique_ptr<Recording> fresh = kernels_->start_recording();
    if (!fresh) return false;
    recordings_.push_back({{}, std::move(fresh)});
  }

  // It is out of the list while it changes, so that an error leaves none that is half made.
  std::list<Recorded> taken;
  taken.splice(taken.begin(), recordings_, is_known ? found : std::prev(recordings_.end()));
  Recorded& recorded = taken.front();
  if (!is_known) {
    std::size_t position = 0;
    for_each_dispatch(
        bindings, [&](const Dispatch& dispatch) { recorded.recording->set(position++, dispatch); });
    recorded.bindings = bindings;
  }
  recorded.recording->replay();
  recordings_.splice(recordings_.begin(), taken);
  return true;
}

std::unique_ptr<DeviceMarks> DeviceExecutable::make_marks(const Call& call) const {
  std::unique_ptr<DeviceMarks> marks = clean_marks_.take();
  const std::size_t count = module.count_marks(call.count);
  if (!marks || marks->count() != count) marks = std::make_unique<DeviceMarks>(device_, count);
  if (!call.only.empty()) marks->leave_out_all_but(call.only);
  return marks;
}

}  // namespace codegraph::detail
