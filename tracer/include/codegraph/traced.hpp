// The types that stand in for numbers while a body is traced.
#pragma once

#include <codegraph/traced/bits.hpp>
#include <codegraph/traced/complex.hpp>
#include <codegraph/traced/control.hpp>
#include <codegraph/traced/indexing.hpp>
#include <codegraph/traced/limits.hpp>
#include <codegraph/traced/math.hpp>
#include <codegraph/traced/operators.hpp>
#include <codegraph/traced/types.hpp>
