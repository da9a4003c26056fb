#pragma once

#include <codegraph/ir/semantics.hpp>

namespace test {

/// How far a function's result is from the true one, in units in the last place; for `lgamma`, in
/// those of 1 if the result is smaller. It is infinite if a special value is wrong.
double ulp_error(codegraph::detail::Operation operation, codegraph::detail::Bits a,
                 codegraph::detail::Bits b, codegraph::detail::Bits actual);

}  // namespace test
