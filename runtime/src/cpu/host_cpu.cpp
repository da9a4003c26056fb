#include "cpu/host_cpu.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include <codegraph/error.hpp>

#include "system/shared_library.hpp"

namespace codegraph::detail {
namespace {

/// Reads the first processor's block, less the lines that change from one moment to the next.
void identify(HostCpu& cpu) {
  utsname system{};
  uname(&system);
  cpu.model = cpu.identity = system.machine;
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line) && !line.empty();) {
    for (const std::string_view field :
         {"vendor_id", "cpu family", "model", "flags", "Features", "CPU "}) {
      if (line.starts_with(field)) cpu.identity += '\n' + line;
    }
    const std::size_t value = line.find(": ");
    if (line.starts_with("model name") && value != std::string::npos)
      cpu.model = line.substr(value + 2);
  }
}

[[maybe_unused]] void find_vector_math(Target& target) {
  try {
    const SharedLibrary library(std::array<std::string, 1>{"libmvec.so.1"},
                                SharedLibrary::Lifetime::permanent);
    for (const OpInfo& op : op_table) {
      for (const Type type : {Type::float32, Type::float64}) {
        std::string symbol = vector_math_symbol(op.op, type, target.vector_bytes);
        if (op.ulp > 0 && library.find(symbol.c_str()) != nullptr)
          target.vector_math.insert(std::move(symbol));
      }
    }
  } catch (const Error&) {
    target.vector_math.clear();  // Kernels then call the C library, a lane at a time.
  }
}

HostCpu examine() {
  HostCpu cpu{.flags = {"-march=native"}};
  identify(cpu);
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    cpu.target.cache_bytes = static_cast<int>(std::min(bytes, 1L << 22U));
#endif
#if defined(__x86_64__)
  __builtin_cpu_init();
  // The extensions are named too, since the width of a vector is part of how libmvec is called.
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    cpu.target.vector_bytes = 64;
    cpu.flags.insert(cpu.flags.end(), {"-mavx512f", "-mprefer-vector-width=512"});
  } else if (__builtin_cpu_supports("avx2")) {
    cpu.target.vector_bytes = 32;
    cpu.flags.insert(cpu.flags.end(), {"-mavx2", "-mprefer-vector-width=256"});
  }
  // AMD's are slowed by streams that are a power of two apart.
  if (__builtin_cpu_is("intel")) cpu.target.memory_streams = 4;
  find_vector_math(cpu.target);
#endif
  return cpu;
}

}  // namespace

const HostCpu& host_cpu() {
  static const auto* const cpu =
      new HostCpu(examine());  // Never destroyed: a global may outlive it.
  return *cpu;
}

}  // namespace codegraph::detail
