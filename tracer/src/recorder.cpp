#include "recorder.hpp"

#include <link.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

namespace codegraph::detail {
namespace {

/// The traces now being recorded, on any thread.
struct OpenTraces {
  std::mutex mutex;
  std::unordered_map<std::uint32_t, Recorder*> recorders;
  std::uint32_t last_id = no_trace;
};

OpenTraces& open_traces() {
  static auto* const traces = new OpenTraces;  // Never destroyed: a global may trace at exit.
  return *traces;
}

/// Finds the executable or library that holds an address, and makes the address relative to it.
GuardSite locate(const void* address) {
  GuardSite site{.address = reinterpret_cast<std::uintptr_t>(address)};
  const auto search = [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
    GuardSite& found = *static_cast<GuardSite*>(data);
    const std::uintptr_t relative = found.address - module->dlpi_addr;
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || relative - segment.p_vaddr >= segment.p_memsz) continue;
      std::error_code unknown;
      const char* name = *module->dlpi_name == '\0' ? "/proc/self/exe" : module->dlpi_name;
      found = {std::filesystem::canonical(name, unknown), relative, {}};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(search, &site);
  return site;
}

}  // namespace

Recorder::Recorder(GraphData& graph, TraceLimit& limit, const ProgressHandler& on_progress)
    : graph_(graph), limit_(limit), progress_(on_progress) {
  OpenTraces& open = open_traces();
  const std::scoped_lock lock(open.mutex);
  open.last_id = open.last_id % (unwritten - 1) + 1;
  id_ = open.last_id;
  open.recorders.emplace(id_, this);
}

Recorder::~Recorder() {
  OpenTraces& open = open_traces();
  const std::scoped_lock lock(open.mutex);
  open.recorders.erase(id_);
}

void Recorder::report_stray_use(Traced value) {
  OpenTraces& open = open_traces();
  const std::scoped_lock lock(open.mutex);
  for (const auto& [id, recorder] : open.recorders) {
    if (id == value.trace()) recorder->had_stray_use_ = true;
  }
}

Ref Recorder::constant(Bits bits) {
  Ref& recent = recent_constants_[hash_of(bits) % recent_constants_.size()];
  if (recent.is_none() || graph_.constants[recent.index()] != bits) {
    recent = graph_.add_constant(bits);
  }
  return recent;
}

Ref Recorder::ref_of(Traced value, Type type) {
  if (value.trace() == id_) return Ref::from_word(value.ref());
  if (value.trace() != no_trace) Run::current()->reject(value);
  if (value.ref() != undefined) return constant(value.bits);
  const Traced quotient{0, record({Op::div, Type::int32}, constant(0), constant(0))};
  return ref_of({0, record({Op::convert, Type::int32, type}, ref_of(quotient, Type::int32))}, type);
}

void Recorder::grow() {
  constexpr std::uint32_t between_reports = 1U << 20U;
  if (nodes_ >= between_reports) progress_.enter(Phase::recording, nodes_);
  const auto room = static_cast<std::uint32_t>(
      limit_.allow(nodes_, nodes_ + std::clamp(nodes_, 64U, between_reports)));
  graph_.operations.resize(room);
  operations_ = graph_.operations.data();
  graph_.operands.resize(room);
  operands_ = graph_.operands.data();
  room_ = room;
}

void Recorder::finish() {
  graph_.operations.resize(nodes_);
  graph_.operands.resize(nodes_);
}

void Recorder::guard(Type type, Traced value, const void* address) {
  const auto [site, is_new] = sites_.try_emplace(address);
  if (is_new) {
    site->second = graph_.add_constant(graph_.sites.size());
    graph_.sites.push_back(locate(address));
  }
  record({Op::guard, type}, ref_of(value, type), constant(value.bits), site->second);
}

}  // namespace codegraph::detail
