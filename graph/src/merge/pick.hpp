#pragma once

#include "merge/draft.hpp"

namespace codegraph::detail {

/// Writes the code for `values[index]`, as comparisons, arithmetic, a table or a gather, whichever
/// suits them. The index is an int32. Where an entry is none, or there is none, any value will do.
Ref pick(Draft& draft, Type type, std::span<const Ref> values, Ref index);

}  // namespace codegraph::detail
