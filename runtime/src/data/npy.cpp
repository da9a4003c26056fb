// NumPy's format, versions 1 to 3: a signature, a Python dictionary, and the elements.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include <codegraph/error.hpp>
#include <codegraph/ir/rounding.hpp>
#include <codegraph/ir/semantics.hpp>
#include <codegraph/ir/text.hpp>

#include "data/formats.hpp"
#include "system/documents.hpp"

namespace codegraph::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_signature = "\x93NUMPY";
constexpr std::array<std::string_view, type_count> npy_types{"|b1", "<i4", "<u4", "<i8",
                                                             "<u8", "<f4", "<f8"};

struct NpyHeading {
  std::string type;  ///< The byte order, the kind and the width: "<f8".
  bool is_fortran = false;
  std::vector<std::size_t> shape;
  std::size_t length = 0;  ///< Of all before the elements.

  char kind() const { return type[1]; }
  std::size_t width() const { return static_cast<std::size_t>(type[2] - '0'); }
};

/// The dictionary from a key's value on.
std::string_view after_key(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) throw Error(fmt::format("its heading has no '{}'", key));
  return trim(dictionary.substr(colon + 1));
}

std::string parse_npy_type(std::string_view text) {
  if (text.starts_with('[')) throw Error("its elements are records, not numbers");
  const std::string_view type = text.empty() ? text : text.substr(1, text.find(text[0], 1) - 1);
  constexpr std::string_view readable = " b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 ";
  if (type.size() != 3 || type.find_first_of("<>|=") != 0 ||
      readable.find(fmt::format(" {} ", type.substr(1))) == std::string_view::npos) {
    throw Error(fmt::format(
        "its elements are of the type {}, not booleans, integers or reals of up to 64 bits",
        quote(type)));
  }
  return std::string(type);
}

std::vector<std::size_t> parse_shape(std::string_view text) {
  const std::size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) throw Error("its shape is no tuple");
  std::vector<std::size_t> shape;
  for (text = trim(text.substr(1, end - 1)); !text.empty();) {
    const std::string_view field = text.substr(0, text.find(','));
    text = trim(text.substr(std::min(text.size(), field.size() + 1)));
    const std::optional<Bits> extent =
        parse_value(Type::uint64, trim(field.substr(0, field.find('L'))));
    if (!extent) throw Error(fmt::format("its shape has the extent {}", quote(field)));
    shape.push_back(*extent);
  }
  return shape;
}

NpyHeading parse_npy_heading(std::string_view file) {
  constexpr std::size_t fixed = 8;
  if (file.size() < fixed + 4) throw Error("it is cut short in its heading");
  const int version = static_cast<unsigned char>(file[npy_signature.size()]);
  if (version < 1 || version > 3)
    throw Error(fmt::format("it has version {} of the format, and 1 to 3 are known", version));
  const std::size_t start = fixed + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  std::memcpy(&length, &file[fixed], start - fixed);
  if (start + length > file.size()) throw Error("it is cut short in its heading");

  const std::string_view dictionary = file.substr(start, length);
  const std::string_view order = after_key(dictionary, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False"))
    throw Error("its 'fortran_order' is neither True nor False");
  return {parse_npy_type(after_key(dictionary, "descr")), order.starts_with("True"),
          parse_shape(after_key(dictionary, "shape")), start + length};
}

void check_length(const NpyHeading& heading, std::size_t file_bytes) {
  std::size_t bytes = heading.width();
  for (const std::size_t extent : heading.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) throw Error("its shape is too large");
  }
  const std::size_t present = file_bytes - heading.length;
  if (present == bytes) return;
  throw Error(fmt::format("it {}: its elements take {} bytes, and its shape ({}) needs {}",
                          present < bytes ? "is cut short" : "has more than one array", present,
                          fmt::join(heading.shape, ", "), bytes));
}

float widen_half(Bits half) {
  const auto exponent = static_cast<int>(half >> 10U & 31U);
  const auto fraction = static_cast<float>(half & 1023U);
  float magnitude =
      std::ldexp(fraction + (exponent > 0 ? 1024.0F : 0.0F), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return half >> 15U == 0 ? magnitude : -magnitude;
}

/// Holds a value of any type exactly.
using Exact = long double;

Exact read_exact(const NpyHeading& heading, const char* element) {
  const std::size_t unused = 64 - 8 * heading.width();
  Bits bits = 0;
  std::memcpy(&bits, element, heading.width());
  if (heading.type[0] == '>') bits = __builtin_bswap64(bits) >> unused;
  if (heading.kind() == 'b') return bits != 0 ? 1 : 0;
  if (heading.kind() == 'u') return static_cast<Exact>(bits);
  if (heading.kind() == 'i')
    return static_cast<Exact>(static_cast<std::int64_t>(bits << unused) >> unused);
  if (heading.width() == 2) return widen_half(bits);
  return heading.width() == 4 ? from_bits<float>(bits) : from_bits<double>(bits);
}

/// None if it is out of range, or no whole number where one is needed.
template <class T>
std::optional<T> narrow(Exact value) {
  if constexpr (std::floating_point<T>) {
    const auto rounded = static_cast<T>(value);
    return std::isinf(rounded) && !std::isinf(value) ? std::nullopt : std::optional(rounded);
  } else {
    const bool is_in_range =
        value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
    if (!is_in_range || static_cast<T>(value) != value) return std::nullopt;
    return static_cast<T>(value);
  }
}

/// Where the file has the element that is `at` in C's order.
std::size_t place_in_file(const NpyHeading& heading, std::size_t at) {
  if (!heading.is_fortran) return at;
  std::size_t place = 0;
  for (std::size_t axis = heading.shape.size(); axis-- > 0; at /= heading.shape[axis])
    place = place * heading.shape[axis] + at % heading.shape[axis];
  return place;
}

/// Returns how many it rounded. `first` is the number of the first row.
template <class T>
std::size_t convert_elements(const NpyHeading& heading, const char* elements, std::size_t first,
                             const Argument& argument, DynamicArray& array) {
  std::size_t rounded = 0;
  const std::span<T> results = array.as<T>();
  for (std::size_t at = 0; at < results.size(); ++at) {
    const Exact value =
        read_exact(heading, elements + place_in_file(heading, at) * heading.width());
    const std::optional<T> result = narrow<T>(value);
    if (!result) {
      throw Error(fmt::format("row {}, column {}: {} is no {}, which {} needs",
                              first + at / argument.size, at % argument.size,
                              static_cast<double>(value), name_of(argument.type),
                              quote(argument.name)));
    }
    results[at] = *result;
    if (static_cast<Exact>(*result) != value && !std::isnan(value)) ++rounded;
  }
  return rounded;
}

/// Of elements that lie as a heading says, after so many bytes. Adds to `rounded`.
DynamicArray to_array(const NpyHeading& heading, Bytes bytes, std::size_t first, std::size_t rows,
                      const Argument& argument, std::size_t& rounded) {
  const auto type = static_cast<std::size_t>(argument.type);
  // A boolean's byte must be 0 or 1, which a file does not promise.
  if (heading.type == npy_types[type] && argument.type != Type::boolean && !heading.is_fortran &&
      heading.length % 16 == 0)
    return adopt(std::move(bytes), heading.length, argument.type, rows, argument.size);

  constexpr std::array converters{&convert_elements<bool>,          &convert_elements<std::int32_t>,
                                  &convert_elements<std::uint32_t>, &convert_elements<std::int64_t>,
                                  &convert_elements<std::uint64_t>, &convert_elements<float>,
                                  &convert_elements<double>};
  DynamicArray array(argument.type, rows, argument.size);
  rounded += converters[type](heading, bytes.data() + heading.length, first, argument, array);
  return array;
}

std::string rounding_note(std::size_t rounded, const Argument& argument) {
  return fmt::format("rounded {} to {}, which {} needs", counted(rounded, "value"),
                     name_of(argument.type), quote(argument.name));
}

/// In Fortran's order, each column has a stretch of them.
Bytes read_rows(const Descriptor& file, const NpyHeading& heading, std::size_t columns,
                std::size_t first, std::size_t count) {
  const std::size_t stretches = heading.is_fortran ? columns : 1;
  const std::size_t unit = heading.width() * (heading.is_fortran ? 1 : columns);
  Bytes bytes(stretches * count * unit);
  for (std::size_t at = 0; at < stretches; ++at) {
    read_in_parts(file, heading.length + (at * heading.shape.front() + first) * unit,
                  {bytes.data() + at * count * unit, count * unit});
  }
  return bytes;
}

}  // namespace

bool has_npy_signature(std::string_view file) { return file.starts_with(npy_signature); }

DynamicArray read_npy(Bytes file, const Argument& argument, const ReadOptions& options) {
  const NpyHeading heading = parse_npy_heading(text_of(file));
  check_length(heading, file.size());
  const std::size_t rows = count_instances(heading.shape, argument);
  std::size_t rounded = 0;
  DynamicArray array = to_array(heading, std::move(file), 0, rows, argument, rounded);
  if (rounded > 0) options.on_note(rounding_note(rounded, argument));
  return array;
}

std::optional<NpyRows> open_npy(const Descriptor& file, const Argument& argument,
                                const ReadOptions& options) {
  constexpr std::size_t longest_heading = std::size_t{1} << 17U;
  const auto size = static_cast<std::size_t>(size_of_file(file));
  Bytes start(std::min(size, longest_heading));
  read_at(file, 0, start);
  if (!has_npy_signature(text_of(start))) return std::nullopt;
  const NpyHeading heading = parse_npy_heading(text_of(start));
  check_length(heading, size);
  const std::size_t rows = count_instances(heading.shape, argument);
  if (rows < 2) return std::nullopt;

  return NpyRows{rows, [=, &file, has_noted = false](std::size_t first, std::size_t count) mutable {
                   NpyHeading of_rows = heading;
                   of_rows.shape.front() = count;
                   of_rows.length = 0;
                   std::size_t rounded = 0;
                   DynamicArray array =
                       to_array(of_rows, read_rows(file, heading, argument.size, first, count),
                                first, count, argument, rounded);
                   if (rounded > 0 && !std::exchange(has_noted, true))
                     options.on_note(rounding_note(rounded, argument) +
                                     (count < rows ? ", and perhaps more" : ""));
                   return array;
                 }};
}

std::string npy_heading(Type type, std::size_t rows, std::size_t columns) {
  constexpr std::size_t start = 10;
  std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                  npy_types[static_cast<std::size_t>(type)], rows, columns);
  const std::size_t length = round_up(start + dictionary.size() + 1, std::size_t{64}) - start;
  dictionary.resize(length - 1, ' ');
  return std::string(npy_signature) + '\1' + '\0' + static_cast<char>(length) + '\0' + dictionary +
         '\n';
}

}  // namespace codegraph::detail
