#include "cpu_functions.hpp"

#include "dialect.hpp"

namespace codegraph::detail {
namespace {

/// `pattern` once for each operand, with `{0}` as its name.
std::string for_operands(const OpInfo& op, std::string_view pattern) {
  std::vector<std::string> texts;
  for (const char name : std::string_view("abc").substr(0, static_cast<std::size_t>(op.arity))) {
    texts.push_back(fmt::format(fmt::runtime(pattern), name));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

/// The lesser or the greater, of numbers or of registers.
std::string extreme_of(Op op) {
  return fmt::format("((b {} a) | (a != a)) ? b : a", op == Op::fmin ? "<" : ">");
}

/// Statements that work a function out on whole registers, if the compiler defines `macro`.
struct RegisterForm {
  std::string_view macro;
  std::string statements;
};

/// The best first. One with no macro is for every processor. The compiler's vectoriser would find
/// these, but is mostly off.
std::vector<RegisterForm> register_forms(Op op, Type type) {
  const auto instruction = [&](std::string_view pattern) {
    return fmt::format(fmt::runtime("asm(" + std::string(pattern) + "); return a;"),
                       type == Type::float32 ? "ps" : "pd");
  };
  const auto rounding = [&](int mode) -> std::vector<RegisterForm> {
    const auto by = [&](std::string_view name, char registers) {
      return instruction(fmt::format(R"("{}{{}} ${}, %0, %0" : "+{}"(a))", name, mode, registers));
    };
    return {{"__AVX512F__", by("vrndscale", 'v')}, {"__AVX__", by("vround", 'x')}};
  };
  const std::string words =
      fmt::format("using W = VectorOf<u{0}, vector_bytes>::type; const u{0} sign = u{0}(1) << {1};",
                  8 * size_of(type), 8 * size_of(type) - 1);
  switch (op) {
    case Op::fabs:
      return {{"", words + " return (W)a & ~sign;"}};
    case Op::copysign:
      return {{"", words + " return ((W)a & ~sign) | ((W)b & sign);"}};
    case Op::fmin:
    case Op::fmax:
      return {{"", fmt::format("return {};", extreme_of(op))}};
    case Op::sqrt:
      return {{"__AVX__", instruction(R"("vsqrt{} %0, %0" : "+v"(a))")},
              {"__SSE2__", instruction(R"("sqrt{} %0, %0" : "+x"(a))")}};
    case Op::fma:
      return {{"__FMA__", instruction(R"("vfmadd213{} %2, %1, %0" : "+v"(a) : "v"(b), "v"(c))")}};
    case Op::rint:
      return rounding(8);
    case Op::floor:
      return rounding(9);
    case Op::ceil:
      return rounding(10);
    case Op::trunc:
      return rounding(11);
    default:
      return {};
  }
}

void print_on_registers(const OpInfo& op, Type type, Writer& out) {
  std::string_view directive = "#if";
  const std::vector<RegisterForm> forms = register_forms(op.op, type);
  for (const auto& [macro, statements] : forms) {
    if (!macro.empty()) out.line("{} defined({})", std::exchange(directive, "#elif"), macro);
    out.line("const auto each = []({}) {{ {} }};", for_operands(op, "auto {0}"), statements);
    out.line("return a.of_parts([&](int p) {{ return each({}); }});",
             for_operands(op, "{0}.part[p]"));
    if (macro.empty()) return;
  }
  if (!forms.empty()) out.line("#else");
  out.line("return a.of_lanes([&](int lane) {{ return {}({}); }});", op.name,
           for_operands(op, "{0}[lane]"));
  if (!forms.empty()) out.line("#endif");
}

/// `symbol` is that of its vector form, if it has one.
void print_function(const OpInfo& op, Type type, const std::string& symbol, bool for_packs,
                    Writer& out) {
  const std::string_view number = value_type(type);
  const bool has_vector_form = !symbol.empty();
  const std::string vector = fmt::format("VectorOf<{}, vector_bytes>::type", number);

  std::string scalar;
  if (has_vector_form) {
    // One number goes the same way as a vector, so a result does not depend on its lane.
    out.line("extern \"C\" [[gnu::const]] {} {}({});", vector, symbol, for_operands(op, vector));
    scalar = fmt::format("{}({})[0]", symbol, for_operands(op, "{0} - " + vector + "()"));
  } else if (op.op == Op::fmin || op.op == Op::fmax) {
    scalar = extreme_of(op.op);
  } else {
    scalar = fmt::format("__builtin_{}{}({})", op.name, type == Type::float32 ? "f" : "",
                         for_operands(op, "{0}"));
  }
  out.line("INLINE {} {}({}) {{ return {}; }}", number, op.name,
           for_operands(op, std::string(number) + " {0}"), scalar);
  if (!for_packs) return;

  const std::string pack = fmt::format("Pack<{}, N>", number);
  out.line("template <int N>");
  out.open("INLINE {} {}({})", pack, op.name, for_operands(op, "const " + pack + "& {0}"));
  if (has_vector_form) {
    out.line("return a.of_parts([&](int p) {{ return {}({}); }});", symbol,
             for_operands(op, "{0}.part[p]"));
  } else {
    print_on_registers(op, type, out);
  }
  out.close();
}

/// What glibc has had on x86-64 since 2.35.
bool is_in_libmvec(const OpInfo& op) {
  return op.ulp > 0 && op.op != Op::tgamma && op.op != Op::lgamma;
}

/// A vector form's name has its width in it, which only the preprocessor knows.
constexpr std::string_view symbols = R"(
// The C library's vector maths, if it has them all.
#if defined(__x86_64__) && defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#if VECTOR_BYTES == 64
#define ON_F32(name) _ZGVeN16##name
#define ON_F64(name) _ZGVeN8##name
#elif VECTOR_BYTES == 32
#define ON_F32(name) _ZGVdN8##name
#define ON_F64(name) _ZGVdN4##name
#else
#define ON_F32(name) _ZGVbN4##name
#define ON_F64(name) _ZGVbN2##name
#endif
#endif
)";

/// The end of a symbol.
std::string signature_of(Op op, Type type) {
  return fmt::format("{}_{}{}", std::string(static_cast<std::size_t>(info(op).arity), 'v'),
                     info(op).name, type == Type::float32 ? "f" : "");
}

}  // namespace

std::string vector_math_symbol(Op op, Type type, int vector_bytes) {
  constexpr std::string_view extensions = "bde";  // SSE, AVX2, AVX-512
  return fmt::format("_ZGV{}N{}{}", extensions[static_cast<std::size_t>(vector_bytes / 32)],
                     vector_bytes / static_cast<int>(size_of(type)), signature_of(op, type));
}

std::set<std::string, std::less<>> usual_vector_math(int vector_bytes) {
  std::set<std::string, std::less<>> all;
  for (const OpInfo& op : op_table) {
    for (const Type type : {Type::float32, Type::float64}) {
      if (is_in_libmvec(op)) all.insert(vector_math_symbol(op.op, type, vector_bytes));
    }
  }
  return all;
}

void print_cpu_functions(const Target& target, const Needs& needs, bool for_packs, Writer& out) {
  bool has_symbols = false;
  for (const auto& [op, type] : needs.functions) {
    const std::string symbol = vector_math_symbol(op, type, target.vector_bytes);
    const bool has_vector_form = target.vector_math.contains(symbol);
    if (!target.is_standalone || !has_vector_form) {
      out.blank();
      print_function(info(op), type, has_vector_form ? symbol : "", for_packs, out);
      continue;
    }
    if (!std::exchange(has_symbols, true)) out.verbatim(symbols);
    out.verbatim("\n#ifdef ON_F32\n");
    print_function(info(op), type,
                   fmt::format("ON_F{}({})", 8 * size_of(type), signature_of(op, type)), for_packs,
                   out);
    out.line("#else");
    print_function(info(op), type, "", for_packs, out);
    out.line("#endif");
  }
}

}  // namespace codegraph::detail
