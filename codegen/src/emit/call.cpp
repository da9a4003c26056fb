// The part of a source that every target has: from an entry's parameters to a checked call, and
// from its outcome to what the entry returns.
#include <codegraph/ir/requirements.hpp>
#include <codegraph/ir/text.hpp>

#include "context.hpp"
#include "describe.hpp"
#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view includes = R"(#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>
)";

constexpr std::string_view outcomes = R"(
struct Failure {
  int status;
  std::string message;
};

// A thread's own, made when first needed. A static destructor may need it again after it is gone.
template <class T>
T& of_this_thread() {
  thread_local T* kept = nullptr;
  if (kept == nullptr) {
    kept = new T();
    thread_local struct Owner {
      ~Owner() { delete std::exchange(kept, nullptr); }
    } owner;
    static_cast<void>(owner);
  }
  return *kept;
}

struct Outcome {
  std::string message;
  std::vector<size_t> failed;
};

template <class Work>
int attempt(Work work) {
  Outcome& outcome = of_this_thread<Outcome>();
  outcome.message.clear();
  outcome.failed.clear();
  try {
    work();
    return 0;
  } catch (Failure& failure) {
    outcome.message.swap(failure.message);
    return failure.status;
  } catch (const std::exception&) {
    outcome.message = "out of memory";
    return failed;
  }
}

enum Role { in, out, inout, param, scalar };

struct Array {
  const char* name;
  Role role;
  u64 element_bytes;
  u64 length;  // Of one instance.
  void* data;

  bool is_written() const { return role == out || role == inout; }
  u64 rows(u64 count) const { return role == param || role == scalar ? 1 : count; }
  u64 bytes(u64 count) const { return rows(count) * length * element_bytes; }
};
)";

constexpr std::string_view calls = R"(
struct Request {
  i64 count;
  std::array<i64, size_count> sizes;
  std::array<Array, arguments.size()> arrays;
};

void require(bool holds, const char* fault) {
  if (!holds) throw Failure{refused, fault};
}

[[noreturn]] void refuse(const Array& array, const std::string& fault) {
  throw Failure{refused, std::string("argument '") + array.name + "' " + fault};
}

// Where a device's arrays are known by handles, only equal ones are seen to overlap.
void check_arrays(const Request& call, bool are_addresses) {
  std::array<const Array*, arguments.size() + 3> sorted;  // g++ warns of a heap that has no room for two children.
  auto last = sorted.begin();
  for (const Array& array : call.arrays) {
    if (array.role == scalar || array.bytes(call.count) == 0) continue;
    if (array.data == nullptr) refuse(array, "is null");
    *last++ = &array;
    std::push_heap(sorted.begin(), last, [](auto a, auto b) { return u64(a->data) > u64(b->data); });
  }
  const auto end = [&](const Array* array) {
    return array ? u64(array->data) + (are_addresses ? array->bytes(call.count) : 1) : 0;
  };
  const Array *furthest = nullptr, *written = nullptr;
  while (last != sorted.begin()) {
    std::pop_heap(sorted.begin(), last--, [](auto a, auto b) { return u64(a->data) > u64(b->data); });
    const Array *array = *last, *other = array->is_written() ? furthest : written;
    if (end(other) > u64(array->data))
      refuse(*array, std::string("overlaps '") + other->name + "', and one of them is written");
    if (end(array) > end(furthest)) furthest = array;
    if (array->is_written()) written = array;
  }
}
)";

constexpr std::string_view guards = R"(
// After its first word, `marks` has 0 for each instance, or 1 more than the guard that it failed.
[[noreturn]] void report_guards(const u32* marks, i64 count) {
  std::vector<size_t>& instances = of_this_thread<Outcome>().failed;
  for (i64 instance = 0; instance < count; ++instance) {
    if (marks[1 + instance] != 0) instances.push_back(instance);
  }
  const u64 guard = marks[1 + instances.at(0)] - 1;
  throw Failure{guard_failed,
                "a guard failed in " + std::to_string(instances.size()) + " of " + std::to_string(count) +
                    " instances; in instance " + std::to_string(instances[0]) + ", " +
                    (guard < guards.size() ? guards[guard] : "an unknown one")};
}
)";

constexpr std::string_view pooling = R"(
// A kernel takes only so many pointers, so the arguments are copied into a few arrays and back.
class Pools {
 public:
  explicit Pools(const Request& call) : call_(call) {
    for (u64 at = 0; at < pools.size(); ++at) {
      memory_[at].resize(pools[at].bytes(call.count));
      arrays[at].data = memory_[at].data();
    }
    for (u64 at = 0; at < places.size(); ++at) copy(at, true);
  }
  void write_back() const {
    for (u64 at = 0; at < places.size(); ++at) {
      if (arguments[at].is_written()) copy(at, false);
    }
  }

  std::array<Array, pools.size()> arrays = pools;

 private:
  void copy(u64 at, bool is_inward) const {
    const Array &array = call_.arrays[at], &pool = arrays[places[at].pool];
    for (u64 row = 0; row < array.rows(call_.count) && array.length > 0; ++row) {
      char* own = static_cast<char*>(array.data) + row * array.bytes(1);
      char* pooled = static_cast<char*>(pool.data) + row * pool.bytes(1) + places[at].offset * pool.element_bytes;
      std::memcpy(is_inward ? pooled : own, is_inward ? own : pooled, array.bytes(1));
    }
  }

  const Request& call_;
  std::array<std::vector<char>, pools.size()> memory_;
};
)";

std::string array_row(const Argument& argument, bool has_length) {
  return fmt::format("{{{}, {}, {}, {}, nullptr}}", string_literal(argument.name),
                     name_of(argument.role), size_of(argument.type),
                     has_length ? argument.size : 0);
}

void print_pools(const ProgramData& program, Writer& out) {
  std::vector<std::string> rows;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.storage == Storage::argument) rows.push_back(array_row(buffer, true));
  }
  out.blank();
  print_list("Array", "pools", rows, out);
  rows.clear();
  for (const auto [pool, offset] : program.pooled)
    rows.push_back(fmt::format("{{{}, {}}}", pool, offset));
  out.line("struct Place {{\n  u64 pool, offset;\n}};");
  print_list("Place", "places", rows, out);
  out.verbatim(pooling);
}

/// The test of a requirement, in C++.
std::string test_of(const Requirement& requirement) {
  std::string test;
  for (const Amount& condition : requirement.where) {
    const std::string excuse = fmt::format("{} <= 0 || ", condition.text());
    const bool always_holds = condition.is_fixed() && condition.fixed() > 0;
    if (!always_holds && test.find(excuse) == std::string::npos) test += excuse;
  }
  const std::string amount = requirement.amount.text();
  if (!requirement.holder) return fmt::format("{}{} >= 0", test, amount);
  const Type type = *requirement.holder;
  return fmt::format("{0}i64({1}({2})) == {2}", test, value_type(type), amount);
}

/// Leaves out what the rules of the sizes alone make plain, which is most of them.
std::vector<Requirement> list_checks(const FamilyData& family) {
  std::vector<Requirement> all = list_requirements(family);
  std::ranges::move(list_bounds(family), std::back_inserter(all));
  std::vector<Amount> from_least;
  from_least.reserve(family.rules.size());
  for (const SizeRule& rule : family.rules)
    from_least.push_back(Amount::size(from_least.size(), 1) + (rule.least - 1));
  std::erase_if(all, [&](const Requirement& one) {
    const auto is_least = [&](std::size_t at) {
      return one.amount == Amount::size(at, 1) - family.rules[at].least;
    };
    return !one.holder &&
           std::ranges::none_of(std::views::iota(0U, family.rules.size()), is_least) &&
           is_at_most(0, one.amount.at(from_least));
  });
  return all;
}

/// A polynomial that no formula of the source exceeds at any step, for one instance.
Amount reach_of(const ProgramData& program, std::span<const Requirement> checks) {
  Amount reach = 1;
  const auto add = [&](const Amount& amount) {
    reach = bound_of(reach, magnitude_in(program, amount));
  };
  std::ranges::for_each(list_open_amounts(program), add);
  for (const Buffer& buffer : program.buffers) add(buffer.length());
  for (const Kernel& kernel : program.kernels()) add(kernel.points());
  for (const Requirement& check : checks) {
    add(check.amount);
    std::ranges::for_each(check.where, add);
  }
  return reach;
}

void print_make_request(const Emission& emission, const Interface& interface, Writer& out) {
  const ProgramData& program = emission.program;
  const std::vector<Requirement> checks =
      emission.family != nullptr ? list_checks(*emission.family) : std::vector<Requirement>();
  std::vector<std::string> sizes;
  std::vector<std::string> given;
  std::string parameters;
  for (std::size_t at = 0; at < interface.sizes.size(); ++at) {
    sizes.push_back(size_name(at));
    given.push_back(fmt::format("double(given{})", at));
    parameters += fmt::format(", size_t given{}", at);
  }
  out.blank();
  out.open(
      "Request make_request(size_t count{}, const std::array<const void*, arguments.size()>& data)",
      parameters);
  out.line("const double reach = {};", reach_of(program, checks).text(given));
  out.line("require(reach * (double(count) + 1) < 5e17, \"an index or a length would overflow\");");
  for (std::size_t at = 0; at < sizes.size(); ++at)
    out.line("const i64 {} = given{};", sizes[at], at);
  std::set<std::string> tests;
  for (const Requirement& check : checks) {
    const std::string test = test_of(check);
    const std::string shown =
        check.holder ? check.shown.text(emission.family->names()) : "out of range";
    if (tests.insert(test).second)
      out.line("require({}, {});", test, string_literal(check.explain(shown)));
  }
  out.line("Request call{{i64(count), {{{}}}, arguments}};", fmt::join(sizes, ", "));
  out.line("const auto* next = data.data();");
  out.line("for (Array& array : call.arrays) array.data = const_cast<void*>(*next++);");
  for (std::size_t at = 0; !sizes.empty() && at < program.arguments.size(); ++at) {
    out.line("call.arrays[{}].length = {};", at,
             program.buffers[static_cast<BufferId>(at)].length().text());
  }
  out.line("return call;");
  out.close();
}

void print_entry(const Emission& emission, const Interface& interface, bool is_on_device,
                 Writer& out) {
  std::string sizes;
  for (const EntryParameter& size : interface.sizes) sizes += size.name + ", ";
  std::vector<std::string> data;
  data.reserve(interface.arguments.size());
  for (const Argument& argument : emission.program.arguments)
    data.push_back((argument.role == Role::scalar ? "&" : "") +
                   interface.arguments[data.size()].name);
  std::string host;
  for (const EntryParameter& one : interface.functions)
    host += (host.empty() ? ", {" : ", ") + one.name;
  if (!host.empty()) host += '}';
  out.blank();
  out.open("{}", is_on_device ? interface.device_entry : interface.host_entry);
  out.line("namespace own = {}_detail;", emission.name);
  out.open("return own::attempt([&]");
  out.line("const own::Request call = own::make_request(count, {}{{{}}});", sizes,
           fmt::join(data, ", "));
  out.line("own::check_arrays(call, {});", !is_on_device || emission.language != Language::opencl);
  out.line("if (count > 0) own::{};",
           is_on_device ? fmt::format("call_on_device(call{}, {})", host, interface.queue.name)
                        : fmt::format("call_on_host(call{})", host));
  out.close(");");
  out.close();
}

constexpr std::string_view other_entries = R"(
const char* {0}_error(void) {{
  return {0}_detail::of_this_thread<{0}_detail::Outcome>().message.c_str();
}}

size_t {0}_failures(const size_t** instances) {{
  const auto& failed = {0}_detail::of_this_thread<{0}_detail::Outcome>().failed;
  if (instances != nullptr) *instances = failed.data();
  return failed.size();
}}

void {0}_release(void) {{ {0}_detail::of_this_thread<{0}_detail::Memory>().clear(); }}
)";

}  // namespace

void print_list(std::string_view type, std::string_view name, std::span<const std::string> rows,
                Writer& out) {
  out.line("constexpr std::array<{}, {}> {}{{{}", type, rows.size(), name,
           rows.empty() ? "};" : "{");
  for (const std::string& row : rows) out.line("    {},", row);
  if (!rows.empty()) out.line("}}}};");
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = !is_control(c) && byte < 0x80 && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

Amount magnitude_in(const ProgramData& program, const Amount& amount) {
  return amount.at(Amount::sizes(program.open_sizes)).magnitude();
}

void print_opening(const Emission& emission, std::string_view own_includes, Writer& out) {
  out.line("#include \"{}.h\"\n", emission.name);
  out.verbatim(own_includes);
  out.verbatim(includes);
  out.line("\nnamespace {}_detail {{\nnamespace {{\n", emission.name);
  print_types({.has_float64 = true}, out);
}

void print_call(const Emission& emission, const Interface& interface, Writer& out) {
  const ProgramData& program = emission.program;
  out.blank();
  out.line(
      "enum {{ guard_failed = {0}_GUARD_FAILED, refused = {0}_REFUSED, failed = {0}_FAILED }};",
      emission.name);
  out.verbatim(outcomes);
  std::vector<std::string> rows;
  rows.reserve(program.arguments.size());
  for (const Argument& argument : program.arguments)
    rows.push_back(array_row(argument, emission.family == nullptr));
  out.blank();
  out.line("constexpr u64 size_count = {};", interface.sizes.size());
  print_list("Array", "arguments", rows, out);
  out.verbatim(calls);
  print_make_request(emission, interface, out);

  rows.clear();
  std::ranges::transform(emission.failures, std::back_inserter(rows), string_literal);
  out.blank();
  print_list("const char*", "guards", rows, out);
  out.verbatim(guards);
  if (!program.pooled.empty()) print_pools(program, out);
}

void print_entries(const Emission& emission, const Interface& interface, Writer& out) {
  if (emission.program.itinerary) print_legs(emission, interface, out);
  out.line("\n}}  // namespace\n}}  // namespace {}_detail", emission.name);
  print_entry(emission, interface, false, out);
  if (!interface.device_entry.empty()) print_entry(emission, interface, true, out);
  out.verbatim(fmt::format(other_entries, emission.name));
}

}  // namespace codegraph::detail
