// Everything that codegraph offers.
#pragma once

#include <codegraph/backends.hpp>
#include <codegraph/cache.hpp>
#include <codegraph/check.hpp>
#include <codegraph/device_memory.hpp>
#include <codegraph/device_view.hpp>
#include <codegraph/dynamic_array.hpp>
#include <codegraph/emit.hpp>
#include <codegraph/error.hpp>
#include <codegraph/family.hpp>
#include <codegraph/family_function.hpp>
#include <codegraph/farm.hpp>
#include <codegraph/function.hpp>
#include <codegraph/graph.hpp>
#include <codegraph/guard_error.hpp>
#include <codegraph/inspect.hpp>
#include <codegraph/matrix.hpp>
#include <codegraph/options.hpp>
#include <codegraph/program.hpp>
#include <codegraph/report.hpp>
#include <codegraph/save.hpp>
#include <codegraph/skeletons.hpp>
#include <codegraph/trace.hpp>
#include <codegraph/traced.hpp>
#include <codegraph/vector.hpp>
