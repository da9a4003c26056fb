#include "results.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <sstream>

#include "terminal.hpp"

namespace codegraph::cli {
namespace {

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void print_header(std::span<const std::size_t> printed, std::span<const Argument> arguments) {
  std::vector<std::string> names;
  for (const std::size_t at : printed) {
    const std::string name = harmless(arguments[at].name);
    for (std::size_t element = 0; element < arguments[at].size; ++element)
      names.push_back(
          csv_field(arguments[at].size == 1 ? name : fmt::format("{}[{}]", name, element)));
  }
  if (!names.empty()) std::cout << fmt::format("{}\n", fmt::join(names, ","));
}

[[noreturn]] void refuse_to_spool() {
  throw Error(fmt::format("cannot keep the output in a temporary file ({}): write it with --out",
                          std::strerror(errno)));
}

/// Null if there can be none. `std::tmpfile` would ignore TMPDIR.
std::FILE* open_unnamed_file() {
  const char* folder = std::getenv("TMPDIR");
  std::string name =
      fmt::format("{}/codegraph-XXXXXX", folder != nullptr && *folder != 0 ? folder : "/tmp");
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) return nullptr;
  unlink(name.c_str());
  return fdopen(descriptor, "w+");
}

}  // namespace

Destinations::Destinations(const Request& request, std::span<const Argument> arguments)
    : has_header(request.outputs.empty()) {
  for (std::size_t at = 0; request.outputs.empty() && at < arguments.size(); ++at) {
    if (arguments[at].is_written()) printed.push_back(at);
  }
  for (const std::string& setting : request.outputs) {
    const auto [at, file] = find_argument("--out", setting, arguments);
    if (!arguments[at].is_written())
      throw WrongCall(fmt::format("--out: '{}' is not an output", arguments[at].name));
    if (file == "-" || file == "/dev/stdout") {
      printed.push_back(at);
      continue;
    }
    if (file == "/dev/null") continue;
    try {
      check_array_path(std::filesystem::path(file).filename());
    } catch (const Error& error) {
      throw WrongCall(fmt::format("--out: {}", error.what()));
    }
    check_array_path(file);
    const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
    for (const auto& earlier : files) {
      if (std::filesystem::absolute(earlier.second).lexically_normal() == path)
        throw WrongCall(fmt::format("--out: two outputs would go to '{}'", file));
    }
    files.emplace_back(at, file);
  }
}

bool Destinations::has(std::size_t argument) const {
  return std::ranges::count(printed, argument) > 0 ||
         std::ranges::any_of(files, [&](const auto& file) { return file.first == argument; });
}

Results::Results(const Destinations& destinations, std::span<const Argument> arguments,
                 std::size_t count)
    : destinations_(destinations), arguments_(arguments), count_(count) {
  for (const auto& [at, path] : destinations.files)
    writers_.emplace_back(path, arguments[at].type, count, arguments[at].size);
}

void Results::append(Batch batch) {
  for (std::size_t at = 0; at < writers_.size(); ++at)
    writers_[at].append(batch.arrays[destinations_.files[at].first]);
  if (destinations_.printed.empty()) return;
  if (batch.count == count_) {
    whole_ = std::move(batch);
  } else {
    spool(batch);
  }
}

void Results::commit() {
  if (spooled_ && std::fseek(spooled_.get(), 0, SEEK_SET) != 0) refuse_to_spool();
  ArrayWriter::commit(writers_);
  if (destinations_.has_header) print_header(destinations_.printed, arguments_);
  if (whole_) print(std::cout, *whole_);
  std::array<char, 1U << 16U> block{};
  while (spooled_ && std::cout && std::feof(spooled_.get()) == 0) {
    const std::size_t got = std::fread(block.data(), 1, block.size(), spooled_.get());
    if (std::ferror(spooled_.get()) != 0) refuse_to_spool();
    std::cout.write(block.data(), static_cast<std::streamsize>(got));
  }
}

void Results::print(std::ostream& stream, const Batch& batch) const {
  std::vector<std::reference_wrapper<const DynamicArray>> arrays;
  arrays.reserve(destinations_.printed.size());
  for (const std::size_t at : destinations_.printed) arrays.emplace_back(batch.arrays[at]);
  print_csv(stream, arrays);
}

void Results::spool(const Batch& batch) {
  if (!spooled_) spooled_.reset(open_unnamed_file());
  std::ostringstream text;
  print(text, batch);
  const std::string_view lines = text.view();
  if (!spooled_ || std::fwrite(lines.data(), 1, lines.size(), spooled_.get()) != lines.size())
    refuse_to_spool();
}

}  // namespace codegraph::cli
