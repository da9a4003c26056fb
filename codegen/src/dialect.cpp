#include "dialect.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace codegraph::detail {
namespace {

constexpr Dialect cpp{
    .title = "C++17 with GNU vector extensions",
    .choice = "select({}, {}, {})",
    .float32_of_bits = "__builtin_bit_cast(f32, {})",
    .float64_of_bits = "__builtin_bit_cast(f64, {})",
    .bits_of_float32 = "__builtin_bit_cast(u32, {})",
    .bits_of_float64 = "__builtin_bit_cast(u64, {})",
};

// CUDA's erfc has more instructions, and that of NVIDIA's OpenCL is far slower. The polynomial is a
// minimax fit, in t = 2 / (2 + x), of erfc(x) exp(x^2) / t. The result is within 6 ULP, plus the
// error of exp.
constexpr std::string_view erfc_f32 = R"(
f32 erfc_f32(f32 x) {
  const f32 a = fabs(x) > 10.2f ? 10.2f : fabs(x);
  const f32 t = 2.0f * reciprocal(2.0f + a);
  const f32 u = t - 0.5f;
  f32 p = fma(-0.059124537f, u, 0.048348602f);
  p = fma(fma(fma(p, u, 0.095327795f), u, -0.10300419f), u, -0.17186753f);
  p = fma(fma(fma(p, u, 0.14574106f), u, 0.5589392f), u, 0.68716097f);
  p = fma(p, u, 0.51079136f) * t;
  const f32 square = a * a;
  const f32 tail = fma(p, fma(-a, a, square), p) * exp(-square);
  return x < 0.0f ? 2.0f - tail : tail;
}
)";

// A step of Newton's method. A division would also look for operands that erfc never gives it.
constexpr std::array cuda_functions{OwnFunction{{Op::erfc, Type::float32}, "erfc_f32", erfc_f32, R"(
f32 reciprocal(f32 x) {
  const f32 guess = __fdividef(1.0f, x);
  return fma(fma(-x, guess, 1.0f), guess, guess);
}
)"}};

constexpr Dialect cuda{
    .title = "CUDA C++",
    .choice = "({} ? {} : {})",
    .float32_suffix = "f",
    .float32_of_bits = "__uint_as_float({})",
    .float64_of_bits = "__longlong_as_double((long long){})",
    .bits_of_float32 = "__float_as_uint({})",
    .bits_of_float64 = "((u64)__double_as_longlong({}))",
    .own_functions = cuda_functions,
    .sine_and_cosine = "sincos",
    .helper = "__device__ inline ",
    .kernel = "extern \"C\" __global__ __launch_bounds__({}) void",
    .hungry_kernel = "extern \"C\" __global__ __launch_bounds__({}, {}) void",
    .unroll = "#pragma unroll 16",
    .no_alias = "__restrict__",
    .aligned = "__builtin_assume((u64){} % 16 == 0);",
    .prefetch = R"(asm volatile("prefetch.global.L2 [%0];" :: "l"({}));)",
    .obscure = R"(asm("" : "+l"({0})); __builtin_assume(__isGlobal({0}));)",
    .shared = "__shared__ __align__(16)",
    .barrier = "__syncthreads();",
    .increment = "atomicAdd({}, 1U)",
    .block_number = "blockIdx.x",
    .blocks = "gridDim.x",
    .lane_number = "threadIdx.x",
    .from_lane = "__shfl_sync(~0U, {}, {})",
    .from_partner = "__shfl_xor_sync(~0U, {}, {})",
};

constexpr std::array unfused_in_cuda{OwnFunction{{Op::add, Type::float32}, "__fadd_rn"},
                                     OwnFunction{{Op::sub, Type::float32}, "__fsub_rn"},
                                     OwnFunction{{Op::add, Type::float64}, "__dadd_rn"},
                                     OwnFunction{{Op::sub, Type::float64}, "__dsub_rn"}};

/// Its kernels are launched from their own file, and nvcc may be given any flags.
constexpr Dialect standalone_cuda = [] {
  Dialect words = cuda;
  words.unfused = unfused_in_cuda;
  words.kernel = "__global__ __launch_bounds__({}) void";
  words.hungry_kernel = "__global__ __launch_bounds__({}, {}) void";
  return words;
}();

constexpr std::array opencl_functions{
    OwnFunction{{Op::erfc, Type::float32}, "erfc_f32", erfc_f32, R"(
f32 reciprocal(f32 x) { return 1.0f / x; }
)"},
    // PoCL's is far off where the result is subnormal, and loses the sign of a zero. So a very
    // negative operand is moved up by the recurrence.
    OwnFunction{{Op::tgamma, Type::float32}, "tgamma_f32", R"(
f32 tgamma_f32(f32 x) {
  if (!(x < -33.0f)) return tgamma(x);
  f32 product = x;
  for (int step = 1; step < 12; ++step) product *= x + step;
  return copysign(tgamma(x + 12) / product, 0.5f + fmod(floor(x), 2.0f));
}
)"},
    OwnFunction{{Op::tgamma, Type::float64}, "tgamma_f64", R"(
f64 tgamma_f64(f64 x) {
  if (!(x < -168.0)) return tgamma(x);
  f64 product = x;
  for (int step = 1; step < 18; ++step) product *= x + step;
  return copysign(tgamma(x + 18) / product, 0.5 + fmod(floor(x), 2.0));
}
)"}};

constexpr std::string_view opencl_kernel =
    "__kernel __attribute__((reqd_work_group_size({}, 1, 1))) void";

constexpr Dialect opencl{
    .title = "OpenCL C 1.2",
    .choice = "({} ? {} : {})",
    .float32_of_bits = "as_float({})",
    .float64_of_bits = "as_double({})",
    .bits_of_float32 = "as_uint({})",
    .bits_of_float64 = "as_ulong({})",
    .own_functions = opencl_functions,
    .kernel = opencl_kernel,
    .hungry_kernel = opencl_kernel,
    .unroll = "#pragma unroll 8",
    .global = "__global ",
    .local = "__local ",
    .no_alias = "restrict",
    .shared = "__local __attribute__((aligned(16)))",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE);",
    .increment = "atomic_inc({})",
    // After a plain cast, NVIDIA's compiler works out each 32-bit index in the upper half of 64
    // bits, and ptxas 13.0 can then take two different ones for the same.
    .block_number = "convert_uint(get_group_id(0))",
    .blocks = "get_num_groups(0)",
    .lane_number = "convert_uint(get_local_id(0))",
};

std::string real_literal(const Dialect& dialect, Type type, Bits value) {
  const bool is_single = type == Type::float32;
  if (!std::isfinite(from_bits<double>(convert(value, type, Type::float64)))) {
    return fmt::format(fmt::runtime(is_single ? dialect.float32_of_bits : dialect.float64_of_bits),
                       fmt::format("{:#x}{}", value, is_single ? "U" : "UL"));
  }
  std::string text = format_value(type, value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return is_single ? text + "f" : text;
}

}  // namespace

const Dialect& dialect_of(const Target& target) {
  if (target.language == Language::cpp) return cpp;
  if (target.language == Language::opencl) return opencl;
  return target.is_standalone ? standalone_cuda : cuda;
}

std::string_view value_type(Type type) {
  constexpr std::array<std::string_view, type_count> names{"bool", "i32", "u32", "i64",
                                                           "u64",  "f32", "f64"};
  return names[static_cast<std::size_t>(type)];
}

std::string_view type_definitions() {
  return R"(typedef unsigned char u8;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef unsigned int u32;
typedef long i64;
typedef unsigned long u64;
typedef float f32;
)";
}

std::string function_name(const Dialect& dialect, Operation operation) {
  for (const OwnFunction& function : dialect.own_functions) {
    if (function.operation == operation) return std::string(function.name);
  }
  const bool is_single = operation.operands() == Type::float32;
  return fmt::format("{}{}", info(operation.op()).name, is_single ? dialect.float32_suffix : "");
}

std::string literal(const Dialect& dialect, Type type, Bits value) {
  if (is_real(type)) return real_literal(dialect, type, value);
  constexpr std::array<std::string_view, type_count> suffixes{"", "", "U", "L", "UL"};
  const std::string_view suffix = suffixes[static_cast<std::size_t>(type)];
  // The least integer's digits alone would not fit its type.
  if (is_signed_integer(type) && value == Bits{1} << (8 * size_of(type) - 1)) {
    return fmt::format("({}{} - 1)", format_value(type, value + 1), suffix);
  }
  return fmt::format("{}{}", format_value(type, value), suffix);
}

}  // namespace codegraph::detail
