#pragma once

#include <string>
#include <string_view>

namespace fuzz {

/// What a C compiler would see of a source, less its spaces and comments, and with each word and
/// each list of strings reduced to a mark.
std::string shape_of(std::string_view source);

}  // namespace fuzz
