#include <codegraph/ir/semantics.hpp>

#include <cfenv>

namespace codegraph::detail {
namespace {

// The processor's floating-point controls, without the flags that record past exceptions.
#if defined(__x86_64__)
constexpr std::uint64_t standard = 0x1F80;
constexpr unsigned flags = 0x3F;
std::uint64_t read_controls() { return __builtin_ia32_stmxcsr() & ~flags; }
void write_controls(std::uint64_t controls) {
  __builtin_ia32_ldmxcsr(static_cast<unsigned>(controls) | (__builtin_ia32_stmxcsr() & flags));
}
#elif defined(__aarch64__)
constexpr std::uint64_t standard = 0;
std::uint64_t read_controls() {
  std::uint64_t controls = 0;
  asm volatile("mrs %0, fpcr" : "=r"(controls));
  return controls;
}
void write_controls(std::uint64_t controls) { asm volatile("msr fpcr, %0" : : "r"(controls)); }
#else
constexpr std::uint64_t standard = FE_TONEAREST;
std::uint64_t read_controls() { return static_cast<std::uint64_t>(std::fegetround()); }
void write_controls(std::uint64_t controls) { std::fesetround(static_cast<int>(controls)); }
#endif

}  // namespace

StandardArithmetic::StandardArithmetic() : saved_(read_controls()) {
  if (saved_ != standard) write_controls(standard);
}

StandardArithmetic::~StandardArithmetic() {
  if (read_controls() != saved_) write_controls(saved_);
}

}  // namespace codegraph::detail
