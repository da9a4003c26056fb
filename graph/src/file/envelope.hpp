// What goes round a file's contents: a signature, the format's version, a length and a checksum.
#pragma once

#include <string>
#include <string_view>

namespace codegraph::detail {

std::string seal(std::string_view contents);

/// The contents of a file that is whole, undamaged and of a known version. Else throws `Error`.
std::string_view unseal(std::string_view file);

}  // namespace codegraph::detail
