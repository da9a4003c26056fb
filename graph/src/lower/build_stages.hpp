#pragma once

#include <codegraph/ir/program_data.hpp>

#include "lower/analysis.hpp"
#include "lower/staging/fusion.hpp"
#include "lower/threads.hpp"

namespace codegraph::detail {

/// The passes from threads to kernels, in order. `program` has the buffers that the graph reads and
/// writes; the result has them too, with the stages and what they need. There is none if the code
/// would be longer than about `most_statements`.
std::optional<ProgramData> build_stages(const Analysis& analysis, Staging staging, Threads threads,
                                        ProgramData program, bool per_instance,
                                        std::size_t most_statements);

}  // namespace codegraph::detail
