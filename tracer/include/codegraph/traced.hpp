// The types that stand in for numbers while a body is traced.
#pragma once

#include <codegraph/traced/limits.hpp>
#include <codegraph/traced/math.hpp>
#include <codegraph/traced/operators.hpp>
#include <codegraph/traced/types.hpp>
