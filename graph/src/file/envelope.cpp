#include "file/envelope.hpp"

#include <array>

#include <codegraph/ir/checksum.hpp>
#include <codegraph/ir/graph_file.hpp>

namespace codegraph::detail {
namespace {

/// Its first and last bytes do not survive being treated as text.
constexpr std::string_view signature = "\211CGRAPH\n";
constexpr std::uint64_t format_version = 3;

/// The signature, the version, the length and the checksum.
constexpr std::size_t envelope_bytes = signature.size() + 3 * word_bytes;

}  // namespace

bool has_cgraph_signature(std::string_view file) { return file.starts_with(signature); }

FieldWriter open_envelope(std::string_view label) {
  FieldWriter out;
  out.bytes(signature);
  out.word(format_version);
  out.word(0);
  out.text(label);
  return out;
}

std::vector<Bytes> seal(FieldWriter file) {
  std::vector<Bytes> pieces = std::move(file).take_pieces();
  std::uint64_t length = word_bytes;
  for (const Bytes& piece : pieces) length += piece.size();
  std::memcpy(&pieces.front()[signature.size() + word_bytes], &length, word_bytes);

  std::uint64_t sum = 0;
  for (const Bytes& piece : pieces) sum = checksum(text_of(piece), sum);
  pieces.back().append(std::bit_cast<std::array<char, word_bytes>>(sum));
  return pieces;
}

Unsealed unseal(std::string_view file) {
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
  FieldReader contents(in.bytes(file.size() - envelope_bytes));
  if (in.word() != checksum(file.substr(0, file.size() - word_bytes)))
    throw Error("it is damaged: its checksum does not match");
  if (version == 0 || version > format_version) {
    throw Error(fmt::format("its format is version {}, and this codegraph reads up to version {}",
                            version, format_version));
  }
  const std::string_view label = contents.text();
  return {version, label, contents};
}

}  // namespace codegraph::detail
