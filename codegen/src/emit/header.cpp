// The header, which is C. Of what a user wrote, it has only identifiers made from it.
#include <codegraph/ir/itinerary.hpp>
#include <codegraph/ir/text.hpp>

#include "context.hpp"
#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

std::string pointer_type(const HostSignature& function) {
  std::string type = "int (*{})(void*, size_t";
  for (const Type one : function.arguments) type += fmt::format(", const {}*", c_type(one));
  for (const Type one : function.results) type += fmt::format(", {}*", c_type(one));
  return type + ')';
}

std::string signature(std::string_view name, std::span<const EntryParameter> sizes,
                      std::vector<EntryParameter> rest) {
  rest.insert(rest.begin(), sizes.begin(), sizes.end());
  std::string text = fmt::format("int {}(size_t count", name);
  std::size_t line_start = 0;
  for (const EntryParameter& parameter : rest) {
    const std::string next = parameter.text();
    const bool is_full = text.size() - line_start + next.size() > 96;
    if (is_full) line_start = text.size() + 2;
    text += (is_full ? ",\n    " : ", ") + next;
  }
  return text + ")";
}

void print_arguments(const Emission& emission, const Interface& interface, Writer& out) {
  std::vector<std::string> sizes;
  std::size_t width = 0;
  for (const auto* list : {&interface.sizes, &interface.arguments}) {
    for (const EntryParameter& one : *list) width = std::max(width, one.name.size());
  }
  for (const EntryParameter& size : interface.sizes) {
    const SizeRule& rule = emission.family->rules[sizes.size()];
    out.line(" *   {:{}}  from {}{}", size.name, width, rule.round_up(rule.least),
             rule.multiple_of == 1 ? "" : fmt::format(", in steps of {}", rule.multiple_of));
    sizes.push_back(size.name);
  }
  constexpr std::array<std::string_view, 5> uses{
      "for each instance, read", "for each instance, written",
      "for each instance, read and written", "that all instances read", "that all instances read"};
  const ProgramData& program = emission.program;
  for (std::size_t at = 0; at < program.arguments.size(); ++at) {
    const Argument& argument = program.arguments[at];
    const Amount length = emission.family != nullptr
                              ? program.buffers[static_cast<BufferId>(at)].length()
                              : static_cast<std::int64_t>(argument.size);
    out.line(" *   {:{}}  {} {} {}", interface.arguments[at].name, width, length.text(sizes),
             length == 1 ? "value" : "values", uses[static_cast<std::size_t>(argument.role)]);
  }
}

constexpr std::string_view host_functions = R"( *
 * Each `host_` function is called on this thread with `context`, a number of requests, and an array
 * on the host for each of its arguments and results. Unless it returns 0, the call fails.
)";

constexpr std::string_view cuda_entry = R"(
/* The same with arrays in the current device's memory. `stream` is a cudaStream_t. The call may
 * return once its work is queued there. */
struct CUstream_st;
)";

constexpr std::string_view opencl_entry = R"(
/* The same with arrays in a device's memory. Each is a cl_mem, and `queue` is a cl_command_queue
 * that keeps its order. The call may return once its work is queued there. */
struct _cl_mem;
struct _cl_command_queue;
)";

constexpr std::string_view ending = R"(
/* Why this thread's last call did not return 0. */
const char* {0}_error(void);

/* How many instances of this thread's last call failed a guard. Unless `instances` is null, it is
 * pointed at their numbers, which ascend, and last until the thread's next call. */
size_t {0}_failures(const size_t** instances);

/* Frees the memory that this thread keeps between calls, as the thread's end would. */
void {0}_release(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

}  // namespace

std::string_view c_type(Type type) {
  constexpr std::array<std::string_view, type_count> names{
      "bool", "int32_t", "uint32_t", "int64_t", "uint64_t", "float", "double"};
  return names[static_cast<std::size_t>(type)];
}

Interface::Interface(const Emission& emission) {
  Identifiers names;
  names.add("size_", "t");
  if (emission.family != nullptr) {
    for (const SizeRule& rule : emission.family->rules) {
      const bool is_unnamed = rule.name == size_name(sizes.size());
      sizes.push_back({"size_t", is_unnamed ? rule.name : names.add("size_", rule.name)});
    }
  }
  const bool is_opencl = emission.language == Language::opencl;
  std::vector<EntryParameter> on_device;
  for (const Argument& argument : emission.program.arguments) {
    const bool is_scalar = argument.role == Role::scalar;
    const std::string_view qualifier = argument.is_written() || is_scalar ? "" : "const ";
    arguments.push_back(
        {fmt::format("{}{}{}", qualifier, c_type(argument.type), is_scalar ? "" : "*"),
         names.add(Buffer{argument})});
    on_device.push_back(arguments.back());
    if (is_opencl && !is_scalar) on_device.back().type = "struct _cl_mem*";
  }
  if (const Itinerary* itinerary = emission.program.itinerary.get()) {
    for (const HostCallee& callee : itinerary->functions)
      functions.push_back(
          {pointer_type(callee.signature), names.add("host_", callee.signature.name)});
    functions.push_back({"void*", "context"});
  }
  std::vector<EntryParameter> on_host = arguments;
  for (auto* list : {&on_host, &on_device})
    list->insert(list->end(), functions.begin(), functions.end());
  host_entry = signature(emission.name, sizes, std::move(on_host));
  if (emission.language == Language::cpp) return;
  queue = is_opencl ? EntryParameter{"struct _cl_command_queue*", "queue"}
                    : EntryParameter{"struct CUstream_st*", "stream"};
  on_device.push_back(queue);
  device_entry = signature(emission.name + "_device", sizes, std::move(on_device));
}

std::string print_header(const Emission& emission, const Interface& interface) {
  const std::string& name = emission.name;
  Writer out;
  out.line("/* {} */", title_of(emission));
  out.line("#ifndef CODEGRAPH_{0}_H\n#define CODEGRAPH_{0}_H\n", name);
  out.line("#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n");
  out.line("#ifdef __cplusplus\nextern \"C\" {{\n#endif\n");
  out.line("/* What a call returns, if not 0. */");
  out.open("enum");
  out.line(
      "/* Some instances left the paths that were traced. They are untouched, and the rest done. "
      "*/");
  out.line("{}_GUARD_FAILED = 1,", name);
  out.line("/* The sizes or the arrays would not do. Nothing was written. */");
  out.line("{}_REFUSED = 2,", name);
  out.line("/* There was too little memory{}. */",
           emission.language == Language::cpp ? "" : ", or the device or its driver failed");
  out.line("{}_FAILED = 3", name);
  out.close(";");
  out.blank();
  out.line("/* Runs `count` instances, which lie one after another in each of the host's arrays.");
  out.line(" * An array that is written may overlap no other. Any thread may call it.\n *");
  print_arguments(emission, interface, out);
  if (!interface.functions.empty()) out.verbatim(host_functions);
  out.line(" */\n{};", interface.host_entry);
  if (!interface.device_entry.empty()) {
    out.verbatim(emission.language == Language::cuda ? cuda_entry : opencl_entry);
    out.line("{};", interface.device_entry);
  }
  out.verbatim(fmt::format(ending, name));
  return std::move(out).take();
}

}  // namespace codegraph::detail
