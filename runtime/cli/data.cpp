#include "data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>

#include <codegraph/guard_error.hpp>

#include "subject.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

std::vector<Source> list_sources(const Request& request, std::span<const Argument> arguments) {
  std::vector<Source> sources(arguments.size());
  const auto claim = [&](std::size_t at) -> Source& {
    const std::string& name = arguments[at].name;
    if (arguments[at].role == Role::out)
      throw WrongCall(fmt::format("'{0}' is an output: use --out {0}=FILE", name));
    if (sources[at].file || sources[at].values)
      throw WrongCall(fmt::format("'{}' is given twice", name));
    return sources[at];
  };
  for (const std::string& setting : request.inputs) {
    const auto [at, file] = find_argument("--in", setting, arguments);
    claim(at).file = file == "-" ? "/dev/stdin" : file;
  }
  for (const std::string& setting : request.params) {
    const auto found = find_argument("--param", setting, arguments);
    Source& source = claim(found.first);
    const std::string& text = found.second;
    std::error_code unknown;
    try {
      source.values = blame_call([&] { return parse_array(text, arguments[found.first]); });
    } catch (const WrongCall&) {
      if (!std::filesystem::exists(text, unknown)) throw;
      Argument shared = arguments[found.first];
      shared.role = Role::param;
      source.values = load_array(text, shared, {request.decimal, tell});
    }
  }
  return sources;
}

bool is_read_only_once(const std::string& file) {
  std::error_code unknown;
  return file == "/dev/stdin" || std::filesystem::is_other(file, unknown);
}

/// Returns the count that they, or the request, agree on.
std::optional<std::size_t> open_files(const Request& request, std::span<const Argument> arguments,
                                      std::span<Source> sources) {
  const Activity activity("reading data");
  std::optional<std::size_t> count = request.count;
  std::string witness = "--count";
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::optional<std::string>& file = sources[at].file;
    if (!file) continue;
    const std::size_t rows =
        sources[at].reader.emplace(*file, arguments[at], ReadOptions{request.decimal, tell}).rows();
    if (arguments[at].is_shared()) continue;
    const std::string name = fmt::format("'{}'", *file);
    if (count && *count != rows) {
      throw Error(fmt::format("the shapes differ: {} has {} of '{}', but {} has {}", name,
                              counted(rows, "instance"), arguments[at].name, witness, *count));
    }
    if (!count) witness = name;
    count = rows;
  }
  return count;
}

/// Instances take turns at several ranges, so that some pass whatever guards there are. Integers
/// are small, since they may be indices or counts, and the first are positive, since they may
/// divide.
template <class T>
void randomize_as(DynamicArray& array, std::mt19937_64& random) {
  using Range = std::array<double, 2>;
  constexpr std::array<Range, 4> reals{{{0.5, 1.5}, {-2, 2}, {0, 1}, {-10, 10}}};
  constexpr std::array<Range, 4> integers{{{1, 3}, {1, 9}, {1, 2}, {1, 100}}};
  const std::span<T> values = array.as<T>();
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::size_t turn = at / array.columns() % reals.size();
    const auto [least, most] = (std::floating_point<T> ? reals : integers)[turn];
    const double share = static_cast<double>(random() >> 11U) * 0x1p-53;
    values[at] =
        static_cast<T>(std::same_as<T, bool> ? share < 0.5 : least + share * (most - least));
  }
}

void randomize(DynamicArray& array, std::mt19937_64& random) {
  constexpr std::array by_type{&randomize_as<bool>,          &randomize_as<std::int32_t>,
                               &randomize_as<std::uint32_t>, &randomize_as<std::int64_t>,
                               &randomize_as<std::uint64_t>, &randomize_as<float>,
                               &randomize_as<double>};
  by_type[static_cast<std::size_t>(array.type())](array, random);
}

/// What has no source is zeros.
Batch assemble(std::span<const Argument> arguments, std::span<const Source> sources,
               Instances instances) {
  Batch batch{instances.count};
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    const auto [first, rows] = argument.is_shared() ? Instances{0, 1} : instances;
    if (const std::optional<ArrayReader>& reader = sources[at].reader) {
      batch.arrays.push_back(reader->read(first, rows));
      continue;
    }
    DynamicArray& array = batch.arrays.emplace_back(argument.type, rows, argument.size);
    const std::optional<DynamicArray>& row = sources[at].values;
    for (auto next = array.bytes().begin(); row && next != array.bytes().end();)
      next = std::ranges::copy(row->bytes(), next).out;
  }
  return batch;
}

}  // namespace

std::pair<std::size_t, std::string> find_argument(std::string_view option,
                                                  const std::string& setting,
                                                  std::span<const Argument> arguments) {
  // A name may have an equals sign of its own.
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string& name = arguments[at].name;
    if (setting.starts_with(name + '=')) return {at, setting.substr(name.size() + 1)};
  }
  constexpr std::size_t most_listed = 20;
  std::vector<std::string_view> names;
  for (const Argument& argument : arguments.first(std::min(arguments.size(), most_listed)))
    names.emplace_back(argument.name);
  if (arguments.size() > most_listed) names.emplace_back("...");
  throw WrongCall(fmt::format("{}: there is no argument '{}'. The arguments are {}", option,
                              split_setting(option, setting).first, fmt::join(names, ", ")));
}

BatchSource::BatchSource(const Request& request, std::span<const Argument> arguments,
                         bool is_shared)
    : arguments_(arguments), sources_(list_sources(request, arguments)) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    const Source& source = sources_[at];
    if (is_shared && source.file && is_read_only_once(*source.file)) {
      throw WrongCall(
          fmt::format("under mpirun, only one rank could read '{}': use a file", *source.file));
    }
    if (argument.role == Role::out || argument.size == 0 || source.file || source.values) continue;
    throw WrongCall(fmt::format("the input '{0}' is missing: give it with {1} {0}={2}",
                                argument.name, argument.is_shared() ? "--param" : "--in",
                                argument.is_shared() ? "VALUE" : "FILE"));
  }
  count_ = open_files(request, arguments, sources_).value_or(1);
}

Batch BatchSource::load(Instances instances) const {
  return assemble(arguments_, sources_, instances);
}

Batch make_up_batch(const Request& request, std::span<const Argument> arguments,
                    std::size_t count) {
  std::vector<Source> sources = list_sources(request, arguments);
  count = open_files(request, arguments, sources).value_or(count);
  Batch batch = assemble(arguments, sources, {0, count});
  std::mt19937_64 random(request.seed);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at].role != Role::out && !sources[at].file && !sources[at].values)
      randomize(batch.arrays[at], random);
  }
  return batch;
}

std::size_t instances_within(std::size_t operations, std::size_t bytes,
                             std::span<const Argument> arguments, std::size_t operations_of_one) {
  std::size_t bytes_of_one = 1;
  for (const Argument& argument : arguments)
    bytes_of_one += argument.is_shared() ? 0 : argument.size * size_of(argument.type);
  return std::max<std::size_t>(std::min(operations / (operations_of_one + 1), bytes / bytes_of_one),
                               1);
}

std::vector<std::size_t> run_batch(const Function& function, Batch& batch) {
  try {
    function.apply(batch.count, batch.arrays);
    return {};
  } catch (const GuardError& error) {
    return error.instances();
  }
}

}  // namespace codegraph::cli
