// Lets code that says `std::sqrt(x)` or `std::min(a, b)` take traced values, and record the second
// as data. Include it before that code: a qualified name is looked up where it is written.
//
// The standard does not allow additions to `std`, which is why this is not part of codegraph.hpp.
// It works with libstdc++, under g++ and clang.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>

#include <codegraph/traced.hpp>

// NOLINTBEGIN(misc-unused-using-decls)
namespace std {

#define CODEGRAPH_USING(name, ...) using codegraph::traced::name;
CODEGRAPH_FUNCTIONS(CODEGRAPH_USING)
#undef CODEGRAPH_USING

using codegraph::traced::abs, codegraph::traced::fdim, codegraph::traced::nearbyint;
using codegraph::traced::countl_zero, codegraph::traced::countr_zero, codegraph::traced::popcount,
    codegraph::traced::rotl, codegraph::traced::rotr;
using codegraph::traced::fpclassify, codegraph::traced::isfinite, codegraph::traced::isinf,
    codegraph::traced::isnan, codegraph::traced::isnormal, codegraph::traced::signbit;
using codegraph::traced::frexp, codegraph::traced::ilogb, codegraph::traced::ldexp,
    codegraph::traced::modf, codegraph::traced::remquo, codegraph::traced::scalbln,
    codegraph::traced::scalbn;
using codegraph::traced::isgreater, codegraph::traced::isgreaterequal, codegraph::traced::isless,
    codegraph::traced::islessequal, codegraph::traced::islessgreater,
    codegraph::traced::isunordered;
using codegraph::traced::llrint, codegraph::traced::llround, codegraph::traced::lrint,
    codegraph::traced::lround;
using codegraph::traced::min, codegraph::traced::max, codegraph::traced::clamp,
    codegraph::traced::lerp;

}  // namespace std
// NOLINTEND(misc-unused-using-decls)
