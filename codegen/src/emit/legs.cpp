// The part of a source that calls the host. The whole batch is one tile, so each round of requests
// is one call of each function.
#include <codegraph/ir/itinerary.hpp>

#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view leg_types = R"(
// Some requests to one function that each instance has. Each takes a word that says whether it is
// made, if that is in doubt, and then one for each argument.
struct Requests {
  u64 function, count, doubt;
};

// Copies some of each instance's parked words.
struct Move {
  u64 from, to, words;
};

// What runs between two rounds of requests. Its moves and its requests end at these places in their lists.
struct Leg {
  i32 code, turn;
  u64 moves_end, requests_end, request_words, answer_words;
  i64 repeats_from;  // Unless it is negative, the leg to go back to if any instance's request word is set.
};

struct Signature {
  const char *name, *arguments, *results;  // A digit for the bytes of each.
};
)";

constexpr std::string_view serving = R"(
void serve(const Host& host, const Leg& leg, const Requests& run, u64 count, const u64* words, u64* answers) {
  const Signature& signature = signatures[run.function];
  const u64 taken = std::strlen(signature.arguments), given = std::strlen(signature.results);
  std::vector<std::pair<const u64*, u64*>> made;
  for (u64 instance = 0; instance < count; ++instance) {
    for (u64 repeat = 0; repeat < run.count; ++repeat) {
      const u64* request = words + instance * leg.request_words + repeat * (run.doubt + taken);
      if (run.doubt == 0 || *request != 0) made.emplace_back(request + run.doubt, answers + instance * leg.answer_words + repeat * given);
    }
  }
  if (made.empty()) return;

  std::vector<char> memory(8 * made.size() * (taken + given));
  std::vector<char*> columns;
  for (u64 at = 0; at < taken + given; ++at) columns.push_back(&memory[8 * made.size() * at]);
  for (u64 at = 0; at < taken; ++at) {
    const u64 bytes = signature.arguments[at] - '0';
    for (u64 row = 0; row < made.size(); ++row) std::memcpy(columns[at] + row * bytes, made[row].first + at, bytes);
  }
  const std::string name = std::string("the host function '") + signature.name + "' ";
  int status = 0;
  try {
    status = call_function(host, run.function, made.size(), columns.data());
  } catch (const std::exception& error) {
    throw Failure{failed, name + "threw: " + error.what()};
  }
  if (status != 0) throw Failure{failed, name + "returned " + std::to_string(status)};
  for (u64 at = 0; at < given; ++at) {
    const u64 bytes = signature.results[at] - '0';
    for (u64 row = 0; row < made.size(); ++row) std::memcpy(made[row].second + at, columns[taken + at] + row * bytes, bytes);
  }
}

// The legs' arrays are the caller's, and then these.
enum : u64 { parked = arguments.size(), answers, requests, turn, code, all_arrays };

template <class Site>
void run_legs(const Request& call, const Host& host, Site& site) {
  const u64 count = call.count;
  std::array<Array, all_arrays> arrays{};
  for (u64 at = 0; at < parked; ++at) (arrays[at] = call.arrays[at]).data = site.bring(call.arrays[at], count);
  for (u64 at = parked; at < turn; ++at) arrays[at] = {"", inout, 8, most_words_of[at - parked], site.allocate(8 * count * most_words_of[at - parked])};
  std::vector<u64> asked, answered;
  for (u64 at = 0; at < legs.size();) {
    Leg leg = legs[at];
    arrays[turn] = {"", scalar, 4, 1, &leg.turn};
    arrays[code] = {"", scalar, 4, 1, &leg.code};
    site.run_code(call, arrays, leg.code, at + 1 == legs.size());
    for (u64 move = at > 0 ? legs[at - 1].moves_end : 0; move < leg.moves_end; ++move)
      site.move(arrays[parked].data, 8 * count * moves[move].to, 8 * count * moves[move].from, 8 * count * moves[move].words);

    asked.resize(count * leg.request_words);
    answered.assign(count * leg.answer_words, 0);
    if (!asked.empty()) site.fetch(arrays[requests].data, asked.data(), 8 * asked.size());
    u64 first_request = 0, first_answer = 0;
    for (u64 next = at > 0 ? legs[at - 1].requests_end : 0; next < leg.requests_end; ++next) {
      const Requests& run = all_requests[next];
      serve(host, leg, run, count, asked.data() + first_request, answered.data() + first_answer);
      first_request += run.count * (run.doubt + std::strlen(signatures[run.function].arguments));
      first_answer += run.count * std::strlen(signatures[run.function].results);
    }
    if (!answered.empty()) site.send(arrays[answers].data, answered.data(), 8 * answered.size());
    const bool repeats = leg.repeats_from >= 0 && std::count(asked.begin(), asked.end(), u64(0)) < call.count;
    at = repeats ? leg.repeats_from : at + 1;
  }
}
)";

constexpr std::string_view cpu_site = R"(
struct Site {
  static void* bring(const Array& array, u64) { return array.data; }
  void* allocate(u64 bytes) { return blocks.at(used++).hold(bytes, false); }
  static void fetch(void* from, void* to, u64 bytes) { std::memcpy(to, from, bytes); }
  static void send(void* to, const void* from, u64 bytes) { std::memcpy(to, from, bytes); }
  static void move(void* array, u64 to, u64 from, u64 bytes) { send(static_cast<char*>(array) + to, static_cast<char*>(array) + from, bytes); }

  static void run_code(const Request& call, const std::array<Array, all_arrays>& arrays, int number, bool) {
    const StandardArithmetic arithmetic;
    Job job(call, arrays);
    run(job, number);
    job.check_guards();
  }

  std::array<Block, 3> blocks;
  u64 used = 0;
};

void call_on_host(const Request& call, const Host& host) {
  Site site;
  run_legs(call, host, site);
}
)";

constexpr std::string_view cuda_move = R"(
void move_on(const Device& device, Handle array, u64 to, u64 from, u64 bytes) {
  device.upload(array, to, static_cast<char*>(array) + from, bytes);
}
)";

constexpr std::string_view opencl_move = R"(
void move_on(const Device& device, Handle array, u64 to, u64 from, u64 bytes) {
  CALL(clEnqueueCopyBuffer, device.queue, array, array, from, to, bytes, 0U, nullptr, nullptr);
}
)";

constexpr std::string_view gpu_site = R"(
struct Site {
  Site(Queue queue, bool on_device) : device(queue), are_on_device(on_device) {}

  void* bring(const Array& array, u64 count) {
    const u64 bytes = array.bytes(count);
    if (are_on_device || array.role == scalar || bytes == 0) return array.data;
    void* copy = allocate(bytes);
    send(copy, array.data, bytes);
    return copy;
  }

  void* allocate(u64 bytes) {
    blocks.emplace_back();
    return blocks.back().hold(device, bytes);
  }

  void fetch(void* from, void* to, u64 bytes) const { device.download(Handle(from), to, bytes), device.wait(); }
  void send(void* to, const void* from, u64 bytes) const { device.upload(Handle(to), 0, from, bytes), device.wait(); }
  void move(void* array, u64 to, u64 from, u64 bytes) const { move_on(device, Handle(array), to, from, bytes); }

  void run_code(const Request& call, const std::array<Array, all_arrays>& arrays, int number, bool is_last) const {
    Job job(call, arrays, device.queue, true);
    run(job, number);
    job.finish([&] {
      if (is_last) device.wait();
      for (u64 at = 0; is_last && !are_on_device && at < parked; ++at) {
        const u64 bytes = arrays[at].bytes(call.count);
        if (arrays[at].is_written() && bytes > 0) fetch(arrays[at].data, call.arrays[at].data, bytes);
      }
    });
  }

  const Device device;
  const bool are_on_device;
  std::deque<Block> blocks;
};

void call_on_host(const Request& call, const Host& host) {
  Site site(default_queue(), false);
  run_legs(call, host, site);
}

void call_on_device(const Request& call, const Host& host, Queue queue) {
  Site site(queue, true);
  run_legs(call, host, site);
}
)";

void print_itinerary(const Itinerary& itinerary, Writer& out) {
  std::vector<std::string> moves;
  std::vector<std::string> requests;
  std::vector<std::string> legs;
  for (const Leg& leg : itinerary.legs) {
    for (const auto [from, to, words] : leg.moves)
      moves.push_back(fmt::format("{{{}, {}, {}}}", from, to, words));
    for (const auto [function, count, are_conditional] : leg.requests)
      requests.push_back(fmt::format("{{{}, {}, {:d}}}", function, count, are_conditional));
    legs.push_back(
        fmt::format("{{{}, {}, {}, {}, {}, {}, {}}}", leg.code, leg.turn, moves.size(),
                    requests.size(), leg.request_words, leg.answer_words,
                    leg.repeats_from ? static_cast<std::int64_t>(*leg.repeats_from) : -1));
  }
  out.blank();
  print_list("Move", "moves", moves, out);
  print_list("Requests", "all_requests", requests, out);
  print_list("Leg", "legs", legs, out);
  out.line("constexpr u64 most_words_of[] = {{{}, {}, {}}};",
           itinerary.most_words(Itinerary::parked), itinerary.most_words(Itinerary::answers),
           itinerary.most_words(Itinerary::requests));
}

void print_host(const Itinerary& itinerary, const Interface& interface, Writer& out) {
  const auto widths = [](std::span<const Type> types) {
    std::string digits;
    for (const Type type : types) digits += fmt::to_string(size_of(type));
    return string_literal(digits);
  };
  std::vector<std::string> rows;
  for (const HostCallee& callee : itinerary.functions) {
    const HostSignature& signature = callee.signature;
    rows.push_back(fmt::format("{{{}, {}, {}}}", string_literal(signature.name),
                               widths(signature.arguments), widths(signature.results)));
  }
  print_list("Signature", "signatures", rows, out);
  out.blank();
  out.open("struct Host");
  for (const EntryParameter& one : interface.functions) out.line("{};", one.text());
  out.close(";");

  out.blank();
  out.open("int call_function(const Host& host, u64 function, size_t count, char* const* columns)");
  for (std::size_t at = 0; at < itinerary.functions.size(); ++at) {
    const HostSignature& signature = itinerary.functions[at].signature;
    std::string columns;
    std::size_t column = 0;
    for (const std::vector<Type>* types : {&signature.arguments, &signature.results}) {
      for (const Type type : *types)
        columns += fmt::format(", reinterpret_cast<{}*>(columns[{}])", c_type(type), column++);
    }
    const std::string& pointer = interface.functions[at].name;
    out.line("require(host.{0} != nullptr, \"{0} is null\");", pointer);
    out.line("if (function == {}) return host.{}(host.context, count{});", at, pointer, columns);
  }
  out.line("return 0;");
  out.close();
}

}  // namespace

void print_legs(const Emission& emission, const Interface& interface, Writer& out) {
  const Itinerary& itinerary = *emission.program.itinerary;
  out.verbatim(leg_types);
  print_itinerary(itinerary, out);
  print_host(itinerary, interface, out);
  out.verbatim(serving);
  if (emission.language == Language::cpp) {
    out.verbatim(cpu_site);
    return;
  }
  out.verbatim(emission.language == Language::cuda ? cuda_move : opencl_move);
  out.verbatim(gpu_site);
}

}  // namespace codegraph::detail
