// What the hosts of CUDA and OpenCL kernels have in common. Each first defines
//
//   Queue, Handle, Pointer<T>   A queue, an array on a device, and that as a kernel takes it.
//   Device(queue)               Copies and waits, on a queue.
//   Workspace                   What a thread keeps for one queue, of which `Kept` is the memory.
//   Launcher                    The base of `Job`, with `launch` and `record`.
#include "context.hpp"
#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view gpu_allowances = R"(#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"

)";

constexpr std::string_view gpu_includes = R"(#include <{}>

#include <deque>
#include <list>
#include <map>
#include <memory>
)";

constexpr std::string_view gpu_job = R"(
class Job : public Launcher {
 public:
  // An array is copied, if it is the host's or is not as kernels need it.
  template <class Arrays>
  Job(const Request& call, const Arrays& arrays, Queue queue, bool are_on_device)
      : Launcher(queue), count(call.count), sizes(call.sizes.data()), arrays_(arrays.data()), are_on_device_(are_on_device) {
    note(count);
    for (const i64 size : call.sizes) note(size);
  }

  template <class T>
  T value(int at) {
    T given;
    std::memcpy(&given, arrays_[at].data, sizeof given);
    return note(given);
  }

  template <class T>
  Pointer<T> array(int at, bool is_replaced = false) {
    const Array& array = arrays_[at];
    const u64 bytes = array.bytes(count);
    if (bytes == 0) return note(Pointer<T>());
    if (are_on_device_ && device.can_use(array, bytes)) return note(Pointer<T>(array.data));
    const Handle copy = block(bytes);
    if (!is_replaced) device.upload(copy, 0, array.data, bytes);
    if (array.is_written()) results_.emplace_back(copy, &array);
    return note(Pointer<T>(copy));
  }

  template <class T>
  Pointer<T> temporary(i64 length) {
    return note(Pointer<T>(block(length < 0 ? 0 : length * sizeof(T))));
  }

  template <class T, u64 length>
  Pointer<const T> table(const T (&entries)[length]) {
    auto& tables = workspace().tables;
    if (tables.count(entries) == 0) {
      Block fresh;
      device.upload(fresh.hold(device, sizeof entries), 0, entries, sizeof entries);
      tables[entries].swap(fresh);
    }
    return note(Pointer<const T>(tables[entries].hold(device, 0)));
  }

  // They are cleared only if the last call had another count, or did not leave them so.
  Pointer<u32> failures() {
    Workspace& kept = workspace();
    const u64 bytes = 4 * (1 + count + 3 * most_listed_failures + 2);
    marks_ = kept.marks.hold(device, bytes);
    if (std::exchange(kept.clean_marks, 0) != count) kept.clear_marks(device, marks_, bytes);
    return note(Pointer<u32>(marks_));
  }

  // Brings the results back, and then runs `next`, whether or not guards failed.
  template <class Next>
  void finish(Next next) {
    if (!results_.empty() && !are_on_device_) device.wait();  // A launch that went wrong shows here.
    for (const auto& result : results_) device.download(result.first, result.second->data, result.second->bytes(count));
    if (!are_on_device_) device.wait();
    next();
    if (marks_ == nullptr) return;
    if (!workspace().has_failures(device, marks_)) {
      workspace().clean_marks = count;
      return;
    }
    std::vector<u32> marks(1 + count);
    device.download(marks_, marks.data(), 4 * marks.size());
    device.wait();
    report_guards(marks.data(), count);
  }

  const i64 count;
  const i64* const sizes;

 private:
  Handle block(u64 bytes) {
    auto& blocks = workspace().blocks;
    if (blocks.size() == blocks_) blocks.emplace_back();
    return blocks[blocks_++].hold(device, bytes);
  }

  const Array* arrays_;
  bool are_on_device_;
  std::vector<std::pair<Handle, const Array*>> results_;
  u64 blocks_ = 0;
  Handle marks_ = nullptr;
};

// The blocks that so many threads fill.
i64 pieces(i64 threads, i64 in_a_block) { return threads <= 0 ? 0 : (threads + in_a_block - 1) / in_a_block; }

void run(Job& job);
)";

constexpr std::string_view direct_calls = R"(
void call_with(const Request& call, Queue queue, bool is_on_device) {
  Job job(call, call.arrays, queue, is_on_device);
  run(job);
  job.finish([] {});
}

void call_on_host(const Request& call) { call_with(call, default_queue(), false); }
void call_on_device(const Request& call, Queue queue) { call_with(call, queue, true); }
)";

constexpr std::string_view pooled_calls = R"(
template <class Next>
void call_with(const Request& call, Queue queue, Next next) {
  const Pools pooled(call);
  Job job(call, pooled.arrays, queue, false);
  run(job);
  job.finish([&] { pooled.write_back(), next(); });
}

void call_on_host(const Request& call) { call_with(call, default_queue(), [] {}); }

// The pools are filled on the host.
void call_on_device(const Request& call, Queue queue) {
  const Device device(queue);
  Request on_host = call;
  std::deque<std::vector<char>> copies;
  for (Array& array : on_host.arrays) {
    const u64 bytes = array.bytes(call.count);
    if (array.role == scalar || bytes == 0) continue;
    device.can_use(array, bytes);
    copies.emplace_back(bytes);
    device.download(Handle(array.data), copies.back().data(), bytes);
    array.data = copies.back().data();
  }
  device.wait();
  call_with(on_host, queue, [&] {
    for (u64 at = 0; at < arguments.size(); ++at) {
      const Array& array = on_host.arrays[at];
      if (array.is_written() && array.length > 0) device.upload(Handle(call.arrays[at].data), 0, array.data, array.bytes(call.count));
    }
    device.wait();
  });
}
)";

Amount count_launches(const Steps& steps) {
  Amount launches;
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.kind))
      launches += repeat->trips * count_launches(repeat->body);
    if (std::holds_alternative<StageId>(step.kind)) launches += 1;
  }
  return launches;
}

class RunPrinter {
 public:
  RunPrinter(const Emission& emission, const Kernels& kernels, TableSet& tables)
      : emission_(emission), module_(kernels.module), names_(kernels.names), tables_(tables) {}

  std::string print(std::string_view first) && {
    open_run(emission_, out_);
    if (!first.empty()) out_.line("{}", first);
    std::set<BufferId> used;
    for (const Launch& launch : module_.launches)
      used.insert(launch.buffers.begin(), launch.buffers.end());
    for_each_step(module_.steps, [&](const Step& step, std::int64_t) {
      const auto* rotation = std::get_if<Rotation>(&step.kind);
      if (rotation != nullptr) used.insert(rotation->buffers.begin(), rotation->buffers.end());
    });
    for (const BufferId id : used) out_.line("auto {} = job.{};", names_[id], binding_of(id));
    if (module_.guarded) out_.line("auto failures = job.failures();");
    out_.open("job.record({}, [&]", count_launches(module_.steps).text());
    for (const Launch& launch : module_.launches) {
      if (launch.has_turns) out_.line("i32 {}_turn = 0;", launch.name);
    }
    print(module_.steps, 0);
    out_.close(");");
    out_.close();
    return std::move(out_).take();
  }

 private:
  std::string binding_of(BufferId id) {
    const Buffer& buffer = module_.buffers[id];
    const std::string type = element_type_of(buffer);
    if (buffer.storage == Storage::table) return fmt::format("table({})", tables_.add(buffer));
    if (buffer.storage == Storage::temporary) {
      return fmt::format("temporary<{}>({}{})", type, buffer.length().text(),
                         buffer.is_shared() ? "" : " * count");
    }
    if (buffer.role == Role::scalar) return fmt::format("value<{}>({})", type, index_of(id));
    const bool is_replaced = buffer.role == Role::out && buffer.is_overwritten && !module_.guarded;
    return fmt::format("array<{}>({}{})", type, index_of(id), is_replaced ? ", true" : "");
  }

  void print(const Steps& steps, int depth) {
    for (const Step& step : steps) {
      if (const auto* repeat = std::get_if<Repeat>(&step.kind)) {
        out_.open("for (i64 trip{0} = 0; trip{0} < {1}; ++trip{0})", depth, repeat->trips.text());
        print(repeat->body, depth + 1);
        out_.close();
      } else if (const auto* rotation = std::get_if<Rotation>(&step.kind)) {
        const std::vector<BufferId>& buffers = rotation->buffers;
        for (std::size_t at = buffers.size() - 1; at > 0; --at)
          out_.line("std::swap({}, {});", names_[buffers[at]], names_[buffers[at - 1]]);
      } else {
        print(module_.launches[std::get<StageId>(step.kind)]);
      }
    }
  }

  std::string entry_in_turn(const Launch& launch, const Access& access) {
    return fmt::format("{}[{} + {} * {}_turn]", tables_.add(module_.buffers[access.buffer]),
                       access.index.offset.text(), access.index.terms.front().stride.text(),
                       launch.name);
  }

  void print(const Launch& launch) {
    std::vector<std::string> blocks;
    blocks.reserve(launch.parts.size());
    for (const LaunchPart& part : launch.parts) {
      const std::string units = part.width ? entry_in_turn(launch, *part.width) : part.units.text();
      blocks.push_back(
          fmt::format("pieces({}{}, {})", units, launch.per_instance ? " * count" : "", part.tile));
    }
    std::vector<std::string> values;
    values.reserve(launch.buffers.size());
    for (const BufferId id : launch.buffers) values.push_back(names_[id]);
    values.emplace_back("count");
    for (std::size_t at = 0; at < emission_.program.open_sizes; ++at)
      values.push_back(fmt::format("i{}({})", 8 * module_.size_bytes, size_name(at)));
    if (launch.has_turns) values.push_back(launch.name + "_turn");
    for (const Access& access : launch.turn_values) {
      values.push_back(fmt::format("{}({})", value_type(module_.buffers[access.buffer].type),
                                   entry_in_turn(launch, access)));
    }
    if (launch.guarded) values.emplace_back("failures");
    const bool is_found_by_name = emission_.language == Language::opencl;
    out_.line("job.launch{}({}, {}, {},", launch.starts_early ? "<Start::early>" : "",
              is_found_by_name ? string_literal(launch.name) : launch.name,
              fmt::join(blocks, " + "), launch.block);
    out_.line("           {});", fmt::join(values, ", "));
    if (launch.has_turns) out_.line("++{}_turn;", launch.name);
  }

  const Emission& emission_;
  const Module& module_;
  const IdVector<BufferId, std::string>& names_;
  TableSet& tables_;
  Writer out_;
};

}  // namespace

const std::string_view kept_on_device = R"(
// A device's memory, which is kept for the next call. If it has to grow, its contents are lost.
class Block {
 public:
  Block() = default;
  Block(const Block&) = delete;
  ~Block() { Device::release(handle_); }

  Handle hold(const Device& device, u64 bytes) {
    if (bytes <= bytes_) return handle_;
    Block().swap(*this);
    handle_ = device.allocate(bytes);
    bytes_ = bytes;
    return handle_;
  }
  void swap(Block& other) { std::swap(handle_, other.handle_), std::swap(bytes_, other.bytes_); }

 private:
  Handle handle_ = nullptr;
  u64 bytes_ = 0;
};

struct Kept {
  std::deque<Block> blocks;
  std::map<const void*, Block> tables;
  Block marks;
  i64 clean_marks = 0;  // The count for which they are ready.
};

// Work on one queue runs in order, so its calls can share memory. A thread keeps that for a few.
template <class Workspace, class Key>
Workspace& find_workspace(std::list<Workspace>& all, const Key& key) {
  const auto found = std::find_if(all.begin(), all.end(), [&](const Workspace& one) { return one.key == key; });
  if (found != all.end()) {
    all.splice(all.begin(), all, found);
  } else {
    if (all.size() == 8) all.pop_back();
    all.emplace_front(key);
  }
  return all.front();
}
)";

void print_gpu_opening(const Emission& emission, std::string_view header, Writer& out) {
  out.verbatim(gpu_allowances);
  print_opening(emission, fmt::format(gpu_includes, header), out);
}

void print_gpu_job(const Emission& emission, Writer& out) {
  out.line("\nconstexpr u64 most_listed_failures = {};", most_listed_failures);
  out.verbatim(gpu_job);
  if (!emission.program.itinerary)
    out.verbatim(emission.program.pooled.empty() ? direct_calls : pooled_calls);
}

std::string print_gpu_run(const Emission& emission, const Kernels& kernels, TableSet& tables,
                          std::string_view first) {
  return RunPrinter(emission, kernels, tables).print(first);
}

void print_narrowness(const Emission& emission, std::span<const Amount> narrow_amounts,
                      Writer& out) {
  if (emission.family == nullptr) return;
  std::vector<Amount> largest;
  for (const Amount& amount : narrow_amounts) {
    const Amount magnitude = magnitude_in(emission.program, amount);
    if (std::ranges::any_of(largest, [&](const Amount& one) { return is_at_most(magnitude, one); }))
      continue;
    std::erase_if(largest, [&](const Amount& one) { return is_at_most(one, magnitude); });
    largest.push_back(magnitude);
  }
  std::vector<std::string> sizes;
  while (sizes.size() < emission.program.open_sizes)
    sizes.push_back(fmt::format("double(job.sizes[{}])", sizes.size()));
  out.line("\n// Whether every index of an instance fits 32 bits, with room to spare.");
  out.open("bool is_narrow(const Job& job)");
  for (const Amount& amount : largest)
    out.line("if ({} > {}) return false;", amount.text(sizes), Module::most_narrow);
  out.line("return true;");
  out.close();
}

}  // namespace codegraph::detail
