// What goes round a file's contents: a signature, the format's version, a length and a checksum.
#pragma once

#include "file/fields.hpp"

namespace codegraph::detail {

/// Starts a file that holds a graph, a program or a family, as `label` says.
FieldWriter open_envelope(std::string_view label);
std::vector<Bytes> seal(FieldWriter file);

struct Unsealed {
  std::uint64_t version;
  std::string_view label;
  FieldReader contents;
};

/// Of a file that is whole, undamaged and of a known version. Else throws `Error`.
Unsealed unseal(std::string_view file);

}  // namespace codegraph::detail
