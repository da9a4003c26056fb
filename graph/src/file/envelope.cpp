#include "file/envelope.hpp"

#include <codegraph/ir/checksum.hpp>

#include "file/fields.hpp"

namespace codegraph::detail {
namespace {

/// Its first and last bytes do not survive being treated as text.
constexpr std::string_view signature = "\211CGRAPH\n";
constexpr std::uint64_t format_version = 1;

/// The signature, the version, the length and the checksum.
constexpr std::size_t envelope_bytes = signature.size() + 3 * word_bytes;

}  // namespace

std::string seal(std::string_view contents) {
  FieldWriter out;
  out.bytes(signature);
  out.word(format_version);
  out.word(envelope_bytes + contents.size());
  out.bytes(contents);
  out.word(checksum(out.written()));
  return std::move(out).finish();
}

std::string_view unseal(std::string_view file) {
  if (file.empty()) throw Error("it is empty");
  if (!signature.starts_with(file.substr(0, signature.size())))
    throw Error("it is not a .cgraph file");
  if (file.size() < envelope_bytes) throw Error("it is cut short, within its header");

  FieldReader in(file.substr(signature.size()));
  const std::uint64_t version = in.word();
  const std::uint64_t length = in.word();
  if (length != file.size()) {
    throw Error(fmt::format("it is {}: it has {} bytes, and should have {}",
                            file.size() < length ? "cut short" : "damaged", file.size(), length));
  }
  const std::string_view contents = in.bytes(file.size() - envelope_bytes);
  if (in.word() != checksum(file.substr(0, file.size() - word_bytes)))
    throw Error("it is damaged: its checksum does not match");
  if (version != format_version) {
    throw Error(fmt::format("its format is version {}, and this codegraph reads up to version {}",
                            version, format_version));
  }
  return contents;
}

}  // namespace codegraph::detail
